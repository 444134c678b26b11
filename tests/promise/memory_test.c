/* Each allocation fails in turn, alone in round 0 and with all later ones in round 1. */
#include "promise/steps.h"

static void fail_in_round(int round, size_t n)
{
    if (round)
        fail_allocations_from(n);
    else
        fail_allocation(n);
}

/* Ends a trial, and returns whether it had all the memory that it asked for. */
static bool check_outcome(bide_error *error, int value, int expected)
{
    bool failed = allocation_failed();
    fail_allocation(0);
    if (failed) {
        ASSERT_ERROR(error, BIDE_ERR_NO_MEMORY);
    } else {
        ASSERT_OK(error);
        ck_assert_int_eq(value, expected);
    }
    return !failed;
}

BIDE_ON_VALUE_ASYNC(int, add_one_later, int, v)
{
    return ASYNC_CHAIN(bide_ready(int, v), THEN(add_one));
}

TEST_EACH(a_chain_fails_cleanly_at_each_allocation, 2)
{
    bide_executor *loop = loop_or_pool(0);
    size_t n = 0;
    for (bool done = false; !done;) {
        atomic_int released = 0;
        producer source;
        fail_in_round(_i, ++n);
        BIDE_FUTURE(int) future = producer_start(&source, NULL);
        future = bide_defer_ensure(future, release_token, &released);
        BIDE_TASK(int) task = bide_via(future, loop);
        task = bide_then_value(task, add_one_later, bide_ctx_owned(&released, release_token));
        task = ASYNC_CHAIN(task, ENSURE(release_token, &released), VIA(bide_inline_executor()),
                           THEN(add_one), VIA(loop), ENSURE(release_token, &released));
        task = bide_ensure(task, release_token, &released);
        bide_promise_resolve(source.promise, 0);
        int value = 0;
        bide_error *error = bide_task_join(task, &value);
        done = check_outcome(error, value, 2);
        while (bide_executor_stats(loop).live_tasks > 0)
            ASSERT_OK(bide_block_on(loop, bide_ready(int, 0), NULL));
        ck_assert_int_eq(released, 5);
        ck_assert_int_eq(source.releases, 1);
    }
    ck_assert_uint_gt(n, 12);
    bide_executor_drop(loop);
}

/* A cleanup that is refused runs at once, so no step that it cleans up after may have started. */
TEST_EACH(the_steps_of_one_macro_are_added_all_or_none, 2)
{
    stepper steps;
    stepper_open(&steps, NULL);
    size_t n = 0;
    for (bool done = false; !done;) {
        producer source;
        BIDE_FUTURE(int) future = producer_open(&source);
        ASSERT_OK(bide_promise_resolve(source.promise, 0));
        fail_in_round(_i, ++n);
        BIDE_TASK(int) task = ASYNC_CHAIN(future, VIA(bide_inline_executor()), THEN(add_one, "+"),
                                          ENSURE(note, "a"), VIA(steps.executor),
                                          THEN(add_one, "+"), ENSURE(note, "b"), ENSURE(note, "c"));
        stepper_run(&steps);
        int value = 0;
        bide_error *error = FINISH(task, &value);
        done = check_outcome(error, value, 2);
        ASSERT_TRAIL(done ? "+a+bc" : "abc");
    }
    ck_assert_uint_eq(n, 8);
    bide_executor_drop(steps.executor);
}

TEST_EACH(a_splitter_fails_cleanly_at_each_allocation, 2)
{
    size_t n = 0;
    for (bool done = false; !done;) {
        fail_in_round(_i, ++n);
        BIDE_SPLITTER(int) splitter = bide_splitter_new(bide_ready(int, 3));
        int value = 0;
        bide_error *error = FINISH(bide_splitter_future(splitter), &value);
        bide_splitter_drop(splitter);
        done = check_outcome(error, value, 3);
    }
    ck_assert_uint_gt(n, 3);
}

TEST(a_promise_without_memory_says_so_at_both_ends)
{
    fail_allocation(1);
    BIDE_PROMISE(int) promise = bide_promise_new(int);
    ASSERT_ERROR(FINISH(bide_promise_future(promise), NULL), BIDE_ERR_NO_MEMORY);
    ASSERT_ERROR(bide_promise_resolve(promise, 1), BIDE_ERR_NO_MEMORY);
}

TEST(a_promise_breaks_without_memory_too)
{
    producer source;
    BIDE_FUTURE(int) future = producer_open(&source);
    fail_allocation(1);
    bide_promise_drop(source.promise);
    ASSERT_ERROR(FINISH(future, NULL), BIDE_ERR_BROKEN_PROMISE);
}
