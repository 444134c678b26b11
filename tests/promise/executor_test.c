/* Where and when steps run, and what becomes of those that cannot. */
#include "promise/steps.h"

struct place {
    pthread_t thread;
    bide_executor *executor;
};

static void record_place(void *place)
{
    *(struct place *)place = (struct place){pthread_self(), bide_current_executor()};
}

BIDE_ON_VALUE(int, locate, int, v)
{
    record_place(ctx);
    *out = v;
    return NULL;
}

static bool is_here(struct place place)
{
    return pthread_equal(place.thread, pthread_self());
}

static void *resolve_with_one(void *source)
{
    bide_promise_resolve(((producer *)source)->promise, 1);
    return NULL;
}

TEST(each_step_runs_on_the_executor_of_the_via_before_it)
{
    bide_executor *loop = loop_or_pool(0);
    bide_executor *first = pool_of(1);
    bide_executor *second = pool_of(1);
    struct place at[6];
    producer source;
    BIDE_TASK(int) task =
        ASYNC_CHAIN(producer_open(&source), THEN(locate, &at[0]), VIA(first), THEN(locate, &at[1]),
                    VIA(loop), THEN_INLINE(locate, &at[2]), ENSURE(record_place, &at[3]));
    task = bide_then_value(bide_via(task, second), locate, &at[4]);
    task = ASYNC_CHAIN(task, THEN(locate, &at[5]));
    pthread_t thread = start_thread(resolve_with_one, &source);
    ASSERT_GIVES(task, 1);
    pthread_join(thread, NULL);

    bide_executor *expected[] = {first, first, loop, loop, second, second};
    for (size_t i = 0; i < COUNT_OF(at); i++) {
        ck_assert_ptr_eq(at[i].executor, expected[i]);
        ck_assert_int_eq(is_here(at[i]), expected[i] == loop);
        ck_assert(!pthread_equal(at[i].thread, thread));
    }
    ck_assert(!pthread_equal(at[1].thread, at[4].thread));
    bide_executor_drop(loop);
    bide_executor_drop(first);
    bide_executor_drop(second);
}

TEST(on_the_inline_executor_a_step_runs_on_the_thread_that_comes_second)
{
    struct place early;
    struct place late;
    producer source;
    BIDE_TASK(int) task =
        ASYNC_CHAIN(producer_open(&source), VIA(bide_inline_executor()), THEN(locate, &early));
    pthread_t thread = start_thread(resolve_with_one, &source);
    pthread_join(thread, NULL);
    ASSERT_OK(FINISH(bide_then_value(task, locate, &late), NULL));
    ck_assert(pthread_equal(early.thread, thread));
    ck_assert(is_here(late));
}

TEST(a_step_on_a_spawned_task_inherits_its_executor)
{
    bide_executor *pool = pool_of(1);
    struct place at;
    ASSERT_GIVES(bide_then_value(bide_spawn(pool, bide_ready(int, 1)), locate, &at), 1);
    ck_assert_ptr_eq(at.executor, pool);
    bide_executor_drop(pool);
}

TEST(after_a_future_from_elsewhere_the_chain_comes_back)
{
    bide_executor *loop = loop_or_pool(0);
    bide_executor *pool = pool_of(1);
    struct place at[2];
    producer source;
    BIDE_FUTURE(int) inner =
        bide_as_future(ASYNC_CHAIN(producer_open(&source), VIA(pool), THEN(locate, &at[0])));
    BIDE_TASK(int) task = ASYNC_CHAIN(bide_ready(int, 0), VIA(loop), THEN_ASYNC(go_on_with, &inner),
                                      THEN_INLINE(locate, &at[1]));
    ASSERT_ERROR(bide_task_wait_for(task, BIDE_NS(0)), BIDE_ERR_ELAPSED);
    resolve_with_one(&source);
    ASSERT_GIVES(task, 1);
    ck_assert_ptr_eq(at[0].executor, pool);
    ck_assert(at[1].executor == loop && is_here(at[1]));
    bide_executor_drop(loop);
    bide_executor_drop(pool);
}

static void run_one_job(stepper *steps)
{
    ck_assert_int_eq(steps->queued, 1);
    bide_job_run(stepper_take(steps));
}

TEST(a_step_is_a_job_and_inline_ones_follow_it_at_once)
{
    stepper steps;
    stepper_open(&steps, NULL);
    producer source;
    BIDE_TASK(int) task =
        ASYNC_CHAIN(producer_open(&source), VIA(steps.executor), THEN_INLINE(add_one, "a"),
                    THEN(add_one, "b"), CATCH(rescue), THEN_INLINE(add_one, "c"),
                    ENSURE_INLINE(note, "d"), ENSURE(note, "e"), THEN(add_one, "f"));
    resolve_with_one(&source);
    const char *trails[] = {"", "a", "bcd", "e"};
    for (size_t i = 0; i < COUNT_OF(trails); i++) {
        ASSERT_TRAIL(trails[i]);
        run_one_job(&steps);
    }
    ASSERT_TRAIL("f");
    ASSERT_OK(FINISH(task, NULL));
    bide_executor_drop(steps.executor);
}

BIDE_ON_VALUE(int, resolve_other, int, v)
{
    note("(");
    resolve_with_one(ctx);
    note(")");
    *out = v;
    return NULL;
}

TEST_EACH(only_an_inline_step_of_the_same_executor_runs_inside_the_set, 4)
{
    bool is_inline = _i & 1;
    bool same_executor = _i & 2;
    stepper mine;
    stepper other;
    stepper_open(&mine, NULL);
    stepper_open(&other, NULL);
    producer source;
    BIDE_TASK(int) task = bide_via(producer_open(&source), mine.executor);
    task = bide_then_error(task, rescue, NULL);
    task = is_inline ? bide_then_value_inline(task, add_one, "a")
                     : bide_then_value(task, add_one, "a");
    bide_task_detach(ASYNC_CHAIN(bide_ready(int, 0), VIA((same_executor ? mine : other).executor),
                                 THEN(resolve_other, &source)));
    stepper_run(&other);
    stepper_run(&mine);
    ASSERT_TRAIL(is_inline && same_executor ? "(a)" : "()a");
    ASSERT_GIVES(task, 2);
    bide_executor_drop(mine.executor);
    bide_executor_drop(other.executor);
}

TEST(a_long_run_of_inline_steps_lets_others_have_a_turn)
{
    enum { STEPS = 2000 };
    stepper steps;
    stepper_open(&steps, NULL);
    producer source;
    BIDE_TASK(int) task = bide_via(producer_open(&source), steps.executor);
    for (int i = 0; i < STEPS; i++)
        task = bide_then_value_inline(task, add_one, NULL);
    resolve_with_one(&source);
    int jobs = stepper_run(&steps);
    ck_assert(jobs >= STEPS / 500 && jobs <= STEPS / 100);
    ASSERT_GIVES(task, STEPS + 1);
    bide_executor_drop(steps.executor);
}

TEST(a_refused_job_is_the_error_of_its_step)
{
    stepper steps;
    stepper_open(&steps, NULL);
    steps.refuses = true;
    producer source;
    BIDE_TASK(int) task = ASYNC_CHAIN(
        producer_open(&source), VIA(steps.executor), THEN(add_one, bide_ctx_owned("a", note)),
        CATCH(rescue, "never"), ENSURE(note, "b"), VIA(bide_inline_executor()), CATCH(rescue, "c"));
    resolve_with_one(&source);
    ASSERT_TRAIL("abc");
    ASSERT_GIVES(task, -BIDE_ERR_SHUTDOWN);
    bide_executor_drop(steps.executor);
}

TEST(after_a_discarded_job_the_next_step_has_its_own_chance)
{
    stepper steps;
    stepper_open(&steps, NULL);
    producer source;
    BIDE_TASK(int) task = ASYNC_CHAIN(producer_open(&source), VIA(steps.executor),
                                      THEN(add_one, "never"), CATCH_INLINE(rescue, "a"));
    resolve_with_one(&source);
    bide_job_discard(stepper_take(&steps));
    ASSERT_TRAIL("");
    run_one_job(&steps);
    ASSERT_TRAIL("a");
    ASSERT_GIVES(task, -BIDE_ERR_SHUTDOWN);
    bide_executor_drop(steps.executor);
}

TEST(the_input_of_a_discarded_job_is_destroyed)
{
    atomic_int destroyed = 0;
    stepper steps;
    stepper_open(&steps, NULL);
    BIDE_PROMISE(token) promise = bide_promise_new(token);
    BIDE_TASK(token) task = bide_via(bide_promise_future(promise), steps.executor);
    ASSERT_OK(bide_promise_resolve_owned(promise, &destroyed, destroy_token));
    bide_executor_drop(steps.executor);
    ck_assert_int_eq(destroyed, 1);
    ASSERT_ERROR(FINISH(task, NULL), BIDE_ERR_SHUTDOWN);
}

TEST_EACH(a_shutdown_ends_a_chain_that_waits_for_a_promise, ON_BOTH)
{
    bide_executor *executor = loop_or_pool(_i);
    producer source;
    BIDE_TASK(int) task = ASYNC_CHAIN(producer_start(&source, NULL), VIA(executor),
                                      CATCH(rescue, "never"), ENSURE(note, "a"));
    ck_assert_uint_eq(bide_executor_stats(executor).live_tasks, 1);
    bide_executor_drop(executor);
    ASSERT_TRAIL("a");
    ck_assert(source.interrupts == 1 && source.code == BIDE_ERR_SHUTDOWN);

    task = ASYNC_CHAIN(task, CATCH(rescue, "never"), ENSURE(note, "b"));
    ASSERT_TRAIL("b");
    ASSERT_ERROR(FINISH(task, NULL), BIDE_ERR_SHUTDOWN);
    resolve_with_one(&source);
}

TEST(a_shutdown_aborts_the_task_that_a_chain_waits_for)
{
    stepper earlier;
    stepper_open(&earlier, NULL);
    bide_executor *loop = loop_or_pool(0);
    probe subject = {0};
    BIDE_TASK(int) task = ASYNC_CHAIN(bide_spawn(earlier.executor, probe_future(&subject)),
                                      ENSURE(note, "a"), VIA(loop), ENSURE(note, "b"));
    stepper_run(&earlier);
    bide_executor_drop(loop);
    ASSERT_TRAIL("");
    stepper_run(&earlier);
    ck_assert_int_eq(subject.drops, 1);
    ASSERT_TRAIL("ab");
    ASSERT_ERROR(FINISH(task, NULL), BIDE_ERR_SHUTDOWN);
    bide_executor_drop(earlier.executor);
}

BIDE_ON_VALUE(int, drop_own_executor, int, v)
{
    bide_executor_drop(bide_current_executor());
    *out = v;
    return NULL;
}

TEST_EACH(a_step_may_drop_its_executor, ON_BOTH)
{
    producer source;
    BIDE_TASK(int) task =
        ASYNC_CHAIN(producer_open(&source), VIA(loop_or_pool(_i)), THEN(drop_own_executor),
                    THEN(add_one, "never"), ENSURE(note, "a"));
    resolve_with_one(&source);
    ASSERT_ERROR(bide_task_join(task, NULL), BIDE_ERR_SHUTDOWN);
    ASSERT_TRAIL("a");
    wait_for_blocks(0);
}

static void note_error(const bide_error *error, void *ctx)
{
    *(int *)ctx += bide_error_code(error);
}

TEST(the_error_of_a_detached_chain_goes_to_the_hook_once)
{
    int codes = 0;
    stepper steps;
    stepper_open(&steps, NULL);
    bide_executor_on_error(steps.executor, note_error, &codes);
    bide_task_detach(
        ASYNC_CHAIN(bide_ready(int, 7), VIA(steps.executor), THEN(fail_with), THEN(add_one)));
    stepper_run(&steps);
    ck_assert_int_eq(codes, 7);
    ck_assert_uint_eq(bide_executor_stats(steps.executor).live_tasks, 0);
    bide_executor_drop(steps.executor);
}

BIDE_ON_VALUE(int, explode, int, v)
{
    bide_panic("step got %d", v);
}

TEST(a_panic_in_a_step_aborts)
{
    ASSERT_PANICS("step got 3",
                  bide_task_detach(
                      ASYNC_CHAIN(bide_ready(int, 3), VIA(bide_inline_executor()), THEN(explode))));
}

TEST_EACH(an_isolated_panic_is_the_error_of_its_step, 2)
{
    bide_executor *loop = bide_loop_new(&(bide_loop_options){.isolate_panics = true});
    capture_stderr();
    BIDE_FUTURE(int) steps =
        ASYNC_CHAIN(bide_ready(int, 3), THEN(explode, bide_ctx_owned("a", note)),
                    THEN(add_one, "never"), ENSURE(note, "b"));
    BIDE_TASK(int) task = _i ? bide_spawn(loop, steps) : bide_via(steps, loop);
    bide_error *error = bide_task_wait(task);
    ASSERT_CONTAINS(captured_stderr(), "step got 3");
    ASSERT_OK(error);
    ASSERT_TRAIL("ab");
    ck_assert(bide_task_has_panicked(task));
    ASSERT_GIVES(bide_then_error(task, rescue, NULL), -BIDE_ERR_PANICKED);
    bide_executor_drop(loop);
}

TEST(a_panic_in_an_inline_step_spares_the_job_that_set_the_promise)
{
    bide_executor *loop = bide_loop_new(&(bide_loop_options){.isolate_panics = true});
    producer source;
    BIDE_TASK(int) task = ASYNC_CHAIN(producer_open(&source), VIA(loop), THEN_INLINE(explode),
                                      VIA(bide_inline_executor()), THEN(add_one));
    capture_stderr();
    bide_error *error = bide_task_join(
        ASYNC_CHAIN(bide_ready(int, 0), VIA(loop), THEN(resolve_other, &source)), NULL);
    ASSERT_CONTAINS(captured_stderr(), "step got 1");
    ASSERT_OK(error);
    ASSERT_TRAIL("()");
    ASSERT_OK(bide_task_wait(task));
    ck_assert(bide_task_has_panicked(task));
    ASSERT_ERROR(bide_task_join(task, NULL), BIDE_ERR_PANICKED);
    bide_executor_drop(loop);
}

static void take_int(bide_result *result, void *ctx)
{
    ASSERT_OK(bide_result_take(result, (int *)ctx));
}

TEST(a_done_callback_gets_the_result_of_a_chain)
{
    int value = 0;
    stepper steps;
    stepper_open(&steps, NULL);
    BIDE_TASK(int) task = ASYNC_CHAIN(bide_ready(int, 1), VIA(steps.executor), THEN(add_one));
    ASSERT_OK(bide_task_on_done(task, take_int, &value));
    bide_task_detach(task);
    stepper_run(&steps);
    ck_assert_int_eq(value, 2);
    bide_executor_drop(steps.executor);
}

struct await_chain {
    bide_executor *pool;
    int value;
};

ASYNC(int, await_chain)
{
    ASYNC_BEGIN;
    AWAIT_INTO(self->value, ASYNC_CHAIN(bide_ready(int, 1), VIA(self->pool), THEN(add_one)));
    AWAIT_INTO(self->value, ASYNC_CHAIN(bide_ready(int, self->value), THEN(add_one)));
    ASYNC_RETURN(self->value);
    ASYNC_END;
}

TEST(a_coroutine_awaits_chains)
{
    bide_executor *pool = pool_of(2);
    ASSERT_GIVES(ASYNC_CALL(await_chain, .pool = pool), 3);
    bide_executor_drop(pool);
}
