/* The tables in which time is split by activity, so that it adds up to the time elapsed. */
#include "report/stats_tables.h"

// clang-format off
#define BUSY_COLUMNS                                                                               \
    {"elapsed_ns", "elapsed", COLUMN_DURATION}, {"user_ns", "user", COLUMN_DURATION},              \
    {"system_ns", "system", COLUMN_DURATION}, {"trap_ns", "trap", COLUMN_DURATION},                \
    {"irq_ns", "irq", COLUMN_DURATION}, {"softirq_ns", "softirq", COLUMN_DURATION},                \
    {"running_ns", "running", COLUMN_DURATION}
#define CPU_COLUMNS BUSY_COLUMNS,                                                                  \
    {"runnable_ns", NULL, COLUMN_DURATION}, {"waiting_ns", NULL, COLUMN_DURATION},                 \
    {"idle_ns", "idle", COLUMN_DURATION}, {"unknown_ns", "unknown", COLUMN_DURATION},              \
    {"on_cpu_ns", NULL, COLUMN_DURATION}
#define THREAD_COLUMNS BUSY_COLUMNS,                                                               \
    {"runnable_ns", "runnable", COLUMN_DURATION}, {"waiting_ns", "waiting", COLUMN_DURATION},      \
    {"idle_ns", NULL, COLUMN_DURATION}, {"unknown_ns", "unknown", COLUMN_DURATION},                \
    {"on_cpu_ns", NULL, COLUMN_DURATION},                                                          \
    {"faults", "faults", COLUMN_NUMBER}, {"preemptions", NULL, COLUMN_NUMBER}
// clang-format on

/* Among those columns. */
enum {
    ELAPSED,
    FIRST_ACTIVITY,
    ON_CPU = FIRST_ACTIVITY + ACTIVITY_COUNT,
    FAULTS,
    PREEMPTIONS,
    THREAD_CELLS
};

static void add_times(struct cell *cells, const struct system *system, const int64_t *time_ns)
{
    for (enum activity activity = 0; activity < ACTIVITY_COUNT; activity++) {
        bool known = system_knows(system, activity);
        add_to(&cells[ELAPSED], time_ns[activity]);
        add_to(&cells[FIRST_ACTIVITY + (known ? activity : UNKNOWN)], time_ns[activity]);
        if (known && activity <= RUNNING)
            add_to(&cells[ON_CPU], time_ns[activity]);
    }
}

struct table system_table(struct arena *arena, const struct system *system)
{
    static const struct column COLUMNS[] = {{"cpus", "CPUs", COLUMN_NUMBER}, CPU_COLUMNS};
    struct table table = TABLE_OF(arena, COLUMNS);
    struct cell *row = table_add_row(&table);
    vec_each(cpu, &system->cpus) {
        if (*cpu) {
            add_to(&row[0], 1);
            add_times(row + 1, system, (*cpu)->time_ns);
        }
    }
    return table;
}

struct table cpus_table(struct arena *arena, const struct system *system)
{
    static const struct column COLUMNS[] = {{"cpu", "CPU", COLUMN_NUMBER}, CPU_COLUMNS};
    struct table table = TABLE_OF(arena, COLUMNS);
    vec_each(cpu, &system->cpus) {
        if (*cpu) {
            struct cell *row = table_add_row(&table);
            row[0] = number_cell((*cpu)->idle.cpu);
            add_times(row + 1, system, (*cpu)->time_ns);
        }
    }
    return table;
}

static void add_thread(struct cell *cells, const struct system *system, const struct thread *thread)
{
    add_times(cells, system, thread->time_ns);
    if (system->evidence & SAW_FAULTS)
        add_to(&cells[FAULTS], (int64_t)thread->faults);
    if (system->evidence & SAW_SWITCHES)
        add_to(&cells[PREEMPTIONS], (int64_t)thread->preemptions);
}

struct table threads_table(struct arena *arena, const struct system *system)
{
    static const struct column COLUMNS[] = {{"tid", "TID", COLUMN_NUMBER},
                                            {"pid", "PID", COLUMN_NUMBER},
                                            {"name", "name", COLUMN_TEXT},
                                            THREAD_COLUMNS};
    struct table table = TABLE_OF(arena, COLUMNS);
    vec_each(thread, &system->threads) {
        if (!system_shows(system, *thread))
            continue;
        struct cell *row = table_add_row(&table);
        row[0] = number_cell((*thread)->tid);
        row[1] = number_cell((*thread)->process->pid);
        row[2] = text_cell((*thread)->name);
        add_thread(row + 3, system, *thread);
    }
    table_sort(&table, 3 + ON_CPU);
    return table;
}

struct table processes_table(struct arena *arena, const struct system *system)
{
    enum {
        TIMES = 2,
        THREADS = TIMES + THREAD_CELLS,
        PARENT,
        PROGRAM,
        READ,
        WRITTEN
    };
    static const struct column COLUMNS[] = {{"pid", "PID", COLUMN_NUMBER},
                                            {"name", "name", COLUMN_TEXT},
                                            THREAD_COLUMNS,
                                            {"threads", NULL, COLUMN_NUMBER},
                                            {"parent_pid", NULL, COLUMN_NUMBER},
                                            {"program", NULL, COLUMN_TEXT},
                                            {"read_bytes", "read", COLUMN_NUMBER},
                                            {"written_bytes", "written", COLUMN_NUMBER}};
    struct table table = TABLE_OF(arena, COLUMNS);
    struct dict rows = {0};
    vec_each(thread, &system->threads) {
        const struct process *process = (*thread)->process;
        if (!system_shows(system, *thread))
            continue;
        struct cell *row = row_for(&table, &rows, &process, sizeof(void *));
        name_process(row, process);
        add_thread(row + TIMES, system, *thread);
        add_to(&row[THREADS], 1);
        row[PARENT] = number_cell_if(process->parent_pid != UNKNOWN_ID, process->parent_pid);
        row[PROGRAM] = text_cell(process->program);
        row[READ] = row[WRITTEN] = number_cell_if(system->evidence & SAW_SYSCALLS, 0);
    }
    vec_each(traffic, &system->traffic) {
        struct cell *row = dict_find(&rows, &(*traffic)->thread->process, sizeof(void *));
        if (row) {
            add_to(&row[READ], (int64_t)(*traffic)->read.bytes);
            add_to(&row[WRITTEN], (int64_t)(*traffic)->written.bytes);
        }
    }
    table_sort(&table, TIMES + ON_CPU);
    return table;
}
