/* Writing the user's buffers to a stream. */
#include "io/stream.h"

#include <stdarg.h>
#include <stdio.h>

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
    bide__iovec_advance(&self->rest, self->moved);
    return BIDE__MORE;
}

BIDE_FUTURE(bide_unit) bide_write_all(bide_stream *stream, const void *buf, size_t size)
{
    static const bide__operation_kind kind = {
        BIDE__OPERATION(struct write, bide__operation_poll_unit, bide__operation_drop),
        .verb = "write to", .direction = BIDE__CAN_WRITE, .try = try_write_all};
    return write_new(&kind, stream, buf, size, "the buffer of bide_write_all");
}

struct write_text {
    struct write base;
    char *text;
    size_t size; /* with the NUL */
};

static void drop_write_text(void *future)
{
    struct write_text *self = future;
    bide__operation_drop(self);
    bide__free(self->text, self->size, 1);
}

BIDE_FUTURE(bide_unit) bide_write_format(bide_stream *stream, const char *format, ...)
{
    static const bide__operation_kind kind = {
        BIDE__OPERATION(struct write_text, bide__operation_poll_unit, drop_write_text),
        .verb = "write to", .direction = BIDE__CAN_WRITE, .try = try_write_all};
    if (!stream)
        return (void *)&bide__null_future;
    char brief[512]; /* spares most texts a second formatting */
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(brief, sizeof brief, format, arguments);
    va_end(arguments);
    if (length < 0)
        return bide_failed(bide_unit,
                           bide_error_from_errno(errno, "format text for %s", stream->source.name));

    size_t size = (size_t)length + 1;
    char *text = bide__allocate(size, 1);
    if (!text)
        return (void *)&bide__no_memory_future;
    if (size <= sizeof brief) {
        memcpy(text, brief, size);
    } else {
        va_start(arguments, format);
        (void)vsnprintf(text, size, format, arguments);
        va_end(arguments);
    }
    return bide__operation_new(&kind, stream,
                               &(struct write_text){{.rest = {text, size - 1}}, text, size});
}
