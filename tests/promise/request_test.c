/* The request context along a chain. */
#include "promise/steps.h"

static void note_request(void *ctx)
{
    (void)ctx;
    note(bide_request_current() ? bide_request_data(bide_request_current()) : "-");
}

BIDE_ON_VALUE(int, show_request, int, v)
{
    note_request(NULL);
    if (ctx)
        bide_request_set(bide_request_new(ctx, NULL));
    *out = v;
    return NULL;
}

static void set_request(char *text)
{
    bide_request_set(text ? bide_request_new(text, NULL) : NULL);
}

TEST_EACH(a_step_has_the_request_that_was_current_when_it_was_added, ON_BOTH)
{
    bide_executor *executor = loop_or_pool(_i);
    producer source;
    set_request("a");
    BIDE_TASK(int) task =
        ASYNC_CHAIN(producer_open(&source), VIA(executor), THEN(show_request, "!"),
                    THEN_INLINE(show_request), ENSURE(note_request));
    set_request("b");
    task = bide_then_value(task, show_request, NULL);
    set_request(NULL);
    task = bide_then_value_inline(task, show_request, "!");
    task = bide_then_value_inline(task, show_request, NULL);
    set_request("c");
    task = bide_then_value(bide_via(task, bide_inline_executor()), show_request, NULL);
    set_request("d");
    ASSERT_OK(bide_promise_resolve(source.promise, 0));
    ASSERT_GIVES(task, 0);
    note_request(NULL);
    ASSERT_TRAIL("aaab--cd");
    set_request(NULL);
    bide_executor_drop(executor);
}

struct show_later {
    int unused;
};

ASYNC(int, show_later)
{
    ASYNC_BEGIN;
    ASYNC_YIELD;
    note_request(NULL);
    ASYNC_RETURN(0);
    ASYNC_END;
}

BIDE_ON_VALUE_ASYNC(int, show_in_a_coroutine, int, v)
{
    return ASYNC_CALL(show_later);
}

TEST(the_coroutines_of_a_chain_have_its_request)
{
    bide_executor *loop = loop_or_pool(0);
    BIDE_FUTURE(int) inner = ASYNC_CHAIN(ASYNC_CALL(show_later), THEN(show_request));
    set_request("a");
    BIDE_TASK(int) task =
        ASYNC_CHAIN(ASYNC_CALL(show_later), VIA(loop), THEN_ASYNC(show_in_a_coroutine),
                    THEN_ASYNC(go_on_with, &inner));
    set_request(NULL);
    ASSERT_GIVES(task, 0);
    ASSERT_TRAIL("aaaa");
    bide_executor_drop(loop);
}

TEST_EACH(deferred_steps_have_the_request_of_whoever_starts_them, 2)
{
    set_request("a");
    BIDE_FUTURE(int) future = ASYNC_CHAIN(bide_ready(int, 0), THEN(show_request));
    set_request("b");
    ASSERT_GIVES(_i ? bide_as_future(bide_via(future, bide_inline_executor())) : future, 0);
    ASSERT_TRAIL("b");
    set_request(NULL);
}

TEST(a_finished_chain_keeps_no_request)
{
    atomic_int released = 0;
    producer source;
    bide_request_set(bide_request_new(&released, release_token));
    BIDE_TASK(int) task = ASYNC_CHAIN(producer_open(&source), VIA(bide_inline_executor()),
                                      CATCH(rescue), THEN(add_one));
    bide_request_set(NULL);
    ck_assert_int_eq(released, 0);
    ASSERT_OK(bide_promise_resolve(source.promise, 0));
    ck_assert_int_eq(released, 1);
    ASSERT_GIVES(task, 1);
}
