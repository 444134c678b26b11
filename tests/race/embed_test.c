/* Other threads reach a loop while a host ticks it, and while it is dropped. */
#include "support/process.h"

#include <pthread.h>
#include <semaphore.h>

enum { ROUNDS = 40 };

static bide_executor *loop;

/* Each round waits for the one before, so a lost notification stops it for good. */
static void *spawn_rounds(void *done)
{
    bide_error *error = NULL;
    for (int round = 0; round < ROUNDS && !error; round++)
        error = bide_task_join(bide_spawn(loop, bide_sleep(BIDE_US(round % 2 * 300))), NULL);
    bide_event_set(done);
    return error;
}

TEST(no_spawn_from_outside_is_lost_between_two_ticks)
{
    loop = bide_loop_new(NULL);
    bide_event *done = bide_event_new();
    BIDE_TASK(bide_unit) last = bide_spawn(loop, bide_event_wait(done));
    pthread_t thread = start_thread(spawn_rounds, done);
    while (!bide_task_is_finished(last)) {
        struct pollfd fd;
        bide_loop_pollfds(loop, &fd, 1);
        poll(&fd, 1, bide_loop_timeout(loop));
        bide_loop_tick(loop);
    }
    void *error = NULL;
    pthread_join(thread, &error);
    ASSERT_OK(error);
    ASSERT_OK(bide_task_join(last, NULL));
    bide_event_drop(done);
    bide_executor_drop(loop);
}

static void post_work(void *work)
{
    sem_post(work);
}

static void free_work(void *work)
{
    sem_destroy(work);
    free(work);
}

static void *set_event(void *event)
{
    bide_event_set(event);
    return NULL;
}

TEST(a_callback_that_overlaps_the_drop_still_has_its_context)
{
    int odd_endings = 0;
    for (int round = 0; round < ROUNDS; round++) {
        loop = bide_loop_new(NULL);
        sem_t *work = malloc(sizeof *work);
        sem_init(work, 0, 0);
        bide_event *event = bide_event_new();
        bide_error *error = bide_loop_on_work(loop, post_work, work, free_work);
        bide_spawn_detached(loop, bide_event_wait(event));
        bide_loop_tick(loop);
        while (sem_trywait(work) == 0)
            continue;

        pthread_t thread;
        bool started = pthread_create(&thread, NULL, set_event, event) == 0;
        if (started && round % 2)
            sem_wait(work);
        bide_executor_drop(loop);
        if (started)
            pthread_join(thread, NULL);
        odd_endings += error || !started;
        bide_error_drop(error);
        bide_event_drop(event);
    }
    ck_assert_int_eq(odd_endings, 0);
}
