/* Deferred steps: a chain that is a lazy future, and runs in its own poll.
 *
 * One thread at a time has it, so the links between its steps are all accessed relaxed. */
#include "promise/chain.h"

static bide__step *step_after(bide__step *step)
{
    return atomic_load_explicit(&step->next, memory_order_relaxed);
}

static void set_step_after(bide__step *step, bide__step *next)
{
    atomic_store_explicit(&step->next, next, memory_order_relaxed);
}

/* Puts what is left of `inner` in the place of the current step, which returned it. */
static void splice_deferred(bide__chain *chain, bide__chain *inner)
{
    bide__step *step = chain->current;
    bide__step_release(step);
    set_step_after(inner->last, step_after(step));
    if (chain->last == step)
        chain->last = inner->last;
    bide__chain_move_to(chain, inner->current);
    chain->result = inner->result;
    chain->cell.future = inner->cell.future;
    /* Otherwise the record goes when the chain moves past its head. */
    if (inner->current != &inner->head)
        bide__step_free(&inner->head);
}

static bide_status poll_deferred(void *future, bide_context *cx, bide_result *out)
{
    bide__chain *chain = future;
    bide_result *result = &chain->result;
    for (;;) {
        if (chain->cell.future && bide__poll_child(&chain->cell.future, cx, result) == BIDE_PENDING)
            return BIDE_PENDING;
        bide__step_release(chain->current);
        bide__step *step = step_after(chain->current);
        if (!step)
            break;
        if (!bide__budget_spend(cx))
            return BIDE_PENDING;
        if (!bide__step_wants(step, result)) {
            bide__chain_pass(chain, step);
            continue;
        }
        chain->cell.future = bide__chain_call(chain, step);
        if (chain->cell.future && bide__deferred_of(chain->cell.future))
            splice_deferred(chain, (bide__chain *)chain->cell.future);
        else if (chain->cell.future && bide__chain_of(chain->cell.future))
            bide__step_release(step);
    }

    bide_result last = *result;
    *result = bide_detail_result(last.bide__place, last.bide__size);
    return last.bide__error
               ? bide_result_set_error(out, last.bide__error)
               : bide_detail_result_set(out, last.bide__place, last.bide__size, last.bide__destroy);
}

static void drop_deferred(void *future)
{
    bide__chain *chain = future;
    bide__drop(chain->cell.future);
    bide_result_drop(&chain->result);
    bide__step_release(chain->current);
    for (bide__step *step = NULL; (step = step_after(chain->current));) {
        bide__chain_pass(chain, step);
        bide__step_release(step);
    }
    bide__chain_free(chain);
}

static void describe_deferred(const void *future, bide_trace *trace)
{
    const bide__chain *chain = future;
    const bide__step *step = step_after(chain->current);
    bide_trace_note(trace, "deferred, before %s",
                    !step                             ? "its end"
                    : step->flags & BIDE__STEP_ENSURE ? "a cleanup"
                                                      : step->type->name);
    bide_detail_trace_child(trace, chain->cell.future);
}

const bide__parent_vtable bide__deferred_vtable = {{BIDE__PARENT_LAYOUT, .poll = poll_deferred,
                                                    .drop = drop_deferred,
                                                    .describe = describe_deferred},
                                                   .child = offsetof(bide__chain, cell.future)};

static void *refuse_deferred(bide_future *future, const bide__step_spec *spec, bide_error *reason)
{
    bide__drop_because(future, reason);
    bide__step_refuse(spec);
    return reason == &bide__no_memory ? &bide__no_memory_future : bide_detail_failed(reason);
}

void *bide_detail_defer(bide_future *future, size_t size, size_t align, const bide__step_spec *spec)
{
    BIDE__STATIC_ERROR(too_large, BIDE_ERR_LIMIT, "a step's input must be smaller than 64 MiB");

    future = bide__adopt(future);
    bide__chain *chain = bide__deferred_of(future);
    if (!chain) {
        if (size > BIDE_MAX_VALUE_SIZE)
            return refuse_deferred(future, spec, &too_large);
        chain = bide__chain_new(size, align);
        if (!chain)
            return refuse_deferred(future, spec, &bide__no_memory);
        chain->cell.base.bide__vtable = &bide__deferred_vtable;
        chain->cell.future = future;
    }
    bide__step *step = bide__step_new(spec, chain->last);
    if (!step)
        return refuse_deferred(&chain->cell.base, spec, &bide__no_memory);
    set_step_after(chain->last, step);
    chain->last = step;
    return chain;
}
