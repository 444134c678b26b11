/* Dropping futures without running out of stack.
 *
 * A drop recurses, so that a child is gone before its parent's cleanup runs. Nothing stops a user
 * from wrapping a future a million times, though. Below the depth that a poll can reach no future
 * has started, so none has anything borrowed in use, and there the drops are put off and made in a
 * loop. */
#include "core/future.h"

enum { RECURSION_LIMIT = BIDE_MAX_DEPTH + 64 };

typedef struct put_off {
    struct put_off *next;
    bide_future *future;
} put_off;

static _Thread_local struct {
    unsigned depth;
    put_off *pending;
} drops;

static BIDE__COLD void drop_at_limit(bide_future *future)
{
    if (drops.depth > RECURSION_LIMIT) {
        put_off *entry = BIDE__NEW(put_off);
        if (entry) {
            *entry = (put_off){drops.pending, future};
            drops.pending = entry;
        } else {
            bide__drop_shallow(future);
        }
        return;
    }
    bide__drop_shallow(future);
    while (drops.pending) {
        put_off entry = *drops.pending;
        BIDE__DELETE(drops.pending);
        drops.pending = entry.next;
        bide__drop_shallow(entry.future);
    }
}

void bide_detail_drop(bide_future *future)
{
    if (!future)
        return;
    if (BIDE__UNLIKELY(++drops.depth >= RECURSION_LIMIT))
        drop_at_limit(future);
    else
        bide__drop_shallow(future);
    drops.depth--;
}

void bide__drop_because(bide_future *future, bide_error *reason)
{
    bide_error *outer_reason = bide__here.drop_reason;
    bide__here.drop_reason = reason;
    bide__drop(future);
    bide__here.drop_reason = outer_reason;
}
