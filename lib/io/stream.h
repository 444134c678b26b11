/* The inside of a stream, and its system calls. */
#ifndef BIDE_IO_STREAM_H
#define BIDE_IO_STREAM_H

#include "io/operation.h"

#include <bide/stream.h>

#include <sys/uio.h>

typedef enum bide__stream_kind {
    BIDE__TCP,     /* a socket on which a short read means that nothing is left */
    BIDE__SOCKET,  /* any other socket */
    BIDE__PIPE,    /* anything else that is non-blocking */
    BIDE__BLOCKING /* the rest: other processes may share its flags, so each call asks poll first */
} bide__stream_kind;

/* What a line read has taken from the system and not yet given out. It belongs to whoever holds the
 * claim to read. */
typedef struct bide__read_ahead {
    char *bytes;
    size_t capacity;
    size_t start, end;
    bool is_skipping; /* the rest of a line that was too long is still to come */
} bide__read_ahead;

struct bide_stream {
    bide__source source;
    bide__stream_kind kind;
    bide__read_ahead ahead;
};

/* Takes `fd` over, and copies `name`. NULL without memory. */
bide_stream *bide__stream_new(int fd, bide__stream_kind kind, const char *name);

/* Sets `out` to a stream that is closed if it reaches nobody. */
bide_status bide__stream_give(bide_result *out, bide_stream *stream);

/* One system call each, with the lock held. They store how many bytes moved, and return 0 or an
 * errno value. */
int bide__stream_receive(bide_stream *stream, const struct iovec *parts, size_t count,
                         size_t *moved);
int bide__stream_send(bide_stream *stream, const struct iovec *parts, size_t count, size_t *moved);

/* Like bide__stream_receive, but what was read ahead comes first. */
int bide__stream_read(bide_stream *stream, const struct iovec *parts, size_t count, size_t *moved);

/* Takes `count` bytes off the front of a buffer. */
static inline void bide__iovec_advance(struct iovec *part, size_t count)
{
    part->iov_base = (char *)part->iov_base + count;
    part->iov_len -= count;
}

/* Marks `count` bytes of the read-ahead as given out, with the lock held. */
static inline void bide__stream_consume(bide_stream *stream, size_t count)
{
    bide__read_ahead *ahead = &stream->ahead;
    ahead->start += count;
    if (ahead->start == ahead->end) {
        ahead->start = ahead->end = 0;
        stream->source.state &= ~(unsigned)BIDE__BUFFERED;
    }
}

/* Panics for a buffer on the C stack. Returns a failed future for a NULL one with a size. */
void *bide__refuse_buffer(const void *buf, size_t size, const char *what);

#endif
