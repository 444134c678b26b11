/* The landing of an isolated panic. */
#ifndef BIDE_CORE_PANIC_H
#define BIDE_CORE_PANIC_H

/* Calls `run(argument)`. If a job panics in it, ends that job and calls `run(argument)` again, so
 * `run` must keep its progress outside its own C frame. */
void bide__run_isolated(void (*run)(void *argument), void *argument);

#endif
