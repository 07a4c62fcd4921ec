/* The tables of events, calls, waits and bytes. */
#include "report/stats_tables.h"

struct cell *row_for(struct table *table, struct dict *rows, const void *key, size_t size)
{
    void **known = dict_place(table->arena, rows, key, size);
    if (!*known)
        *known = table_add_row(table);
    return *known;
}

void name_process(struct cell *cells, const struct process *process)
{
    cells[0] = number_cell(process->pid);
    cells[1] = text_cell(process->leader ? process->leader->name : NULL);
}

void add_to(struct cell *cell, int64_t amount)
{
    *cell = number_cell((int64_t)((uint64_t)cell->number + amount));
}

struct table losses_table(struct arena *arena, const struct system *system)
{
    static const struct column COLUMNS[] = {{"cpu", "CPU", COLUMN_NUMBER},
                                            {"from_ns", "from", COLUMN_TIME},
                                            {"to_ns", "to", COLUMN_TIME},
                                            {"events", "events", COLUMN_NUMBER},
                                            {"packets", "packets", COLUMN_NUMBER}};
    struct table table = TABLE_OF(arena, COLUMNS);
    vec_each(gap, &system->gaps) {
        struct cell *row = table_add_row(&table);
        row[0] = number_cell_if(gap->cpu != UNKNOWN_ID, gap->cpu);
        row[1] = number_cell(gap->from_ns);
        row[2] = number_cell(gap->to_ns);
        row[3] = number_cell_if(gap->events, (int64_t)gap->events);
        row[4] = number_cell_if(gap->packets, (int64_t)gap->packets);
    }
    return table;
}

struct table events_table(struct arena *arena, const struct system *system)
{
    static const struct column COLUMNS[] = {{"event", "event", COLUMN_TEXT},
                                            {"count", "count", COLUMN_NUMBER}};
    struct table table = TABLE_OF(arena, COLUMNS);
    struct dict rows = {0};
    vec_each(tally, &system->tallies) {
        const char *name =
            arena_printf(arena, "%s.%s", (*tally)->class->facility, (*tally)->class->name);
        struct cell *row = row_for(&table, &rows, name, strlen(name));
        row[0] = text_cell(name);
        add_to(&row[1], (int64_t)(*tally)->count);
    }
    table_sort(&table, 1);
    return table;
}

struct table syscalls_table(struct arena *arena, const struct system *system)
{
    enum {
        NAME,
        CALLS,
        ERRORS,
        TIMED,
        TOTAL,
        ON_CPU,
        OFF_CPU
    };
    static const struct column COLUMNS[] = {{"name", "name", COLUMN_TEXT},
                                            {"calls", "calls", COLUMN_NUMBER},
                                            {"errors", "errors", COLUMN_NUMBER},
                                            {"timed", "timed", COLUMN_NUMBER},
                                            {"total_ns", "total", COLUMN_DURATION},
                                            {"on_cpu_ns", "on CPU", COLUMN_DURATION},
                                            {"off_cpu_ns", "off CPU", COLUMN_DURATION}};
    struct table table = TABLE_OF(arena, COLUMNS);
    vec_each(item, &system->syscalls) {
        const struct syscall_totals *call = *item;
        bool split = call->timed && system->evidence & SAW_SWITCHES;
        if (!call->calls)
            continue;
        struct cell *row = table_add_row(&table);
        row[NAME] = text_cell(call->name);
        row[CALLS] = number_cell((int64_t)call->calls);
        row[ERRORS] = number_cell_if(call->timed, (int64_t)call->errors);
        row[TIMED] = number_cell((int64_t)call->timed);
        row[TOTAL] = number_cell_if(call->timed, call->total_ns);
        row[ON_CPU] = number_cell_if(split, call->on_cpu_ns);
        row[OFF_CPU] = number_cell_if(split, call->total_ns - call->on_cpu_ns);
    }
    table_sort(&table, TOTAL);
    return table;
}

struct table waits_table(struct arena *arena, const struct system *system)
{
    enum {
        TID,
        PID,
        NAME,
        REASON,
        COUNT,
        TIME,
        WAKER_TID,
        WAKER,
        OBJECT,
        RANK
    };
    static const struct column COLUMNS[] = {
        {"tid", "TID", COLUMN_NUMBER},          {"pid", NULL, COLUMN_NUMBER},
        {"name", "name", COLUMN_TEXT},          {"reason", "reason", COLUMN_TEXT},
        {"count", "count", COLUMN_NUMBER},      {"time_ns", "time", COLUMN_DURATION},
        {"waker_tid", "by TID", COLUMN_NUMBER}, {"waker", "ended by", COLUMN_TEXT},
        {"object", "on", COLUMN_TEXT},          {NULL, NULL, COLUMN_NUMBER}};
    struct table table = TABLE_OF(arena, COLUMNS);
    vec_each(wait, &system->waits) {
        const struct wait_key *key = &(*wait)->key;
        struct cell *row = table_add_row(&table);
        row[TID] = number_cell(key->thread->tid);
        row[PID] = number_cell(key->thread->process->pid);
        row[NAME] = text_cell(key->thread->name);
        row[REASON] = text_cell(key->reason);
        row[COUNT] = number_cell((int64_t)(*wait)->count);
        row[TIME] = number_cell((*wait)->time_ns);
        row[WAKER_TID] = number_cell_if(key->waker, key->waker ? key->waker->tid : 0);
        row[WAKER] = text_cell(key->waker ? key->waker->name : key->interrupt);
        row[OBJECT] = text_cell(key->object);
        /* Threads that only ever sleep would otherwise fill the top of the table. */
        row[RANK].number = (*wait)->time_ns + (strcmp(key->reason, "other") == 0 ? INT64_MIN : 0);
    }
    table_sort(&table, RANK);
    return table;
}

/* To a row's cells for calls and for bytes. */
static void add_flow(struct cell *cells, const struct flow *flow)
{
    bool is_known = !flow->is_partial && (cells[1].known || !cells[0].known);
    add_to(&cells[0], (int64_t)flow->calls);
    add_to(&cells[1], (int64_t)flow->bytes);
    cells[1].known = is_known;
}

struct table files_table(struct arena *arena, const struct system *system)
{
    enum {
        READS = 2,
        READ,
        WRITES,
        WRITTEN,
        MAPS,
        MAPPED,
        MOVED,
        KIND,
        FILE_NAME
    };
    static const struct column COLUMNS[] = {
        {"pid", "PID", COLUMN_NUMBER},        {"name", "name", COLUMN_TEXT},
        {"reads", "reads", COLUMN_NUMBER},    {"read_bytes", "read", COLUMN_NUMBER},
        {"writes", "writes", COLUMN_NUMBER},  {"written_bytes", "written", COLUMN_NUMBER},
        {"maps", NULL, COLUMN_NUMBER},        {"mapped_bytes", "mapped", COLUMN_NUMBER},
        {"moved_bytes", NULL, COLUMN_NUMBER}, {"kind", NULL, COLUMN_TEXT},
        {"file", "file", COLUMN_TEXT}};
    struct table table = TABLE_OF(arena, COLUMNS);
    struct dict rows = {0};
    vec_each(item, &system->traffic) {
        const struct traffic *t = *item;
        const void *key[] = {t->thread->process, t->resource};
        struct cell *row = row_for(&table, &rows, key, sizeof(key));
        name_process(row, t->thread->process);
        add_flow(row + READS, &t->read);
        add_flow(row + WRITES, &t->written);
        add_flow(row + MAPS, &t->mapped);
        add_to(&row[MOVED], (int64_t)(t->read.bytes + t->written.bytes));
        row[KIND] = text_cell(t->resource->kind);
        row[FILE_NAME] = text_cell(t->resource->name);
    }
    table_sort(&table, MOVED);
    return table;
}

struct table sockets_table(struct arena *arena, const struct system *system)
{
    enum {
        SERVER,
        CLIENT = 2,
        CLIENT_NAME,
        PROTOCOL,
        CONNECTIONS,
        RECEIVED,
        SENT,
        CPU,
        PAIRED,
        ADDRESS
    };
    static const struct column COLUMNS[] = {{"server_pid", "PID", COLUMN_NUMBER},
                                            {"server", "server", COLUMN_TEXT},
                                            {"client_pid", "PID", COLUMN_NUMBER},
                                            {"client", "client", COLUMN_TEXT},
                                            {"protocol", "over", COLUMN_TEXT},
                                            {"connections", "connections", COLUMN_NUMBER},
                                            {"received_bytes", "received", COLUMN_NUMBER},
                                            {"sent_bytes", "sent", COLUMN_NUMBER},
                                            {"server_cpu_ns", "server CPU", COLUMN_DURATION},
                                            {"paired_by", "paired by", COLUMN_TEXT},
                                            {"address", "address", COLUMN_TEXT}};
    struct table table = TABLE_OF(arena, COLUMNS);
    vec_each(item, &system->services) {
        const struct service *service = *item;
        struct cell *row = table_add_row(&table);
        name_process(row + SERVER, service->key.server);
        row[CLIENT_NAME] = text_cell(service->key.peer);
        if (service->key.client) {
            name_process(row + CLIENT, service->key.client);
            row[PAIRED] = text_cell(service->by_order ? "order" : "address");
        }
        row[PROTOCOL] = text_cell(service->key.protocol);
        row[CONNECTIONS] = number_cell((int64_t)service->connections);
        row[RECEIVED] =
            number_cell_if(!service->received.is_partial, (int64_t)service->received.bytes);
        row[SENT] = number_cell_if(!service->sent.is_partial, (int64_t)service->sent.bytes);
        row[CPU] = number_cell_if(system->evidence & SAW_SWITCHES, service->cpu_ns);
        row[ADDRESS] = text_cell(service->key.address);
    }
    table_sort(&table, CPU);
    return table;
}
