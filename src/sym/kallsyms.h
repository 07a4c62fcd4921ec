/* The kernel's symbols, from /proc/kallsyms. A zeroed `struct kallsyms` has not been read yet. */
#pragma once

#include "base/error.h"
#include "base/vec.h"

struct kernel_symbol {
    uint64_t address; /* 0 if this process may not see it */
    const char *name;
    const char *module; /* "vmlinux" for the kernel itself; one pointer for each module */
    bool is_code;
};

typedef VEC(struct kernel_symbol) kernel_symbols;

struct kallsyms {
    const char *path;               /* of a copy to read in its place, or NULL */
    kernel_symbols all, by_address; /* on the heap */
    bool has_sorted;
    struct arena names;
};

/* Does nothing the second time. */
int kallsyms_read(struct kallsyms *symbols, struct error *error);
const struct kernel_symbol *kallsyms_find(const struct kallsyms *symbols, const char *name);
/* Reads them if need be. It is empty if they cannot be read, or their addresses are hidden. */
const kernel_symbols *kallsyms_by_address(struct kallsyms *symbols);
void kallsyms_free(struct kallsyms *symbols);
