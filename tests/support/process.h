/* The test's own process: its threads, its CPU time and its stderr. */
#ifndef BIDE_TESTS_PROCESS_H
#define BIDE_TESTS_PROCESS_H

#include "support/test.h"

#include <pthread.h>

/* Yields the CPU until `*counter` is at least `value`. The test's time limit bounds the wait. */
void wait_for_count(atomic_int *counter, int value);

/* For a shutdown that goes on in another thread: waits until bide holds at most `blocks` blocks. */
void wait_for_blocks(size_t blocks);

pthread_t start_thread(void *(*run)(void *argument), void *argument);

/* How many threads the process has. An emulator or a sanitizer may add its own. */
size_t thread_count(void);

/* The CPU time of the process. */
bide_duration cpu_time(void);

/* Collects what is written to stderr between the two calls. */
void capture_stderr(void);
const char *captured_stderr(void);

#endif
