/* The counts, and the hook for slow polls. */
#include "debug/capture.h"

#include <time.h>

TEST(the_counts_follow_spawns_polls_and_timers)
{
    bide_executor *loop = virtual_loop();
    BIDE_TASK(bide_unit) task = bide_spawn(loop, bide_sleep(BIDE_SEC(1)));
    bide_spawn_detached(loop, bide_sleep(BIDE_SEC(2)));
    bide_spawn_detached(loop, bide_never(int));
    bide_stats stats = bide_executor_stats(loop);
    ck_assert(stats.spawned == 3 && stats.live_tasks == 3 && stats.polls == 0 && stats.timers == 0);

    ASSERT_OK(bide_task_join(task, NULL));
    stats = bide_executor_stats(loop);
    ck_assert(stats.spawned == 3 && stats.live_tasks == 2 && stats.polls == 4 && stats.timers == 1);
    ASSERT_CONTAINS(dump_of(loop), ": live tasks 2, spawned 3, polls 4, timers 1\n");
    bide_executor_drop(loop);
}

TEST(a_pool_adds_up_the_counts_of_its_workers)
{
    bide_executor *pool = pool_of(3);
    BIDE_TASK(int) tasks[200];
    for (size_t i = 0; i < COUNT_OF(tasks); i++)
        tasks[i] = bide_spawn(pool, bide_ready(int, 1));
    for (size_t i = 0; i < COUNT_OF(tasks); i++)
        ASSERT_OK(bide_task_join(tasks[i], NULL));
    bide_stats stats = bide_executor_stats(pool);
    ck_assert(stats.spawned == 200 && stats.polls == 200 && stats.live_tasks == 0);
    bide_executor_drop(pool);
}

struct dawdler {
    int unused;
};

static void dawdle(void)
{
    nanosleep(&(struct timespec){.tv_nsec = 3000000}, NULL);
}

enum { DAWDLER_YIELD = __LINE__ + 5 };
ASYNC(int, dawdler)
{
    ASYNC_BEGIN;
    dawdle();
    ASYNC_YIELD;
    dawdle();
    ASYNC_RETURN(42);
    ASYNC_END;
}

struct reports {
    int count, named;
    bide_duration shortest;
};

static void note_report(bide_duration took, void *ctx)
{
    struct reports *reports = ctx;
    const char *name = bide_current_task_name();
    reports->named += name && strcmp(name, "slow") == 0;
    if (reports->count++ == 0 || took.ns < reports->shortest.ns)
        reports->shortest = took;
}

TEST_EACH(each_slow_poll_is_reported_with_its_name_and_its_real_time, 3)
{
    bide_executor *executor =
        _i == 2 ? bide_pool_new(NULL) : bide_loop_new(&(bide_loop_options){.virtual_time = _i});
    struct reports reports = {0};
    int value = 0;
    bide_executor_on_slow_poll(executor, BIDE_MS(2), note_report, &reports);
    ASSERT_OK(bide_block_on(executor, bide_named(ASYNC_CALL(dawdler), "slow"), &value));
    ck_assert_int_eq(value, 42);
    ck_assert_int_eq(reports.count, 2);
    ck_assert_int_eq(reports.named, 2);
    ck_assert_int_ge(reports.shortest.ns, BIDE_MS(3).ns);
    bide_executor_drop(executor);
}

TEST(a_poll_within_the_limit_or_with_the_timing_off_is_not_reported)
{
    bide_executor *loop = bide_loop_new(NULL);
    struct reports reports = {0};
    bide_executor_on_slow_poll(loop, BIDE_SEC(3600), note_report, &reports);
    ASSERT_OK(bide_block_on(loop, ASYNC_CALL(dawdler), NULL));
    bide_executor_on_slow_poll(loop, BIDE_NS(0), note_report, &reports);
    bide_executor_on_slow_poll(loop, BIDE_FOREVER, note_report, &reports);
    ASSERT_OK(bide_block_on(loop, ASYNC_CALL(dawdler), NULL));
    ck_assert_int_eq(reports.count, 0);
    bide_executor_drop(loop);
}

TEST(without_a_hook_a_slow_poll_is_printed_with_its_stack)
{
    bide_executor *loop = bide_loop_new(NULL);
    bide_executor_on_slow_poll(loop, BIDE_NS(0), NULL, NULL);
    capture_stderr();
    bide_error *error = bide_block_on(loop, ASYNC_CALL(dawdler), NULL);
    bide_error *other = bide_block_on(loop, bide_ready(int, 1), NULL);
    const char *text = captured_stderr();
    ASSERT_OK(error);
    ASSERT_OK(other);

    char expected[512];
    (void)snprintf(expected, sizeof expected, ": running\n  dawdler at %s:%d\n", __FILE__,
                   DAWDLER_YIELD);
    ck_assert_int_eq(occurrences(text, "bide: a poll took "), 3);
    ck_assert_int_eq(occurrences(text, expected), 2);
    bide_executor_drop(loop);
}

static void panic_in_hook(bide_duration took, void *ctx)
{
    (void)took, (void)ctx;
    bide_panic("too slow");
}

TEST(a_panic_in_the_hook_aborts_even_where_panics_are_isolated)
{
    ASSERT_PANICS("too slow", {
        bide_executor *loop = bide_loop_new(&(bide_loop_options){.isolate_panics = true});
        bide_executor_on_slow_poll(loop, BIDE_NS(0), panic_in_hook, NULL);
        bide_error_drop(bide_block_on(loop, ASYNC_CALL(dawdler), NULL));
    });
    ASSERT_CONTAINS(panic_output(), "dawdler at ");
}
