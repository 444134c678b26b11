/* Making tasks, and freeing them. */
#include "core/request.h"
#include "task/run_state.h"
#include "task/task.h"

#include <bide/task.h>

static size_t task_size(size_t size, size_t align)
{
    return bide__max_size(sizeof(bide__task),
                          bide__align_up(offsetof(bide__task, job), align) + size);
}

static size_t task_align(size_t align)
{
    return bide__max_size(align, _Alignof(bide__task));
}

static void free_task(bide__cell *cell)
{
    bide_executor *executor = cell->executor;
    size_t align = bide__cell_align(cell);
    bide__free(cell, task_size(cell->size, align), task_align(align));
    if (executor)
        bide__executor_release(executor);
}

static void abort_task(bide__cell *cell)
{
    if (bide__run_state_wake(&cell->state, BIDE__ABORT))
        bide__task_schedule((bide__task *)cell);
}

static void describe_task(const void *future, bide_trace *trace)
{
    bide_trace_note(trace, "task %p", future);
}

static const bide__cell_vtable task_vtable = {{BIDE__CELL_FUTURE, .describe = describe_task},
                                              .value_offset = offsetof(bide__task, job),
                                              .abort = abort_task,
                                              .free = free_task};

static inline bide__task *task_new(size_t size, size_t align, uint32_t state)
{
    bide__task *task = bide__allocate(task_size(size, align), task_align(align));
    if (BIDE__UNLIKELY(!task))
        return NULL;
    bide__cell_init(&task->cell, &task_vtable, state, size, align);
    return task;
}

static inline void start_task(bide__task *task, bide_executor *executor, bide_future *future)
{
    task->cell.executor = executor;
    task->cell.future = bide__adopt(future);
    task->request = bide__request_inherit();
    bide__executor_retain(executor);
    bide__executor_tick(executor, BIDE__SPAWNED);
    if (BIDE__UNLIKELY(bide__executor_is_closed(executor)))
        bide__job_refuse(bide__task_job(task));
    else
        bide__task_schedule(task);
}

BIDE__STATIC_ERROR(no_executor, BIDE_ERR_INVALID, "a task cannot run on a NULL executor");

/* Drops the future, and returns a task that has failed with the static error `reason`. */
static BIDE__COLD void *refuse_spawn(bide_future *future, bide_error *reason)
{
    bide__drop_because(future, reason);
    bide__task *task =
        reason == &bide__no_memory
            ? NULL
            : task_new(0, 1, BIDE__RUNNING + BIDE__RESULT + BIDE__FAILED + BIDE__REF);
    if (!task)
        return &bide__no_memory_future;
    task->cell.executor = NULL;
    task->cell.error = reason;
    return task;
}

/* A new task is queued as RUNNING, like one that woke itself: nobody else can know of it yet. */
void *bide_detail_spawn(bide_executor *executor, bide_future *future, size_t size, size_t align)
{
    BIDE__STATIC_ERROR(too_large, BIDE_ERR_LIMIT, "a task's value must be smaller than 64 MiB");

    if (BIDE__UNLIKELY(!executor || size > BIDE_MAX_VALUE_SIZE))
        return refuse_spawn(future, executor ? &too_large : &no_executor);
    bide__task *task = task_new(size, align, BIDE__RUNNING + BIDE__REF);
    if (BIDE__UNLIKELY(!task))
        return refuse_spawn(future, &bide__no_memory);
    start_task(task, executor, future);
    return task;
}

void bide_detail_spawn_detached(bide_executor *executor, bide_future *future)
{
    bide__task *task = executor ? task_new(0, 1, BIDE__RUNNING + BIDE__CALLBACK + BIDE__REF) : NULL;
    if (BIDE__UNLIKELY(!task)) {
        bide_error *reason = executor ? &bide__no_memory : &no_executor;
        bide__drop_because(future, reason);
        bide__executor_report(executor, reason);
        return;
    }
    task->cell.callback = bide__cell_discarder(&task->cell);
    start_task(task, executor, future);
}
