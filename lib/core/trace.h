/* Printing a future and its children. */
#ifndef BIDE_CORE_TRACE_H
#define BIDE_CORE_TRACE_H

#include <bide/poll.h>

#include <stdio.h>

/* Prints one indented line for each future. No other thread may be polling it. */
void bide__trace_print(FILE *file, const bide_future *root);

#endif
