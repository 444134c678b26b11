/* Each mistake has an error of its own, and loses nothing. */
#include "promise/steps.h"

TEST(the_first_result_stands)
{
    atomic_int first = 0;
    atomic_int later = 0;
    BIDE_PROMISE(token) promise = bide_promise_new(token);
    BIDE_FUTURE(token) future = bide_promise_future(promise);
    ASSERT_OK(bide_promise_set_owned(promise, &first, destroy_token));
    ASSERT_ERROR(bide_promise_set_owned(promise, &later, destroy_token),
                 BIDE_ERR_ALREADY_SATISFIED);
    ASSERT_ERROR(bide_promise_set_error(promise, test_error(1)), BIDE_ERR_ALREADY_SATISFIED);
    ASSERT_ERROR(bide_promise_resolve_owned(bide_move(promise), &later, destroy_token),
                 BIDE_ERR_ALREADY_SATISFIED);
    token value = NULL;
    ASSERT_OK(FINISH(future, &value));
    ck_assert_ptr_eq(value, &first);
    ck_assert_int_eq(first, 0);
    ck_assert_int_eq(later, 2);
}

TEST(a_first_error_stands_too)
{
    BIDE_PROMISE(int) promise = bide_promise_new(int);
    BIDE_FUTURE(int) future = bide_promise_future(promise);
    ASSERT_OK(bide_promise_set_error(promise, test_error(1)));
    ASSERT_ERROR(bide_promise_reject(promise, test_error(2)), BIDE_ERR_ALREADY_SATISFIED);
    ASSERT_TEST_ERROR(FINISH(future, NULL), 1);
}

TEST(a_second_future_fails_and_leaves_the_first_alone)
{
    producer source;
    BIDE_FUTURE(int) future = producer_start(&source, NULL);
    ASSERT_ERROR(FINISH(bide_promise_future(source.promise), NULL), BIDE_ERR_ALREADY_RETRIEVED);
    ck_assert_int_eq(source.interrupts, 0);
    ASSERT_OK(bide_promise_resolve(source.promise, 5));
    ASSERT_GIVES(future, 5);
}

TEST(a_null_promise_refuses_everything)
{
    atomic_int destroyed = 0;
    BIDE_PROMISE(token) promise = NULL;
    ASSERT_ERROR(bide_promise_set_owned(promise, &destroyed, destroy_token), BIDE_ERR_INVALID);
    ASSERT_ERROR(bide_promise_reject(promise, test_error(1)), BIDE_ERR_INVALID);
    ASSERT_ERROR(FINISH(bide_promise_future(promise), NULL), BIDE_ERR_INVALID);
    ck_assert(bide_promise_is_fulfilled(promise));
    bide_promise_on_interrupt(promise, NULL, NULL, &destroyed, release_token);
    bide_promise_drop(promise);
    ck_assert_int_eq(destroyed, 2);
}

TEST(a_null_error_is_no_success)
{
    BIDE_PROMISE(int) promise = bide_promise_new(int);
    BIDE_FUTURE(int) future = bide_promise_future(promise);
    ASSERT_OK(bide_promise_reject(promise, NULL));
    ASSERT_ERROR(FINISH(future, NULL), BIDE_ERR_INVALID);
}

TEST_EACH(set_try_moves_a_value_an_error_or_nothing, 3)
{
    atomic_int destroyed = 0;
    token place = NULL;
    bide_result result = bide_result_into(&place);
    if (_i == 0)
        bide_result_set_owned(&result, token, &destroyed, destroy_token);
    else if (_i == 1)
        bide_result_set_error(&result, test_error(4));

    BIDE_PROMISE(token) promise = bide_promise_new(token);
    BIDE_FUTURE(token) future = bide_promise_future(promise);
    ASSERT_OK(bide_promise_set_try(promise, &result));
    bide_promise_drop(promise);
    ck_assert(bide_result_is_empty(&result));
    ck_assert_int_eq(destroyed, 0);

    bide_error *error = FINISH(future, NULL);
    if (_i == 0)
        ASSERT_OK(error);
    else if (_i == 1)
        ASSERT_TEST_ERROR(error, 4);
    else
        ASSERT_ERROR_SAYS(error, BIDE_ERR_INVALID, "empty");
    ck_assert_int_eq(destroyed, _i == 0);
}

TEST(set_try_with_a_value_of_another_size_panics)
{
    char place = 0;
    bide_result result = bide_result_into(&place);
    bide_result_set_value(&result, char, 'x');
    ASSERT_PANICS("bytes", bide_promise_set_try(bide_promise_new(int), &result));
}

TEST(a_second_interrupt_handler_panics)
{
    producer source;
    ASSERT_PANICS("handler already", (void)producer_start(&source, NULL);
                  producer_listen(&source, NULL));
}

TEST(steps_on_a_null_task_only_clean_up)
{
    BIDE_TASK(int) task = NULL;
    task = bide_then_error(task, rescue, bide_ctx_owned("a", note));
    task = bide_ensure(task, note, "b");
    task = ASYNC_CHAIN(task, CATCH(rescue, "never"), ENSURE(note, "c"));
    ASSERT_TRAIL("abc");
    ASSERT_ERROR(bide_task_join(task, NULL), BIDE_ERR_INVALID);
}

TEST(a_null_future_flows_through_steps_as_an_error)
{
    BIDE_FUTURE(int) none = NULL;
    ASSERT_GIVES(ASYNC_CHAIN(none, THEN(add_one), CATCH(rescue)), -BIDE_ERR_INVALID);
    ASSERT_GIVES(ASYNC_CHAIN(none, VIA(bide_inline_executor()), CATCH(rescue)), -BIDE_ERR_INVALID);
    ASSERT_GIVES(ASYNC_CHAIN(bide_ready(int, 0), VIA(bide_inline_executor()),
                             THEN_ASYNC(go_on_with, &none), CATCH(rescue)),
                 -BIDE_ERR_INVALID);
}

TEST(a_null_executor_cancels_the_source_and_runs_the_cleanups)
{
    producer source;
    BIDE_TASK(int) task =
        ASYNC_CHAIN(producer_start(&source, NULL), ENSURE(note, "a"), VIA(bide_inline_executor()),
                    THEN(add_one, "never"), ENSURE(note, "b"), VIA(NULL), ENSURE(note, "c"));
    ASSERT_TRAIL("abc");
    ck_assert_int_eq(source.interrupts, 1);
    ASSERT_ERROR_SAYS(bide_task_join(task, NULL), BIDE_ERR_INVALID, "NULL executor");
    bide_promise_drop(source.promise);

    ASSERT_ERROR_SAYS(bide_task_join(bide_via(bide_ready(int, 1), NULL), NULL), BIDE_ERR_INVALID,
                      "NULL executor");
}

static void ignore_result(bide_result *result, void *ctx)
{
    (void)result, (void)ctx;
}

typedef struct huge {
    char bytes[BIDE_MAX_VALUE_SIZE + 1];
} huge;

TEST(a_value_past_the_limit_fails_its_chain)
{
    BIDE_TASK(huge) task =
        ASYNC_CHAIN(bide_never(huge), VIA(bide_inline_executor()), ENSURE(note, "a"));
    ASSERT_TRAIL("a");
    ck_assert(bide_task_is_finished(task));
    ck_assert(bide_error_is(bide_task_error(task), BIDE_ERR_LIMIT));
    ASSERT_ERROR_SAYS(bide_task_join(task, NULL), BIDE_ERR_LIMIT, "64 MiB");

    ASSERT_ERROR_SAYS(bide_get(ASYNC_CHAIN(bide_never(huge), ENSURE(note, "b")), NULL),
                      BIDE_ERR_LIMIT, "64 MiB");
    ASSERT_TRAIL("b");
}

TEST(a_step_after_a_done_callback_gets_an_error)
{
    bide_executor *loop = loop_or_pool(0);
    BIDE_TASK(int) task = ASYNC_CHAIN(bide_ready(int, 1), VIA(loop), THEN(add_one));
    ASSERT_OK(bide_task_on_done(task, ignore_result, NULL));
    task = bide_then_value(task, add_one, "never");
    ASSERT_ERROR_SAYS(bide_task_join(task, NULL), BIDE_ERR_INVALID, "done callback");
    ASSERT_TRAIL("");
    bide_executor_drop(loop);
}

TEST(a_step_on_a_task_that_gave_its_result_panics)
{
    BIDE_TASK(int) task = bide_spawn(bide_inline_executor(), bide_ready(int, 1));
    bide_result result = bide_result_discard();
    ck_assert_int_eq(bide_poll(task, &(bide_context){bide_waker_noop()}, &result), BIDE_READY);
    ASSERT_PANICS("polled", bide_task_detach(bide_then_value(task, add_one, NULL)));
    bide_future_drop(task);
}

BIDE_ON_VALUE(int, block_inside, int, v)
{
    return bide_get(bide_ready(int, v), out);
}

TEST(a_step_may_not_block)
{
    ASSERT_ERROR(bide_get(ASYNC_CHAIN(bide_ready(int, 1), THEN(block_inside)), NULL),
                 BIDE_ERR_WOULD_BLOCK);
}

BIDE_ON_VALUE_ASYNC(bide_unit, store_in_a_local, int, v)
{
    int local = 0;
    return bide_into(&local, bide_ready(int, v));
}

TEST(a_future_that_borrows_a_local_of_its_step_panics)
{
    ASSERT_PANICS("stack",
                  bide_task_detach(ASYNC_CHAIN(bide_ready(int, 1), VIA(bide_inline_executor()),
                                               THEN_ASYNC(store_in_a_local))));
}

TEST(a_returned_future_of_another_type_panics)
{
    BIDE_FUTURE(int) wrong = (void *)bide_spawn(bide_inline_executor(), bide_ready(char, 1));
    ASSERT_PANICS("expected a value of 4 bytes, and got one of 1",
                  bide_task_detach(ASYNC_CHAIN(bide_ready(int, 1), VIA(bide_inline_executor()),
                                               THEN_ASYNC(go_on_with, &wrong))));
    bide_future_drop(wrong);
}
