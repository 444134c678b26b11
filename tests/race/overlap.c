#include "race/overlap.h"

#include <sched.h>

/* Each yield lets all other threads run, as valgrind schedules them in turn. */
enum { PATIENCE = 100 };

struct overlapping {
    bide_future base;
    overlap *state;
};

static void occupy(overlap *self, int poll)
{
    self->scratch++;
    if (atomic_fetch_add_explicit(&self->inside, 1, memory_order_relaxed) > 0)
        atomic_fetch_add_explicit(&self->overlaps, 1, memory_order_relaxed);
    while (poll <= atomic_load_explicit(&self->hold, memory_order_relaxed) &&
           poll > atomic_load_explicit(&self->let_go, memory_order_relaxed) &&
           !atomic_load_explicit(&self->overlaps, memory_order_relaxed))
        sched_yield();
    for (int i = 0; i < PATIENCE && !atomic_load_explicit(&self->overlaps, memory_order_relaxed);
         i++)
        sched_yield();
    self->scratch++;
    atomic_fetch_sub_explicit(&self->inside, 1, memory_order_relaxed);

    /* Nothing can be trusted after an overlap: stop as soon as all pollers have written. */
    if (atomic_load_explicit(&self->overlaps, memory_order_relaxed)) {
        while (atomic_load_explicit(&self->inside, memory_order_relaxed))
            sched_yield();
        (void)fputs("two polls overlapped\n", stderr);
        _Exit(EXIT_FAILURE);
    }
}

static bide_status poll_overlapping(void *future, bide_context *cx, bide_result *out)
{
    overlap *self = ((struct overlapping *)future)->state;
    bool done = atomic_load_explicit(&self->done, memory_order_relaxed);
    if (atomic_load_explicit(&self->polls, memory_order_relaxed) == 0) {
        bide_waker waker = bide_waker_clone(cx->waker);
        pthread_mutex_lock(&self->lock);
        self->waker = waker;
        pthread_mutex_unlock(&self->lock);
    }
    int poll = atomic_fetch_add(&self->polls, 1) + 1;
    if (poll <= self->self_wakes)
        bide_waker_wake_by_ref(cx->waker);
    occupy(self, poll);
    return done ? bide_result_set_value(out, int, self->scratch) : BIDE_PENDING;
}

static void drop_overlapping(void *future)
{
    overlap *self = ((struct overlapping *)future)->state;
    occupy(self, 0);
    atomic_fetch_add(&self->drops, 1);
}

BIDE_FUTURE(int) overlap_future(overlap *self)
{
    static const bide_future_vtable vtable = {BIDE_FUTURE_LAYOUT(int, struct overlapping),
                                              .poll = poll_overlapping, .drop = drop_overlapping};
    return bide_future_new(int, &vtable, &(struct overlapping){.state = self});
}

bide_waker overlap_waker(overlap *self)
{
    wait_for_count(&self->polls, 1);
    pthread_mutex_lock(&self->lock);
    bide_waker waker = bide_waker_take(&self->waker);
    pthread_mutex_unlock(&self->lock);
    return waker;
}
