/* Reading a stream into the user's buffers. */
#include "io/stream.h"

struct read {
    bide__operation base;
    struct iovec rest; /* of the buffer */
    size_t moved;
};

static int try_read(void *operation, int fd)
{
    (void)fd;
    struct read *self = operation;
    return bide__stream_read((bide_stream *)self->base.source, &self->rest, 1, &self->moved);
}

static bide_status poll_read(void *future, bide_context *cx, bide_result *out)
{
    struct read *self = future;
    int step = bide__operation_run(&self->base, cx, out);
    return step == BIDE__DONE ? bide_result_set_value(out, size_t, self->moved)
                              : bide__operation_status(step);
}

BIDE_FUTURE(size_t) bide_read(bide_stream *stream, void *buf, size_t size)
{
    static const bide__operation_kind kind = {
        BIDE__OPERATION(struct read, poll_read, bide__operation_drop), .verb = "read from",
        .direction = BIDE__CAN_READ, .try = try_read};
    if (size == 0)
        return bide_failed(size_t,
                           bide__error(BIDE_ERR_INVALID, "bide_read has no room to read into"));
    void *refusal = bide__refuse_buffer(buf, size, "the buffer of bide_read");
    return refusal ? refusal
                   : bide__operation_new(&kind, stream, &(struct read){.rest = {buf, size}});
}

static int try_read_exact(void *operation, int fd)
{
    struct read *self = operation;
    if (self->rest.iov_len == 0)
        return BIDE__DONE;
    int number = try_read(self, fd);
    bide__iovec_advance(&self->rest, self->moved);
    return number == 0 && self->moved > 0 && self->rest.iov_len > 0 ? BIDE__MORE : number;
}

static bide_status poll_read_exact(void *future, bide_context *cx, bide_result *out)
{
    struct read *self = future;
    int step = bide__operation_run(&self->base, cx, out);
    if (step != BIDE__DONE)
        return bide__operation_status(step);
    if (self->rest.iov_len > 0)
        return bide__operation_fail(&self->base, out, BIDE_ERR_END, "the input ended too soon");
    return bide__set_unit_or_error(out, NULL);
}

BIDE_FUTURE(bide_unit) bide_read_exact(bide_stream *stream, void *buf, size_t size)
{
    static const bide__operation_kind kind = {
        BIDE__OPERATION(struct read, poll_read_exact, bide__operation_drop), .verb = "read from",
        .direction = BIDE__CAN_READ, .try = try_read_exact};
    void *refusal = bide__refuse_buffer(buf, size, "the buffer of bide_read_exact");
    return refusal ? refusal
                   : bide__operation_new(&kind, stream, &(struct read){.rest = {buf, size}});
}
