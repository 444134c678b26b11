/* The ways out of a host, for each adapter. */
#include "embed/host.h"
#include "support/process.h"

#include <pthread.h>
#include <time.h>

static bide_executor *loop;

/* Nothing of the loop's may be left that ticks or holds the host. */
static void check_that_the_host_is_free(void)
{
    size_t before = tick_count;
    call_later(5, NULL);
    turn_until_called();
    if (hosts[0].counts_timer)
        run_host();
    ck_assert_uint_eq(tick_count, before);
}

TEST(a_detached_loop_keeps_its_tasks_and_can_be_attached_again)
{
    loop = open_in_host(0);
    bide_event *event = bide_event_new();
    BIDE_TASK(bide_unit) task =
        bide_spawn(loop, bide_timeout(BIDE_SEC(3600), bide_event_wait(event)));
    call_later(2, NULL);
    turn_until_called();
    bide_loop_detach(loop);
    bide_event_set(event);
    check_that_the_host_is_free();
    hosts[0].close();
    ck_assert(!bide_task_is_finished(task));

    hosts[0].open(loop);
    run_host();
    ck_assert(bide_task_is_finished(task));
    ASSERT_OK(bide_task_join(task, NULL));
    bide_event_drop(event);
    close_host(loop);
}

struct leave {
    void (*how)(bide_executor *loop);
};

ASYNC(bide_unit, leave)
{
    ASYNC_BEGIN;
    AWAIT(bide_sleep(BIDE_MS(1)));
    self->how(loop);
    ASYNC_END;
}

TEST_EACH(a_task_detaches_or_drops_its_own_loop, 2)
{
    loop = open_in_host(0);
    bide_spawn_detached(loop, bide_sleep(BIDE_SEC(3600)));
    BIDE_TASK(bide_unit) task =
        bide_spawn(loop, ASYNC_CALL(leave, .how = _i ? bide_executor_drop : bide_loop_detach));
    while (!bide_task_is_finished(task))
        hosts[0].turn();
    ASSERT_OK(bide_task_join(task, NULL));
    check_that_the_host_is_free();
    close_host(_i ? NULL : loop);
}

static void *drop_loop(void *unused)
{
    bide_executor_drop(loop);
    return unused;
}

TEST(a_drop_from_another_thread_is_finished_by_the_host)
{
    loop = open_in_host(0);
    BIDE_TASK(bide_unit) task = bide_spawn(loop, bide_sleep(BIDE_SEC(3600)));
    call_later(2, NULL);
    turn_until_called();
    pthread_t thread = start_thread(drop_loop, NULL);
    pthread_join(thread, NULL);
    ck_assert(!bide_task_is_finished(task));
    while (!bide_task_is_finished(task))
        hosts[0].turn();
    ASSERT_ERROR(bide_task_join(task, NULL), BIDE_ERR_SHUTDOWN);
    check_that_the_host_is_free();
    close_host(NULL);
}

BIDE_ON_VALUE_ASYNC(int, go_on_elsewhere, int, v)
{
    BIDE_PROMISE(int) last = ctx;
    return bide_as_future(bide_via(bide_promise_future(last), bide_inline_executor()));
}

static void *resolve_soon(void *ctx)
{
    BIDE_PROMISE(int) promise = ctx;
    nanosleep(&(struct timespec){.tv_nsec = 20000000}, NULL);
    bide_promise_resolve(promise, 1);
    return NULL;
}

/* In round 1 the loop's part of the chain only forwards, so the other thread collapses it. */
TEST_EACH(a_chain_holds_the_host_exactly_while_it_waits_there, 2)
{
    loop = open_in_host(0);
    call_later(2, NULL);
    turn_until_called();
    BIDE_PROMISE(int) first = bide_promise_new(int);
    BIDE_PROMISE(int) last = bide_promise_new(int);
    BIDE_TASK(int) task = bide_via(bide_promise_future(first), bide_inline_executor());
    if (_i)
        task = bide_then_value(task, go_on_elsewhere, last);
    task = bide_via(task, loop);
    task = bide_via(task, bide_inline_executor());

    pthread_t thread = start_thread(resolve_soon, first);
    run_host();
    ck_assert_uint_eq(bide_executor_stats(loop).live_tasks, 0);
    pthread_join(thread, NULL);
    ck_assert_int_eq(bide_task_is_finished(task), !_i);
    bide_promise_resolve(last, 2);
    int value = 0;
    ASSERT_OK(FINISH(task, &value));
    ck_assert_int_eq(value, 1 + _i);
    close_host(loop);
}
