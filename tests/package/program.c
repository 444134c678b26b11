/* What each way of getting bide must build and run: coroutines, a socket and a chain. */
#ifdef SINGLE_FILE
#include "bide.h"
#else
#include <bide/bide.h>
#endif

#include <stdio.h>

struct exchange {
    bide_listener *listener;
    bide_stream *client, *server;
    char byte;
};

ASYNC(int, exchange)
{
    ASYNC_BEGIN;
    AWAIT(bide_try_join(
        bide_into(&self->server, bide_accept(self->listener)),
        bide_into(&self->client,
                  bide_tcp_connect("127.0.0.1", bide_listener_port(self->listener)))));
    AWAIT(bide_write_all(self->client, "\25", 1));
    AWAIT(bide_timeout(BIDE_SEC(60), bide_read(self->server, &self->byte, 1)));

    /* The domain of an error has one address, on both sides of a shared library. */
    AWAIT_TRY(bide_timeout(BIDE_MS(1), bide_never(int)));
    ASYNC_RETURN(bide_error_domain(ASYNC_ERROR) == &bide_own_domain ? self->byte : 0);
    ASYNC_FINALLY;
    bide_stream_drop(self->client);
    bide_stream_drop(self->server);
    bide_listener_drop(self->listener);
    ASYNC_END;
}

BIDE_ON_VALUE_ASYNC(int, talk, bide_listener *, listener)
{
    return ASYNC_CALL(exchange, .listener = listener);
}

BIDE_ON_VALUE(int, multiply, int, v)
{
    *out = v * *(int *)ctx;
    return NULL;
}

BIDE_ON_ERROR(int, or_zero)
{
    puts(bide_error_message(error));
    *out = 0;
    return NULL;
}

int main(void)
{
    int answer = 0;
    bide_listener *listener = NULL;
    bide_executor *pool = bide_pool_new(&(bide_pool_options){.threads = 2});
    bide_error *error = bide_tcp_listen("127.0.0.1", 0, &listener);
    if (!error) {
        int factor = 2;
        BIDE_PROMISE(bide_listener *) promise = bide_promise_new(bide_listener *);
        BIDE_TASK(int) task = ASYNC_CHAIN(bide_promise_future(promise), VIA(pool), THEN_ASYNC(talk),
                                          THEN(multiply, bide_ctx_copy(&factor)));
        bide_promise_resolve(promise, listener);
        error = bide_task_join(bide_then_error(task, or_zero, NULL), &answer);
    }
    printf("%s: %d\n", bide_error_message(error), answer);
    bide_error_drop(error);
    bide_executor_drop(pool);
    return answer == 42 && bide_version() == BIDE_VERSION ? 0 : 1;
}
