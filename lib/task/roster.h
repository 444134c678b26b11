/* An executor's list of the tasks that have been pending, by which a shutdown finds the parked
 * ones. A task that finishes in its first poll is never listed: until then it is in a run queue.
 * Chains that have waited for a source are listed beside them. */
#ifndef BIDE_TASK_ROSTER_H
#define BIDE_TASK_ROSTER_H

#include "core/list.h"
#include "sys/compiler.h"

#include <bide/executor.h>

#include <pthread.h>
#include <stdio.h>

struct bide__cell;
struct bide__task;

/* Both functions are called with a count on the cell and no lock: by the shutdown, and by a dump.
 */
typedef struct bide__guest_ops {
    void (*cancel)(struct bide__cell *cell);
    void (*print)(struct bide__cell *cell, FILE *file);
    size_t source; /* for a debugger: the offset of the cell's pointer to what it waits for */
} bide__guest_ops;

/* The entry of a cell that is no task. It must be removed before the cell gets its result. */
typedef struct bide__roster_guest {
    bide__link link;
    struct bide__cell *cell; /* NULL in a dump's bookmark */
    const bide__guest_ops *ops;
} bide__roster_guest;

/* Several lists, so that workers seldom meet at a lock. */
enum { BIDE__ROSTER_SHARDS = 8 };

typedef struct bide__roster_shard {
    _Alignas(BIDE__CACHE_LINE) pthread_mutex_t lock;
    bide__link tasks, guests;
} bide__roster_shard;

typedef struct bide__roster {
    bide__roster_shard shards[BIDE__ROSTER_SHARDS];
} bide__roster;

void bide__roster_init(bide__roster *roster);
void bide__roster_destroy(bide__roster *roster);

/* Both are for the thread that runs the task. Adding fails once the executor is closed. */
bool bide__roster_add(struct bide__task *task);
void bide__roster_remove(struct bide__task *task);

/* The same for a guest. Adding does nothing once the executor is closed, and so does removing once
 * the shutdown has taken the guest off the list. */
void bide__roster_add_guest(bide_executor *executor, bide__roster_guest *guest);
void bide__roster_remove_guest(bide_executor *executor, bide__roster_guest *guest);

/* Ends the parked tasks of a closed executor on this thread. The others are woken, so that they
 * come to a queue again instead of parking. Then cancels the guests. Returns whether anything was
 * listed. */
bool bide__roster_cancel(bide_executor *executor);

#endif
