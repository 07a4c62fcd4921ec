#include "sym/kallsyms.h"

#include <stdio.h>

enum {
    MAX_BPF_SYMBOLS = 1024
};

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
    if (rest == line || rest[0] != ' ' || !rest[1] || rest[2] != ' ')
        return;
    strtok_r(rest, " ", &line);
    const char *name = strtok_r(NULL, "\t\r\n", &line);
    if (!name || is_padding(name))
        return;
    symbol.is_code = strchr("tTwW", rest[1]);
    symbol.name = arena_strdup(arena, name);
    const char *module = strtok_r(NULL, "[]\r\n", &line);
    if (module) {
        const char *previous = symbols->all.count ? vec_last(&symbols->all).module : "";
        symbol.module = strcmp(module, previous) ? arena_strdup(arena, module) : previous;
    }
    vec_push(NULL, &symbols->all, symbol);
}

/*
 * For each eBPF program that it lists, the kernel walks past all the earlier ones, so thousands
 * take minutes. They come last. If some go unread, any name might be a neighbour's, so all get the
 * same.
 */
static bool has_enough_programs(struct kallsyms *symbols)
{
    if (symbols->path || symbols->all.count <= MAX_BPF_SYMBOLS)
        return false;
    struct kernel_symbol *last = &vec_last(&symbols->all), *first = last - MAX_BPF_SYMBOLS;
    if (strcmp(first->module, "bpf") != 0)
        return false;
    while (first <= last)
        first++->name = "bpf_prog";
    return true;
}

int kallsyms_read(struct kallsyms *symbols, struct error *error)
{
    if (symbols->all.count)
        return 0;
    FILE *file = fopen(symbols->path ? symbols->path : "/proc/kallsyms", "re");
    if (!file && symbols->path)
        return error_errno(error, "cannot read %s", symbols->path);
    if (!file) {
        error_errno(error, "cannot read the kernel's symbols from /proc/kallsyms");
        return error_hint(error, "boot a kernel built with CONFIG_KALLSYMS=y, and mount /proc");
    }
    char buffer[64 * 1024];
    char line[1024];
    setvbuf(file, buffer, _IOFBF, sizeof(buffer));
    while (!has_enough_programs(symbols) && fgets(line, sizeof(line), file))
        add_line(symbols, line);
    fclose(file);
    if (!symbols->path || symbols->all.count)
        return 0;
    error_set(error, "%s holds no symbols", symbols->path);
    return error_hint(error, "it must be a plain copy of /proc/kallsyms");
}

const struct kernel_symbol *kallsyms_find(const struct kallsyms *symbols, const char *name)
{
    vec_each(symbol, &symbols->all) {
        if (strcmp(symbol->name, name) == 0)
            return symbol;
    }
    return NULL;
}

static int by_address(const void *left, const void *right)
{
    const struct kernel_symbol *a = left;
    const struct kernel_symbol *b = right;
    return (a->address > b->address) - (a->address < b->address);
}

/* The kernel's own come in order, and on x86-64 below all the rest, so few need sorting. */
static void sort_by_address(kernel_symbols *symbols)
{
    struct kernel_symbol *items = symbols->items;
    size_t settled = 1;
    while (settled < symbols->count && items[settled - 1].address <= items[settled].address)
        settled++;
    for (size_t i = settled; i < symbols->count; i++)
        while (settled && items[settled - 1].address > items[i].address)
            settled--;
    if (settled < symbols->count)
        qsort(items + settled, symbols->count - settled, sizeof(*items), by_address);
}

/* Of several names for one address, the kernel lists first the one that it would print. */
static void drop_aliases(kernel_symbols *symbols)
{
    size_t kept = 0;
    vec_each(symbol, symbols)
        if (!kept || symbols->items[kept - 1].address != symbol->address)
            symbols->items[kept++] = *symbol;
    symbols->count = kept;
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
    sort_by_address(sorted);
    drop_aliases(sorted);
    return sorted;
}

void kallsyms_free(struct kallsyms *symbols)
{
    vec_free(&symbols->by_address);
    vec_free(&symbols->all);
    arena_free(&symbols->names);
}
