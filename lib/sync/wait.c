#include "sync/wait.h"

void bide__monitor_init(bide__monitor *monitor, size_t holders,
                        void (*destroy)(bide__monitor *monitor))
{
    bide__lock_init(&monitor->lock);
    monitor->holders = holders;
    monitor->first_wake = bide_waker_noop();
    bide__list_init(&monitor->more_wakes);
    monitor->destroy = destroy;
}

void bide__wait_list_init(bide__wait_list *list, size_t permits)
{
    bide__list_init(&list->waiters);
    list->permits = permits;
    list->verdict = BIDE__UNDECIDED;
}

/* Wakes one waiter at a time, each outside the lock. The rest wait in a list on this stack, so that
 * no other unlock takes them on. One that is polled or dropped meanwhile unlinks itself. */
static void wake_many(bide__monitor *monitor)
{
    bide__link rest;
    bide__list_init(&rest);
    bide__list_splice(&rest, &monitor->more_wakes);

    monitor->holders++;
    bide__cleanup_begin();
    bide_waker waker = bide_waker_take(&monitor->first_wake);
    for (;;) {
        bide__lock_release(&monitor->lock);
        bide_waker_wake(waker);
        bide__lock_acquire(&monitor->lock);
        bide__link *next = bide__list_pop(&rest);
        if (!next)
            break;
        waker = bide_waker_take(&BIDE__OWNER(next, bide__waiter, link)->waker);
    }
    bide__cleanup_end();
    monitor->holders--;
}

void bide__monitor_unlock_slowly(bide__monitor *monitor)
{
    if (monitor->first_wake.vtable)
        wake_many(monitor);
    bool unheld = monitor->holders == 0;
    bide__lock_release(&monitor->lock);
    if (unheld) {
        bide__lock_retire(&monitor->lock);
        monitor->destroy(monitor);
    }
}

void bide__monitor_retain(bide__monitor *monitor)
{
    bide__monitor_lock(monitor);
    monitor->holders++;
    bide__monitor_unlock(monitor);
}

void bide__monitor_release(bide__monitor *monitor)
{
    bide__monitor_lock(monitor);
    monitor->holders--;
    bide__monitor_unlock(monitor);
}

void bide__settle(bide__monitor *monitor, bide__wait_list *list, bide__verdict verdict)
{
    list->verdict = verdict;
    while (verdict != BIDE__UNDECIDED && !bide__list_is_empty(&list->waiters))
        bide__serve(monitor, BIDE__OWNER(list->waiters.next, bide__waiter, link), verdict);
}

/* If the waiter is served while it has no waker, the caller finds its verdict. */
void bide__waiter_renew(bide__monitor *monitor, bide__waiter *waiter, bide_waker waker)
{
    bide_waker stale = bide_waker_take(&waiter->waker);
    bide__monitor_unlock(monitor);
    bide_waker_drop(stale);
    bide_waker fresh = bide_waker_clone(waker);
    bide__monitor_lock(monitor);
    waiter->waker = fresh;
}

void bide__waiter_cancel(bide__monitor *monitor, bide__wait_list *list, bide__waiter *waiter)
{
    bide__monitor_lock(monitor);
    bide__waiter_leave(monitor, waiter);
    /* Even with no permits to pass on, a smaller request behind this one may now be met. */
    bide__give(monitor, list, waiter->verdict == BIDE__GRANTED ? waiter->permits : 0);
    bide__monitor_unlock(monitor);
}
