/* Mutexes and semaphores that may be held across an await.
 *
 *     AWAIT(bide_mutex_lock(self->mutex, &self->guard));
 *     ...
 *     ASYNC_FINALLY;
 *     bide_guard_release(&self->guard);
 *
 * Any thread may call these, on any executor or on none. Those who wait are served in the order of
 * their first polls, and nobody overtakes them, not even a `try_` form. A waiter that is cancelled
 * holds nothing, and passes its turn on.
 *
 * Dropping the last count closes the object: whoever waits fails with BIDE_ERR_CLOSED. Its futures
 * and guards stay safe to use. A NULL object or guard gives BIDE_ERR_INVALID. */
#ifndef BIDE_LOCK_H
#define BIDE_LOCK_H

#include <bide/future.h>

BIDE__BEGIN_DECLS

/* A fixed number of permits. */
typedef struct bide_semaphore bide_semaphore;

/* A lock that one guard holds at a time. It belongs to no task or thread, and is not recursive. */
typedef struct bide_mutex bide_mutex;

/* What holds a mutex, or permits of a semaphore. All zero holds nothing. Do not copy one that is
 * held: move it with bide_guard_take. */
typedef struct bide_guard {
    bide_semaphore *bide__semaphore;
    size_t bide__permits;
} bide_guard;

/* Gives back what the guard holds, if anything, and leaves it holding nothing. */
void bide_guard_release(bide_guard *guard);

/* Whether the guard holds a mutex or permits. */
static inline bool bide_guard_is_held(const bide_guard *guard)
{
    return guard->bide__semaphore != NULL;
}

/* Yields `*guard` and leaves one that holds nothing in its place, as when giving it to a task. */
static inline bide_guard bide_guard_take(bide_guard *guard)
{
    bide_guard taken = *guard;
    guard->bide__semaphore = NULL;
    guard->bide__permits = 0;
    return taken;
}

/* Makes an unlocked mutex. Without memory it returns NULL and sets errno. */
bide_mutex *bide_mutex_new(void);

/* Returns `mutex` with one more count. */
bide_mutex *bide_mutex_clone(bide_mutex *mutex);

/* Gives up one count. */
void bide_mutex_drop(bide_mutex *mutex);

/* Waits for the mutex, and fills `*guard`, which it borrows, in the poll that succeeds. A guard
 * that is already held gives BIDE_ERR_BUSY. */
BIDE__MUST_USE BIDE_FUTURE(bide_unit) bide_mutex_lock(bide_mutex *mutex, bide_guard *guard);

/* The same for plain code. It returns BIDE_ERR_WOULD_BLOCK if it would have to wait. */
BIDE__MUST_USE bide_error *bide_mutex_try_lock(bide_mutex *mutex, bide_guard *guard);

/* Makes a semaphore whose permits are all free. It returns NULL and sets errno without memory, and
 * for 0 permits (EINVAL). */
bide_semaphore *bide_semaphore_new(size_t permits);

/* Returns `semaphore` with one more count. */
bide_semaphore *bide_semaphore_clone(bide_semaphore *semaphore);

/* Gives up one count. */
void bide_semaphore_drop(bide_semaphore *semaphore);

/* Makes every acquire that has not finished, and every later one, fail with BIDE_ERR_CLOSED. */
void bide_semaphore_close(bide_semaphore *semaphore);

/* How many permits are neither held nor set aside for a waiter that has been woken. */
size_t bide_semaphore_available(bide_semaphore *semaphore);

/* Waits until `permits` are free together, and fills `*guard`, which it borrows, in the poll that
 * succeeds. A large request holds up the smaller ones behind it, and one for 0 permits only waits
 * for its turn. One for more than the semaphore was made with gives BIDE_ERR_LIMIT, and a guard
 * that is already held BIDE_ERR_BUSY. */
BIDE__MUST_USE BIDE_FUTURE(bide_unit) bide_semaphore_acquire(bide_semaphore *semaphore,
                                                             size_t permits, bide_guard *guard);

/* The same for plain code. It returns BIDE_ERR_WOULD_BLOCK if it would have to wait. */
BIDE__MUST_USE bide_error *bide_semaphore_try_acquire(bide_semaphore *semaphore, size_t permits,
                                                      bide_guard *guard);

BIDE__END_DECLS

#endif
