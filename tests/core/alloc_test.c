/* The per-thread caches. With BIDE_MALLOC=1 these check that there are none. */
#include "core/probe.h"

#include "core/alloc.h"

#include <pthread.h>

enum { KIB = 1 << 10 };

static bool caching(void)
{
    const char *direct = getenv("BIDE_MALLOC");
    return !direct || strcmp(direct, "1") != 0;
}

struct steady {
    int rounds;
};

ASYNC(bide_unit, steady)
{
    ASYNC_BEGIN;
    while (self->rounds-- > 0)
        AWAIT(ASYNC_CALL(steady));
    ASYNC_END;
}

TEST(a_steady_await_loop_does_not_call_the_allocator)
{
    size_t before = allocation_count();
    ASSERT_OK(FINISH(ASYNC_CALL(steady, .rounds = 1000), NULL));
    ck_assert_uint_eq(allocation_count() - before, caching() ? 32 : 1001); /* one run of frames */
}

TEST(every_size_gets_enough_memory_and_wastes_little)
{
    for (size_t size = 1; size < 70 * (size_t)KIB; size += size < 2 * (size_t)KIB ? 1 : 61) {
        void *block = bide__allocate(size, 8);
        size_t bytes = live_bytes();
        ck_assert_msg(bytes >= size && bytes < size + size / 4 + 16, "%zu for %zu", bytes, size);
        bide__free(block, size, 8);
    }
}

TEST(every_alignment_is_kept)
{
    for (size_t align = 1; align <= 4096; align *= 2) {
        void *block = bide__allocate(24, align);
        ck_assert_uint_eq((uintptr_t)block % align, 0);
        bide__free(block, 24, align);
    }
}

/* How many calls of the allocator it takes to hold `count` blocks at once. */
static size_t burst(size_t count, size_t size)
{
    size_t before = allocation_count();
    void **blocks = calloc(count, sizeof *blocks);
    for (size_t i = 0; i < count; i++)
        blocks[i] = bide__allocate(size, 8);
    for (size_t i = 0; i < count; i++)
        bide__free(blocks[i], size, 8);
    free(blocks);
    return allocation_count() - before;
}

TEST(a_class_of_larger_blocks_keeps_at_most_256_kib)
{
    ck_assert_uint_eq(burst(100, 4096), 100);
    ck_assert_uint_eq(burst(100, 4096), caching() ? 100 - 64 : 100);
    bide_trim_cache();
    ck_assert_uint_eq(burst(100, 4096), 100);
}

TEST(a_class_of_tiny_blocks_keeps_at_most_1_mib)
{
    ck_assert_uint_eq(burst(5000, 248), 5000);
    ck_assert_uint_eq(burst(5000, 248), caching() ? 5000 - 1024 * KIB / 248 : 5000);
}

TEST(a_block_above_64_kib_is_not_kept)
{
    ck_assert_uint_eq(burst(1, 64 * KIB + 1), 1);
    ck_assert_uint_eq(burst(1, 64 * KIB + 1), 1);
}

static void drop_error(void *error)
{
    bide_error_drop(error);
}

static pthread_key_t late_key;

static void *use_and_exit(void *foreign_error)
{
    bide_error_drop(foreign_error);
    pthread_setspecific(late_key, test_error(2));
    burst(10, 100);
    return NULL;
}

TEST(a_thread_returns_its_cache_even_what_a_later_exit_handler_frees)
{
    bide_error *error = test_error(1);
    pthread_t thread;
    ck_assert_int_eq(pthread_key_create(&late_key, drop_error), 0);
    ck_assert_int_eq(pthread_create(&thread, NULL, use_and_exit, error), 0);
    pthread_join(thread, NULL);
    pthread_key_delete(late_key);
    ck_assert_uint_eq(live_blocks(), 0);
}

static void *allocate_nothing(size_t size, size_t align, void *ctx)
{
    (void)size, (void)align, (void)ctx;
    return NULL;
}

static void release_nothing(void *block, size_t size, size_t align, void *ctx)
{
    (void)block, (void)size, (void)align, (void)ctx;
}

TEST(the_allocator_must_be_whole_and_come_first)
{
    ASSERT_ERROR(bide_set_allocator(NULL), BIDE_ERR_INVALID);
    ASSERT_ERROR(bide_set_allocator(&(bide_allocator){.allocate = allocate_nothing}),
                 BIDE_ERR_INVALID);
    bide_error_drop(test_error(1));
    ASSERT_ERROR(bide_set_allocator(&(bide_allocator){allocate_nothing, release_nothing, NULL}),
                 BIDE_ERR_BUSY);
}
