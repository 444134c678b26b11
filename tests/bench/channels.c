/* Channels, and joins over arrays. A factor multiplies the number of messages or of children. */
#include "bench.h"

#include <stdlib.h>

enum { CHILDREN = 10000 };

struct ponger {
    BIDE_RECEIVER(uint64_t) pings;
    BIDE_SENDER(uint64_t) pongs;
    uint64_t value;
};

ASYNC(bide_unit, ponger)
{
    ASYNC_BEGIN;
    for (;;) {
        AWAIT_TRY_INTO(self->value, bide_receive(self->pings));
        if (ASYNC_ERROR)
            break;
        AWAIT(bide_send(self->pongs, self->value + 1));
    }
    ASYNC_FINALLY;
    bide_receiver_drop(self->pings);
    bide_sender_drop(self->pongs);
    ASYNC_END;
}

struct pinger {
    BIDE_SENDER(uint64_t) pings;
    BIDE_RECEIVER(uint64_t) pongs;
    uint64_t left, value;
};

ASYNC(uint64_t, pinger)
{
    ASYNC_BEGIN;
    for (; self->left > 0; self->left--) {
        AWAIT(bide_send(self->pings, self->value));
        AWAIT_INTO(self->value, bide_receive(self->pongs));
    }
    ASYNC_RETURN(self->value);
    ASYNC_FINALLY;
    bide_sender_drop(self->pings);
    bide_receiver_drop(self->pongs);
    ASYNC_END;
}

static uint64_t run_pingpong(bide_executor *executor)
{
    struct pinger ping;
    struct ponger pong;
    require_ok(bide_channel_new(1, &ping.pings, &pong.pings));
    require_ok(bide_channel_new(1, &pong.pongs, &ping.pongs));
    bide_spawn_detached(executor, ASYNC_CALL(ponger, .pings = pong.pings, .pongs = pong.pongs));
    return run_task(executor, ASYNC_CALL(pinger, .pings = ping.pings, .pongs = ping.pongs,
                                         .left = sized(ROUND_TRIPS)));
}

/* A round trip between two tasks: two sends, two receives and two switches. */
WORKLOAD(pingpong)
{
    report_time(new_loop(), run_pingpong, sized(ROUND_TRIPS), sized(ROUND_TRIPS));
}

struct producer {
    BIDE_SENDER(uint64_t) sender;
    uint64_t count, i;
};

ASYNC(bide_unit, producer)
{
    ASYNC_BEGIN;
    for (; self->i < self->count; self->i++)
        AWAIT(bide_send(self->sender, self->i));
    ASYNC_FINALLY;
    bide_sender_drop(self->sender);
    ASYNC_END;
}

struct consumer {
    BIDE_RECEIVER(uint64_t) receiver;
    uint64_t value, sum;
};

ASYNC(uint64_t, consumer)
{
    ASYNC_BEGIN;
    {
        BIDE_SENDER(uint64_t) sender;
        require_ok(bide_channel_new(CHANNEL_CAPACITY, &sender, &self->receiver));
        for (int i = 0; i < PRODUCERS; i++)
            bide_spawn_detached(bide_current_executor(),
                                ASYNC_CALL(producer, .sender = bide_sender_clone(sender),
                                           .count = sized(MESSAGES / PRODUCERS)));
        bide_sender_drop(sender);
    }
    for (;;) {
        AWAIT_TRY_INTO(self->value, bide_receive(self->receiver));
        if (ASYNC_ERROR)
            ASYNC_RETURN(self->sum);
        self->sum += self->value;
    }
    ASYNC_FINALLY;
    bide_receiver_drop(self->receiver);
    ASYNC_END;
}

static uint64_t run_fan_in(bide_executor *executor)
{
    return run_task(executor, ASYNC_CALL(consumer));
}

/* One message from several producers to one consumer, on a pool. */
WORKLOAD(channel_mt)
{
    uint64_t each = sized(MESSAGES / PRODUCERS);
    report_time(new_pool(), run_fan_in, PRODUCERS * each, PRODUCERS * sum_below(each));
}

static uint64_t run_join(bide_executor *executor)
{
    size_t count = (size_t)sized(CHILDREN);
    BIDE_FUTURE(uint64_t) *children = calloc(count, sizeof *children);
    uint64_t *values = calloc(count, sizeof *values);
    REQUIRE(children && values);
    BIDE_SENDER(uint64_t) sender;
    BIDE_RECEIVER(uint64_t) receiver;
    require_ok(bide_channel_new(1, &sender, &receiver));
    for (size_t i = 0; i < count; i++)
        children[i] = bide_receive(receiver);

    bide_spawn_detached(executor, ASYNC_CALL(producer, .sender = sender, .count = count));
    require_ok(bide_block_on(executor, bide_try_join_all(children, count, values), NULL));
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += values[i];
    bide_receiver_drop(receiver);
    free(values);
    free(children);
    return sum;
}

/* One child of a join whose children wait at a channel, and so finish one at a time. */
WORKLOAD(join_all)
{
    report_time(new_loop(), run_join, sized(CHILDREN), sum_below(sized(CHILDREN)));
}
