/* A blocking job that stays in its function until the test lets it go. */
#ifndef BIDE_TESTS_HOLD_H
#define BIDE_TESTS_HOLD_H

#include "support/token.h"

#include <semaphore.h>

struct hold {
    sem_t entered, may_leave, released;
    atomic_int runs, destroyed;
};

BIDE_BLOCKING_OWNED(token, held, destroy_token)
{
    struct hold *hold = ctx;
    hold->runs++;
    sem_post(&hold->entered);
    sem_wait(&hold->may_leave);
    *out = &hold->destroyed;
    return NULL;
}

static inline void release_hold(void *hold)
{
    sem_post(&((struct hold *)hold)->released);
}

static inline BIDE_FUTURE(token) held_job(struct hold *hold)
{
    hold->runs = hold->destroyed = 0;
    sem_init(&hold->entered, 0, 0);
    sem_init(&hold->may_leave, 0, 0);
    sem_init(&hold->released, 0, 0);
    return bide_blocking(held, hold, release_hold);
}

#endif
