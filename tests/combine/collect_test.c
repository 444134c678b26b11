/* Joins and selects over arrays. */
#include "probe.h"

enum { N = 4 };

TEST(join_all_stores_every_outcome_in_the_order_of_the_array)
{
    struct probe probes[N] = {{0}};
    BIDE_FUTURE(token) futures[N];
    token values[N] = {NULL};
    bide_error *errors[N];
    probe_futures(probes, N, futures);
    BIDE_FUTURE(bide_unit) join = bide_join_all(futures, N, values, errors);
    for (int i = N - 1; i >= 0; i--) {
        ASSERT_PENDING(join, NULL);
        finish_probe(&probes[i], i == 2 ? 5 : 0);
    }
    ASSERT_DESCRIBED(join, "join_all, 3 of 4 finished");
    ASSERT_OK(FINISH(join, NULL));
    ASSERT_TEST_ERROR(bide_move(errors[2]), 5);
    for (int i = 0; i < N; i++)
        ck_assert(!errors[i] && values[i] == (i == 2 ? NULL : &probes[i].destroyed) &&
                  !probes[i].destroyed);
}

enum ending { FIRST_ERROR, FAIL_FAST, CANCELLED, ENDINGS };

TEST_EACH(a_join_that_does_not_succeed_stores_nothing_and_destroys_what_it_has, ENDINGS)
{
    struct probe probes[N] = {{.finished = true}};
    BIDE_FUTURE(token) futures[N];
    token values[N] = {NULL};
    probe_futures(probes, N, futures);
    BIDE_FUTURE(bide_unit) join = _i == FAIL_FAST ? bide_try_join_all(futures, N, values)
                                                  : bide_join_all(futures, N, values, NULL);
    ASSERT_PENDING(join, NULL);
    finish_probe(&probes[2], 2);
    if (_i != FAIL_FAST)
        ASSERT_PENDING(join, NULL);
    if (_i == FIRST_ERROR) {
        finish_probe(&probes[1], 1);
        finish_probe(&probes[3], 3);
    }
    if (_i == CANCELLED)
        bide_future_drop(join);
    else
        ASSERT_TEST_ERROR(FINISH(join, NULL), 2);
    ck_assert_int_eq(probes[0].destroyed, 1);
    for (int i = 0; i < N; i++)
        ck_assert(probes[i].drops == 1 && !values[i]);
}

TEST(an_empty_array_joins_at_once_and_cannot_be_selected_from)
{
    BIDE_FUTURE(int) *none = NULL;
    ASSERT_OK(FINISH(bide_join_all(none, 0, NULL, NULL), NULL));
    ASSERT_OK(FINISH(bide_try_join_limited(none, 0, 3, NULL), NULL));
    ASSERT_ERROR_SAYS(FINISH(bide_select_all(none, 0, NULL), NULL), BIDE_ERR_INVALID,
                      "at least one");
    ASSERT_ERROR(FINISH(bide_select_ok(none, 0, NULL), NULL), BIDE_ERR_INVALID);
    ASSERT_ERROR_SAYS(FINISH(bide_join_all(none, 2, NULL, NULL), NULL), BIDE_ERR_INVALID, "NULL");
}

TEST(a_limit_holds_back_the_later_children)
{
    struct probe probes[N] = {{0}};
    BIDE_FUTURE(token) futures[N];
    probe_futures(probes, N, futures);
    BIDE_FUTURE(bide_unit) join = bide_try_join_limited(futures, N, 2, NULL);
    ASSERT_PENDING(join, NULL);
    ck_assert(probes[1].polls == 1 && probes[2].polls == 0);
    finish_probe(&probes[1], 0);
    ASSERT_PENDING(join, NULL);
    ck_assert(probes[1].destroyed == 1 && probes[2].polls == 1 && probes[3].polls == 0);
    finish_probe(&probes[2], 6);
    ASSERT_TEST_ERROR(FINISH(bide_borrow(join), NULL), 6);
    ck_assert(probes[0].drops == 1 && probes[3].polls == 0 && probes[3].drops == 1);
    bide_future_drop(join);
}

TEST(a_limit_of_zero_is_refused)
{
    struct probe probe = {0};
    BIDE_FUTURE(token) future = probe_future(&probe);
    ASSERT_ERROR_SAYS(FINISH(bide_join_limited(&future, 1, 0, NULL, NULL), NULL), BIDE_ERR_INVALID,
                      "limit");
    ck_assert_int_eq(probe.drops, 1);
}

TEST_EACH(select_all_gives_the_result_of_the_first_to_be_woken, 2)
{
    struct probe probes[N] = {{0}};
    BIDE_FUTURE(token) futures[N];
    size_t index = 9;
    token value = NULL;
    probe_futures(probes, N, futures);
    BIDE_FUTURE(token) select = bide_select_all(futures, N, &index);
    ASSERT_PENDING(select, NULL);
    finish_probe(&probes[2], _i);
    finish_probe(&probes[0], 0);
    bide_error *error = FINISH(bide_borrow(select), &value);
    ck_assert_int_eq(bide_error_code(error), _i);
    ck_assert(index == 2 && value == (_i ? NULL : &probes[2].destroyed));
    ck_assert(probes[0].polls == 1 && probes[0].drops == 1);
    bide_error_drop(error);
    bide_future_drop(select);
    ck_assert_int_eq(probes[2].destroyed, 0);
}

TEST_EACH(select_ok_skips_errors_unless_all_fail, 2)
{
    struct probe probes[3] = {{.failure = 1}, {0}, {.failure = 3}};
    BIDE_FUTURE(token) futures[3];
    size_t index = 9;
    probe_futures(probes, 3, futures);
    BIDE_FUTURE(token) select = bide_select_ok(futures, 3, &index);
    ASSERT_PENDING(select, NULL);
    finish_probe(&probes[1], _i ? 2 : 0);
    if (_i)
        ASSERT_TEST_ERROR(FINISH(select, NULL), 2);
    else
        ASSERT_OK(FINISH(select, NULL));
    ck_assert(index == 1 && probes[1].destroyed == !_i);
}

static void expect_two_polls_each(size_t count)
{
    struct probe *probes = calloc(count, sizeof *probes);
    BIDE_FUTURE(token) *futures = calloc(count, sizeof *futures);
    probe_futures(probes, count, futures);
    BIDE_FUTURE(bide_unit) join = bide_try_join_all(futures, count, NULL);
    wake_counter counter = {0};
    for (size_t i = 0; i < count; i++) {
        ASSERT_PENDING(join, &counter);
        finish_probe(&probes[i * 7919 % count], 0);
    }
    ASSERT_OK(FINISH(join, NULL));
    size_t polls = 0;
    for (size_t i = 0; i < count; i++)
        polls += (size_t)probes[i].polls;
    ck_assert_uint_eq(polls, 2 * count);
    ck_assert_uint_eq((size_t)counter.wakes, count);
    free(futures);
    free(probes);
}

/* The script `scaling` also counts the instructions of these two. */
TEST(many_children_that_finish_one_at_a_time)
{
    expect_two_polls_each(scaled(10000));
}

TEST(ten_times_as_many_children)
{
    expect_two_polls_each(scaled(100000));
}

TEST(a_collection_wakes_its_latest_waker_once_and_its_childrens_wakers_outlive_it)
{
    struct probe probes[2] = {{0}};
    BIDE_FUTURE(token) futures[2];
    wake_counter earlier = {0};
    wake_counter latest = {0};
    probe_futures(probes, 2, futures);
    BIDE_FUTURE(bide_unit) join = bide_try_join_all(futures, 2, NULL);
    ASSERT_PENDING(join, &earlier);
    ASSERT_PENDING(join, &latest);
    bide_waker stale = bide_waker_clone(probes[0].waker);
    bide_waker_wake_by_ref(stale);
    finish_probe(&probes[0], 0);
    ASSERT_PENDING(join, &latest);
    ck_assert(probes[0].polls == 2 && latest.wakes == 1);

    bide_waker_wake_by_ref(stale);
    ASSERT_PENDING(join, &latest);
    bide_future_drop(join);
    bide_waker_wake(stale);
    ck_assert(earlier.wakes == 0 && earlier.clones == 0 && latest.wakes == 2 && latest.clones == 0);
}

struct wide {
    _Alignas(64) int number;
};

TEST(an_array_may_hold_tasks_with_over_aligned_values)
{
    bide_executor *pool = bide_pool_new(&(bide_pool_options){.threads = 2});
    BIDE_TASK(struct wide) tasks[100];
    struct wide values[COUNT_OF(tasks)];
    for (int i = 0; i < (int)COUNT_OF(tasks); i++)
        tasks[i] = bide_spawn(pool, bide_ready(struct wide, (struct wide){i}));
    ASSERT_OK(bide_block_on(pool, bide_try_join_all(tasks, COUNT_OF(tasks), values), NULL));
    for (int i = 0; i < (int)COUNT_OF(tasks); i++)
        ck_assert_int_eq(values[i].number, i);
    bide_executor_drop(pool);
}
