/* A circular, doubly linked list whose links live in its members. A list is its own first link. */
#ifndef BIDE_CORE_LIST_H
#define BIDE_CORE_LIST_H

#include <stdbool.h>
#include <stddef.h>

/* All zero is a link that is in no list. */
typedef struct bide__link {
    struct bide__link *next, *previous;
} bide__link;

#define BIDE__LIST_EACH(link, list) \
    for (bide__link * (link) = (list)->next; (link) != (list); (link) = (link)->next)

static inline void bide__list_init(bide__link *list)
{
    list->next = list->previous = list;
}

static inline bool bide__list_is_empty(const bide__link *list)
{
    return list->next == list;
}

static inline bool bide__is_linked(const bide__link *link)
{
    return link->next != NULL;
}

static inline void bide__list_append(bide__link *list, bide__link *link)
{
    link->next = list;
    link->previous = list->previous;
    list->previous->next = link;
    list->previous = link;
}

/* Moves all members of `more` to the back of `list`. */
static inline void bide__list_splice(bide__link *list, bide__link *more)
{
    if (bide__list_is_empty(more))
        return;
    more->next->previous = list->previous;
    list->previous->next = more->next;
    more->previous->next = list;
    list->previous = more->previous;
    bide__list_init(more);
}

static inline void bide__unlink(bide__link *link)
{
    link->previous->next = link->next;
    link->next->previous = link->previous;
    link->next = NULL;
}

/* Removes and returns the first member, or NULL. */
static inline bide__link *bide__list_pop(bide__link *list)
{
    if (bide__list_is_empty(list))
        return NULL;
    bide__link *first = list->next;
    list->next = first->next;
    list->next->previous = list;
    first->next = NULL;
    return first;
}

#endif
