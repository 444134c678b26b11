/* A future in which helgrind sees any two polls that overlap.
 *
 * helgrind reports a double poll only if the polls really do overlap, and only if a write follows
 * the last thing that orders them. So a poll writes a plain field, waits a bounded time for a
 * second poller, and writes the field again. The waiting uses atomics, which order nothing for
 * helgrind. */
#ifndef BIDE_TESTS_OVERLAP_H
#define BIDE_TESTS_OVERLAP_H

#include "support/tasks.h"

typedef struct overlap {
    int scratch; /* plain: written by every poll and by the drop */
    atomic_int inside, overlaps, polls, drops;
    atomic_int hold;   /* a poll does not return while its number is at most this... */
    atomic_int let_go; /* ...and greater than this */
    atomic_bool done;
    int self_wakes; /* this many polls wake their own task */

    pthread_mutex_t lock;
    bide_waker waker; /* of the first poll */
} overlap;

#define OVERLAP(...)                                   \
    {                                                  \
        .lock = PTHREAD_MUTEX_INITIALIZER, __VA_ARGS__ \
    }

BIDE_FUTURE(int) overlap_future(overlap *self);

/* Waits for the first poll, and takes its waker. */
bide_waker overlap_waker(overlap *self);

#endif
