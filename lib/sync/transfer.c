/* Sending and receiving.
 *
 * An operation takes no count on its channel when it is made, which would cost as much as the
 * transfer itself. It becomes a holder only if it has to wait, under the lock that it holds anyway.
 */
#include "core/future.h"
#include "sync/channel.h"

/* Adds a segment for a sender that has a permit. It unlocks meanwhile, so anything may change. */
static BIDE__COLD bide_error *grow(bide__channel *channel)
{
    bide_error *error = NULL;
    channel->monitor.holders++;
    while (!error && bide__backlog_needs_segment(&channel->backlog)) {
        size_t previous = channel->backlog.last->capacity;
        bide__monitor_unlock(&channel->monitor);
        bide__segment *segment = bide__segment_new(&channel->type, previous, channel->capacity);
        bide__monitor_lock(&channel->monitor);

        if (segment && !bide__channel_is_closed(channel) &&
            bide__backlog_needs_segment(&channel->backlog)) {
            bide__backlog_extend(&channel->backlog, segment);
        } else if (segment) {
            bide__monitor_unlock(&channel->monitor);
            bide__segment_drop(segment, &channel->type);
            bide__monitor_lock(&channel->monitor);
        } else {
            error = &bide__no_memory;
        }
        if (bide__channel_is_closed(channel))
            error = &bide__channel_closed;
    }
    channel->monitor.holders--;
    return error;
}

/* Ends a send's locked section: puts the item in if the verdict allows, and unlocks. */
static inline bide_error *put(bide__channel *channel, bide__verdict verdict, const void *item)
{
    BIDE__STATIC_ERROR(full, BIDE_ERR_WOULD_BLOCK, "the channel is full");

    bide_error *error = NULL;
    if (BIDE__UNLIKELY(verdict != BIDE__GRANTED)) {
        error = verdict == BIDE__UNDECIDED ? &full : &bide__channel_closed;
    } else if (BIDE__UNLIKELY(bide__backlog_needs_segment(&channel->backlog)) &&
               (error = grow(channel))) {
        bide__give(&channel->monitor, &channel->room, 1);
    } else {
        bide__backlog_push(&channel->backlog, item, channel->type.size);
        channel->count++;
        bide__give(&channel->monitor, &channel->items, 1);
    }
    bide__monitor_unlock(&channel->monitor);
    return error;
}

/* Ends a receive's locked section: takes an item out if the verdict allows, and unlocks. */
static inline bide_error *take(bide__channel *channel, bide__verdict verdict, void *item)
{
    BIDE__STATIC_ERROR(empty, BIDE_ERR_WOULD_BLOCK, "the channel is empty");

    if (verdict != BIDE__GRANTED) {
        bide__monitor_unlock(&channel->monitor);
        return verdict == BIDE__UNDECIDED ? &empty : &bide__channel_closed;
    }
    bide__segment *used_up = bide__backlog_pop(&channel->backlog, item, channel->type.size);
    bide__give(&channel->monitor, &channel->room, 1);
    if (--channel->count == 0 && BIDE__UNLIKELY(bide__channel_is_closed(channel)))
        bide__settle(&channel->monitor, &channel->items, BIDE__REFUSED);
    if (BIDE__UNLIKELY(used_up)) {
        bide__item_type type = channel->type;
        bide__monitor_unlock(&channel->monitor);
        bide__segment_drop(used_up, &type);
    } else {
        bide__monitor_unlock(&channel->monitor);
    }
    return NULL;
}

bide_error *bide_detail_try_send_from(bide__channel *channel, const void *item)
{
    if (!channel || !item)
        return &bide__null_handle;
    bide__monitor_lock(&channel->monitor);
    return put(channel, bide__try_wait(&channel->room, 1), item);
}

bide_error *bide_detail_try_send(bide__channel *channel, void *item)
{
    bide__destructor destroy = channel ? channel->type.destroy : NULL;
    bide_error *error = bide_detail_try_send_from(channel, item);
    if (error)
        bide__destroy_value(item, destroy);
    return error;
}

bide_error *bide_detail_try_receive(bide__channel *channel, void *out)
{
    if (!channel || !out)
        return &bide__null_handle;
    bide__monitor_lock(&channel->monitor);
    return take(channel, bide__try_wait(&channel->items, 1), out);
}

/* A send or a receive. A place for one item follows, at its own alignment. */
struct transfer {
    bide_future base;
    bide__channel *channel;
    bide__waiter waiter;
    const void *source;   /* the item to send */
    bide__item_type type; /* a send has a destructor only while it owns its item */
};

static size_t transfer_align(const bide__item_type *type)
{
    return bide__max_size(type->align, _Alignof(struct transfer));
}

static size_t place_offset(const bide__item_type *type)
{
    return bide__align_up(sizeof(struct transfer), type->align);
}

static void *place_of(struct transfer *self)
{
    return (char *)self + place_offset(&self->type);
}

static inline struct transfer *transfer_new(const bide_future_vtable *vtable,
                                            bide__channel *channel)
{
    const bide__item_type *type = &channel->type;
    struct transfer *self = bide__allocate(place_offset(type) + type->size, transfer_align(type));
    if (self) {
        self->base.bide__vtable = vtable;
        self->channel = channel;
        self->waiter = (bide__waiter){.permits = 1};
        self->type = *type;
    }
    return self;
}

static inline void transfer_free(struct transfer *self)
{
    bide__free(self, place_offset(&self->type) + self->type.size, transfer_align(&self->type));
}

static bide_status poll_send(void *future, bide_context *cx, bide_result *out)
{
    struct transfer *self = future;
    bide__channel *channel = self->channel;
    bide__monitor_lock(&channel->monitor);
    bide__verdict verdict = bide__wait(&channel->monitor, &channel->room, &self->waiter, cx);
    bide_error *error = put(channel, verdict, self->source);
    if (verdict == BIDE__UNDECIDED)
        return BIDE_PENDING;
    if (!error)
        self->type.destroy = NULL;
    return bide__set_unit_or_error(out, error);
}

static void drop_send(void *future)
{
    struct transfer *self = future;
    bide__waiter_drop(&self->channel->monitor, &self->channel->room, &self->waiter);
    bide__destroy_value(place_of(self), self->type.destroy);
    transfer_free(self);
}

static void describe_send(const void *future, bide_trace *trace)
{
    bide_trace_note(trace, "send to channel %p",
                    (void *)((const struct transfer *)future)->channel);
}

static const bide_future_vtable send_vtable = {BIDE__OWN_LAYOUT, .poll = poll_send,
                                               .drop = drop_send, .describe = describe_send};

BIDE_FUTURE(bide_unit) bide_detail_send(bide__channel *channel, void *item)
{
    if (!channel)
        return (void *)&bide__null_future;
    struct transfer *self = transfer_new(&send_vtable, channel);
    if (!self) {
        bide__destroy_value(item, channel->type.destroy);
        return (void *)&bide__no_memory_future;
    }
    self->source = place_of(self);
    bide__copy_item(place_of(self), item, self->type.size);
    return (void *)self;
}

BIDE_FUTURE(bide_unit) bide_detail_send_from(bide__channel *channel, const void *item)
{
    if (!channel || !item)
        return (void *)&bide__null_future;
    bide__refuse_stack(item, "the item of bide_send_from", NULL);
    struct transfer *self = transfer_new(&send_vtable, channel);
    if (!self)
        return (void *)&bide__no_memory_future;
    self->source = item;
    self->type.destroy = NULL;
    return (void *)self;
}

static bide_status poll_receive(void *future, bide_context *cx, bide_result *out)
{
    struct transfer *self = future;
    bide__channel *channel = self->channel;
    /* The item goes straight to its destination. One that nobody wants must first leave the lock.
     */
    bool wanted = out->bide__place && out->bide__size == self->type.size;

    bide__monitor_lock(&channel->monitor);
    bide__verdict verdict = bide__wait(&channel->monitor, &channel->items, &self->waiter, cx);
    bide_error *error = take(channel, verdict, wanted ? out->bide__place : place_of(self));
    if (error)
        return verdict == BIDE__UNDECIDED ? BIDE_PENDING : bide_result_set_error(out, error);
    if (!wanted)
        return bide_detail_result_set(out, place_of(self), self->type.size, self->type.destroy);
    out->bide__destroy = self->type.destroy;
    out->bide__has_value = true;
    return BIDE_READY;
}

static void drop_receive(void *future)
{
    struct transfer *self = future;
    bide__waiter_drop(&self->channel->monitor, &self->channel->items, &self->waiter);
    transfer_free(self);
}

static void describe_receive(const void *future, bide_trace *trace)
{
    bide_trace_note(trace, "receive from channel %p",
                    (void *)((const struct transfer *)future)->channel);
}

void *bide_detail_receive(bide__channel *channel)
{
    static const bide_future_vtable vtable = {BIDE__OWN_LAYOUT, .poll = poll_receive,
                                              .drop = drop_receive, .describe = describe_receive};
    if (!channel)
        return &bide__null_future;
    struct transfer *self = transfer_new(&vtable, channel);
    return self ? &self->base : &bide__no_memory_future;
}
