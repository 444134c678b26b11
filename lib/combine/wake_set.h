/* A waker for each child of a collection, and the queue of the children that are due for a poll.
 *
 * The wakers may outlive the collection, so this is a counted block of its own. They are safe on
 * any thread; the functions here are for the collection alone. */
#ifndef BIDE_COMBINE_WAKE_SET_H
#define BIDE_COMBINE_WAKE_SET_H

#include <bide/waker.h>

typedef struct bide__wake_set bide__wake_set;

/* No child is due yet. NULL without memory. */
bide__wake_set *bide__wake_set_new(size_t count);

/* Accepts NULL. Later wakes do nothing. */
void bide__wake_set_drop(bide__wake_set *set);

/* The child's waker, which is only lent. */
bide_waker bide__wake_set_waker(bide__wake_set *set, size_t child);

/* Starts a poll of the collection, during which wakes only queue. Returns how many are due. */
size_t bide__wake_set_begin(bide__wake_set *set);

/* Removes the child that has been due longest. There is one. */
size_t bide__wake_set_pop(bide__wake_set *set);

/* Ends a pending poll: `parent` is woken when a child is due, which may be now. */
void bide__wake_set_end(bide__wake_set *set, bide_waker parent);

#endif
