/* The steps that these suites share. Each writes its context, a string or NULL, to one trail. */
#ifndef BIDE_TESTS_PROMISE_STEPS_H
#define BIDE_TESTS_PROMISE_STEPS_H

#include "support/tasks.h"
#include "support/token.h"

/* Also a cleanup, and the release of a context. */
void note(void *text);

/* Returns what was written since the last call. */
const char *take_trail(void);
#define ASSERT_TRAIL(text) ck_assert_str_eq(take_trail(), text)

BIDE_ON_VALUE(int, add_one, int, v)
{
    note(ctx);
    *out = v + 1;
    return NULL;
}

/* Fails with the test error whose code is its input. */
BIDE_ON_VALUE(int, fail_with, int, code)
{
    note(ctx);
    return test_error(code);
}

/* Gives minus the error's code. */
BIDE_ON_ERROR(int, rescue)
{
    note(ctx);
    *out = -bide_error_code(error);
    return NULL;
}

/* Takes the future out of the variable that its context points to. */
BIDE_ON_VALUE_ASYNC(int, go_on_with, int, v)
{
    return bide_move(*(BIDE_FUTURE(int) *)ctx);
}

/* A promise whose interrupts are recorded. */
typedef struct producer {
    BIDE_PROMISE(int) promise;
    atomic_int interrupts, releases;
    int code; /* of the reason */
    bide_executor *ran_on;
} producer;

/* Makes the promise, with a handler that runs on `executor`, and returns its future. */
BIDE_FUTURE(int) producer_start(producer *self, bide_executor *executor);

/* The same in two steps. */
BIDE_FUTURE(int) producer_open(producer *self);
void producer_listen(producer *self, bide_executor *executor);

/* Waits for a future or a task, which must give `expected`. */
#define ASSERT_GIVES(handle, expected)       \
    do {                                     \
        int given = 0;                       \
        ASSERT_OK(bide_get(handle, &given)); \
        ck_assert_int_eq(given, expected);   \
    } while (0)

/* Runs `body` on a thread whose stack would not hold a recursion through a long chain. */
void on_a_small_stack(void (*body)(int round), int round);

#endif
