/* The await macros, polled by hand. */
#include "support/test.h"

struct twice {
    int n, half;
};

ASYNC(int, twice)
{
    ASYNC_BEGIN;
    ASYNC_YIELD;
    AWAIT_INTO(self->half, bide_ready(int, self->n));
    ASYNC_RETURN(self->half * 2);
    ASYNC_END;
}

TEST(a_yield_wakes_the_task_and_resumes_behind_itself)
{
    wake_counter counter = {0};
    BIDE_FUTURE(int) future = ASYNC_CALL(twice, .n = 21);
    ASSERT_PENDING(future, &counter);
    ck_assert_int_eq(counter.wakes, 1);
    int value = 0;
    ASSERT_OK(FINISH(future, &value));
    ck_assert_int_eq(value, 42);
}
