#include "support/tasks.h"

static pthread_mutex_t probes_lock = PTHREAD_MUTEX_INITIALIZER;

static bide_waker swap_waker(probe *self, bide_waker waker)
{
    pthread_mutex_lock(&probes_lock);
    bide_waker before = self->waker;
    self->waker = waker;
    pthread_mutex_unlock(&probes_lock);
    return before;
}

struct probed {
    bide_future base;
    probe *probe;
};

static bide_status poll_probed(void *future, bide_context *cx, bide_result *out)
{
    probe *self = ((struct probed *)future)->probe;
    bide_waker_drop(swap_waker(self, bide_waker_clone(cx->waker)));
    bool done = atomic_load(&self->done);
    int polls = atomic_fetch_add(&self->polls, 1) + 1;
    if (self->on_poll)
        self->on_poll(self, cx);
    return done ? bide_result_set_value(out, int, polls) : BIDE_PENDING;
}

static void drop_probed(void *future)
{
    probe *self = ((struct probed *)future)->probe;
    bide_waker_drop(swap_waker(self, bide_waker_noop()));
    if (self->on_drop)
        self->on_drop(self);
    atomic_fetch_add(&self->drops, 1);
}

BIDE_FUTURE(int) probe_future(probe *self)
{
    static const bide_future_vtable vtable = {BIDE_FUTURE_LAYOUT(int, struct probed),
                                              .poll = poll_probed, .drop = drop_probed};
    return bide_future_new(int, &vtable, &(struct probed){.probe = self});
}

bide_waker probe_waker(probe *self)
{
    pthread_mutex_lock(&probes_lock);
    bide_waker waker = bide_waker_clone(self->waker);
    pthread_mutex_unlock(&probes_lock);
    return waker;
}

void probe_finish(probe *self)
{
    atomic_exchange(&self->done, true);
    bide_waker_wake(swap_waker(self, bide_waker_noop()));
}
