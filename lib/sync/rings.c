#include "sync/rings.h"

#include "core/alloc.h"

/* The largest, with its header, is still a block that the threads' caches keep. */
enum { FIRST_RING_BYTES = 512, LARGEST_RING_BYTES = 60 << 10 };

static size_t ring_align(const bide__item_type *type)
{
    return bide__max_size(type->align, _Alignof(bide__ring));
}

bide__ring *bide__ring_new(const bide__item_type *type, size_t previous, size_t limit)
{
    size_t capacity = previous ? 4 * previous : FIRST_RING_BYTES / type->size;
    if (capacity > LARGEST_RING_BYTES / type->size)
        capacity = LARGEST_RING_BYTES / type->size;
    capacity = bide__max_size(capacity < limit ? capacity : limit, 1);

    size_t offset = bide__align_up(sizeof(bide__ring), type->align);
    bide__ring *ring = bide__allocate(offset + capacity * type->size, ring_align(type));
    if (!ring)
        return NULL;
    char *start = (char *)ring + offset;
    *ring = (bide__ring){.start = start,
                         .end = start + capacity * type->size,
                         .read = start,
                         .write = start,
                         .capacity = capacity};
    return ring;
}

void bide__ring_drop(bide__ring *ring, const bide__item_type *type)
{
    while (ring) {
        for (; type->destroy && ring->count > 0; ring->count--) {
            bide__destroy_value(ring->read, type->destroy);
            ring->read += type->size;
            if (ring->read == ring->end)
                ring->read = ring->start;
        }
        bide__ring *next = ring->next;
        bide__free(ring, (size_t)(ring->end - (char *)ring), ring_align(type));
        ring = next;
    }
}
