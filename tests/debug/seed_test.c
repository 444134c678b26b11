/* Loops that draw their order from a seed. */
#include "debug/capture.h"

struct log {
    char text[1024];
    size_t length;
};

static void note(struct log *log, int mark)
{
    if (log->length + 1 < sizeof log->text)
        log->text[log->length++] = (char)mark;
}

static bide_executor *new_seeded_loop(uint64_t seed)
{
    return bide_loop_new(&(bide_loop_options){.virtual_time = true, .seed = seed});
}

struct walker {
    struct log *log;
    int mark, steps;
};

ASYNC(bide_unit, walker)
{
    ASYNC_BEGIN;
    note(self->log, self->mark);
    while (--self->steps > 0) {
        ASYNC_YIELD;
        note(self->log, self->mark);
    }
    ASYNC_END;
}

static struct log run_steppers(uint64_t seed, int tasks, int steps)
{
    struct log log = {0};
    bide_executor *loop = new_seeded_loop(seed);
    for (int i = 0; i < tasks; i++)
        bide_spawn_detached(loop, ASYNC_CALL(walker, &log, 'a' + i, steps));
    settle(loop);
    bide_executor_drop(loop);
    return log;
}

TEST(without_a_seed_tasks_take_turns)
{
    struct log log = run_steppers(0, 3, 2);
    ck_assert_str_eq(log.text, "abcabc");
}

TEST(the_first_seeds_reach_every_interleaving_of_two_tasks)
{
    static const char *const orders[] = {"aabb", "abab", "abba", "baab", "baba", "bbaa"};
    unsigned seen = 0;
    for (uint64_t seed = 1; seed <= 40; seed++) {
        struct log log = run_steppers(seed, 2, 2);
        for (size_t i = 0; i < COUNT_OF(orders); i++)
            seen |= (unsigned)(strcmp(log.text, orders[i]) == 0) << i;
    }
    ck_assert_uint_eq(seen, 63);
}

struct counter {
    size_t *count;
};

ASYNC(bide_unit, counter)
{
    ASYNC_BEGIN;
    ASYNC_YIELD;
    ++*self->count;
    ASYNC_END;
}

TEST(each_of_far_more_tasks_than_the_window_runs_once)
{
    bide_executor *loop = new_seeded_loop(3);
    size_t count = 0;
    for (size_t i = 0; i < scaled(50000); i++)
        bide_spawn_detached(loop, ASYNC_CALL(counter, &count));
    settle(loop);
    ck_assert_uint_eq(count, scaled(50000));
    bide_executor_drop(loop);
}

BIDE_FACTORY(int, fail_twice)
{
    return attempt < 3 ? bide_failed(int, test_error(1)) : bide_ready(int, 0);
}

/* It notes its turns, its fair choices, when its retry ends, and its cleanup in the shutdown. */
struct gambler {
    struct log *log;
    int mark, round;
    size_t choice;
    bide_instant start;
    char padding[3000]; /* so that tasks lie on different pages */
};

ASYNC(bide_unit, gambler)
{
    ASYNC_BEGIN;
    self->start = bide_now();
    for (; self->round < 3; self->round++) {
        AWAIT(bide_sleep(BIDE_MS(70)));
        AWAIT_INTO(self->choice, bide_select_fair(bide_ready(int, 0), bide_ready(int, 1)));
        note(self->log, self->mark);
        note(self->log, '0' + (int)self->choice);
    }
    AWAIT(bide_retry(fail_twice, NULL, NULL));
    note(self->log, 'A' + (int)(bide_instant_since(bide_now(), self->start).ns % 26));
    AWAIT(bide_never(int));
    ASYNC_FINALLY;
    note(self->log, self->mark);
    ASYNC_END;
}

static struct log run_gamblers(uint64_t seed)
{
    struct log log = {0};
    bide_executor *loop = new_seeded_loop(seed);
    for (int i = 0; i < 20; i++)
        bide_spawn_detached(loop, ASYNC_CALL(gambler, .log = &log, .mark = 'a' + i));
    ASSERT_OK(bide_block_on(loop, bide_sleep(BIDE_SEC(60)), NULL));
    bide_executor_drop(loop);
    ck_assert_uint_eq(log.length, 160);
    return log;
}

TEST(a_seed_replays_the_order_the_fair_choices_the_jitter_and_the_shutdown)
{
    struct log first = run_gamblers(7);
    for (uint64_t seed = 8; seed < 18; seed++) {
        struct log other = run_gamblers(seed);
        struct log again = run_gamblers(7);
        ck_assert_str_ne(other.text, first.text);
        ck_assert_str_eq(again.text, first.text);
    }
}

static size_t fair_choice(uint64_t seed)
{
    bide_executor *loop = new_seeded_loop(seed);
    size_t choice = 0;
    ASSERT_OK(
        bide_block_on(loop, bide_select_fair(bide_ready(int, 0), bide_ready(int, 1)), &choice));
    bide_executor_drop(loop);
    return choice;
}

TEST(a_fair_select_that_is_made_outside_the_loop_follows_the_seed)
{
    size_t seconds = 0;
    for (uint64_t seed = 1; seed <= 20; seed++) {
        size_t choice = fair_choice(seed);
        ck_assert_uint_eq(fair_choice(seed), choice);
        seconds += choice;
    }
    ck_assert(seconds > 0 && seconds < 20);
}

TEST(an_embedded_loop_follows_its_seed_too)
{
    struct log logs[2] = {0};
    for (size_t run = 0; run < 2; run++) {
        bide_executor *loop = bide_loop_new(&(bide_loop_options){.seed = 5});
        for (int i = 0; i < 8; i++)
            bide_spawn_detached(loop, ASYNC_CALL(walker, &logs[run], 'a' + i, 1));
        while (bide_loop_is_alive(loop))
            ASSERT_OK(bide_loop_tick(loop));
        bide_executor_drop(loop);
    }
    ck_assert_uint_eq(logs[0].length, 8);
    ck_assert_str_ne(logs[0].text, "abcdefgh");
    ck_assert_str_eq(logs[0].text, logs[1].text);
}
