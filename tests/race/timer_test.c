/* Timers that are armed, fired, cancelled and closed on different threads. */
#include "support/executors.h"

enum { TASKS = 6, ROUNDS = 25 };

struct churn {
    int round, ended;
};

/* The two deadlines are so close that either may fire while the other is being cancelled. */
ASYNC(int, churn)
{
    ASYNC_BEGIN;
    for (; self->round < ROUNDS; self->round++) {
        AWAIT_TRY(bide_timeout(BIDE_US(1500), bide_sleep(BIDE_US(120 * self->round))));
        self->ended += !ASYNC_ERROR || bide_error_is(ASYNC_ERROR, BIDE_ERR_ELAPSED);
    }
    ASYNC_RETURN(self->ended);
    ASYNC_END;
}

TEST(workers_arm_fire_and_cancel_at_once)
{
    bide_executor *pool = pool_of(3);
    BIDE_TASK(int) tasks[TASKS];
    int ended[TASKS] = {0};
    bide_error *errors[TASKS];
    for (int i = 0; i < TASKS; i++)
        tasks[i] = bide_spawn(pool, ASYNC_CALL(churn));
    for (int i = 0; i < TASKS; i++)
        errors[i] = bide_task_join(tasks[i], &ended[i]);
    bide_executor_drop(pool);
    for (int i = 0; i < TASKS; i++) {
        ASSERT_OK(errors[i]);
        ck_assert_int_eq(ended[i], ROUNDS);
    }
}

TEST(an_outside_thread_drops_sleeps_while_they_fire)
{
    bide_executor *pool = pool_of(2);
    int failures = 0;
    for (int round = 0; round < ROUNDS; round++) {
        BIDE_FUTURE(bide_unit) sleep = bide_sleep(BIDE_MS(2));
        bide_error *error =
            bide_block_on(pool, bide_select(bide_borrow(sleep), bide_ready(int, 0)), NULL);
        failures += error != NULL;
        bide_error_drop(error);
        while (!bide_sleep_is_elapsed(sleep))
            continue;
        bide_future_drop(sleep);
    }
    bide_executor_drop(pool);
    ck_assert_int_eq(failures, 0);
}

static bool run_at_once(bide_job *job, void *ctx)
{
    (void)ctx;
    bide_job_run(job);
    return true;
}

TEST(a_borrower_arms_timers_while_their_pool_shuts_down)
{
    bide_executor *pool = pool_of(2);
    bide_executor *borrower = bide_executor_new(&(bide_executor_vtable){.submit = run_at_once},
                                                NULL, &(bide_executor_options){.reactor = pool});
    BIDE_TASK(int) busy = bide_spawn(borrower, ASYNC_CALL(churn));
    BIDE_TASK(bide_unit) parked = bide_spawn(borrower, bide_sleep(BIDE_SEC(3600)));
    bide_error *waited = bide_block_on(borrower, bide_sleep(BIDE_MS(3)), NULL);
    bide_executor_drop(pool);
    bide_error *busy_end = bide_task_join(busy, NULL);
    bide_error *parked_end = bide_task_join(parked, NULL);
    bide_executor_drop(borrower);
    ASSERT_OK(waited);
    ASSERT_OK(busy_end);
    ASSERT_ERROR(parked_end, BIDE_ERR_SHUTDOWN);
}
