/* What each kind of step takes and gives. */
#include "promise/steps.h"

#include <errno.h>

/* The rounds of TEST_EACH(name, FORMS) run a chain on a loop, on a pool, inline and deferred. */
enum { INLINE_FORM = ON_BOTH, DEFERRED_FORM, FORMS };

static bide_error *run_in_form(int form, BIDE_FUTURE(int) steps, int *out)
{
    if (form == DEFERRED_FORM)
        return bide_get(steps, out);
    bide_executor *executor = form == INLINE_FORM ? bide_inline_executor() : loop_or_pool(form);
    bide_error *error = bide_task_join(bide_via(steps, executor), out);
    bide_executor_drop(executor);
    return error;
}

static int value_in_form(int form, BIDE_FUTURE(int) steps)
{
    int value = 0;
    ASSERT_OK(run_in_form(form, steps, &value));
    return value;
}

#define VALUE_OF(...) value_in_form(_i, ASYNC_CHAIN(__VA_ARGS__))
#define ERROR_OF(...) run_in_form(_i, ASYNC_CHAIN(__VA_ARGS__), NULL)

TEST_EACH(a_value_skips_error_steps, FORMS)
{
    int value = VALUE_OF(bide_ready(int, 1), THEN(add_one, "a"), CATCH(rescue, "never"),
                         ENSURE(note, "b"), THEN(add_one, "c"));
    ck_assert_int_eq(value, 3);
    ASSERT_TRAIL("abc");
}

TEST_EACH(an_error_skips_value_steps_until_it_is_caught, FORMS)
{
    int value = VALUE_OF(bide_ready(int, 7), THEN(fail_with, "a"), THEN(add_one, "never"),
                         ENSURE(note, "b"), CATCH(rescue, "c"), THEN(add_one, "d"));
    ck_assert_int_eq(value, -6);
    ASSERT_TRAIL("abcd");
}

TEST_EACH(an_error_step_can_choose_a_domain_or_a_code, FORMS)
{
    int value = VALUE_OF(bide_failed(int, test_error(ENOENT)),
                         CATCH_DOMAIN(&bide_errno_domain, rescue, "never"),
                         CATCH_CODE(&bide_errno_domain, ENOENT, rescue, "never"),
                         CATCH_CODE(&test_domain, EIO, rescue, "never"),
                         CATCH_CODE(&test_domain, ENOENT, rescue, "a"), THEN(fail_with),
                         CATCH_DOMAIN(&test_domain, rescue, "b"));
    ck_assert_int_eq(value, ENOENT);
    ASSERT_TRAIL("ab");
}

BIDE_ON_ERROR(int, explain)
{
    *out = 99;
    return bide_error_wrap(bide_error_clone(error), "while testing");
}

TEST_EACH(a_step_that_fails_gives_no_value, FORMS)
{
    int value = 5;
    bide_error *error =
        run_in_form(_i, ASYNC_CHAIN(bide_failed(int, test_error(2)), CATCH(explain)), &value);
    ASSERT_CONTAINS(bide_error_message(error), "while testing");
    ASSERT_TEST_ERROR(error, 2);
    ck_assert_int_eq(value, 5);
}

BIDE_ON_TRY(int, either, int, result)
{
    const int *value = bide_result_value(result, int);
    *out = value ? *value * 10 : bide_error_code(bide_result_error(result));
    return NULL;
}

TEST_EACH(a_try_step_sees_both, FORMS)
{
    int value = VALUE_OF(bide_ready(int, 2), THEN_TRY(either), THEN(fail_with), THEN_TRY(either));
    ck_assert_int_eq(value, 20);
}

BIDE_ON_VALUE_OWNED(token, make_token, int, v, destroy_token)
{
    *out = ctx;
    return v ? test_error(v) : NULL;
}

BIDE_ON_ERROR_OWNED(token, token_for_error, destroy_token)
{
    *out = ctx;
    return NULL;
}

BIDE_ON_TRY_OWNED(token, pass_token_on, token, result, destroy_token)
{
    return bide_result_take(result, out);
}

BIDE_ON_VALUE(int, keep_token, token, held)
{
    *out = *held;
    return NULL;
}

BIDE_ON_TRY(int, leave_token, token, result)
{
    *out = **bide_result_value(result, token);
    return NULL;
}

TEST_EACH(a_value_step_takes_an_owned_value_over, FORMS)
{
    atomic_int destroyed = 0;
    int value = VALUE_OF(bide_ready(int, 0), THEN(make_token, &destroyed), ENSURE(note),
                         CATCH(token_for_error), THEN_TRY(pass_token_on), THEN(keep_token));
    ck_assert_int_eq(value, 0);
    ck_assert_int_eq(destroyed, 0);
}

TEST_EACH(what_a_try_step_leaves_is_destroyed_after_it, FORMS)
{
    atomic_int destroyed = 0;
    int value = VALUE_OF(bide_failed(token, test_error(1)), CATCH(token_for_error, &destroyed),
                         ENSURE(note), THEN_TRY(pass_token_on), THEN_TRY(leave_token));
    ck_assert_int_eq(value, 0);
    ck_assert_int_eq(destroyed, 1);
}

TEST_EACH(the_output_of_a_step_that_fails_is_not_destroyed, FORMS)
{
    atomic_int destroyed = 0;
    ASSERT_TEST_ERROR(ERROR_OF(bide_ready(int, 3), THEN(make_token, &destroyed), THEN(keep_token)),
                      3);
    ck_assert_int_eq(destroyed, 0);
}

TEST(a_last_value_that_nobody_takes_is_destroyed)
{
    atomic_int destroyed = 0;
    bide_executor *here = bide_inline_executor();
    ASSERT_OK(bide_get(ASYNC_CHAIN(bide_ready(int, 0), THEN(make_token, &destroyed)), NULL));
    bide_task_detach(ASYNC_CHAIN(bide_ready(int, 0), VIA(here), THEN(make_token, &destroyed)));
    ck_assert_int_eq(destroyed, 2);

    BIDE_PROMISE(int) promise = bide_promise_new(int);
    bide_task_detach(
        ASYNC_CHAIN(bide_promise_future(promise), VIA(here), THEN(make_token, &destroyed)));
    ASSERT_OK(bide_promise_resolve(promise, 0));
    ck_assert_int_eq(destroyed, 3);
}

TEST_EACH(each_context_is_released_before_the_next_step_starts, FORMS)
{
    int value = VALUE_OF(bide_ready(int, 0), THEN(add_one, bide_ctx_owned("a", note)),
                         CATCH(rescue, bide_ctx_owned("b", note)),
                         ENSURE(note, bide_ctx_owned("c", note)), THEN(add_one, "d"));
    ck_assert_int_eq(value, 2);
    ASSERT_TRAIL("aabccd");
}

struct wide {
    _Alignas(128) int numbers[100];
};

BIDE_ON_VALUE(struct wide, widen, int, v)
{
    ck_assert_uint_eq((uintptr_t)out % 128, 0);
    ck_assert_uint_eq((uintptr_t)ctx % 128, 0);
    *out = *(struct wide *)ctx;
    out->numbers[0] = v;
    return NULL;
}

BIDE_ON_TRY(int, add_both_ends, struct wide, result)
{
    const struct wide *wide = bide_result_value(result, struct wide);
    *out = wide->numbers[0] + wide->numbers[99];
    return NULL;
}

TEST_EACH(large_and_aligned_values_and_contexts_are_copied, FORMS)
{
    struct wide original = {.numbers[99] = 40};
    BIDE_FUTURE(int) steps = ASYNC_CHAIN(bide_ready(int, 2), THEN(widen, bide_ctx_copy(&original)),
                                         ENSURE(note), THEN_TRY(add_both_ends));
    original.numbers[99] = 0;
    ck_assert_int_eq(value_in_form(_i, steps), 42);
}

TEST(a_promise_holds_an_aligned_value)
{
    BIDE_PROMISE(struct wide) promise = bide_promise_new(struct wide);
    BIDE_TASK(struct wide) task = bide_via(bide_promise_future(promise), bide_inline_executor());
    ASSERT_OK(bide_promise_resolve(promise, (struct wide){.numbers = {[0] = 1, [99] = 2}}));
    ck_assert_uint_eq((uintptr_t)bide_task_value(task) % 128, 0);
    ASSERT_GIVES(bide_then_try(task, add_both_ends, NULL), 3);
}

TEST_EACH(the_release_of_a_copy_gets_the_copy, FORMS)
{
    char text[] = "a";
    BIDE_FUTURE(int) steps =
        ASYNC_CHAIN(bide_ready(int, 0), THEN(add_one, bide_ctx_copy_owned(&text, note)));
    text[0] = '!';
    ck_assert_int_eq(value_in_form(_i, steps), 1);
    ASSERT_TRAIL("aa");
}

struct slowly {
    const char *text;
    int value;
};

ASYNC(int, slowly)
{
    ASYNC_BEGIN;
    ASYNC_YIELD;
    note((void *)self->text);
    if (self->value < 0)
        ASYNC_FAIL(test_error(-self->value));
    ASYNC_RETURN(self->value * 2);
    ASYNC_END;
}

BIDE_ON_VALUE_ASYNC(int, double_slowly, int, v)
{
    return ASYNC_CALL(slowly, .text = ctx, .value = v);
}

BIDE_ON_ERROR_ASYNC(int, rescue_slowly)
{
    return ASYNC_CALL(slowly, .text = ctx, .value = bide_error_code(error));
}

BIDE_ON_TRY_ASYNC(int, negate_slowly, int, result)
{
    return ASYNC_CALL(slowly, .text = ctx, .value = -*bide_result_value(result, int));
}

static void note_release(void *copy)
{
    *(char *)copy = '!';
    note("-");
}

TEST_EACH(a_returned_coroutine_is_unwrapped_and_may_borrow_the_context, FORMS)
{
    int value = VALUE_OF(bide_ready(int, 3),
                         THEN_ASYNC(double_slowly, bide_ctx_copy_owned(&"a", note_release)),
                         THEN_TRY(negate_slowly, "b"), THEN_ASYNC(double_slowly, "never"),
                         CATCH(rescue_slowly, "c"), THEN(add_one, "d"));
    ck_assert_int_eq(value, 13);
    ASSERT_TRAIL("a-bcd");
}

TEST_EACH(a_returned_task_chain_or_deferred_future_is_unwrapped, FORMS)
{
    bide_executor *pool = pool_of(1);
    BIDE_FUTURE(int) task = bide_as_future(bide_spawn(pool, bide_ready(int, 1)));
    BIDE_FUTURE(int) chain =
        bide_as_future(ASYNC_CHAIN(bide_ready(int, 2), VIA(pool), THEN(add_one)));
    BIDE_FUTURE(int) deferred = ASYNC_CHAIN(bide_ready(int, 4), THEN(add_one, "a"));
    BIDE_FUTURE(int) *each[] = {&task, &chain, &deferred};
    for (int i = 0; i < 3; i++) {
        int value =
            VALUE_OF(bide_ready(int, 0), THEN_ASYNC(go_on_with, each[i]), THEN(add_one, "b"));
        ck_assert_int_eq(value, 2 * i + 2);
    }
    ASSERT_TRAIL("bbab");
    bide_executor_drop(pool);
}

TEST(each_call_adds_the_step_that_its_word_does)
{
    bide_executor *loop = loop_or_pool(0);
    BIDE_FUTURE(int) future = bide_defer_value(bide_ready(int, 4), fail_with, "a");
    future = bide_defer_error_code(future, &test_domain, 5, rescue, "never");
    future = bide_defer_error_domain(future, &bide_own_domain, rescue, "never");
    future = bide_defer_ensure(future, note, "b");
    future = bide_defer_error(future, rescue, "c");
    future = bide_defer_try(future, either, NULL);

    BIDE_TASK(int) task = bide_via(future, loop);
    task = bide_then_value(task, fail_with, "d");
    task = bide_then_error_code(task, &test_domain, 5, rescue, "never");
    task = bide_then_error_domain(task, &bide_own_domain, rescue, "never");
    task = bide_ensure(task, note, "e");
    task = bide_then_error(task, rescue, "f");
    task = bide_then_try(task, either, NULL);
    task = bide_then_value_inline(task, fail_with, "g");
    task = bide_ensure_inline(task, note, "h");
    task = bide_then_error_inline(task, rescue, "i");
    task = bide_then_try_inline(task, either, NULL);
    ASSERT_TRAIL("");
    ASSERT_GIVES(task, -4000);
    ASSERT_TRAIL("abcdefghi");
    bide_executor_drop(loop);
}

TEST(a_step_changes_the_type_of_a_waiting_chain)
{
    producer source;
    struct wide original = {.numbers[99] = 40};
    BIDE_TASK(int) task = bide_via(producer_open(&source), bide_inline_executor());
    BIDE_TASK(struct wide) wide = bide_then_value(task, widen, bide_ctx_copy(&original));
    wide = bide_ensure(wide, note, NULL);
    ASSERT_OK(bide_promise_resolve(source.promise, 2));
    struct wide value = {{0}};
    ASSERT_OK(bide_task_join(wide, &value));
    ck_assert_int_eq(value.numbers[0] + value.numbers[99], 42);
}

TEST(sixteen_steps_evaluate_each_argument_once)
{
    char *texts[] = {"a", "b"};
    bide_executor *executors[] = {bide_inline_executor()};
    int next_text = 0;
    int next_executor = 0;
    int start = 0;
    BIDE_TASK(int) task =
        ASYNC_CHAIN(bide_ready(int, start++), THEN(add_one), THEN(add_one),
                    VIA(executors[next_executor++]), THEN(add_one, texts[next_text++]),
                    THEN_INLINE(add_one), CATCH(rescue), CATCH_INLINE(rescue), THEN_TRY(either),
                    THEN_TRY_INLINE(either), ENSURE(note), ENSURE_INLINE(note), THEN(add_one),
                    THEN(add_one), THEN(add_one), THEN(add_one), THEN_ASYNC(double_slowly));
    ASSERT_GIVES(task, 808);
    ASSERT_TRAIL("a");
    ck_assert(start == 1 && next_text == 1 && next_executor == 1);
}

TEST(a_promise_and_each_step_take_one_allocation)
{
    producer source;
    fail_allocation(0);
    size_t before = allocation_count();
    BIDE_TASK(int) task = bide_via(producer_open(&source), bide_inline_executor());
    for (int i = 0; i < 10; i++)
        task = bide_then_value(task, add_one, bide_ctx_copy(&""));
    ASSERT_OK(bide_promise_resolve(source.promise, 0));
    ASSERT_GIVES(task, 10);
    ck_assert_uint_eq(allocation_count() - before, 1 + 1 + 10);
}
