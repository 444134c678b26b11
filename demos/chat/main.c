/* A chat server on 127.0.0.1, with rooms, idle timeouts and a graceful shutdown.
 *
 *     bide_chat [PORT [IDLE_SECONDS [DRAIN_SECONDS]]]     by default a free port, 300 and 2
 *     nc 127.0.0.1 PORT
 *
 * A client sends /nick NAME, /join ROOM, /leave, /who, /quit, or text for its room. Each line gets
 * one reply. The server's lines start with "*" for news, "!" for trouble and "<nick>" for text.
 *
 * At SIGINT or SIGTERM it tells the clients, gives them DRAIN_SECONDS to read what is left, and
 * exits with 0. A second signal ends that wait. */
#include "session.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

struct accept_clients {
    struct chat *chat;
    bide_listener *listener;
    bide_semaphore *seats;
    BIDE_GROUP(bide_unit) sessions;
    bide_guard seat;
    bide_stream *peer;
};

/* Runs until it is cancelled. Takes over `listener`, so that latecomers are then refused. */
ASYNC(bide_unit, accept_clients)
{
    ASYNC_BEGIN;
    for (;;) {
        AWAIT(bide_semaphore_acquire(self->seats, 1, &self->seat));
        AWAIT_TRY_INTO(self->peer, bide_accept(self->listener));
        if (ASYNC_ERROR) { /* out of descriptors, say: the next accept pauses by itself */
            fprintf(stderr, "bide_chat: %s\n", bide_error_message(ASYNC_ERROR));
            bide_guard_release(&self->seat);
            continue;
        }
        ASYNC_CHECK(
            bide_group_spawn(self->sessions, bide_current_executor(),
                             chat_session(self->chat, self->peer, bide_guard_take(&self->seat))));
    }
    ASYNC_FINALLY;
    bide_guard_release(&self->seat);
    bide_listener_drop(self->listener);
    ASYNC_END;
}

struct serve {
    struct chat *chat;
    int port;
    bide_duration drain_limit;
    bide_signal *interrupt, *terminate;
    bide_listener *listener;
    bide_semaphore *seats;
    BIDE_GROUP(bide_unit) sessions;
};

static BIDE_FUTURE(size_t) next_signal(struct serve *server)
{
    return bide_select(bide_signal_wait(server->interrupt), bide_signal_wait(server->terminate));
}

ASYNC(bide_unit, serve)
{
    ASYNC_BEGIN;
    self->seats = bide_semaphore_new(MAX_CLIENTS);
    self->sessions = bide_group_new(bide_unit, &(bide_group_options){.discard_results = true});
    if (!self->seats || !self->sessions)
        ASYNC_FAIL(bide_error_from_errno(ENOMEM, "start"));
    ASYNC_CHECK(bide_signal_watch(SIGINT, &self->interrupt));
    ASYNC_CHECK(bide_signal_watch(SIGTERM, &self->terminate));
    ASYNC_CHECK(bide_tcp_listen("127.0.0.1", self->port, &self->listener));
    printf("listening on 127.0.0.1:%d\n", bide_listener_port(self->listener));
    fflush(stdout);

    AWAIT(
        bide_select(next_signal(self),
                    ASYNC_CALL(accept_clients, .chat = self->chat, .seats = self->seats,
                               .sessions = self->sessions, .listener = bide_move(self->listener))));

    bide_event_set(self->chat->closing);
    AWAIT(bide_select(bide_group_wait(self->sessions), bide_sleep(self->drain_limit),
                      next_signal(self)));
    printf("stopped; clients cut off: %zu\n", bide_group_count(self->sessions));
    AWAIT(bide_group_shutdown(self->sessions));

    ASYNC_FINALLY;
    bide_group_drop(self->sessions);
    bide_semaphore_drop(self->seats);
    bide_signal_drop(self->terminate);
    bide_signal_drop(self->interrupt);
    ASYNC_END;
}

/* Gets the error of a session, such as a reset connection. */
static void report(const bide_error *error, void *ctx)
{
    (void)ctx;
    fprintf(stderr, "bide_chat: %s\n", bide_error_message(error));
}

static bool parse(const char *what, const char *text, long least, long most, long *number)
{
    char *end;
    *number = strtol(text, &end, 10);
    if (end != text && *end == '\0' && *number >= least && *number <= most)
        return true;
    fprintf(stderr, "bide_chat: %s must be a number from %ld to %ld, not \"%s\"\n", what, least,
            most, text);
    return false;
}

int main(int argc, char **argv)
{
    long port = 0, idle = 300, drain = 2;
    if (argc > 4 || (argc > 1 && !parse("PORT", argv[1], 0, 65535, &port)) ||
        (argc > 2 && !parse("IDLE_SECONDS", argv[2], 1, 86400, &idle)) ||
        (argc > 3 && !parse("DRAIN_SECONDS", argv[3], 0, 86400, &drain))) {
        fputs("usage: bide_chat [PORT [IDLE_SECONDS [DRAIN_SECONDS]]]\n", stderr);
        return 2;
    }

    /* The sessions borrow `chat`, so it outlives their loop. */
    struct chat chat = {.idle_limit = BIDE_SEC(idle), .closing = bide_event_new()};
    bide_executor *loop = chat.closing ? bide_loop_new(NULL) : NULL;
    bide_error *error = loop ? NULL : bide_error_from_errno(errno, "start");
    if (!error) {
        bide_executor_on_error(loop, report, NULL);
        error = bide_block_on(
            loop,
            ASYNC_CALL(serve, .chat = &chat, .port = (int)port, .drain_limit = BIDE_SEC(drain)),
            NULL);
    }
    int status = error ? 1 : 0;
    if (error)
        report(error, NULL);
    bide_error_drop(error);
    bide_executor_drop(loop);
    bide_event_drop(chat.closing);
    return status;
}
