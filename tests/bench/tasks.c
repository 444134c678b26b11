/* Switching, spawning and awaiting. A factor multiplies the number of tasks that exist at once. */
#include "bench.h"

#include <stdlib.h>

enum { AWAITS = 10000000 };

struct yielder {
    uint64_t i, sum;
};

ASYNC(uint64_t, yielder)
{
    ASYNC_BEGIN;
    for (; self->i < YIELDS; self->i++) {
        ASYNC_YIELD;
        self->sum += self->i;
    }
    ASYNC_RETURN(self->sum);
    ASYNC_END;
}

struct identity {
    uint64_t value;
};

ASYNC(uint64_t, identity)
{
    ASYNC_BEGIN;
    ASYNC_RETURN(self->value);
    ASYNC_END;
}

/* In each round, spawns a batch of tasks and then sums their values in order. */
struct batches {
    uint64_t rounds;
    bool yielders;
    BIDE_TASK(uint64_t) *tasks;
    uint64_t count, i, value, sum;
};

ASYNC(uint64_t, batches)
{
    ASYNC_BEGIN;
    self->count = sized(TASKS);
    self->tasks = calloc(self->count, sizeof *self->tasks);
    REQUIRE(self->tasks);
    while (self->rounds-- > 0) {
        {
            bide_executor *executor = bide_current_executor();
            for (uint64_t i = 0; i < self->count; i++)
                self->tasks[i] = bide_spawn(executor, self->yielders ? ASYNC_CALL(yielder)
                                                                     : ASYNC_CALL(identity, i));
        }
        for (self->i = 0; self->i < self->count; self->i++) {
            AWAIT_INTO(self->value, self->tasks[self->i]);
            self->sum += self->value;
        }
    }
    ASYNC_RETURN(self->sum);
    ASYNC_FINALLY;
    free(self->tasks);
    ASYNC_END;
}

static uint64_t run_yields(bide_executor *executor)
{
    return run_task(executor, ASYNC_CALL(batches, .rounds = 1, .yielders = true));
}

static void time_yields(bide_executor *executor)
{
    report_time(executor, run_yields, sized(TASKS) * YIELDS, sized(TASKS) * sum_below(YIELDS));
}

WORKLOAD(yield)
{
    time_yields(new_loop());
}

WORKLOAD(yield_mt)
{
    time_yields(new_pool());
}

static uint64_t run_spawns(bide_executor *executor)
{
    return run_task(executor, ASYNC_CALL(batches, .rounds = SPAWN_ROUNDS));
}

static void time_spawns(bide_executor *executor)
{
    report_time(executor, run_spawns, SPAWN_ROUNDS * sized(TASKS),
                SPAWN_ROUNDS * sum_below(sized(TASKS)));
}

WORKLOAD(spawn)
{
    time_spawns(new_loop());
}

WORKLOAD(spawn_mt)
{
    time_spawns(new_pool());
}

/* More workers than a small machine has CPUs. */
static bide_executor *new_crowd(void)
{
    bide_executor *pool = bide_pool_new(&(bide_pool_options){.threads = 16});
    REQUIRE(pool);
    return pool;
}

WORKLOAD(yield_16_mt)
{
    time_yields(new_crowd());
}

WORKLOAD(spawn_16_mt)
{
    time_spawns(new_crowd());
}

struct awaiter {
    uint64_t count, i, value, sum;
};

ASYNC(uint64_t, awaiter)
{
    ASYNC_BEGIN;
    for (; self->i < self->count; self->i++) {
        AWAIT_INTO(self->value, ASYNC_CALL(identity, self->i));
        self->sum += self->value;
    }
    ASYNC_RETURN(self->sum);
    ASYNC_END;
}

static uint64_t run_awaits(bide_executor *executor)
{
    return run_task(executor, ASYNC_CALL(awaiter, .count = sized(AWAITS)));
}

/* Calling, awaiting and freeing a child that is ready at once. */
WORKLOAD(await)
{
    report_time(new_loop(), run_awaits, sized(AWAITS), sum_below(sized(AWAITS)));
}
