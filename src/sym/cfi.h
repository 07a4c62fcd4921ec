/*
 * Runs a function's call frame instructions (DWARF 5 section 6.4). libdw answers for one address
 * at a time, from the start of its function; a table needs every row, and this takes each
 * instruction once.
 */
#pragma once

#include "sym/eh_frame.h"

/* Adds the rows of a function that is at `offset` in the file. */
void cfi_add_rows(const struct cfi_entry *entry, uint64_t offset, unwind_table *table);

/* Adds a row, unless it changes nothing. It replaces one with the same start. */
void unwind_table_add(unwind_table *table, uint64_t start, struct unwind_row row);
