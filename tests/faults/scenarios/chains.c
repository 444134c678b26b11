/* Promises, chains and splitters. */
#include "faults/scenario.h"
#include "task/executor.h"

#define OWNED bide_ctx_owned(new_token(), release_token)

static void release_copy(void *copy)
{
    destroy_token(*(token *)copy);
}

#define COPIED bide_ctx_copy_owned(&(token){new_token()}, release_copy)

BIDE_ON_VALUE_OWNED(token, renew, token, old, destroy_token)
{
    destroy_token(old);
    *out = new_token();
    return NULL;
}

BIDE_ON_VALUE(token, spoil, token, old)
{
    destroy_token(old);
    return test_error(FLAW);
}

BIDE_ON_ERROR_OWNED(token, mend, destroy_token)
{
    *out = new_token();
    return NULL;
}

BIDE_ON_TRY_ASYNC(token, go_on, token, result)
{
    const bide_error *error = bide_result_error(result);
    return error ? bide_failed(token, bide_error_clone(error)) : work(1);
}

BIDE_ON_VALUE_ASYNC(token, rework, token, old)
{
    destroy_token(old);
    return work(1);
}

/* Returns the next round, as a chain or as deferred steps, until its context is 0. */
BIDE_ON_VALUE_ASYNC(token, next_round, token, old)
{
    int left = *(int *)ctx - 1;
    BIDE_FUTURE(token) same = bide_ready_owned(token, old, destroy_token);
    if (left < 0)
        return same;
    if (left % 3 == 0)
        return bide_defer_value(same, next_round, bide_ctx_copy(&left));
    return bide_as_future(bide_then_value(bide_via(same, HERE), next_round, bide_ctx_copy(&left)));
}

#define STEPS                                                                            \
    THEN(renew, OWNED), THEN_INLINE(spoil, COPIED), THEN(renew, OWNED),                  \
        CATCH_CODE(&test_domain, FLAW, mend, OWNED), ENSURE(release_token, new_token()), \
        THEN_ASYNC(rework, OWNED), THEN_TRY(go_on, COPIED),                              \
        THEN_ASYNC(next_round, bide_ctx_copy(&(int){4})),                                \
        ENSURE_INLINE(release_token, new_token())
#define CHAIN(...) ASYNC_CHAIN(__VA_ARGS__)

struct deferred_chain {
    token value;
};

ASYNC(bide_unit, deferred_chain)
{
    ASYNC_BEGIN;
    AWAIT_INTO(self->value, CHAIN(work(1), STEPS));
    spend(&self->value);
    ASYNC_END;
}
SCENARIO(deferred_chain)

struct bound_chain {
    BIDE_TASK(token) task;
    bide_request *request;
};

ASYNC(bide_unit, bound_chain)
{
    ASYNC_BEGIN;
    MUST_MAKE(self->request = bide_request_new(new_token(), release_token));
    bide_request_set(self->request);
    self->task = CHAIN(work(1), THEN(renew, OWNED), VIA(HERE), STEPS, VIA(bide_inline_executor()),
                       THEN(renew, OWNED), VIA(HERE));
    ASYNC_YIELD;
    self->task =
        bide_ensure(bide_then_value(self->task, rework, OWNED), release_token, new_token());
    AWAIT(bide_move(self->task));
    ASYNC_FINALLY;
    bide_future_drop(self->task);
    ASYNC_END;
}
SCENARIO(bound_chain)

struct promises {
    BIDE_PROMISE(token) promise;
    BIDE_FUTURE(token) future;
};

static void renew_promise(struct promises *self)
{
    self->promise = bide_promise_new(token);
    self->future = bide_promise_future(self->promise);
}

ASYNC(bide_unit, promises)
{
    ASYNC_BEGIN;
    renew_promise(self);
    self->future = bide_as_future(ASYNC_CHAIN(self->future, VIA(HERE), THEN(renew, OWNED)));
    ASYNC_YIELD;
    MUST(bide_promise_set_owned(self->promise, new_token(), destroy_token));
    EXPECT(bide_promise_is_fulfilled(self->promise));
    MUST_REFUSE(bide_promise_resolve_owned(bide_move(self->promise), new_token(), destroy_token),
                BIDE_ERR_ALREADY_SATISFIED);
    AWAIT(bide_move(self->future));

    renew_promise(self);
    AWAIT(bide_select(bide_borrow(self->future), work(1)));
    MUST(bide_promise_reject(bide_move(self->promise), test_error(FLAW)));
    AWAIT_FAILURE(bide_move(self->future), &test_domain, FLAW);

    renew_promise(self);
    bide_promise_drop(bide_move(self->promise));
    AWAIT_REFUSAL(bide_move(self->future), BIDE_ERR_BROKEN_PROMISE);
    ASYNC_FINALLY;
    bide_future_drop(self->future);
    bide_promise_drop(self->promise);
    ASYNC_END;
}
SCENARIO(promises)

/* A producer that stops only when it is told to, and leaves it to its handler to answer. */
static void give_up(const bide_error *reason, void *ctx)
{
    BIDE_PROMISE(token) promise = ctx;
    bide_promise_set_error(promise, bide_error_clone(reason));
}

static void drop_promise(void *ctx)
{
    BIDE_PROMISE(token) promise = ctx;
    bide_promise_drop(promise);
}

static BIDE_FUTURE(token) until_interrupted(bide_executor *executor)
{
    BIDE_PROMISE(token) promise = bide_promise_new(token);
    BIDE_FUTURE(token) future = bide_promise_future(promise);
    bide_promise_on_interrupt(promise, executor, give_up, promise, drop_promise);
    return future;
}

BIDE_ON_VALUE_ASYNC(token, stall, token, old)
{
    destroy_token(old);
    return until_interrupted(NULL);
}

struct interrupts {
    BIDE_TASK(token) task;
};

ASYNC(bide_unit, interrupts)
{
    ASYNC_BEGIN;
    self->task = ASYNC_CHAIN(until_interrupted(HERE), VIA(HERE), THEN(renew, OWNED));
    ASYNC_YIELD;
    bide_task_raise(self->task, test_error(FLAW));
    AWAIT_TRY(bide_move(self->task));
    /* An executor that is shutting down does not run the handler, and without memory for the
     * promise, the raise aborts the task that stands in for it. */
    if (!(bide_error_is(ASYNC_ERROR, BIDE_ERR_BROKEN_PROMISE) && bide__executor_is_closed(HERE)) &&
        !(bide_error_is(ASYNC_ERROR, BIDE_ERR_CANCELLED) && allocation_failed()))
        MUST(unless_planned(ASYNC_TAKE_ERROR(), &test_domain, FLAW));

    self->task = ASYNC_CHAIN(work(0), VIA(HERE), THEN_ASYNC(stall, OWNED), CATCH(mend, OWNED),
                             THEN_ASYNC(stall, OWNED), ENSURE(release_token, new_token()));
    AWAIT(bide_select(bide_borrow(self->task), work(3)));
    bide_task_abort(self->task);
    AWAIT_REFUSAL(bide_move(self->task), BIDE_ERR_CANCELLED);
    ASYNC_FINALLY;
    bide_future_drop(self->task);
    ASYNC_END;
}
SCENARIO(interrupts)

BIDE_CLONER(another_token, token, original)
{
    EXPECT(*original == 0);
    *out = new_token();
    return NULL;
}

struct splitters {
    BIDE_SPLITTER(token) splitter;
    BIDE_FUTURE(token) late;
};

ASYNC(bide_unit, splitters)
{
    ASYNC_BEGIN;
    self->splitter = bide_splitter_new_owned(work(2), another_token);
    AWAIT(bide_try_join(bide_splitter_future(self->splitter),
                        bide_select(bide_splitter_future(self->splitter), work(0)),
                        ASYNC_CHAIN(bide_splitter_future(self->splitter), VIA(HERE), THEN(renew))));
    self->late = bide_splitter_future(self->splitter);
    bide_splitter_drop(bide_move(self->splitter));
    AWAIT(self->late);

    self->splitter = bide_splitter_new(bide_spawn(HERE, flawed_work(1)));
    AWAIT_FAILURE(bide_splitter_future(self->splitter), &test_domain, FLAW);
    ASYNC_FINALLY;
    bide_splitter_drop(self->splitter);
    ASYNC_END;
}
SCENARIO(splitters)
