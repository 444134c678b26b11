#include "embed/host.h"

#undef bide_loop_tick

size_t tick_count;
static const test_host *host;
static bide_executor *embedded;
static void (*pending_callback)(void);
static bool is_pending;

bide_error *counted_tick(bide_executor *loop)
{
    tick_count++;
    return bide_loop_tick(loop);
}

bide_executor *open_in_host(int index)
{
    embedded = bide_loop_new(NULL);
    ck_assert_ptr_nonnull(embedded);
    host = &hosts[index];
    host->open(embedded);
    return embedded;
}

void close_host(bide_executor *loop)
{
    bide_executor_drop(loop);
    host->close();
}

void call_later(int ms, void (*callback)(void))
{
    pending_callback = callback;
    is_pending = true;
    host->start_timer(ms);
}

void host_timer_fired(void)
{
    is_pending = false;
    if (pending_callback)
        pending_callback();
}

void turn_until_called(void)
{
    while (is_pending)
        host->turn();
}

void run_host(void)
{
    do {
        if (!host->counts_timer)
            turn_until_called();
        if (host->run)
            host->run();
        while (!host->run && bide_loop_is_alive(embedded))
            host->turn();
    } while (is_pending && !host->counts_timer);
    ck_assert(!is_pending);
}
