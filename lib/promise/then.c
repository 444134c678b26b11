/* Binding chains to executors, and adding steps to them. */
#include "core/request.h"
#include "promise/chain.h"

_Static_assert(offsetof(bide__chain, value) == offsetof(bide__far_cell, value),
               "a chain starts as a far cell does");
_Static_assert(offsetof(bide__chain, head) + sizeof(bide__step) == sizeof(bide__chain),
               "a chain ends with its head");

static void free_chain(bide__cell *cell)
{
    bide__chain *chain = (bide__chain *)cell;
    if (BIDE__UNLIKELY(chain->interrupt))
        bide_error_drop(chain->interrupt);
    if (chain->loop)
        bide__executor_release(chain->loop);
    bide__executor_release(cell->executor);
    bide__lock_retire(&chain->lock);
    bide__chain_free(chain);
}

static bide_executor *earlier_loop_of(const bide__cell *cell)
{
    return ((const bide__chain *)cell)->loop;
}

static void describe_chain(const void *future, bide_trace *trace)
{
    bide_trace_note(trace, "chain %p", future);
}

const bide__cell_vtable bide__chain_vtable = {{BIDE__CELL_FUTURE, .describe = describe_chain},
                                              .abort = bide__chain_abort,
                                              .free = free_chain,
                                              .raise = bide__chain_raise,
                                              .earlier_loop = earlier_loop_of};

/* Takes a count on the executor, and counts one more task there. */
static inline void enlist(bide_executor *executor)
{
    if (executor->immortal)
        return;
    bide__executor_retain(executor);
    bide__executor_tick(executor, BIDE__SPAWNED);
    if (executor->ops->expect)
        executor->ops->expect(executor);
}

/* A count on the loop that `before` needs, if a chain that goes on to `executor` must remember it.
 */
static inline bide_executor *loop_to_remember(const bide__cell *before, bide_executor *executor)
{
    bide_executor *loop = before && !executor->ops->claim ? bide__cell_loop(before) : NULL;
    if (loop)
        bide__executor_retain(loop);
    return loop;
}

/* Makes a record a task on `executor`. `source` may be NULL. */
static inline void bind_chain(bide__chain *chain, bide_executor *executor, const bide__cell *source)
{
    bide__cell_init(&chain->cell, &bide__chain_vtable, BIDE__REF, chain->last->size,
                    bide__step_align(chain->last));
    chain->cell.executor = chain->executor = executor;
    chain->loop = loop_to_remember(source, executor);
    chain->outcome = BIDE__FAILED;
    chain->listed = false;
    chain->job.bide__vtable = &bide__chain_job_vtable;
    bide__lock_init(&chain->lock);
    chain->source = NULL;
    chain->interrupt = NULL;
    enlist(executor);
}

static BIDE__COLD void *without_memory(bide_future *input)
{
    bide__drop_because(input, &bide__no_memory);
    return &bide__no_memory_future;
}

/* Starts a chain on `source`, with the step `spec` unless that is NULL. */
static inline void *start_chain(bide__cell *source, bide_executor *executor,
                                const bide__step_spec *spec)
{
    bide__chain *chain = bide__chain_new(source->size, bide__cell_align(source));
    if (chain && spec) {
        chain->last = bide__step_new(spec, &chain->head);
        if (chain->last) {
            chain->last->request = bide__request_inherit();
            atomic_init(&chain->head.next, chain->last);
        } else {
            bide__chain_free(bide_move(chain));
        }
    }
    if (BIDE__UNLIKELY(!chain))
        return without_memory(&source->base);
    bind_chain(chain, executor, source);
    bide__chain_wait(chain, source, true);
    return chain;
}

static void *bind_deferred(bide__chain *chain, bide_executor *executor)
{
    /* Relaxed: no other thread knows of the steps yet. */
    if (BIDE__UNLIKELY(*bide__request_slot()))
        for (bide__step *step = chain->current;
             (step = atomic_load_explicit(&step->next, memory_order_relaxed));)
            step->request = bide__request_inherit();
    bide_future *future = chain->cell.future;
    bind_chain(chain, executor, future ? bide__source_of(future) : NULL);
    if (future)
        bide__chain_unwrap(chain, future);
    else
        bide__chain_schedule(chain);
    return chain;
}

/* The chain behind `cell` if it takes more steps, as far as one can tell without trying. One that
 * was interrupted takes none, since the interrupt is not meant for them. */
static inline bide__chain *open_chain(bide__cell *cell)
{
    return bide__state_load(&cell->state) & (BIDE__RESULT | BIDE__ABORT | BIDE__CHAIN_RAISED)
               ? NULL
               : bide__chain_of(&cell->base);
}

/* Returns false if the runner has ended the chain first. */
static inline bool append_step(bide__chain *chain, bide__step *step)
{
    bide__step *none = NULL;
    BIDE__HAPPENS_BEFORE(&step->next);
    /* Release: the runner must see the step filled in. It never frees the last one. */
    if (!atomic_compare_exchange_strong_explicit(&chain->last->next, &none, step,
                                                 memory_order_release, memory_order_relaxed))
        return false;
    chain->last = step;
    return true;
}

/* Moves the later steps of an open chain to `executor`. Returns false if it could not. */
static bool append_via(bide__chain *chain, bide_executor *executor)
{
    bide__step_spec spec = {{.executor = executor}, BIDE__STEP_VIA, .ctx.align = 1};
    bide__step *step = bide__step_new(&spec, chain->last);
    if (!step)
        return false;
    /* Before the step is added: it takes over the cell's count on the executor that it leaves. */
    bide_executor *loop = loop_to_remember(&chain->cell, executor);
    enlist(executor);
    bool added = append_step(chain, step);
    if (added) {
        chain->cell.executor = executor;
        bide_executor *earlier = chain->loop;
        chain->loop = loop;
        loop = earlier;
    } else {
        bide__step_free(step);
        if (!executor->immortal)
            bide__executor_tick(executor, BIDE__FINISHED);
        bide__executor_release(executor);
    }
    if (loop)
        bide__executor_release(loop);
    return added;
}

void *bide_detail_via(bide_future *handle, bide_executor *executor, size_t size, size_t align)
{
    handle = bide__adopt(handle);
    bide__cell *cell = bide__source_of(handle);
    if (executor && bide__deferred_of(handle))
        return bind_deferred((bide__chain *)handle, executor);
    /* A task that could not start has no room for a value. */
    if (!executor || !cell || cell->size != size)
        return bide_detail_spawn(executor, handle, size, align);
    if (cell->executor == executor)
        return handle;
    bide__chain *chain = open_chain(cell);
    return chain && append_via(chain, executor) ? handle : start_chain(cell, executor, NULL);
}

/* bide_detail_then for all but a chain that takes the step. */
static __attribute__((__noinline__)) void *then_anew(bide_future *task, const bide__step_spec *spec)
{
    bide__cell *cell = bide__cell_of(task);
    bide_executor *executor = cell ? cell->executor : NULL;
    /* Awaiting a handle whose result is gone says what is wrong with it. */
    if (executor && !bide__source_of(task))
        task = bide_detail_spawn(executor, task, cell->size, bide__cell_align(cell));
    if (executor && !bide__handle_error(task))
        task = start_chain((bide__cell *)task, executor, spec);
    if (!executor || bide__handle_error(task))
        bide__step_refuse(spec);
    return task;
}

void *bide_detail_then(bide_future *task, const bide__step_spec *spec)
{
    task = bide__adopt(task);
    bide__chain *chain = bide__chain_of(task);
    if (BIDE__UNLIKELY(!chain || !bide__source_of(task) || !open_chain(&chain->cell)))
        return then_anew(task, spec);
    bide__step *step = bide__step_new(spec, chain->last);
    if (BIDE__UNLIKELY(!step)) {
        task = without_memory(task);
        bide__step_refuse(spec);
        return task;
    }
    step->request = bide__request_inherit();
    if (BIDE__UNLIKELY(!append_step(chain, step))) {
        bide_request_drop(step->request);
        bide__step_free(step);
        return then_anew(task, spec);
    }
    bide__cell_set_layout(&chain->cell, step->size, bide__step_align(step));
    return task;
}

void *bide_detail_chain(bide_future *handle, size_t size, size_t align, bool is_task,
                        const bide__step_spec *specs, size_t count)
{
    for (const bide__step_spec *spec = specs; spec < specs + count; spec++) {
        if (spec->flags & BIDE__STEP_VIA) {
            handle = bide_detail_via(handle, spec->what.executor, size, align);
            is_task = true;
            continue;
        }
        handle =
            is_task ? bide_detail_then(handle, spec) : bide_detail_defer(handle, size, align, spec);
        if (!(spec->flags & BIDE__STEP_ENSURE)) {
            size = spec->what.type->size;
            align = spec->what.type->align;
        }
    }
    return handle;
}
