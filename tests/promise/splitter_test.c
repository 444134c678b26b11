/* One result for many futures. */
#include "promise/steps.h"

TEST(futures_from_before_and_after_the_result_all_get_it)
{
    wake_counter counter = {0};
    producer source;
    BIDE_SPLITTER(int) splitter = bide_splitter_new(producer_open(&source));
    BIDE_FUTURE(int) polled = bide_splitter_future(splitter);
    BIDE_FUTURE(int) unpolled = bide_splitter_future(splitter);
    ASSERT_PENDING(polled, &counter);
    ASSERT_DESCRIBED(polled, "branch of splitter");
    ASSERT_OK(bide_promise_resolve(source.promise, 8));
    ck_assert_int_eq(counter.wakes, 1);
    BIDE_FUTURE(int) late = bide_splitter_future(splitter);
    bide_splitter_drop(splitter);
    ASSERT_GIVES(polled, 8);
    ASSERT_GIVES(unpolled, 8);
    ASSERT_GIVES(late, 8);
}

TEST(only_the_latest_waker_of_a_branch_is_woken)
{
    wake_counter first = {0};
    wake_counter second = {0};
    producer source;
    BIDE_SPLITTER(int) splitter = bide_splitter_new(producer_open(&source));
    BIDE_FUTURE(int) branch = bide_splitter_future(splitter);
    bide_splitter_drop(splitter);
    ASSERT_PENDING(branch, &first);
    ASSERT_PENDING(branch, &second);
    bide_promise_drop(source.promise);
    ck_assert(first.wakes == 0 && second.wakes == 1 && first.clones + second.clones == 0);
    ASSERT_ERROR(FINISH(branch, NULL), BIDE_ERR_BROKEN_PROMISE);
}

TEST(branches_that_are_dropped_or_time_out_cost_the_others_nothing)
{
    enum { BRANCHES = 12 };
    bide_executor *loop = bide_loop_new(&(bide_loop_options){.virtual_time = true});
    producer source;
    BIDE_SPLITTER(int) splitter = bide_splitter_new(producer_start(&source, NULL));
    BIDE_TASK(int) tasks[BRANCHES];
    for (int i = 0; i < BRANCHES; i++)
        tasks[i] = bide_spawn(
            loop, bide_timeout(BIDE_SEC(i % 3 ? 100 : 1), bide_splitter_future(splitter)));
    bide_future_drop(bide_splitter_future(splitter));
    bide_splitter_drop(splitter);
    ASSERT_OK(bide_block_on(loop, bide_sleep(BIDE_SEC(2)), NULL));
    for (int i = 1; i < BRANCHES; i += 3)
        bide_task_abort(tasks[i]);

    for (int i = 0; i < BRANCHES; i++)
        if (i % 3 != 2)
            ASSERT_ERROR(bide_task_join(tasks[i], NULL),
                         i % 3 ? BIDE_ERR_CANCELLED : BIDE_ERR_ELAPSED);
    ck_assert_int_eq(source.interrupts, 0);
    ASSERT_OK(bide_promise_resolve(source.promise, 8));
    for (int i = 2; i < BRANCHES; i += 3)
        ASSERT_GIVES(tasks[i], 8);
    bide_executor_drop(loop);
}

TEST(the_source_is_cancelled_with_the_last_user)
{
    producer source;
    BIDE_SPLITTER(int) splitter = bide_splitter_new(producer_start(&source, NULL));
    BIDE_FUTURE(int) branch = bide_splitter_future(splitter);
    ASSERT_PENDING(branch, NULL);
    bide_splitter_drop(splitter);
    ck_assert_int_eq(source.interrupts, 0);
    bide_future_drop(branch);
    ck_assert_int_eq(source.interrupts, 1);
    bide_promise_drop(source.promise);
}

static void count_error(const bide_error *error, void *count)
{
    (void)error;
    ++*(int *)count;
}

TEST_EACH(an_error_is_shared_and_is_unhandled_only_if_no_branch_saw_it, 2)
{
    int unhandled = 0;
    bide_executor *loop = loop_or_pool(0);
    bide_executor_on_error(loop, count_error, &unhandled);
    BIDE_TASK(int) task = ASYNC_CHAIN(bide_ready(int, 6), VIA(loop), THEN(fail_with));
    ASSERT_OK(bide_task_wait(task));
    BIDE_SPLITTER(int) splitter = bide_splitter_new(task);
    for (int i = 0; i < 2 * _i; i++)
        ASSERT_TEST_ERROR(FINISH(bide_splitter_future(splitter), NULL), 6);
    bide_splitter_drop(splitter);
    ck_assert_int_eq(unhandled, !_i);
    bide_executor_drop(loop);
}

TEST(a_lazy_source_runs_once)
{
    BIDE_SPLITTER(int) splitter =
        bide_splitter_new(ASYNC_CHAIN(bide_ready(int, 1), THEN(add_one, "a")));
    ASSERT_GIVES(bide_splitter_future(splitter), 2);
    ASSERT_GIVES(bide_splitter_future(splitter), 2);
    ASSERT_TRAIL("a");
    bide_splitter_drop(splitter);
}

BIDE_DESTRUCTOR(free_text, char *, text)
{
    note("-");
    free(text);
}

static bool cloning_fails;

BIDE_CLONER(clone_text, char *, text)
{
    if (cloning_fails)
        return test_error(9);
    note("+");
    *out = strdup(text);
    return NULL;
}

TEST(each_branch_that_wants_an_owned_value_gets_a_clone)
{
    BIDE_SPLITTER(char *) splitter =
        bide_splitter_new_owned(bide_ready_owned(char *, strdup("text"), free_text), clone_text);
    char *mine = NULL;
    ASSERT_OK(FINISH(bide_splitter_future(splitter), &mine));
    ASSERT_OK(FINISH(bide_splitter_future(splitter), NULL));
    ASSERT_TRAIL("+");
    bide_task_detach(bide_spawn(bide_inline_executor(), bide_splitter_future(splitter)));
    ASSERT_TRAIL("+-");

    cloning_fails = true;
    ASSERT_TEST_ERROR(FINISH(bide_splitter_future(splitter), &mine), 9);
    cloning_fails = false;
    bide_splitter_drop(splitter);
    ASSERT_TRAIL("-");
    ck_assert_str_eq(mine, "text");
    free(mine);
}

TEST(an_owned_value_is_not_copied_without_a_cloner)
{
    BIDE_SPLITTER(char *) splitter =
        bide_splitter_new(bide_ready_owned(char *, strdup(""), free_text));
    char *mine = NULL;
    ASSERT_ERROR_SAYS(FINISH(bide_splitter_future(splitter), &mine), BIDE_ERR_INVALID, "cloner");
    bide_splitter_drop(splitter);
    ASSERT_TRAIL("-");
}

TEST(null_handles_give_an_error)
{
    BIDE_SPLITTER(int) splitter = NULL;
    ASSERT_ERROR(FINISH(bide_splitter_future(splitter), NULL), BIDE_ERR_INVALID);
    bide_splitter_drop(splitter);
    splitter = bide_splitter_new((BIDE_FUTURE(int))NULL);
    ASSERT_ERROR(FINISH(bide_splitter_future(splitter), NULL), BIDE_ERR_INVALID);
    bide_splitter_drop(splitter);
}
