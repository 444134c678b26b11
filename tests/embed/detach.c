/* The ways out of a host, for each adapter. */
#include "embed/host.h"

#include <pthread.h>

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
    pthread_t thread;
    ck_assert_int_eq(pthread_create(&thread, NULL, drop_loop, NULL), 0);
    pthread_join(thread, NULL);
    ck_assert(!bide_task_is_finished(task));
    while (!bide_task_is_finished(task))
        hosts[0].turn();
    ASSERT_ERROR(bide_task_join(task, NULL), BIDE_ERR_SHUTDOWN);
    check_that_the_host_is_free();
    close_host(NULL);
}
