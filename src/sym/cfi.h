/*
 * Reads the call frame information in a file's .eh_frame (DWARF 5 section 6.4, and the LSB
 * on exception frames). libdw answers for one address at a time, from the start of its function;
 * a table needs every row, and this takes each instruction once.
 */
#pragma once

#include "sym/unwind.h"

/* The description of one function. */
struct cfi_entry {
    uint64_t address, size;
    struct bytes setup, program; /* the instructions of its CIE, and its own */
    uint64_t code_factor;
    int64_t data_factor;
    bool is_signal_frame;
};

typedef VEC(struct cfi_entry) cfi_entries; /* on the heap */

/* Adds the entries that are sound, by address. */
void cfi_list(const struct elf_file *file, cfi_entries *entries);
/* Adds the rows of a function that is at `offset` in the file. */
void cfi_add_rows(const struct cfi_entry *entry, uint64_t offset, unwind_table *table);

/* Adds a row, unless it changes nothing. It replaces one with the same start. */
void unwind_table_add(unwind_table *table, uint64_t start, struct unwind_row row);
