/* What bide_gdb.py reads. A release build has no types for it, so the layout is spelt out here. */
#include "task/debugger.h"

#include "task/name.h"
#include "task/task.h"

#include <bide/detail/frame.h>

enum { LISTED_EXECUTORS = 256 };

struct fact {
    const char *name;
    uintptr_t value;
    uintptr_t size; /* of a member whose offset `value` is */
};

#define OFFSET(type, member) #type "." #member, offsetof(type, member), sizeof((type *)0)->member
#define SIZE(type) #type, sizeof(type), 0
#define VALUE(name) #name, (uintptr_t)(name), 0

static const struct fact facts[] = {{VALUE(LISTED_EXECUTORS)},
                                    {VALUE(BIDE__ROSTER_SHARDS)},
                                    {VALUE(BIDE__RUN_MASK)},
                                    {VALUE(BIDE__IDLE)},
                                    {VALUE(BIDE__SCHEDULED)},
                                    {OFFSET(bide__counters, of[BIDE__SPAWNED])},
                                    {OFFSET(bide__counters, of[BIDE__FINISHED])},
                                    {VALUE(BIDE__FRAME_STARTED)},
                                    {VALUE(BIDE_MAX_DEPTH)},
                                    {VALUE(bide_detail_frame_describe)},
                                    {VALUE(bide__cell_poll)},
                                    {VALUE(&bide__named_vtable)},
                                    {SIZE(bide__counters)},
                                    {SIZE(bide__roster_shard)},
                                    {SIZE(bide_future_vtable)},
                                    {SIZE(bide__parent_vtable)},
                                    {OFFSET(bide__link, next)},
                                    {OFFSET(bide_future, bide__vtable)},
                                    {OFFSET(bide_future_vtable, vtable_size)},
                                    {OFFSET(bide_executor, ops)},
                                    {OFFSET(bide_executor, counters)},
                                    {OFFSET(bide_executor, threads)},
                                    {OFFSET(bide_executor, shared)},
                                    {OFFSET(bide_executor, roster.shards[0].tasks)},
                                    {OFFSET(bide_executor, roster.shards[0].guests)},
                                    {OFFSET(bide__roster_guest, link)},
                                    {OFFSET(bide__roster_guest, cell)},
                                    {OFFSET(bide__roster_guest, ops)},
                                    {OFFSET(bide__guest_ops, source)},
                                    {OFFSET(bide__executor_ops, claim)},
                                    {OFFSET(bide__scope, job)},
                                    {OFFSET(bide__scope, root)},
                                    {OFFSET(bide__scope, executor)},
                                    {OFFSET(bide__scope, outer)},
                                    {OFFSET(bide__task, link)},
                                    {OFFSET(bide__task, cell.state)},
                                    {OFFSET(bide__task, cell.executor)},
                                    {OFFSET(bide__task, cell.future)},
                                    {OFFSET(bide__named, child)},
                                    {OFFSET(bide__named, name[0])},
                                    {OFFSET(bide_future_vtable, size)},
                                    {OFFSET(bide_future_vtable, poll)},
                                    {OFFSET(bide_future_vtable, describe)},
                                    {OFFSET(bide__parent_vtable, child)},
                                    {OFFSET(bide__parent_vtable, otherwise)},
                                    {OFFSET(bide__parent_vtable, stride)},
                                    {OFFSET(bide__parent_vtable, count)},
                                    {OFFSET(bide__parent_vtable, count_size)},
                                    {OFFSET(bide__frame, child)},
                                    {OFFSET(bide__frame, line)},
                                    {OFFSET(bide__frame, flags)},
                                    {OFFSET(bide__coroutine, name)},
                                    {OFFSET(bide__coroutine, file)},
                                    {OFFSET(bide__coroutine, future)},
                                    {NULL, 0, 0}};

/* Exported, so that it is found in a stripped library too. It has no lock that a fork could catch
 * held. The addresses are inverted, or a leak checker would take them for references. */
__attribute__((__used__)) struct bide__debugger {
    const struct fact *facts;
    _Atomic uintptr_t executors[LISTED_EXECUTORS];
} bide_detail_debugger = {.facts = facts};

static void replace_entry(uintptr_t before, uintptr_t after)
{
    /* Relaxed: only a debugger follows an entry, and it stops the process first. */
    for (size_t i = 0; i < LISTED_EXECUTORS; i++) {
        _Atomic uintptr_t *entry = &bide_detail_debugger.executors[i];
        uintptr_t found = atomic_load_explicit(entry, memory_order_relaxed);
        if (found == before &&
            atomic_compare_exchange_strong_explicit(entry, &found, after, memory_order_relaxed,
                                                    memory_order_relaxed))
            return;
    }
}

void bide__debugger_list(bide_executor *executor)
{
    replace_entry(0, ~(uintptr_t)executor);
}

void bide__debugger_unlist(bide_executor *executor)
{
    replace_entry(~(uintptr_t)executor, 0);
}
