/* bide_annotate and bide_finally. */
#include "probe.h"

TEST(annotate_keeps_the_code_and_a_copy_of_its_text)
{
    struct probe probe = {0};
    char name[] = "100%s";
    BIDE_FUTURE(token) future = bide_annotate(probe_future(&probe), "fetching %s", name);
    name[0] = '\0';
    ASSERT_PENDING(future, NULL);
    ASSERT_DESCRIBED(future, "fetching 100%s");
    finish_probe(&probe, 3);
    bide_error *error = FINISH(future, NULL);
    ASSERT_CONTAINS(bide_error_message(error), "fetching 100%s: ");
    ck_assert_ptr_nonnull(bide_error_cause(error));
    ASSERT_TEST_ERROR(error, 3);
}

TEST(annotate_passes_a_value_through_and_cuts_a_long_text)
{
    int value = 0;
    ASSERT_OK(FINISH(bide_annotate(bide_ready(int, 4), "unused"), &value));
    ck_assert_int_eq(value, 4);
    bide_error *error = FINISH(bide_annotate(bide_failed(int, test_error(1)), "%9000d", 1), NULL);
    ck_assert_uint_eq(strlen(bide_error_message(error)), BIDE_MAX_MESSAGE);
    bide_error_drop(error);
}

TEST_EACH(finally_runs_its_cleanup_after_the_body_and_prefers_the_bodys_error, 4)
{
    int body_failure = _i & 1;
    int cleanup_failure = _i & 2;
    struct probe body = {0};
    struct probe cleanup = {0};
    BIDE_FUTURE(token) future = bide_finally(probe_future(&body), probe_future(&cleanup));
    ASSERT_PENDING(future, NULL);
    ck_assert_int_eq(cleanup.polls, 0);
    finish_probe(&body, body_failure);
    ASSERT_PENDING(future, NULL);
    ASSERT_DESCRIBED(future, "cleaning up");
    ck_assert(body.drops == 1 && cleanup.polls == 1);
    finish_probe(&cleanup, cleanup_failure);

    token value = NULL;
    bide_error *error = FINISH(future, &value);
    ck_assert_int_eq(bide_error_code(error), body_failure ? body_failure : cleanup_failure);
    ck_assert_ptr_eq(value, error ? NULL : &body.destroyed);
    ck_assert_int_eq(body.destroyed, !body_failure && cleanup_failure);
    bide_error_drop(error);
}

TEST_EACH(cancelling_finally_drops_both_and_destroys_a_kept_value, 2)
{
    struct probe body = {.finished = _i};
    struct probe cleanup = {0};
    BIDE_FUTURE(token) future = bide_finally(probe_future(&body), probe_future(&cleanup));
    ASSERT_PENDING(future, NULL);
    bide_future_drop(future);
    ck_assert(body.drops == 1 && cleanup.drops == 1 && body.destroyed == _i && cleanup.polls == _i);
}
