/* Errors: their parts, their counts and their limits. */
#include "support/test.h"

#include <errno.h>

TEST(null_is_success)
{
    bide_instant deadline;
    ck_assert_str_eq(bide_error_message(NULL), "success");
    ck_assert(!bide_error_domain(NULL) && !bide_error_code(NULL) && !bide_error_cause(NULL));
    ck_assert(!bide_error_is(NULL, BIDE_ERR_INVALID) && !bide_error_is_errno(NULL, 0));
    ck_assert(!bide_error_deadline(NULL, &deadline));
    ck_assert(!bide_error_clone(NULL) && !bide_error_wrap(NULL, "context"));
    bide_error_drop(NULL);
}

TEST(a_code_means_something_only_in_its_domain)
{
    bide_error *error = bide_error_new(&test_domain, BIDE_ERR_CLOSED, "%s %d", "100%s", 2);
    ck_assert_str_eq(bide_error_message(error), "100%s 2");
    ck_assert_ptr_eq(bide_error_domain(error), &test_domain);
    ck_assert(!bide_error_is(error, BIDE_ERR_CLOSED) &&
              !bide_error_is_errno(error, BIDE_ERR_CLOSED));
    ck_assert(!bide_error_matches(error, &test_domain, BIDE_ERR_BUSY));
    ASSERT_TEST_ERROR(error, BIDE_ERR_CLOSED);
}

TEST(an_errno_brings_its_description)
{
    char expected[200];
    (void)snprintf(expected, sizeof expected, "open x: %s", strerror(ENOENT));
    bide_error *error = bide_error_from_errno(ENOENT, "open %s", "x");
    ck_assert_str_eq(bide_error_message(error), expected);
    ck_assert(bide_error_is_errno(error, ENOENT));
    bide_error_drop(error);
}

TEST(a_cause_stays_reachable_and_shows_in_the_message)
{
    bide_error *cause = test_error(1);
    bide_error *error = bide_error_from_cause(cause, &bide_errno_domain, EIO, "middle");
    error = bide_error_wrap(error, "outer %d", 3);
    ck_assert_ptr_eq(bide_error_cause(bide_error_cause(error)), cause);
    ASSERT_ERRNO_SAYS(error, EIO, "outer 3: middle: test error 1");
}

TEST(a_clone_outlives_what_wraps_the_original)
{
    bide_error *error = bide_error_wrap(test_error(1), "outer");
    bide_error *clone = bide_error_clone(bide_error_cause(error));
    bide_error_drop(error);
    ck_assert_uint_eq(live_blocks(), 1);
    ASSERT_TEST_ERROR(clone, 1);
}

TEST(a_long_message_is_cut)
{
    bide_error *error = bide_error_new(&test_domain, 1, "%*s", 2 * BIDE_MAX_MESSAGE, "");
    ck_assert_uint_eq(strlen(bide_error_message(error)), BIDE_MAX_MESSAGE);
    error = bide_error_wrap(error, "%*s", BIDE_MAX_MESSAGE - 1, "");
    ck_assert_uint_eq(strlen(bide_error_message(error)), BIDE_MAX_MESSAGE);
    bide_error_drop(error);
}

TEST(an_error_needs_a_domain)
{
    ASSERT_ERROR_SAYS(bide_error_new(NULL, 1, "x"), BIDE_ERR_INVALID, "without a domain");
    ASSERT_ERROR(bide_error_from_cause(test_error(1), NULL, 1, "x"), BIDE_ERR_INVALID);
}

TEST(without_memory_there_is_still_an_error)
{
    bide_error *wrapped = test_error(1);
    bide_error *cause = test_error(2);
    fail_allocations_from(1);
    ASSERT_TEST_ERROR(bide_error_wrap(wrapped, "lost"), 1);
    ASSERT_ERROR(bide_error_from_cause(cause, &test_domain, 3, "lost"), BIDE_ERR_NO_MEMORY);
    ASSERT_ERROR(bide_error_from_errno(EIO, "lost"), BIDE_ERR_NO_MEMORY);
    ASSERT_ERROR(bide_error_clone(test_error(4)), BIDE_ERR_NO_MEMORY);
}
