/* The items of a channel: a queue of rings, oldest first.
 *
 * When the last ring is full a larger one is added, and a ring is freed once it is empty and has a
 * successor. So a steady queue settles in one ring, no item is ever moved, and a burst gives its
 * memory back. Rings are made and freed by the caller, outside its lock. */
#ifndef BIDE_SYNC_RINGS_H
#define BIDE_SYNC_RINGS_H

#include "core/result.h"

/* What the items are. */
typedef struct bide__item_type {
    size_t size, align;
    bide__destructor destroy;
} bide__item_type;

/* The items follow, at their own alignment. */
typedef struct bide__ring {
    struct bide__ring *next;
    char *start, *end;
    char *read, *write;
    size_t count, capacity;
} bide__ring;

typedef struct bide__rings {
    bide__ring *first, *last; /* `first` is empty only if the whole queue is */
} bide__rings;

/* An empty ring that follows one of `previous` items (0 for the first), and holds at most `limit`.
 * NULL without memory. */
bide__ring *bide__ring_new(const bide__item_type *type, size_t previous, size_t limit);

/* Destroys the items of a ring, or of none, and of those that follow it, and frees them all. */
void bide__ring_drop(bide__ring *ring, const bide__item_type *type);

/* Most items are a word, for which a call of memcpy would cost more than the copy. */
static inline void bide__copy_item(void *to, const void *from, size_t size)
{
    if (size == sizeof(uint64_t))
        memcpy(to, from, sizeof(uint64_t));
    else
        memcpy(to, from, size);
}

static inline bool bide__rings_are_full(const bide__rings *queue)
{
    return queue->last->count == queue->last->capacity;
}

/* Only when it needs one, and a push must follow. */
static inline void bide__rings_add(bide__rings *queue, bide__ring *ring)
{
    queue->last->next = ring;
    queue->last = ring;
}

static inline void bide__rings_push(bide__rings *queue, const void *item, size_t size)
{
    bide__ring *ring = queue->last;
    char *place = ring->write;
    ring->write = place + size == ring->end ? ring->start : place + size;
    ring->count++;
    bide__copy_item(place, item, size);
}

/* The queue is not empty. Returns a ring that is no longer needed, or NULL. */
static inline bide__ring *bide__rings_pop(bide__rings *queue, void *item, size_t size)
{
    bide__ring *ring = queue->first;
    char *place = ring->read;
    ring->read = place + size == ring->end ? ring->start : place + size;
    bide__copy_item(item, place, size);
    if (--ring->count > 0 || !ring->next)
        return NULL;
    queue->first = bide_move(ring->next);
    return ring;
}

#endif
