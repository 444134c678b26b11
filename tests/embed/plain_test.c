/* Hosts that are written by hand: poll(2), a semaphore, select(2), and epoll by level and by edge.
 */
#include "embed/host.h"

#include <semaphore.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <time.h>
#include <unistd.h>

static bide_executor *loop;
static int64_t timer_due = -1;

static void open_plain(bide_executor *embedded)
{
    loop = embedded;
}

static void close_plain(void)
{
    loop = NULL;
}

static void start_timer(int ms)
{
    timer_due = bide_now().ns + BIDE_MS(ms).ns;
}

/* The shorter of `ms` and the time to the host's own timer. */
static int limit(int ms)
{
    if (timer_due < 0)
        return ms;
    int64_t left = timer_due - bide_now().ns;
    int own = left > 0 ? (int)(left / 1000000 + 1) : 0;
    return ms < 0 || own < ms ? own : ms;
}

static void dispatch(bool has_work)
{
    if (has_work)
        bide_loop_tick(loop);
    if (timer_due >= 0 && timer_due <= bide_now().ns) {
        timer_due = -1;
        host_timer_fired();
    }
}

static void turn_poll(void)
{
    struct pollfd fds[512];
    size_t count = bide_loop_pollfds(loop, fds, COUNT_OF(fds));
    if (count > COUNT_OF(fds))
        ck_abort_msg("%zu descriptors", count);
    int ready = poll(fds, count, limit(bide_loop_timeout(loop)));
    dispatch(ready > 0 || bide_loop_timeout(loop) == 0);
}

static sem_t work;

static void post_work(void *ctx)
{
    sem_post(ctx);
}

static void destroy_work(void *ctx)
{
    sem_destroy(ctx);
}

static void open_blind(bide_executor *embedded)
{
    loop = embedded;
    sem_init(&work, 0, 0);
    ASSERT_OK(bide_loop_on_work(loop, post_work, &work, destroy_work));
}

static void turn_blind(void)
{
    int asked = bide_loop_timeout(loop);
    int ms = limit(asked < 0 ? 3600000 : asked);
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    int64_t ns = until.tv_nsec + BIDE_MS(ms).ns;
    until = (struct timespec){until.tv_sec + (time_t)(ns / 1000000000), (long)(ns % 1000000000)};
    dispatch(sem_timedwait(&work, &until) == 0 || ms == asked);
}

#ifndef POLL_REACTOR
static void turn_select(void)
{
    int fd = bide_loop_fd(loop);
    fd_set readable;
    FD_ZERO(&readable);
    FD_SET((unsigned)fd, &readable); /* musl's macro warns of an int */
    int ms = limit(-1);
    struct timeval wait = {ms / 1000, (suseconds_t)(ms % 1000) * 1000};
    dispatch(select(fd + 1, &readable, NULL, NULL, ms < 0 ? NULL : &wait) > 0);
}

static int epoll;

static void open_epoll(bide_executor *embedded, uint32_t mode)
{
    loop = embedded;
    epoll = epoll_create1(0);
    struct epoll_event wanted = {.events = EPOLLIN | mode};
    ck_assert_int_eq(epoll_ctl(epoll, EPOLL_CTL_ADD, bide_loop_fd(loop), &wanted), 0);
}

static void open_level(bide_executor *embedded)
{
    open_epoll(embedded, 0);
}

static void open_edge(bide_executor *embedded)
{
    open_epoll(embedded, EPOLLET);
}

static void turn_epoll(void)
{
    struct epoll_event event;
    dispatch(epoll_wait(epoll, &event, 1, limit(-1)) > 0);
}

static void close_epoll(void)
{
    close(epoll);
}
#endif

const test_host hosts[] = {
    {.open = open_plain, .start_timer = start_timer, .turn = turn_poll, .close = close_plain},
    {.open = open_blind,
     .start_timer = start_timer,
     .turn = turn_blind,
     .close = close_plain,
     .is_blind = true},
#ifndef POLL_REACTOR
    {.open = open_plain, .start_timer = start_timer, .turn = turn_select, .close = close_plain},
    {.open = open_level, .start_timer = start_timer, .turn = turn_epoll, .close = close_epoll},
    {.open = open_edge, .start_timer = start_timer, .turn = turn_epoll, .close = close_epoll},
#endif
};
const size_t host_count = COUNT_OF(hosts);
