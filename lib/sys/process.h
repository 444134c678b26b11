/* Learning of a child process's end without a signal. */
#ifndef BIDE_SYS_PROCESS_H
#define BIDE_SYS_PROCESS_H

#include "sys/platform.h"

#include <sys/types.h>

#if BIDE__LINUX
#include <sys/syscall.h>
#include <unistd.h>
#endif

/* A close-on-exec descriptor that is readable once `child` has ended, or -1 if none can be had. */
static inline int bide__process_descriptor(pid_t child)
{
#if BIDE__LINUX && defined(SYS_pidfd_open)
    return (int)syscall(SYS_pidfd_open, child, 0);
#else
    (void)child;
    return -1;
#endif
}

#endif
