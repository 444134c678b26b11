#include "sys/lock.h"

#include <sched.h>
#include <time.h>

enum { SPINNING_ROUNDS = 5, YIELDING_ROUNDS = 16, FIRST_SPIN = 16, NAP_NS = 50000 };

static void relax(void)
{
#if defined(__x86_64__) || defined(__i386__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("isb");
#else
    __asm__ volatile("");
#endif
}

/* A holder that takes longer than the spins has lost its CPU. Yielding gives it back, unless the
 * holder has a lower priority, which only sleeping helps. */
static void stay_away(unsigned round)
{
    if (round < SPINNING_ROUNDS) {
        for (unsigned i = 0; i < (unsigned)FIRST_SPIN << round; i++)
            relax();
    } else if (round < SPINNING_ROUNDS + YIELDING_ROUNDS) {
        sched_yield();
    } else {
        nanosleep(&(struct timespec){.tv_nsec = NAP_NS}, NULL);
    }
}

void bide__lock_contended(bide__lock *lock)
{
    unsigned round = 0;
    /* Relaxed: the load is only a hint, which spares the holder's cache line a write. */
    do
        stay_away(round++);
    while (atomic_load_explicit(&lock->taken, memory_order_relaxed) || !bide__lock_try(lock));
}
