/* Tests that must fail. They show that the support code notices what it is there for. */
#include "support/test.h"

#include "core/alloc.h"

#include <unistd.h>

static void *volatile kept;

TEST(leaked_block)
{
    kept = test_error(1);
}

TEST(leaked_descriptor)
{
    ck_assert_int_ge(dup(STDERR_FILENO), 0);
}

TEST(wrong_size)
{
    bide__free(bide__allocate(100, 8), 200, 8);
}

TEST(missing_panic)
{
    ASSERT_PANICS("anything", kept = NULL);
}
