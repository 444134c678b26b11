/* ASYNC_FINALLY runs once, after the child is gone, and is told why. */
#include "core/probe.h"

typedef struct record {
    int cleanups, child_drops_before, code;
    bool started;
    probe child;
} record;

struct guarded {
    record *seen;
    int value;
};

ASYNC(int, guarded)
{
    ASYNC_BEGIN;
    AWAIT_TRY(bide_failed(int, test_error(99)));
    AWAIT_INTO(self->value, probe_future(&self->seen->child));
    if (self->value < 0)
        ASYNC_FAIL(test_error(self->value));
    ASYNC_RETURN(self->value);
    ASYNC_FINALLY;
    self->seen->cleanups++;
    self->seen->child_drops_before = self->seen->child.drops;
    self->seen->code = bide_error_code(ASYNC_ERROR);
    self->seen->started = ASYNC_STARTED;
    self->value = 0; /* too late to change the result */
    ASYNC_END;
}

static void assert_cleaned(const record *seen, int code, bool started)
{
    ck_assert_int_eq(seen->cleanups, 1);
    ck_assert_int_eq(seen->code, code);
    ck_assert_int_eq(seen->started, started);
    ck_assert_int_eq(seen->child_drops_before, started);
}

TEST(after_a_return)
{
    record seen = {.child = {.given = true, .value = 3}};
    ASSERT_GIVES(ASYNC_CALL(guarded, .seen = &seen), 3);
    assert_cleaned(&seen, 0, true);
}

TEST(after_an_error)
{
    record seen = {.child = {.given = true, .value = -3}};
    ASSERT_TEST_ERROR(FINISH(ASYNC_CALL(guarded, .seen = &seen), NULL), -3);
    assert_cleaned(&seen, -3, true);
}

TEST(after_a_drop_at_an_await)
{
    record seen = {0};
    BIDE_FUTURE(int) future = ASYNC_CALL(guarded, .seen = &seen);
    ASSERT_PENDING(future, NULL);
    ck_assert_int_eq(seen.cleanups, 0);
    bide_future_drop(future);
    assert_cleaned(&seen, BIDE_ERR_CANCELLED, true);
}

TEST(after_a_drop_before_the_first_poll)
{
    record seen = {0};
    bide_future_drop(ASYNC_CALL(guarded, .seen = &seen));
    assert_cleaned(&seen, BIDE_ERR_CANCELLED, false);
}

TEST(when_the_frame_cannot_be_allocated)
{
    record seen = {0};
    fail_allocation(1);
    BIDE_FUTURE(int) future = ASYNC_CALL(guarded, .seen = &seen);
    assert_cleaned(&seen, BIDE_ERR_NO_MEMORY, false);
    ASSERT_ERROR(FINISH(future, NULL), BIDE_ERR_NO_MEMORY);
    ck_assert_int_eq(seen.cleanups, 1);
}

TEST(before_the_finished_future_is_dropped)
{
    record seen = {.child = {.given = true}};
    BIDE_FUTURE(int) future = ASYNC_CALL(guarded, .seen = &seen);
    ASSERT_OK(FINISH(bide_borrow(future), NULL));
    assert_cleaned(&seen, 0, true);
    bide_future_drop(future);
    ck_assert_int_eq(seen.cleanups, 1);
}

TEST(in_storage_of_the_callers_which_is_then_free_again)
{
    ASYNC_STORAGE(guarded) storage;
    for (int round = 0; round < 2; round++) {
        record seen = {0};
        size_t allocations = allocation_count();
        BIDE_FUTURE(int) future = ASYNC_CALL_AT(&storage, guarded, .seen = &seen);
        ck_assert_uint_eq(allocation_count(), allocations);
        ASSERT_PENDING(future, NULL);
        bide_future_drop(future);
        assert_cleaned(&seen, BIDE_ERR_CANCELLED, true);
    }
}

struct nested {
    char *log;
    char level;
};

ASYNC(bide_unit, nested)
{
    ASYNC_BEGIN;
    if (self->level == 'c')
        AWAIT(bide_never(int));
    AWAIT(ASYNC_CALL(nested, .log = self->log, .level = (char)(self->level + 1)));
    ASYNC_FINALLY;
    self->log[strlen(self->log)] = self->level;
    ASYNC_END;
}

TEST(innermost_first)
{
    char log[4] = "";
    BIDE_FUTURE(bide_unit) future = ASYNC_CALL(nested, .log = log, .level = 'a');
    ASSERT_PENDING(future, NULL);
    bide_future_drop(future);
    ck_assert_str_eq(log, "cba");
}

struct prologue {
    int *runs;
};

ASYNC(bide_unit, prologue)
{
    ++*self->runs;
    ASYNC_BEGIN;
    AWAIT_TRY(bide_failed(int, test_error(1)));
    AWAIT_UNTIL(false);
    ASYNC_END;
}

TEST(code_above_the_beginning_runs_on_each_poll_and_on_cancellation)
{
    int runs = 0;
    BIDE_FUTURE(bide_unit) future = ASYNC_CALL(prologue, .runs = &runs);
    ASSERT_PENDING(future, NULL);
    ASSERT_PENDING(future, NULL);
    bide_future_drop(future);
    ck_assert_int_eq(runs, 3);
}
