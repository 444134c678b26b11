#include "support/executors.h"
#include "support/token.h"

/* Gives its own number of seconds after as many, or fails if that is negative. */
struct napper {
    int seconds;
    atomic_int *cleanups;
};

ASYNC(int, napper)
{
    ASYNC_BEGIN;
    AWAIT(bide_sleep(BIDE_SEC(abs(self->seconds))));
    if (self->seconds < 0)
        ASYNC_FAIL(test_error(-self->seconds));
    ASYNC_RETURN(self->seconds);
    ASYNC_FINALLY;
    if (self->cleanups)
        destroy_token(self->cleanups);
    ASYNC_END;
}

static void count_error(const bide_error *error, void *count)
{
    (void)error;
    destroy_token(count);
}

TEST(results_come_in_the_order_the_children_end)
{
    bide_executor *loop = virtual_loop();
    BIDE_GROUP(int) group = bide_group_new(int, NULL);
    ASSERT_OK(bide_group_spawn(group, loop, ASYNC_CALL(napper, .seconds = 3)));
    ASSERT_OK(bide_group_spawn(group, loop, ASYNC_CALL(napper, .seconds = 1)));
    ASSERT_OK(bide_group_spawn(group, loop, ASYNC_CALL(napper, .seconds = -2)));
    int value = 0;
    ASSERT_ERROR(bide_group_try_next(group, &value), BIDE_ERR_WOULD_BLOCK);
    ASSERT_OK(bide_block_on(loop, bide_group_next(group), &value));
    ck_assert_int_eq(value, 1);
    ASSERT_OK(bide_block_on(loop, bide_group_wait(group), NULL));
    ck_assert_uint_eq(bide_group_count(group), 2);
    ASSERT_TEST_ERROR(FINISH(bide_group_next(group), &value), 2);
    ASSERT_OK(bide_group_try_next(group, &value));
    ck_assert_int_eq(value, 3);
    bide_group_drop(group);
    bide_executor_drop(loop);
}

TEST(an_empty_group_has_no_next_and_nothing_to_wait_for)
{
    BIDE_GROUP(int) group = bide_group_new(int, NULL);
    ASSERT_ERROR(FINISH(bide_group_next(group), NULL), BIDE_ERR_END);
    ASSERT_ERROR(bide_group_try_next(group, NULL), BIDE_ERR_END);
    ASSERT_OK(FINISH(bide_group_wait(group), NULL));
    ASSERT_OK(FINISH(bide_group_shutdown(group), NULL));
    bide_group_drop(group);
}

TEST(a_second_taker_learns_that_the_group_has_run_empty)
{
    bide_executor *loop = virtual_loop();
    BIDE_GROUP(int) group = bide_group_new(int, NULL);
    ASSERT_OK(bide_group_spawn(group, loop, ASYNC_CALL(napper, .seconds = 1)));
    BIDE_TASK(int) first = bide_spawn(loop, bide_group_next(group));
    ASSERT_ERROR(bide_block_on(loop, bide_group_next(group), NULL), BIDE_ERR_END);
    ASSERT_OK(bide_task_join(first, NULL));
    bide_group_drop(group);
    bide_executor_drop(loop);
}

TEST(a_shutdown_waits_for_the_cleanups_and_refuses_new_children)
{
    atomic_int cleanups = 0;
    bide_executor *loop = virtual_loop();
    BIDE_GROUP(int) group = bide_group_new(int, NULL);
    for (int i = 0; i < 3; i++)
        ASSERT_OK(bide_group_spawn(group, loop, ASYNC_CALL(napper, 100, &cleanups)));
    ASSERT_ERROR(bide_block_on(loop, bide_timeout(BIDE_SEC(1), bide_group_wait(group)), NULL),
                 BIDE_ERR_ELAPSED);
    ck_assert_int_eq(cleanups, 0);
    ASSERT_OK(bide_block_on(loop, bide_group_shutdown(group), NULL));
    ck_assert_int_eq(cleanups, 3);
    ASSERT_ERROR(bide_group_try_next(group, NULL), BIDE_ERR_CANCELLED);
    ASSERT_ERROR(bide_group_spawn(group, loop, ASYNC_CALL(napper, 1, &cleanups)), BIDE_ERR_CLOSED);
    ck_assert_int_eq(cleanups, 4);
    bide_group_drop(group);
    bide_executor_drop(loop);
}

TEST(an_abort_spares_later_children)
{
    bide_executor *loop = virtual_loop();
    BIDE_GROUP(int) group = bide_group_new(int, NULL);
    ASSERT_OK(bide_group_spawn(group, loop, bide_never(int)));
    bide_group_abort(group);
    ASSERT_OK(bide_group_spawn(group, loop, ASYNC_CALL(napper, .seconds = 1)));
    ASSERT_ERROR(bide_block_on(loop, bide_group_next(group), NULL), BIDE_ERR_CANCELLED);
    ASSERT_OK(bide_block_on(loop, bide_group_next(group), NULL));
    bide_group_drop(group);
    bide_executor_drop(loop);
}

TEST(the_context_outlives_the_last_child_of_a_dropped_group)
{
    atomic_int released = 0;
    atomic_int cleanups = 0;
    bide_executor *loop = virtual_loop();
    BIDE_GROUP(int) group =
        bide_group_new(int, &(bide_group_options){.ctx = &released, .release = release_token});
    ck_assert_ptr_eq(bide_group_ctx(group), &released);
    ASSERT_OK(bide_group_spawn(group, loop, ASYNC_CALL(napper, 100, &cleanups)));
    bide_group_drop(group);
    ck_assert(released == 0 && cleanups == 0);
    ASSERT_OK(bide_block_on(loop, bide_sleep(BIDE_SEC(1)), NULL));
    ck_assert(released == 1 && cleanups == 1);
    bide_executor_drop(loop);
}

TEST_EACH(results_that_nobody_takes_are_destroyed_or_reported, 2)
{
    atomic_int destroyed = 0;
    atomic_int reported = 0;
    bide_executor *loop = virtual_loop();
    bide_executor_on_error(loop, count_error, &reported);
    BIDE_GROUP(token) group = bide_group_new(token, &(bide_group_options){.discard_results = _i});
    ASSERT_OK(bide_group_spawn(group, loop, bide_ready_owned(token, &destroyed, destroy_token)));
    ASSERT_OK(bide_group_spawn(group, loop, bide_failed(token, test_error(1))));
    ASSERT_OK(bide_block_on(loop, bide_group_wait(group), NULL));
    ck_assert(destroyed == _i && reported == _i);
    if (_i) {
        ASSERT_ERROR(FINISH(bide_group_next(group), NULL), BIDE_ERR_INVALID);
        ASSERT_ERROR(bide_group_try_next(group, NULL), BIDE_ERR_INVALID);
    }
    bide_group_drop(group);
    ck_assert(destroyed == 1 && reported == 1);
    bide_executor_drop(loop);
}

struct brood {
    BIDE_GROUP(bide_unit) group;
    size_t left;
    size_t *peak_bytes;
};

ASYNC(bide_unit, brood)
{
    ASYNC_BEGIN;
    if (self->left % 1000 == 0 && live_bytes() > *self->peak_bytes)
        *self->peak_bytes = live_bytes();
    if (self->left-- > 0) {
        bide_error *error =
            bide_group_spawn(self->group, bide_current_executor(),
                             ASYNC_CALL(brood, self->group, self->left, self->peak_bytes));
        if (error)
            ASYNC_FAIL(error);
    }
    ASYNC_END;
}

TEST(a_group_that_discards_results_stays_flat_over_a_million_children)
{
    bide_executor *loop = bide_loop_new(NULL);
    BIDE_GROUP(bide_unit) group =
        bide_group_new(bide_unit, &(bide_group_options){.discard_results = true});
    size_t before = live_bytes();
    size_t peak = 0;
    for (int i = 0; i < 10; i++)
        ASSERT_OK(bide_group_spawn(group, loop, ASYNC_CALL(brood, group, scaled(100000), &peak)));
    ASSERT_OK(bide_block_on(loop, bide_group_wait(group), NULL));
    ck_assert_uint_gt(peak, before);
    ck_assert_uint_lt(peak - before, 8192);
    ck_assert_uint_eq(bide_group_count(group), 0);
    bide_group_drop(group);
    bide_executor_drop(loop);
}

struct aborter {
    BIDE_GROUP(bide_unit) group;
};

ASYNC(bide_unit, aborter)
{
    ASYNC_BEGIN;
    bide_group_abort(self->group);
    AWAIT(bide_never(bide_unit));
    ASYNC_END;
}

TEST(an_abort_reaches_a_child_whose_spawn_has_not_returned)
{
    BIDE_GROUP(bide_unit) group = bide_group_new(bide_unit, NULL);
    ASSERT_OK(bide_group_spawn(group, bide_inline_executor(), ASYNC_CALL(aborter, group)));
    ASSERT_ERROR(bide_group_try_next(group, NULL), BIDE_ERR_CANCELLED);
    bide_group_drop(group);
}

TEST(children_end_with_their_executor)
{
    bide_executor *loop = virtual_loop();
    BIDE_GROUP(int) group = bide_group_new(int, NULL);
    ASSERT_ERROR(bide_group_spawn(group, NULL, bide_never(int)), BIDE_ERR_INVALID);
    ASSERT_OK(bide_group_spawn(group, loop, bide_never(int)));
    bide_executor_drop(loop);
    ASSERT_ERROR(bide_group_try_next(group, NULL), BIDE_ERR_SHUTDOWN);
    bide_group_drop(group);
}

/* The group, the frame, the member and the task. */
TEST_EACH(without_memory_a_spawn_fails_and_releases_its_inputs, 4)
{
    atomic_int released = 0;
    atomic_int cleanups = 0;
    fail_allocation((size_t)_i + 1);
    BIDE_GROUP(int) group =
        bide_group_new(int, &(bide_group_options){.ctx = &released, .release = release_token});
    ASSERT_ERROR(bide_group_spawn(group, bide_inline_executor(), ASYNC_CALL(napper, 1, &cleanups)),
                 group ? BIDE_ERR_NO_MEMORY : BIDE_ERR_INVALID);
    ck_assert(cleanups == 1 && bide_group_count(group) == 0);
    if (group)
        ASSERT_OK(FINISH(bide_group_wait(group), NULL));
    bide_group_drop(group);
    ck_assert_int_eq(released, 1);
}
