/* Printing tasks, and timing their polls. */
#ifndef BIDE_TASK_DUMP_H
#define BIDE_TASK_DUMP_H

#include "task/executor.h"

#include <stdio.h>

/* Prints the tasks of an executor on which the caller has a count. `queued` is NULL, or all its
 * queued jobs, which the caller has taken out. Returns how many it printed. */
size_t bide__dump_tasks(bide_executor *executor, const bide__queue *queued, FILE *file);

/* Calls the executor's hook if the current job, which has done its work, took too long since the
 * real time `start`. */
BIDE__COLD void bide__report_if_slow(int64_t start);

/* bide__poll_root on an executor that has a hook for slow polls. */
BIDE__COLD bide_status bide__poll_timed(bide_future *root, bide_context *cx, bide_result *out);

#endif
