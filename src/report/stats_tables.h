/* The tables of the report on a system, each sorted with its largest first. */
#pragma once

#include "analysis/system.h"
#include "report/table.h"

/* stats_time.c */
struct table system_table(struct arena *arena, const struct system *system);
struct table cpus_table(struct arena *arena, const struct system *system);
struct table processes_table(struct arena *arena, const struct system *system);
struct table threads_table(struct arena *arena, const struct system *system);

/* stats_counts.c */
struct table losses_table(struct arena *arena, const struct system *system);
struct table events_table(struct arena *arena, const struct system *system);
struct table syscalls_table(struct arena *arena, const struct system *system);
struct table waits_table(struct arena *arena, const struct system *system);
struct table files_table(struct arena *arena, const struct system *system);
struct table sockets_table(struct arena *arena, const struct system *system);

#define TABLE_OF(arena, columns) ((struct table){arena, columns, .column_count = COUNT_OF(columns)})

/* The row under a key, which is added if there is none. Its first cell is unknown if it is new. */
struct cell *row_for(struct table *table, struct dict *rows, const void *key, size_t size);
/* Fills in two cells: a process's id and its name. */
void name_process(struct cell *cells, const struct process *process);
/* Adds to a cell, and makes it known. */
void add_to(struct cell *cell, int64_t amount);
