/* A chain's job: one step that had to queue, and the steps after it that need not. */
#include "promise/chain.h"
#include "sys/clock.h"
#include "task/dump.h"

/* Where `next` of the last step points once the chain has ended. */
static bide__step chain_end;

static bide__chain *chain_of_job(const bide_job *job)
{
    return BIDE__OWNER(job, bide__chain, job);
}

/* Ends the list of steps. Returns false if one has been added meanwhile. */
static inline bool close_list(bide__chain *chain)
{
    if (bide__chain_is_sealed(chain))
        return !bide__chain_next(chain);
    bide__step *none = NULL;
    /* Relaxed: a step that won is loaded again, and the result has a release of its own. */
    return BIDE__COMPARE_EXCHANGE(&chain->current->next, &none, &chain_end, memory_order_relaxed,
                                  memory_order_relaxed);
}

/* Publishes the result, unless a step has been added meanwhile. */
static BIDE__ALWAYS_INLINE bool finish_chain(bide__chain *chain)
{
    if (BIDE__UNLIKELY(!close_list(chain)))
        return false;
    bide__chain_leave(chain);
    bide__cell *cell = &chain->cell;
    bide_error *error = chain->result.bide__error;
    if (!error && !chain->result.bide__destroy && bide__chain_is_forsaken(chain)) {
        bide__cell_free(cell);
        return true;
    }
    chain->value = chain->result.bide__place;
    if (error)
        cell->error = error;
    else
        cell->destroy = chain->result.bide__destroy;
    bide__cell_publish(cell, error ? chain->outcome : BIDE__SUCCEEDED);
    return true;
}

static void end_step(void)
{
    bide__here.recover = NULL;
    bide__here.job = NULL;
    bide__here.request = NULL;
}

static void recover_chain(void *job, bide_error *panic)
{
    bide__chain *chain = job;
    end_step();
    bide__chain_fail(chain, panic, BIDE__PANICKED);
    bide__chain_pass(chain, bide__chain_next(chain));
    bide__chain_schedule(chain);
}

/* Returns false if the chain now waits for a future that the step returned. */
static BIDE__ALWAYS_INLINE bool run_step(bide__chain *chain, bide__step *step, unsigned flags,
                                         bool timed)
{
    bide__here.job = chain;
    bide__here.recover = recover_chain;
    bide__here.request = &step->request;
    int64_t start = timed ? bide__real_now() : 0;
    bide_future *future = bide__chain_call(chain, step, flags);
    if (timed)
        bide__report_if_slow(start);
    end_step();
    if (future) {
        bide__chain_unwrap(chain, future);
        return false;
    }
    if (BIDE__UNLIKELY(bide__step_holds_anything(step)))
        bide__step_release(step);
    return true;
}

static inline bool is_aborted(bide__chain *chain)
{
    /* Relaxed: the flag carries no data, and an abort that this misses has come too late. */
    return atomic_load_explicit(&chain->cell.state, memory_order_relaxed) & BIDE__ABORT;
}

/* What a job may do to a step that wants its input. */
enum licence { RUN_ANY, RUN_INLINE, REFUSE_ONE, RUN_NONE };

/* Goes through at most `budget` steps. */
static void run_steps(bide__chain *chain, enum licence licence, int budget)
{
    if (bide__step_holds_anything(chain->current))
        bide__step_release(chain->current);
    for (; budget > 0; budget--) {
        bool aborted = is_aborted(chain);
        if (aborted)
            bide__chain_fail(chain, &bide__cancelled, BIDE__ABORTED);
        bide__step *step = bide__chain_next(chain);
        if (!step) {
            if (finish_chain(chain))
                return;
            continue;
        }
        bool is_cleanup = step->flags & BIDE__STEP_ENSURE;
        if (!bide__step_wants(step, &chain->result) ||
            (!is_cleanup && (aborted || licence == REFUSE_ONE))) {
            bide__chain_pass(chain, step);
            bide__step_release(step);
        } else if (licence == RUN_NONE ||
                   (licence == RUN_INLINE && !(step->flags & BIDE__STEP_INLINE))) {
            break;
        } else if (!run_step(chain, step, step->flags, chain->cell.executor->on_slow_poll)) {
            return;
        } else if (licence == RUN_ANY) {
            licence = RUN_INLINE;
        }
        if (licence == REFUSE_ONE)
            licence = RUN_NONE;
    }
    bide__chain_schedule(chain);
}

/* Whether `step`, which may be NULL, takes a value and gives one at once. */
static inline bool is_plain(const bide__step *step)
{
    return step && (step->flags & ~BIDE__STEP_INLINE) == BIDE__STEP_ON_VALUE;
}

static inline bool is_going_well(bide__chain *chain)
{
    return !chain->result.bide__error && !is_aborted(chain);
}

/* The next two are run_steps cut down to the usual case, in which they take about half its
 * instructions. This one goes on after a step that has run; `step` is the next, or NULL. */
static BIDE__NOINLINE void run_followers(bide__chain *chain, bide__step *step)
{
    int budget = BIDE__BUDGET - 1;
    for (; is_plain(step) && is_going_well(chain); step = bide__step_next(step), budget--) {
        if (!(step->flags & BIDE__STEP_INLINE) || budget == 0) {
            bide__chain_schedule(chain);
            return;
        }
        run_step(chain, step, BIDE__STEP_ON_VALUE, false);
    }
    if (step || is_aborted(chain) || !finish_chain(chain))
        run_steps(chain, RUN_INLINE, budget);
}

static void run_chain(bide_job *job)
{
    bide__chain *chain = chain_of_job(job);
    bide__step *step = bide__chain_next(chain);
    if (BIDE__UNLIKELY(!is_plain(step) || !is_going_well(chain) ||
                       bide__step_holds_anything(chain->current) ||
                       chain->cell.executor->on_slow_poll)) {
        run_steps(chain, RUN_ANY, BIDE__BUDGET);
        return;
    }
    run_step(chain, step, BIDE__STEP_ON_VALUE, false);
    step = bide__step_next(step);
    if (step && step->flags == BIDE__STEP_ON_VALUE && !chain->result.bide__error)
        bide__chain_schedule(chain);
    else
        run_followers(chain, step);
}

static void discard_chain(bide_job *job)
{
    bide__chain *chain = chain_of_job(job);
    bide__chain_fail(chain, &bide__shutdown, BIDE__FAILED);
    run_steps(chain, REFUSE_ONE, BIDE__BUDGET);
}

static bide_executor *executor_of_chain(const bide_job *job)
{
    return chain_of_job(job)->cell.executor;
}

const bide__job_vtable bide__chain_job_vtable = {run_chain, discard_chain, executor_of_chain};

/* Whether this thread runs a chain inside another job. It then starts no third. */
static _Thread_local bool runs_nested;

static void run_nested_once(void *argument)
{
    bide__chain *chain = bide_move(*(bide__chain **)argument);
    if (chain)
        run_steps(chain, RUN_INLINE, BIDE__BUDGET);
}

/* The steps get a scope of their own, so that a panic in them leaves the outer job alone. */
static BIDE__NOINLINE void run_nested(bide__chain *chain)
{
    bide__scope outer;
    bide__executor_enter(chain->cell.executor, &outer);
    bide__here.worker = outer.worker;
    bide__here.ready = outer.ready;
    bide__here.counters = outer.counters;
    runs_nested = true;
    bide__executor_run(run_nested_once, &chain);
    runs_nested = false;
    bide__executor_leave();
}

/* Whether the first step that wants the result is an inline one, within the budget of a job. */
static bool inline_step_comes(bide__chain *chain)
{
    bide__step *step = bide__chain_next(chain);
    for (int budget = BIDE__BUDGET; step && budget > 0; budget--) {
        if (bide__step_wants(step, &chain->result))
            return step->flags & BIDE__STEP_INLINE;
        step = bide__step_next(step);
    }
    return false;
}

void bide__chain_resume(bide__chain *chain)
{
    if (bide__here.executor == chain->cell.executor && !runs_nested && !bide__here.discarding &&
        !bide__executor_is_closed(chain->cell.executor) && inline_step_comes(chain))
        run_nested(chain);
    else
        bide__chain_schedule(chain);
}
