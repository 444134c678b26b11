#include "support/test.h"

#include <errno.h>

TEST(a_guard_can_be_released_twice_and_moved)
{
    bide_mutex *mutex = bide_mutex_new();
    bide_guard guard = {0};
    bide_guard other = {0};
    ASSERT_OK(FINISH(bide_mutex_lock(mutex, &guard), NULL));
    bide_guard moved = bide_guard_take(&guard);
    bide_guard_release(&guard);
    ck_assert(bide_guard_is_held(&moved) && !bide_guard_is_held(&guard));
    ASSERT_ERROR_SAYS(bide_mutex_try_lock(mutex, &guard), BIDE_ERR_WOULD_BLOCK, "mutex");

    bide_guard_release(&moved);
    bide_guard_release(&moved);
    ASSERT_OK(bide_mutex_try_lock(mutex, &guard));
    ASSERT_ERROR(bide_mutex_try_lock(mutex, &other), BIDE_ERR_WOULD_BLOCK);
    bide_guard_release(&guard);
    bide_mutex_drop(mutex);
}

TEST(locking_into_a_held_guard_fails_instead_of_waiting_for_ever)
{
    bide_mutex *mutex = bide_mutex_new();
    bide_guard guard = {0};
    ASSERT_OK(bide_mutex_try_lock(mutex, &guard));
    ASSERT_ERROR(FINISH(bide_mutex_lock(mutex, &guard), NULL), BIDE_ERR_BUSY);
    ASSERT_ERROR(bide_mutex_try_lock(mutex, &guard), BIDE_ERR_BUSY);
    bide_guard_release(&guard);
    bide_mutex_drop(mutex);
}

TEST(a_lock_that_was_never_polled_outlives_its_mutex)
{
    bide_mutex *mutex = bide_mutex_new();
    bide_guard guard = {0};
    bide_mutex_drop(bide_mutex_clone(mutex));
    BIDE_FUTURE(bide_unit) lock = bide_mutex_lock(mutex, &guard);
    bide_mutex_drop(mutex);
    ASSERT_ERROR_SAYS(FINISH(lock, NULL), BIDE_ERR_CLOSED, "mutex");
}

struct relocker {
    bide_mutex *mutex;
    char name, **log;
    int round;
    bide_guard guard;
};

ASYNC(bide_unit, relocker)
{
    ASYNC_BEGIN;
    for (; self->round < 3; self->round++) {
        AWAIT(bide_mutex_lock(self->mutex, &self->guard));
        *(*self->log)++ = self->name;
        ASYNC_YIELD;
        bide_guard_release(&self->guard);
    }
    ASYNC_END;
}

TEST(a_holder_that_relocks_at_once_goes_behind_those_who_wait)
{
    char log[16] = "";
    char *end = log;
    bide_mutex *mutex = bide_mutex_new();
    bide_executor *loop = bide_loop_new(NULL);
    BIDE_TASK(bide_unit) tasks[3];
    for (int i = 0; i < 3; i++)
        tasks[i] =
            bide_spawn(loop, ASYNC_CALL(relocker, .mutex = mutex, .name = "abc"[i], .log = &end));
    ASSERT_OK(bide_block_on(loop, bide_try_join_all(tasks, 3, NULL), NULL));
    ck_assert_str_eq(log, "abcabcabc");
    bide_executor_drop(loop);
    bide_mutex_drop(mutex);
}

struct forgetful {
    bide_mutex *mutex;
};

ASYNC(bide_unit, forgetful)
{
    bide_guard guard = {0};
    ASYNC_BEGIN;
    AWAIT(bide_mutex_lock(self->mutex, &guard));
    ASYNC_END;
}

TEST(a_guard_on_the_c_stack_panics)
{
    bide_mutex *mutex = bide_mutex_new();
    ASSERT_PANICS("the guard is on the C stack",
                  bide_error_drop(FINISH(ASYNC_CALL(forgetful, mutex), NULL)));
    bide_mutex_drop(mutex);
}

TEST(a_large_request_holds_up_small_ones_until_it_is_cancelled)
{
    bide_semaphore *semaphore = bide_semaphore_new(4);
    bide_guard guards[4] = {{0}};
    wake_counter counter = {0};
    ASSERT_OK(bide_semaphore_try_acquire(semaphore, 2, &guards[0]));
    BIDE_FUTURE(bide_unit) large = bide_semaphore_acquire(semaphore, 3, &guards[1]);
    BIDE_FUTURE(bide_unit) small[2] = {bide_semaphore_acquire(semaphore, 1, &guards[2]),
                                       bide_semaphore_acquire(semaphore, 1, &guards[3])};
    ASSERT_PENDING(large, NULL);
    ASSERT_PENDING(small[0], &counter);
    ASSERT_PENDING(small[1], &counter);
    ck_assert_uint_eq(bide_semaphore_available(semaphore), 2);

    bide_future_drop(large);
    ck_assert_int_eq(counter.wakes, 2);
    ASSERT_OK(FINISH(bide_try_join_all(small, 2, NULL), NULL));
    ck_assert_uint_eq(bide_semaphore_available(semaphore), 0);
    for (size_t i = 0; i < COUNT_OF(guards); i++)
        bide_guard_release(&guards[i]);
    ck_assert_uint_eq(bide_semaphore_available(semaphore), 4);
    bide_semaphore_drop(semaphore);
}

TEST(a_request_that_can_never_be_met_is_refused)
{
    bide_semaphore *semaphore = bide_semaphore_new(2);
    bide_guard guard = {0};
    ASSERT_ERROR_SAYS(FINISH(bide_semaphore_acquire(semaphore, 3, &guard), NULL), BIDE_ERR_LIMIT,
                      "3 permits");
    ASSERT_ERROR(bide_semaphore_try_acquire(semaphore, 3, &guard), BIDE_ERR_LIMIT);
    ASSERT_ERROR(bide_semaphore_try_acquire(semaphore, 1, NULL), BIDE_ERR_INVALID);
    ASSERT_ERROR(FINISH(bide_mutex_lock(NULL, &guard), NULL), BIDE_ERR_INVALID);
    bide_semaphore_drop(semaphore);

    ck_assert_ptr_null(bide_semaphore_new(0));
    ck_assert_int_eq(errno, EINVAL);
    fail_allocation(1);
    ck_assert_ptr_null(bide_mutex_new());
    ck_assert_int_eq(errno, ENOMEM);
}

TEST(a_request_for_no_permits_only_waits_for_its_turn)
{
    bide_semaphore *semaphore = bide_semaphore_new(1);
    bide_guard guards[3] = {{0}};
    ASSERT_OK(bide_semaphore_try_acquire(semaphore, 1, &guards[0]));
    ASSERT_OK(bide_semaphore_try_acquire(semaphore, 0, &guards[2]));
    bide_guard_release(&guards[2]);
    BIDE_FUTURE(bide_unit) one = bide_semaphore_acquire(semaphore, 1, &guards[1]);
    BIDE_FUTURE(bide_unit) none = bide_semaphore_acquire(semaphore, 0, &guards[2]);
    ASSERT_PENDING(one, NULL);
    ASSERT_PENDING(none, NULL);
    bide_guard_release(&guards[0]);
    ASSERT_OK(FINISH(none, NULL));
    ASSERT_OK(FINISH(one, NULL));
    bide_guard_release(&guards[1]);
    bide_guard_release(&guards[2]);
    ck_assert_uint_eq(bide_semaphore_available(semaphore), 1);
    bide_semaphore_drop(semaphore);
}

TEST(closing_a_semaphore_refuses_even_a_waiter_that_was_chosen)
{
    bide_semaphore *semaphore = bide_semaphore_new(1);
    bide_guard guards[2] = {{0}};
    ASSERT_OK(bide_semaphore_try_acquire(semaphore, 1, &guards[0]));
    BIDE_FUTURE(bide_unit) acquire = bide_semaphore_acquire(semaphore, 1, &guards[1]);
    ASSERT_PENDING(acquire, NULL);
    bide_guard_release(&guards[0]);
    bide_semaphore_close(semaphore);
    ASSERT_ERROR(FINISH(acquire, NULL), BIDE_ERR_CLOSED);
    ck_assert_uint_eq(bide_semaphore_available(semaphore), 1);
    ASSERT_ERROR(bide_semaphore_try_acquire(semaphore, 1, &guards[0]), BIDE_ERR_CLOSED);
    bide_semaphore_drop(semaphore);
}
