#include "report/stats.h"

#include "report/stats_tables.h"
#include "report/text.h"

static const struct {
    const char *name, *title, *units; /* a page has its units in its cells */
    struct table (*make)(struct arena *arena, const struct system *system);
} SECTIONS[STATS_SECTIONS] = {
    [STATS_SYSTEM] = {"system", "Time of all CPUs", " (ms)", system_table},
    [STATS_LOSSES] = {"losses", "Lost by the recorder", "", losses_table},
    [STATS_EVENTS] = {"events", "Events", "", events_table},
    [STATS_CPUS] = {"cpus", "CPUs", " (ms)", cpus_table},
    [STATS_PROCESSES] = {"processes", "Processes, by time on a CPU", " (ms)", processes_table},
    [STATS_THREADS] = {"threads", "Threads, by time on a CPU", " (ms)", threads_table},
    [STATS_SYSCALLS] = {"syscalls", "System calls", " (ms)", syscalls_table},
    [STATS_WAITS] = {"waits", "Waits", " (ms)", waits_table},
    [STATS_FILES] = {"files", "Files, pipes and sockets", " (bytes)", files_table},
    [STATS_SOCKETS] = {"sockets", "Servers and their clients", " (bytes, ms)", sockets_table},
};

const char *stats_section_name(enum stats_section section)
{
    return SECTIONS[section].name;
}

static uint64_t lost_events(const struct system *system, bool *exact)
{
    uint64_t count = system->skipped_events;
    *exact = true;
    vec_each(gap, &system->gaps) {
        count += gap->events;
        *exact &= !gap->uncounted && !gap->packets;
    }
    return count;
}

static void print_summary(struct strbuf *out, const struct system *system)
{
    bool exact;
    uint64_t lost = lost_events(system, &exact);
    strbuf_puts(out, "Start: ");
    text_seconds(out, system->start_ns);
    strbuf_puts(out, "  End: ");
    text_seconds(out, system->now_ns);
    strbuf_puts(out, "  Duration: ");
    text_seconds(out, system->now_ns - system->start_ns);
    strbuf_printf(out, " s\nTotal number of events: %llu\nLost events: %s%llu\n",
                  (unsigned long long)system->event_count, exact ? "" : "more than ",
                  (unsigned long long)lost);
}

void stats_print(struct strbuf *out, const struct system *system, unsigned sections, size_t most)
{
    print_summary(out, system);
    for (size_t i = 0; i < STATS_SECTIONS; i++) {
        if (!(sections >> i & 1) || (i == STATS_LOSSES && !system->gaps.count))
            continue;
        struct arena arena = {0};
        struct table table = SECTIONS[i].make(&arena, system);
        strbuf_printf(out, "\n%s%s\n", SECTIONS[i].title, SECTIONS[i].units);
        if (table.rows.count)
            table_print(out, &table, most);
        else
            strbuf_puts(out, "The trace shows none.\n");
        arena_free(&arena);
    }
}

void stats_json(struct strbuf *out, const struct system *system, unsigned sections, size_t most)
{
    bool exact;
    uint64_t lost = lost_events(system, &exact);
    strbuf_printf(out,
                  "{\"start_ns\":%lld,\"end_ns\":%lld,\"duration_ns\":%lld,\"total_events\":%llu,"
                  "\"lost_events\":%llu,\"lost_events_exact\":%s",
                  (long long)system->start_ns, (long long)system->now_ns,
                  (long long)(system->now_ns - system->start_ns),
                  (unsigned long long)system->event_count, (unsigned long long)lost,
                  exact ? "true" : "false");
    for (size_t i = 0; i < STATS_SECTIONS; i++) {
        if (sections >> i & 1) {
            struct arena arena = {0};
            struct table table = SECTIONS[i].make(&arena, system);
            strbuf_printf(out, ",\n\"%s\":", SECTIONS[i].name);
            table_json(out, &table, most);
            arena_free(&arena);
        }
    }
    strbuf_puts(out, "}\n");
}

static void add_facts(struct page *page, const struct system *system)
{
    bool exact;
    uint64_t lost = lost_events(system, &exact);
    int64_t cpus = 0;
    int64_t threads = 0;
    vec_each(cpu, &system->cpus)
        cpus += *cpu != NULL;
    vec_each(thread, &system->threads)
        threads += system_shows(system, *thread);
    page_fact(page, "Duration", COLUMN_SPAN, number_cell(system->now_ns - system->start_ns));
    page_fact(page, "CPUs", COLUMN_NUMBER, number_cell(cpus));
    page_fact(page, "Threads", COLUMN_NUMBER, number_cell(threads));
    page_fact(page, "Events", COLUMN_NUMBER, number_cell((int64_t)system->event_count));
    page_fact(page, exact ? "Lost" : "Lost, at least", COLUMN_NUMBER, number_cell((int64_t)lost));
    if (system->gaps.count)
        page_warning(page, "The recorder lost %s%llu events. Time across a loss counts as unknown.",
                     exact ? "" : "more than ", (unsigned long long)lost);
}

void stats_page(struct page *page, const struct system *system, unsigned sections, size_t most)
{
    static const enum stats_section ORDER[STATS_SECTIONS] = {
        STATS_SYSTEM,  STATS_PROCESSES, STATS_SYSCALLS, STATS_WAITS,  STATS_FILES,
        STATS_SOCKETS, STATS_THREADS,   STATS_CPUS,     STATS_EVENTS, STATS_LOSSES};
    add_facts(page, system);
    for (const enum stats_section *i = ORDER; i < ORDER + STATS_SECTIONS; i++) {
        struct arena arena = {0};
        struct table table =
            sections >> *i & 1 ? SECTIONS[*i].make(&arena, system) : (struct table){0};
        if (table.rows.count)
            page_table(page, SECTIONS[*i].name, SECTIONS[*i].title, &table, most);
        arena_free(&arena);
    }
}
