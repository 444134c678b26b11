/* bide_echo and bide_swarm, as a user runs them. */
#include "demo.h"

#include <errno.h>
#include <signal.h>
#include <sys/resource.h>

typedef struct crowd {
    int port;
    size_t size, served;
    bide_event *all_served;
} crowd;

struct client {
    crowd *crowd;
    size_t id;
    bide_stream *server;
    char sent[600], got[600];
    size_t extra;
};

ASYNC(bide_unit, client)
{
    ASYNC_BEGIN;
    memset(self->sent, 'a' + (int)(self->id % 26), sizeof self->sent);
    snprintf(self->sent + 1, 32, "client %zu", self->id);
    AWAIT_INTO(self->server, bide_tcp_connect("127.0.0.1", self->crowd->port));
    AWAIT(bide_write_all(self->server, self->sent, 1));
    AWAIT(bide_read_exact(self->server, self->got, 1));
    if (++self->crowd->served == self->crowd->size)
        bide_event_set(self->crowd->all_served);
    AWAIT(bide_event_wait(self->crowd->all_served));

    /* The rest must come back although the half-close follows it at once. */
    AWAIT(bide_write_all(self->server, self->sent + 1, sizeof self->sent - 1));
    bide_error_drop(bide_stream_close_write(self->server));
    AWAIT(bide_read_exact(self->server, self->got + 1, sizeof self->got - 1));
    if (memcmp(self->sent, self->got, sizeof self->sent) != 0)
        ASYNC_FAIL(test_error(1));
    AWAIT_INTO(self->extra, bide_read(self->server, self->got, 1));
    if (self->extra > 0)
        ASYNC_FAIL(test_error(2));
    ASYNC_FINALLY;
    bide_stream_drop(self->server);
    ASYNC_END;
}

/* On a loop, then on a pool. */
TEST_EACH(ten_thousand_connections_at_once_get_every_byte_back, 2)
{
    crowd all = {.size = scaled(10000), .all_served = bide_event_new()};
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    ck_assert_msg(limit.rlim_max > all.size + 64, "this needs a higher hard limit of descriptors");
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
    bide_executor *loop = bide_loop_new(NULL);
    demo echo = START_DEMO("bide_echo", "0", _i ? "2" : NULL);
    expect_line(loop, &echo, "listening on 127.0.0.1:");
    all.port = (int)strtol(strchr(echo.line, ':') + 1, NULL, 10);

    BIDE_GROUP(bide_unit) clients = bide_group_new(bide_unit, NULL);
    for (size_t id = 0; id < all.size; id++) {
        ASSERT_OK(bide_group_spawn(clients, loop, ASYNC_CALL(client, .crowd = &all, .id = id)));
        /* A call that finds the listener's queue full would wait a second to try again. */
        while (id % 500 == 0 && all.served < id) {
            ASSERT_ERROR(bide_group_try_next(clients, NULL), BIDE_ERR_WOULD_BLOCK);
            ASSERT_OK(RUN(loop, bide_sleep(BIDE_MS(1)), NULL));
        }
    }
    for (size_t id = 0; id < all.size; id++)
        ASSERT_OK(RUN(loop, bide_group_next(clients), NULL));
    bide_group_drop(clients);
    bide_event_drop(all.all_served);

    ASSERT_OK(bide_process_kill(echo.process, SIGTERM));
    ASSERT_ERROR(RUN(loop, bide_read_line(echo.output, echo.line, sizeof echo.line), NULL),
                 BIDE_ERR_END);
    expect_exit(loop, &echo, 0);
    bide_executor_drop(loop);
    setrlimit(RLIMIT_NOFILE, &limit);
}

TEST(bad_arguments_and_a_taken_port_are_explained)
{
    expect_refusal("bide_echo", NULL, NULL, "usage", 2);
    expect_refusal("bide_echo", "80x", NULL, "PORT must be a number from 0 to 65535, not '80x'", 2);
    expect_refusal("bide_echo", "65536", NULL, "PORT", 2);
    expect_refusal("bide_echo", "0", "0", "THREADS", 2);
    expect_refusal("bide_swarm", "1", NULL, "takes no arguments", 2);

    bide_listener *listener;
    char port[16];
    ASSERT_OK(bide_tcp_listen("127.0.0.1", 0, &listener));
    snprintf(port, sizeof port, "%d", bide_listener_port(listener));
    expect_refusal("bide_echo", port, NULL, strerror(EADDRINUSE), 1);
    bide_listener_drop(listener);
}

TEST(the_swarm_ends_by_itself_under_the_usual_soft_limit)
{
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){1024, limit.rlim_max});
    demo swarm = START_DEMO("bide_swarm");
    setrlimit(RLIMIT_NOFILE, &limit);
    bide_executor *loop = bide_loop_new(NULL);
    expect_line(loop, &swarm, "1000 clients were connected at once");
    expect_line(loop, &swarm, "10240000 bytes came back");
    expect_line(loop, &swarm, "timeout");
    expect_exit(loop, &swarm, 0);
    bide_executor_drop(loop);
}
