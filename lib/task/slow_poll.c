/* The hook for polls that take too long. */
#include "sys/clock.h"
#include "task/dump.h"
#include "task/name.h"

#include <bide/debug.h>
#include <bide/detail/frame.h>

static void print_slow_poll(bide_duration took, void *ctx)
{
    (void)ctx;
    flockfile(stderr);
    (void)fprintf(stderr, "bide: a poll took %.3f ms\n", (double)took.ns / 1e6);
    bide_current_task_dump(stderr);
    funlockfile(stderr);
}

void bide_executor_on_slow_poll(bide_executor *executor, bide_duration limit,
                                void (*hook)(bide_duration took, void *ctx), void *ctx)
{
    if (!executor)
        bide_panic("bide_executor_on_slow_poll needs an executor");
    executor->on_slow_poll = limit.ns == INT64_MAX ? NULL : hook ? hook : print_slow_poll;
    executor->on_slow_poll_ctx = ctx;
    executor->slow_poll = limit;
}

/* Other futures need not be able to describe themselves once they are ready. */
static bool describes_itself_when_ready(const bide_future *future)
{
    return bide__named_of(future) ||
           bide__vtable_of(future)->describe == bide_detail_frame_describe;
}

void bide__report_if_slow(int64_t start)
{
    bide_duration took = {bide__real_now() - start};
    const bide_executor *executor = bide__here.executor;
    bide__here.recover = NULL; /* the job may have its result, so no panic may end it */
    if (executor->on_slow_poll && took.ns >= executor->slow_poll.ns)
        executor->on_slow_poll(took, executor->on_slow_poll_ctx);
}

bide_status bide__poll_timed(bide_future *root, bide_context *cx, bide_result *out)
{
    int64_t start = bide__real_now();
    bide_status status = bide__poll_root(root, cx, out);
    if (status == BIDE_READY && !describes_itself_when_ready(root))
        bide__here.root = NULL;
    bide__report_if_slow(start);
    return status;
}
