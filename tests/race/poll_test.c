/* A task is queued at most once and polled by at most one worker.
 *
 * The build also links this suite with broken run states, in which helgrind must find the race. */
#include "race/overlap.h"

#include <sched.h>

enum { WORKERS = 3 };

/* Ends the test once the task has had exactly `polls` polls. */
static void end_after(bide_executor *pool, overlap *subject, int polls)
{
    wait_for_count(&subject->polls, polls);
    /* A poll too many would have started by the end of these. */
    for (int i = 0; i < 300; i++)
        sched_yield();
    bide_executor_drop(pool);
    ck_assert_int_eq(subject->polls, polls);
    ck_assert_int_eq(subject->drops, 1);
    ck_assert_int_eq(subject->scratch, 2 * (polls + 1));
}

TEST(wake_from_the_task_itself_mid_poll)
{
    bide_executor *pool = pool_of(WORKERS);
    overlap subject = OVERLAP(.self_wakes = 5);
    bide_spawn_detached(pool, overlap_future(&subject));
    bide_waker_drop(overlap_waker(&subject));
    end_after(pool, &subject, 6);
}

TEST(wake_from_another_thread_mid_poll)
{
    bide_executor *pool = pool_of(WORKERS);
    overlap subject = OVERLAP(.hold = 3);
    bide_spawn_detached(pool, overlap_future(&subject));
    bide_waker waker = overlap_waker(&subject);
    for (int poll = 1; poll <= 3; poll++) {
        wait_for_count(&subject.polls, poll);
        bide_waker_wake_by_ref(waker);
        bide_waker_wake(bide_waker_clone(waker));
        bide_waker_wake_by_ref(waker);
        /* Anything that those wakes queued is taken before this is. */
        bide_error_drop(bide_block_on(pool, bide_ready(int, 0), NULL));
        subject.let_go++;
    }
    bide_waker_drop(waker);
    end_after(pool, &subject, 4);
}

struct ambush {
    bide_waker waker;
    overlap blockers[WORKERS - 1];
    probe marker; /* queued behind the wakes */
};

/* With this and the blockers on all workers, the subject has parked and cannot leave the queue. */
static void wake_twice_and_unblock(probe *self, bide_context *cx)
{
    (void)cx;
    struct ambush *ambush = self->ctx;
    bide_waker_wake_by_ref(ambush->waker);
    bide_waker_wake(ambush->waker);
    bide_spawn_detached(bide_current_executor(), probe_future(&ambush->marker));
    for (size_t i = 0; i < COUNT_OF(ambush->blockers); i++)
        ambush->blockers[i].let_go++;
}

TEST(wake_while_scheduled)
{
    bide_executor *pool = pool_of(WORKERS);
    overlap subject = OVERLAP(.hold = 2, .let_go = 1);
    bide_spawn_detached(pool, overlap_future(&subject));
    struct ambush ambush = {.waker = overlap_waker(&subject),
                            .blockers = {OVERLAP(.hold = 1), OVERLAP(.hold = 1)}};
    for (size_t i = 0; i < COUNT_OF(ambush.blockers); i++) {
        bide_spawn_detached(pool, overlap_future(&ambush.blockers[i]));
        bide_waker_drop(overlap_waker(&ambush.blockers[i]));
    }
    probe last = {.done = true, .on_poll = wake_twice_and_unblock, .ctx = &ambush};
    bide_spawn_detached(pool, probe_future(&last));
    wait_for_count(&ambush.marker.polls, 1);
    subject.let_go++;
    end_after(pool, &subject, 2);
}

static void *wake_until_dropped(void *argument)
{
    overlap *subject = argument;
    bide_waker waker = overlap_waker(subject);
    while (!atomic_load_explicit(&subject->drops, memory_order_relaxed)) {
        bide_waker_wake(bide_waker_clone(waker));
        sched_yield();
    }
    bide_waker_wake(waker);
    return NULL;
}

static void assert_exclusive(overlap *subject)
{
    ck_assert_int_eq(subject->drops, 1);
    ck_assert_int_eq(subject->scratch, 2 * (subject->polls + 1));
}

TEST(wakes_race_an_abort)
{
    bide_executor *pool = pool_of(WORKERS);
    for (int polls = 1; polls <= 5; polls++) {
        overlap subject = OVERLAP(.self_wakes = polls / 2);
        BIDE_TASK(int) task = bide_spawn(pool, overlap_future(&subject));
        pthread_t waker = start_thread(wake_until_dropped, &subject);
        wait_for_count(&subject.polls, polls);
        bide_task_abort(task);
        bide_error *error = bide_task_join(task, NULL);
        pthread_join(waker, NULL);
        ASSERT_ERROR(error, BIDE_ERR_CANCELLED);
        assert_exclusive(&subject);
    }
    bide_executor_drop(pool);
}

TEST(wakes_race_the_shutdown)
{
    for (int polls = 1; polls <= 5; polls++) {
        bide_executor *pool = pool_of(WORKERS);
        overlap subject = OVERLAP(.self_wakes = polls / 2);
        BIDE_TASK(int) task = bide_spawn(pool, overlap_future(&subject));
        pthread_t waker = start_thread(wake_until_dropped, &subject);
        wait_for_count(&subject.polls, polls);
        bide_executor_drop(pool);
        bool finished = bide_task_is_finished(task);
        pthread_join(waker, NULL);
        ck_assert(finished);
        ASSERT_ERROR(bide_task_join(task, NULL), BIDE_ERR_SHUTDOWN);
        assert_exclusive(&subject);
    }
}
