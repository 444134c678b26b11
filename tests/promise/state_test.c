/* The states of a promise. Each test is named for its order of events. */
#include "promise/steps.h"

BIDE_ON_VALUE(int, twice, int, v)
{
    *out = v * 2;
    return NULL;
}

TEST(set_then_poll)
{
    BIDE_PROMISE(int) promise = bide_promise_new(int);
    BIDE_FUTURE(int) future = bide_promise_future(promise);
    ck_assert(!bide_promise_is_fulfilled(promise));
    ASSERT_OK(bide_promise_set_value(promise, 7));
    ck_assert(bide_promise_is_fulfilled(promise));
    int value = 0;
    ASSERT_OK(FINISH(future, &value));
    ck_assert_int_eq(value, 7);
    bide_promise_drop(promise);
}

TEST(set_then_take_the_future_then_poll)
{
    BIDE_PROMISE(int) promise = bide_promise_new(int);
    ASSERT_OK(bide_promise_set_value(promise, 7));
    BIDE_FUTURE(int) future = bide_promise_future(promise);
    bide_promise_drop(promise);
    int value = 0;
    ASSERT_OK(FINISH(future, &value));
    ck_assert_int_eq(value, 7);
}

TEST(poll_then_set)
{
    wake_counter counter = {0};
    BIDE_PROMISE(int) promise = bide_promise_new(int);
    BIDE_FUTURE(int) future = bide_promise_future(promise);
    ASSERT_PENDING(future, &counter);
    ck_assert_int_eq(counter.wakes, 0);
    ASSERT_OK(bide_promise_resolve(promise, 7));
    ck_assert_int_eq(counter.wakes, 1);
    ck_assert_int_eq(counter.clones, 0);
    int value = 0;
    ASSERT_OK(FINISH(future, &value));
    ck_assert_int_eq(value, 7);
}

TEST(poll_then_poll_with_another_waker_then_set)
{
    wake_counter first = {0};
    wake_counter second = {0};
    BIDE_PROMISE(int) promise = bide_promise_new(int);
    BIDE_FUTURE(int) future = bide_promise_future(promise);
    ASSERT_PENDING(future, &first);
    ASSERT_PENDING(future, &second);
    ASSERT_PENDING(future, &second);
    ck_assert_int_eq(first.clones, 0);
    ck_assert_int_eq(second.clones, 1);
    ASSERT_OK(bide_promise_reject(promise, test_error(3)));
    ck_assert_int_eq(first.wakes, 0);
    ck_assert_int_eq(second.wakes, 1);
    ck_assert_int_eq(second.clones, 0);
    ASSERT_TEST_ERROR(FINISH(future, NULL), 3);
}

TEST(set_then_drop_the_future)
{
    atomic_int destroyed = 0;
    BIDE_PROMISE(token) promise = bide_promise_new(token);
    BIDE_FUTURE(token) future = bide_promise_future(promise);
    ASSERT_OK(bide_promise_resolve_owned(promise, &destroyed, destroy_token));
    ck_assert_int_eq(destroyed, 0);
    bide_future_drop(future);
    ck_assert_int_eq(destroyed, 1);
}

TEST(drop_the_future_then_set)
{
    atomic_int destroyed = 0;
    BIDE_PROMISE(token) promise = bide_promise_new(token);
    bide_future_drop(bide_promise_future(promise));
    ck_assert(!bide_promise_is_fulfilled(promise));
    ASSERT_OK(bide_promise_set_owned(promise, &destroyed, destroy_token));
    ck_assert_int_eq(destroyed, 1);
    bide_promise_drop(promise);
    ck_assert_int_eq(destroyed, 1);
}

TEST(poll_then_drop_the_future_then_set)
{
    wake_counter counter = {0};
    BIDE_PROMISE(int) promise = bide_promise_new(int);
    BIDE_FUTURE(int) future = bide_promise_future(promise);
    ASSERT_PENDING(future, &counter);
    bide_future_drop(future);
    ck_assert_int_eq(counter.clones, 0);
    ASSERT_OK(bide_promise_reject(promise, test_error(1)));
    ck_assert_int_eq(counter.wakes, 0);
}

TEST(poll_then_set_then_drop_the_future)
{
    atomic_int destroyed = 0;
    wake_counter counter = {0};
    BIDE_PROMISE(token) promise = bide_promise_new(token);
    BIDE_FUTURE(token) future = bide_promise_future(promise);
    ASSERT_PENDING(future, &counter);
    ASSERT_OK(bide_promise_resolve_owned(promise, &destroyed, destroy_token));
    bide_future_drop(future);
    ck_assert_int_eq(counter.wakes, 1);
    ck_assert_int_eq(destroyed, 1);
}

TEST(set_then_poll_hands_an_owned_value_over)
{
    atomic_int destroyed = 0;
    BIDE_PROMISE(token) promise = bide_promise_new(token);
    BIDE_FUTURE(token) future = bide_promise_future(promise);
    ASSERT_OK(bide_promise_set_owned(promise, &destroyed, destroy_token));
    token value = NULL;
    ASSERT_OK(FINISH(future, &value));
    bide_promise_drop(promise);
    ck_assert_ptr_eq(value, &destroyed);
    ck_assert_int_eq(destroyed, 0);
}

TEST(set_then_drop_the_promise_whose_future_was_never_taken)
{
    atomic_int destroyed = 0;
    BIDE_PROMISE(token) promise = bide_promise_new(token);
    ASSERT_OK(bide_promise_set_owned(promise, &destroyed, destroy_token));
    ck_assert_int_eq(destroyed, 0);
    bide_promise_drop(promise);
    ck_assert_int_eq(destroyed, 1);

    ASSERT_OK(bide_promise_resolve_owned(bide_promise_new(token), &destroyed, destroy_token));
    ck_assert_int_eq(destroyed, 2);
}

TEST(drop_the_promise_whose_future_was_never_taken)
{
    BIDE_PROMISE(int) promise = bide_promise_new(int);
    ck_assert_uint_eq(live_blocks(), 1);
    bide_promise_drop(promise);
    ck_assert_uint_eq(live_blocks(), 0);
}

TEST(drop_the_promise_then_poll)
{
    BIDE_PROMISE(unsigned long) promise = bide_promise_new(unsigned long);
    BIDE_FUTURE(unsigned long) future = bide_promise_future(promise);
    bide_promise_drop(promise);
    ASSERT_ERROR_SAYS(FINISH(future, NULL), BIDE_ERR_BROKEN_PROMISE, "unsigned long");
}

TEST(poll_then_drop_the_promise)
{
    wake_counter counter = {0};
    BIDE_PROMISE(int) promise = bide_promise_new(int);
    BIDE_FUTURE(int) future = bide_promise_future(promise);
    ASSERT_PENDING(future, &counter);
    bide_promise_drop(promise);
    ck_assert_int_eq(counter.wakes, 1);
    ASSERT_ERROR(FINISH(future, NULL), BIDE_ERR_BROKEN_PROMISE);
}

/* Runs what is queued, which must be one job, and checks that the task has 42. */
static void expect_one_job_and_42(stepper *steps, BIDE_TASK(int) task)
{
    ck_assert(!bide_task_is_finished(task));
    ck_assert_int_eq(stepper_run(steps), 1);
    int value = 0;
    ASSERT_OK(FINISH(task, &value));
    ck_assert_int_eq(value, 42);
    bide_executor_drop(steps->executor);
}

TEST(set_then_bind_then_add_a_step)
{
    stepper steps;
    stepper_open(&steps, NULL);
    BIDE_PROMISE(int) promise = bide_promise_new(int);
    BIDE_FUTURE(int) future = bide_promise_future(promise);
    ASSERT_OK(bide_promise_resolve(promise, 21));
    expect_one_job_and_42(&steps, bide_then_value(bide_via(future, steps.executor), twice, NULL));
}

TEST(bind_then_set_then_add_a_step)
{
    stepper steps;
    stepper_open(&steps, NULL);
    BIDE_PROMISE(int) promise = bide_promise_new(int);
    BIDE_TASK(int) task = bide_via(bide_promise_future(promise), steps.executor);
    ASSERT_OK(bide_promise_resolve(promise, 21));
    expect_one_job_and_42(&steps, bide_then_value(task, twice, NULL));
}

TEST(bind_then_add_a_step_then_set)
{
    stepper steps;
    stepper_open(&steps, NULL);
    BIDE_PROMISE(int) promise = bide_promise_new(int);
    BIDE_TASK(int) task = bide_via(bide_promise_future(promise), steps.executor);
    task = bide_then_value(task, twice, NULL);
    ck_assert_int_eq(stepper_run(&steps), 0);
    ASSERT_OK(bide_promise_resolve(promise, 21));
    expect_one_job_and_42(&steps, task);
}

TEST(bind_then_set_then_finish_then_add_a_step)
{
    stepper steps;
    stepper_open(&steps, NULL);
    BIDE_PROMISE(int) promise = bide_promise_new(int);
    BIDE_TASK(int) task = bide_via(bide_promise_future(promise), steps.executor);
    ASSERT_OK(bide_promise_resolve(promise, 21));
    stepper_run(&steps);
    ck_assert(bide_task_is_finished(task));
    expect_one_job_and_42(&steps, bide_then_value(task, twice, NULL));
}

TEST(poll_then_bind_then_set)
{
    wake_counter counter = {0};
    stepper steps;
    stepper_open(&steps, NULL);
    BIDE_PROMISE(int) promise = bide_promise_new(int);
    BIDE_FUTURE(int) future = bide_promise_future(promise);
    ASSERT_PENDING(future, &counter);
    BIDE_TASK(int) task = ASYNC_CHAIN(future, VIA(steps.executor), THEN(twice));
    ck_assert_int_eq(counter.clones, 0);
    ASSERT_OK(bide_promise_resolve(promise, 21));
    ck_assert_int_eq(counter.wakes, 0);
    expect_one_job_and_42(&steps, task);
}

TEST(bind_then_drop_the_promise)
{
    BIDE_PROMISE(int) promise = bide_promise_new(int);
    BIDE_TASK(int) task =
        ASYNC_CHAIN(bide_promise_future(promise), VIA(bide_inline_executor()), THEN(twice));
    bide_promise_drop(promise);
    ASSERT_ERROR_SAYS(FINISH(task, NULL), BIDE_ERR_BROKEN_PROMISE, "int");
}

TEST(bind_then_detach_then_set)
{
    atomic_int destroyed = 0;
    BIDE_PROMISE(token) promise = bide_promise_new(token);
    bide_task_detach(bide_via(bide_promise_future(promise), bide_inline_executor()));
    ASSERT_OK(bide_promise_resolve_owned(promise, &destroyed, destroy_token));
    ck_assert_int_eq(destroyed, 1);
}
