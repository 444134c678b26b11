/* Deferred steps, and bide_get. */
#include "promise/steps.h"

TEST(nothing_runs_before_the_poll_and_all_of_it_inside)
{
    wake_counter counter = {0};
    producer source;
    BIDE_FUTURE(int) future =
        ASYNC_CHAIN(producer_open(&source), THEN(add_one, "a"), ENSURE(note, "b"));
    ASSERT_PENDING(future, &counter);
    ASSERT_OK(bide_promise_resolve(source.promise, 1));
    ck_assert_int_eq(counter.wakes, 1);
    ASSERT_TRAIL("");
    int value = 0;
    ASSERT_OK(FINISH(future, &value));
    ck_assert_int_eq(value, 2);
    ASSERT_TRAIL("ab");
}

TEST_EACH(a_drop_cancels_the_producer_and_then_runs_the_cleanups, 2)
{
    BIDE_PROMISE(int) promise = bide_promise_new(int);
    bide_promise_on_interrupt(promise, NULL, NULL, "a", note);
    BIDE_FUTURE(int) future =
        ASYNC_CHAIN(bide_promise_future(promise), THEN(add_one, bide_ctx_owned("b", note)),
                    CATCH(rescue, "never"), ENSURE(note, "c"));
    if (_i)
        ASSERT_PENDING(future, NULL);
    bide_future_drop(future);
    ASSERT_TRAIL("abc");
    bide_promise_drop(promise);
}

TEST_EACH(steps_that_wait_halfway_can_be_dropped_extended_or_bound, 3)
{
    producer source;
    BIDE_FUTURE(int) inner = ASYNC_CHAIN(producer_start(&source, NULL), ENSURE(note, "b"));
    BIDE_FUTURE(int) future =
        ASYNC_CHAIN(bide_ready(int, 0), THEN(add_one, "a"), THEN_ASYNC(go_on_with, &inner));
    ASSERT_PENDING(future, NULL);
    ASSERT_TRAIL("a");
    future = bide_defer_ensure(future, note, "c");
    if (_i == 0)
        bide_future_drop(bide_move(future));
    else if (_i == 1)
        future = bide_as_future(bide_via(future, bide_inline_executor()));
    ck_assert_int_eq(source.interrupts, _i == 0);
    ASSERT_OK(bide_promise_resolve(source.promise, 9));
    if (future)
        ASSERT_GIVES(future, 9);
    ASSERT_TRAIL("bc");
}

TEST(a_step_may_return_steps_that_have_started)
{
    producer source;
    BIDE_FUTURE(int) last = producer_open(&source);
    BIDE_FUTURE(int) inner = ASYNC_CHAIN(bide_ready(int, 0), THEN_ASYNC(go_on_with, &last));
    ASSERT_PENDING(inner, NULL);
    BIDE_FUTURE(int) outer =
        ASYNC_CHAIN(bide_ready(int, 0), THEN_ASYNC(go_on_with, &inner), THEN(add_one));
    ASSERT_PENDING(outer, NULL);
    ASSERT_OK(bide_promise_resolve(source.promise, 9));
    ASSERT_GIVES(outer, 10);
}

TEST_EACH(many_steps_share_the_budget_of_their_task, 2)
{
    enum { STEPS = 2000 };
    stepper steps;
    stepper_open(&steps, NULL);
    BIDE_FUTURE(int) future = bide_ready(int, 0);
    for (int i = 0; i < STEPS; i++)
        future = bide_defer_value(future, add_one, NULL);
    BIDE_TASK(int) task = bide_spawn(steps.executor, bide_borrow(future));
    if (_i) {
        /* It is bound with a value between two steps, and nothing to wait for. */
        bide_job_run(stepper_take(&steps));
        bide_future_drop(task);
        stepper_run(&steps);
        task = bide_via(bide_move(future), steps.executor);
    }
    ck_assert_int_ge(stepper_run(&steps), STEPS / 500);
    ASSERT_GIVES(task, STEPS);
    bide_future_drop(future);
    bide_executor_drop(steps.executor);
}

TEST(deferred_steps_describe_what_they_wait_for)
{
    producer source;
    BIDE_FUTURE(int) future = ASYNC_CHAIN(producer_open(&source), THEN(add_one));
    ASSERT_DESCRIBED(future, "deferred, before add_one\n    promise of int\n");
    bide_future_drop(future);
    bide_promise_drop(source.promise);
}

BIDE_ON_VALUE(bool, runs_on, bide_unit, nothing)
{
    *out = pthread_equal(pthread_self(), *(pthread_t *)ctx);
    return NULL;
}

TEST(get_runs_timers_and_steps_on_the_calling_thread)
{
    pthread_t me = pthread_self();
    bool here = false;
    ASSERT_OK(bide_get(ASYNC_CHAIN(bide_sleep(BIDE_MS(1)), THEN(runs_on, &me)), &here));
    ck_assert(here);
}

static void *resolve_with_nine(void *source)
{
    bide_promise_resolve(((producer *)source)->promise, 9);
    return NULL;
}

TEST_EACH(get_waits_for_another_thread, 2)
{
    producer source;
    BIDE_FUTURE(int) future = producer_open(&source);
    pthread_t thread = start_thread(resolve_with_nine, &source);
    ASSERT_GIVES(_i ? bide_defer_value(future, add_one, NULL) : future, 9 + _i);
    pthread_join(thread, NULL);
}

TEST(get_gives_the_error_of_a_null_handle)
{
    BIDE_FUTURE(int) none = NULL;
    ASSERT_ERROR(bide_get(none, NULL), BIDE_ERR_INVALID);
}

TEST(get_without_a_loop_drops_the_future)
{
    BIDE_FUTURE(int) future =
        ASYNC_CHAIN(bide_ready(int, 0), THEN(add_one, "never"), ENSURE(note, "a"));
    fail_allocation(1);
    ASSERT_ERROR(bide_get(future, NULL), BIDE_ERR_NO_MEMORY);
    ASSERT_TRAIL("a");
}
