/* Dropping a loop or a pool. */
#include "support/tasks.h"

#include <sched.h>

struct watched {
    BIDE_FUTURE(int) future;
    atomic_int *shutdowns;
    pthread_t dropper;
};

/* Counts a cleanup that sees BIDE_ERR_SHUTDOWN on the thread that drops the executor. */
ASYNC(bide_unit, watched)
{
    ASYNC_BEGIN;
    AWAIT(bide_move(self->future));
    ASYNC_FINALLY;
    bide_future_drop(self->future);
    if (bide_error_is(ASYNC_ERROR, BIDE_ERR_SHUTDOWN) &&
        pthread_equal(self->dropper, pthread_self()))
        ++*self->shutdowns;
    ASYNC_END;
}

static void wake_self(probe *self, bide_context *cx)
{
    (void)self;
    bide_waker_wake_by_ref(cx->waker);
}

TEST_EACH(queued_and_parked_tasks_end_on_the_calling_thread, ON_BOTH)
{
    enum { COUNT = 1500 };
    bide_executor *executor = _i ? pool_of(1) : bide_loop_new(NULL);
    static probe probes[COUNT];
    atomic_int shutdowns = 0;
    for (int i = 0; i < COUNT; i++) {
        probes[i] = (probe){.on_poll = i % 2 ? wake_self : NULL};
        bide_spawn_detached(
            executor, ASYNC_CALL(watched, probe_future(&probes[i]), &shutdowns, pthread_self()));
    }
    ASSERT_OK(bide_block_on(executor, bide_ready(int, 0), NULL));
    bide_executor_drop(executor);
    ck_assert_int_eq(shutdowns, COUNT);
    for (int i = 0; i < COUNT; i++)
        ck_assert_int_eq(probes[i].drops, 1);
}

TEST_EACH(tasks_on_timers_sockets_and_other_tasks_are_cancelled, ON_BOTH)
{
    bide_executor *executor = loop_or_pool(_i);
    bide_executor *other = pool_of(1);
    bide_listener *listener = NULL;
    bide_listener *quiet = NULL;
    bide_stream *stream = NULL;
    char byte = 0;
    ASSERT_OK(bide_tcp_listen("127.0.0.1", 0, &listener));
    ASSERT_OK(bide_tcp_listen("127.0.0.1", 0, &quiet));
    ASSERT_OK(bide_block_on(executor, bide_tcp_connect("127.0.0.1", bide_listener_port(listener)),
                            &stream));
    probe elsewhere = {0};
    BIDE_TASK(bide_unit) tasks[] = {
        bide_spawn(executor, bide_sleep(BIDE_SEC(1000))),
        bide_spawn(executor, bide_join(bide_accept(quiet))),
        bide_spawn(executor, bide_join(bide_timeout(BIDE_SEC(1000), bide_read(stream, &byte, 1)))),
        bide_spawn(executor, bide_join(bide_spawn(executor, bide_never(int)))),
        bide_spawn(executor, bide_join(bide_spawn(other, probe_future(&elsewhere))))};
    ASSERT_OK(bide_block_on(executor, bide_sleep(BIDE_MS(2)), NULL));
    bide_executor_drop(executor);

    for (size_t i = 0; i < COUNT_OF(tasks); i++)
        ASSERT_ERROR(bide_task_join(tasks[i], NULL), BIDE_ERR_SHUTDOWN);
    wait_for_count(&elsewhere.drops, 1);
    ASSERT_OK(bide_block_on(other, bide_write_all(stream, "x", 1), NULL));
    bide_stream_drop(stream);
    bide_listener_drop(listener);
    bide_listener_drop(quiet);
    bide_executor_drop(other);
}

enum { CROWD = 50 };

struct crowd {
    bide_executor *executor;
    probe members[CROWD];
    probe latecomers[CROWD];
    int refused;
};

static void wake_all_and_spawn(probe *self)
{
    struct crowd *crowd = self->ctx;
    for (int i = 0; i < CROWD; i++)
        bide_waker_wake(probe_waker(&crowd->members[i]));
    BIDE_TASK(int) late =
        bide_spawn(crowd->executor, probe_future(&crowd->latecomers[self - crowd->members]));
    bide_error *error = bide_task_join(late, NULL);
    crowd->refused += bide_error_is(error, BIDE_ERR_SHUTDOWN);
    bide_error_drop(error);
    bide_executor_drop(crowd->executor);
}

TEST_EACH(cleanups_may_wake_spawn_and_drop_the_executor_again, ON_BOTH)
{
    struct crowd crowd = {.executor = _i ? pool_of(1) : bide_loop_new(NULL)};
    for (int i = 0; i < CROWD; i++) {
        crowd.members[i] = (probe){.on_drop = wake_all_and_spawn, .ctx = &crowd};
        bide_spawn_detached(crowd.executor, probe_future(&crowd.members[i]));
    }
    ASSERT_OK(bide_block_on(crowd.executor, bide_sleep(BIDE_MS(1)), NULL));
    bide_executor_drop(crowd.executor);
    ck_assert_int_eq(crowd.refused, CROWD);
    for (int i = 0; i < CROWD; i++) {
        ck_assert(crowd.members[i].polls == 1 && crowd.members[i].drops == 1);
        ck_assert(crowd.latecomers[i].polls == 0 && crowd.latecomers[i].drops == 1);
    }
}

struct heir {
    bide_executor *executor;
    size_t *left;
};

ASYNC(bide_unit, heir)
{
    ASYNC_BEGIN;
    AWAIT(bide_never(int));
    ASYNC_FINALLY;
    if (--*self->left > 0)
        bide_spawn_detached(self->executor, ASYNC_CALL(heir, self->executor, self->left));
    ASYNC_END;
}

TEST_EACH(a_long_line_of_cleanups_that_spawn_takes_no_stack, ON_BOTH)
{
    bide_executor *executor = loop_or_pool(_i);
    size_t left = scaled(300000);
    bide_spawn_detached(executor, ASYNC_CALL(heir, executor, &left));
    bide_executor_drop(executor);
    ck_assert_uint_eq(left, 0);
}

static void drop_in_poll(probe *self, bide_context *cx)
{
    (void)cx;
    bide_executor_drop(self->ctx);
}

static void drop_in_cleanup(probe *self)
{
    bide_executor_drop(self->ctx);
}

static void drop_in_callback(bide_result *result, void *executor)
{
    (void)result;
    bide_executor_drop(executor);
}

TEST_EACH(a_drop_from_its_own_poll_cleanup_or_callback_is_deferred, 3 * ON_BOTH)
{
    bide_executor *executor = loop_or_pool(_i);
    BIDE_TASK(int) bystander = bide_spawn(executor, bide_never(int));
    probe dropper = {.ctx = executor};
    if (_i / ON_BOTH == 0)
        dropper.on_poll = drop_in_poll;
    else
        dropper.done = true;
    if (_i / ON_BOTH == 1)
        dropper.on_drop = drop_in_cleanup;
    BIDE_TASK(int) task = bide_spawn(executor, probe_future(&dropper));
    if (_i / ON_BOTH == 2)
        ASSERT_OK(bide_task_on_done(task, drop_in_callback, executor));
    bide_task_detach(task);

    ASSERT_ERROR(bide_task_join(bystander, NULL), BIDE_ERR_SHUTDOWN);
    wait_for_blocks(0);
    ck_assert_int_eq(dropper.drops, 1);
}

struct nested_drop {
    bide_executor *inner;
    probe inner_task;
    int drops_seen;
};

/* A spawn fails once the drop of the outer pool has begun. */
static void drop_inner_once_closed(probe *self, bide_context *cx)
{
    (void)cx;
    struct nested_drop *nested = self->ctx;
    for (bool closed = false; !closed; sched_yield()) {
        BIDE_TASK(int) task = bide_spawn(bide_current_executor(), bide_never(int));
        closed = bide_task_is_finished(task);
        bide_future_drop(task);
    }
    bide_executor_drop(nested->inner);
    nested->drops_seen = nested->inner_task.drops;
}

TEST(a_task_of_a_pool_that_is_being_dropped_still_waits_for_the_drop_of_another)
{
    bide_executor *outer = pool_of(1);
    struct nested_drop nested = {.inner = pool_of(1)};
    bide_spawn_detached(nested.inner, probe_future(&nested.inner_task));
    probe dropper = {.on_poll = drop_inner_once_closed, .ctx = &nested};
    bide_spawn_detached(outer, probe_future(&dropper));
    wait_for_count(&dropper.polls, 1);
    bide_executor_drop(outer);
    ck_assert_int_eq(nested.drops_seen, 1);
}
