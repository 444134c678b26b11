/* A keep-alive HTTP server that gives every request the same reply. */
#include "bench.h"

#define REPLY "HTTP/1.1 200 OK\r\nContent-Length: 13\r\n\r\nHello, World!"
enum { REPLY_SIZE = sizeof REPLY - 1, READ_SIZE = 1024, BLANK_LINE = 0x0D0A0D0A };

/* As many replies, back to back, as one read can ask for. */
static char replies[READ_SIZE / 4 * REPLY_SIZE];

/* How many requests end in `data`. `tail` keeps a connection's last four bytes. */
static size_t count_requests(uint32_t *tail, const char *data, size_t size)
{
    size_t requests = 0;
    uint32_t last = *tail;
    for (size_t i = 0; i < size; i++) {
        last = last << 8 | (uint8_t)data[i];
        if (last == BLANK_LINE) {
            requests++;
            last = 0;
        }
    }
    *tail = last;
    return requests;
}

struct connection {
    bide_stream *peer;
    size_t size;
    uint32_t tail;
    char request[READ_SIZE];
};

ASYNC(bide_unit, connection)
{
    ASYNC_BEGIN;
    do {
        AWAIT_TRY_INTO(self->size, bide_read(self->peer, self->request, READ_SIZE));
        if (ASYNC_ERROR || self->size == 0)
            break;
        AWAIT_TRY(
            bide_write_all(self->peer, replies,
                           count_requests(&self->tail, self->request, self->size) * REPLY_SIZE));
    } while (!ASYNC_ERROR);
    ASYNC_FINALLY;
    bide_stream_drop(self->peer);
    ASYNC_END;
}

struct server {
    bide_listener *listener;
    bide_stream *peer;
};

ASYNC(bide_unit, server)
{
    ASYNC_BEGIN;
    for (;;) {
        AWAIT_INTO(self->peer, bide_accept(self->listener));
        bide_spawn_detached(bide_current_executor(), ASYNC_CALL(connection, .peer = self->peer));
    }
    ASYNC_FINALLY;
    bide_listener_drop(self->listener);
    ASYNC_END;
}

void serve_http(int port)
{
    for (size_t at = 0; at < sizeof replies; at += REPLY_SIZE)
        memcpy(replies + at, REPLY, REPLY_SIZE);
    bide_listener *listener = NULL;
    require_ok(bide_tcp_listen("127.0.0.1", port, &listener));
    bide_executor *loop = new_loop();
    require_ok(bide_block_on(loop, ASYNC_CALL(server, .listener = listener), NULL));
    bide_executor_drop(loop);
}
