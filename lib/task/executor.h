/* What all executors share: their jobs, their count, and the scope in which a thread runs them.
 *
 * bide_executor_drop ends an executor's work; its memory lasts until the last count is released.
 * Whatever keeps a pointer to it holds one. */
#ifndef BIDE_TASK_EXECUTOR_H
#define BIDE_TASK_EXECUTOR_H

#include "core/driver.h"
#include "sys/solo.h"
#include "task/queue.h"
#include "task/roster.h"

#include <bide/clock.h>

#include <stdatomic.h>

struct bide__cell;

/* A submitted job gets exactly one of `run` and `discard`, in the scope of its executor. */
typedef struct bide__job_vtable {
    void (*run)(bide_job *job);
    void (*discard)(bide_job *job);
    bide_executor *(*executor_of)(const bide_job *job);
} bide__job_vtable;

typedef struct bide__executor_ops {
    /* Queues the job, or passes it to bide__job_refuse. Once the job can run, the executor may be
     * freed, unless this holds a lock or a count that prevents it. */
    void (*submit)(bide_executor *executor, bide_job *job);
    /* Called once, with `closed` set. May leave the work to the thread that runs the executor. */
    void (*shut_down)(bide_executor *executor);
    void (*free)(bide_executor *executor);

    /* Only for an executor that runs on a waiting thread. `claim` reserves it for the caller, who
     * must own it unless `adopt` is set. `drive` then runs it until the cell has a result, the
     * limit has passed or it is shut down, and ends the claim. With no cell it only ends the claim.
     */
    bool (*claim)(bide_executor *executor, bool adopt);
    void (*drive)(bide_executor *executor, struct bide__cell *cell, bide_duration limit);

    /* Optional. Tells it that its live tasks have changed, with no job to show for that. */
    void (*recount)(bide_executor *executor);
} bide__executor_ops;

typedef enum bide__counter {
    BIDE__SPAWNED,
    BIDE__FINISHED,
    BIDE__POLLS,
    BIDE__COUNTERS
} bide__counter;

typedef struct bide__counters {
    _Alignas(BIDE__CACHE_LINE) _Atomic uint64_t of[BIDE__COUNTERS];
} bide__counters;

struct bide_executor {
    const bide__executor_ops *ops;
    bide__driver *driver; /* the timers and I/O that its tasks use, or NULL */
    bool isolate_panics;
    bool has_budget;
    bool immortal;      /* it is never shut down or freed, so it keeps no count */
    atomic_bool closed; /* its drop has begun */
    atomic_bool ended;  /* its drop has finished, so the hook's context may be gone */
    void (*on_error)(const bide_error *error, void *ctx);
    void *on_error_ctx;
    void (*on_slow_poll)(bide_duration took, void *ctx); /* NULL if polls are not timed */

    /* One set for each thread that runs it. Other threads add to `shared`. */
    bide__counters *counters;
    size_t threads;
    bide__counters shared;

    _Atomic uint64_t count;
    bide_duration slow_poll;
    void *on_slow_poll_ctx;
    bide__roster roster;
};

/* Fills in a zeroed executor that has one count, its owner's. */
void bide__executor_init(bide_executor *executor, const bide__executor_ops *ops,
                         bide__counters *counters, size_t threads);

/* Changes the count itself, and frees the executor at zero. */
void bide__executor_add_counts(bide_executor *executor, int64_t change);

/* A thread in an executor's scope keeps a tally instead of changing the count. Entering adds a bias
 * that no tally may reach, so that the count cannot come to zero meanwhile. */
#define BIDE__SCOPE_BIAS ((int64_t)1 << 48)

static inline void bide__executor_retain(bide_executor *executor)
{
    if (bide__here.executor == executor && bide__here.executor_counts < BIDE__SCOPE_BIAS / 2)
        bide__here.executor_counts++;
    else
        bide__executor_add_counts(executor, 1);
}

static inline void bide__executor_release(bide_executor *executor)
{
    if (bide__here.executor == executor)
        bide__here.executor_counts--;
    else
        bide__executor_add_counts(executor, -1);
}

/* Starts a scope of `executor` on this thread. `outer` is a local of the caller's, below which the
 * jobs will run. */
void bide__executor_enter(bide_executor *executor, bide__scope *outer);
void bide__executor_leave(void);

/* Calls `run(argument)` in the current scope, again after each isolated panic. */
void bide__executor_run(void (*run)(void *argument), void *argument);

/* The outermost scope of `executor` that this thread is in, or NULL. */
const bide__scope *bide__executor_scope(const bide_executor *executor);

static inline bool bide__executor_is_closed(bide_executor *executor)
{
    /* Relaxed: a hint to stop. The shutdown orders itself against others by locks. */
    return atomic_load_explicit(&executor->closed, memory_order_relaxed);
}

/* Whether this thread is in a user's submit function or an inline job. Until that returns, the jobs
 * that it submits to such executors are postponed. */
bool bide__is_submitting(void);

/* The executor whose tasks this thread is printing, or NULL. */
extern BIDE__HIDDEN _Thread_local bide_executor *bide__being_dumped;

/* Marks the end of the shutdown. */
void bide__executor_end(bide_executor *executor);

/* Counts on the executor of the current scope. Release, here and below: whoever sees a task counted
 * as finished must see it counted as spawned. */
static inline void bide__tick_here(bide__counter counter)
{
    if (BIDE__UNLIKELY(!bide__here.counters)) {
        BIDE__FETCH_ADD(&bide__here.executor->shared.of[counter], 1, memory_order_release);
        return;
    }
    _Atomic uint64_t *own = &bide__here.counters->of[counter];
    atomic_store_explicit(own, atomic_load_explicit(own, memory_order_relaxed) + 1,
                          memory_order_release);
}

static inline void bide__executor_tick(bide_executor *executor, bide__counter counter)
{
    if (bide__here.executor == executor)
        bide__tick_here(counter);
    else
        BIDE__FETCH_ADD(&executor->shared.of[counter], 1, memory_order_release);
}

static inline void bide__executor_recount(bide_executor *executor)
{
    if (executor->ops->recount)
        executor->ops->recount(executor);
}

/* The sum of a counter over all threads. */
uint64_t bide__executor_total(bide_executor *executor, bide__counter counter);

/* How many tasks have been spawned and have not finished. */
size_t bide__executor_live_tasks(bide_executor *executor);

/* Takes over an error that nobody receives. `executor` and `error` may be NULL. */
void bide__executor_report(bide_executor *executor, bide_error *error);

static inline void bide__submit(bide_executor *executor, bide_job *job)
{
    if (bide__here.executor == executor && bide__here.ready)
        bide__queue_push(bide__here.ready, job);
    else
        executor->ops->submit(executor, job);
}

/* Discards a job on this thread. A refusal that this leads to waits until it is done, so that a
 * long chain of them takes no stack. */
void bide__job_refuse(bide_job *job);

/* Discards a job on this thread, before returning. */
void bide__job_discard(bide_job *job);

/* Discards every job in the queue. Returns whether there was any. */
bool bide__queue_discard(bide__queue *queue);

#endif
