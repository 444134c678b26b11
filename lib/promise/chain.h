/* A chain: one record, which is the handle, and a list of steps that is eaten from the front.
 *
 *     source --result--> [current] -> [step] -> [step] -> [last]
 *                            ^ the runner                    ^ the holder of the handle
 *
 * Adding a step yields the same record, so an interrupt finds the current producer at once however
 * long the chain is. The holder of the handle adds at the back while the runner works at the front.
 * They meet only at `last->next`, where the first to swap out NULL wins: either there is one more
 * step, or the chain has ended, and the step starts a new chain that has this one as its source.
 *
 * There is one runner at a time: the maker, then the source's producer once that has its result,
 * then each thread that runs the job. Whoever takes the chain off a promise becomes the runner too.
 *
 * Deferred steps use the same record, under another vtable and with its poller as the runner. The
 * cell is then unused, but for `future`, which is what it waits for. bide_via binds it in place.
 *
 * then.c builds chains, run.c runs their steps, source.c has the waiting and the interrupts, and
 * defer.c the polled form. */
#ifndef BIDE_PROMISE_CHAIN_H
#define BIDE_PROMISE_CHAIN_H

#include "promise/step.h"
#include "sys/lock.h"
#include "task/cell.h"

/* In the state, beside BIDE__ABORT. Both are set under the lock. */
#define BIDE__CHAIN_RAISED (1U << 0)

typedef struct bide__chain {
    /* For the holder of the handle. The cell has the layout and the executor of the last step. */
    bide__cell cell;
    void *value; /* as in a bide__far_cell */
    bide__step *last;
    bide_executor *loop; /* the latest loop before that executor, with a count, or NULL */

    /* For the runner. */
    bide__step *current; /* the step that gave, or will give, `result` */
    bide_result result;
    uint32_t outcome;        /* what to publish if `result` is an error */
    bool listed;             /* `guest` was added to the roster of `executor` */
    bide_executor *executor; /* counted by the next step that leaves it, or else by the cell */
    bide_job job;
    bide__roster_guest guest;

    /* For whoever interrupts. */
    bide__lock lock;
    bide__cell *source;            /* whose callback the chain is, or NULL */
    const bide_executor *waits_on; /* `executor` when that began; only compared */
    bide_error *interrupt;         /* the reason of the first raise, or NULL */

    bide__step head; /* holds the result of the first source; must come last */
} bide__chain;

extern BIDE__HIDDEN const bide__cell_vtable bide__chain_vtable;
extern BIDE__HIDDEN const bide__parent_vtable bide__deferred_vtable;
extern BIDE__HIDDEN const bide__job_vtable bide__chain_job_vtable;

/* The chain behind a handle that is not NULL, or NULL if that is something else, or spent. */
static inline bide__chain *bide__chain_of(bide_future *handle)
{
    return handle->bide__vtable == &bide__chain_vtable ? (bide__chain *)handle : NULL;
}

/* The same for deferred steps. */
static inline bide__chain *bide__deferred_of(bide_future *handle)
{
    return handle->bide__vtable == &bide__deferred_vtable ? (bide__chain *)handle : NULL;
}

/* The cell behind a handle that is not NULL, if its result is still to be had, or NULL. */
static inline bide__cell *bide__source_of(bide_future *handle)
{
    bide__cell *cell = bide__is_spent(handle) ? NULL : bide__cell_of(handle);
    return cell && !(bide__state_load(&cell->state) & BIDE__CLAIMED) ? cell : NULL;
}

/* A record with no steps and no vtable, for a source that gives such a value, or NULL. */
static inline bide__chain *bide__chain_new(size_t size, size_t align)
{
    bide__step *head =
        bide__step_allocate(sizeof(bide__chain), size, align, &(bide__step_ctx){.align = 1});
    if (BIDE__UNLIKELY(!head))
        return NULL;
    bide__chain *chain = BIDE__OWNER(head, bide__chain, head);
    chain->current = chain->last = head;
    chain->result = bide_detail_result(head->value, size);
    return chain;
}

/* Frees a step. A head takes its whole record with it. */
static inline void bide__step_free(bide__step *step)
{
    void *block = step->flags ? (void *)step : BIDE__OWNER(step, bide__chain, head);
    bide__free(block, step->bytes, (size_t)1 << step->block_log2);
}

/* Makes `step` the current one, and frees the one before. */
static inline void bide__chain_move_to(bide__chain *chain, bide__step *step)
{
    if (chain->current != &chain->head)
        bide__step_free(chain->current);
    chain->current = step;
    chain->result.bide__place = step->value;
    chain->result.bide__size = step->size;
}

/* Frees a record that has come to its last step. */
static inline void bide__chain_free(bide__chain *chain)
{
    if (chain->current != &chain->head)
        bide__step_free(chain->current);
    bide__step_free(&chain->head);
}

/* Replaces the result by an error. */
static inline void bide__chain_fail(bide__chain *chain, bide_error *error, uint32_t outcome)
{
    bide_result_drop(&chain->result);
    chain->result.bide__error = error;
    chain->outcome = outcome;
}

/* Takes the result past the next step, and runs only that step's cleanups. */
static inline void bide__chain_pass(bide__chain *chain, bide__step *step)
{
    if (chain->result.bide__has_value)
        bide__copy_value(step->value, chain->result.bide__place, step->size);
    bide__chain_move_to(chain, step);
    if (step->flags & BIDE__STEP_ENSURE)
        bide__destroy_value(step->ctx, step->cleanup);
}

/* Takes the result through the next step, which wants it. Returns the future of an async step, or
 * NULL. If the step panics, it is still the next, and the result is what it did not take. */
static inline bide_future *bide__chain_call(bide__chain *chain, bide__step *step)
{
    bide_result *result = &chain->result;
    if (BIDE__UNLIKELY(step->flags & BIDE__STEP_ENSURE)) {
        bide__chain_pass(chain, step);
        return NULL;
    }
    if (!(step->flags & BIDE__STEP_ON_ERROR)) {
        result->bide__has_value = false;
        result->bide__destroy = NULL;
    }
    bool async = step->flags & BIDE__STEP_ASYNC;
    bide_future *future = NULL;
    bide_error *error = step->type->call(result, async ? &future : step->value, step->ctx);
    if (BIDE__UNLIKELY(step->flags & BIDE__STEP_ON_ERROR))
        bide_result_drop(result);

    bide__chain_move_to(chain, step);
    chain->outcome = BIDE__FAILED;
    if (BIDE__UNLIKELY(async))
        return bide__adopt(future);
    result->bide__error = error;
    result->bide__has_value = !error;
    result->bide__destroy = error ? NULL : step->type->destroy;
    return NULL;
}

/* The step after the current one of a bound chain, or NULL. */
static inline bide__step *bide__chain_next(bide__chain *chain)
{
    return bide__step_next(chain->current);
}

/* Each of the next four is the runner's last use of the chain. */

static inline void bide__chain_schedule(bide__chain *chain)
{
    bide__submit(chain->executor, &chain->job);
}

/* Goes on with a result that has just arrived: here if an inline step may, or else in a job. */
void bide__chain_resume(bide__chain *chain);

/* Takes `source` over, and resumes with its result. `alone` says that no other thread can know of
 * the chain yet. */
void bide__chain_wait(bide__chain *chain, bide__cell *source, bool alone);

/* The same for any future, which the current step returned or the chain was deferred on. */
void bide__chain_unwrap(bide__chain *chain, bide_future *future);

/* Ends the chain's time as a live task of its current executor. */
static inline void bide__chain_leave(bide__chain *chain)
{
    if (chain->listed)
        bide__roster_remove_guest(chain->executor, &chain->guest);
    chain->listed = false;
    if (!chain->executor->immortal)
        bide__executor_tick(chain->executor, BIDE__FINISHED);
}

/* The `abort` and `raise` of a chain's cell. */
void bide__chain_abort(bide__cell *cell);
void bide__chain_raise(bide__cell *cell, const bide_error *reason);

#endif
