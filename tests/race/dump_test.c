/* Dumps from other threads, while tasks wake each other, end, or are shut down. */
#include "support/executors.h"

#include <pthread.h>
#include <sched.h>

struct player {
    BIDE_SENDER(size_t) out;
    BIDE_RECEIVER(size_t) in;
    size_t rounds, ball;
};

ASYNC(size_t, player)
{
    ASYNC_BEGIN;
    while (self->ball < self->rounds) {
        AWAIT(bide_send(self->out, self->ball + 1));
        AWAIT_INTO(self->ball, bide_receive(self->in));
    }
    ASYNC_RETURN(self->ball);
    ASYNC_FINALLY;
    bide_sender_drop(self->out);
    bide_receiver_drop(self->in);
    ASYNC_END;
}

struct watcher {
    bide_executor *executor;
    atomic_int dumps, stop;
    FILE *file;
    pthread_t thread;
};

static void *keep_dumping(void *argument)
{
    struct watcher *watcher = argument;
    while (!atomic_fetch_add(&watcher->stop, 0)) {
        bide_executor_dump(watcher->executor, watcher->file);
        atomic_fetch_add(&watcher->dumps, 1);
        sched_yield();
    }
    return NULL;
}

static void start_watching(struct watcher *watcher, bide_executor *executor)
{
    *watcher = (struct watcher){.executor = executor, .file = fopen("/dev/null", "we")};
    ck_assert_int_eq(pthread_create(&watcher->thread, NULL, keep_dumping, watcher), 0);
    while (atomic_fetch_add(&watcher->dumps, 0) == 0)
        sched_yield();
}

static void stop_watching(struct watcher *watcher)
{
    atomic_fetch_add(&watcher->stop, 1);
    pthread_join(watcher->thread, NULL);
    (void)fclose(watcher->file);
}

TEST_EACH(two_dumps_at_once_lose_no_wake_of_two_tasks_that_play_ball, 2)
{
    bide_executor *executor = loop_or_pool(_i);
    struct watcher watchers[2];
    for (size_t i = 0; i < 2; i++)
        start_watching(&watchers[i], executor);

    size_t rounds = scaled(4000);
    BIDE_SENDER(size_t) out[2];
    BIDE_RECEIVER(size_t) in[2];
    BIDE_TASK(size_t) players[2];
    size_t balls[2] = {0};
    bide_error *errors[2];
    for (size_t i = 0; i < 2; i++)
        ASSERT_OK(bide_channel_new(1, &out[i], &in[i]));
    for (size_t i = 0; i < 2; i++)
        players[i] = bide_spawn(executor, ASYNC_CALL(player, out[i], in[1 - i], rounds, 0));
    for (size_t i = 0; i < 2; i++)
        errors[i] = bide_task_join(players[i], &balls[i]);

    for (size_t i = 0; i < 2; i++)
        stop_watching(&watchers[i]);
    for (size_t i = 0; i < 2; i++) {
        ASSERT_OK(errors[i]);
        ck_assert_uint_eq(balls[i], rounds);
    }
    bide_executor_drop(executor);
}

/* A future whose describe function tells that a dump holds its task. */
struct tripwire {
    bide_future base;
    atomic_int *tripped;
};

static bide_status poll_tripwire(void *future, bide_context *cx, bide_result *out)
{
    (void)future, (void)cx, (void)out;
    return BIDE_PENDING;
}

static void describe_tripwire(const void *future, bide_trace *trace)
{
    atomic_fetch_add(((const struct tripwire *)future)->tripped, 1);
    for (int i = 0; i < 20; i++)
        sched_yield();
    bide_trace_note(trace, "tripwire");
}

static void *dump_once(void *argument)
{
    struct watcher *watcher = argument;
    bide_executor_dump(watcher->executor, watcher->file);
    return NULL;
}

TEST_EACH(a_shutdown_during_a_dump_ends_every_task, 2)
{
    static const bide_future_vtable vtable = {BIDE_FUTURE_LAYOUT(int, struct tripwire),
                                              .poll = poll_tripwire, .describe = describe_tripwire};
    struct watcher watcher = {.executor = _i ? pool_of(1) : bide_loop_new(NULL),
                              .file = fopen("/dev/null", "we")};
    BIDE_TASK(int) tasks[10];
    for (size_t i = 0; i < COUNT_OF(tasks); i++)
        tasks[i] = bide_spawn(
            watcher.executor,
            bide_future_new(int, &vtable, &(struct tripwire){.tripped = &watcher.dumps}));
    ASSERT_OK(bide_block_on(watcher.executor, bide_ready(int, 0), NULL));

    ck_assert_int_eq(pthread_create(&watcher.thread, NULL, dump_once, &watcher), 0);
    while (atomic_fetch_add(&watcher.dumps, 0) == 0)
        sched_yield();
    bide_executor_drop(watcher.executor);
    stop_watching(&watcher);
    for (size_t i = 0; i < COUNT_OF(tasks); i++)
        ASSERT_ERROR(bide_task_join(tasks[i], NULL), BIDE_ERR_SHUTDOWN);
}
