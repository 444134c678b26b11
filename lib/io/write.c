/* Writing the user's buffers to a stream. */
#include "io/stream.h"

struct write {
    bide__operation base;
    struct iovec rest; /* of the buffer */
    size_t moved;
};

static int try_write(void *operation, int fd)
{
    (void)fd;
    struct write *self = operation;
    if (self->rest.iov_len == 0)
        return BIDE__DONE;
    return bide__stream_send((bide_stream *)self->base.source, &self->rest, 1, &self->moved);
}

static bide_status poll_write(void *future, bide_context *cx, bide_result *out)
{
    struct write *self = future;
    int step = bide__operation_run(&self->base, cx, out);
    return step == BIDE__DONE ? bide_result_set_value(out, size_t, self->moved)
                              : bide__operation_status(step);
}

static void *write_new(const bide__operation_kind *kind, bide_stream *stream, const void *buf,
                       size_t size, const char *what)
{
    void *refusal = bide__refuse_buffer(buf, size, what);
    return refusal
               ? refusal
               : bide__operation_new(kind, stream, &(struct write){.rest = {(void *)buf, size}});
}

BIDE_FUTURE(size_t) bide_write(bide_stream *stream, const void *buf, size_t size)
{
    static const bide__operation_kind kind = {
        BIDE__OPERATION(struct write, poll_write, bide__operation_drop), .verb = "write to",
        .direction = BIDE__CAN_WRITE, .try = try_write};
    return write_new(&kind, stream, buf, size, "the buffer of bide_write");
}

static int try_write_all(void *operation, int fd)
{
    struct write *self = operation;
    int number = try_write(self, fd);
    if (number || self->moved == self->rest.iov_len)
        return number;
    self->rest =
        (struct iovec){(char *)self->rest.iov_base + self->moved, self->rest.iov_len - self->moved};
    return BIDE__MORE;
}

BIDE_FUTURE(bide_unit) bide_write_all(bide_stream *stream, const void *buf, size_t size)
{
    static const bide__operation_kind kind = {
        BIDE__OPERATION(struct write, bide__operation_poll_unit, bide__operation_drop),
        .verb = "write to", .direction = BIDE__CAN_WRITE, .try = try_write_all};
    return write_new(&kind, stream, buf, size, "the buffer of bide_write_all");
}
