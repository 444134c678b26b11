/* One run of one scenario, under chosen faults. */
#ifndef BIDE_TESTS_FAULTS_TRIAL_H
#define BIDE_TESTS_FAULTS_TRIAL_H

#include "faults/calls.h"
#include "faults/scenario.h"
#include "faults/settings.h"

typedef enum stage { ON_LOOP, ON_SHUFFLED_LOOP, ON_POOL, ON_OWN_EXECUTOR, STAGES } stage;

/* Each count starts at 1, and 0 leaves that fault out. */
typedef struct trial {
    const scenario *scenario;
    stage stage;
    size_t seed;

    size_t allocation; /* the one that fails */
    size_t call;       /* the one that has `fault`, among those that can */
    call_fault fault;
    const char *function; /* the only one whose calls count, or NULL */
    bool persists;        /* later allocations and calls fail too */

    /* When the scenario's task is aborted, or its executor dropped. A step is the start or the end
     * of a poll of that task, an await in it, a poll of another task, or on ON_OWN_EXECUTOR any
     * job. */
    size_t step;
    bool shuts_down;
    bool starts_alone; /* waits until the helpers of earlier trials have retired */
} trial;

/* Fails the test unless the scenario succeeds or ends with the error of a fault that struck, in
 * time, and leaves nothing behind. Returns whether any fault struck. */
bool run_trial(const trial *plan);

/* Runs `*plan` with `*count`, one of its members, at 1, 2, ... until the fault comes too late to
 * strike. Returns how many trials it struck. A plain scenario belongs to ON_LOOP alone. */
size_t sweep_stage(trial *plan, size_t *count);

/* The same on each stage. */
size_t sweep(trial *plan, size_t *count);

/* For TEST_EACH(name, EACH_SCENARIO): the plan without faults for round `_i`. */
#define EACH_SCENARIO (scenario_count() * rounds())
trial plan_for(int round);

#endif
