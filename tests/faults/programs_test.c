/* Random programs of coroutines, combinators, chains, groups and channels. */
#include "faults/programs/program.h"
#include "faults/settings.h"
#include "support/tasks.h"

enum { BATCHES = 10, PROGRAMS_PER_BATCH = 10000, PROGRAMS_ON_A_POOL = 2000 };

/* Runs a program from inside a task, where it has an executor. */
struct perform {
    program *program;
    outcome *end;
    bide_instant start;
    item result;
};

ASYNC(bide_unit, perform)
{
    ASYNC_BEGIN;
    self->start = bide_now();
    AWAIT_TRY_INTO(self->result, program_build(self->program->nodes));
    *self->end = (outcome){(moment)bide_instant_since(bide_now(), self->start).ns,
                           bide_error_code(ASYNC_ERROR), self->result.number, self->result.maker};
    take(&self->result);
    ASYNC_END;
}

static void complain(const program *self, const char *problem, int id, int got, int expected)
{
    char text[1500] = "";
    FILE *file = fmemopen(text, sizeof text - 1, "w");
    program_print(self->nodes, file);
    (void)fclose(file);
    ck_abort_msg("%s at node %d is %d, not %d, in %s", problem, id, got, expected, text);
}

static void compare(const program *self, const char *what, int id, int got, int expected)
{
    if (got != expected)
        complain(self, what, id, got, expected);
}

static void compare_with_model(const program *self, outcome end)
{
    static const char *const names[COUNTERS] = {"the count of values made",
                                                "the count of values taken", "the drop count",
                                                "the count of cleanups"};
    outcome expected = self->nodes[0].end;
    compare(self, "the error", 0, end.code, expected.code);
    compare(self, "the value", 0, (int)end.number, (int)expected.number);
    compare(self, "the time", 0, end.at, expected.at);
    for (const node *each = self->nodes; each < self->nodes + self->count; each++)
        for (int i = 0; i < COUNTERS; i++)
            compare(self, names[i], each->id, each->counted[i], each->predicted[i]);
}

/* Every other batch shuffles its loop. */
TEST_EACH(results_times_and_drops_match_the_model, (BATCHES * rounds()))
{
    uint64_t random = first_seed() * BATCHES + (size_t)_i;
    bide_executor *loop =
        bide_loop_new(&(bide_loop_options){.virtual_time = true, .seed = _i % 2 ? random : 0});
    hush(loop);
    size_t seen[KINDS] = {0};
    size_t total = under_valgrind() ? PROGRAMS_PER_BATCH / 100 : scaled(PROGRAMS_PER_BATCH);
    for (size_t done = 0; done < total; done++) {
        program made;
        do
            program_generate(&made, &random);
        while (!program_predict(&made));
        seen[made.nodes[1].kind]++;

        /* The sleep outlasts the tasks that the program leaves to end by themselves. */
        outcome end;
        ASSERT_OK(bide_block_on(loop,
                                bide_try_join(ASYNC_CALL(perform, .program = &made, .end = &end),
                                              bide_sleep(BIDE_SEC(1))),
                                NULL));
        compare(&made, "the count of live tasks", 0, (int)bide_executor_stats(loop).live_tasks, 0);
        compare_with_model(&made, end);
    }
    bide_executor_drop(loop);
    for (int i = 0; i < KINDS && !under_valgrind(); i++)
        ck_assert_msg(seen[i] > 0, "kind %d never came", i);
}

/* In real time the model cannot say who wins, so this checks what holds in any order. */
TEST_EACH(on_a_pool_each_value_is_taken_or_dropped_once, rounds())
{
    enum { AT_ONCE = 50 };
    static program programs[AT_ONCE];
    static outcome ends[AT_ONCE];
    uint64_t random = first_seed() + (size_t)_i;
    for (size_t done = 0; done < scaled(PROGRAMS_ON_A_POOL); done += AT_ONCE) {
        bide_executor *pool = pool_of(3);
        hush(pool);
        BIDE_FUTURE(bide_unit) tasks[AT_ONCE];
        for (size_t i = 0; i < AT_ONCE; i++) {
            program_generate(&programs[i], &random);
            tasks[i] = bide_as_future(
                bide_spawn(pool, ASYNC_CALL(perform, .program = &programs[i], .end = &ends[i])));
        }
        ASSERT_OK(bide_block_on(pool, bide_try_join_all(tasks, AT_ONCE, NULL), NULL));
        bide_executor_drop(pool);

        for (const program *made = programs; made < programs + AT_ONCE; made++)
            for (const node *each = made->nodes; each < made->nodes + made->count; each++) {
                compare(made, "the count of values taken or dropped", each->id,
                        each->counted[TAKEN] + each->counted[DESTROYED], each->counted[MADE]);
                compare(made, "whether a cleanup ran twice", each->id, each->counted[CLEANED] > 1,
                        false);
            }
    }
}
