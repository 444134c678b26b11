/* The values of random programs, and the counting of what happens to them. */
#ifndef BIDE_TESTS_FAULTS_ITEM_H
#define BIDE_TESTS_FAULTS_ITEM_H

#include "faults/programs/program.h"

#define HERE bide_current_executor()

typedef struct item {
    unsigned number;
    node *maker;
} item;

static inline void count(node *self, enum counter counter)
{
    atomic_fetch_add_explicit(&self->counted[counter], 1, memory_order_relaxed);
}

BIDE_DESTRUCTOR(destroy_item, item, unwanted)
{
    count(unwanted.maker, DESTROYED);
}

static inline item make(node *maker, unsigned first, unsigned second)
{
    count(maker, MADE);
    return (item){mix(maker, first, second), maker};
}

/* Takes the item in `*held`, if there is one, and returns its number. */
static inline unsigned take(item *held)
{
    if (held->maker)
        count(bide_move(held->maker), TAKEN);
    return held->number;
}

/* Returns `self`, for which one more call of `clean` is now due. */
static inline node *owe(node *self)
{
    count(self, OWED);
    return self;
}

static inline void clean(void *ctx)
{
    count(ctx, CLEANED);
}

#define CONTEXT(self) bide_ctx_owned(owe(self), clean)

/* The future of a node, on the current executor. */
BIDE_FUTURE(item) build(node *self);

BIDE_FUTURE(item) play_prank(node *self, BIDE_FUTURE(item) future);

#endif
