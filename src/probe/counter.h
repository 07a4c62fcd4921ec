/*
 * Probes that fire each time one of the kernel's performance counters has counted so many events.
 * Like profile-N, such a probe is on every CPU, and its context is what it interrupted.
 */
#pragma once

#include "probe/catalogue.h"

enum {
    COUNTER_DEFAULT_PERIOD = 1000000
};

/* As perf_event_open takes it. */
struct counter {
    uint32_t type;
    uint64_t config;
    uint64_t period; /* in events; with `is_rate`, firings a second */
    bool is_rate, without_user, without_kernel;
    /* For PERF_TYPE_BREAKPOINT: the memory that is watched, and HW_BREAKPOINT_W or _RW. */
    uint64_t address;
    uint32_t length, access;
};

/* The events that have names. `name` is what follows PERF_COUNT_HW_ or _SW_, in lower case. */
struct counter_event {
    const char *name, *other_names;
    uint32_t type;
    uint64_t config;
};

/* Ends with one that has no name. */
extern const struct counter_event counter_events[];

/* NULL if this machine cannot count so; `error` then has a hint. The name is not copied. */
const struct probe *counter_probe(struct catalogue *catalogue, const char *name,
                                  struct counter counter, struct error *error);

struct perf_event_attr;
void counter_describe(const struct counter *counter, struct perf_event_attr *attributes);
