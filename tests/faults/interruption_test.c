/* Every scenario that is a coroutine, cut short at each of its steps in turn. */
#include "faults/trial.h"

static void interrupt_everywhere(int round, bool shuts_down)
{
    trial plan = plan_for(round);
    plan.shuts_down = shuts_down;
    if (plan.scenario->start)
        ck_assert_uint_gt(sweep(&plan, &plan.step), 0);
}

TEST_EACH(cancelled_at_every_await, EACH_SCENARIO)
{
    interrupt_everywhere(_i, false);
}

TEST_EACH(shut_down_at_every_step, EACH_SCENARIO)
{
    interrupt_everywhere(_i, true);
}
