/* Byte streams.
 *
 * A stream serves one reader and one writer at a time, from any threads; a second gets
 * BIDE_ERR_BUSY. It binds to the reactor of the task that first uses it, and moves to another when
 * that one uses it while nobody waits. Without a reactor, operations fail with BIDE_ERR_NO_REACTOR.
 *
 * An operation borrows its buffer until its future is finished or dropped. A buffer on a
 * coroutine's C stack panics. Errors name the operation and the peer. Writes never raise SIGPIPE,
 * and descriptors are close-on-exec. */
#ifndef BIDE_STREAM_H
#define BIDE_STREAM_H

#include <bide/future.h>

BIDE__BEGIN_DECLS

/* One end of a connection. */
typedef struct bide_stream bide_stream;

/* Reads up to `size` bytes; 0 means that the peer has finished sending. A `size` of 0 gives
 * BIDE_ERR_INVALID, since its answer would look the same. Cancelling it loses no bytes. */
BIDE__MUST_USE BIDE_FUTURE(size_t) bide_read(bide_stream *stream, void *buf, size_t size);

/* Writes as much of `buf` as fits, at least one byte unless `size` is 0, and gives the count. If it
 * is cancelled, it has written nothing. */
BIDE__MUST_USE BIDE_FUTURE(size_t) bide_write(bide_stream *stream, const void *buf, size_t size);

/* Writes all of `buf`. If it is cancelled or fails, it may have written any first part. */
BIDE__MUST_USE BIDE_FUTURE(bide_unit) bide_write_all(bide_stream *stream, const void *buf,
                                                     size_t size);

/* Half-closes: the peer reads what was written, then the end. Reading goes on. */
BIDE__MUST_USE bide_error *bide_stream_close_write(bide_stream *stream);

/* The peer as errors name it, such as "127.0.0.1:4000". It lives as long as the stream. */
const char *bide_stream_name(const bide_stream *stream);

/* Closes the stream. Operations that were made before fail with BIDE_ERR_CLOSED, also in other
 * tasks. */
void bide_stream_drop(bide_stream *stream);

BIDE__END_DECLS

#endif
