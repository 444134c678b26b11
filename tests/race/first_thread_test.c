/* A process that starts its first thread while bide is in use, and so leaves the plain updates of
 * sys/solo.h for atomic ones. It is alone in this file, since another test could start one first.
 */
#include "support/tasks.h"

struct newcomer {
    BIDE_SENDER(size_t) sender;
    BIDE_PROMISE(int) promise;
    bide_waker waker;
    size_t count;
    pthread_t thread;
};

static void *send_wake_and_resolve(void *argument)
{
    struct newcomer *self = argument;
    for (size_t i = 0; i < self->count; i++) {
        bide_error_drop(bide_try_send(self->sender, i));
        bide_waker_wake(bide_waker_clone(self->waker));
    }
    bide_sender_drop(self->sender);
    bide_waker_drop(self->waker);
    bide_promise_resolve(self->promise, 1);
    return NULL;
}

struct host {
    struct newcomer *newcomer;
    BIDE_RECEIVER(size_t) receiver;
    size_t item, in_order;
};

ASYNC(size_t, host)
{
    ASYNC_BEGIN;
    ASYNC_YIELD;
    self->newcomer->waker = bide_waker_clone(cx->waker);
    self->newcomer->thread = start_thread(send_wake_and_resolve, self->newcomer);
    for (;;) {
        AWAIT_TRY_INTO(self->item, bide_receive(self->receiver));
        if (ASYNC_ERROR)
            ASYNC_RETURN(self->in_order);
        self->in_order += self->item == self->in_order;
    }
    ASYNC_FINALLY;
    bide_receiver_drop(self->receiver);
    ASYNC_END;
}

BIDE_ON_VALUE(int, add_one, int, value)
{
    *out = value + 1;
    return NULL;
}

TEST(what_was_made_before_the_first_thread_is_shared_with_it)
{
    bide_executor *loop = bide_loop_new(NULL);
    struct newcomer newcomer = {.promise = bide_promise_new(int), .count = scaled(200000)};
    BIDE_RECEIVER(size_t) receiver;
    ASSERT_OK(bide_channel_new(BIDE_UNBOUNDED, &newcomer.sender, &receiver));
    BIDE_TASK(int) chain =
        bide_then_value(bide_via(bide_promise_future(newcomer.promise), loop), add_one, NULL);

    size_t in_order = 0;
    int value = 0;
    bide_error *host_error = bide_block_on(
        loop, ASYNC_CALL(host, .newcomer = &newcomer, .receiver = receiver), &in_order);
    bide_error *chain_error = bide_task_join(bide_then_value(chain, add_one, NULL), &value);
    pthread_join(newcomer.thread, NULL);
    ASSERT_OK(host_error);
    ASSERT_OK(chain_error);
    ck_assert_uint_eq(in_order, newcomer.count);
    ck_assert_int_eq(value, 3);
    bide_executor_drop(loop);
}
