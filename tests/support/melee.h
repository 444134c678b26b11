/* Senders, receivers and lock waiters on a pool, cancelled at points that a seed chooses. */
#ifndef BIDE_TESTS_MELEE_H
#define BIDE_TESTS_MELEE_H

#include <stddef.h>
#include <stdint.h>

/* Runs `tasks` tasks on 4 workers. Fails unless every item was received or destroyed exactly once,
 * no permit was lost or made up, and the mutex never had two holders. */
void run_melee(uint64_t seed, size_t tasks);

#endif
