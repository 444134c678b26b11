/* Join and select over a few futures, with into and catch. */
#include "probe.h"

TEST(a_join_waits_for_all_and_drops_each_as_it_finishes)
{
    struct probe a = {0};
    struct probe b = {0};
    token kept = NULL;
    int number = 0;
    wake_counter counter = {0};
    BIDE_FUTURE(bide_unit) join = bide_join(bide_into(&kept, probe_future(&a)), probe_future(&b),
                                            bide_into(&number, bide_ready(int, 7)));
    ASSERT_PENDING(join, &counter);
    ASSERT_DESCRIBED(join, "into");
    ck_assert_int_eq(number, 7);
    finish_probe(&b, 0);
    ASSERT_PENDING(join, &counter);
    ck_assert(b.drops == 1 && b.destroyed == 1 && counter.wakes == 1);
    finish_probe(&a, 0);
    ASSERT_OK(FINISH(join, NULL));
    ck_assert(kept == &a.destroyed && a.destroyed == 0 && b.polls == 2);
}

TEST(a_join_goes_on_after_an_error_and_gives_the_one_that_came_first)
{
    struct probe a = {0};
    struct probe b = {0};
    BIDE_FUTURE(bide_unit) join = bide_join(probe_future(&a), probe_future(&b));
    finish_probe(&b, 2);
    ASSERT_PENDING(join, NULL);
    finish_probe(&a, 1);
    ASSERT_TEST_ERROR(FINISH(join, NULL), 2);
}

TEST(the_first_error_of_a_try_join_cancels_the_rest_before_it_is_ready)
{
    struct probe a = {0};
    struct probe b = {.failure = 2};
    struct probe c = {0};
    token untouched = NULL;
    BIDE_FUTURE(bide_unit) join =
        bide_try_join(probe_future(&a), bide_into(&untouched, probe_future(&b)), probe_future(&c));
    ASSERT_TEST_ERROR(FINISH(bide_borrow(join), NULL), 2);
    ck_assert(a.drops == 1 && c.drops == 1 && c.polls == 0 && !untouched);
    bide_future_drop(join);
}

TEST(catch_keeps_each_arms_error_and_stores_nothing_when_cancelled)
{
    struct probe a = {.failure = 1};
    struct probe b = {.finished = true};
    struct probe c = {0};
    bide_error *marker = test_error(9);
    bide_error *errors[3] = {marker, marker, marker};
    BIDE_FUTURE(bide_unit) join = bide_try_join(bide_catch(&errors[0], probe_future(&a)),
                                                bide_catch(&errors[1], probe_future(&b)),
                                                bide_catch(&errors[2], probe_future(&c)),
                                                bide_catch(NULL, bide_failed(int, test_error(4))));
    ASSERT_PENDING(join, NULL);
    bide_future_drop(join);
    ASSERT_TEST_ERROR(errors[0], 1);
    ck_assert(!errors[1] && errors[2] == marker && c.drops == 1);
    bide_error_drop(marker);
}

TEST(a_select_prefers_the_earlier_arm_and_drops_the_losers_before_it_is_ready)
{
    struct probe probes[3] = {{0}};
    BIDE_FUTURE(size_t) select =
        bide_select(probe_future(&probes[0]), probe_future(&probes[1]), probe_future(&probes[2]));
    ASSERT_PENDING(select, NULL);
    finish_probe(&probes[2], 0);
    finish_probe(&probes[1], 0);
    size_t winner = 9;
    ASSERT_OK(FINISH(bide_borrow(select), &winner));
    ck_assert(winner == 1 && probes[0].drops == 1 && probes[2].drops == 1 && probes[2].polls == 1);
    bide_future_drop(select);
}

TEST(a_select_gives_the_error_of_its_winner)
{
    BIDE_FUTURE(int) null = NULL;
    ASSERT_TEST_ERROR(FINISH(bide_select(bide_never(int), bide_failed(char, test_error(3))), NULL),
                      3);
    ASSERT_ERROR(FINISH(bide_select(bide_never(int), null), NULL), BIDE_ERR_INVALID);
}

TEST(a_borrowed_arm_survives_losing)
{
    struct probe slow = {0};
    BIDE_FUTURE(token) future = probe_future(&slow);
    ASSERT_OK(FINISH(bide_select(bide_borrow(future), bide_ready(int, 0)), NULL));
    ck_assert_int_eq(slow.drops, 0);
    finish_probe(&slow, 0);
    ASSERT_OK(FINISH(future, NULL));
}

TEST(a_task_that_loses_a_select_is_aborted)
{
    struct probe probe = {0};
    bide_executor *loop = bide_loop_new(&(bide_loop_options){.virtual_time = true});
    BIDE_TASK(token) task = bide_spawn(loop, probe_future(&probe));
    ASSERT_OK(bide_block_on(loop, bide_select(task, bide_sleep(BIDE_SEC(1))), NULL));
    ASSERT_OK(bide_block_on(loop, bide_sleep(BIDE_SEC(1)), NULL));
    ck_assert(probe.polls == 1 && probe.drops == 1);
    bide_executor_drop(loop);
}

TEST(a_fair_select_lets_every_ready_arm_win)
{
    int wins[3] = {0};
    for (int round = 0; round < 300; round++) {
        size_t winner = 0;
        ASSERT_OK(FINISH(
            bide_select_fair(bide_ready(int, 0), bide_ready(int, 1), bide_ready(int, 2)), &winner));
        wins[winner]++;
    }
    ck_assert(wins[0] > 50 && wins[1] > 50 && wins[2] > 50);
}

TEST(a_join_takes_sixteen_arms)
{
    int values[16] = {0};
#define ARM(i) bide_into(&values[i], bide_ready(int, i))
    ASSERT_OK(
        FINISH(bide_join(ARM(0), ARM(1), ARM(2), ARM(3), ARM(4), ARM(5), ARM(6), ARM(7), ARM(8),
                         ARM(9), ARM(10), ARM(11), ARM(12), ARM(13), ARM(14), ARM(15)),
               NULL));
    for (int i = 0; i < 16; i++)
        ck_assert_int_eq(values[i], i);
}

struct careless {
    char unused;
};

ASYNC(bide_unit, careless)
{
    int value;
    ASYNC_BEGIN;
    AWAIT(bide_into(&value, bide_ready(int, 1)));
    ASYNC_END;
}

TEST(a_destination_on_the_c_stack_panics)
{
    ASSERT_PANICS("the destination of bide_into is on the C stack",
                  bide_error_drop(FINISH(ASYNC_CALL(careless), NULL)));
}
