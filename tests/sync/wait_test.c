/* What every kind of waiting has in common: wakers, order, and passing a turn on. */
#include "support/token.h"

enum kind {
    SEND,
    RECEIVE,
    MUTEX,
    SEMAPHORE,
    GROUP_NEXT,
    QUEUEING_KINDS,
    EVENT = QUEUEING_KINDS,
    GROUP_WAIT,
    KINDS
};
enum { WAITERS = 3 };

/* One of each, none of them available. */
struct scene {
    enum kind kind;
    BIDE_SENDER(int) sender;
    BIDE_RECEIVER(int) receiver;
    bide_mutex *mutex;
    bide_semaphore *semaphore;
    bide_event *event;
    BIDE_GROUP(bide_unit) group;
    bide_event *gates[WAITERS]; /* each ends one child of the group */
    size_t opened;
    bide_guard guard; /* whoever has the mutex or the permits fills this */
};

static void set_up(struct scene *scene, int kind)
{
    *scene = (struct scene){.kind = (enum kind)kind,
                            .mutex = bide_mutex_new(),
                            .semaphore = bide_semaphore_new(2),
                            .event = bide_event_new(),
                            .group = bide_group_new(bide_unit, NULL)};
    ASSERT_OK(bide_channel_new(1, &scene->sender, &scene->receiver));
    if (kind == SEND)
        ASSERT_OK(bide_try_send(scene->sender, 0));
    if (kind == MUTEX)
        ASSERT_OK(bide_mutex_try_lock(scene->mutex, &scene->guard));
    if (kind == SEMAPHORE)
        ASSERT_OK(bide_semaphore_try_acquire(scene->semaphore, 2, &scene->guard));
    for (size_t i = 0; i < WAITERS; i++) {
        scene->gates[i] = bide_event_new();
        ASSERT_OK(bide_group_spawn(scene->group, bide_inline_executor(),
                                   bide_event_wait(scene->gates[i])));
    }
}

static void tear_down(struct scene *scene)
{
    bide_guard_release(&scene->guard);
    bide_sender_drop(scene->sender);
    bide_receiver_drop(scene->receiver);
    bide_mutex_drop(scene->mutex);
    bide_semaphore_drop(scene->semaphore);
    bide_event_drop(scene->event);
    bide_group_drop(scene->group);
    for (size_t i = 0; i < WAITERS; i++)
        bide_event_drop(scene->gates[i]);
}

struct waiter {
    BIDE_FUTURE(bide_unit) future;
    wake_counter counter;
    bide_guard guard;
};

static BIDE_FUTURE(bide_unit) operation(struct scene *scene, bide_guard *guard)
{
    switch (scene->kind) {
    case SEND:
        return bide_send(scene->sender, 1);
    case RECEIVE:
        return bide_into(NULL, bide_receive(scene->receiver));
    case MUTEX:
        return bide_mutex_lock(scene->mutex, guard);
    case SEMAPHORE:
        return bide_semaphore_acquire(scene->semaphore, 2, guard);
    case GROUP_NEXT:
        return bide_group_next(scene->group);
    case EVENT:
        return bide_event_wait(scene->event);
    default:
        return bide_group_wait(scene->group);
    }
}

static void queue_up(struct scene *scene, struct waiter *waiter)
{
    *waiter = (struct waiter){.future = operation(scene, &waiter->guard)};
    ASSERT_PENDING(waiter->future, &waiter->counter);
}

/* Makes room for one waiter of a kind that queues, or for all of another. */
static void let_in(struct scene *scene)
{
    int item;
    if (scene->kind == SEND)
        ASSERT_OK(bide_try_receive(scene->receiver, &item));
    if (scene->kind == RECEIVE)
        ASSERT_OK(bide_try_send(scene->sender, 1));
    bide_guard_release(&scene->guard);
    bide_event_set(scene->event);
    do
        bide_event_set(scene->gates[scene->opened++]);
    while (scene->kind == GROUP_WAIT && scene->opened < WAITERS);
}

static void go_in(struct scene *scene, struct waiter *waiter)
{
    ck_assert_int_eq(waiter->counter.wakes, 1);
    ASSERT_OK(FINISH(waiter->future, NULL));
    ck_assert_int_eq(waiter->counter.clones, 0);
    scene->guard = bide_guard_take(&waiter->guard);
}

static bide_error *try_to_overtake(struct scene *scene)
{
    int item;
    switch (scene->kind) {
    case SEND:
        return bide_try_send(scene->sender, 1);
    case RECEIVE:
        return bide_try_receive(scene->receiver, &item);
    case MUTEX:
        return bide_mutex_try_lock(scene->mutex, &scene->guard);
    case SEMAPHORE:
        return bide_semaphore_try_acquire(scene->semaphore, 1, &scene->guard);
    default:
        return bide_group_try_next(scene->group, NULL);
    }
}

TEST_EACH(only_the_waker_of_the_latest_poll_is_woken, KINDS)
{
    struct scene scene;
    set_up(&scene, _i);
    wake_counter earlier = {0};
    struct waiter waiter = {.future = operation(&scene, &waiter.guard)};
    ASSERT_PENDING(waiter.future, &earlier);
    ASSERT_PENDING(waiter.future, &waiter.counter);
    ASSERT_PENDING(waiter.future, &waiter.counter);
    let_in(&scene);
    go_in(&scene, &waiter);
    ck_assert(earlier.wakes == 0 && earlier.clones == 0);
    tear_down(&scene);
}

TEST_EACH(a_cancelled_waiter_releases_its_waker_and_is_not_woken, KINDS)
{
    struct scene scene;
    struct waiter cancelled;
    struct waiter next;
    set_up(&scene, _i);
    queue_up(&scene, &cancelled);
    queue_up(&scene, &next);
    bide_future_drop(cancelled.future);
    ck_assert_int_eq(next.counter.wakes, 0);
    let_in(&scene);
    go_in(&scene, &next);
    ck_assert(cancelled.counter.wakes == 0 && cancelled.counter.clones == 0);
    tear_down(&scene);
}

TEST_EACH(the_chosen_waiter_dropped_unpolled_passes_its_turn_on, QUEUEING_KINDS)
{
    struct scene scene;
    struct waiter chosen;
    struct waiter next;
    set_up(&scene, _i);
    queue_up(&scene, &chosen);
    queue_up(&scene, &next);
    let_in(&scene);
    ck_assert(chosen.counter.wakes == 1 && next.counter.wakes == 0);
    bide_future_drop(chosen.future);
    ck_assert(!bide_guard_is_held(&chosen.guard));
    go_in(&scene, &next);
    tear_down(&scene);
}

TEST_EACH(waiters_go_in_the_order_they_came_and_nobody_overtakes, QUEUEING_KINDS)
{
    struct scene scene;
    struct waiter waiters[WAITERS];
    set_up(&scene, _i);
    for (size_t i = 0; i < WAITERS; i++)
        queue_up(&scene, &waiters[i]);
    for (size_t i = 0; i < WAITERS; i++) {
        let_in(&scene);
        ASSERT_ERROR(try_to_overtake(&scene), BIDE_ERR_WOULD_BLOCK);
        for (size_t later = WAITERS - 1; later > i; later--)
            ASSERT_PENDING(waiters[later].future, &waiters[later].counter);
        go_in(&scene, &waiters[i]);
    }
    tear_down(&scene);
}

TEST_EACH(an_attempt_that_lost_a_select_does_not_hold_up_the_next, QUEUEING_KINDS)
{
    struct scene scene;
    bide_guard guard = {0};
    set_up(&scene, _i);
    BIDE_FUTURE(size_t) select =
        bide_select(bide_event_wait(scene.event), operation(&scene, &guard));
    ASSERT_PENDING(select, NULL);
    let_in(&scene);
    size_t winner = 9;
    ASSERT_OK(FINISH(select, &winner));
    ck_assert_uint_eq(winner, 0);
    ASSERT_OK(FINISH(operation(&scene, &guard), NULL));
    bide_guard_release(&guard);
    tear_down(&scene);
}

TEST_EACH(dropping_the_object_ends_its_waiters, KINDS)
{
    struct scene scene;
    struct waiter waiter;
    set_up(&scene, _i);
    queue_up(&scene, &waiter);
    bide_guard held = bide_guard_take(&scene.guard);
    tear_down(&scene);
    ck_assert_int_eq(waiter.counter.wakes, 1);
    if (_i == GROUP_WAIT)
        ASSERT_OK(FINISH(waiter.future, NULL));
    else
        ASSERT_ERROR(FINISH(waiter.future, NULL), BIDE_ERR_CLOSED);
    bide_guard_release(&held);
}

TEST_EACH(a_waiter_ends_with_its_executor, KINDS)
{
    struct scene scene;
    bide_guard guard = {0};
    set_up(&scene, _i);
    bide_executor *loop = bide_loop_new(&(bide_loop_options){.virtual_time = true});
    BIDE_TASK(bide_unit) task = bide_spawn(loop, operation(&scene, &guard));
    ASSERT_ERROR(bide_task_wait_for(task, BIDE_SEC(1)), BIDE_ERR_ELAPSED);
    bide_executor_drop(loop);
    let_in(&scene);
    ASSERT_ERROR(bide_task_join(task, NULL), BIDE_ERR_SHUTDOWN);
    ASSERT_OK(FINISH(operation(&scene, &guard), NULL));
    bide_guard_release(&guard);
    tear_down(&scene);
}

TEST_EACH(a_waiter_says_what_it_waits_for, KINDS)
{
    static const char *const descriptions[KINDS] = {
        "send to channel",        "receive from channel",   "lock mutex",
        "acquire 2 of semaphore", "the next task of group", "wait for event",
        "all tasks of group"};
    struct scene scene;
    struct waiter waiter;
    set_up(&scene, _i);
    queue_up(&scene, &waiter);
    ASSERT_DESCRIBED(waiter.future, descriptions[_i]);
    bide_future_drop(waiter.future);
    tear_down(&scene);
}

TEST_EACH(without_memory_a_wait_fails_and_changes_nothing, KINDS)
{
    struct scene scene;
    struct waiter waiter = {0};
    set_up(&scene, _i);
    fail_allocation(1);
    ASSERT_ERROR(FINISH(operation(&scene, &waiter.guard), NULL), BIDE_ERR_NO_MEMORY);
    queue_up(&scene, &waiter);
    let_in(&scene);
    go_in(&scene, &waiter);
    tear_down(&scene);
}
