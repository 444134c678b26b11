/* One client, and its connection upstream. */
#include "relay.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

enum { BUFFER_SIZE = 32 * 1024 };

typedef struct side {
    const char *name;
    bide_stream *stream;
} side;

/* Copies one direction, and then passes the half-close on. */
struct pump {
    const side *from, *to;
    bide_instant *last_progress;
    char *buffer; /* not in the frame, which is zeroed: a quiet connection touches little of it */
    size_t filled, sent, n;
};

static bide_error *blame(const side *culprit, bide_error *error)
{
    return bide_error_wrap(error, "%s failed", culprit->name);
}

ASYNC(bide_unit, pump)
{
    ASYNC_BEGIN;
    self->buffer = malloc(BUFFER_SIZE);
    if (!self->buffer)
        ASYNC_FAIL(bide_error_from_errno(ENOMEM, "no buffer"));
    do {
        AWAIT_TRY_INTO(self->filled, bide_read(self->from->stream, self->buffer, BUFFER_SIZE));
        if (ASYNC_ERROR)
            ASYNC_FAIL(blame(self->from, ASYNC_TAKE_ERROR()));
        /* Not bide_write_all: a reader that is slow is not idle. */
        for (self->sent = 0;; self->sent += self->n) {
            *self->last_progress = bide_now();
            if (self->sent == self->filled)
                break;
            AWAIT_TRY_INTO(self->n, bide_write(self->to->stream, self->buffer + self->sent,
                                               self->filled - self->sent));
            if (ASYNC_ERROR)
                ASYNC_FAIL(blame(self->to, ASYNC_TAKE_ERROR()));
        }
    } while (self->filled > 0);
    {
        bide_error *error = bide_stream_close_write(self->to->stream);
        if (error)
            ASYNC_FAIL(blame(self->to, error));
    }
    ASYNC_FINALLY;
    free(self->buffer);
    ASYNC_END;
}

/* Fails once neither direction has moved for `limit`. Traffic does not touch its timer. */
struct watchdog {
    const bide_instant *last_progress;
    bide_duration limit;
};

ASYNC(bide_unit, watchdog)
{
    ASYNC_BEGIN;
    while (bide_instant_since(bide_now(), *self->last_progress).ns < self->limit.ns)
        AWAIT(bide_sleep_until(bide_instant_add(*self->last_progress, self->limit)));
    ASYNC_FAIL(bide_error_new(&bide_own_domain, BIDE_ERR_ELAPSED, "both sides idle for %g s",
                              (double)self->limit.ns / 1e9));
    ASYNC_END;
}

/* After a failure the peer gets a reset, so that it cannot take a cut-off stream for a whole one.
 */
static void hang_up(bide_stream *stream, bool has_failed)
{
    if (stream && has_failed)
        bide_error_drop(bide_socket_set(bide_stream_fd(stream), BIDE_SOCKET_RESET_ON_CLOSE, 1));
    bide_stream_drop(stream);
}

struct session {
    const settings *config;
    side client, upstream;
    bide_guard slot;
    bide_instant last_progress;
};

static BIDE_FUTURE(bide_stream *) connect_upstream(const settings *config)
{
    const endpoint *upstream = &config->upstream;
    return bide_annotate(
        bide_timeout(config->connect_timeout, bide_tcp_connect(upstream->host, upstream->port)),
        "upstream failed");
}

static BIDE_FUTURE(bide_unit) start_pump(struct session *session, const side *from, const side *to)
{
    return ASYNC_CALL(pump, .from = from, .to = to, .last_progress = &session->last_progress);
}

ASYNC(bide_unit, session)
{
    ASYNC_BEGIN;
    AWAIT_INTO(self->upstream.stream, connect_upstream(self->config));
    self->last_progress = bide_now();
    AWAIT(bide_select(bide_try_join(start_pump(self, &self->client, &self->upstream),
                                    start_pump(self, &self->upstream, &self->client)),
                      ASYNC_CALL(watchdog, .last_progress = &self->last_progress,
                                 .limit = self->config->idle_timeout)));
    ASYNC_FINALLY;
    hang_up(self->client.stream, ASYNC_ERROR != NULL);
    hang_up(self->upstream.stream, ASYNC_ERROR != NULL);
    bide_guard_release(&self->slot);
    ASYNC_END;
}

BIDE_FUTURE(bide_unit) relay_client(const settings *config, bide_stream *client, bide_guard slot)
{
    /* Without memory the call below drops the stream, and its name with it. */
    char name[80];
    (void)snprintf(name, sizeof name, "%s", bide_stream_name(client));
    return bide_annotate(ASYNC_CALL(session, .config = config, .client = {"client", client},
                                    .upstream = {.name = "upstream"}, .slot = slot),
                         "%s", name);
}
