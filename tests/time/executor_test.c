/* Timers on the real executors. */
#include "support/executors.h"
#include "support/process.h"

struct naps {
    size_t left;
    bide_duration each;
    bide_instant deadline;
    int early;
};

/* Gives how many of its sleeps ended early. */
ASYNC(int, naps)
{
    ASYNC_BEGIN;
    for (; self->left > 0; self->left--) {
        self->deadline = bide_instant_add(bide_now(), self->each);
        AWAIT(bide_sleep_until(self->deadline));
        self->early += bide_now().ns < self->deadline.ns;
    }
    ASYNC_RETURN(self->early);
    ASYNC_END;
}

/* A driver that rounds its wait down to milliseconds would spin through every one of these. */
TEST_EACH(sleeps_of_under_a_millisecond_are_never_early_and_do_not_spin, ON_BOTH)
{
    bide_executor *executor = loop_or_pool(_i);
    bool at_full_speed = scaled(500) == 500;
    int early = -1;
    int64_t before = cpu_time().ns;
    ASSERT_OK(bide_block_on(executor, ASYNC_CALL(naps, .left = scaled(500), .each = BIDE_US(900)),
                            &early));
    ck_assert_int_eq(early, 0);
    if (at_full_speed)
        ck_assert_int_lt(cpu_time().ns - before, BIDE_US(500 * 300).ns);
    bide_executor_drop(executor);
}

struct spin {
    char unused;
};

ASYNC(bide_unit, spin)
{
    ASYNC_BEGIN;
    for (;;)
        AWAIT(bide_sleep(BIDE_NS(0)));
    ASYNC_END;
}

TEST_EACH(a_loop_of_zero_sleeps_hides_no_deadline_and_starves_no_sibling, ON_BOTH)
{
    bide_executor *executor = loop_or_pool(_i);
    bide_spawn_detached(executor, ASYNC_CALL(spin));
    bide_spawn_detached(executor, ASYNC_CALL(spin));
    ASSERT_ERROR(bide_block_on(executor, bide_timeout(BIDE_MS(5), ASYNC_CALL(spin)), NULL),
                 BIDE_ERR_ELAPSED);
    size_t winner = 0;
    ASSERT_OK(
        bide_block_on(executor, bide_select(ASYNC_CALL(spin), bide_sleep(BIDE_MS(5))), &winner));
    ck_assert_uint_eq(winner, 1);
    ASSERT_OK(bide_block_on(executor, bide_sleep(BIDE_MS(5)), NULL));
    bide_executor_drop(executor);
}

struct drain {
    bide_interval interval;
    size_t winner;
};

/* Serves a source that never runs dry, until the first tick. So no timer is armed between polls. */
ASYNC(bide_unit, drain)
{
    ASYNC_BEGIN;
    self->interval = bide_interval_every(BIDE_MS(600));
    do
        AWAIT_INTO(self->winner,
                   bide_select(bide_interval_tick(&self->interval), bide_ready(int, 1)));
    while (self->winner != 0);
    ASYNC_END;
}

TEST_EACH(a_distant_tick_comes_although_it_loses_every_select_until_then, ON_BOTH)
{
    bide_executor *executor = _i ? pool_of(1) : bide_loop_new(NULL);
    ASSERT_OK(bide_block_on(executor, ASYNC_CALL(drain), NULL));
    bide_executor_drop(executor);
}

TEST(a_zero_sleep_is_ready_at_once_after_a_long_rest)
{
    bide_executor *executors[ON_BOTH] = {loop_or_pool(0), loop_or_pool(1)};
    nanosleep(&(struct timespec){.tv_nsec = 600000000}, NULL);
    for (int i = 0; i < ON_BOTH; i++) {
        size_t winner = 1;
        ASSERT_OK(bide_block_on(executors[i],
                                bide_select(bide_sleep(BIDE_NS(0)), bide_ready(int, 1)), &winner));
        ck_assert_uint_eq(winner, 0);
        bide_executor_drop(executors[i]);
    }
}

BIDE_FACTORY(int, refuse)
{
    return bide_failed(int, test_error(1));
}

TEST_EACH(a_retry_whose_pauses_are_always_over_still_yields, ON_BOTH)
{
    bide_executor *executor = loop_or_pool(_i);
    bide_retry_options options = {.attempts = SIZE_MAX, .max_pause = BIDE_NS(1)};
    ASSERT_ERROR(
        bide_block_on(executor, bide_timeout(BIDE_MS(5), bide_retry(refuse, NULL, &options)), NULL),
        BIDE_ERR_ELAPSED);
    bide_executor_drop(executor);
}

TEST_EACH(a_short_sleep_cuts_the_wait_for_a_long_one_short, ON_BOTH)
{
    bide_executor *executor = loop_or_pool(_i);
    bide_spawn_detached(executor, bide_sleep(BIDE_SEC(3600)));
    ASSERT_OK(bide_block_on(executor, ASYNC_CALL(naps, .left = 20, .each = BIDE_US(200)), NULL));
    bide_executor_drop(executor);
}

TEST_EACH(a_shutdown_cancels_tasks_on_every_kind_of_timer, ON_BOTH)
{
    bide_executor *executor = loop_or_pool(_i);
    bide_interval interval = bide_interval_every(BIDE_SEC(3600));
    bide_retry_options options = {.first_pause = BIDE_SEC(3600), .max_pause = BIDE_FOREVER};
    BIDE_TASK(bide_unit) sleep = bide_spawn(executor, bide_sleep(BIDE_SEC(3600)));
    BIDE_TASK(int) timeout = bide_spawn(executor, bide_timeout(BIDE_FOREVER, bide_never(int)));
    BIDE_TASK(bide_instant) tick = bide_spawn(executor, bide_interval_tick(&interval));
    BIDE_TASK(int) retry = bide_spawn(executor, bide_retry(refuse, NULL, &options));
    ASSERT_OK(bide_block_on(executor, bide_sleep(BIDE_MS(2)), NULL));
    bide_executor_drop(executor);
    ASSERT_ERROR(bide_task_join(sleep, NULL), BIDE_ERR_SHUTDOWN);
    ASSERT_ERROR(bide_task_join(timeout, NULL), BIDE_ERR_SHUTDOWN);
    ASSERT_ERROR(bide_task_join(tick, NULL), BIDE_ERR_SHUTDOWN);
    ASSERT_ERROR(bide_task_join(retry, NULL), BIDE_ERR_SHUTDOWN);
}

TEST_EACH(an_armed_sleep_outlives_its_executor_and_ends_on_another, ON_BOTH)
{
    bide_executor *first = loop_or_pool(_i);
    BIDE_FUTURE(bide_unit) sleep = bide_sleep(BIDE_MS(30));
    ASSERT_OK(bide_block_on(first, bide_select(bide_borrow(sleep), bide_ready(int, 0)), NULL));
    bide_executor_drop(first);

    bide_executor *second = loop_or_pool(_i);
    if (bide_sleep_is_elapsed(sleep))
        bide_future_drop(sleep); /* on a slow machine it may have won the select */
    else
        ASSERT_OK(bide_block_on(second, sleep, NULL));
    bide_executor_drop(second);
}

TEST(the_inline_executor_has_no_timers)
{
    ASSERT_ERROR(bide_block_on(bide_inline_executor(), bide_sleep(BIDE_MS(1)), NULL),
                 BIDE_ERR_NO_REACTOR);
}

TEST(virtual_time_jumps_exactly_to_each_deadline)
{
    bide_executor *loop = virtual_loop();
    bide_instant start = bide_now();
    ASSERT_OK(bide_block_on(loop, ASYNC_CALL(naps, .left = 365, .each = BIDE_SEC(86400)), NULL));
    ck_assert_int_eq(bide_instant_since(bide_now(), start).ns, BIDE_SEC(365 * 86400).ns);
    bide_executor_drop(loop);
    ck_assert_int_lt(bide_instant_since(bide_now(), start).ns, BIDE_SEC(86400).ns);
}

struct sign {
    bide_duration after;
    char letter;
    char *book;
};

ASYNC(bide_unit, sign)
{
    ASYNC_BEGIN;
    AWAIT(bide_sleep(self->after));
    self->book[strlen(self->book)] = self->letter;
    ASYNC_END;
}

TEST(tasks_wake_by_deadline_and_equal_ones_in_the_order_of_arming)
{
    static const int seconds[] = {300, 2, 300, 1, 2, 300};
    char book[8] = "";
    bide_executor *loop = virtual_loop();
    for (size_t i = 0; i < COUNT_OF(seconds); i++)
        bide_spawn_detached(loop, ASYNC_CALL(sign, .after = BIDE_SEC(seconds[i]),
                                             .letter = (char)('a' + i), .book = book));
    ASSERT_OK(bide_block_on(loop, bide_sleep(BIDE_SEC(301)), NULL));
    ck_assert_str_eq(book, "dbeacf");
    bide_executor_drop(loop);
}

TEST(a_cancelled_timer_does_not_move_the_virtual_clock)
{
    bide_executor *loop = virtual_loop();
    bide_instant start = bide_now();
    ASSERT_OK(bide_block_on(loop, bide_timeout(BIDE_SEC(60), bide_sleep(BIDE_SEC(1))), NULL));
    ASSERT_OK(bide_block_on(loop, bide_sleep(BIDE_SEC(1)), NULL));
    ck_assert_int_eq(bide_instant_since(bide_now(), start).ns, BIDE_SEC(2).ns);
    bide_executor_drop(loop);
}
