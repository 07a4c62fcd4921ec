/*
 * CPUs that go offline and come back. A perf event ends with its CPU and stays ended, so whatever
 * has one on each CPU must open it again.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum cpu_change {
    CPU_UNCHANGED,
    CPU_LEFT,
    CPU_CAME, /* perhaps having left since the last look */
};

struct cpus;

struct cpus *cpus_watch(uint32_t count);
void cpus_free(struct cpus *cpus);

/* What has happened to it since the last look. */
enum cpu_change cpus_look_at(struct cpus *cpus, uint32_t cpu);
