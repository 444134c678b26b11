#include "faults/ledger.h"

#include <time.h>

enum { MAX_TOKENS = 256 };

static struct {
    char name[256];
    size_t blocks, descriptors;
    atomic_size_t issued;
    atomic_int tokens[MAX_TOKENS];
} ledger;

bide_duration patience = {INT64_C(15000000000)};

void ledger_open(const char *name)
{
    (void)snprintf(ledger.name, sizeof ledger.name, "%s", name);
    /* Check reports a crash as coming after its latest mark. */
    _mark_point(ledger.name, 0);
    while (ledger.issued > 0)
        ledger.tokens[--ledger.issued] = 0;
    ledger.blocks = live_blocks();
    ledger.descriptors = open_descriptors();
}

const char *ledger_name(void)
{
    return ledger.name;
}

token new_token(void)
{
    size_t index = atomic_fetch_add_explicit(&ledger.issued, 1, memory_order_relaxed);
    EXPECT(index < MAX_TOKENS);
    return &ledger.tokens[index];
}

void spend(token *held)
{
    if (*held)
        destroy_token(bide_move(*held));
}

bool be_patient(bide_instant start)
{
    /* Not sched_yield, which on a busy machine gives a whole time slice away. */
    nanosleep(&(struct timespec){.tv_nsec = 1000}, NULL);

    /* The time may have passed while this thread was held up, so it gets some turns beyond it. */
    static _Thread_local int turns_overdue;
    turns_overdue = bide_instant_since(bide_now(), start).ns < patience.ns ? 0 : turns_overdue + 1;
    return turns_overdue < 100;
}

void ledger_close(void)
{
    bide_instant start = bide_now();
    while (live_blocks() != ledger.blocks)
        if (!be_patient(start))
            ck_abort_msg("%s: leaked %td blocks", ledger.name,
                         (ptrdiff_t)(live_blocks() - ledger.blocks));
    while (open_descriptors() != ledger.descriptors)
        if (!be_patient(start))
            ck_abort_msg("%s: leaked a descriptor", ledger.name);
    for (size_t i = 0; i < ledger.issued; i++)
        while (ledger.tokens[i] != 1)
            if (ledger.tokens[i] > 1 || !be_patient(start))
                ck_abort_msg("%s: token %zu was destroyed %d times", ledger.name, i + 1,
                             ledger.tokens[i]);
}
