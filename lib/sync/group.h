/* A task group. group.c keeps its children, and group_wait.c has the futures that wait for them. */
#ifndef BIDE_SYNC_GROUP_H
#define BIDE_SYNC_GROUP_H

#include "sync/wait.h"
#include "task/cell.h"

#include <bide/group.h>

/* A child: the holder of its task's handle, and the data of that task's callback. */
typedef struct bide__member {
    bide__link link; /* among the abortable until it is aborted or ends, then among the ended */
    bide__group *group;
    bide__cell *task;
} bide__member;

struct bide__group {
    bide__monitor monitor;   /* its holders are the handle, the running children and the futures */
    bide__wait_list results; /* a permit for each of `ended`; refuses while there can be none */
    bide__wait_list quiet;   /* lets all pass while no child runs */
    bide__link abortable, ended;
    size_t running;
    size_t count;  /* the running and the ended */
    size_t aborts; /* how often all were aborted, by which a spawn sees that it was overtaken */
    bool closed, dropped;

    /* These never change. */
    size_t size, align;
    bide_group_options options;
};

/* With the lock held, which it lets go of while it aborts each child. */
void bide__group_abort_locked(bide__group *group);

/* With the lock held: one child less. */
void bide__group_count_down(bide__group *group);

/* Frees a member that has ended. A result that is still there goes the way of a detached task's. */
static inline void bide__member_drop(bide__member *member)
{
    bide__cell_drop(member->task);
    BIDE__DELETE(member);
}

#endif
