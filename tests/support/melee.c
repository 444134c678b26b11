#include "support/melee.h"

#include "support/test.h"

enum { STEPS = 12, PERMITS = 3, AT_ONCE = 12 };

/* An item points to its entry. The fields are plain, so a race detector checks each hand-over. */
struct entry {
    int made, received, destroyed;
};

BIDE_DESTRUCTOR(destroy_entry, struct entry *, entry)
{
    entry->destroyed++;
}

struct arena {
    BIDE_SENDER(struct entry *) sender;
    BIDE_RECEIVER(struct entry *) receiver;
    bide_mutex *mutex;
    bide_semaphore *semaphore;
    size_t inside, locked; /* under the mutex */
    atomic_size_t permits_held, violations;
};

static uint32_t draw(uint64_t *state, uint32_t below)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(*state >> 33) % below;
}

struct fuse {
    uint32_t yields;
};

ASYNC(bide_unit, fuse)
{
    ASYNC_BEGIN;
    while (self->yields-- > 0)
        ASYNC_YIELD;
    ASYNC_END;
}

struct fighter {
    struct arena *arena;
    struct entry *entries; /* one for each step */
    uint64_t random;
    int step;
    uint32_t yields;
    struct entry *item; /* while it is ours */
    size_t permits, winner;
    bool sends, locks;
    bide_guard guard;
};

static BIDE_FUTURE(bide_unit) choose_move(struct fighter *self)
{
    struct arena *arena = self->arena;
    uint32_t move = draw(&self->random, 6);
    self->sends = move < 2;
    self->locks = move == 2;
    self->permits = move == 3 ? 1 + draw(&self->random, PERMITS) : 0;
    if (self->sends) {
        self->item = &self->entries[self->step];
        self->item->made++;
        if (move == 0)
            return bide_send_from(arena->sender, &self->item);
        struct entry *item = self->item;
        self->item = NULL;
        return bide_send(arena->sender, item);
    }
    if (self->locks)
        return bide_mutex_lock(arena->mutex, &self->guard);
    if (self->permits)
        return bide_semaphore_acquire(arena->semaphore, self->permits, &self->guard);
    return bide_into(&self->item, bide_receive(arena->receiver));
}

/* The counts are relaxed, so that they hide no race. */
static void enter(struct fighter *self)
{
    struct arena *arena = self->arena;
    size_t held =
        atomic_fetch_add_explicit(&arena->permits_held, self->permits, memory_order_relaxed);
    if (held + self->permits > PERMITS || (self->locks && arena->inside++ > 0))
        atomic_fetch_add_explicit(&arena->violations, 1, memory_order_relaxed);
    if (self->locks)
        arena->locked++;
}

static void leave(struct fighter *self)
{
    if (self->item && self->sends)
        self->item->destroyed++;
    else if (self->item)
        self->item->received++;
    self->item = NULL;
    if (!bide_guard_is_held(&self->guard))
        return;
    if (self->locks)
        self->arena->inside--;
    atomic_fetch_sub_explicit(&self->arena->permits_held, self->permits, memory_order_relaxed);
    bide_guard_release(&self->guard);
}

ASYNC(bide_unit, fighter)
{
    ASYNC_BEGIN;
    for (; self->step < STEPS; self->step++) {
        /* The fuse comes first, so it also cancels a move that has been woken. */
        self->yields = draw(&self->random, 8);
        AWAIT_INTO(self->winner, bide_select(ASYNC_CALL(fuse, self->yields), choose_move(self)));
        if (self->winner == 1 && self->sends)
            self->item = NULL;
        if (bide_guard_is_held(&self->guard)) {
            enter(self);
            ASYNC_YIELD;
        }
        leave(self);
    }
    ASYNC_FINALLY;
    leave(self);
    ASYNC_END;
}

/* Awaits the channel with no select between, so that only an abort can cancel it. */
struct stayer {
    struct arena *arena;
    struct entry *entries, *item;
    uint64_t random;
    int step;
};

ASYNC(bide_unit, stayer)
{
    ASYNC_BEGIN;
    for (; self->step < STEPS; self->step++) {
        if (draw(&self->random, 2)) {
            self->entries[self->step].made++;
            AWAIT(bide_send(self->arena->sender, &self->entries[self->step]));
        } else {
            AWAIT_INTO(self->item, bide_receive(self->arena->receiver));
            self->item->received++;
        }
    }
    ASYNC_END;
}

static bool is_stayer(size_t task)
{
    return task % 3 == 0;
}

static BIDE_FUTURE(bide_unit) contestant(struct arena *arena, size_t task, struct entry *entries,
                                         uint64_t seed)
{
    return is_stayer(task)
               ? ASYNC_CALL(stayer, .arena = arena, .entries = entries, .random = seed)
               : ASYNC_CALL(fighter, .arena = arena, .entries = entries, .random = seed);
}

/* Keeps AT_ONCE tasks going, and aborts all stayers and about half of the fighters. */
struct referee {
    struct arena *arena;
    struct entry *entries;
    size_t tasks, i;
    uint64_t random;
    BIDE_TASK(bide_unit) fighters[AT_ONCE];
};

ASYNC(bide_unit, referee)
{
    ASYNC_BEGIN;
    for (; self->i < self->tasks + AT_ONCE; self->i++) {
        if (self->i >= AT_ONCE) {
            AWAIT(ASYNC_CALL(fuse, draw(&self->random, 4)));
            if (is_stayer(self->i - AT_ONCE) || draw(&self->random, 2))
                bide_task_abort(self->fighters[self->i % AT_ONCE]);
            AWAIT_TRY(self->fighters[self->i % AT_ONCE]);
            if (ASYNC_ERROR && !bide_error_is(ASYNC_ERROR, BIDE_ERR_CANCELLED))
                ASYNC_FAIL(ASYNC_TAKE_ERROR());
        }
        if (self->i < self->tasks)
            self->fighters[self->i % AT_ONCE] =
                bide_spawn(bide_current_executor(),
                           contestant(self->arena, self->i, &self->entries[self->i * STEPS],
                                      draw(&self->random, UINT32_MAX)));
    }
    ASYNC_END;
}

static void check_entries(const struct entry *entries, size_t count, uint64_t seed)
{
    struct entry total = {0};
    for (size_t i = 0; i < count; i++) {
        if (entries[i].received + entries[i].destroyed != entries[i].made)
            ck_abort_msg("seed %llu: item %zu was received %d and destroyed %d times",
                         (unsigned long long)seed, i, entries[i].received, entries[i].destroyed);
        total.received += entries[i].received;
        total.destroyed += entries[i].destroyed;
    }
    ck_assert(total.received > 0 && total.destroyed > 0);
}

void run_melee(uint64_t seed, size_t tasks)
{
    tasks += AT_ONCE;
    struct arena arena = {.mutex = bide_mutex_new(), .semaphore = bide_semaphore_new(PERMITS)};
    ASSERT_OK(bide_channel_new_owned(1 + (size_t)(seed % 3), destroy_entry, &arena.sender,
                                     &arena.receiver));
    struct entry *entries = calloc(tasks * STEPS, sizeof *entries);
    bide_executor *pool = bide_pool_new(&(bide_pool_options){.threads = 4});
    ASSERT_OK(bide_block_on(
        pool,
        ASYNC_CALL(referee, .arena = &arena, .entries = entries, .tasks = tasks, .random = seed),
        NULL));
    bide_executor_drop(pool);

    /* Nothing may still be set aside for a waiter that is gone: no item, no room, no permit. */
    for (struct entry *item; !bide_try_receive(arena.receiver, &item);)
        item->received++;
    ck_assert_uint_eq(bide_channel_count(arena.receiver), 0);
    struct entry filler = {0};
    while (!bide_try_send(arena.sender, &filler)) {
    }
    ck_assert_uint_eq(bide_channel_count(arena.sender), 1 + seed % 3);
    ck_assert_uint_eq(bide_semaphore_available(arena.semaphore), PERMITS);
    bide_guard guard = {0};
    ASSERT_OK(bide_mutex_try_lock(arena.mutex, &guard));
    ck_assert(arena.violations == 0 && arena.inside == 0 && arena.locked > 0);
    check_entries(entries, tasks * STEPS, seed);

    bide_guard_release(&guard);
    bide_sender_drop(arena.sender);
    bide_receiver_drop(arena.receiver);
    bide_mutex_drop(arena.mutex);
    bide_semaphore_drop(arena.semaphore);
    free(entries);
}
