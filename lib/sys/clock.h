/* The real monotonic clock, in nanoseconds. */
#ifndef BIDE_SYS_CLOCK_H
#define BIDE_SYS_CLOCK_H

#include "sys/platform.h"

#include <limits.h>
#include <stdint.h>
#include <time.h>

/* As a deadline: no limit. */
#define BIDE__NEVER INT64_MAX
/* As a deadline: do not wait at all. */
#define BIDE__AT_ONCE INT64_MIN

static inline int64_t bide__read_clock(clockid_t which)
{
    struct timespec now;
    clock_gettime(which, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

static inline int64_t bide__real_now(void)
{
    return bide__read_clock(CLOCK_MONOTONIC);
}

/* The same clock as of the kernel's latest tick, a few milliseconds ago. It is cheaper to read. */
static inline int64_t bide__coarse_now(void)
{
#if BIDE__LINUX
    return bide__read_clock(CLOCK_MONOTONIC_COARSE);
#else
    return bide__real_now();
#endif
}

/* A deadline as poll(2) takes it. Rounded up, or its last fraction would be spent spinning. */
static inline int bide__milliseconds_until(int64_t deadline)
{
    if (deadline == BIDE__NEVER)
        return -1;
    int64_t now = bide__real_now();
    if (deadline <= now)
        return 0;
    int64_t milliseconds = (deadline - now - 1) / 1000000 + 1;
    return milliseconds < INT_MAX ? (int)milliseconds : INT_MAX;
}

/* `ns` is not negative. The seconds saturate where time_t has 32 bits. */
static inline struct timespec bide__timespec(int64_t ns)
{
    int64_t seconds = ns / 1000000000;
    return (struct timespec){.tv_sec = (time_t)(seconds < INT32_MAX ? seconds : INT32_MAX),
                             .tv_nsec = (long)(ns % 1000000000)};
}

#endif
