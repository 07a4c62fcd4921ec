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

struct kallsyms {
    VEC(struct kernel_symbol) all; /* on the heap */
};

/* Does nothing the second time. The names are kept in `arena`. */
int kallsyms_read(struct kallsyms *symbols, struct arena *arena, struct error *error);
const struct kernel_symbol *kallsyms_find(const struct kallsyms *symbols, const char *name);
void kallsyms_free(struct kallsyms *symbols);
