/* A future that a test completes by hand, and a value that counts its destructions. */
#ifndef BIDE_TESTS_CORE_PROBE_H
#define BIDE_TESTS_CORE_PROBE_H

#include "support/test.h"

/* Starts as all zero, and outlives its future. */
typedef struct probe {
    int polls, drops;
    bool given;
    int value;
    bide_waker waker;
} probe;

/* A future that is pending until probe_give. */
BIDE_FUTURE(int) probe_future(probe *state);

/* Makes the future ready, and wakes its latest waker. */
void probe_give(probe *state, int value);

/* Polls a BIDE_FUTURE(int), which must be ready with that value, and drops it. */
#define ASSERT_GIVES(future, expected)     \
    do {                                   \
        int given = 0;                     \
        ASSERT_OK(FINISH(future, &given)); \
        ck_assert_int_eq(given, expected); \
    } while (0)

BIDE_DESTRUCTOR(count_destruction, int *, count)
{
    ++*count;
}

#endif
