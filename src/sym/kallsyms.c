#include "sym/kallsyms.h"

#include <stdio.h>

/* The compiler's marks on the padding before each function would double the list. */
static bool is_padding(const char *name)
{
    return strncmp(name, "__pfx_", strlen("__pfx_")) == 0 ||
           strncmp(name, "__cfi_", strlen("__cfi_")) == 0;
}

/* A line is "ADDRESS TYPE NAME", and then "\t[MODULE]" if it is a module's. */
static void add_line(struct kallsyms *symbols, char *line)
{
    struct arena *arena = &symbols->names;
    char *rest;
    struct kernel_symbol symbol = {.address = strtoull(line, &rest, 16), .module = "vmlinux"};
    strtok_r(rest, " ", &line);
    const char *name = strtok_r(NULL, "\t\n", &line);
    if (!name || is_padding(name))
        return;
    symbol.is_code = strchr("tTwW", rest[1]);
    symbol.name = arena_strdup(arena, name);
    const char *module = strtok_r(NULL, "[]\n", &line);
    if (module) {
        const char *previous = symbols->all.count ? vec_last(&symbols->all).module : "";
        symbol.module = strcmp(module, previous) ? arena_strdup(arena, module) : previous;
    }
    vec_push(NULL, &symbols->all, symbol);
}

int kallsyms_read(struct kallsyms *symbols, struct error *error)
{
    if (symbols->all.count)
        return 0;
    FILE *file = fopen("/proc/kallsyms", "re");
    if (!file) {
        error_errno(error, "cannot read the kernel's symbols from /proc/kallsyms");
        return error_hint(error, "boot a kernel built with CONFIG_KALLSYMS=y, and mount /proc");
    }
    char buffer[64 * 1024];
    char line[1024];
    setvbuf(file, buffer, _IOFBF, sizeof(buffer));
    while (fgets(line, sizeof(line), file))
        add_line(symbols, line);
    fclose(file);
    return 0;
}

const struct kernel_symbol *kallsyms_find(const struct kallsyms *symbols, const char *name)
{
    vec_each(symbol, &symbols->all) {
        if (strcmp(symbol->name, name) == 0)
            return symbol;
    }
    return NULL;
}

/* Of several names for one address, one that is not a mere label ("_stext") comes last. */
static int by_address(const void *left, const void *right)
{
    const struct kernel_symbol *a = left;
    const struct kernel_symbol *b = right;
    if (a->address != b->address)
        return a->address < b->address ? -1 : 1;
    int underscores = (int)strspn(b->name, "_") - (int)strspn(a->name, "_");
    return underscores ? underscores : strcmp(a->name, b->name);
}

const kernel_symbols *kallsyms_by_address(struct kallsyms *symbols)
{
    kernel_symbols *sorted = &symbols->by_address;
    if (symbols->has_sorted)
        return sorted;
    symbols->has_sorted = true;
    kallsyms_read(symbols, &(struct error){0});
    vec_each(symbol, &symbols->all)
        if ((int64_t)symbol->address < 0)
            vec_push(NULL, sorted, *symbol);
    if (sorted->count)
        qsort(sorted->items, sorted->count, sizeof(struct kernel_symbol), by_address);
    return sorted;
}

void kallsyms_free(struct kallsyms *symbols)
{
    vec_free(&symbols->by_address);
    vec_free(&symbols->all);
    arena_free(&symbols->names);
}
