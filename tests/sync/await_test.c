/* Channels under a plain AWAIT, which takes another path than a poll. */
#include "support/token.h"

/* Three bytes, which are not copied as a word. */
struct odd {
    unsigned char bytes[3];
};

struct counter {
    BIDE_SENDER(struct odd) sender;
    unsigned count, i;
    struct odd item;
    bide_unit unit;
};

ASYNC(bide_unit, counter)
{
    ASYNC_BEGIN;
    for (; self->i < self->count; self->i++) {
        self->item = (struct odd){{self->i & 255, 0, self->i >> 8 & 255}};
        if (self->i % 7 == 0)
            AWAIT(bide_send_from(self->sender, &self->item));
        else if (self->i % 7 == 1)
            AWAIT_INTO(self->unit, bide_send(self->sender, self->item));
        else
            AWAIT(bide_send(self->sender, self->item));
    }
    ASYNC_FINALLY;
    bide_sender_drop(self->sender);
    ASYNC_END;
}

/* Gives how many items came in order before the end. It pauses now and then, so that they pile up.
 */
struct checker {
    BIDE_RECEIVER(struct odd) receiver;
    unsigned count, pauses;
    struct odd item;
};

ASYNC(unsigned, checker)
{
    ASYNC_BEGIN;
    for (;; self->count++) {
        if (self->count % 1000 == 0)
            for (self->pauses = 0; self->pauses < 5; self->pauses++)
                ASYNC_YIELD;
        AWAIT_TRY_INTO(self->item, bide_receive(self->receiver));
        if (ASYNC_ERROR || self->item.bytes[0] + 256U * self->item.bytes[2] != self->count)
            ASYNC_RETURN(self->count);
    }
    ASYNC_FINALLY;
    bide_receiver_drop(self->receiver);
    ASYNC_END;
}

static const size_t capacities[] = {1, 2, 500, BIDE_UNBOUNDED};

/* On a loop, on a pool, and under a collection, whose wakers are not a task's. */
TEST_EACH(awaited_items_arrive_in_order, 3 * COUNT_OF(capacities))
{
    enum { COUNT = 3000 };
    BIDE_SENDER(struct odd) sender;
    BIDE_RECEIVER(struct odd) receiver;
    ASSERT_OK(bide_channel_new(&sender, &receiver, capacities[_i / 3]));
    bide_executor *executor =
        _i % 3 == 1 ? bide_pool_new(&(bide_pool_options){.threads = 2}) : bide_loop_new(NULL);
    bide_spawn_detached(executor, ASYNC_CALL(counter, .sender = sender, .count = COUNT));
    BIDE_FUTURE(unsigned) check = ASYNC_CALL(checker, .receiver = receiver);
    unsigned count = 0;
    ASSERT_OK(
        bide_block_on(executor, _i % 3 == 2 ? bide_select_all(&check, 1, NULL) : check, &count));
    ck_assert_uint_eq(count, COUNT);
    bide_executor_drop(executor);
}

struct relay {
    BIDE_SENDER(token) sender;
    BIDE_RECEIVER(token) receiver;
    token item;
};

ASYNC(bide_unit, relay)
{
    ASYNC_BEGIN;
    AWAIT(bide_send(self->sender, self->item));
    AWAIT(bide_send(self->sender, self->item));
    AWAIT(bide_receive(self->receiver));
    AWAIT_INTO(self->item, bide_receive(self->receiver));
    bide_channel_close(self->sender);
    AWAIT(bide_send(self->sender, self->item));
    ASYNC_END;
}

TEST(an_awaited_item_is_destroyed_only_if_it_is_discarded_or_refused)
{
    atomic_int destroyed = 0;
    struct relay ends;
    ASSERT_OK(bide_channel_new_owned(&ends.sender, &ends.receiver, 2, destroy_token));
    ASSERT_ERROR(FINISH(ASYNC_CALL(relay, ends.sender, ends.receiver, &destroyed), NULL),
                 BIDE_ERR_CLOSED);
    bide_sender_drop(ends.sender);
    bide_receiver_drop(ends.receiver);
    ck_assert_int_eq(destroyed, 2);
}
