/* A future that nobody awaits is only a warning, which this file makes an error. */
#include <bide/bide.h>

#pragma GCC diagnostic error "-Wunused-result"
#pragma GCC diagnostic error "-Wunused-value"

struct child {
    int n;
};

ASYNC(bide_unit, child)
{
    ASYNC_BEGIN;
    ASYNC_END;
}

struct parent {
    int n;
};

ASYNC(bide_unit, parent)
{
    ASYNC_BEGIN;
#ifdef WRONG_CALL_WITHOUT_AN_AWAIT
    /* error: ignoring return value */
    ASYNC_CALL(child, .n = self->n);
#else
    AWAIT(ASYNC_CALL(child, .n = self->n));
#endif
    ASYNC_END;
}

BIDE_FUTURE(bide_unit) start(void);
BIDE_FUTURE(bide_unit) start(void)
{
    return ASYNC_CALL(parent);
}

BIDE_ON_VALUE(int, twice, int, v)
{
    *out = 2 * v;
    return NULL;
}

void discard(bide_executor *executor, BIDE_RECEIVER(int) receiver, BIDE_TASK(int) task);
void discard(bide_executor *executor, BIDE_RECEIVER(int) receiver, BIDE_TASK(int) task)
{
#ifdef WRONG_DISCARDED_RECEIVE
    /* error: ignoring return value|result unused */
    bide_receive(receiver);
#else
    bide_future_drop(bide_receive(receiver));
#endif
#ifdef WRONG_DISCARDED_TIMEOUT
    /* error: ignoring return value|result unused */
    bide_timeout(BIDE_SEC(1), start());
#else
    bide_future_drop(bide_timeout(BIDE_SEC(1), start()));
#endif
#ifdef WRONG_DISCARDED_SPAWN
    /* error: ignoring return value|result unused */
    bide_spawn(executor, start());
#else
    bide_task_detach(bide_spawn(executor, start()));
#endif
#ifdef WRONG_DISCARDED_STEP
    /* error: ignoring return value|result unused */
    bide_then_value(task, twice, NULL);
#else
    bide_task_detach(bide_then_value(task, twice, NULL));
#endif
#ifdef WRONG_DISCARDED_CHAIN
    /* error: ignoring return value|result unused */
    ASYNC_CHAIN(bide_ready(int, 1), VIA(executor), THEN(twice));
#else
    bide_task_detach(ASYNC_CHAIN(bide_ready(int, 1), VIA(executor), THEN(twice)));
#endif
}
