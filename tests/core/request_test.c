/* The request context, outside any task. */
#include "support/test.h"

#include <errno.h>

static void count_release(void *count)
{
    ++*(int *)count;
}

TEST(the_last_count_releases_the_data)
{
    int releases = 0;
    bide_request *request = bide_request_new(&releases, count_release);
    bide_request_set(bide_request_clone(request));
    bide_request_drop(request);
    ck_assert_ptr_eq(bide_request_data(bide_request_current()), &releases);
    ck_assert_int_eq(releases, 0);
    bide_request_set(NULL);
    ck_assert_int_eq(releases, 1);
    ck_assert_ptr_null(bide_request_data(bide_request_current()));
}

TEST(without_memory_the_data_is_released_at_once)
{
    int releases = 0;
    fail_allocation(1);
    bide_request *request = bide_request_new(&releases, count_release);
    ck_assert(errno == ENOMEM && !request && releases == 1);
}
