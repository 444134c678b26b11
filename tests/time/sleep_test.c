/* Sleeps, and what they tell a driver. */
#include "time/rig.h"

static BIDE_FUTURE(bide_unit) armed(bide_duration duration, wake_counter *counter)
{
    BIDE_FUTURE(bide_unit) sleep = bide_sleep(duration);
    ASSERT_PENDING(sleep, counter);
    return sleep;
}

TEST(the_deadline_is_fixed_when_the_sleep_is_made)
{
    rig r;
    rig_open(&r);
    BIDE_FUTURE(bide_unit) sleep = bide_sleep(BIDE_MS(10));
    rig_advance(&r, BIDE_MS(9));
    ck_assert_int_eq(bide_sleep_deadline(sleep).ns, r.start.ns + 10000000);
    ck_assert(!bide_sleep_is_elapsed(sleep));
    rig_advance(&r, BIDE_MS(1));
    ck_assert(bide_sleep_is_elapsed(sleep));
    ASSERT_OK(FINISH(sleep, NULL));
    rig_close(&r);
}

TEST(a_zero_or_past_sleep_is_ready_at_once)
{
    rig r;
    rig_open(&r);
    ASSERT_OK(FINISH(bide_sleep(BIDE_NS(0)), NULL));
    ASSERT_OK(FINISH(bide_sleep(BIDE_SEC(-1)), NULL));
    ASSERT_OK(FINISH(bide_sleep_until((bide_instant){INT64_MIN}), NULL));
    rig_close(&r);
}

TEST(a_sleep_for_ever_gives_the_driver_no_deadline)
{
    rig r;
    rig_open(&r);
    BIDE_FUTURE(bide_unit) sleep = armed(BIDE_FOREVER, NULL);
    ck_assert_int_eq(bide__timers_park(r.driver.timers), BIDE__NEVER);
    rig_advance(&r, BIDE_SEC(200 * 365 * 86400LL));
    ASSERT_PENDING(sleep, NULL);
    bide_future_drop(sleep);
    rig_close(&r);
}

TEST(a_poll_sees_a_deadline_that_the_driver_has_not_fired_yet)
{
    rig r;
    rig_open(&r);
    wake_counter counter = {0};
    BIDE_FUTURE(bide_unit) sleep = armed(BIDE_SEC(5), &counter);
    bide__virtual_clock_advance(bide_sleep_deadline(sleep).ns);
    ASSERT_OK(FINISH(sleep, NULL));
    ck_assert_int_eq(counter.clones, 0);
    rig_close(&r);
}

TEST(a_passed_deadline_is_seen_however_long_ago_the_driver_fired)
{
    rig r;
    rig_open(&r);
    bide__virtual_clock_advance(bide_instant_add(r.start, BIDE_SEC(60)).ns);
    ASSERT_OK(FINISH(bide_sleep(BIDE_SEC(-1)), NULL));
    rig_close(&r);
}

TEST(only_a_timer_earlier_than_the_wake_time_unparks_the_driver)
{
    rig r;
    rig_open(&r);
    BIDE_FUTURE(bide_unit) first = armed(BIDE_SEC(5), NULL);
    ck_assert_int_eq(bide__timers_park(r.driver.timers), bide_sleep_deadline(first).ns);
    bide_future_drop(armed(BIDE_SEC(6), NULL));
    ck_assert_int_eq(r.unparks, 0);
    bide_future_drop(armed(BIDE_SEC(4), NULL));
    ck_assert_int_eq(r.unparks, 1);
    rig_advance(&r, BIDE_NS(1));
    bide_future_drop(armed(BIDE_SEC(3), NULL));
    ck_assert_int_eq(r.unparks, 1);
    bide_future_drop(first);
    rig_close(&r);
}

TEST(one_fire_wakes_all_that_are_due_however_many)
{
    enum { SLEEPS = 100, DUE = 64 };
    rig r;
    rig_open(&r);
    wake_counter counter = {0};
    BIDE_FUTURE(bide_unit) sleeps[SLEEPS];
    for (int i = 0; i < SLEEPS; i++)
        sleeps[i] = armed(BIDE_MS(SLEEPS - i), &counter);
    rig_advance(&r, BIDE_MS(DUE));
    ck_assert_int_eq(counter.wakes, DUE);
    ck_assert_uint_eq(rig_armed(&r), SLEEPS - DUE);
    for (int i = 0; i < SLEEPS; i++)
        bide_future_drop(sleeps[i]);
    ck_assert_int_eq(counter.clones, 0);
    rig_close(&r);
}

TEST(a_sleep_that_could_not_be_made_has_elapsed)
{
    fail_allocation(1);
    BIDE_FUTURE(bide_unit) sleep = bide_sleep(BIDE_SEC(1));
    ck_assert(bide_sleep_is_elapsed(sleep));
    ASSERT_ERROR(FINISH(sleep, NULL), BIDE_ERR_NO_MEMORY);
}

TEST(asking_another_future_for_its_deadline_panics)
{
    ASSERT_PANICS("only a future from bide_sleep", bide_sleep_deadline(bide_never(bide_unit)));
}
