/* Two threads that take strict turns, in a way that orders nothing for ThreadSanitizer. Whatever
 * order it sees between them is then the library's own. */
#ifndef BIDE_TESTS_ORDERING_STAGE_H
#define BIDE_TESTS_ORDERING_STAGE_H

#include <bide/bide.h>

/* An executor in whose scope both threads are, like the workers of a pool. */
extern bide_executor *stage;

/* Runs the one job that is queued on it. */
void run_job(void);

/* Has the other thread call `step`, and waits until it has. */
void elsewhere(void (*step)(void));

/* Lets the other thread see all that this one has done so far. */
void share_setting(void);

/* Ends the program with a failure, unless the condition holds. */
#define REQUIRE(condition) ((condition) ? (void)0 : bide_panic("failed: %s", #condition))

/* In a scene both threads touch the same plain memory, with only the library's atomics between.
 * Each list ends with a NULL name. */
extern const struct scene {
    const char *name;
    void (*play)(void);
} task_scenes[], promise_scenes[];

#define SCENE(name) #name, name

#endif
