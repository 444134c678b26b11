#include "support/test.h"

#include <errno.h>

TEST(an_event_stays_set_until_it_is_reset)
{
    bide_event *event = bide_event_new();
    ck_assert(!bide_event_is_set(event));
    bide_event_set(event);
    ASSERT_OK(FINISH(bide_event_wait(event), NULL));
    ASSERT_OK(FINISH(bide_event_wait(event), NULL));
    ck_assert(bide_event_is_set(event));

    bide_event_reset(event);
    BIDE_FUTURE(bide_unit) wait = bide_event_wait(event);
    bide_event_drop(bide_event_clone(event));
    ASSERT_PENDING(wait, NULL);
    bide_future_drop(wait);
    bide_event_drop(event);
}

TEST(a_set_reaches_every_waiter_even_if_a_reset_follows)
{
    bide_event *event = bide_event_new();
    wake_counter counter = {0};
    BIDE_FUTURE(bide_unit) waits[100];
    for (size_t i = 0; i < COUNT_OF(waits); i++) {
        waits[i] = bide_event_wait(event);
        ASSERT_PENDING(waits[i], &counter);
    }
    bide_event_set(event);
    bide_event_reset(event);
    ck_assert_int_eq(counter.wakes, COUNT_OF(waits));
    for (size_t i = 0; i < COUNT_OF(waits); i++)
        ASSERT_OK(FINISH(waits[i], NULL));
    bide_event_drop(event);
}

TEST(a_wait_that_was_never_polled_sees_how_a_dropped_event_was_left)
{
    bide_event *events[2] = {bide_event_new(), bide_event_new()};
    BIDE_FUTURE(bide_unit) unset = bide_event_wait(events[0]);
    BIDE_FUTURE(bide_unit) set = bide_event_wait(events[1]);
    bide_event_set(events[1]);
    bide_event_drop(events[0]);
    bide_event_drop(events[1]);
    ASSERT_ERROR(FINISH(unset, NULL), BIDE_ERR_CLOSED);
    ASSERT_OK(FINISH(set, NULL));
}

struct wrecker {
    bide_event *event;
    BIDE_FUTURE(bide_unit) other;
};

ASYNC(bide_unit, wrecker)
{
    ASYNC_BEGIN;
    AWAIT(bide_event_wait(self->event));
    ASYNC_FINALLY;
    bide_future_drop(self->other);
    bide_event_drop(self->event);
    ASYNC_END;
}

TEST(a_wake_may_drop_the_event_and_a_waiter_that_is_yet_to_be_woken)
{
    wake_counter counter = {0};
    bide_event *event = bide_event_new();
    BIDE_FUTURE(bide_unit) other = bide_event_wait(event);
    BIDE_TASK(bide_unit) task =
        bide_spawn(bide_inline_executor(), ASYNC_CALL(wrecker, event, other));
    ASSERT_PENDING(other, &counter);
    bide_event_set(event);
    ASSERT_OK(bide_task_join(task, NULL));
    ck_assert(counter.wakes == 0 && counter.clones == 0);
}

TEST(an_event_that_could_not_be_made_is_safe_to_use)
{
    fail_allocation(1);
    bide_event *event = bide_event_new();
    ck_assert(!event && errno == ENOMEM);
    bide_event_set(event);
    ck_assert(!bide_event_is_set(event));
    ASSERT_ERROR(FINISH(bide_event_wait(event), NULL), BIDE_ERR_INVALID);
    bide_event_drop(bide_event_clone(event));
}
