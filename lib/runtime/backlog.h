/* The jobs that a worker's ring had no room for. They stay with that worker, in whose cache they
 * are, unless another is short of work. Only the worker adds to it; any worker may take from it. */
#ifndef BIDE_RUNTIME_BACKLOG_H
#define BIDE_RUNTIME_BACKLOG_H

#include "sys/lock.h"
#include "task/queue.h"

typedef struct bide__backlog {
    bide__lock lock;
    atomic_size_t count; /* changed under the lock */
    bide__queue jobs;
} bide__backlog;

static inline void bide__backlog_init(bide__backlog *backlog)
{
    bide__lock_init(&backlog->lock);
    atomic_init(&backlog->count, 0);
    BIDE__ATOMIC(backlog->count);
    backlog->jobs.first = NULL;
}

/* Sequentially consistent, as is the addition: a worker looks here last before it sleeps. */
static inline size_t bide__backlog_count(bide__backlog *backlog)
{
    return atomic_load(&backlog->count);
}

static inline void bide__backlog_add(bide__backlog *backlog, bide_job **jobs, size_t count)
{
    bide__queue batch = {0};
    for (size_t i = 0; i < count; i++)
        bide__queue_push(&batch, jobs[i]);
    bide__lock_acquire(&backlog->lock);
    bide__queue_splice(&backlog->jobs, &batch);
    atomic_fetch_add(&backlog->count, count);
    bide__lock_release(&backlog->lock);
}

/* Moves the oldest jobs, at most `room`, to `jobs`. Returns how many. */
static inline size_t bide__backlog_take(bide__backlog *backlog, bide_job **jobs, size_t room)
{
    if (bide__backlog_count(backlog) == 0)
        return 0;
    size_t count = 0;
    bide__lock_acquire(&backlog->lock);
    while (count < room && backlog->jobs.first)
        jobs[count++] = bide__queue_pop(&backlog->jobs);
    /* Relaxed: whoever sees the earlier count only looks for a job in vain. */
    atomic_store_explicit(&backlog->count, bide__backlog_count(backlog) - count,
                          memory_order_relaxed);
    bide__lock_release(&backlog->lock);
    return count;
}

#endif
