/* Interrupts and aborts. The tests of a handler are named for their order of events. */
#include "promise/steps.h"

#define ASSERT_HANDLED(source, reason)             \
    do {                                           \
        ck_assert_int_eq((source).interrupts, 1);  \
        ck_assert_int_eq((source).code, (reason)); \
        ck_assert_int_eq((source).releases, 1);    \
    } while (0)

#define ASSERT_ONLY_RELEASED(source) ck_assert((source).interrupts == 0 && (source).releases == 1)

TEST(handler_then_interrupt_then_set)
{
    producer source;
    BIDE_FUTURE(int) future = producer_start(&source, NULL);
    ck_assert_int_eq(source.interrupts + source.releases, 0);
    bide_future_drop(future);
    ASSERT_HANDLED(source, BIDE_ERR_CANCELLED);
    ASSERT_OK(bide_promise_resolve(source.promise, 1));
    ASSERT_HANDLED(source, BIDE_ERR_CANCELLED);
}

TEST(interrupt_then_handler_then_set)
{
    producer source;
    bide_future_drop(producer_open(&source));
    producer_listen(&source, NULL);
    ASSERT_HANDLED(source, BIDE_ERR_CANCELLED);
    ASSERT_OK(bide_promise_resolve(source.promise, 1));
    ASSERT_HANDLED(source, BIDE_ERR_CANCELLED);
}

TEST(handler_then_set_then_interrupt)
{
    producer source;
    BIDE_FUTURE(int) future = producer_start(&source, NULL);
    ASSERT_OK(bide_promise_resolve(source.promise, 1));
    ASSERT_ONLY_RELEASED(source);
    bide_future_drop(future);
    ASSERT_ONLY_RELEASED(source);
}

TEST(interrupt_then_set_then_handler)
{
    producer source;
    bide_future_drop(producer_open(&source));
    ASSERT_OK(bide_promise_set_value(source.promise, 1));
    producer_listen(&source, NULL);
    ASSERT_ONLY_RELEASED(source);
    bide_promise_drop(source.promise);
}

TEST_EACH(set_then_handler_and_interrupt, 2)
{
    producer source;
    BIDE_FUTURE(int) future = producer_open(&source);
    ASSERT_OK(bide_promise_set_value(source.promise, 1));
    if (_i)
        bide_future_drop(bide_move(future));
    producer_listen(&source, NULL);
    bide_future_drop(future);
    bide_promise_drop(source.promise);
    ASSERT_ONLY_RELEASED(source);
}

TEST(handler_then_drop_the_promise_whose_future_was_never_taken)
{
    producer source = {.promise = bide_promise_new(int)};
    producer_listen(&source, NULL);
    bide_promise_drop(source.promise);
    ASSERT_ONLY_RELEASED(source);
}

TEST(interrupt_then_run_the_queued_handler)
{
    stepper steps;
    stepper_open(&steps, NULL);
    producer source;
    bide_future_drop(producer_start(&source, steps.executor));
    ck_assert_int_eq(source.interrupts + source.releases, 0);
    ck_assert_int_eq(stepper_run(&steps), 1);
    ASSERT_HANDLED(source, BIDE_ERR_CANCELLED);
    ck_assert_ptr_eq(source.ran_on, steps.executor);
    bide_promise_drop(source.promise);
    bide_executor_drop(steps.executor);
}

TEST(interrupt_then_set_then_run_the_queued_handler)
{
    stepper steps;
    stepper_open(&steps, NULL);
    producer source;
    bide_future_drop(producer_start(&source, steps.executor));
    ASSERT_OK(bide_promise_resolve(source.promise, 1));
    ck_assert_int_eq(stepper_run(&steps), 1);
    ASSERT_ONLY_RELEASED(source);
    bide_executor_drop(steps.executor);
}

TEST(drop_the_executor_of_the_handler_then_interrupt)
{
    bide_executor *loop = loop_or_pool(0);
    producer source;
    BIDE_FUTURE(int) future = producer_start(&source, loop);
    bide_executor_drop(loop);
    bide_future_drop(future);
    ASSERT_ONLY_RELEASED(source);
    bide_promise_drop(source.promise);
}

static void reject_with_reason(const bide_error *reason, void *source)
{
    ASSERT_OK(bide_promise_reject(((producer *)source)->promise, bide_error_clone(reason)));
}

static void drop_the_promise(void *source)
{
    bide_promise_drop(((producer *)source)->promise);
}

TEST_EACH(a_handler_may_give_the_promise_away, 2)
{
    producer source;
    BIDE_FUTURE(int) future = producer_open(&source);
    if (_i)
        bide_future_drop(bide_move(future));
    bide_promise_on_interrupt(source.promise, NULL, reject_with_reason, &source, NULL);
    bide_future_drop(future);
    ck_assert_uint_eq(live_blocks(), 0);
}

TEST(the_release_of_a_handler_may_drop_the_promise_while_it_is_set)
{
    producer source;
    BIDE_FUTURE(int) future = producer_open(&source);
    bide_promise_on_interrupt(source.promise, NULL, NULL, &source, drop_the_promise);
    ASSERT_OK(bide_promise_set_value(source.promise, 4));
    ASSERT_GIVES(future, 4);
}

TEST(a_raise_only_asks_and_a_second_is_ignored)
{
    producer source;
    BIDE_TASK(int) task =
        ASYNC_CHAIN(producer_start(&source, NULL), VIA(bide_inline_executor()), THEN(add_one));
    bide_task_raise(task, test_error(70));
    bide_task_raise(task, test_error(71));
    ASSERT_HANDLED(source, 70);
    ck_assert(!bide_task_is_finished(task));
    ASSERT_OK(bide_promise_resolve(source.promise, 1));
    bide_task_raise(task, test_error(72));
    ASSERT_GIVES(task, 2);
}

TEST(a_raise_passes_back_through_executors_and_the_answer_can_be_caught)
{
    bide_executor *loop = loop_or_pool(0);
    bide_executor *pool = pool_of(1);
    producer source;
    BIDE_TASK(int) task = ASYNC_CHAIN(producer_open(&source), VIA(pool), THEN(add_one), VIA(loop));
    bide_promise_on_interrupt(source.promise, NULL, reject_with_reason, &source, NULL);
    task = bide_then_error(task, rescue, NULL);
    bide_task_raise(task, test_error(70));
    ASSERT_GIVES(task, -70);
    bide_executor_drop(loop);
    bide_executor_drop(pool);
}

TEST(a_raise_aborts_a_spawned_future_but_not_the_steps_after_it)
{
    bide_executor *loop = loop_or_pool(0);
    BIDE_TASK(int) task = ASYNC_CHAIN(bide_never(int), VIA(loop), CATCH(rescue));
    bide_task_raise(task, test_error(70));
    ASSERT_GIVES(task, -BIDE_ERR_CANCELLED);
    bide_executor_drop(loop);
}

TEST_EACH(a_raise_before_or_after_a_step_returns_a_future_reaches_it, 4)
{
    bool is_early = _i & 1;
    bool is_chain = _i & 2;
    bide_executor *here = bide_inline_executor();
    producer first;
    producer second;
    BIDE_FUTURE(int) inner = producer_start(&second, NULL);
    if (is_chain)
        inner = bide_as_future(bide_via(inner, here));
    BIDE_TASK(int) task = ASYNC_CHAIN(producer_start(&first, NULL), VIA(here),
                                      THEN_ASYNC(go_on_with, &inner), THEN(add_one));
    if (is_early)
        bide_task_raise(task, test_error(70));
    ck_assert_int_eq(second.interrupts, 0);
    ASSERT_OK(bide_promise_resolve(first.promise, 0));
    if (!is_early)
        bide_task_raise(task, test_error(70));
    ck_assert_int_eq(first.interrupts, is_early);
    ASSERT_HANDLED(second, 70);
    ASSERT_OK(bide_promise_resolve(second.promise, 5));
    ASSERT_GIVES(task, 6);
}

TEST(an_abort_ends_the_chain_without_its_producer_and_runs_only_cleanups)
{
    bide_executor *loop = loop_or_pool(0);
    producer source;
    BIDE_TASK(int) task = ASYNC_CHAIN(
        producer_start(&source, NULL), VIA(loop), THEN(add_one, bide_ctx_owned("a", note)),
        CATCH(rescue, "never"), ENSURE(note, "b"), VIA(bide_inline_executor()),
        CATCH(rescue, "never"), ENSURE(note, "c"));
    bide_task_abort(task);
    bide_task_abort(task);
    ASSERT_HANDLED(source, BIDE_ERR_CANCELLED);
    ASSERT_TRAIL("");
    ASSERT_OK(bide_task_wait(task));
    ASSERT_TRAIL("abc");
    ck_assert(bide_task_was_aborted(task));
    ASSERT_ERROR(bide_task_join(task, NULL), BIDE_ERR_CANCELLED);
    ASSERT_OK(bide_promise_resolve(source.promise, 1));
    bide_executor_drop(loop);
}

TEST(an_abort_waits_for_the_cleanup_of_a_task)
{
    stepper steps;
    stepper_open(&steps, NULL);
    probe subject = {0};
    BIDE_TASK(int) task = ASYNC_CHAIN(bide_spawn(steps.executor, probe_future(&subject)),
                                      VIA(bide_inline_executor()), ENSURE(note, "a"));
    stepper_run(&steps);
    bide_task_abort(task);
    ASSERT_TRAIL("");
    stepper_run(&steps);
    ck_assert_int_eq(subject.drops, 1);
    ASSERT_TRAIL("a");
    ASSERT_ERROR(FINISH(task, NULL), BIDE_ERR_CANCELLED);
    bide_executor_drop(steps.executor);
}

TEST(an_abort_destroys_a_value_that_is_on_its_way)
{
    atomic_int destroyed = 0;
    bide_executor *loop = loop_or_pool(0);
    BIDE_PROMISE(token) promise = bide_promise_new(token);
    BIDE_TASK(token) task = bide_via(bide_promise_future(promise), loop);
    ASSERT_OK(bide_promise_resolve_owned(promise, &destroyed, destroy_token));
    bide_task_abort(task);
    ASSERT_ERROR(bide_task_join(task, NULL), BIDE_ERR_CANCELLED);
    ck_assert_int_eq(destroyed, 1);
    bide_executor_drop(loop);
}

TEST(an_abort_between_two_steps_skips_the_second)
{
    stepper steps;
    stepper_open(&steps, NULL);
    producer source;
    BIDE_TASK(int) task = ASYNC_CHAIN(producer_open(&source), VIA(steps.executor),
                                      THEN(add_one, "a"), THEN(add_one, "never"));
    ASSERT_OK(bide_promise_resolve(source.promise, 0));
    bide_job_run(stepper_take(&steps));
    bide_task_abort(task);
    stepper_run(&steps);
    ASSERT_TRAIL("a");
    ASSERT_ERROR(FINISH(task, NULL), BIDE_ERR_CANCELLED);
    bide_executor_drop(steps.executor);
}

TEST(a_step_added_after_an_abort_runs)
{
    bide_executor *loop = loop_or_pool(0);
    producer source;
    BIDE_TASK(int) task = bide_via(producer_open(&source), loop);
    bide_task_abort(task);
    ASSERT_GIVES(bide_then_error(task, rescue, NULL), -BIDE_ERR_CANCELLED);
    bide_promise_drop(source.promise);
    bide_executor_drop(loop);
}

struct self_abort {
    BIDE_TASK(int) task;
    BIDE_FUTURE(int) next;
    bool aborts;
};

BIDE_ON_VALUE_ASYNC(int, maybe_abort_and_go_on, int, v)
{
    struct self_abort *self = ctx;
    if (self->aborts)
        bide_task_abort(self->task);
    return self->next;
}

TEST_EACH(an_abort_before_or_after_a_step_returns_a_future_reaches_it, 6)
{
    bide_executor *here = bide_inline_executor();
    producer first;
    producer second;
    struct self_abort state = {.next = producer_start(&second, NULL), .aborts = _i % 2};
    if (_i / 2 == 1)
        state.next = bide_as_future(bide_via(state.next, here));
    else if (_i / 2 == 2)
        state.next = bide_annotate(state.next, "a lazy future");
    state.task = ASYNC_CHAIN(producer_open(&first), VIA(here),
                             THEN_ASYNC(maybe_abort_and_go_on, &state), ENSURE(note, "a"));
    ASSERT_OK(bide_promise_resolve(first.promise, 0));
    ck_assert_int_eq(second.interrupts, state.aborts);
    bide_task_abort(state.task);
    ASSERT_HANDLED(second, BIDE_ERR_CANCELLED);
    ASSERT_TRAIL("a");
    ASSERT_ERROR(FINISH(state.task, NULL), BIDE_ERR_CANCELLED);
    bide_promise_drop(second.promise);
}

TEST(a_timeout_aborts_a_chain)
{
    bide_executor *loop = bide_loop_new(&(bide_loop_options){.virtual_time = true});
    producer source;
    BIDE_TASK(int) task = ASYNC_CHAIN(producer_start(&source, NULL), VIA(loop), ENSURE(note, "a"));
    ASSERT_ERROR(bide_block_on(loop, bide_timeout(BIDE_SEC(1), task), NULL), BIDE_ERR_ELAPSED);
    ASSERT_HANDLED(source, BIDE_ERR_CANCELLED);
    bide_executor_drop(loop);
    ASSERT_TRAIL("a");
    bide_promise_drop(source.promise);
}
