/* The pool: that every job runs, once, and that no worker sleeps while there is work. */
#include "support/tasks.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <time.h>

static void spin_for(bide_duration duration)
{
    for (bide_instant end = bide_instant_add(bide_now(), duration); bide_now().ns < end.ns;) {
    }
}

TEST(every_spawn_from_outside_onto_an_idle_pool_ends)
{
    bide_executor *pool = pool_of(2);
    uint32_t random = 1;
    int rounds = (int)scaled(200000);
    int sum = 0;
    for (int i = 0; i < rounds; i++) {
        /* The gaps straddle the time for which a worker searches before it sleeps. */
        random = random * 1664525 + 1013904223;
        spin_for(BIDE_NS((random >> 8) % (i % 8 ? 2000 : 40000)));
        int one = 0;
        BIDE_TASK(int) task = bide_spawn(pool, bide_ready(int, 1));
        if (bide_task_wait_for(task, BIDE_SEC(10)))
            ck_abort_msg("round %d lost its wake", i);
        bide_error_drop(bide_task_join(task, &one));
        sum += one;
    }
    ck_assert_int_eq(sum, rounds);
    bide_executor_drop(pool);
}

struct mark {
    atomic_uchar *runs;
    atomic_int *total;
};

ASYNC(bide_unit, mark)
{
    ASYNC_BEGIN;
    ++*self->runs;
    ++*self->total;
    ASYNC_END;
}

struct bursts {
    atomic_uchar *runs;
    atomic_int *total;
    size_t count, i;
};

ASYNC(bide_unit, bursts)
{
    ASYNC_BEGIN;
    for (; self->i < self->count; self->i++) {
        bide_spawn_detached(bide_current_executor(),
                            ASYNC_CALL(mark, &self->runs[self->i], self->total));
        if (self->i % 3001 == 0)
            ASYNC_YIELD;
    }
    ASYNC_END;
}

TEST_EACH(a_million_children_in_bursts_each_run_once, 3)
{
    static const size_t threads[] = {1, 2, 16};
    bide_executor *pool = pool_of(threads[_i]);
    size_t count = scaled(1000000);
    atomic_uchar *runs = calloc(count, sizeof *runs);
    atomic_int total = 0;
    ASSERT_OK(bide_block_on(pool, ASYNC_CALL(bursts, runs, &total, count, 0), NULL));
    wait_for_count(&total, (int)count);
    bide_executor_drop(pool);
    size_t once = 0;
    for (size_t i = 0; i < count; i++)
        once += runs[i] == 1;
    free(runs);
    ck_assert_uint_eq(once, count);
}

/* Each spawns the next, and then holds its worker until all have started. */
struct huddle {
    atomic_int *started;
    int size;
};

ASYNC(bide_unit, huddle)
{
    ASYNC_BEGIN;
    if (++*self->started < self->size)
        bide_spawn_detached(bide_current_executor(), ASYNC_CALL(huddle, self->started, self->size));
    wait_for_count(self->started, self->size);
    ASYNC_END;
}

TEST_EACH(an_idle_worker_runs_what_a_busy_one_spawned, 2)
{
    int size = _i ? 5 : 2;
    for (size_t round = 0; round < scaled(100); round++) {
        bide_executor *pool = pool_of((size_t)size);
        atomic_int started = 0;
        ASSERT_OK(bide_block_on(pool, ASYNC_CALL(huddle, &started, size), NULL));
        bide_executor_drop(pool);
        ck_assert_int_eq(started, size);
    }
}

enum { FLOOD = 3000, NEIGHBOUR_STARTED = 1, FLOODED = 2 };

/* Keeps its worker from stealing until the flood is queued, so that the ring does overflow. */
struct neighbour {
    atomic_int *stage;
    bool stays_busy;
};

ASYNC(bide_unit, neighbour)
{
    ASYNC_BEGIN;
    ++*self->stage;
    wait_for_count(self->stage, FLOODED);
    while (self->stays_busy) {
        ASYNC_YIELD;
        sched_yield();
    }
    ASYNC_END;
}

/* Spawns more than a ring holds, and keeps its worker until `awaited` of them have run. */
struct flood {
    atomic_uchar *runs;
    atomic_int *total, *stage;
    int awaited;
};

ASYNC(bide_unit, flood)
{
    ASYNC_BEGIN;
    wait_for_count(self->stage, NEIGHBOUR_STARTED);
    for (int i = 0; i < FLOOD; i++)
        bide_spawn_detached(bide_current_executor(), ASYNC_CALL(mark, &self->runs[i], self->total));
    ++*self->stage;
    wait_for_count(self->total, self->awaited);
    ASYNC_END;
}

/* An idle worker takes it all. A busy one leaves what fits the ring, and as many as it has. */
TEST_EACH(an_overflow_does_not_wait_for_a_long_poll, 2)
{
    bide_executor *pool = pool_of(2);
    atomic_uchar runs[FLOOD] = {0};
    atomic_int total = 0;
    atomic_int stage = 0;
    bool busy = _i == 1;
    bide_spawn_detached(pool, ASYNC_CALL(neighbour, &stage, busy));
    ASSERT_OK(bide_block_on(
        pool, ASYNC_CALL(flood, runs, &total, &stage, busy ? FLOOD - 600 : FLOOD), NULL));
    wait_for_count(&total, FLOOD);
    bide_executor_drop(pool);
    int once = 0;
    for (int i = 0; i < FLOOD; i++)
        once += runs[i] == 1;
    ck_assert_int_eq(once, FLOOD);
}

/* Wakes from a timer, so that it is the driver's worker that goes on to hold its thread. */
struct hog {
    atomic_int *ticks;
};

ASYNC(bide_unit, hog)
{
    ASYNC_BEGIN;
    AWAIT(bide_sleep(BIDE_MS(1)));
    wait_for_count(self->ticks, *self->ticks + 3);
    ASYNC_END;
}

struct ticker {
    atomic_int *ticks;
};

ASYNC(bide_unit, ticker)
{
    ASYNC_BEGIN;
    for (;; ++*self->ticks)
        AWAIT(bide_sleep(BIDE_US(300)));
    ASYNC_END;
}

TEST(one_long_poll_does_not_stop_the_timers)
{
    bide_executor *pool = pool_of(2);
    atomic_int ticks = 0;
    bide_spawn_detached(pool, ASYNC_CALL(ticker, &ticks));
    int rounds = (int)scaled(60);
    for (int i = 0; i < rounds; i++)
        ASSERT_OK(bide_block_on(pool, ASYNC_CALL(hog, &ticks), NULL));
    bide_executor_drop(pool);
    ck_assert_int_ge(ticks, 3 * rounds);
}

TEST(an_idle_pool_uses_no_cpu)
{
    bide_executor *pool = pool_of(4);
    bide_spawn_detached(pool, bide_sleep(BIDE_SEC(1000)));
    ASSERT_OK(bide_block_on(pool, bide_sleep(BIDE_MS(50)), NULL));
    bide_duration before = cpu_time();
    nanosleep(&(struct timespec){.tv_nsec = 200000000}, NULL);
    ck_assert_int_lt(bide_duration_sub(cpu_time(), before).ns, BIDE_MS(50).ns);
    bide_executor_drop(pool);
}

struct surroundings {
    pthread_t thread;
    sigset_t blocked;
    bide_executor *executor;
};

static void look_around(probe *self, bide_context *cx)
{
    (void)cx;
    struct surroundings *seen = self->ctx;
    seen->thread = pthread_self();
    seen->executor = bide_current_executor();
    pthread_sigmask(SIG_BLOCK, NULL, &seen->blocked);
}

TEST(it_polls_on_workers_that_take_no_signals)
{
    bide_executor *pool = bide_pool_new(NULL);
    struct surroundings seen;
    probe subject = {.done = true, .on_poll = look_around, .ctx = &seen};
    ASSERT_OK(bide_block_on(pool, probe_future(&subject), NULL));
    ck_assert(!pthread_equal(seen.thread, pthread_self()));
    ck_assert_ptr_eq(seen.executor, pool);
    ck_assert(sigismember(&seen.blocked, SIGTERM) && !sigismember(&seen.blocked, SIGSEGV));
    bide_executor_drop(pool);
}

TEST(too_many_threads_are_refused)
{
    ck_assert_ptr_null(bide_pool_new(&(bide_pool_options){.threads = BIDE_MAX_THREADS + 1}));
    ck_assert_int_eq(errno, EINVAL);
}
