/* The inline executor, and executors of the user's own. */
#include "support/tasks.h"

#include <errno.h>

TEST(inline_polls_on_the_spawner_and_on_the_waker)
{
    probe subject = {0};
    BIDE_TASK(int) task = bide_spawn(bide_inline_executor(), probe_future(&subject));
    ck_assert_int_eq(subject.polls, 1);
    probe_finish(&subject);
    ck_assert(bide_task_is_finished(task));
    bide_executor_drop(bide_inline_executor());
    ASSERT_OK(bide_task_join(task, NULL));
    ck_assert_ptr_null(bide_current_executor());
}

struct relay {
    bide_executor *executor;
    size_t *left;
    size_t before;
};

ASYNC(bide_unit, relay)
{
    ASYNC_BEGIN;
    ASYNC_YIELD;
    ASYNC_FINALLY;
    if (*self->left > 0) {
        self->before = --*self->left;
        bide_spawn_detached(self->executor, ASYNC_CALL(relay, self->executor, self->left, 0));
        if (*self->left != self->before)
            bide_panic("a job ran inside another");
    }
    ASYNC_END;
}

static bool run_at_once(bide_job *job, void *ctx)
{
    (void)ctx;
    bide_job_run(job);
    return true;
}

static bool refuse_all(bide_job *job, void *ctx)
{
    (void)job, (void)ctx;
    return false;
}

TEST_EACH(nested_jobs_take_no_stack, 3)
{
    bide_executor_vtable vtable = {.submit = _i == 1 ? run_at_once : refuse_all};
    bide_executor *executor = _i ? bide_executor_new(&vtable, NULL, NULL) : bide_inline_executor();
    size_t left = scaled(300000);
    bide_spawn_detached(executor, ASYNC_CALL(relay, executor, &left, 0));
    ck_assert_uint_eq(left, 0);
    bide_executor_drop(executor);
}

struct many_awaits {
    int *polls;
    int i;
};

ASYNC(bide_unit, many_awaits)
{
    ++*self->polls;
    ASYNC_BEGIN;
    for (; self->i < 10000; self->i++)
        AWAIT(bide_ready(int, 1));
    ASYNC_END;
}

TEST(only_inline_has_no_budget)
{
    int polls = 0;
    ASSERT_OK(
        bide_block_on(bide_inline_executor(), ASYNC_CALL(many_awaits, .polls = &polls), NULL));
    ck_assert_int_eq(polls, 1);
    bide_executor *own =
        bide_executor_new(&(bide_executor_vtable){.submit = run_at_once}, NULL, NULL);
    ASSERT_OK(bide_block_on(own, ASYNC_CALL(many_awaits, .polls = &polls), NULL));
    ck_assert_int_gt(polls, 10);
    bide_executor_drop(own);
}

TEST(timers_need_a_reactor)
{
    ASSERT_ERROR_SAYS(bide_block_on(bide_inline_executor(), bide_sleep(BIDE_MS(1)), NULL),
                      BIDE_ERR_NO_REACTOR, "borrows");
}

TEST(a_borrowed_reactor_serves_timers_until_it_is_dropped)
{
    bide_executor *pool = pool_of(1);
    bide_executor *own = bide_executor_new(&(bide_executor_vtable){.submit = run_at_once}, NULL,
                                           &(bide_executor_options){.reactor = pool});
    ASSERT_OK(bide_block_on(own, bide_sleep(BIDE_MS(2)), NULL));
    BIDE_TASK(bide_unit) sleeper = bide_spawn(own, bide_sleep(BIDE_SEC(1000)));
    bide_executor_drop(pool);
    ASSERT_ERROR(bide_task_join(sleeper, NULL), BIDE_ERR_SHUTDOWN);
    ASSERT_ERROR(bide_block_on(own, bide_sleep(BIDE_SEC(1000)), NULL), BIDE_ERR_SHUTDOWN);
    bide_executor_drop(own);
}

TEST(what_cannot_make_an_executor_sets_errno)
{
    bide_executor_vtable vtable = {.submit = refuse_all};
    bide_executor *loop = bide_loop_new(&(bide_loop_options){.virtual_time = true});
    bide_executor *lenders[] = {loop, bide_inline_executor()};
    for (size_t i = 0; i < COUNT_OF(lenders); i++) {
        errno = 0;
        ck_assert_ptr_null(
            bide_executor_new(&vtable, NULL, &(bide_executor_options){.reactor = lenders[i]}));
        ck_assert_int_eq(errno, EINVAL);
    }
    ck_assert_ptr_null(bide_executor_new(NULL, NULL, NULL));
    ck_assert_ptr_null(bide_executor_new(&(bide_executor_vtable){0}, NULL, NULL));
    fail_allocation(1);
    ck_assert_ptr_null(bide_executor_new(&vtable, NULL, NULL));
    ck_assert_int_eq(errno, ENOMEM);
    bide_executor_drop(loop);
}

static void drop_own_executor(probe *self, bide_context *cx)
{
    (void)cx;
    stepper *steps = self->ctx;
    bide_executor_drop(steps->executor);
    ck_assert_int_eq(steps->drops, 0);
}

TEST(a_drop_from_its_own_job_waits_for_that_job)
{
    stepper steps;
    stepper_open(&steps, NULL);
    probe parked = {0};
    probe dropper = {.on_poll = drop_own_executor, .ctx = &steps};
    probe queued = {0};
    bide_spawn_detached(steps.executor, probe_future(&parked));
    bide_spawn_detached(steps.executor, probe_future(&dropper));
    bide_spawn_detached(steps.executor, probe_future(&queued));
    ck_assert_int_eq(stepper_run(&steps), 2);
    ck_assert_int_eq(steps.drops, 1);
    ck_assert_int_eq(parked.drops + dropper.drops + queued.drops, 3);
    ck_assert_int_eq(queued.polls, 0);
}

static bool drop_and_refuse(bide_job *job, void *executor)
{
    (void)job;
    bide_executor_drop(*(bide_executor **)executor);
    return false;
}

TEST(a_drop_from_its_own_submit_does_not_hang)
{
    bide_executor *own = NULL;
    own = bide_executor_new(&(bide_executor_vtable){.submit = drop_and_refuse}, &own, NULL);
    ASSERT_ERROR(bide_block_on(own, bide_never(int), NULL), BIDE_ERR_SHUTDOWN);
}

/* The job that each of these waits for is postponed until this function has returned. */
static bool block_and_refuse(bide_job *job, void *errors)
{
    (void)job;
    bide_error **error = errors;
    bide_executor *here = bide_inline_executor();
    error[0] = bide_block_on(here, bide_ready(int, 1), NULL);
    error[1] = bide_task_join(bide_spawn(here, bide_ready(int, 1)), NULL);
    error[2] = bide_get(bide_spawn(here, bide_ready(int, 1)), NULL);
    return false;
}

TEST(a_submit_function_may_not_block)
{
    bide_error *errors[3] = {0};
    bide_executor *own =
        bide_executor_new(&(bide_executor_vtable){.submit = block_and_refuse}, errors, NULL);
    ASSERT_ERROR(bide_block_on(own, bide_never(int), NULL), BIDE_ERR_SHUTDOWN);
    for (size_t i = 0; i < COUNT_OF(errors); i++)
        ASSERT_ERROR_SAYS(errors[i], BIDE_ERR_WOULD_BLOCK, "submit function");
    bide_executor_drop(own);
}
