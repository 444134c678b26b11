/* Scenarios: short uses of the public API that the suites here run under every fault.
 *
 * A scenario checks its results with EXPECT, and ends with the first error that it did not plan. It
 * gives a new token to every value, context and cleanup, and leaves no task running. It may assume
 * no order among tasks. */
#ifndef BIDE_TESTS_FAULTS_SCENARIO_H
#define BIDE_TESTS_FAULTS_SCENARIO_H

#include "faults/ledger.h"

#include <errno.h>

/* One of the two functions is set. */
typedef struct scenario {
    const char *name;
    BIDE_FUTURE(bide_unit) (*start)(void);
    bide_error *(*run)(void);
} scenario;

void scenario_register(scenario added);
size_t scenario_count(void);
const scenario *scenario_at(size_t index);

/* The priority puts these before the TESTs, which count them. */
#define REGISTER(name, start, run)                                      \
    __attribute__((constructor(200))) static void register_##name(void) \
    {                                                                   \
        scenario_register((scenario){#name, start, run});               \
    }

/* Makes a scenario of the coroutine `name`, whose fields all start as zero. */
#define SCENARIO(name)                               \
    static BIDE_FUTURE(bide_unit) start_##name(void) \
    {                                                \
        return ASYNC_CALL(name);                     \
    }                                                \
    REGISTER(name, start_##name, NULL)

/* Starts the definition of a scenario that is a plain function and makes its own executors. */
#define PLAIN_SCENARIO(name)       \
    static bide_error *name(void); \
    REGISTER(name, NULL, name)     \
    static bide_error *name(void)

#define HERE bide_current_executor()

/* Ends the coroutine if a call gives an error. */
#define MUST(call)                   \
    do {                             \
        bide_error *failed = (call); \
        if (failed)                  \
            ASYNC_FAIL(failed);      \
    } while (0)

/* The same for a constructor that gives NULL and sets errno. */
#define MUST_MAKE(object) MUST(unless_made((object) != NULL))

static inline bide_error *unless_made(bool made)
{
    return made ? NULL : bide_error_from_errno(errno, "make an object");
}

/* Takes over an error, which must exist. Returns it unless it is the planned one. */
bide_error *unless_planned(bide_error *error, const bide_domain *domain, int code);

/* Awaits a future that is meant to fail. */
#define AWAIT_FAILURE(future, domain, code)                     \
    do {                                                        \
        AWAIT_TRY(future);                                      \
        MUST(unless_planned(ASYNC_TAKE_ERROR(), domain, code)); \
    } while (0)
#define AWAIT_REFUSAL(future, code) AWAIT_FAILURE(future, &bide_own_domain, code)
#define MUST_REFUSE(call, code) MUST(unless_planned(call, &bide_own_domain, code))

/* Coroutines that yield `yields` times, and have a token for their cleanup. The first gives a new
 * token, and the second fails with FLAW in test_domain. */
enum { FLAW = 7 };
BIDE_FUTURE(token) work(int yields);
BIDE_FUTURE(token) flawed_work(int yields);

/* One that never ends. */
BIDE_FUTURE(token) endless_work(void);

#endif
