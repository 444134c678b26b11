/* An executor's list of the tasks that have been pending, by which a shutdown finds the parked
 * ones. A task that finishes in its first poll is never listed: until then it is in a run queue. */
#ifndef BIDE_TASK_ROSTER_H
#define BIDE_TASK_ROSTER_H

#include "core/list.h"
#include "sys/compiler.h"

#include <bide/executor.h>

#include <pthread.h>

struct bide__task;

/* Several lists, so that workers seldom meet at a lock. */
enum { BIDE__ROSTER_SHARDS = 8 };

typedef struct bide__roster_shard {
    _Alignas(BIDE__CACHE_LINE) pthread_mutex_t lock;
    bide__link tasks;
} bide__roster_shard;

typedef struct bide__roster {
    bide__roster_shard shards[BIDE__ROSTER_SHARDS];
} bide__roster;

void bide__roster_init(bide__roster *roster);
void bide__roster_destroy(bide__roster *roster);

/* Both are for the thread that runs the task. Adding fails once the executor is closed. */
bool bide__roster_add(struct bide__task *task);
void bide__roster_remove(struct bide__task *task);

/* Ends the parked tasks of a closed executor on this thread. The others are woken, so that they
 * come to a queue again instead of parking. Returns whether any task was listed. */
bool bide__roster_cancel(bide_executor *executor);

#endif
