/* A way for a hot leaf future to take the await of it over.
 *
 * Its vtable's `bide__await` stands in for the poll, the result and the drop, which cost more than
 * such a leaf's own work. It returns false while the leaf is pending. It returns true once it has
 * stored the value at `place`, unless that is NULL, freed the leaf and set the frame's child to
 * NULL. For anything else, errors included, it returns bide__await_by_poll. */
#ifndef BIDE_CORE_AWAIT_H
#define BIDE_CORE_AWAIT_H

#include <bide/detail/frame.h>

bool bide__await_by_poll(bide__frame *frame, bide_context *cx, void *place, size_t size);

#endif
