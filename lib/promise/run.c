/* A chain's job: one step that had to queue, and the steps after it that need not. */
#include "promise/chain.h"

/* Where `next` of the last step points once the chain has ended. */
static bide__step chain_end;

static bide__chain *chain_of_job(const bide_job *job)
{
    return BIDE__OWNER(job, bide__chain, job);
}

/* Publishes the result, unless a step has been added meanwhile. */
static inline bool finish_chain(bide__chain *chain)
{
    bide__step *none = NULL;
    /* Relaxed: a step that won is loaded again, and the result has a release of its own. */
    if (!atomic_compare_exchange_strong_explicit(&chain->current->next, &none, &chain_end,
                                                 memory_order_relaxed, memory_order_relaxed))
        return false;
    bide__chain_leave(chain);
    chain->value = chain->result.bide__place;
    bide_error *error = chain->result.bide__error;
    if (error)
        chain->cell.error = error;
    else
        chain->cell.destroy = chain->result.bide__destroy;
    bide__cell_publish(&chain->cell, error ? chain->outcome : BIDE__SUCCEEDED);
    return true;
}

static void change_executor(bide__chain *chain, bide__step *step)
{
    bide__chain_pass(chain, step);
    bide__chain_leave(chain);
    bide__executor_release(chain->executor);
    chain->executor = step->executor;
    bide__chain_schedule(chain);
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
static inline bool run_step(bide__chain *chain, bide__step *step)
{
    bide__here.job = chain;
    bide__here.recover = recover_chain;
    bide__here.request = &step->request;
    bide_future *future = bide__chain_call(chain, step);
    end_step();
    if (BIDE__UNLIKELY(future)) {
        bide__chain_unwrap(chain, future);
        return false;
    }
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

static inline void run_steps(bide__chain *chain, enum licence licence)
{
    bide__step_release(chain->current);
    for (int budget = BIDE__BUDGET; budget > 0; budget--) {
        bool aborted = is_aborted(chain);
        if (BIDE__UNLIKELY(aborted))
            bide__chain_fail(chain, &bide__cancelled, BIDE__ABORTED);
        bide__step *step = bide__chain_next(chain);
        if (!step) {
            if (finish_chain(chain))
                return;
            continue;
        }
        if (BIDE__UNLIKELY(step->flags & BIDE__STEP_VIA)) {
            change_executor(chain, step);
            return;
        }
        bool is_cleanup = step->flags & BIDE__STEP_ENSURE;
        if (!bide__step_wants(step, &chain->result) ||
            (!is_cleanup && (aborted || licence == REFUSE_ONE))) {
            bide__chain_pass(chain, step);
            bide__step_release(step);
        } else if (licence == RUN_NONE ||
                   (licence == RUN_INLINE && !(step->flags & BIDE__STEP_INLINE))) {
            break;
        } else if (!run_step(chain, step)) {
            return;
        } else if (licence == RUN_ANY) {
            licence = RUN_INLINE;
        }
        if (licence == REFUSE_ONE)
            licence = RUN_NONE;
    }
    bide__chain_schedule(chain);
}

static void run_chain(bide_job *job)
{
    run_steps(chain_of_job(job), RUN_ANY);
}

static void discard_chain(bide_job *job)
{
    bide__chain *chain = chain_of_job(job);
    bide__chain_fail(chain, &bide__shutdown, BIDE__FAILED);
    run_steps(chain, REFUSE_ONE);
}

static bide_executor *executor_of_chain(const bide_job *job)
{
    return chain_of_job(job)->executor;
}

const bide__job_vtable bide__chain_job_vtable = {run_chain, discard_chain, executor_of_chain};

/* Whether this thread runs a chain inside another job. It then starts no third. */
static _Thread_local bool runs_nested;

static void run_nested_once(void *argument)
{
    bide__chain *chain = bide_move(*(bide__chain **)argument);
    if (chain)
        run_steps(chain, RUN_INLINE);
}

/* The steps get a scope of their own, so that a panic in them leaves the outer job alone. */
static __attribute__((__noinline__)) void run_nested(bide__chain *chain)
{
    bide__scope outer;
    bide__executor_enter(chain->executor, &outer);
    bide__here.worker = outer.worker;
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
        if (step->flags & BIDE__STEP_VIA)
            break;
        if (bide__step_wants(step, &chain->result))
            return step->flags & BIDE__STEP_INLINE;
        step = bide__step_next(step);
    }
    return false;
}

void bide__chain_resume(bide__chain *chain)
{
    if (bide__here.executor == chain->executor && !runs_nested && !bide__here.discarding &&
        !bide__executor_is_closed(chain->executor) && inline_step_comes(chain))
        run_nested(chain);
    else
        bide__chain_schedule(chain);
}
