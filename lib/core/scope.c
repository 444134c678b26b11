#include "core/scope.h"

#include <bide/panic.h>

_Thread_local bide__scope bide__here;
const bide__scope bide__fresh_scope = {.budget = BIDE__BUDGET};

bool bide_budget_spend(bide_context *cx)
{
    return bide__budget_spend(cx);
}

/* Never inlined: its own frame is the lower bound. */
__attribute__((__noinline__)) void bide__refuse_stack(const void *pointer, const char *what,
                                                      bide_future *input)
{
    uintptr_t address = (uintptr_t)pointer;
    if (address >= bide__here.stack_top || address < BIDE__STACK_HERE())
        return;
    bide_detail_drop(input);
    bide_panic("%s is on the C stack, which does not survive an await: "
               "make it a field of the coroutine's struct",
               what);
}

static _Thread_local uint64_t random_state;

uint32_t bide__random(void)
{
    return bide__random_from(&random_state);
}

void bide__random_restart(uint64_t state)
{
    random_state = state;
}
