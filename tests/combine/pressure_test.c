/* What no combinator may do: starve its neighbours, or leak when memory runs out. */
#include "probe.h"

enum kind {
    JOIN,
    TRY_JOIN,
    SELECT,
    SELECT_FAIR,
    JOIN_ALL,
    JOIN_LIMITED,
    SELECT_ALL,
    SELECT_OK,
    KINDS
};

static BIDE_FUTURE(bide_unit) combine(int kind, BIDE_FUTURE(token) a, BIDE_FUTURE(token) b)
{
    BIDE_FUTURE(token) both[] = {a, b};
    switch (kind) {
    case JOIN:
        return bide_join(a, b);
    case TRY_JOIN:
        return bide_try_join(a, b);
    case SELECT:
        return bide_into(NULL, bide_select(a, b));
    case SELECT_FAIR:
        return bide_into(NULL, bide_select_fair(a, b));
    case JOIN_ALL:
        return bide_join_all(both, 2, NULL, NULL);
    case JOIN_LIMITED:
        return bide_try_join_limited(both, 2, 2, NULL);
    case SELECT_ALL:
        return bide_into(NULL, bide_select_all(both, 2, NULL));
    default:
        return bide_into(NULL, bide_select_ok(both, 2, NULL));
    }
}

/* Never ends: it yields, or awaits what is always ready. */
struct hog {
    bool yields;
};

ASYNC(token, hog)
{
    ASYNC_BEGIN;
    while (self->yields)
        ASYNC_YIELD;
    for (;;)
        AWAIT(bide_ready(int, 0));
    ASYNC_END;
}

/* Answers each number with the next. */
struct echo {
    BIDE_RECEIVER(int) questions;
    BIDE_SENDER(int) answers;
    int number;
};

ASYNC(token, echo)
{
    ASYNC_BEGIN;
    for (;;) {
        AWAIT_INTO(self->number, bide_receive(self->questions));
        AWAIT(bide_send(self->answers, self->number + 1));
    }
    ASYNC_END;
}

struct ticker {
    BIDE_SENDER(int) questions;
    BIDE_RECEIVER(int) answers;
    int number;
};

ASYNC(int, ticker)
{
    ASYNC_BEGIN;
    while (self->number < 3) {
        AWAIT(bide_sleep(BIDE_US(100)));
        AWAIT(bide_send(self->questions, self->number));
        AWAIT_INTO(self->number, bide_receive(self->answers));
    }
    ASYNC_RETURN(self->number);
    ASYNC_END;
}

/* In real time, since virtual time stands still while a task can run. */
TEST_EACH(an_endless_child_starves_neither_its_sibling_nor_a_ticker, 2 * KINDS)
{
    struct echo echo;
    struct ticker ticker;
    ASSERT_OK(bide_channel_new(1, &ticker.questions, &echo.questions));
    ASSERT_OK(bide_channel_new(1, &echo.answers, &ticker.answers));
    bide_executor *loop = bide_loop_new(NULL);
    bide_spawn_detached(
        loop, combine(_i / 2, ASYNC_CALL(hog, _i % 2),
                      ASYNC_CALL(echo, .questions = echo.questions, .answers = echo.answers)));
    int echoes = 0;
    ASSERT_OK(bide_block_on(
        loop, ASYNC_CALL(ticker, .questions = ticker.questions, .answers = ticker.answers),
        &echoes));
    ck_assert_int_eq(echoes, 3);
    bide_executor_drop(loop);
    bide_sender_drop(ticker.questions);
    bide_sender_drop(echo.answers);
    bide_receiver_drop(echo.questions);
    bide_receiver_drop(ticker.answers);
}

TEST(a_long_array_of_ready_children_lets_other_tasks_run_and_still_ends_beside_a_hog)
{
    enum { COUNT = 2000 };
    static struct probe probes[COUNT];
    static BIDE_FUTURE(token) futures[COUNT];
    for (size_t i = 0; i < COUNT; i++)
        finish_probe(&probes[i], 0);
    probe_futures(probes, COUNT, futures);
    bide_executor *loop = bide_loop_new(NULL);
    BIDE_TASK(size_t) task =
        bide_spawn(loop, bide_select(ASYNC_CALL(hog), bide_try_join_all(futures, COUNT, NULL)));
    ASSERT_OK(bide_block_on(loop, bide_ready(int, 0), NULL));
    ck_assert(probes[0].polls == 1 && probes[COUNT - 1].polls == 0);
    ASSERT_OK(bide_task_join(task, NULL));
    bide_executor_drop(loop);
}

BIDE_ON_VALUE(int, add_one, int, v)
{
    *out = v + 1;
    return NULL;
}

BIDE_FACTORY(int, succeed_late)
{
    return attempt < 3 ? bide_failed(int, test_error(1)) : bide_ready(int, 0);
}

TEST_EACH(deferred_steps_and_retries_end_beside_a_hog, 2)
{
    BIDE_FUTURE(int) future =
        _i ? bide_retry(succeed_late, NULL, &(bide_retry_options){.first_pause = BIDE_US(1)})
           : bide_ready(int, 0);
    for (int i = 0; !_i && i < 100; i++)
        future = bide_defer_value(future, add_one, NULL);
    size_t winner = 0;
    ASSERT_OK(bide_get(bide_timeout(BIDE_SEC(3), bide_select(ASYNC_CALL(hog), future)), &winner));
    ck_assert_uint_eq(winner, 1);
}

/* The hog has spent the budget by the time the item is taken, and the last arm wins any tie. */
TEST(a_select_loses_no_item_between_a_receive_and_its_deferred_step)
{
    BIDE_SENDER(int) sender;
    BIDE_RECEIVER(int) receiver;
    ASSERT_OK(bide_channel_new(1, &sender, &receiver));
    ASSERT_OK(bide_try_send(sender, 1));
    int item = 0;
    BIDE_FUTURE(int) next = ASYNC_CHAIN(bide_receive(receiver), THEN(add_one));
    ASSERT_OK(
        bide_get(bide_select(ASYNC_CALL(hog), bide_into(&item, next), bide_ready(int, 0)), NULL));
    ck_assert_int_eq(item, 2);
    bide_sender_drop(sender);
    bide_receiver_drop(receiver);
}

TEST_EACH(any_allocation_may_fail_while_combinators_are_built, KINDS)
{
    for (size_t n = 1;; n++) {
        struct probe probes[3] = {{.finished = true}, {.finished = true}, {.finished = true}};
        fail_allocations_from(n);
        BIDE_FUTURE(token) first = bide_annotate(probe_future(&probes[0]), "first");
        BIDE_FUTURE(token) second =
            bide_finally(probe_future(&probes[1]), bide_catch(NULL, probe_future(&probes[2])));
        bide_error *error = FINISH(combine(_i, first, second), NULL);
        bool failed = allocation_failed();
        fail_allocation(0);
        for (size_t i = 0; i < COUNT_OF(probes); i++)
            ck_assert(probes[i].drops == 1 && probes[i].destroyed == probes[i].polls);
        if (!failed) {
            ASSERT_OK(error);
            ck_assert_uint_gt(n, 7);
            break;
        }
        ASSERT_ERROR(error, BIDE_ERR_NO_MEMORY);
    }
}
