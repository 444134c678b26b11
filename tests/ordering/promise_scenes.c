/* The scenes of promises and chains. */
#include "ordering/stage.h"
#include "task/cell.h"

static BIDE_PROMISE(long) promise;
static BIDE_FUTURE(long) future;

static void make_promise(void)
{
    promise = bide_promise_new(long);
    future = bide_promise_future(promise);
    share_setting();
}

static void resolve(void)
{
    bide_promise_resolve(promise, 42);
}

static bool has_value(void)
{
    long value = 0;
    bide_context cx = {bide_waker_noop()};
    bide_result result = bide_result_into(&value);
    return bide_poll(future, &cx, &result) == BIDE_READY && value == 42;
}

static void value_first(void)
{
    make_promise();
    elsewhere(resolve);
    REQUIRE(has_value());
}

static void callback_first(void)
{
    make_promise();
    REQUIRE(!has_value());
    elsewhere(resolve);
}

static void reject(const bide_error *reason, void *ctx)
{
    (void)ctx;
    bide_promise_set_error(promise, bide_error_clone(reason));
}

/* As a chain does it. A drop of the future would read the state first, and so order it all. */
static void interrupt(void)
{
    bide__cell_interrupt((void *)future, NULL);
}

static void handler_first(void)
{
    make_promise();
    bide_promise_on_interrupt(promise, NULL, reject, NULL, NULL);
    elsewhere(interrupt);
    REQUIRE(bide_promise_is_fulfilled(promise));
}

BIDE_ON_VALUE(long, twice, long, value)
{
    *out = 2 * value;
    return NULL;
}

static BIDE_TASK(long) chain;

static void add_step(void)
{
    REQUIRE(bide_then_value(chain, twice, NULL) == chain);
}

/* The step passes from the holder of the handle to the runner, who has seen nothing else of it. */
static void late_step(void)
{
    make_promise();
    chain = bide_via(future, stage);
    share_setting();
    elsewhere(add_step);
    resolve();
    run_job();
    REQUIRE(*bide_task_value(chain) == 84);
}

const struct scene promise_scenes[] = {{SCENE(value_first)},
                                       {SCENE(callback_first)},
                                       {SCENE(handler_first)},
                                       {SCENE(late_step)},
                                       {NULL, NULL}};
