/* A task: a cell whose producer is a future that an executor polls. */
#ifndef BIDE_TASK_TASK_H
#define BIDE_TASK_TASK_H

#include "task/cell.h"

typedef struct bide__task {
    bide__cell cell;
    bide_request *request;
    bide__link link; /* in the roster, under its lock */
    bide_job job;    /* the value lies over this, and may reach beyond it */
} bide__task;

extern BIDE__HIDDEN const bide__job_vtable bide__task_job_vtable;

/* Where the task's value goes, or NULL if nobody wants it. */
static inline void *bide__task_value(bide__task *task)
{
    size_t offset = offsetof(bide__task, job);
    if (BIDE__UNLIKELY(task->cell.align_log2 > __builtin_ctz(offsetof(bide__task, job))))
        offset = bide__align_up(offset, bide__cell_align(&task->cell));
    return task->cell.size ? (char *)task + offset : NULL;
}

/* The task's job, for the thread that must queue it. */
static inline bide_job *bide__task_job(bide__task *task)
{
    task->job.bide__vtable = &bide__task_job_vtable;
    return &task->job;
}

extern BIDE__HIDDEN const bide_waker_vtable bide__task_waker;

/* The state has room for the count of wakers to be off by a little more than this. */
enum { BIDE__MAX_UNRECORDED = 1024 };

/* Counts `waker` as cloned, if it is the running task's own and that takes no call. */
static inline bool bide__task_try_clone_waker(bide_waker waker)
{
    if (waker.vtable != &bide__task_waker || waker.data != bide__here.job ||
        bide__here.waker_counts >= BIDE__MAX_UNRECORDED - 1)
        return false;
    bide__here.waker_counts++;
    return true;
}

/* Queues the task, for the thread that its run state has told to. */
static inline void bide__task_schedule(bide__task *task)
{
    bide__submit(task->cell.executor, bide__task_job(task));
}

#endif
