/* The run state, one event at a time. Each test is named for its order of events. */
#include "support/tasks.h"

static stepper steps;
static probe subject;

static BIDE_TASK(int) spawn_subject(void (*on_poll)(probe *self, bide_context *cx))
{
    stepper_open(&steps, NULL);
    subject = (probe){.on_poll = on_poll};
    return bide_spawn(steps.executor, probe_future(&subject));
}

#define ASSERT_COUNTS(its_queued, its_polls, its_drops) \
    do {                                                \
        ck_assert_int_eq(steps.queued, its_queued);     \
        ck_assert_int_eq(subject.polls, its_polls);     \
        ck_assert_int_eq(subject.drops, its_drops);     \
    } while (0)

static void run_one(void)
{
    bide_job_run(stepper_take(&steps));
}

static void end_with(BIDE_TASK(int) task, bide_code code)
{
    bide_executor_drop(steps.executor);
    ck_assert_int_eq(subject.drops, 1);
    ASSERT_ERROR(bide_task_join(task, NULL), code);
}

TEST(spawn_run_wake_run)
{
    BIDE_TASK(int) task = spawn_subject(NULL);
    ASSERT_COUNTS(1, 0, 0);
    run_one();
    ASSERT_COUNTS(0, 1, 0);
    probe_finish(&subject);
    ASSERT_COUNTS(1, 1, 0);
    ck_assert(!bide_task_is_finished(task));
    run_one();
    ASSERT_COUNTS(0, 2, 1);
    int polls = 0;
    ASSERT_OK(bide_task_join(task, &polls));
    ck_assert_int_eq(polls, 2);
    bide_executor_drop(steps.executor);
}

TEST(park_wake_wake_wake_run)
{
    BIDE_TASK(int) task = spawn_subject(NULL);
    run_one();
    bide_waker_wake_by_ref(subject.waker);
    bide_waker_wake(probe_waker(&subject));
    bide_waker_wake_by_ref(subject.waker);
    ASSERT_COUNTS(1, 1, 0);
    run_one();
    ASSERT_COUNTS(0, 2, 0);
    end_with(task, BIDE_ERR_SHUTDOWN);
}

static void wake_self_once(probe *self, bide_context *cx)
{
    if (self->polls == 1) {
        bide_waker_wake_by_ref(cx->waker);
        bide_waker_wake(bide_waker_clone(cx->waker));
        ck_assert_int_eq(steps.queued, 0);
    }
}

TEST(wake_self_twice_in_poll_run)
{
    BIDE_TASK(int) task = spawn_subject(wake_self_once);
    run_one();
    ASSERT_COUNTS(1, 1, 0);
    run_one();
    ASSERT_COUNTS(0, 2, 0);
    end_with(task, BIDE_ERR_SHUTDOWN);
}

TEST(wake_self_in_poll_wake_while_queued_run)
{
    BIDE_TASK(int) task = spawn_subject(wake_self_once);
    run_one();
    bide_waker_wake_by_ref(subject.waker);
    ASSERT_COUNTS(1, 1, 0);
    run_one();
    ASSERT_COUNTS(0, 2, 0);
    end_with(task, BIDE_ERR_SHUTDOWN);
}

static void *wake_three_times(void *waker)
{
    for (int i = 0; i < 3; i++)
        bide_waker_wake_by_ref(*(bide_waker *)waker);
    return NULL;
}

static void be_woken_by_a_thread(probe *self, bide_context *cx)
{
    if (self->polls == 1) {
        pthread_join(start_thread(wake_three_times, &cx->waker), NULL);
        ck_assert_int_eq(steps.queued, 0);
    }
}

TEST(three_wakes_from_a_thread_in_poll_give_one_more_poll)
{
    BIDE_TASK(int) task = spawn_subject(be_woken_by_a_thread);
    ck_assert_int_eq(stepper_run(&steps), 2);
    ASSERT_COUNTS(0, 2, 0);
    end_with(task, BIDE_ERR_SHUTDOWN);
}

TEST(spawn_abort_run)
{
    BIDE_TASK(int) task = spawn_subject(NULL);
    bide_task_abort(task);
    ASSERT_COUNTS(1, 0, 0);
    run_one();
    ASSERT_COUNTS(0, 0, 1);
    ck_assert(bide_task_was_aborted(task));
    end_with(task, BIDE_ERR_CANCELLED);
}

TEST(park_abort_abort_run)
{
    BIDE_TASK(int) task = spawn_subject(NULL);
    run_one();
    bide_task_abort(task);
    bide_task_abort(task);
    ASSERT_COUNTS(1, 1, 0);
    run_one();
    ASSERT_COUNTS(0, 1, 1);
    end_with(task, BIDE_ERR_CANCELLED);
}

static void abort_self(probe *self, bide_context *cx)
{
    (void)cx;
    bide_task_abort(*(BIDE_TASK(int) *)self->ctx);
}

TEST(abort_in_poll_park_run)
{
    BIDE_TASK(int) task = spawn_subject(abort_self);
    subject.ctx = &task;
    run_one();
    ASSERT_COUNTS(1, 1, 0);
    run_one();
    ASSERT_COUNTS(0, 1, 1);
    end_with(task, BIDE_ERR_CANCELLED);
}

TEST(abort_in_poll_finish)
{
    BIDE_TASK(int) task = spawn_subject(abort_self);
    subject.ctx = &task;
    subject.done = true;
    run_one();
    ASSERT_COUNTS(0, 1, 1);
    ck_assert(!bide_task_was_aborted(task));
    ASSERT_OK(bide_task_join(task, NULL));
    bide_executor_drop(steps.executor);
}

TEST(park_abort_shutdown)
{
    BIDE_TASK(int) task = spawn_subject(NULL);
    run_one();
    bide_task_abort(task);
    end_with(task, BIDE_ERR_CANCELLED);
}

TEST(park_wake_refuse)
{
    BIDE_TASK(int) task = spawn_subject(NULL);
    run_one();
    steps.refuses = true;
    probe_finish(&subject);
    ASSERT_COUNTS(0, 1, 1);
    end_with(task, BIDE_ERR_SHUTDOWN);
}

TEST(spawn_discard)
{
    BIDE_TASK(int) task = spawn_subject(NULL);
    bide_job_discard(stepper_take(&steps));
    ASSERT_COUNTS(0, 0, 1);
    end_with(task, BIDE_ERR_SHUTDOWN);
}

TEST(spawn_take_shutdown_run)
{
    BIDE_TASK(int) task = spawn_subject(NULL);
    bide_job *job = stepper_take(&steps);
    bide_executor_drop(steps.executor);
    ASSERT_COUNTS(0, 0, 0);
    bide_job_run(job);
    ASSERT_COUNTS(0, 0, 1);
    ASSERT_ERROR(bide_task_join(task, NULL), BIDE_ERR_SHUTDOWN);
}

TEST_EACH(a_waker_outlives_its_task_and_its_executor, 2)
{
    BIDE_TASK(int) task = spawn_subject(NULL);
    run_one();
    bide_waker waker = probe_waker(&subject);
    end_with(task, BIDE_ERR_SHUTDOWN);

    bide_waker_wake_by_ref(waker);
    bide_waker_wake(bide_waker_clone(waker));
    bide_waker_drop(bide_waker_clone(waker));
    ck_assert_uint_gt(live_blocks(), 0);
    if (_i == 0)
        bide_waker_wake(waker);
    else
        bide_waker_drop(waker);
    ASSERT_COUNTS(0, 1, 1);
}

enum { MANY_WAKERS = 5000 };

static void *drop_wakers(void *waker)
{
    for (int i = 0; i < MANY_WAKERS; i++)
        bide_waker_drop(*(bide_waker *)waker);
    return NULL;
}

static void clone_for_a_thread(probe *self, bide_context *cx)
{
    (void)self;
    bide_waker waker = cx->waker;
    for (int i = 0; i < MANY_WAKERS; i++)
        waker = bide_waker_clone(cx->waker);
    pthread_join(start_thread(drop_wakers, &waker), NULL);
    wake_three_times(&cx->waker);
}

TEST(clone_in_poll_drop_on_a_thread_before_the_poll_ends)
{
    BIDE_TASK(int) task = spawn_subject(clone_for_a_thread);
    run_one();
    ASSERT_COUNTS(1, 1, 0);
    end_with(task, BIDE_ERR_SHUTDOWN);
}

static void clone_for_ever(probe *self, bide_context *cx)
{
    (void)self;
    for (;;)
        bide_waker_clone(cx->waker);
}

TEST(too_many_wakers_panic)
{
    ASSERT_PANICS("more than 4000000 wakers", spawn_subject(clone_for_ever); run_one());
}

TEST(running_a_job_twice_panics)
{
    ASSERT_PANICS("run it twice", spawn_subject(NULL); bide_job *job = stepper_take(&steps);
                  bide_job_run(job); bide_job_run(job));
}
