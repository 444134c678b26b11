/* bide_task_on_done. */
#include "support/tasks.h"

struct outcome {
    atomic_int calls;
    int value;
    bide_error *error;
    bide_executor *executor;
};

static void take_outcome(bide_result *result, void *ctx)
{
    struct outcome *outcome = ctx;
    outcome->error = bide_result_take(result, &outcome->value);
    outcome->executor = bide_current_executor();
    outcome->calls++;
}

TEST_EACH(the_callback_comes_later_on_the_executor, 2)
{
    stepper steps;
    stepper_open(&steps, NULL);
    struct outcome outcome = {0};
    BIDE_TASK(int) task = bide_spawn(steps.executor, bide_ready(int, 5));
    if (_i == 1)
        stepper_run(&steps);
    ASSERT_OK(bide_task_on_done(task, take_outcome, &outcome));
    bide_task_detach(task);
    ck_assert_int_eq(outcome.calls, 0);
    stepper_run(&steps);
    ck_assert_int_eq(outcome.calls, 1);
    ck_assert_int_eq(outcome.value, 5);
    ck_assert_ptr_eq(outcome.executor, steps.executor);
    bide_executor_drop(steps.executor);
}

TEST(the_task_can_still_be_aborted)
{
    bide_executor *pool = pool_of(2);
    struct outcome outcome = {0};
    BIDE_TASK(int) task = bide_spawn(pool, bide_never(int));
    ASSERT_OK(bide_task_on_done(task, take_outcome, &outcome));
    bide_task_abort(task);
    wait_for_count(&outcome.calls, 1);
    ASSERT_ERROR(outcome.error, BIDE_ERR_CANCELLED);
    ck_assert(bide_task_was_aborted(task));
    ck_assert_ptr_null(bide_task_error(task));
    bide_future_drop(task);
    bide_executor_drop(pool);
    ck_assert_int_eq(outcome.calls, 1);
}

TEST_EACH(a_shutdown_calls_it, ON_BOTH)
{
    bide_executor *executor = loop_or_pool(_i);
    struct outcome outcome = {0};
    BIDE_TASK(int) task = bide_spawn(executor, bide_never(int));
    ASSERT_OK(bide_task_on_done(task, take_outcome, &outcome));
    bide_task_detach(task);
    bide_executor_drop(executor);
    ck_assert_int_eq(outcome.calls, 1);
    ASSERT_ERROR(outcome.error, BIDE_ERR_SHUTDOWN);
}

static int destroyed;

BIDE_DESTRUCTOR(count_destroyed, int, value)
{
    destroyed += value;
}

static void detach_only(bide_result *result, void *ctx)
{
    ck_assert_int_eq(*bide_result_value(result, int), 1);
    bide_task_detach(*(BIDE_TASK(int) *)ctx);
}

TEST(a_value_that_the_callback_leaves_is_destroyed_once)
{
    stepper steps;
    stepper_open(&steps, NULL);
    BIDE_TASK(int) task = bide_spawn(steps.executor, bide_ready_owned(int, 1, count_destroyed));
    ASSERT_OK(bide_task_on_done(task, detach_only, &task));
    stepper_run(&steps);
    ck_assert_int_eq(destroyed, 1);
    bide_executor_drop(steps.executor);
}

TEST(the_result_goes_to_one_callback_only)
{
    bide_executor *loop = bide_loop_new(NULL);
    struct outcome outcome = {0};
    BIDE_TASK(int) task = bide_spawn(loop, bide_ready(int, 1));
    ASSERT_ERROR(bide_task_on_done(task, NULL, NULL), BIDE_ERR_INVALID);
    fail_allocation(1);
    ASSERT_ERROR(bide_task_on_done(task, take_outcome, &outcome), BIDE_ERR_NO_MEMORY);
    ASSERT_OK(bide_task_on_done(task, take_outcome, &outcome));
    ASSERT_ERROR(bide_task_on_done(task, take_outcome, &outcome), BIDE_ERR_INVALID);
    ASSERT_ERROR_SAYS(bide_task_join(task, NULL), BIDE_ERR_INVALID, "done callback");
    ASSERT_OK(bide_block_on(loop, bide_sleep(BIDE_MS(0)), NULL));
    bide_executor_drop(loop);
    ck_assert_int_eq(outcome.calls, 1);
    ck_assert_int_eq(outcome.value, 1);
}

TEST_EACH(it_is_refused_rather_than_called_inside_the_registration, 2)
{
    bide_executor *executor = _i ? bide_loop_new(NULL) : bide_inline_executor();
    struct outcome outcome = {0};
    BIDE_TASK(int) task = bide_spawn(executor, bide_ready(int, 9));
    ASSERT_OK(bide_task_wait(task));
    bide_executor_drop(executor);
    ASSERT_ERROR(bide_task_on_done(task, take_outcome, &outcome),
                 _i ? BIDE_ERR_SHUTDOWN : BIDE_ERR_WOULD_BLOCK);
    ASSERT_OK(bide_task_join(task, &outcome.value));
    ck_assert_int_eq(outcome.value, 9);
    ck_assert_int_eq(outcome.calls, 0);
}
