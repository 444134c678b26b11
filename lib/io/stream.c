/* A stream's life, and the system calls that move its bytes. */
#include "io/stream.h"

#include <limits.h>
#include <signal.h>
#include <unistd.h>

static void finish(bide__source *source)
{
    bide__read_ahead *ahead = &((bide_stream *)source)->ahead;
    if (ahead->bytes)
        bide__free(ahead->bytes, ahead->capacity, 1);
}

bide_stream *bide__stream_new(int fd, bide__stream_kind kind, const char *name)
{
    bide_stream *self = bide__source_new(sizeof *self, fd, name);
    if (self) {
        self->source.finish = finish;
        self->kind = kind;
    }
    return self;
}

BIDE_DESTRUCTOR(drop_stream, bide_stream *, stream)
{
    bide_stream_drop(stream);
}

bide_status bide__stream_give(bide_result *out, bide_stream *stream)
{
    return bide_result_set_owned(out, bide_stream *, stream, drop_stream);
}

/* Returns 0 if a call on the blocking descriptor `fd` would not wait. */
static int ask_poll(int fd, short flags)
{
    int found = poll(&(struct pollfd){.fd = fd, .events = flags}, 1, 0);
    return found < 0 ? errno : found ? 0 : EAGAIN;
}

static struct msghdr message_of(const struct iovec *parts, size_t count)
{
    struct msghdr message = {.msg_iov = (struct iovec *)parts};
    message.msg_iovlen = (__typeof__(message.msg_iovlen))count;
    return message;
}

int bide__stream_receive(bide_stream *self, const struct iovec *parts, size_t count, size_t *moved)
{
    int fd = self->source.fd;
    if (self->kind > BIDE__SOCKET) {
        *moved = 0;
        int number = self->kind == BIDE__BLOCKING ? ask_poll(fd, POLLIN) : 0;
        return number ? number : bide__io_outcome(readv(fd, parts, (int)count), moved);
    }
    if (count == 1)
        return bide__socket_receive(self, *parts, moved);
    struct msghdr message = message_of(parts, count);
    return bide__io_outcome(recvmsg(fd, &message, MSG_DONTWAIT), moved);
}

int bide__stream_read(bide_stream *self, const struct iovec *parts, size_t count, size_t *moved)
{
    bide__read_ahead *ahead = &self->ahead;
    ahead->is_skipping = false;
    if (ahead->end == 0)
        return bide__stream_receive(self, parts, count, moved);
    *moved = 0;
    for (size_t i = 0; i < count && ahead->end > 0; i++) {
        size_t held = ahead->end - ahead->start;
        size_t size = held < parts[i].iov_len ? held : parts[i].iov_len;
        memcpy(parts[i].iov_base, ahead->bytes + ahead->start, size);
        bide__stream_consume(self, size);
        *moved += size;
    }
    return 0;
}

/* Only sockets have MSG_NOSIGNAL. Elsewhere the signal is held back, and then taken away. */
static int write_quietly(int fd, const struct iovec *parts, size_t count, size_t *moved)
{
    sigset_t broken_pipe;
    sigset_t before;
    sigset_t pending;
    sigemptyset(&broken_pipe);
    sigaddset(&broken_pipe, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &broken_pipe, &before);
    bool was_pending = sigismember(&before, SIGPIPE) && sigpending(&pending) == 0 &&
                       sigismember(&pending, SIGPIPE);

    int number = bide__io_outcome(writev(fd, parts, (int)count), moved);
    if (number == EPIPE && !was_pending)
        while (sigtimedwait(&broken_pipe, NULL, &(struct timespec){0}) < 0 && errno == EINTR)
            continue;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return number;
}

int bide__stream_send(bide_stream *self, const struct iovec *parts, size_t count, size_t *moved)
{
    int fd = self->source.fd;
    if (self->kind == BIDE__PIPE)
        return write_quietly(fd, parts, count, moved);
    if (self->kind == BIDE__BLOCKING) {
        /* A writable pipe has room for this much, and promises no more. */
        struct iovec part = {parts->iov_base,
                             parts->iov_len < PIPE_BUF ? parts->iov_len : PIPE_BUF};
        *moved = 0;
        int number = ask_poll(fd, POLLOUT);
        return number ? number : write_quietly(fd, &part, 1, moved);
    }
    struct msghdr message = message_of(parts, count);
    return bide__io_outcome(sendmsg(fd, &message, BIDE__SEND_FLAGS), moved);
}

static int shut_writing(int fd, void *unused)
{
    (void)unused;
    return shutdown(fd, SHUT_WR);
}

bide_error *bide_stream_close_write(bide_stream *self)
{
    return bide__source_call((bide__source *)self, "half-close", shut_writing, NULL);
}

const char *bide_stream_name(const bide_stream *self)
{
    return self ? self->source.name : "no stream";
}

int bide_stream_fd(const bide_stream *self)
{
    return self ? self->source.fd : -1;
}

void bide_stream_drop(bide_stream *self)
{
    bide__source_drop((bide__source *)self);
}
