/* A future that a test finishes by hand, and that counts what is done to it. */
#ifndef BIDE_TESTS_PROBE_H
#define BIDE_TESTS_PROBE_H

#include "support/token.h"

/* Starts as all zero. Its value is an owned token that counts in `destroyed`. */
struct probe {
    int polls, drops;
    atomic_int destroyed;
    bool finished;
    int failure;
    bide_waker waker;
};

BIDE_FUTURE(token) probe_future(struct probe *probe);

/* Makes the future ready and wakes it. It fails with the test error `failure`, unless that is 0. */
void finish_probe(struct probe *probe, int failure);

/* Makes one future for each probe. */
void probe_futures(struct probe *probes, size_t count, BIDE_FUTURE(token) *futures);

#endif
