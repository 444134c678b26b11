/* Waiting for an array of futures.
 *
 * `futures` points to `count` futures, or tasks, of one type T. These take them all over and copy
 * the handles, so the array itself is free at once. The rules at the top of <bide/combine.h> apply.
 * Each child has a waker of its own, so a wake costs the same however many there are.
 *
 * `values` is an array of `count` T, `errors` one of `count` `bide_error *`, and `index` a
 * `size_t *`. Each is borrowed, and may be NULL. Results are kept inside until the end: if a join
 * fails or is cancelled, it stores nothing, and destroys the values that it has collected. */
#ifndef BIDE_COLLECT_H
#define BIDE_COLLECT_H

#include <bide/future.h>

BIDE__BEGIN_DECLS

/* Gives unit when all have finished, at once if there are none. It then stores each child's error,
 * or NULL, in `errors`, and the value of each that succeeded in `values`; all are yours. With NULL
 * for `errors`, it fails instead with the error that came first, if there was one. */
#define bide_join_all(futures, count, values, errors) \
    bide_join_limited(futures, count, SIZE_MAX, values, errors)

/* Gives unit and stores all the values, or fails with the first error and cancels the rest. */
#define bide_try_join_all(futures, count, values) \
    bide_try_join_limited(futures, count, SIZE_MAX, values)

/* Like bide_join_all, but at most `limit` children are in flight: the next, in order, gets its
 * first poll when one finishes. That does not hold back a task, which runs anyway. A limit of 0
 * gives BIDE_ERR_INVALID. */
#define bide_join_limited(futures, count, limit, values, errors)       \
    bide_detail_join_all(BIDE__ARRAY(futures, count), (limit),         \
                         BIDE__OUT(BIDE__VALUE((futures)[0]), values), \
                         (bide_error **)BIDE__OUT(bide_error *, errors), false)

/* Like bide_try_join_all, with such a limit. */
#define bide_try_join_limited(futures, count, limit, values)   \
    bide_detail_join_all(BIDE__ARRAY(futures, count), (limit), \
                         BIDE__OUT(BIDE__VALUE((futures)[0]), values), NULL, true)

/* Gives the value or the error of the first to finish, stores its place in `*index` either way, and
 * cancels the rest. Of those that are ready from the start, the earliest wins; later, the one that
 * was woken first. With no children it fails with BIDE_ERR_INVALID. */
#define bide_select_all(futures, count, index) BIDE__SELECT_ALL(futures, count, index, false)

/* Like bide_select_all, but it waits for the first to succeed. If all fail, it gives the error, and
 * the index, of the last to do so. */
#define bide_select_ok(futures, count, index) BIDE__SELECT_ALL(futures, count, index, true)

#define BIDE__ARRAY(futures, count)                             \
    (BIDE__REQUIRE(BIDE__KIND((futures)[0]) <= BIDE__KIND_TASK, \
                   "expected an array of futures or tasks"),    \
     (const void *)(futures)),                                  \
        (count), BIDE__LAYOUT(BIDE__VALUE((futures)[0]))

#define BIDE__SELECT_ALL(futures, count, index, needs_success)     \
    BIDE__KEEP(BIDE_FUTURE(BIDE__VALUE((futures)[0])),             \
               bide_detail_select_all(BIDE__ARRAY(futures, count), \
                                      (size_t *)BIDE__OUT(size_t, index), needs_success))

BIDE__MUST_USE BIDE_FUTURE(bide_unit) bide_detail_join_all(const void *futures, size_t count,
                                                           size_t size, size_t align, size_t limit,
                                                           void *values, bide_error **errors,
                                                           bool fail_fast);
BIDE__MUST_USE void *bide_detail_select_all(const void *futures, size_t count, size_t size,
                                            size_t align, size_t *index, bool needs_success);

BIDE__END_DECLS

#endif
