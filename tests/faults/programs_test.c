/* Random programs of coroutines, combinators, chains, groups and channels. */
#include "faults/programs/program.h"
#include "faults/settings.h"
#include "support/tasks.h"

#include <unistd.h>

enum { BATCHES = 10 };

static size_t share_of(size_t programs)
{
    return under_valgrind() ? programs / 100 : scaled(programs);
}

static void compare_with_model(const program *self, outcome end)
{
    static const char *const names[COUNTERS] = {"values made", "values taken", "values dropped",
                                                "cleanups owed", "cleanups run"};
    outcome expected = self->nodes[0].end;
    program_expect(self, "the error", 0, end.code, expected.code);
    program_expect(self, "the value", 0, (int)end.number, (int)expected.number);
    program_expect(self, "the time", 0, end.at, expected.at);
    for (const node *each = self->nodes; each < self->nodes + self->count; each++)
        for (int i = 0; i < COUNTERS; i++)
            program_expect(self, names[i], each->id, each->counted[i], each->predicted[i]);
}

/* Every other batch shuffles its loop. */
TEST_EACH(results_times_and_drops_match_the_model, (BATCHES * rounds()))
{
    uint64_t random = first_seed() * BATCHES + (size_t)_i;
    bide_executor *loop =
        bide_loop_new(&(bide_loop_options){.virtual_time = true, .seed = _i % 2 ? random : 0});
    hush(loop);
    size_t seen[KINDS] = {0};
    size_t total = share_of(10000);
    for (size_t done = 0; done < total; done++) {
        program made;
        do
            program_generate(&made, &random);
        while (!program_predict(&made));
        seen[made.nodes[1].kind]++;

        /* The sleep outlasts the tasks that the program leaves to end by themselves. */
        outcome end;
        ASSERT_OK(bide_block_on(
            loop, bide_try_join(program_run(&made, &end), bide_sleep(BIDE_SEC(1))), NULL));
        program_expect(&made, "the count of live tasks", 0,
                       (int)bide_executor_stats(loop).live_tasks, 0);
        compare_with_model(&made, end);
    }
    bide_executor_drop(loop);
    for (int i = 0; i < KINDS && !under_valgrind(); i++)
        ck_assert_msg(seen[i] > 0, "kind %d never came", i);
}

/* What holds however a program is disturbed. */
static void check_balance(const program *self)
{
    for (const node *each = self->nodes; each < self->nodes + self->count; each++) {
        program_expect(self, "values taken or dropped", each->id,
                       each->counted[TAKEN] + each->counted[DESTROYED], each->counted[MADE]);
        program_expect(self, "cleanups run", each->id, each->counted[CLEANED], each->counted[OWED]);
    }
}

void __sanitizer_set_report_fd(void *fd) __attribute__((weak));

/* Runs `body` without the reports of its panics. Those of a sanitizer go to stdout. */
static void quietly(void (*body)(uint64_t *random), uint64_t seed)
{
    if (__sanitizer_set_report_fd)
        __sanitizer_set_report_fd((void *)STDOUT_FILENO);
    capture_stderr();
    body(&seed);
    captured_stderr();
}

static void disturb_on_loops(uint64_t *random)
{
    size_t blocks = live_blocks();
    for (size_t left = share_of(2000); left > 0; left--) {
        program made;
        program_generate(&made, random);
        program_add_pranks(&made, random);
        bide_executor *loop = bide_loop_new(&(bide_loop_options){
            .isolate_panics = true, .virtual_time = true, .seed = draw(random, 2) * left});
        hush(loop);
        size_t allocation = draw(random, 2) ? 1 + draw(random, 4 * (size_t)made.count) : 0;
        (draw(random, 4) ? fail_allocation : fail_allocations_from)(allocation);

        outcome end;
        BIDE_TASK(bide_unit) task = bide_spawn(loop, program_run(&made, &end));
        bool shuts_down = draw(random, 4) == 0;
        bide_error_drop(
            bide_task_wait_for(task, shuts_down ? BIDE_NS(draw(random, 100000)) : BIDE_SEC(1)));
        program_expect(&made, "whether it hangs", 0, !shuts_down && !bide_task_is_finished(task),
                       0);
        bide_executor_drop(loop);
        bide_future_drop(task);
        fail_allocation(0);
        check_balance(&made);
        program_expect(&made, "blocks leaked", 0, (int)(live_blocks() - blocks), 0);
    }
}

TEST_EACH(the_counts_balance_after_panics_interrupts_shutdowns_and_lack_of_memory,
          (BATCHES * rounds()))
{
    quietly(disturb_on_loops, first_seed() * BATCHES + (size_t)_i);
}

static void disturb_on_pools(uint64_t *random)
{
    enum { AT_ONCE = 50 };
    static program programs[AT_ONCE];
    static outcome ends[AT_ONCE];
    for (size_t done = 0; done < share_of(5000); done += AT_ONCE) {
        bide_executor *pool =
            bide_pool_new(&(bide_pool_options){.threads = 3, .isolate_panics = true});
        hush(pool);
        BIDE_TASK(bide_unit) tasks[AT_ONCE];
        for (size_t i = 0; i < AT_ONCE; i++) {
            program_generate(&programs[i], random);
            program_add_pranks(&programs[i], random);
            tasks[i] = bide_spawn(pool, program_run(&programs[i], &ends[i]));
        }
        /* The shutdown comes while some still run. */
        for (size_t awaited = draw(random, AT_ONCE + 1); awaited > 0; awaited--)
            ASSERT_OK(bide_task_wait(tasks[awaited - 1]));
        bide_executor_drop(pool);
        for (size_t i = 0; i < AT_ONCE; i++) {
            bide_future_drop(tasks[i]);
            check_balance(&programs[i]);
        }
    }
}

TEST_EACH(the_counts_balance_on_a_pool, rounds())
{
    quietly(disturb_on_pools, first_seed() + (size_t)_i);
}
