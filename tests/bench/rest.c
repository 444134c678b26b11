/* What bide still takes when the work is over. */
#include "bench.h"

#include <stdlib.h>
#include <time.h>

/* Only one thread allocates in this workload. */
static size_t held_bytes;

static void *allocate_counted(size_t size, size_t align, void *ctx)
{
    (void)ctx;
    void *block = NULL;
    if (posix_memalign(&block, align < sizeof block ? sizeof block : align, size) != 0)
        return NULL;
    held_bytes += size;
    return block;
}

static void release_counted(void *block, size_t size, size_t align, void *ctx)
{
    (void)align, (void)ctx;
    held_bytes -= size;
    free(block);
}

struct nap {
    uint64_t *woken;
};

ASYNC(bide_unit, nap)
{
    ASYNC_BEGIN;
    AWAIT(bide_sleep(BIDE_MS(500)));
    ++*self->woken;
    ASYNC_END;
}

/* The memory that has not gone back to the allocator after a million tasks that lived at once. */
WORKLOAD(burst)
{
    require_ok(bide_set_allocator(&(bide_allocator){allocate_counted, release_counted, NULL}));
    bide_executor *loop = new_loop();
    size_t before = held_bytes;
    uint64_t woken = 0;
    for (uint64_t i = 0; i < sized(IDLE_TASKS); i++)
        bide_spawn_detached(loop, ASYNC_CALL(nap, &woken));
    while (woken < sized(IDLE_TASKS))
        require_ok(bide_block_on(loop, bide_sleep(BIDE_MS(10)), NULL));
    report((double)(held_bytes - before) / 1024, "KiB");
    bide_executor_drop(loop);
}

/* The CPU time that the process takes in one second, while a pool waits for a distant timer. */
WORKLOAD(quiet_mt)
{
    bide_executor *pool = new_pool();
    bide_spawn_detached(pool, bide_sleep(BIDE_SEC(3600)));
    require_ok(bide_block_on(pool, bide_sleep(BIDE_MS(10)), NULL));
    clock_t before = clock();
    nanosleep(&(struct timespec){.tv_sec = 1}, NULL);
    report((double)(clock() - before) * 1e6 / CLOCKS_PER_SEC, "µs");
    bide_executor_drop(pool);
}
