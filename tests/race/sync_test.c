/* Channels, locks, events, groups, collections and blocking jobs, from two threads at once. */
#include "support/executors.h"
#include "support/hold.h"
#include "support/melee.h"

#include <pthread.h>

enum { ROUNDS = 20 };

/* Runs `act(argument)` on a new thread. Both threads go on from the same point. */
struct rival {
    pthread_t thread;
    atomic_int arrived;
    void (*act)(void *argument);
    void *argument;
};

/* Relaxed, so that the meeting hides no race. */
static void meet(struct rival *rival)
{
    atomic_fetch_add_explicit(&rival->arrived, 1, memory_order_relaxed);
    while (atomic_load_explicit(&rival->arrived, memory_order_relaxed) < 2)
        sched_yield();
}

static void *run_rival(void *data)
{
    struct rival *rival = data;
    meet(rival);
    rival->act(rival->argument);
    return NULL;
}

static void start_rival(struct rival *rival, int round, void (*act)(void *argument), void *argument)
{
    *rival = (struct rival){.act = act, .argument = argument};
    ck_assert_int_eq(pthread_create(&rival->thread, NULL, run_rival, rival), 0);
    meet(rival);
    if (round % 2)
        sched_yield();
}

TEST_EACH(waiters_are_cancelled_at_random_points, 2)
{
    run_melee((uint64_t)_i, 40);
}

struct tokens {
    BIDE_SENDER(token) sender;
    BIDE_RECEIVER(token) receiver;
    atomic_int destroyed;
};

static void send_token(void *data)
{
    struct tokens *ends = data;
    bide_error_drop(bide_try_send(ends->sender, &ends->destroyed));
    bide_sender_drop(ends->sender);
}

TEST(a_send_races_the_abort_of_the_receiving_task)
{
    bide_executor *pool = pool_of(2);
    for (int round = 0; round < ROUNDS; round++) {
        struct tokens ends = {0};
        struct rival rival;
        ASSERT_OK(bide_channel_new_owned(1, destroy_token, &ends.sender, &ends.receiver));
        BIDE_TASK(token) task = bide_spawn(pool, bide_receive(ends.receiver));
        start_rival(&rival, round, send_token, &ends);
        bide_task_abort(task);
        token item = NULL;
        bide_error *aborted = bide_task_join(task, &item);
        pthread_join(rival.thread, NULL);
        if (aborted)
            ASSERT_OK(bide_try_receive(ends.receiver, &item));
        bide_error_drop(aborted);
        bide_receiver_drop(ends.receiver);
        ck_assert(item == &ends.destroyed && ends.destroyed == 0);
    }
    bide_executor_drop(pool);
}

/* With 64 items before it, the send has to let go of the lock to make room. */
TEST_EACH(a_send_races_the_drop_of_the_last_receiver, 2)
{
    int before = _i * (int)(512 / sizeof(token));
    for (int round = 0; round < ROUNDS; round++) {
        struct tokens ends = {0};
        struct rival rival;
        ASSERT_OK(
            bide_channel_new_owned(BIDE_UNBOUNDED, destroy_token, &ends.sender, &ends.receiver));
        for (int i = 0; i < before; i++)
            bide_error_drop(bide_try_send(ends.sender, &ends.destroyed));
        start_rival(&rival, round, send_token, &ends);
        bide_receiver_drop(ends.receiver);
        pthread_join(rival.thread, NULL);
        ck_assert_int_eq(ends.destroyed, before + 1);
    }
}

static void release_guard(void *guard)
{
    bide_guard_release(guard);
}

TEST(an_unlock_races_the_drop_of_the_first_waiter)
{
    bide_mutex *mutex = bide_mutex_new();
    for (int round = 0; round < ROUNDS; round++) {
        bide_guard guards[3] = {{0}};
        wake_counter counters[2] = {{0}};
        struct rival rival;
        ASSERT_OK(bide_mutex_try_lock(mutex, &guards[0]));
        BIDE_FUTURE(bide_unit) first = bide_mutex_lock(mutex, &guards[1]);
        BIDE_FUTURE(bide_unit) second = bide_mutex_lock(mutex, &guards[2]);
        ASSERT_PENDING(first, &counters[0]);
        ASSERT_PENDING(second, &counters[1]);
        start_rival(&rival, round, release_guard, &guards[0]);
        bide_future_drop(first);
        pthread_join(rival.thread, NULL);
        ck_assert(counters[0].clones == 0 && counters[1].wakes == 1);
        ASSERT_OK(FINISH(second, NULL));
        bide_guard_release(&guards[2]);
    }
    bide_mutex_drop(mutex);
}

struct news {
    bide_event *event;
    int written;
};

static void announce(void *data)
{
    struct news *news = data;
    news->written = 1;
    bide_event_set(news->event);
    bide_event_drop(news->event);
}

TEST(a_set_races_the_waits_of_a_collection_and_the_drop_of_others)
{
    bide_executor *loop = bide_loop_new(NULL);
    for (int round = 0; round < ROUNDS; round++) {
        struct news news = {.event = bide_event_new()};
        BIDE_FUTURE(bide_unit) waits[6];
        struct rival rival;
        for (size_t i = 0; i < COUNT_OF(waits); i++)
            waits[i] = bide_event_wait(news.event);
        BIDE_FUTURE(bide_unit) cancelled = bide_try_join_all(waits, 3, NULL);
        ASSERT_PENDING(cancelled, NULL);
        start_rival(&rival, round, announce, &news);
        bide_future_drop(cancelled);
        bide_error *error = bide_block_on(loop, bide_try_join_all(waits + 3, 3, NULL), NULL);
        int seen = news.written;
        pthread_join(rival.thread, NULL);
        ASSERT_OK(error);
        ck_assert_int_eq(seen, 1);
    }
    bide_executor_drop(loop);
}

struct nursery {
    BIDE_GROUP(token) group;
    bide_executor *pool;
    atomic_int destroyed;
};

static void spawn_children(void *data)
{
    struct nursery *nursery = data;
    for (int i = 0; i < 3; i++) {
        bide_error_drop(bide_group_spawn(nursery->group, nursery->pool, bide_never(token)));
        bide_error_drop(
            bide_group_spawn(nursery->group, nursery->pool,
                             bide_ready_owned(token, &nursery->destroyed, destroy_token)));
    }
}

/* By a shutdown or by the drop, of a group that keeps its results or not. */
TEST_EACH(spawns_and_endings_race_the_end_of_their_group, 4)
{
    bide_executor *pool = pool_of(2);
    for (int round = 0; round < ROUNDS / 2; round++) {
        struct rival rival;
        struct nursery nursery = {
            .group = bide_group_new(token, &(bide_group_options){.discard_results = _i & 1}),
            .pool = pool};
        BIDE_FUTURE(bide_unit) end =
            _i & 2 ? bide_group_shutdown(nursery.group) : bide_group_wait(nursery.group);
        start_rival(&rival, round, spawn_children, &nursery);
        bide_error *error = NULL;
        if (_i & 2)
            error = bide_block_on(pool, bide_move(end), NULL);
        else
            bide_group_drop(nursery.group);
        pthread_join(rival.thread, NULL);
        if (_i & 2)
            bide_group_drop(nursery.group);
        else
            error = bide_block_on(pool, end, NULL);
        ASSERT_OK(error);
        ck_assert_int_eq(nursery.destroyed, 3);
    }
    bide_executor_drop(pool);
}

TEST(the_end_of_a_blocking_job_races_the_drop_of_its_future)
{
    for (int round = 0; round < ROUNDS; round++) {
        struct hold hold;
        BIDE_FUTURE(token) job = held_job(&hold);
        ASSERT_PENDING(job, NULL);
        sem_post(&hold.may_leave);
        for (int i = 0; i < round % 4; i++)
            sched_yield();
        bide_future_drop(job);
        sem_wait(&hold.released);
        ck_assert_int_eq(hold.destroyed, hold.runs);
    }
}

BIDE_BLOCKING(int, doubled)
{
    *out = *(int *)ctx *= 2;
    return NULL;
}

TEST(blocking_jobs_hand_their_writes_to_a_pool_while_helpers_retire)
{
    ASSERT_OK(bide_blocking_configure(&(bide_blocking_options){.threads = 3, .idle = BIDE_NS(1)}));
    bide_executor *pool = pool_of(2);
    int numbers[ROUNDS];
    int values[ROUNDS];
    BIDE_FUTURE(int) jobs[ROUNDS];
    for (int i = 0; i < ROUNDS; i++) {
        numbers[i] = i;
        jobs[i] = bide_blocking(doubled, &numbers[i], NULL);
    }
    ASSERT_OK(bide_block_on(pool, bide_try_join_limited(jobs, ROUNDS, 5, values), NULL));
    for (int i = 0; i < ROUNDS; i++)
        ck_assert(numbers[i] == 2 * i && values[i] == 2 * i);
    bide_executor_drop(pool);
    ASSERT_OK(bide_blocking_configure(NULL));
}
