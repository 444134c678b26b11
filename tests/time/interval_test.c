#include "time/rig.h"

/* Waits for a tick, and returns the millisecond for which it was due. */
static int64_t next_tick(rig *r, bide_interval *interval, bool at_once)
{
    BIDE_FUTURE(bide_instant) tick = bide_interval_tick(interval);
    if (!at_once) {
        ASSERT_PENDING(tick, NULL);
        rig_jump(r);
    }
    bide_instant due = {0};
    ASSERT_OK(FINISH(tick, &due));
    ck_assert_int_eq((due.ns - r->start.ns) % 1000000, 0);
    return (due.ns - r->start.ns) / 1000000;
}

TEST(work_between_the_ticks_causes_no_drift)
{
    rig r;
    rig_open(&r);
    bide_interval interval = bide_interval_every(BIDE_MS(10));
    for (int64_t i = 1; i <= 50; i++) {
        ck_assert_int_eq(next_tick(&r, &interval, false), 10 * i);
        rig_advance(&r, BIDE_US(3333));
    }
    rig_close(&r);
}

TEST(after_a_delay_one_tick_comes_at_once_and_the_rest_are_skipped)
{
    rig r;
    rig_open(&r);
    bide_interval interval = bide_interval_every(BIDE_MS(10));
    rig_advance(&r, BIDE_MS(45));
    ck_assert_int_eq(next_tick(&r, &interval, true), 10);
    ck_assert_int_eq(next_tick(&r, &interval, false), 50);
    rig_advance(&r, BIDE_MS(20));
    ck_assert_int_eq(next_tick(&r, &interval, true), 60);
    ck_assert_int_eq(next_tick(&r, &interval, false), 80);
    rig_close(&r);
}

TEST(a_tick_that_fired_but_was_cancelled_is_not_lost)
{
    rig r;
    rig_open(&r);
    bide_interval interval = bide_interval_every(BIDE_MS(10));
    BIDE_FUTURE(bide_instant) tick = bide_interval_tick(&interval);
    ASSERT_PENDING(tick, NULL);
    rig_jump(&r);
    bide_future_drop(tick);
    ck_assert_int_eq(next_tick(&r, &interval, true), 10);
    rig_close(&r);
}

TEST(two_waiters_never_get_the_same_tick)
{
    rig r;
    rig_open(&r);
    bide_interval interval = bide_interval_every(BIDE_MS(10));
    BIDE_FUTURE(bide_instant) other = bide_interval_tick(&interval);
    ASSERT_PENDING(other, NULL);
    ck_assert_int_eq(next_tick(&r, &interval, false), 10);
    ASSERT_PENDING(other, NULL);
    ck_assert_int_eq(rig_jump(&r), 10000000);
    ASSERT_OK(FINISH(other, NULL));
    rig_close(&r);
}

TEST(an_interval_without_a_period_is_refused)
{
    bide_interval zero = {{0}, {0}};
    bide_interval negative = bide_interval_every(BIDE_MS(-1));
    ASSERT_ERROR_SAYS(FINISH(bide_interval_tick(&zero), NULL), BIDE_ERR_INVALID, "period");
    ASSERT_ERROR(FINISH(bide_interval_tick(&negative), NULL), BIDE_ERR_INVALID);
    ASSERT_ERROR(FINISH(bide_interval_tick(NULL), NULL), BIDE_ERR_INVALID);
}

struct careless {
    char unused;
};

ASYNC(bide_unit, careless)
{
    bide_interval local = bide_interval_every(BIDE_SEC(1));
    ASYNC_BEGIN;
    AWAIT(bide_interval_tick(&local));
    ASYNC_END;
}

TEST(an_interval_on_the_c_stack_of_a_coroutine_panics)
{
    ASSERT_PANICS("the interval of bide_interval_tick is on the C stack",
                  ASSERT_PENDING(ASYNC_CALL(careless), NULL));
}
