/* Each CPU has a witness: an event that counts nothing, and whose clock stops when it ends. */
#include "live/cpus.h"

#include <linux/perf_event.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/alloc.h"

struct cpus {
    uint32_t count;
    int witnesses[]; /* -1 for a CPU that is offline */
};

static int open_witness(uint32_t cpu)
{
    struct perf_event_attr attributes = {
        .type = PERF_TYPE_SOFTWARE,
        .size = sizeof(attributes),
        .config = PERF_COUNT_SW_DUMMY,
        .read_format = PERF_FORMAT_TOTAL_TIME_ENABLED,
    };
    return (int)syscall(SYS_perf_event_open, &attributes, -1, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

static uint64_t age_ns_of(int witness)
{
    struct {
        uint64_t count, time_enabled_ns;
    } reading;
    return read(witness, &reading, sizeof(reading)) > 0 ? reading.time_enabled_ns : 0;
}

struct cpus *cpus_watch(uint32_t count)
{
    struct cpus *cpus = xcalloc(1, sizeof(*cpus) + count * sizeof(int));
    for (; cpus->count < count; cpus->count++)
        cpus->witnesses[cpus->count] = open_witness(cpus->count);
    return cpus;
}

void cpus_free(struct cpus *cpus)
{
    for (uint32_t cpu = 0; cpus && cpu < cpus->count; cpu++)
        if (cpus->witnesses[cpu] >= 0)
            close(cpus->witnesses[cpu]);
    free(cpus);
}

enum cpu_change cpus_look_at(struct cpus *cpus, uint32_t cpu)
{
    int *witness = &cpus->witnesses[cpu];
    bool was_online = *witness >= 0;
    if (was_online) {
        uint64_t age_ns = age_ns_of(*witness);
        if (age_ns_of(*witness) != age_ns)
            return CPU_UNCHANGED;
        close(*witness);
    }
    *witness = open_witness(cpu);
    return *witness >= 0 ? CPU_CAME : was_online ? CPU_LEFT : CPU_UNCHANGED;
}
