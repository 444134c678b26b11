/* Panics in tasks. */
#include "support/tasks.h"

static char cleanups[8];

struct nest {
    int depth;
    bool in_cleanup;
};

ASYNC(int, nest)
{
    ASYNC_BEGIN;
    ASYNC_YIELD;
    if (self->depth > 0)
        AWAIT(ASYNC_CALL(nest, self->depth - 1, self->in_cleanup));
    else if (!self->in_cleanup)
        bide_panic("lost %d", 42);
    ASYNC_RETURN(0);
    ASYNC_FINALLY;
    if (self->in_cleanup)
        bide_panic("in finally");
    if (bide_error_is(ASYNC_ERROR, BIDE_ERR_PANICKED))
        cleanups[strlen(cleanups)] = (char)('0' + self->depth);
    ASYNC_END;
}

static bool run_at_once(bide_job *job, void *ctx)
{
    (void)ctx;
    bide_job_run(job);
    return true;
}

enum { KINDS = 3 };

static bide_executor *isolating(int kind)
{
    if (kind == 0)
        return bide_loop_new(&(bide_loop_options){.isolate_panics = true});
    if (kind == 1)
        return bide_pool_new(&(bide_pool_options){.threads = 1, .isolate_panics = true});
    return bide_executor_new(&(bide_executor_vtable){.submit = run_at_once}, NULL,
                             &(bide_executor_options){.isolate_panics = true});
}

TEST_EACH(an_isolated_panic_unwinds_one_task, KINDS)
{
    bide_executor *executor = isolating(_i);
    probe sibling = {0};
    BIDE_TASK(int) survivor = bide_spawn(executor, probe_future(&sibling));
    for (int round = 0; round < 3; round++) {
        memset(cleanups, 0, sizeof cleanups);
        capture_stderr();
        BIDE_TASK(int) task = bide_spawn(executor, ASYNC_CALL(nest, .depth = 2));
        bide_error *error = bide_task_wait(task);
        const char *printed = captured_stderr();
        ASSERT_OK(error);
        ASSERT_CONTAINS(printed, "lost 42\n  nest at ");
        ck_assert_str_eq(cleanups, "012");
        ck_assert(bide_task_has_panicked(task));

        BIDE_TASK(int) witness = bide_spawn(executor, task);
        ASSERT_OK(bide_task_wait(witness));
        ck_assert(!bide_task_has_panicked(witness));
        ASSERT_ERROR_SAYS(bide_task_join(witness, NULL), BIDE_ERR_PANICKED, "isolation_test.c");
    }
    probe_finish(&sibling);
    ASSERT_OK(bide_task_join(survivor, NULL));
    bide_executor_drop(executor);
}

TEST_EACH(without_isolation_it_aborts_with_the_await_stack, ON_BOTH)
{
    ASSERT_PANICS("lost 42", bide_error_drop(bide_block_on(loop_or_pool(_i),
                                                           ASYNC_CALL(nest, .depth = 1), NULL)));
    ASSERT_CONTAINS(panic_output(), "\n    nest at ");
}

TEST_EACH(a_panic_in_cleanup_code_always_aborts, KINDS)
{
    ASSERT_PANICS(
        "in cleanup code",
        bide_error_drop(bide_block_on(isolating(_i), ASYNC_CALL(nest, .in_cleanup = true), NULL)));
}

static void spawn_a_panic_inline(probe *self, bide_context *cx)
{
    (void)self, (void)cx;
    bide_spawn_detached(bide_inline_executor(), ASYNC_CALL(nest));
}

TEST(a_panic_does_not_jump_out_of_another_executor)
{
    probe subject = {.on_poll = spawn_a_panic_inline};
    ASSERT_PANICS("lost 42",
                  bide_error_drop(bide_block_on(isolating(0), probe_future(&subject), NULL)));
}

struct phoenix {
    char unused;
};

ASYNC(bide_unit, phoenix)
{
    ASYNC_BEGIN;
    bide_panic("again");
    ASYNC_FINALLY;
    if (bide_error_is(ASYNC_ERROR, BIDE_ERR_PANICKED))
        bide_spawn_detached(bide_current_executor(), ASYNC_CALL(phoenix));
    ASYNC_END;
}

struct nap_beside_panics {
    char unused;
};

ASYNC(bide_unit, nap_beside_panics)
{
    ASYNC_BEGIN;
    bide_spawn_detached(bide_current_executor(), ASYNC_CALL(phoenix));
    AWAIT(bide_sleep(BIDE_MS(20)));
    ASYNC_YIELD; /* so that it panics even if the sleep was over before its poll */
    ASYNC_END;
}

TEST_EACH(timers_go_on_while_every_poll_panics, ON_BOTH)
{
    bide_executor *executor = isolating(_i);
    capture_stderr();
    bide_error *error = bide_block_on(executor, ASYNC_CALL(nap_beside_panics), NULL);
    bide_executor_drop(executor);
    ASSERT_CONTAINS(captured_stderr(), "again");
    ASSERT_OK(error);
}

TEST(a_tick_returns_while_every_poll_panics)
{
    bide_executor *loop = isolating(0);
    capture_stderr();
    bide_spawn_detached(loop, ASYNC_CALL(phoenix));
    bide_error *error = bide_loop_tick(loop);
    bide_executor_drop(loop);
    ASSERT_CONTAINS(captured_stderr(), "again");
    ASSERT_OK(error);
}
