/* A task's job: one poll, and then the parking or the end of the task. */
#include "task/dump.h"
#include "task/run_state.h"
#include "task/task.h"

static bide__task *task_of(const bide_job *job)
{
    return BIDE__OWNER(job, bide__task, job);
}

/* Makes the task the thread's current job. */
static inline void begin_job(bide__task *task)
{
    bide__here.job = task;
    bide__here.request = &task->request;
    bide__here.woke_itself = false;
}

/* Undoes begin_job. Returns the change to the task's state for the wakers that it made and dropped.
 */
static inline uint32_t end_job(void)
{
    uint32_t change = (uint32_t)bide__here.waker_counts * BIDE__REF;
    bide__here.waker_counts = 0;
    bide__here.job = NULL;
    bide__here.request = NULL;
    return change;
}

static inline void end_poll(void)
{
    bide__here.recover = NULL;
    bide__here.root = NULL;
}

/* Ends a task whose future is dropped and whose result is stored. */
static inline void finish_task(bide__task *task, uint32_t outcome)
{
    while (BIDE__UNLIKELY(task->request))
        bide_request_set(NULL);
    /* Relaxed: only threads that have run the task write this flag. */
    if (atomic_load_explicit(&task->cell.state, memory_order_relaxed) & BIDE__LISTED)
        bide__roster_remove(task);
    bide__executor_tick(task->cell.executor, BIDE__FINISHED);
    bide__cell_publish(&task->cell, outcome + end_job());
}

/* Ends a task whose future has not finished. Takes `reason` over. */
static void cancel_task(bide__task *task, bide_error *reason, uint32_t outcome)
{
    bide__drop_because(task->cell.future, reason);
    task->cell.error = reason;
    finish_task(task, outcome);
}

static void recover_task(void *job, bide_error *panic)
{
    end_poll();
    cancel_task(job, panic, BIDE__PANICKED);
}

static inline void suspend_task(bide__task *task, uint32_t state)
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

static void run_task(bide_job *job)
{
    bide__task *task = task_of(job);
    uint32_t state = bide__run_state_start(&task->cell.state);
    begin_job(task);
    if (BIDE__UNLIKELY(state & BIDE__ABORT)) {
        cancel_task(task, &bide__cancelled, BIDE__ABORTED);
        return;
    }

    bide_future *future = task->cell.future;
    bide__here.root = future;
    bide__here.recover = recover_task;
    bide__here.budget = BIDE__BUDGET;
    bide__executor_tick(task->cell.executor, BIDE__POLLS);

    size_t offset = bide__align_up(offsetof(bide__task, job), bide__cell_align(&task->cell));
    size_t size = task->cell.size;
    bide_result result = bide_detail_result(size ? (char *)task + offset : NULL, size);
    bide_context cx = {{task, &bide__task_waker}};
    bide_status status = BIDE__UNLIKELY(task->cell.executor->on_slow_poll)
                             ? bide__poll_timed(future, &cx, &result)
                             : bide__poll(future, &cx, &result);
    end_poll();
    if (status == BIDE_PENDING) {
        suspend_task(task, state);
        return;
    }

    bide__drop_finished(future);
    if (result.bide__error)
        task->cell.error = result.bide__error;
    else
        task->cell.destroy = result.bide__destroy;
    finish_task(task, result.bide__error ? BIDE__FAILED : BIDE__SUCCEEDED);
}

static void discard_task(bide_job *job)
{
    bide__task *task = task_of(job);
    bool aborted = bide__run_state_start(&task->cell.state) & BIDE__ABORT;
    begin_job(task);
    cancel_task(task, aborted ? &bide__cancelled : &bide__shutdown,
                aborted ? BIDE__ABORTED : BIDE__FAILED);
}

static bide_executor *executor_of_task(const bide_job *job)
{
    return task_of(job)->cell.executor;
}

const bide__job_vtable bide__task_job_vtable = {run_task, discard_task, executor_of_task};
