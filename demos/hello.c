/* Two coroutines take turns on one thread. */
#include <bide/bide.h>

#include <stdio.h>

struct greet { /* the arguments, and whatever lives across an AWAIT */
    const char *name;
    int pause_ms, round;
};

ASYNC(bide_unit, greet)
{
    ASYNC_BEGIN;
    for (self->round = 1; self->round <= 3; self->round++) {
        AWAIT(bide_sleep(BIDE_MS(self->pause_ms)));
        printf("hello %d from the %s\n", self->round, self->name);
    }
    ASYNC_FINALLY; /* after a return, an error or a cancellation */
    printf("the %s is done\n", self->name);
    ASYNC_END;
}

int main(int argc, char **argv)
{
    if (argc > 1) {
        fprintf(stderr, "%s takes no arguments\n", argv[0]);
        return 2;
    }
    bide_executor *loop = bide_loop_new(NULL);
    if (!loop) {
        perror("bide_loop_new");
        return 1;
    }
    bide_error *error =
        bide_block_on(loop,
                      bide_join(ASYNC_CALL(greet, .name = "hare", .pause_ms = 40),
                                ASYNC_CALL(greet, .name = "tortoise", .pause_ms = 100)),
                      NULL);
    int status = error ? 1 : 0;
    if (error)
        fprintf(stderr, "%s\n", bide_error_message(error));
    bide_error_drop(error);
    bide_executor_drop(loop);
    return status;
}
