/* Executors and futures for the tests of tasks. */
#ifndef BIDE_TESTS_TASKS_H
#define BIDE_TESTS_TASKS_H

#include "support/test.h"

#include <pthread.h>

/* For TEST_EACH(name, ON_BOTH): round 0 gets a loop and round 1 a pool of two. */
enum { ON_BOTH = 2 };
bide_executor *loop_or_pool(int round);
bide_executor *pool_of(size_t threads);

/* An executor whose jobs wait until the test runs them. Any thread may submit to it. */
typedef struct stepper {
    bide_executor *executor;
    pthread_mutex_t lock;
    bide_job *first, *last;
    bool refuses;
    int queued, drops;
} stepper;

void stepper_open(stepper *self, const bide_executor_options *options);

/* Removes the oldest job, or returns NULL. */
bide_job *stepper_take(stepper *self);

/* Runs jobs until none is left, and returns how many there were. */
int stepper_run(stepper *self);

/* The state of a future that counts what is done to it, and that the test ends. Any thread may use
 * it. Starts as all zero. */
typedef struct probe {
    atomic_int polls, drops;
    atomic_bool done;
    void (*on_poll)(struct probe *self, bide_context *cx); /* optional */
    void (*on_drop)(struct probe *self);                   /* optional */
    void *ctx;
    bide_waker waker; /* of the latest poll */
} probe;

/* A future that keeps its waker in the probe, and gives its number of polls once `done` is set. */
BIDE_FUTURE(int) probe_future(probe *self);

/* A clone of the probe's waker, or one that does nothing. */
bide_waker probe_waker(probe *self);

/* Sets `done` and wakes the future. */
void probe_finish(probe *self);

/* Yields the CPU until `*counter` is at least `value`. The test's time limit bounds the wait. */
void wait_for_count(atomic_int *counter, int value);

/* For a shutdown that goes on in another thread: waits until bide holds at most `blocks` blocks. */
void wait_for_blocks(size_t blocks);

pthread_t start_thread(void *(*run)(void *argument), void *argument);

/* The CPU time of the process. */
bide_duration cpu_time(void);

/* Collects what is written to stderr between the two calls. */
void capture_stderr(void);
const char *captured_stderr(void);

#endif
