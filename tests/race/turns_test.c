/* Whose turn it is, when a loop, a pool and a plain thread share channels, locks and events. */
#include "support/tasks.h"

enum { ITEMS = 60, CHILDREN = 200 };

/* Plain fields, which only bide's mutex guards. */
struct ledger {
    bide_mutex *mutex;
    int entries;
};

struct stage {
    BIDE_RECEIVER(size_t) in;
    BIDE_SENDER(size_t) out;
    struct ledger *ledger;
    size_t item;
    bide_guard guard;
};

/* Passes each item on, one larger. */
ASYNC(bide_unit, stage)
{
    ASYNC_BEGIN;
    for (;;) {
        AWAIT_TRY_INTO(self->item, bide_receive(self->in));
        if (ASYNC_ERROR)
            break;
        AWAIT(bide_mutex_lock(self->ledger->mutex, &self->guard));
        self->ledger->entries++;
        ASYNC_YIELD;
        self->ledger->entries++;
        bide_guard_release(&self->guard);
        AWAIT(bide_send(self->out, self->item + 1));
    }
    ASYNC_FINALLY;
    bide_guard_release(&self->guard);
    bide_receiver_drop(self->in);
    bide_sender_drop(self->out);
    ASYNC_END;
}

struct outsider {
    BIDE_SENDER(size_t) first;
    BIDE_RECEIVER(size_t) last;
    struct ledger *ledger;
    size_t sent, returned_in_order;
};

static bool succeeded(bide_error *error)
{
    bide_error_drop(error);
    return error == NULL;
}

/* A thread with no executor. */
static void *feed_and_drain(void *data)
{
    struct outsider *self = data;
    for (size_t item; self->returned_in_order < ITEMS; sched_yield()) {
        bide_guard guard = {0};
        if (self->sent < ITEMS && succeeded(bide_try_send(self->first, self->sent))) {
            self->sent++;
            if (succeeded(bide_get(bide_mutex_lock(self->ledger->mutex, &guard), NULL)))
                self->ledger->entries++;
            bide_guard_release(&guard);
        }
        if (succeeded(bide_try_receive(self->last, &item))) {
            if (item != self->returned_in_order + 2)
                break;
            self->returned_in_order++;
        }
    }
    bide_sender_drop(self->first);
    bide_receiver_drop(self->last);
    return NULL;
}

TEST(items_go_from_a_thread_through_a_loop_and_a_pool_and_back)
{
    struct ledger ledger = {.mutex = bide_mutex_new()};
    struct outsider outsider = {.ledger = &ledger};
    struct stage early;
    struct stage late;
    ASSERT_OK(bide_channel_new(2, &outsider.first, &early.in));
    ASSERT_OK(bide_channel_new(1, &early.out, &late.in));
    ASSERT_OK(bide_channel_new(2, &late.out, &outsider.last));
    bide_executor *loop = bide_loop_new(NULL);
    bide_executor *pool = pool_of(2);
    pthread_t thread = start_thread(feed_and_drain, &outsider);
    BIDE_TASK(bide_unit) task =
        bide_spawn(pool, ASYNC_CALL(stage, .in = late.in, .out = late.out, .ledger = &ledger));
    bide_error *error = bide_block_on(
        loop,
        bide_join(ASYNC_CALL(stage, .in = early.in, .out = early.out, .ledger = &ledger), task),
        NULL);
    pthread_join(thread, NULL);
    ASSERT_OK(error);
    ck_assert_uint_eq(outsider.returned_in_order, ITEMS);
    ck_assert_int_eq(ledger.entries, ITEMS + 2 * ITEMS + 2 * ITEMS);
    bide_executor_drop(pool);
    bide_executor_drop(loop);
    bide_mutex_drop(ledger.mutex);
}

struct pair {
    BIDE_SENDER(int) senders[2];
    BIDE_RECEIVER(int) receivers[2];
    int next[2], misplaced;
};

static void *fill_both(void *data)
{
    struct pair *pair = data;
    for (int i = 0; i < ITEMS; i++) {
        bide_error_drop(bide_try_send(pair->senders[i % 2], i));
        bide_error_drop(bide_try_send(pair->senders[1 - i % 2], i));
        sched_yield();
    }
    return NULL;
}

struct chooser {
    struct pair *pair;
    int left, item;
    size_t winner;
};

ASYNC(bide_unit, chooser)
{
    struct pair *pair = self->pair;

    ASYNC_BEGIN;
    for (; self->left > 0; self->left--) {
        AWAIT_INTO(self->winner,
                   bide_select_fair(bide_into(&self->item, bide_receive(pair->receivers[0])),
                                    bide_into(&self->item, bide_receive(pair->receivers[1]))));
        pair->misplaced += self->item != pair->next[self->winner]++;
    }
    ASYNC_END;
}

TEST_EACH(a_select_over_two_channels_that_another_thread_fills_gets_each_item_once, ON_BOTH)
{
    struct pair pair = {0};
    for (int i = 0; i < 2; i++)
        ASSERT_OK(bide_channel_new(BIDE_UNBOUNDED, &pair.senders[i], &pair.receivers[i]));
    bide_executor *executor = loop_or_pool(_i);
    pthread_t thread = start_thread(fill_both, &pair);
    bide_error *error =
        bide_block_on(executor, ASYNC_CALL(chooser, .pair = &pair, .left = 2 * ITEMS), NULL);
    pthread_join(thread, NULL);
    ASSERT_OK(error);
    ck_assert(pair.misplaced == 0 && pair.next[0] == ITEMS && pair.next[1] == ITEMS);
    for (int i = 0; i < 2; i++) {
        bide_sender_drop(pair.senders[i]);
        bide_receiver_drop(pair.receivers[i]);
    }
    bide_executor_drop(executor);
}

struct line {
    bide_mutex *mutex;
    int order[ITEMS];
    size_t served;
};

struct relocker {
    struct line *line;
    BIDE_FUTURE(bide_unit) lock;
    bide_guard *guard;
    int id, left;
};

/* Queues for its next turn before it unlocks, so that the order does not depend on timing. */
ASYNC(bide_unit, relocker)
{
    ASYNC_BEGIN;
    while (self->left-- > 0) {
        AWAIT(bide_move(self->lock));
        self->line->order[self->line->served++] = self->id;
        {
            bide_guard held = bide_guard_take(self->guard);
            bide_result nothing = bide_result_discard();
            self->lock = bide_mutex_lock(self->line->mutex, self->guard);
            if (bide_poll(self->lock, cx, &nothing) == BIDE_READY)
                bide_panic("the mutex has two holders");
            bide_guard_release(&held);
        }
    }
    ASYNC_FINALLY;
    bide_future_drop(self->lock);
    ASYNC_END;
}

TEST(tasks_on_a_pool_that_relock_at_once_take_turns)
{
    enum { TASKS = 3 };
    struct line line = {.mutex = bide_mutex_new()};
    bide_guard guards[TASKS + 1] = {{0}};
    BIDE_TASK(bide_unit) tasks[TASKS];
    bide_executor *pool = pool_of(TASKS);
    ASSERT_OK(bide_mutex_try_lock(line.mutex, &guards[TASKS]));
    for (int id = 0; id < TASKS; id++) {
        BIDE_FUTURE(bide_unit) lock = bide_mutex_lock(line.mutex, &guards[id]);
        ASSERT_PENDING(lock, NULL);
        tasks[id] =
            bide_spawn(pool, ASYNC_CALL(relocker, .line = &line, .lock = lock, .guard = &guards[id],
                                        .id = id, .left = ITEMS / TASKS));
    }
    bide_guard_release(&guards[TASKS]);
    ASSERT_OK(bide_block_on(pool, bide_try_join_all(tasks, TASKS, NULL), NULL));
    for (int i = 0; i < ITEMS; i++)
        ck_assert_int_eq(line.order[i], i % TASKS);
    bide_executor_drop(pool);
    bide_mutex_drop(line.mutex);
}

struct counted {
    bide_event *event;
    int *polls;
};

ASYNC(bide_unit, counted)
{
    ++*self->polls; /* above ASYNC_BEGIN, so on every poll */

    ASYNC_BEGIN;
    AWAIT(bide_event_wait(self->event));
    ASYNC_END;
}

static void *set_one_at_a_time(void *data)
{
    bide_event **events = data;
    for (size_t i = 0; i < CHILDREN; i++) {
        bide_event_set(events[i * 7 % CHILDREN]);
        sched_yield();
    }
    return NULL;
}

TEST(children_that_another_thread_finishes_are_polled_twice_each)
{
    bide_event *events[CHILDREN];
    BIDE_FUTURE(bide_unit) children[CHILDREN];
    int polls = 0;
    for (size_t i = 0; i < CHILDREN; i++) {
        events[i] = bide_event_new();
        children[i] = ASYNC_CALL(counted, .event = events[i], .polls = &polls);
    }
    BIDE_FUTURE(bide_unit) join = bide_try_join_all(children, CHILDREN, NULL);
    ASSERT_PENDING(join, NULL);
    bide_executor *pool = pool_of(2);
    pthread_t thread = start_thread(set_one_at_a_time, events);
    bide_error *error = bide_block_on(pool, join, NULL);
    pthread_join(thread, NULL);
    ASSERT_OK(error);
    ck_assert_int_eq(polls, CHILDREN + CHILDREN);
    for (size_t i = 0; i < CHILDREN; i++)
        bide_event_drop(events[i]);
    bide_executor_drop(pool);
}
