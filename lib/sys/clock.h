/* The real monotonic clock, in nanoseconds. */
#ifndef BIDE_SYS_CLOCK_H
#define BIDE_SYS_CLOCK_H

#include <stdint.h>
#include <time.h>

/* As a deadline: no limit. */
#define BIDE__NEVER INT64_MAX
/* As a deadline: do not wait at all. */
#define BIDE__AT_ONCE INT64_MIN

static inline int64_t bide__real_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

/* `ns` is not negative. The seconds saturate where time_t has 32 bits. */
static inline struct timespec bide__timespec(int64_t ns)
{
    int64_t seconds = ns / 1000000000;
    return (struct timespec){.tv_sec = (time_t)(seconds < INT32_MAX ? seconds : INT32_MAX),
                             .tv_nsec = (long)(ns % 1000000000)};
}

#endif
