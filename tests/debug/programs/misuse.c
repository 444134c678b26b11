/* Mistakes with handles, for valgrind and ASan to point at. The argument names one. */
#include <bide/bide.h>

#include <string.h>

#define MISTAKE static __attribute__((noinline)) void

static bide_executor *loop;

struct nap {
    int unused;
};

ASYNC(bide_unit, nap)
{
    ASYNC_BEGIN;
    AWAIT(bide_sleep(BIDE_SEC(1)));
    ASYNC_END;
}

static void run(BIDE_FUTURE(bide_unit) future)
{
    bide_error_drop(bide_block_on(loop, future, NULL));
}

MISTAKE stale_future(void)
{
    BIDE_FUTURE(bide_unit) future = ASYNC_CALL(nap);
    run(future);
    bide_future_drop(future);
}

MISTAKE stale_task(void)
{
    BIDE_TASK(bide_unit) task = bide_spawn(loop, ASYNC_CALL(nap));
    bide_error_drop(bide_task_join(task, NULL));
    bide_task_abort(task);
}

/* Leak checkers take any stale copy of a pointer for a reference, so these lose more than one. */
MISTAKE lost_future(void)
{
    for (int i = 0; i < 10; i++)
        (void)!ASYNC_CALL(nap);
}

MISTAKE lost_task(void)
{
    for (int i = 0; i < 10; i++)
        (void)!bide_spawn(loop, ASYNC_CALL(nap));
}

MISTAKE none(void)
{
    BIDE_TASK(bide_unit) task = bide_spawn(loop, ASYNC_CALL(nap));
    run(bide_as_future(task));
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*make)(void);
    } mistakes[] = {{"stale_future", stale_future},
                    {"stale_task", stale_task},
                    {"lost_future", lost_future},
                    {"lost_task", lost_task},
                    {"none", none}};
    loop = bide_loop_new(&(bide_loop_options){.virtual_time = true});
    for (size_t i = 0; i < sizeof mistakes / sizeof *mistakes; i++)
        if (argc == 2 && strcmp(argv[1], mistakes[i].name) == 0)
            mistakes[i].make();
    bide_executor_drop(bide_move(loop));
    return 0;
}
