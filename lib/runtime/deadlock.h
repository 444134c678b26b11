/* Telling that nothing can ever wake the task for which a loop with virtual time is driven. The
 * rule is in <bide/executor.h>. */
#ifndef BIDE_RUNTIME_DEADLOCK_H
#define BIDE_RUNTIME_DEADLOCK_H

#include "runtime/loop.h"

/* What one drive knows of it. All zero at the start. Times are on the real clock. */
typedef struct bide__stall {
    int64_t next_look;
    int64_t hint_due; /* BIDE__NEVER once the hint is given */
    uint64_t polls;   /* the loop's count when `hint_due` was set */
    bool aborted;     /* the task was found deadlocked */
} bide__stall;

/* Until when a loop with no job and no deadline may sleep before it calls bide__stall_look. */
int64_t bide__stall_deadline(const bide__stall *stall, bide__loop *loop);

/* After such a sleep. If it is a deadlock, this prints a dump and aborts the cell. */
void bide__stall_look(bide__stall *stall, bide__loop *loop, struct bide__cell *cell);

/* After the drive. Turns the cancellation of a cell that was aborted here into its reason. */
void bide__stall_conclude(const bide__stall *stall, bide__loop *loop, struct bide__cell *cell);

#endif
