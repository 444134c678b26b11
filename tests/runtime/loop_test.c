/* The loop: who drives it, and in which order it runs. */
#include "support/tasks.h"

#include <errno.h>

struct letters {
    char *text;
    char letter;
};

ASYNC(bide_unit, letters)
{
    ASYNC_BEGIN;
    self->text[strlen(self->text)] = self->letter;
    ASYNC_YIELD;
    self->text[strlen(self->text)] = self->letter;
    ASYNC_END;
}

TEST(tasks_run_in_turn_and_only_while_it_is_driven)
{
    bide_executor *loop = bide_loop_new(NULL);
    char text[8] = "";
    bide_spawn_detached(loop, ASYNC_CALL(letters, text, 'a'));
    BIDE_TASK(bide_unit) second = bide_spawn(loop, ASYNC_CALL(letters, text, 'b'));
    BIDE_TASK(bide_unit) third = bide_spawn(loop, ASYNC_CALL(letters, text, 'c'));
    ck_assert_str_eq(text, "");
    ASSERT_OK(bide_task_join(second, NULL));
    ck_assert_str_eq(text, "abcab");
    ASSERT_OK(bide_task_join(third, NULL));
    ck_assert_str_eq(text, "abcabc");
    bide_executor_drop(loop);
}

static void *finish_once_polled(void *subject)
{
    wait_for_count(&((probe *)subject)->polls, 1);
    probe_finish(subject);
    return NULL;
}

TEST(a_wake_from_another_thread_ends_its_sleep)
{
    bide_executor *loop = bide_loop_new(NULL);
    for (size_t i = 0; i < scaled(500); i++) {
        probe subject = {0};
        pthread_t thread = start_thread(finish_once_polled, &subject);
        ASSERT_OK(bide_block_on(loop, probe_future(&subject), NULL));
        pthread_join(thread, NULL);
    }
    bide_executor_drop(loop);
}

struct visit {
    bide_executor *loop;
    probe *running;
    bide_error *busy, *joined;
    pthread_t polled_on;
};

static void note_thread(probe *self, bide_context *cx)
{
    (void)cx;
    ((struct visit *)self->ctx)->polled_on = pthread_self();
}

static void *visit_driven_loop(void *argument)
{
    struct visit *visit = argument;
    probe guest = {.done = true, .on_poll = note_thread, .ctx = visit};
    wait_for_count(&visit->running->polls, 1);
    visit->busy = bide_block_on(visit->loop, bide_ready(int, 1), NULL);
    visit->joined = bide_task_join(bide_spawn(visit->loop, probe_future(&guest)), NULL);
    probe_finish(visit->running);
    return NULL;
}

TEST(another_thread_can_join_its_tasks_but_not_drive_it_too)
{
    probe running = {0};
    struct visit visit = {.loop = bide_loop_new(NULL), .running = &running};
    pthread_t thread = start_thread(visit_driven_loop, &visit);
    ASSERT_OK(bide_block_on(visit.loop, probe_future(&running), NULL));
    pthread_join(thread, NULL);
    ASSERT_ERROR_SAYS(visit.busy, BIDE_ERR_BUSY, "another thread");
    ASSERT_OK(visit.joined);
    ck_assert(pthread_equal(visit.polled_on, pthread_self()));
    bide_executor_drop(visit.loop);
}

static void *block_on_running(void *argument)
{
    struct visit *visit = argument;
    visit->joined = bide_block_on(visit->loop, probe_future(visit->running), NULL);
    return NULL;
}

TEST(block_on_makes_its_caller_the_owner)
{
    probe running = {.done = true};
    struct visit visit = {.loop = bide_loop_new(NULL), .running = &running};
    pthread_join(start_thread(block_on_running, &visit), NULL);
    ASSERT_OK(visit.joined);
    BIDE_TASK(int) task = bide_spawn(visit.loop, bide_ready(int, 1));
    ASSERT_ERROR(bide_task_wait_for(task, BIDE_MS(1)), BIDE_ERR_ELAPSED);
    ASSERT_OK(bide_block_on(visit.loop, task, NULL));
    bide_executor_drop(visit.loop);
}

TEST(a_drop_from_another_thread_is_left_to_the_driver)
{
    probe running = {0};
    struct visit visit = {.loop = bide_loop_new(NULL), .running = &running};
    pthread_t thread = start_thread(block_on_running, &visit);
    wait_for_count(&running.polls, 1);
    bide_executor_drop(visit.loop);
    pthread_join(thread, NULL);
    ASSERT_ERROR(visit.joined, BIDE_ERR_SHUTDOWN);
    ck_assert_int_eq(running.drops, 1);
}

TEST(a_virtual_loop_stays_on_its_thread)
{
    probe running = {.done = true};
    struct visit visit = {bide_loop_new(&(bide_loop_options){.virtual_time = true}),
                          .running = &running};
    pthread_join(start_thread(block_on_running, &visit), NULL);
    ASSERT_ERROR(visit.joined, BIDE_ERR_BUSY);
    bide_executor_drop(visit.loop);
}

TEST(a_limited_wait_moves_virtual_time_to_its_limit)
{
    bide_executor *loop = bide_loop_new(&(bide_loop_options){.virtual_time = true});
    bide_instant start = bide_now();
    BIDE_TASK(bide_unit) task = bide_spawn(loop, bide_sleep(BIDE_SEC(3000)));
    ASSERT_ERROR(bide_task_wait_for(task, BIDE_SEC(1000)), BIDE_ERR_ELAPSED);
    ck_assert_int_eq(bide_instant_since(bide_now(), start).ns, BIDE_SEC(1000).ns);
    ASSERT_OK(bide_task_wait_for(task, BIDE_SEC(2000)));
    ck_assert_int_eq(bide_instant_since(bide_now(), start).ns, BIDE_SEC(3000).ns);
    bide_task_detach(task);
    bide_executor_drop(loop);
}

static void wake_self(probe *self, bide_context *cx)
{
    (void)self;
    bide_waker_wake_by_ref(cx->waker);
}

TEST(a_limited_wait_ends_although_the_loop_is_never_idle)
{
    bide_executor *loop = bide_loop_new(NULL);
    probe spinner = {.on_poll = wake_self};
    BIDE_TASK(int) task = bide_spawn(loop, probe_future(&spinner));
    ASSERT_ERROR(bide_task_wait_for(task, BIDE_MS(2)), BIDE_ERR_ELAPSED);
    ck_assert_int_gt(spinner.polls, 0);
    bide_future_drop(task);
    bide_executor_drop(loop);
}

TEST_EACH(a_constructor_without_memory_sets_errno, ON_BOTH)
{
    bide_executor *executor = NULL;
    size_t failures = 0;
    while (!executor) {
        fail_allocation(failures + 1);
        executor =
            _i ? bide_pool_new(NULL) : bide_loop_new(&(bide_loop_options){.virtual_time = true});
        ck_assert(executor || errno == ENOMEM);
        failures += !executor;
    }
    fail_allocation(0);
    ck_assert_uint_ge(failures, 2);
    bide_executor_drop(executor);
}
