#include "faults/programs/item.h"

BIDE_ON_TRY_OWNED(item, blow_up, item, result, destroy_item)
{
    bide_panic("a prank");
}

BIDE_ON_VALUE_ASYNC(item, pass_later, item, input)
{
    return bide_finally(bide_ready_owned(item, input, destroy_item), bide_sleep(BIDE_NS(1000)));
}

BIDE_CLONER(copy_item, item, original)
{
    *out = make(original.maker, 0, 0);
    return NULL;
}

static BIDE_FUTURE(item) split(BIDE_FUTURE(item) future)
{
    BIDE_SPLITTER(item) splitter = bide_splitter_new_owned(future, copy_item);
    BIDE_FUTURE(item) both[] = {bide_splitter_future(splitter), bide_splitter_future(splitter)};
    bide_splitter_drop(splitter);
    return bide_finally(both[0], bide_via(both[1], HERE));
}

static BIDE_FUTURE(item) meddle_with(node *self, BIDE_FUTURE(item) future)
{
    if (self->prank == SPLIT)
        return split(future);
    BIDE_TASK(item) task = bide_via(future, HERE);
    if (self->prank == RAISE)
        bide_task_raise(task, test_error(own_code(self)));
    if (self->prank == ABORT)
        bide_task_abort(task);
    if (self->prank == EXTEND || self->variant % 2)
        task = bide_then_value(task, pass_later, CONTEXT(self));
    return bide_as_future(task);
}

struct meddler {
    node *node;
    BIDE_FUTURE(item) future;
    item held;
    size_t winner;
};

ASYNC(item, meddler)
{
    ASYNC_BEGIN;
    AWAIT_INTO(self->winner, bide_select(bide_into(&self->held, bide_borrow(self->future)),
                                         bide_sleep(BIDE_NS(self->node->delay))));
    if (self->node->prank == PANIC)
        bide_panic("a prank");
    if (self->winner == 1)
        AWAIT_INTO(self->held, meddle_with(self->node, bide_move(self->future)));
    ASYNC_RETURN_OWNED(make(self->node, take(&self->held), 0), destroy_item);
    ASYNC_FINALLY;
    take(&self->held);
    bide_future_drop(self->future);
    clean(self->node);
    ASYNC_END;
}

BIDE_FUTURE(item) play_prank(node *self, BIDE_FUTURE(item) future)
{
    if (self->prank != PANIC_IN_STEP)
        return ASYNC_CALL(meddler, .node = owe(self), .future = future);
    if (self->variant % 2)
        return bide_defer_try(future, blow_up, CONTEXT(self));
    return bide_as_future(bide_then_try_inline(bide_via(future, HERE), blow_up, CONTEXT(self)));
}
