/* The process's helper threads, and the queue of work for them. Any thread may call these. */
#ifndef BIDE_SYNC_HELPERS_H
#define BIDE_SYNC_HELPERS_H

#include "core/list.h"

#include <bide/error.h>

typedef struct bide__errand {
    bide__link link;                             /* in the queue, under the helpers' lock */
    void (*run)(struct bide__errand *errand);    /* may take for ever */
    void (*finish)(struct bide__errand *errand); /* follows at once; exit() waits a little for it */
} bide__errand;

/* Queues the errand, or returns why not. */
bide_error *bide__helpers_submit(bide__errand *errand);

/* Takes a submitted errand back, and returns true, unless a helper has taken it up. */
bool bide__helpers_withdraw(bide__errand *errand);

#endif
