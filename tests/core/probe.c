#include "core/probe.h"

struct probed {
    bide_future base;
    probe *state;
};

static bide_status poll_probed(void *future, bide_context *cx, bide_result *out)
{
    probe *state = ((struct probed *)future)->state;
    state->polls++;
    if (state->given)
        return bide_result_set_value(out, int, state->value);
    bide_waker_drop(state->waker);
    state->waker = bide_waker_clone(cx->waker);
    return BIDE_PENDING;
}

static void drop_probed(void *future)
{
    probe *state = ((struct probed *)future)->state;
    state->drops++;
    bide_waker_drop(bide_waker_take(&state->waker));
}

BIDE_FUTURE(int) probe_future(probe *state)
{
    static const bide_future_vtable vtable = {BIDE_FUTURE_LAYOUT(int, struct probed),
                                              .poll = poll_probed, .drop = drop_probed};
    return bide_future_new(int, &vtable, &(struct probed){.state = state});
}

void probe_give(probe *state, int value)
{
    state->given = true;
    state->value = value;
    bide_waker_wake(bide_waker_take(&state->waker));
}
