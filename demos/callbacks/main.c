/* From callbacks into bide and back again. A library's callback becomes a future through a promise,
 * a coroutine awaits that with a timeout, and the coroutine's result goes to a plain callback. */
#include "prices.h"

#include <bide/bide.h>

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

enum { TIMEOUT_SECONDS = 1 };

/* The library calls this exactly once, so it is the one to give the promise away. */
static void on_price(int failure, int cents, void *ctx)
{
    BIDE_PROMISE(int) promise = ctx;
    if (failure)
        bide_promise_reject(promise,
                            bide_error_new(&bide_errno_domain, failure, "%s",
                                           failure == ENOENT ? "not on sale" : "no answer"));
    else
        bide_promise_resolve(promise, cents);
}

static void cancel_query(const bide_error *reason, void *query)
{
    printf("cancelling a query: %s\n", bide_error_message(reason));
    price_query_cancel(query);
}

static void release_query(void *query)
{
    price_query_unref(query);
}

/* The price in cents. The query starts at once, and dropping the future cancels it. */
static BIDE_FUTURE(int) price_of(const char *fruit)
{
    price_query *query = price_query_new(fruit);
    if (!query)
        return bide_failed(int, bide_error_from_errno(ENOMEM, "ask for a price"));
    BIDE_PROMISE(int) promise = bide_promise_new(int);
    BIDE_FUTURE(int) future = bide_promise_future(promise);
    if (bide_promise_is_fulfilled(promise)) { /* it had no memory */
        price_query_unref(query);
        return future;
    }
    /* The start comes last: from then on, the callback may have given the promise away. */
    bide_promise_on_interrupt(promise, NULL, cancel_query, query, release_query);
    price_query_start(query, on_price, promise);
    return future;
}

struct price_a_dozen {
    const char *fruit;
    int cents;
};

ASYNC(int, price_a_dozen)
{
    ASYNC_BEGIN;
    AWAIT_INTO(self->cents, bide_timeout(BIDE_SEC(TIMEOUT_SECONDS), price_of(self->fruit)));
    ASYNC_RETURN(12 * self->cents);
    ASYNC_END;
}

/* The rest is a program that thinks in callbacks. */
static struct order {
    const char *fruit;
    BIDE_PROMISE(bide_unit) reported;
} current; /* static, since a shutdown would call back too */

static void on_order_priced(bide_result *result, void *ctx)
{
    struct order *order = ctx;
    const int *cents = bide_result_value(result, int);
    if (cents)
        printf("%s: %d cents a dozen\n", order->fruit, *cents);
    else
        printf("%s: %s\n", order->fruit, bide_error_message(bide_result_error(result)));
    bide_promise_resolve(order->reported, BIDE_UNIT);
}

/* Returns once the callback has come. */
static bide_error *place_order(bide_executor *loop, const char *fruit)
{
    current = (struct order){fruit, bide_promise_new(bide_unit)};
    BIDE_FUTURE(bide_unit) reported = bide_promise_future(current.reported);
    BIDE_TASK(int) task = bide_spawn(loop, ASYNC_CALL(price_a_dozen, .fruit = fruit));
    bide_error *error = bide_task_on_done(task, on_order_priced, &current);
    if (error)
        bide_promise_reject(current.reported, error);
    bide_task_detach(task);
    return bide_block_on(loop, reported, NULL);
}

int main(int argc, char **argv)
{
    /* One is cached, one takes a moment, one is unknown and one takes too long. */
    static char *examples[] = {"apple", "pear", "quince", "durian", NULL};
    if (argc > 1 && argv[1][0] == '-') {
        (void)fputs("usage: bide_callbacks [FRUIT...]\n", stderr);
        return 2;
    }
    bide_executor *loop = bide_loop_new(NULL);
    bide_error *error = loop ? NULL : bide_error_from_errno(errno, "make a loop");
    for (char **fruit = argc > 1 ? argv + 1 : examples; *fruit && !error; fruit++)
        error = place_order(loop, *fruit);
    if (error)
        (void)fprintf(stderr, "bide_callbacks: %s\n", bide_error_message(error));
    bool failed = error;
    bide_error_drop(error);
    bide_executor_drop(loop);
    prices_shut_down();
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
