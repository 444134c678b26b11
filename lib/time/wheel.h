/* A hierarchical timing wheel: a queue by deadline with constant-time insertion and removal. It
 * takes no lock.
 *
 * Read a time as 11 digits of 6 bits. An entry sits at the level of the highest digit in which its
 * deadline differs from the wheel's position, in the slot that this digit names. So a lower level
 * or slot holds earlier deadlines, and a slot of level 0 holds just one. When the first slot comes
 * due, the position moves into it and its entries drop to lower levels; each does so at most 10
 * times. */
#ifndef BIDE_TIME_WHEEL_H
#define BIDE_TIME_WHEEL_H

#include "core/list.h"
#include "sys/compiler.h"

#include <stdint.h>

enum { BIDE__WHEEL_BITS = 6, BIDE__WHEEL_SLOTS = 1 << BIDE__WHEEL_BITS, BIDE__WHEEL_LEVELS = 11 };

typedef struct bide__wheel_entry {
    bide__link link;
    int64_t deadline;
} bide__wheel_entry;

/* It is uninitialised unless its bit in `occupied` is set, so a new wheel touches little memory. */
typedef struct bide__wheel_slot {
    bide__link entries; /* in the order of their insertion */
    int64_t earliest;   /* of all that it has held since it was last empty */
} bide__wheel_slot;

typedef struct bide__wheel {
    int64_t position; /* no later than any deadline, or than the latest `now` */
    uint64_t occupied[BIDE__WHEEL_LEVELS];
    bide__wheel_slot slots[BIDE__WHEEL_LEVELS * BIDE__WHEEL_SLOTS];
} bide__wheel;

/* `now` is not negative. */
void bide__wheel_init(bide__wheel *wheel, int64_t now);

/* The earliest deadline, or INT64_MAX if there is none. After a removal it may be too early, until
 * a pop at that time has come back empty. */
int64_t bide__wheel_earliest(const bide__wheel *wheel);

/* Removes and returns the earliest entry if it is due at `now`, else NULL. Equal deadlines leave in
 * the order in which they came. */
bide__wheel_entry *bide__wheel_pop(bide__wheel *wheel, int64_t now);

/* The deadline is no earlier than any `now` that the wheel has been given. */
static inline void bide__wheel_insert(bide__wheel *wheel, bide__wheel_entry *entry)
{
    uint64_t deadline = (uint64_t)entry->deadline;
    uint64_t differing = (deadline ^ (uint64_t)wheel->position) | 1;
    unsigned level = (unsigned)(63 - __builtin_clzll(differing)) / BIDE__WHEEL_BITS;
    unsigned digit = (unsigned)(deadline >> (level * BIDE__WHEEL_BITS)) % BIDE__WHEEL_SLOTS;
    bide__wheel_slot *slot = &wheel->slots[level * BIDE__WHEEL_SLOTS + digit];

    if (!(wheel->occupied[level] >> digit & 1)) {
        wheel->occupied[level] |= UINT64_C(1) << digit;
        bide__list_init(&slot->entries);
        slot->earliest = entry->deadline;
    } else if (entry->deadline < slot->earliest) {
        slot->earliest = entry->deadline;
    }
    bide__list_append(&slot->entries, &entry->link);
}

static inline void bide__wheel_vacate(bide__wheel *wheel, const bide__wheel_slot *slot)
{
    size_t index = (size_t)(slot - wheel->slots);
    wheel->occupied[index / BIDE__WHEEL_SLOTS] &= ~(UINT64_C(1) << index % BIDE__WHEEL_SLOTS);
}

/* The entry is in the wheel. */
static inline void bide__wheel_remove(bide__wheel *wheel, bide__wheel_entry *entry)
{
    /* Only a slot's last entry has the same link on both sides, which is the slot's own. */
    if (entry->link.next == entry->link.previous)
        bide__wheel_vacate(wheel, BIDE__OWNER(entry->link.next, bide__wheel_slot, entries));
    bide__unlink(&entry->link);
}

#endif
