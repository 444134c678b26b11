/* The part that all futures on a source share: try the system call, else wait for an event. */
#ifndef BIDE_IO_OPERATION_H
#define BIDE_IO_OPERATION_H

#include "core/future.h"
#include "io/source.h"

#include <errno.h>

/* The start of such a future's struct. */
typedef struct bide__operation {
    bide_future base;
    bide__source *source; /* with a count */
    bide__io_waiter waiter;
    const bide__driver *driver; /* of its latest poll; only ever compared */
    bool has_begun;             /* it may hold the claim or wait, and must leave under the lock */
} bide__operation;

/* How a try went. Anything above 0 is an errno value, and EAGAIN means "wait for an event". */
enum {
    BIDE__DONE = 0,
    BIDE__MORE = -1,   /* not finished, but there is no need to wait */
    BIDE__FAILED = -2, /* from bide__operation_poll only: the result holds the error */
    BIDE__WAITING = -3 /* likewise: return BIDE_PENDING */
};

typedef struct bide__operation_kind {
    bide_future_vtable future;
    const char *verb;   /* as in "VERB NAME: reason" */
    unsigned direction; /* BIDE__CAN_READ or BIDE__CAN_WRITE */
    bool is_shared;     /* several may wait at once */
    /* Runs under the source's lock, so it must neither block nor allocate. */
    int (*try)(void *operation, int fd);
} bide__operation_kind;

/* The vtable of an operation in the struct S. */
#define BIDE__OPERATION(S, its_poll, its_drop)                           \
    {                                                                    \
        BIDE__WRAPPER_LAYOUT(S), .poll = (its_poll), .drop = (its_drop), \
                                 .describe = bide__operation_describe    \
    }

/* A future that starts as a copy of the struct at `initial`. `source` may be NULL. */
static inline void *bide__operation_new(const bide__operation_kind *kind, void *source,
                                        void *initial)
{
    if (BIDE__UNLIKELY(!source))
        return &bide__null_future;
    ((bide__operation *)initial)->source = bide__source_retain(source);
    return bide__future_new(&kind->future, initial);
}

/* Tries once. Returns BIDE__DONE, BIDE__MORE, BIDE__FAILED or BIDE__WAITING. */
int bide__operation_poll(bide__operation *operation, bide_context *cx, bide_result *out);

/* Tries for as long as there is more to do, within the budget. */
static inline int bide__operation_run(bide__operation *operation, bide_context *cx,
                                      bide_result *out)
{
    int step;
    while ((step = bide__operation_poll(operation, cx, out)) == BIDE__MORE)
        if (!bide__budget_spend(cx))
            return BIDE__WAITING;
    return step;
}

/* What a poll returns after BIDE__FAILED or BIDE__WAITING. */
static inline bide_status bide__operation_status(int step)
{
    return step == BIDE__WAITING ? BIDE_PENDING : BIDE_READY;
}

/* The poll of an operation that gives unit. */
bide_status bide__operation_poll_unit(void *operation, bide_context *cx, bide_result *out);

/* Gives up the claim and the place in the list, for an operation that ends between two tries. */
void bide__operation_end(bide__operation *operation);

/* Ends it with one of bide's own errors, "VERB NAME: reason". */
bide_status bide__operation_fail(bide__operation *operation, bide_result *out, bide_code code,
                                 const char *reason);

void bide__operation_drop(void *operation);
void bide__operation_describe(const void *operation, bide_trace *trace);

#endif
