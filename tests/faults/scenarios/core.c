/* Coroutines, errors, combinators and time. */
#include "faults/scenario.h"

#define BRIEF BIDE_US(50)
#define AGES BIDE_SEC(3600)

struct forward {
    token cleanup, value;
    int depth;
    _Alignas(64) char bulk[2000];
};

ASYNC(token, forward)
{
    ASYNC_BEGIN;
    AWAIT_INTO(self->value,
               self->depth ? ASYNC_CALL(forward, new_token(), .depth = self->depth - 1) : work(1));
    ASYNC_RETURN_OWNED(bide_move(self->value), destroy_token);
    ASYNC_FINALLY;
    destroy_token(self->cleanup);
    ASYNC_END;
}

struct coroutines {
    ASYNC_STORAGE(forward) storage;
    BIDE_FUTURE(token) kept;
    token value;
    size_t winner;
};

ASYNC(bide_unit, coroutines)
{
    ASYNC_BEGIN;
    AWAIT(ASYNC_CALL_AT(&self->storage, forward, new_token(), .depth = 2));
    AWAIT_INTO(self->value, bide_ready_owned(token, new_token(), destroy_token));
    spend(&self->value);
    AWAIT_FAILURE(bide_failed(int, test_error(FLAW)), &test_domain, FLAW);
    AWAIT_FAILURE(bide_annotate(flawed_work(1), "%600s", "a long note"), &test_domain, FLAW);
    AWAIT(bide_named(work(1), "name %d", 1));

    AWAIT_UNTIL(bide_budget_spend(cx));
    self->kept = work(3);
    AWAIT_INTO(self->winner, bide_select(bide_borrow(self->kept), bide_ready(int, 1)));
    EXPECT(self->winner == 1);
    AWAIT(bide_move(self->kept));
    ASYNC_FINALLY;
    bide_future_drop(self->kept);
    ASYNC_END;
}
SCENARIO(coroutines)

PLAIN_SCENARIO(errors)
{
    bide_error *cause = bide_error_wrap(bide_error_from_errno(EPIPE, "write"), "%600s", "context");
    bide_error *error = bide_error_from_cause(bide_error_clone(cause), &test_domain, FLAW, "top");
    EXPECT(bide_error_is(error, BIDE_ERR_NO_MEMORY) || bide_error_cause(error) == cause);
    EXPECT(bide_error_domain(error) && bide_error_code(error) && *bide_error_message(error));
    bide_error_drop(cause);

    token value = NULL;
    bide_result result = bide_result_into(&value);
    bide_result_set_error(&result, error);
    error = unless_planned(bide_result_take_error(&result), &test_domain, FLAW);
    bide_result_set_owned(&result, token, new_token(), destroy_token);
    EXPECT(*bide_result_value(&result, token) == value);
    bide_result_drop(&result);
    EXPECT(bide_error_is(bide_result_take(&result, &value), BIDE_ERR_INVALID));
    return error;
}

struct handfuls {
    token value;
    bide_error *error;
    size_t winner;
};

ASYNC(bide_unit, handfuls)
{
    ASYNC_BEGIN;
    AWAIT(bide_join(bide_into(&self->value, work(2)), bide_catch(&self->error, flawed_work(1)),
                    work(0)));
    EXPECT(self->value && *self->value == 0);
    MUST(unless_planned(bide_move(self->error), &test_domain, FLAW));
    AWAIT_FAILURE(bide_join(work(2), flawed_work(1)), &test_domain, FLAW);
    AWAIT_FAILURE(bide_try_join(work(0), endless_work(), flawed_work(1)), &test_domain, FLAW);
    AWAIT_INTO(self->winner, bide_select(endless_work(), work(1)));
    EXPECT(self->winner == 1);
    AWAIT_INTO(self->winner, bide_select_fair(work(2), endless_work()));
    EXPECT(self->winner == 0);
    AWAIT(bide_finally(work(1), work(1)));
    AWAIT_FAILURE(bide_finally(work(0), flawed_work(1)), &test_domain, FLAW);
    ASYNC_FINALLY;
    spend(&self->value);
    bide_error_drop(self->error);
    ASYNC_END;
}
SCENARIO(handfuls)

struct collections {
    token values[3];
    bide_error *errors[3];
    size_t index;
};

static void clear_collection(struct collections *self)
{
    for (size_t i = 0; i < COUNT_OF(self->values); i++) {
        spend(&self->values[i]);
        bide_error_drop(bide_move(self->errors[i]));
    }
}

#define THREE(a, b, c) ((BIDE_FUTURE(token)[]){a, b, c}), 3
#define CALL(macro, ...) macro(__VA_ARGS__)

ASYNC(bide_unit, collections)
{
    ASYNC_BEGIN;
    AWAIT(CALL(bide_join_all, THREE(work(2), flawed_work(1), work(0)), self->values, self->errors));
    MUST(bide_move(self->errors[0]));
    MUST(unless_planned(bide_move(self->errors[1]), &test_domain, FLAW));
    MUST(bide_move(self->errors[2]));
    EXPECT(self->values[0] && !self->values[1] && self->values[2]);
    clear_collection(self);

    AWAIT(CALL(bide_try_join_limited, THREE(work(1), work(2), work(1)), 2, self->values));
    clear_collection(self);
    AWAIT_FAILURE(
        CALL(bide_try_join_all, THREE(work(0), endless_work(), flawed_work(1)), self->values),
        &test_domain, FLAW);
    AWAIT(CALL(bide_select_all, THREE(endless_work(), endless_work(), work(1)), &self->index));
    EXPECT(self->index == 2);
    AWAIT_TRY(CALL(bide_select_ok, THREE(flawed_work(0), work(2), flawed_work(1)), &self->index));
    if (ASYNC_ERROR) {
        EXPECT(allocation_failed());
        MUST(unless_planned(ASYNC_TAKE_ERROR(), &test_domain, FLAW));
    } else {
        EXPECT(self->index == 1);
    }
    ASYNC_FINALLY;
    clear_collection(self);
    ASYNC_END;
}
SCENARIO(collections)

BIDE_FACTORY(token, third_time_lucky)
{
    return attempt < 3 ? flawed_work(0) : work(0);
}

static bool is_flaw(const bide_error *error, void *ctx)
{
    (void)ctx;
    return bide_error_matches(error, &test_domain, FLAW);
}

static BIDE_FUTURE(token) retry(size_t attempts)
{
    return bide_retry(third_time_lucky, new_token(),
                      &(bide_retry_options){.attempts = attempts,
                                            .first_pause = BRIEF,
                                            .should_retry = is_flaw,
                                            .release = release_token});
}

struct timers {
    bide_interval interval;
    bide_instant deadline, told;
    BIDE_FUTURE(bide_unit) sleep;
};

ASYNC(bide_unit, timers)
{
    ASYNC_BEGIN;
    self->sleep = bide_sleep(BRIEF);
    self->deadline = bide_sleep_deadline(self->sleep);
    AWAIT(bide_borrow(self->sleep));
    EXPECT(bide_sleep_is_elapsed(self->sleep) && bide_now().ns >= self->deadline.ns);

    self->deadline = bide_instant_add(bide_now(), BRIEF);
    AWAIT_TRY(bide_deadline(self->deadline, bide_try_join(endless_work(), bide_sleep(AGES))));
    EXPECT(!bide_error_deadline(ASYNC_ERROR, &self->told) || self->told.ns == self->deadline.ns);
    MUST_REFUSE(ASYNC_TAKE_ERROR(), BIDE_ERR_ELAPSED);
    AWAIT(bide_timeout(AGES, work(1)));
    AWAIT(bide_sleep_until(self->deadline));

    self->interval = bide_interval_every(BRIEF);
    AWAIT(bide_interval_tick(&self->interval));
    AWAIT(retry(3));
    AWAIT_FAILURE(retry(2), &test_domain, FLAW);
    ASYNC_FINALLY;
    bide_future_drop(self->sleep);
    ASYNC_END;
}
SCENARIO(timers)
