/* Read-modify-writes that are a plain load and store while the process has one thread.
 *
 * An atomic one takes several nanoseconds, even when it is uncontended. Each macro leaves the same
 * value either way, and starting a thread orders all that came before, so that may happen at any
 * time. They are not for words that a signal handler changes, and may evaluate `object` twice. */
#ifndef BIDE_SYS_SOLO_H
#define BIDE_SYS_SOLO_H

#include "sys/platform.h"

#include <limits.h> /* for __GLIBC__ */
#include <stdatomic.h>
#include <stdbool.h>

/* Only glibc tells of the threads that the user starts. */
#if BIDE__LINUX && defined(__GLIBC__) && (__GLIBC__ > 2 || __GLIBC_MINOR__ >= 32)
#include <sys/single_threaded.h>
#define BIDE__IS_SOLO (__libc_single_threaded != 0)
#else
#define BIDE__IS_SOLO 0
#endif

/* Stores `after`, an expression over the earlier value `bide__was`, and yields that value. */
#define BIDE__SOLO_UPDATE(object, after)                                            \
    __extension__({                                                                 \
        __auto_type bide__was = atomic_load_explicit(object, memory_order_relaxed); \
        atomic_store_explicit(object, after, memory_order_relaxed);                 \
        bide__was;                                                                  \
    })

#define BIDE__FETCH_ADD(object, change, order)                       \
    (BIDE__IS_SOLO ? BIDE__SOLO_UPDATE(object, bide__was + (change)) \
                   : atomic_fetch_add_explicit(object, change, order))

#define BIDE__FETCH_OR(object, flags, order)                        \
    (BIDE__IS_SOLO ? BIDE__SOLO_UPDATE(object, bide__was | (flags)) \
                   : atomic_fetch_or_explicit(object, flags, order))

#define BIDE__EXCHANGE(object, value, order)          \
    (BIDE__IS_SOLO ? BIDE__SOLO_UPDATE(object, value) \
                   : atomic_exchange_explicit(object, value, order))

#define BIDE__COMPARE_EXCHANGE(object, expected, value, success, failure)               \
    (BIDE__IS_SOLO && atomic_load_explicit(object, memory_order_relaxed) == *(expected) \
         ? (atomic_store_explicit(object, value, memory_order_relaxed), true)           \
         : atomic_compare_exchange_strong_explicit(object, expected, value, success, failure))

#endif
