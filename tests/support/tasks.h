/* What the tests of tasks need: the two headers below, and a future that any thread can end. */
#ifndef BIDE_TESTS_TASKS_H
#define BIDE_TESTS_TASKS_H

#include "support/executors.h"
#include "support/process.h"

/* The state of a future that counts what is done to it, and that the test ends. Any thread may use
 * it. Starts as all zero. */
typedef struct probe {
    atomic_int polls, drops;
    atomic_bool done;
    void (*on_poll)(struct probe *self, bide_context *cx); /* optional */
    void (*on_drop)(struct probe *self);                   /* optional */
    void *ctx;
    bide_waker waker; /* of the latest poll */
} probe;

/* A future that keeps its waker in the probe, and gives its number of polls once `done` is set. */
BIDE_FUTURE(int) probe_future(probe *self);

/* A clone of the probe's waker, or one that does nothing. */
bide_waker probe_waker(probe *self);

/* Sets `done` and wakes the future. */
void probe_finish(probe *self);

#endif
