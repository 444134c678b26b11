#include "embed/host.h"

#include <bide/adapters/libevent.h>

static struct event_base *host;
static struct event *timer;

static void on_timer(evutil_socket_t fd, short what, void *ctx)
{
    (void)fd, (void)what, (void)ctx;
    host_timer_fired();
}

static void open_host(bide_executor *loop)
{
    host = event_base_new();
    timer = evtimer_new(host, on_timer, NULL);
    ASSERT_OK(bide_libevent_attach(loop, host));
}

static void start_timer(int ms)
{
    evtimer_add(timer, &((struct timeval){ms / 1000, (suseconds_t)(ms % 1000) * 1000}));
}

static void turn(void)
{
    event_base_loop(host, EVLOOP_ONCE);
}

static void run(void)
{
    ck_assert_int_eq(event_base_dispatch(host), 1);
}

static void close_own(void)
{
    event_free(timer);
    ck_assert_int_eq(event_base_get_num_events(host, EVENT_BASE_COUNT_ADDED), 0);
    event_base_free(host);
}

const test_host hosts[] = {{.open = open_host,
                            .start_timer = start_timer,
                            .turn = turn,
                            .run = run,
                            .counts_timer = true,
                            .close = close_own}};
const size_t host_count = 1;
