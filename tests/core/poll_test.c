/* Futures written by hand, and the checks around a poll. */
#include "core/probe.h"

struct countdown {
    bide_future base;
    int left;
};

static bide_status poll_countdown(void *future, bide_context *cx, bide_result *out)
{
    struct countdown *self = future;
    if (self->left < 0)
        return BIDE_READY;
    if (self->left-- == 0)
        return bide_result_set_value(out, int, 42);
    ck_assert(bide_budget_spend(cx)); /* outside an executor there is no limit */
    bide_waker_wake_by_ref(cx->waker);
    return BIDE_PENDING;
}

static const bide_future_vtable countdown = {BIDE_FUTURE_LAYOUT(int, struct countdown),
                                             .poll = poll_countdown};

static BIDE_FUTURE(int) countdown_from(int left)
{
    return bide_future_new(int, &countdown, &(struct countdown){.left = left});
}

TEST(a_future_needs_only_a_poll_function)
{
    wake_counter counter = {0};
    BIDE_FUTURE(int) future = countdown_from(2);
    ASSERT_PENDING(future, &counter);
    ASSERT_PENDING(future, &counter);
    ck_assert_int_eq(counter.wakes, 2);
    ASSERT_GIVES(future, 42);
}

TEST(without_memory_the_original_is_dropped)
{
    probe state = {0};
    fail_allocation(1);
    BIDE_FUTURE(int) future = probe_future(&state);
    ck_assert_int_eq(state.drops, 1);
    ASSERT_ERROR(FINISH(future, NULL), BIDE_ERR_NO_MEMORY);
    ck_assert(state.drops == 1 && state.polls == 0);
}

TEST(a_vtable_that_does_not_fit_panics)
{
    static const bide_future_vtable without_layout = {.poll = poll_countdown};
    struct countdown initial = {0};
    ASSERT_PANICS("BIDE_FUTURE_LAYOUT",
                  bide_future_drop(bide_future_new(int, &without_layout, &initial)));
    ASSERT_PANICS("another type", bide_future_drop(bide_future_new(char, &countdown, &initial)));
    ASSERT_PANICS("a struct of", bide_future_drop(bide_future_new(int, &countdown, &initial.base)));
}

TEST(a_poll_after_the_result_panics)
{
    BIDE_FUTURE(int) future = countdown_from(0);
    ASSERT_GIVES(bide_borrow(future), 42);
    ASSERT_PANICS("polled again", ASSERT_PENDING(future, NULL));
    bide_future_drop(future);
}

TEST(ready_without_a_result_panics)
{
    ASSERT_PANICS("without setting its result", FINISH(countdown_from(-1), NULL));
}

TEST(a_poll_into_a_full_result_panics)
{
    bide_context cx = {bide_waker_noop()};
    bide_result result = bide_result_discard();
    bide_result_set_value(&result, int, 1);
    ASSERT_PANICS("needs an empty result", bide_poll(countdown_from(0), &cx, &result));
}

TEST(dropping_a_borrow_leaves_its_target_running)
{
    probe state = {0};
    BIDE_FUTURE(int) future = probe_future(&state);
    BIDE_FUTURE(int) borrow = bide_borrow(future);
    ASSERT_PENDING(borrow, NULL);
    bide_future_drop(borrow);
    ck_assert(state.polls == 1 && state.drops == 0);
    probe_give(&state, 3);
    ASSERT_GIVES(future, 3);
}

TEST(never_keeps_no_waker)
{
    wake_counter counter = {0};
    BIDE_FUTURE(int) future = bide_never(int);
    ASSERT_PENDING(future, &counter);
    ck_assert(counter.wakes == 0 && counter.clones == 0);
    bide_future_drop(future);
}

TEST(failed_releases_its_error_however_it_ends)
{
    bide_future_drop(bide_failed(int, test_error(1)));
    ASSERT_ERROR(FINISH(bide_failed(int, NULL), NULL), BIDE_ERR_INVALID);
    fail_allocation(2);
    ASSERT_ERROR(FINISH(bide_failed(int, test_error(2)), NULL), BIDE_ERR_NO_MEMORY);
}

TEST(each_waker_operation_reaches_its_vtable)
{
    wake_counter counter = {0};
    bide_waker waker = counting_context(&counter).waker;
    bide_waker clone = bide_waker_clone(waker);
    ck_assert(bide_waker_same(waker, clone) && !bide_waker_same(waker, bide_waker_noop()));
    bide_waker_wake_by_ref(clone);
    ck_assert(counter.wakes == 1 && counter.clones == 1);
    bide_waker_wake(bide_waker_take(&clone));
    ck_assert(counter.wakes == 2 && counter.clones == 0);
    bide_waker_wake(bide_waker_clone(clone));
    bide_waker_drop(bide_waker_clone(waker));
    ck_assert(counter.wakes == 2 && counter.clones == 0);
}
