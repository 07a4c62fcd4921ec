/* cpc:::EVENT-MODE-COUNT, where the mode is user, kernel or all. */
#include "probe/counter.h"

#include <errno.h>
#include <inttypes.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/quantity.h"
#include "probe/pattern.h"
#include "probe/provider.h"
#include "probe/recorded.h"

enum {
    SHORTEST_CLOCK_PERIOD_NS = 10000, /* the kernel would lengthen a shorter one in silence */
};

#define HARDWARE(event) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##event
#define SOFTWARE(event) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##event

/* The other names are those of perf, and Solaris's generic ones. */
const struct counter_event counter_events[] = {
    {"cpu_cycles", "cycles PAPI_tot_cyc", HARDWARE(CPU_CYCLES)},
    {"instructions", "PAPI_tot_ins", HARDWARE(INSTRUCTIONS)},
    {"cache_references", "", HARDWARE(CACHE_REFERENCES)},
    {"cache_misses", "", HARDWARE(CACHE_MISSES)},
    {"branch_instructions", "branches PAPI_br_ins", HARDWARE(BRANCH_INSTRUCTIONS)},
    {"branch_misses", "PAPI_br_msp", HARDWARE(BRANCH_MISSES)},
    {"bus_cycles", "", HARDWARE(BUS_CYCLES)},
    {"stalled_cycles_frontend", "", HARDWARE(STALLED_CYCLES_FRONTEND)},
    {"stalled_cycles_backend", "", HARDWARE(STALLED_CYCLES_BACKEND)},
    {"ref_cpu_cycles", "ref_cycles", HARDWARE(REF_CPU_CYCLES)},
    {"cpu_clock", "", SOFTWARE(CPU_CLOCK)},
    {"task_clock", "", SOFTWARE(TASK_CLOCK)},
    {"page_faults", "faults", SOFTWARE(PAGE_FAULTS)},
    {"context_switches", "cs", SOFTWARE(CONTEXT_SWITCHES)},
    {"cpu_migrations", "migrations", SOFTWARE(CPU_MIGRATIONS)},
    {"page_faults_min", "minor_faults", SOFTWARE(PAGE_FAULTS_MIN)},
    {"page_faults_maj", "major_faults", SOFTWARE(PAGE_FAULTS_MAJ)},
    {"alignment_faults", "", SOFTWARE(ALIGNMENT_FAULTS)},
    {"emulation_faults", "", SOFTWARE(EMULATION_FAULTS)},
    {0},
};

void counter_describe(const struct counter *counter, struct perf_event_attr *attributes)
{
    *attributes = (struct perf_event_attr){
        .size = sizeof(*attributes),
        .type = counter->type,
        .config = counter->config,
        .sample_period = counter->period,
        .freq = counter->is_rate,
        .exclude_user = counter->without_user,
        .exclude_kernel = counter->without_kernel,
        .bp_addr = counter->address,
        .bp_len = counter->length,
        .bp_type = counter->access,
        .pinned = true, /* or it would take turns with others, and miss events */
    };
}

static bool is_clock(struct counter counter)
{
    return counter.type == PERF_TYPE_SOFTWARE && counter.config <= PERF_COUNT_SW_TASK_CLOCK;
}

/* A lack of privilege is left for the attaching to explain. */
static int check(struct counter counter, struct error *error)
{
    if (!counter.period || counter.period > INT64_MAX)
        return error_hint(error, "a counter's period must be positive");
    if (is_clock(counter) && !counter.is_rate && counter.period < SHORTEST_CLOCK_PERIOD_NS)
        return error_hint(error, "a clock counts nanoseconds, and at least %d between firings",
                          SHORTEST_CLOCK_PERIOD_NS);
    struct perf_event_attr attributes;
    counter_describe(&counter, &attributes);
    attributes.disabled = true;
    int event = (int)syscall(SYS_perf_event_open, &attributes, -1, sched_getcpu(), -1, 0);
    if (event >= 0)
        return close(event);
    if (errno == EACCES || errno == EPERM)
        return 0;
    if (counter.type == PERF_TYPE_BREAKPOINT)
        return error_hint(error, "the CPU watches 1, 2, 4 or 8 bytes, aligned to that size: %m");
    if (errno == EINVAL && counter.is_rate)
        return error_hint(error, "the rate may be above kernel.perf_event_max_sample_rate");
    return error_hint(error, "this machine has no such counter, as is usual in a virtual one; "
                             "cpu_clock counts nanoseconds on any");
}

const struct probe *counter_probe(struct catalogue *catalogue, const char *name,
                                  struct counter counter, struct error *error)
{
    if (!catalogue_is_recorded(catalogue) && check(counter, error) < 0)
        return NULL;
    struct probe model = {.name = name,
                          .hook = HOOK_PROFILE,
                          .counter = arena_copy(catalogue->arena, &counter, sizeof(counter))};
    return &catalogue_intern(catalogue, &counter_provider, model)->probe;
}

static const char *long_name(struct arena *arena, const struct counter_event *event)
{
    return arena_printf(arena, "perf_count_%cw_%s", event->type == PERF_TYPE_HARDWARE ? 'h' : 's',
                        event->name);
}

static const struct counter_event *find_event(struct arena *arena, const char *name)
{
    for (const struct counter_event *event = counter_events; event->name; event++)
        if (strcmp(name, event->name) == 0 || strcmp(name, long_name(arena, event)) == 0 ||
            is_among(name, event->other_names))
            return event;
    return NULL;
}

/* NULL unless the name has the form. If it has, and cannot be had, `error` has a hint. */
static const struct probe *probe_named(struct catalogue *catalogue, const char *name,
                                       struct error *error)
{
    char event_name[64], mode[8], count[20];
    int end = 0;
    if (sscanf(name, "%63[^-]-%7[a-z]-%19[0-9]%n", event_name, mode, count, &end) != 3 ||
        name[end] || !is_among(mode, "user kernel all"))
        return NULL;
    const struct counter_event *event = find_event(catalogue->arena, event_name);
    if (!event)
        return NULL;
    struct counter counter = {event->type, event->config, strtoull(count, NULL, 10),
                              .without_user = *mode == 'k', .without_kernel = *mode == 'u'};
    return counter_probe(catalogue, arena_strdup(catalogue->arena, name), counter, error);
}

static void add(struct catalogue *catalogue, const char *name, probe_list *found)
{
    const struct probe *probe = probe_named(catalogue, name, &(struct error){0});
    if (probe)
        vec_push(catalogue->arena, found, probe);
}

/* A wildcard finds each event with a count so high that it is harmless. */
static int match(struct catalogue *catalogue, struct probe_pattern pattern, probe_list *found,
                 struct error *error)
{
    (void)error;
    if (!pattern_matches(pattern.module, "") || !pattern_matches(pattern.function, ""))
        return 0;
    if (pattern_is_literal(pattern.name)) {
        add(catalogue, pattern.name, found);
        return 0;
    }
    for (const struct counter_event *event = counter_events; event->name; event++) {
        const char *name = arena_printf(catalogue->arena, "%s-all-%" PRId64,
                                        long_name(catalogue->arena, event), (int64_t)NS_PER_SECOND);
        if (pattern_matches(pattern.name, name))
            add(catalogue, name, found);
    }
    return 0;
}

static void describe(struct catalogue *catalogue, const struct probe_entry *entry,
                     struct probe_signature *signature)
{
    profile_provider.describe(catalogue, entry, signature);
}

static void explain(struct catalogue *catalogue, struct probe_pattern pattern, struct error *error)
{
    probe_named(catalogue, pattern.name, error);
    if (strcmp(pattern.provider, counter_provider.name) == 0)
        error_hint(error, "the name is EVENT-MODE-COUNT, with the mode user, kernel or all; "
                          "'sonde list cpc:::' shows this machine's events");
}

const struct provider counter_provider = {
    .name = "cpc",
    .owns_names = true,
    .match = match,
    .describe = describe,
    .explain = explain,
};
