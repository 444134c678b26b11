/* A task's job: what comes after a poll (run.h), which is the parking or the end of the task. */
#include "task/run.h"

#include "task/dump.h"

static bide__task *task_of(const bide_job *job)
{
    return BIDE__OWNER(job, bide__task, job);
}

/* Ends the job. Returns the change to the task's state for the wakers that it made and dropped. */
static inline uint32_t end_job(void)
{
    uint32_t change = (uint32_t)bide__here.waker_counts * BIDE__REF;
    bide__here.waker_counts = 0;
    bide__task_end_job();
    return change;
}

/* Ends a task whose future is dropped and whose result is stored. */
static inline void finish_task(bide__task *task, uint32_t outcome)
{
    while (BIDE__UNLIKELY(task->request))
        bide_request_set(NULL);
    /* Relaxed: only threads that have run the task write this flag. */
    if (atomic_load_explicit(&task->cell.state, memory_order_relaxed) & BIDE__LISTED)
        bide__roster_remove(task);
    bide__tick_here(BIDE__FINISHED);
    bide__cell_publish(&task->cell, outcome + end_job());
}

/* Ends a task whose future has not finished. Takes `reason` over. */
static void cancel_task(bide__task *task, bide_error *reason, uint32_t outcome)
{
    bide__drop_because(task->cell.future, reason);
    task->cell.error = reason;
    finish_task(task, outcome);
}

void bide__task_end_aborted(bide__task *task)
{
    cancel_task(task, &bide__cancelled, BIDE__ABORTED);
}

void bide__task_end(bide__task *task, const bide_result *result)
{
    bide__drop_finished(task->cell.future);
    if (result->bide__error)
        task->cell.error = result->bide__error;
    else
        task->cell.destroy = result->bide__destroy;
    finish_task(task, result->bide__error ? BIDE__FAILED : BIDE__SUCCEEDED);
}

void bide__task_suspend(bide__task *task, uint32_t state)
{
    uint32_t change = 0;
    if (!(state & BIDE__LISTED)) {
        if (!bide__roster_add(task)) {
            cancel_task(task, &bide__shutdown, BIDE__FAILED);
            return;
        }
        change = BIDE__LISTED;
    }
    if (bide__here.waker_counts > 0 && BIDE__UNLIKELY(state / BIDE__REF > BIDE_MAX_WAKERS / 2)) {
        bide__cell_retain(&task->cell, bide__here.waker_counts); /* checks the limit */
        bide__here.waker_counts = 0;
    }
    change += end_job();

    if (bide__here.woke_itself) {
        if (change)
            bide__state_add(&task->cell.state, change);
    } else if (!bide__run_state_park(&task->cell.state, change)) {
        return;
    }
    bide__task_schedule(task);
}

static void recover_task(void *job, bide_error *panic)
{
    bide__here.root = NULL;
    cancel_task(job, panic, BIDE__PANICKED);
}

bide_status bide__task_poll_guarded(bide_future *root, bide_context *cx, bide_result *out)
{
    bide__here.recover = recover_task;
    bide_status status = bide__here.executor->on_slow_poll ? bide__poll_timed(root, cx, out)
                                                           : bide__poll_root(root, cx, out);
    bide__here.recover = NULL;
    return status;
}

static void run_task(bide_job *job)
{
    if (bide__task_run(task_of(job)))
        bide__task_schedule(task_of(job));
}

static void discard_task(bide_job *job)
{
    bide__task *task = task_of(job);
    bool aborted = bide__run_state_start(&task->cell.state) & BIDE__ABORT;
    bide__task_begin_job(task);
    cancel_task(task, aborted ? &bide__cancelled : &bide__shutdown,
                aborted ? BIDE__ABORTED : BIDE__FAILED);
}

static bide_executor *executor_of_task(const bide_job *job)
{
    return task_of(job)->cell.executor;
}

const bide__job_vtable bide__task_job_vtable = {run_task, discard_task, executor_of_task};
