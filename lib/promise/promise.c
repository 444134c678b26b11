/* Making a promise, setting it, and letting go of its two ends. */
#include "promise/promise.h"

BIDE__STATIC_ERROR(already_satisfied, BIDE_ERR_ALREADY_SATISFIED, "the promise was set before");

static size_t promise_align(size_t align)
{
    return bide__max_size(align, _Alignof(bide__promise));
}

static size_t promise_value_offset(size_t align)
{
    return bide__align_up(sizeof(bide__promise), align);
}

static void *promise_value(bide__cell *cell)
{
    return (char *)cell + promise_value_offset(bide__cell_align(cell));
}

static void free_promise(bide__cell *cell)
{
    bide__promise *self = (bide__promise *)cell;
    /* Relaxed: the last count has ordered everything. */
    bide_error *reason = atomic_load_explicit(&self->reason, memory_order_relaxed);
    if (BIDE__UNLIKELY(reason))
        bide_error_drop(reason);
    if (BIDE__UNLIKELY(self->executor))
        bide__executor_release(self->executor);
    size_t align = bide__cell_align(cell);
    bide__free(self, promise_value_offset(align) + cell->size, promise_align(align));
}

/* Unlike a task's, an error that nobody takes is not reported: the consumer has cancelled. */
static void forget_result(void *data)
{
    bide__cell *cell = data;
    if (bide__state_load(&cell->state) & BIDE__OUTCOME_MASK)
        bide_error_drop(cell->error);
    else
        bide__destroy_value(promise_value(cell), cell->destroy);
}

static void cancel_promise(bide__cell *cell)
{
    bide__promise_raise(cell, &bide__cancelled);
}

static void drop_promise_future(void *future)
{
    static const bide_waker_vtable forgetter = {.wake = forget_result};
    bide__cell *cell = future;
    if (bide__cell_retract(cell)) {
        cancel_promise(cell);
        if (bide__cell_link(cell, (bide_waker){cell, &forgetter}, 0))
            return;
    }
    forget_result(cell);
    bide__cell_release(cell);
}

static void describe_promise(const void *future, bide_trace *trace)
{
    bide_trace_note(trace, "promise of %s", ((const bide__promise *)future)->type);
}

const bide__cell_vtable bide__promise_vtable = {{BIDE__OWN_LAYOUT, .poll = bide__cell_poll,
                                                 .drop = drop_promise_future,
                                                 .describe = describe_promise},
                                                .value_offset = sizeof(bide__promise),
                                                .abort = cancel_promise,
                                                .free = free_promise,
                                                .raise = bide__promise_raise};

void *bide_detail_promise_new(size_t size, size_t align, const char *type)
{
    bide__promise *self = bide__allocate(promise_value_offset(align) + size, promise_align(align));
    if (BIDE__UNLIKELY(!self))
        return &bide__no_memory_future;
    bide__cell_init(&self->cell, &bide__promise_vtable, 2 * BIDE__REF, size, align);
    self->cell.executor = NULL;
    self->type = type;
    self->retrieved = false;
    atomic_init(&self->reason, NULL);
    self->executor = NULL;
    return self;
}

void *bide_detail_promise_future(bide_future *promise)
{
    BIDE__STATIC_ERROR(again, BIDE_ERR_ALREADY_RETRIEVED, "the promise's future was taken before");

    if (bide__handle_error(promise))
        return bide__adopt(promise);
    bide__promise *self = (bide__promise *)promise;
    if (BIDE__UNLIKELY(self->retrieved))
        return bide_detail_failed(&again);
    self->retrieved = true;
    return self;
}

/* Gives up the count of the promise's handle, and the future's if that was never taken. */
static void release_promise(bide__promise *self)
{
    if (!self->retrieved)
        drop_promise_future(self);
    bide__cell_release(&self->cell);
}

/* Publishes `value` or, if that is NULL, `error`. `give` says whether the handle goes too. */
static inline bide_error *settle(bide_future *promise, void *value, bide__destructor destroy,
                                 bide_error *error, bool give)
{
    bide__promise *self = (bide__promise *)promise;
    bide_error *refusal = bide__handle_error(promise);
    if (!refusal) {
        bide__cell *cell = &self->cell;
        /* Whoever gives the handle away has no rival but a handler, so without one the claim can go
         * with the result. Relaxed: the caller has ordered itself after all other users. */
        bool alone = give && self->retrieved &&
                     !(atomic_load_explicit(&cell->state, memory_order_relaxed) &
                       (BIDE__PROMISE_SET | BIDE__PROMISE_HANDLED));
        if (alone || bide__promise_claim(self)) {
            if (value) {
                bide__copy_value(promise_value(cell), value, cell->size);
                cell->destroy = destroy;
            } else {
                cell->error = error;
            }
            bide__cell_publish(cell, (error ? BIDE__FAILED : BIDE__SUCCEEDED) +
                                         (alone ? BIDE__PROMISE_SET - BIDE__REF : 0));
        } else {
            refusal = &already_satisfied;
        }
        if (give && !alone)
            release_promise(self);
    }
    if (BIDE__UNLIKELY(refusal)) {
        bide_error_drop(error);
        bide__destroy_value(value, destroy);
    }
    return refusal;
}

bide_error *bide_detail_promise_set(bide_future *promise, void *value, bide__destructor destroy,
                                    bool give)
{
    return settle(promise, value, destroy, NULL, give);
}

bide_error *bide_detail_promise_fail(bide_future *promise, bide_error *error, bool give)
{
    return settle(promise, NULL, NULL, bide__error_or_invalid(error), give);
}

bide_error *bide_detail_promise_set_try(bide_future *promise, bide_result *result, size_t size)
{
    BIDE__STATIC_ERROR(nothing, BIDE_ERR_INVALID, "a promise was set to an empty result");

    if (!result || !bide_detail_result_value(result, size)) {
        bide_error *error = result ? bide_result_take_error(result) : NULL;
        return bide_detail_promise_fail(promise, error ? error : &nothing, false);
    }
    bide_result taken = *result;
    *result = bide_detail_result(taken.bide__place, size);
    return bide_detail_promise_set(promise, taken.bide__place, taken.bide__destroy, false);
}

bool bide_detail_promise_is_fulfilled(bide_future *promise)
{
    return bide__handle_error(promise) ||
           (bide__state_load(&((bide__cell *)promise)->state) & BIDE__PROMISE_SET);
}

void bide_detail_promise_drop(bide_future *promise)
{
    BIDE__STATIC_ERROR(nameless, BIDE_ERR_BROKEN_PROMISE, "a promise was dropped unset");

    if (bide__handle_error(promise))
        return;
    bide__promise *self = (bide__promise *)promise;
    if (bide_detail_promise_is_fulfilled(promise)) {
        release_promise(self);
        return;
    }
    bide_error *broken =
        bide__error(BIDE_ERR_BROKEN_PROMISE, "a promise of %s was dropped unset", self->type);
    bide_detail_promise_fail(promise, broken == &bide__no_memory ? &nameless : broken, true);
}
