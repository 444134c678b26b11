/* What the suites of this folder share. */
#ifndef BIDE_TESTS_DEBUG_CAPTURE_H
#define BIDE_TESTS_DEBUG_CAPTURE_H

#include "support/executors.h"
#include "support/process.h"

/* The executor's dump, which lasts until the next call. */
const char *dump_of(bide_executor *executor);

/* How often `part` occurs in `text`. */
int occurrences(const char *text, const char *part);

/* Runs a loop with virtual time until all its tasks wait. */
void settle(bide_executor *loop);

#endif
