#include "probe.h"

struct probed {
    bide_future base;
    struct probe *probe;
};

static bide_status poll_probe(void *future, bide_context *cx, bide_result *out)
{
    struct probe *probe = ((struct probed *)future)->probe;
    probe->polls++;
    if (probe->failure)
        return bide_result_set_error(out, test_error(probe->failure));
    if (probe->finished)
        return bide_result_set_owned(out, token, &probe->destroyed, destroy_token);
    bide_waker_drop(probe->waker);
    probe->waker = bide_waker_clone(cx->waker);
    return BIDE_PENDING;
}

static void drop_probe(void *future)
{
    struct probe *probe = ((struct probed *)future)->probe;
    probe->drops++;
    bide_waker_drop(bide_waker_take(&probe->waker));
}

static void describe_probe(const void *future, bide_trace *trace)
{
    (void)future;
    bide_trace_note(trace, "probe");
}

BIDE_FUTURE(token) probe_future(struct probe *probe)
{
    static const bide_future_vtable vtable = {BIDE_FUTURE_LAYOUT(token, struct probed),
                                              .poll = poll_probe, .drop = drop_probe,
                                              .describe = describe_probe};
    return bide_future_new(token, &vtable, &(struct probed){.probe = probe});
}

void finish_probe(struct probe *probe, int failure)
{
    probe->finished = true;
    probe->failure = failure;
    bide_waker_wake(bide_waker_take(&probe->waker));
}

void probe_futures(struct probe *probes, size_t count, BIDE_FUTURE(token) *futures)
{
    for (size_t i = 0; i < count; i++)
        futures[i] = probe_future(&probes[i]);
}
