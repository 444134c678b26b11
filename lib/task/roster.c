#include "task/roster.h"

#include "task/run_state.h"
#include "task/task.h"

static bide__roster_shard *shard_at(bide_executor *executor, const void *member)
{
    /* Tasks on one page share a shard, so that a burst of them stays in the cache. A loop uses only
     * one, so that the order of its dump and its shutdown does not depend on addresses. */
    size_t page = executor->threads == 1 ? 0 : (uintptr_t)member / 4096;
    return &executor->roster.shards[page % BIDE__ROSTER_SHARDS];
}

static bide__roster_shard *shard_of(const bide__task *task)
{
    return shard_at(task->cell.executor, task);
}

void bide__roster_init(bide__roster *roster)
{
    for (size_t i = 0; i < BIDE__ROSTER_SHARDS; i++) {
        pthread_mutex_init(&roster->shards[i].lock, NULL);
        bide__list_init(&roster->shards[i].tasks);
        bide__list_init(&roster->shards[i].guests);
    }
}

void bide__roster_destroy(bide__roster *roster)
{
    for (size_t i = 0; i < BIDE__ROSTER_SHARDS; i++)
        pthread_mutex_destroy(&roster->shards[i].lock);
}

bool bide__roster_add(bide__task *task)
{
    bide__roster_shard *shard = shard_of(task);
    pthread_mutex_lock(&shard->lock);
    bool open = !bide__executor_is_closed(task->cell.executor);
    if (open)
        bide__list_append(&shard->tasks, &task->link);
    pthread_mutex_unlock(&shard->lock);
    return open;
}

void bide__roster_remove(bide__task *task)
{
    bide__roster_shard *shard = shard_of(task);
    pthread_mutex_lock(&shard->lock);
    bide__unlink(&task->link);
    pthread_mutex_unlock(&shard->lock);
}

void bide__roster_add_guest(bide_executor *executor, bide__roster_guest *guest)
{
    bide__roster_shard *shard = shard_at(executor, guest);
    guest->link.next = NULL;
    pthread_mutex_lock(&shard->lock);
    if (!bide__executor_is_closed(executor))
        bide__list_append(&shard->guests, &guest->link);
    pthread_mutex_unlock(&shard->lock);
}

void bide__roster_remove_guest(bide_executor *executor, bide__roster_guest *guest)
{
    bide__roster_shard *shard = shard_at(executor, guest);
    pthread_mutex_lock(&shard->lock);
    if (bide__is_linked(&guest->link))
        bide__unlink(&guest->link);
    pthread_mutex_unlock(&shard->lock);
}

/* Returns whether the shard had a guest to cancel. */
static bool cancel_guest(bide__roster_shard *shard)
{
    bide__roster_guest guest = {0};
    pthread_mutex_lock(&shard->lock);
    BIDE__LIST_EACH (link, &shard->guests) {
        guest = *BIDE__OWNER(link, bide__roster_guest, link);
        if (guest.cell) {
            bide__unlink(link);
            bide__cell_retain(guest.cell, 1);
            break;
        }
    }
    pthread_mutex_unlock(&shard->lock);
    if (!guest.cell)
        return false;
    guest.ops->cancel(guest.cell);
    bide__cell_release(guest.cell);
    return true;
}

bool bide__roster_cancel(bide_executor *executor)
{
    bool any = false;
    for (size_t i = 0; i < BIDE__ROSTER_SHARDS; i++) {
        bide__roster_shard *shard = &executor->roster.shards[i];
        bide__queue parked = {0};
        pthread_mutex_lock(&shard->lock);
        BIDE__LIST_EACH (link, &shard->tasks) {
            bide__task *task = BIDE__OWNER(link, bide__task, link);
            any = true;
            if (bide__run_state_wake(&task->cell.state, 0))
                bide__queue_push(&parked, bide__task_job(task));
        }
        pthread_mutex_unlock(&shard->lock);
        bide__queue_discard(&parked);
    }
    for (size_t i = 0; i < BIDE__ROSTER_SHARDS; i++)
        while (cancel_guest(&executor->roster.shards[i]))
            any = true;
    return any;
}
