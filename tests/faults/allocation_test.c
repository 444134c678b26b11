/* Every scenario, with each of its allocations failing in turn. */
#include "faults/trial.h"

TEST_EACH(one_allocation_fails, EACH_SCENARIO)
{
    trial plan = plan_for(_i);
    ck_assert_uint_gt(sweep(&plan, &plan.allocation), 0);
}

TEST_EACH(memory_runs_out_for_good, EACH_SCENARIO)
{
    trial plan = plan_for(_i);
    plan.persists = true;
    ck_assert_uint_gt(sweep(&plan, &plan.allocation), 0);
}
