/* Spawning, and what the holder of a task's handle can do. */
#include "support/tasks.h"

static atomic_int destroyed;

BIDE_DESTRUCTOR(count_destroyed, int, value)
{
    destroyed += value;
}

static BIDE_FUTURE(int) owned_one(void)
{
    destroyed = 0;
    return bide_ready_owned(int, 1, count_destroyed);
}

static int reported_code;
static atomic_int reports;

static void note_report(const bide_error *error, void *ctx)
{
    *(int *)ctx = bide_error_code(error);
    reports++;
}

static bide_executor *with_hook(bide_executor *executor)
{
    reports = 0;
    bide_executor_on_error(executor, note_report, &reported_code);
    return executor;
}

TEST_EACH(join_gives_the_value_or_the_error, ON_BOTH)
{
    bide_executor *executor = loop_or_pool(_i);
    int value = 0;
    ASSERT_OK(bide_task_join(bide_spawn(executor, bide_ready(int, 7)), &value));
    ck_assert_int_eq(value, 7);
    ASSERT_TEST_ERROR(bide_task_join(bide_spawn(executor, bide_failed(int, test_error(3))), &value),
                      3);
    ck_assert_int_eq(value, 7);
    bide_executor_drop(executor);
}

typedef struct {
    _Alignas(256) char bytes[1000];
} wide;

TEST_EACH(a_large_over_aligned_value_arrives_whole, ON_BOTH)
{
    bide_executor *executor = loop_or_pool(_i);
    wide sent;
    wide got;
    memset(&sent, 0x5a, sizeof sent);
    BIDE_TASK(wide) task = bide_spawn(executor, bide_ready(wide, sent));
    ASSERT_OK(bide_task_wait(task));
    ck_assert_uint_eq((uintptr_t)bide_task_value(task) % 256, 0);
    ASSERT_OK(bide_task_join(task, &got));
    ck_assert_mem_eq(got.bytes, sent.bytes, sizeof sent.bytes);
    bide_executor_drop(executor);
}

typedef struct {
    char bytes[BIDE_MAX_VALUE_SIZE + 1];
} huge;

TEST(a_value_past_the_limit_is_refused)
{
    BIDE_TASK(huge) task = bide_spawn(bide_inline_executor(), bide_never(huge));
    ASSERT_ERROR_SAYS(bide_task_join(task, NULL), BIDE_ERR_LIMIT, "64 MiB");
}

TEST(an_owned_value_is_destroyed_only_if_it_reaches_nobody)
{
    bide_executor *executor = bide_inline_executor();
    int value = 0;
    ASSERT_OK(bide_task_join(bide_spawn(executor, owned_one()), &value));
    ck_assert_int_eq(destroyed, 0);
    ASSERT_OK(bide_task_join(bide_spawn(executor, owned_one()), NULL));
    ck_assert_int_eq(destroyed, 1);
    bide_task_detach(bide_spawn(executor, owned_one()));
    ck_assert_int_eq(destroyed, 1);
    bide_future_drop(bide_spawn(executor, owned_one()));
    ck_assert_int_eq(destroyed, 1);
    bide_spawn_detached(executor, owned_one());
    ck_assert_int_eq(destroyed, 1);
}

TEST(a_task_that_is_detached_early_runs_on_and_its_value_is_destroyed)
{
    stepper steps;
    stepper_open(&steps, NULL);
    bide_task_detach(bide_spawn(steps.executor, owned_one()));
    ck_assert_int_eq(destroyed, 0);
    stepper_run(&steps);
    ck_assert_int_eq(destroyed, 1);
    bide_executor_drop(steps.executor);
}

TEST_EACH(wait_keeps_the_handle_and_the_result, ON_BOTH)
{
    bide_executor *executor = loop_or_pool(_i);
    probe subject = {0};
    BIDE_TASK(int) task = bide_spawn(executor, probe_future(&subject));
    bide_instant before = bide_now();
    bide_error *error = bide_task_wait_for(task, BIDE_MS(5));
    bide_instant deadline = {0};
    ck_assert(bide_error_deadline(error, &deadline));
    ck_assert_int_ge(bide_instant_since(deadline, before).ns, BIDE_MS(5).ns);
    ck_assert_int_ge(bide_now().ns, deadline.ns);
    ASSERT_ERROR(error, BIDE_ERR_ELAPSED);
    ck_assert_ptr_null(bide_task_value(task));
    ck_assert_ptr_null(bide_task_error(task));

    probe_finish(&subject);
    ASSERT_OK(bide_task_wait(task));
    ASSERT_OK(bide_task_wait_for(task, BIDE_MS(-1)));
    ck_assert_int_eq(subject.drops, 1);
    ck_assert_int_eq(*bide_task_value(task), subject.polls);
    ASSERT_OK(bide_task_join(task, NULL));
    bide_executor_drop(executor);
}

struct forward {
    BIDE_TASK(int) task;
    int value;
};

ASYNC(int, forward)
{
    ASYNC_BEGIN;
    AWAIT_INTO(self->value, bide_move(self->task));
    ASYNC_RETURN(self->value + 100);
    ASYNC_FINALLY;
    bide_future_drop(self->task);
    ASYNC_END;
}

TEST_EACH(a_task_is_awaited_from_another_executor, ON_BOTH)
{
    bide_executor *here = loop_or_pool(_i);
    bide_executor *there = pool_of(1);
    for (int i = 0; i < (int)scaled(1000); i++) {
        int value = 0;
        ASSERT_OK(bide_block_on(
            here, ASYNC_CALL(forward, .task = bide_spawn(there, bide_ready(int, i))), &value));
        ck_assert_int_eq(value, i + 100);
    }
    bide_executor_drop(here);
    bide_executor_drop(there);
}

TEST_EACH(passing_a_cancellation_on_is_not_being_aborted, ON_BOTH)
{
    bide_executor *executor = loop_or_pool(_i);
    BIDE_TASK(int) inner = bide_spawn(executor, bide_never(int));
    bide_task_abort(inner);
    BIDE_TASK(int) outer = bide_spawn(executor, ASYNC_CALL(forward, .task = inner));
    ASSERT_OK(bide_task_wait(outer));
    ck_assert(bide_error_is(bide_task_error(outer), BIDE_ERR_CANCELLED));
    ck_assert(!bide_task_was_aborted(outer));
    ck_assert_ptr_null(bide_task_value(outer));
    bide_task_detach(outer);
    bide_executor_drop(executor);
}

TEST(aborting_a_task_aborts_the_one_that_it_awaits)
{
    stepper steps;
    stepper_open(&steps, NULL);
    probe subject = {0};
    BIDE_TASK(int) inner = bide_spawn(steps.executor, probe_future(&subject));
    BIDE_TASK(int) outer = bide_spawn(steps.executor, ASYNC_CALL(forward, .task = inner));
    stepper_run(&steps);
    bide_task_abort(outer);
    stepper_run(&steps);
    ck_assert_int_eq(subject.drops, 1);
    ASSERT_ERROR(bide_task_join(outer, NULL), BIDE_ERR_CANCELLED);
    bide_executor_drop(steps.executor);
}

TEST(a_long_line_of_tasks_that_await_each_other_ends_without_recursion)
{
    bide_executor *loop = bide_loop_new(NULL);
    int length = (int)scaled(200000);
    BIDE_TASK(int) task = bide_spawn(loop, bide_never(int));
    for (int i = 0; i < length; i++)
        task = bide_spawn(loop, ASYNC_CALL(forward, .task = task));
    ASSERT_OK(bide_block_on(loop, bide_ready(int, 0), NULL));
    bide_executor_drop(loop);
    ASSERT_ERROR(bide_task_join(task, NULL), BIDE_ERR_SHUTDOWN);
}

TEST(a_handle_wakes_only_the_waker_of_its_latest_poll)
{
    stepper steps;
    stepper_open(&steps, NULL);
    wake_counter first = {0};
    wake_counter second = {0};
    BIDE_TASK(int) task = bide_spawn(steps.executor, bide_ready(int, 1));
    ASSERT_PENDING(task, &first);
    ASSERT_PENDING(task, &second);
    ASSERT_PENDING(task, &second);
    stepper_run(&steps);
    ck_assert_int_eq(first.wakes, 0);
    ck_assert_int_eq(second.wakes, 1);
    ck_assert_int_eq(first.clones + second.clones, 0);
    ASSERT_OK(FINISH(task, NULL));
    bide_executor_drop(steps.executor);
}

TEST_EACH(a_handle_that_was_polled_can_still_be_joined, ON_BOTH)
{
    bide_executor *executor = loop_or_pool(_i);
    wake_counter counter = {0};
    probe subject = {0};
    BIDE_TASK(int) task = bide_spawn(executor, probe_future(&subject));
    ASSERT_PENDING(task, &counter);
    ASSERT_ERROR(bide_task_wait_for(task, BIDE_MS(0)), BIDE_ERR_ELAPSED);
    ck_assert_int_eq(counter.clones, 0);
    probe_finish(&subject);
    ASSERT_OK(bide_task_join(task, NULL));
    bide_executor_drop(executor);
}

TEST(null_handles_and_a_null_executor_fail)
{
    BIDE_TASK(int) none = NULL;
    bide_task_abort(none);
    bide_task_detach(none);
    ck_assert(bide_task_is_finished(none));
    ck_assert(bide_error_is(bide_task_error(none), BIDE_ERR_INVALID));
    ASSERT_ERROR(bide_task_join(none, NULL), BIDE_ERR_INVALID);
    ASSERT_ERROR(bide_block_on(bide_inline_executor(), none, NULL), BIDE_ERR_INVALID);
    ASSERT_ERROR_SAYS(bide_block_on(NULL, owned_one(), NULL), BIDE_ERR_INVALID, "NULL executor");
    ck_assert_int_eq(destroyed, 1);
    bide_executor_drop(NULL);
}

TEST(a_spawn_without_memory_drops_the_future)
{
    bide_executor *loop = with_hook(bide_loop_new(NULL));
    BIDE_FUTURE(int) future = owned_one();
    fail_allocation(1);
    ASSERT_ERROR(bide_block_on(loop, future, NULL), BIDE_ERR_NO_MEMORY);
    ck_assert_int_eq(destroyed, 1);

    future = owned_one();
    fail_allocation(1);
    bide_spawn_detached(loop, future);
    ck_assert_int_eq(destroyed, 1);
    ck_assert_int_eq(reported_code, BIDE_ERR_NO_MEMORY);
    ASSERT_OK(bide_block_on(loop, owned_one(), NULL));
    bide_executor_drop(loop);
}

struct blocker {
    bide_error *errors[4];
    struct blocker *out;
};

ASYNC(bide_unit, blocker)
{
    ASYNC_BEGIN;
    BIDE_TASK(int) task = bide_spawn(bide_current_executor(), bide_never(int));
    self->out->errors[0] = bide_task_wait(task);
    self->out->errors[1] = bide_task_join(task, NULL);
    self->out->errors[2] = bide_block_on(bide_current_executor(), bide_ready(int, 1), NULL);
    self->out->errors[3] =
        bide_task_join(bide_spawn(bide_inline_executor(), bide_ready(int, 1)), NULL);
    ASYNC_END;
}

TEST_EACH(a_task_cannot_block, ON_BOTH)
{
    bide_executor *executor = loop_or_pool(_i);
    struct blocker seen = {0};
    ASSERT_OK(bide_block_on(executor, ASYNC_CALL(blocker, .out = &seen), NULL));
    for (int i = 0; i < 3; i++)
        ASSERT_ERROR_SAYS(seen.errors[i], BIDE_ERR_WOULD_BLOCK, "await it instead");
    ASSERT_OK(seen.errors[3]);
    bide_executor_drop(executor);
}

TEST(errors_that_nobody_receives_go_to_the_hook)
{
    stepper steps;
    stepper_open(&steps, NULL);
    bide_executor *executor = with_hook(steps.executor);
    bide_spawn_detached(executor, bide_failed(int, test_error(1)));
    bide_task_detach(bide_spawn(executor, bide_failed(int, test_error(2))));
    BIDE_TASK(int) dropped = bide_spawn(executor, bide_failed(int, test_error(3)));
    BIDE_TASK(int) joined = bide_spawn(executor, bide_failed(int, test_error(4)));
    bide_future_drop(bide_spawn(executor, bide_never(int)));
    bide_spawn_detached(executor, bide_never(int));
    stepper_run(&steps);
    ck_assert_int_eq(reports, 2);
    bide_future_drop(dropped);
    ASSERT_TEST_ERROR(bide_task_join(joined, NULL), 4);
    bide_executor_drop(executor);
    ck_assert_int_eq(reports, 3);
    ck_assert_int_eq(reported_code, 3);
}

TEST(after_the_shutdown_such_an_error_goes_to_stderr)
{
    bide_executor *loop = with_hook(bide_loop_new(NULL));
    BIDE_TASK(int) task =
        bide_spawn(loop, bide_failed(int, bide_error_new(&test_domain, 1, "100%%s lost")));
    ASSERT_OK(bide_task_wait(task));
    bide_executor_drop(loop);
    capture_stderr();
    bide_task_detach(task);
    ck_assert_str_eq(captured_stderr(), "bide: unhandled error: 100%s lost\n");
    ck_assert_int_eq(reports, 0);
}
