/* How long a wake from another thread takes, and how late timers fire under load. */
#include "bench.h"

#include <pthread.h>
#include <stdlib.h>
#include <time.h>

enum { SAMPLES = 5000, BUSY_TASKS = 1000 };

static int64_t delays[SAMPLES];

static int compare_delays(const void *a, const void *b)
{
    return (*(const int64_t *)a > *(const int64_t *)b) -
           (*(const int64_t *)a < *(const int64_t *)b);
}

static void report_delays(void)
{
    enum { MEDIAN = SAMPLES / 2, P99 = SAMPLES * 99 / 100 };
    qsort(delays, SAMPLES, sizeof *delays, compare_delays);
    report_part("_median", (double)delays[MEDIAN] / 1000, "µs");
    report_part("_p99", (double)delays[P99] / 1000, "µs");
}

static BIDE_SENDER(bide_instant) stamps;

/* The pauses let the loop fall asleep before each wake. */
static void *send_stamps(void *unused)
{
    for (size_t i = 0; i < SAMPLES; i++) {
        nanosleep(&(struct timespec){.tv_nsec = 200000}, NULL);
        require_ok(bide_try_send(stamps, bide_now()));
    }
    return unused;
}

struct receive_stamps {
    BIDE_RECEIVER(bide_instant) stamps;
    bide_instant sent;
    uint64_t count;
};

ASYNC(uint64_t, receive_stamps)
{
    ASYNC_BEGIN;
    for (; self->count < SAMPLES; self->count++) {
        AWAIT_INTO(self->sent, bide_receive(self->stamps));
        delays[self->count] = bide_instant_since(bide_now(), self->sent).ns;
    }
    ASYNC_RETURN(self->count);
    ASYNC_FINALLY;
    bide_receiver_drop(self->stamps);
    ASYNC_END;
}

/* From a send on a plain thread to the poll of the receiver, on a loop that sleeps. */
WORKLOAD(wake_mt)
{
    BIDE_RECEIVER(bide_instant) receiver = NULL;
    require_ok(bide_channel_new(SAMPLES, &stamps, &receiver));
    bide_executor *loop = new_loop();
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, send_stamps, NULL) == 0);
    REQUIRE(run_task(loop, ASYNC_CALL(receive_stamps, .stamps = receiver)) == SAMPLES);
    pthread_join(thread, NULL);
    bide_sender_drop(stamps);
    bide_executor_drop(loop);
    report_delays();
}

struct busy {
    bide_unit unused;
};

ASYNC(bide_unit, busy)
{
    ASYNC_BEGIN;
    for (;;)
        ASYNC_YIELD;
    ASYNC_END;
}

struct keep_time {
    bide_instant due;
    uint64_t count;
};

ASYNC(uint64_t, keep_time)
{
    ASYNC_BEGIN;
    for (; self->count < SAMPLES; self->count++) {
        self->due = bide_instant_add(bide_now(), BIDE_US(100 + self->count % 200));
        AWAIT(bide_sleep_until(self->due));
        delays[self->count] = bide_instant_since(bide_now(), self->due).ns;
    }
    ASYNC_RETURN(self->count);
    ASYNC_END;
}

/* From a deadline to the poll of the sleeper, on a loop whose other tasks never stop yielding. */
WORKLOAD(lateness)
{
    bide_executor *loop = new_loop();
    for (int i = 0; i < BUSY_TASKS; i++)
        bide_spawn_detached(loop, ASYNC_CALL(busy));
    REQUIRE(run_task(loop, ASYNC_CALL(keep_time)) == SAMPLES);
    bide_executor_drop(loop);
    report_delays();
}
