/* A flag that one thread sleeps on and another opens, once. All zero is closed. */
#ifndef BIDE_SYS_LATCH_H
#define BIDE_SYS_LATCH_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct bide__latch {
    _Atomic uint32_t word;
} bide__latch;

/* Returns whether the latch opened before `deadline`, a time on the real clock. */
bool bide__latch_wait(bide__latch *latch, int64_t deadline);

/* The waiter may free the latch as soon as it sees it open, before this returns. */
void bide__latch_open(bide__latch *latch);

#endif
