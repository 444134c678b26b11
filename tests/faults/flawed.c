/* Shows that a sweep can fail. This scenario passes until a fault strikes it, and each test must
 * then complain of the mistake that it has chosen. */
#include "faults/trial.h"

static enum mistake { LEAK, LOST_CLEANUP, DOUBLE_DROP, HANG, WRONG_ERROR, ORPHAN } mistake;

struct flawed {
    token held;
    bide_event *event;
    BIDE_TASK(token) task;
};

ASYNC(bide_unit, flawed)
{
    ASYNC_BEGIN;
    self->held = new_token();
    AWAIT_TRY(work(0));
    if (ASYNC_ERROR && mistake == LOST_CLEANUP)
        self->held = NULL;
    if (ASYNC_ERROR && mistake == DOUBLE_DROP)
        destroy_token(self->held);
    if (ASYNC_ERROR && mistake == WRONG_ERROR)
        ASYNC_FAIL(test_error(FLAW));
    if (ASYNC_ERROR && mistake == HANG)
        AWAIT(bide_never(int));

    /* Only a cancellation at the await that is ready finds these. */
    self->event = mistake == LEAK ? bide_event_new() : NULL;
    self->task = mistake == ORPHAN ? bide_spawn(HERE, endless_work()) : NULL;
    AWAIT(bide_ready(int, 1));
    bide_event_drop(self->event);
    bide_future_drop(self->task);
    ASYNC_FINALLY;
    spend(&self->held);
    ASYNC_END;
}

static BIDE_FUTURE(bide_unit) start_flawed(void)
{
    return ASYNC_CALL(flawed);
}

static void commit(enum mistake chosen)
{
    mistake = chosen;
    patience = BIDE_MS(200);
    trial plan = {.scenario = &(scenario){"flawed", start_flawed, NULL}};
    sweep_stage(&plan, chosen == LEAK || chosen == ORPHAN ? &plan.step : &plan.allocation);
}

#define MISTAKE_TEST(name, chosen) \
    TEST(name)                     \
    {                              \
        commit(chosen);            \
    }

MISTAKE_TEST(a_leak, LEAK)
MISTAKE_TEST(a_lost_cleanup, LOST_CLEANUP)
MISTAKE_TEST(a_double_drop, DOUBLE_DROP)
MISTAKE_TEST(a_hang, HANG)
MISTAKE_TEST(a_wrong_error, WRONG_ERROR)
MISTAKE_TEST(an_orphan, ORPHAN)
