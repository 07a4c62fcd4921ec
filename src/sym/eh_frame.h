/* Finds the functions that a file's .eh_frame describes (the LSB on exception frames). */
#pragma once

#include "base/cursor.h"
#include "sym/unwind.h"

/* DWARF's numbers for the registers of enum unwind_register, and for the return address. */
enum {
#ifdef __x86_64__
    DWARF_BX = 3,
    DWARF_DI = 5,
    DWARF_BP = 6,
    DWARF_SP = 7,
    DWARF_RETURN = 16
#else
    DWARF_BX = 30,
    DWARF_DI = 0,
    DWARF_BP = 29,
    DWARF_SP = 31,
    DWARF_RETURN = 30
#endif
};

/* The description of one function. */
struct cfi_entry {
    uint64_t address, size;
    struct cursor setup, program; /* the instructions of its CIE, and its own */
    uint64_t code_factor;
    int64_t data_factor;
    bool is_signal_frame;
};

typedef VEC(struct cfi_entry) cfi_entries; /* on the heap */

/* Adds the entries that are sound, by address. */
void eh_frame_list(const struct elf_file *file, cfi_entries *entries);
