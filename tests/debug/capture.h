/* What the suites of this folder share. */
#ifndef BIDE_TESTS_DEBUG_CAPTURE_H
#define BIDE_TESTS_DEBUG_CAPTURE_H

#include "support/test.h"

/* The executor's dump, which lasts until the next call. */
const char *dump_of(bide_executor *executor);

/* Between these two, stderr goes to the text that the second returns. It lasts as a dump does. */
void capture_stderr(void);
const char *captured_stderr(void);

/* How often `part` occurs in `text`. */
int occurrences(const char *text, const char *part);

/* Runs a loop with virtual time until all its tasks wait. */
void settle(bide_executor *loop);

#endif
