/* Tasks, their handles, requests and groups. */
#include "faults/scenario.h"

struct in_request {
    void *data;
};

ASYNC(bide_unit, in_request)
{
    ASYNC_BEGIN;
    ASYNC_YIELD;
    EXPECT(bide_request_data(bide_request_current()) == self->data);
    EXPECT(strcmp(bide_current_task_name(), "request") == 0);
    ASYNC_END;
}

struct handles {
    BIDE_TASK(token) task;
    bide_request *request;
};

ASYNC(bide_unit, handles)
{
    ASYNC_BEGIN;
    AWAIT(bide_try_join(bide_spawn(HERE, work(2)), bide_spawn(bide_inline_executor(), work(1))));
    bide_spawn_detached(HERE, flawed_work(1));
    bide_task_detach(bide_spawn(HERE, work(1)));
    AWAIT(bide_select(bide_spawn(HERE, endless_work()), work(2)));

    self->task = bide_spawn(HERE, endless_work());
    ASYNC_YIELD;
    bide_task_abort(self->task);
    AWAIT_REFUSAL(bide_move(self->task), BIDE_ERR_CANCELLED);

    MUST_MAKE(self->request = bide_request_new(new_token(), release_token));
    bide_request_set(bide_request_clone(self->request));
    AWAIT(bide_spawn(
        HERE, bide_named(ASYNC_CALL(in_request, bide_request_data(self->request)), "request")));
    ASYNC_FINALLY;
    bide_future_drop(self->task);
    bide_request_drop(self->request);
    ASYNC_END;
}
SCENARIO(handles)

static void pass_on(bide_result *result, void *ctx)
{
    BIDE_PROMISE(token) promise = ctx;
    bide_promise_set_try(promise, result);
    bide_promise_drop(promise);
}

struct done_callback {
    BIDE_TASK(token) task;
    BIDE_PROMISE(token) promise;
    BIDE_FUTURE(token) future;
};

ASYNC(bide_unit, done_callback)
{
    ASYNC_BEGIN;
    self->promise = bide_promise_new(token);
    self->future = bide_promise_future(self->promise);
    self->task = bide_spawn(HERE, work(2));
    MUST(bide_task_on_done(self->task, pass_on, self->promise));
    self->promise = NULL;
    AWAIT(bide_move(self->future));
    ASYNC_FINALLY;
    bide_future_drop(self->task);
    bide_future_drop(self->future);
    bide_promise_drop(self->promise);
    ASYNC_END;
}
SCENARIO(done_callback)

struct groups {
    BIDE_GROUP(token) group;
    token value;
};

static BIDE_GROUP(token) new_group(bool discards)
{
    return bide_group_new(token, &(bide_group_options){.discard_results = discards,
                                                       .ctx = new_token(),
                                                       .release = release_token});
}

ASYNC(bide_unit, groups)
{
    ASYNC_BEGIN;
    MUST_MAKE(self->group = new_group(false));
    EXPECT(*(token)bide_group_ctx(self->group) == 0);
    for (int i = 0; i < 3; i++)
        MUST(bide_group_spawn(self->group, HERE, work(i)));
    AWAIT_INTO(self->value, bide_group_next(self->group));
    spend(&self->value);
    AWAIT(bide_group_wait(self->group));
    MUST(bide_group_try_next(self->group, NULL));
    EXPECT(bide_group_count(self->group) == 1);
    MUST(bide_group_spawn(self->group, HERE, endless_work()));
    AWAIT(bide_group_shutdown(self->group));
    MUST_REFUSE(bide_group_spawn(self->group, HERE, work(0)), BIDE_ERR_CLOSED);
    bide_group_drop(bide_move(self->group));

    MUST_MAKE(self->group = new_group(true));
    MUST(bide_group_spawn(self->group, HERE, endless_work()));
    bide_group_abort(self->group);
    MUST(bide_group_spawn(self->group, HERE, flawed_work(1)));
    AWAIT(bide_group_wait(self->group));
    MUST(bide_group_spawn(self->group, HERE, endless_work()));
    ASYNC_FINALLY;
    bide_group_drop(self->group);
    ASYNC_END;
}
SCENARIO(groups)

BIDE_BLOCKING_OWNED(token, make_token, destroy_token)
{
    *out = new_token();
    return NULL;
}

BIDE_BLOCKING(int, fail_slowly)
{
    return test_error(FLAW);
}

struct blocking_jobs {
    token value;
};

ASYNC(bide_unit, blocking_jobs)
{
    ASYNC_BEGIN;
    AWAIT(bide_try_join(
        bide_blocking(make_token, new_token(), release_token),
        bide_into(&self->value, bide_blocking(make_token, new_token(), release_token))));
    AWAIT_FAILURE(bide_blocking(fail_slowly, new_token(), release_token), &test_domain, FLAW);
    ASYNC_FINALLY;
    spend(&self->value);
    ASYNC_END;
}
SCENARIO(blocking_jobs)
