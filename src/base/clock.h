#pragma once

#include <stdint.h>
#include <time.h>

#define NS_PER_MS INT64_C(1000000)
#define NS_PER_SECOND INT64_C(1000000000)

static inline uint64_t clock_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

static inline struct timespec timespec_of(uint64_t ns)
{
    return (struct timespec){(time_t)(ns / NS_PER_SECOND), (long)(ns % NS_PER_SECOND)};
}

/* The coarse clock moves once a jiffy. */
static inline int64_t jiffy_ns(void)
{
    struct timespec step;
    clock_getres(CLOCK_MONOTONIC_COARSE, &step);
    return step.tv_nsec;
}

static inline int64_t jiffies_per_second(void)
{
    return (NS_PER_SECOND + jiffy_ns() / 2) / jiffy_ns();
}
