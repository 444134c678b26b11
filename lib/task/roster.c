#include "task/roster.h"

#include "task/run_state.h"
#include "task/task.h"

static bide__roster_shard *shard_of(const bide__task *task)
{
    /* Tasks on one page share a shard, so that a burst of them stays in the cache. A loop uses only
     * one, so that the order of its dump and its shutdown does not depend on addresses. */
    bide_executor *executor = task->cell.executor;
    size_t page = executor->threads == 1 ? 0 : (uintptr_t)task / 4096;
    return &executor->roster.shards[page % BIDE__ROSTER_SHARDS];
}

void bide__roster_init(bide__roster *roster)
{
    for (size_t i = 0; i < BIDE__ROSTER_SHARDS; i++) {
        pthread_mutex_init(&roster->shards[i].lock, NULL);
        bide__list_init(&roster->shards[i].tasks);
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
    return any;
}
