/* A task's waker. Used during the task's own poll, it touches only the thread's scope: the poll
 * adds the wake and the counts to the state when it ends. */
#include "task/run_state.h"
#include "task/task.h"

static void *clone_waker(void *data)
{
    bide__task *task = data;
    if (task != bide__here.job) {
        bide__cell_retain(&task->cell, 1);
    } else if (++bide__here.waker_counts == BIDE__MAX_UNRECORDED) {
        bide__here.waker_counts = 0;
        bide__cell_retain(&task->cell, BIDE__MAX_UNRECORDED);
    }
    return task;
}

static void drop_waker(void *data)
{
    bide__task *task = data;
    if (task != bide__here.job)
        bide__cell_release(&task->cell);
    else
        bide__here.waker_counts--;
}

static void wake_by_ref(void *data)
{
    bide__task *task = data;
    if (BIDE__LIKELY(task == bide__here.job))
        bide__here.woke_itself = true;
    else if (bide__run_state_wake(&task->cell.state, 0))
        bide__task_schedule(task);
}

static void wake_and_drop(void *data)
{
    bide__task *task = data;
    if (task == bide__here.job) {
        bide__here.woke_itself = true;
        bide__here.waker_counts--;
        return;
    }
    uint32_t before = bide__run_state_wake_and_release(&task->cell.state);
    if (bide__run_state_must_queue(before))
        bide__task_schedule(task);
    else if (bide__state_is_dead(before - BIDE__REF))
        bide__cell_free(&task->cell);
}

const bide_waker_vtable bide__task_waker = {clone_waker, wake_and_drop, wake_by_ref, drop_waker};
