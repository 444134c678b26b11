/* Promises and chains in a dump. */
#include "debug/capture.h"

BIDE_ON_VALUE(long, widen, int, v)
{
    *out = v;
    return NULL;
}

static void do_nothing(void *ctx)
{
    (void)ctx;
}

TEST(a_task_that_awaits_a_promise_names_its_type)
{
    bide_executor *loop = virtual_loop();
    BIDE_PROMISE(unsigned char) promise = bide_promise_new(unsigned char);
    bide_spawn_detached(loop, bide_promise_future(promise));
    settle(loop);
    ASSERT_CONTAINS(dump_of(loop), ": parked\n  promise of unsigned char\n");
    bide_executor_drop(loop);
    bide_promise_drop(promise);
}

TEST(a_chain_shows_its_next_step_and_what_it_waits_for)
{
    bide_executor *loop = virtual_loop();
    BIDE_PROMISE(int) promise = bide_promise_new(int);
    BIDE_TASK(long) first = ASYNC_CHAIN(bide_promise_future(promise), VIA(loop), THEN(widen));
    BIDE_TASK(int) task = bide_spawn(loop, bide_never(int));
    char expected[2][128];
    (void)snprintf(expected[0], sizeof *expected,
                   "chain %p: parked before widen\n  promise of int\n", (void *)first);
    (void)snprintf(expected[1], sizeof *expected, ": parked before a cleanup\n  task %p\n",
                   (void *)task);
    bide_task_detach(bide_ensure(task, do_nothing, NULL));
    settle(loop);

    const char *dump = dump_of(loop);
    ASSERT_CONTAINS(dump, "live tasks 3");
    ASSERT_CONTAINS(dump, expected[0]);
    ASSERT_CONTAINS(dump, expected[1]);
    ck_assert_int_eq(occurrences(dump, "more"), 0);

    ASSERT_OK(bide_promise_resolve(promise, 1));
    ck_assert_int_eq(occurrences(dump_of(loop), ": running or queued\n"), 1);
    ASSERT_OK(bide_task_join(first, NULL));
    ck_assert_int_eq(occurrences(dump_of(loop), "chain "), 1);
    bide_executor_drop(loop);
}

TEST(a_chain_whose_promise_is_never_set_is_a_deadlock)
{
    bide_executor *loop =
        bide_loop_new(&(bide_loop_options){.virtual_time = true, .ignore_threads = true});
    BIDE_PROMISE(int) promise = bide_promise_new(int);
    capture_stderr();
    bide_error *error = bide_task_join(bide_via(bide_promise_future(promise), loop), NULL);
    ASSERT_CONTAINS(captured_stderr(), "parked before its end\n  promise of int\n");
    ASSERT_ERROR(error, BIDE_ERR_DEADLOCK);
    bide_promise_drop(promise);
    bide_executor_drop(loop);
}

static void count_slow(bide_duration took, void *count)
{
    *(int *)count += took.ns >= 0;
}

TEST(each_step_is_timed_like_a_poll)
{
    int slow = 0;
    bide_executor *loop = virtual_loop();
    bide_executor_on_slow_poll(loop, BIDE_NS(0), count_slow, &slow);
    BIDE_PROMISE(int) promise = bide_promise_new(int);
    BIDE_TASK(long) task = ASYNC_CHAIN(bide_promise_future(promise), VIA(loop), THEN(widen),
                                       ENSURE_INLINE(do_nothing));
    ASSERT_OK(bide_promise_resolve(promise, 1));
    ASSERT_OK(bide_task_join(task, NULL));
    ck_assert_int_eq(slow, 2);
    bide_executor_drop(loop);
}
