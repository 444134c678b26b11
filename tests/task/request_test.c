/* How the request context follows tasks. */
#include "support/tasks.h"

static void count_release(void *counter)
{
    ++*(atomic_int *)counter;
}

struct whose {
    bide_executor *next; /* where to ask again, or NULL */
    void *answer;
};

ASYNC(void *, whose)
{
    ASYNC_BEGIN;
    ASYNC_YIELD;
    if (!self->next)
        ASYNC_RETURN(bide_request_data(bide_request_current()));
    AWAIT_INTO(self->answer, bide_spawn(self->next, ASYNC_CALL(whose)));
    ASYNC_RETURN(self->answer);
    ASYNC_END;
}

TEST(it_follows_spawns_across_executors_and_ends_with_the_last_task)
{
    bide_executor *loop = bide_loop_new(NULL);
    bide_executor *pool = pool_of(2);
    atomic_int releases[2] = {0};
    BIDE_TASK(void *) tasks[3];
    for (int i = 0; i < 3; i++) {
        bide_request_set(i < 2 ? bide_request_new(&releases[i], count_release) : NULL);
        tasks[i] = bide_spawn(loop, ASYNC_CALL(whose, .next = pool));
    }
    ck_assert_int_eq(releases[0] + releases[1], 0);
    for (int i = 0; i < 3; i++) {
        void *answer = &answer;
        ASSERT_OK(bide_task_join(tasks[i], &answer));
        ck_assert_ptr_eq(answer, i < 2 ? &releases[i] : NULL);
    }
    ck_assert(releases[0] == 1 && releases[1] == 1);
    bide_executor_drop(loop);
    bide_executor_drop(pool);
}

static void set_own_request(probe *self, bide_context *cx)
{
    (void)cx;
    bide_request_set(bide_request_new(self->ctx, count_release));
}

TEST(a_task_that_sets_it_changes_only_its_own)
{
    atomic_int releases = 0;
    probe subject = {.on_poll = set_own_request, .ctx = &releases};
    BIDE_TASK(int) task = bide_spawn(bide_inline_executor(), probe_future(&subject));
    ck_assert_ptr_null(bide_request_current());
    ck_assert_int_eq(releases, 0);
    bide_future_drop(task);
    ck_assert_int_eq(releases, 1);
}

static void note_request(bide_result *result, void *seen)
{
    (void)result;
    *(void **)seen = bide_request_data(bide_request_current());
}

TEST(a_done_callback_has_the_request_of_its_registration)
{
    bide_executor *loop = bide_loop_new(NULL);
    atomic_int releases = 0;
    void *seen = NULL;
    BIDE_TASK(int) task = bide_spawn(loop, bide_never(int));
    bide_request_set(bide_request_new(&releases, count_release));
    ASSERT_OK(bide_task_on_done(task, note_request, &seen));
    bide_request_set(NULL);
    bide_task_detach(task);
    bide_executor_drop(loop);
    ck_assert_ptr_eq(seen, &releases);
    ck_assert_int_eq(releases, 1);
}
