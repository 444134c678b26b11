/* Locals that an await would lose. */
#include <bide/bide.h>

void use(int value);

struct locals {
    int i, kept;
};

ASYNC(bide_unit, locals)
{
    ASYNC_BEGIN;
#ifdef WRONG_LOOP_COUNTER
    /* error: jumps over variable initialization|'i' .* uninitialized */
    for (int i = 0; i < 3; i++)
        AWAIT(bide_ready(int, 1));
#else
    for (self->i = 0; self->i < 3; self->i++)
        AWAIT(bide_ready(int, 1));
#endif

#ifdef WRONG_LOCAL_ACROSS_A_YIELD
    /* error: jumps over variable initialization|'kept' .* uninitialized */
    int kept = self->i * 2;
    ASYNC_YIELD;
    use(kept);
#else
    self->kept = self->i * 2;
    ASYNC_YIELD;
    use(self->kept);
#endif

    /* These are harmless: no await is in their scope. */
    {
        int between = self->i + 1;
        use(between);
    }
    ASYNC_YIELD;
    int last = self->i + 2;
    use(last);
    ASYNC_FINALLY;
    int in_cleanup = self->i + 3;
    use(in_cleanup);
    ASYNC_END;
}

/* The check ends with the coroutine. */
void after(int choice)
{
    if (choice)
        goto end;
    int skipped = 1;
    use(skipped);
end:
    use(0);
}
