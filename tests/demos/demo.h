/* Running a demo as a child process, and reading what it prints. */
#ifndef BIDE_TESTS_DEMO_H
#define BIDE_TESTS_DEMO_H

#include "support/test.h"

#define RUN(loop, future, out) bide_block_on(loop, bide_timeout(BIDE_SEC(60), future), out)

typedef struct demo {
    bide_process *process;
    bide_stream *output; /* with its errors */
    char line[256];
} demo;

/* Takes the name of a demo and its arguments, which end at the first that is NULL. */
#define START_DEMO(...) start_demo((const char *[]){__VA_ARGS__, NULL})
demo start_demo(const char **argv);

/* Reads the next line into `line`, which must contain `part`. */
void expect_line(bide_executor *loop, demo *running, const char *part);

/* Waits for the demo to exit with `code`, and frees it. */
void expect_exit(bide_executor *loop, demo *running, int code);

/* Runs a demo that must give `reason` and exit with `code`. */
void expect_refusal(const char *name, const char *first, const char *second, const char *reason,
                    int code);

#endif
