/* Lets bide_gdb.py find the executors of a process. */
#ifndef BIDE_TASK_DEBUGGER_H
#define BIDE_TASK_DEBUGGER_H

#include <bide/executor.h>

/* Any thread. An executor that finds the list full is left out of it. */
void bide__debugger_list(bide_executor *executor);
void bide__debugger_unlist(bide_executor *executor);

#endif
