/* Several faults in one trial, drawn from a seed: these reach the code that cleans up after one. */
#include "faults/trial.h"

/* 0 in one case of three, and else more often small than large. */
static size_t draw_count(uint64_t *state, size_t limit)
{
    return draw(state, 3) ? 1 + draw(state, 1 + draw(state, limit)) : 0;
}

TEST_EACH(faults_come_together, EACH_SCENARIO)
{
    trial plan = plan_for(_i);
    uint64_t state = plan.seed * scenario_count() + (size_t)_i % scenario_count();
    size_t struck = 0;
    for (size_t left = scaled(100); left > 0; left--) {
        plan.stage = draw(&state, STAGES);
        plan.allocation = draw_count(&state, 80);
        plan.fault = 1 + draw(&state, CALL_FAULTS - 1);
        plan.call = draw_count(&state, 10);
        plan.persists = draw(&state, 2);
        plan.step = plan.scenario->start ? draw_count(&state, 80) : 0;
        plan.shuts_down = plan.step && draw(&state, 2);
        struck += run_trial(&plan);
    }
    ck_assert(struck > 0 || under_valgrind());
}
