/* The symbols of a file, from .dynsym, .symtab and the .symtab of its debug file. */
#include "base/search.h"
#include "sym/demangle.h"
#include "sym/elf.h"

static bool is_wanted(const GElf_Sym *symbol)
{
    int type = GELF_ST_TYPE(symbol->st_info);
    return symbol->st_shndx != SHN_UNDEF && symbol->st_shndx != SHN_ABS &&
           (type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_OBJECT);
}

static void add_table(struct elf_file *file, Elf *elf, Elf_Scn *section, size_t names)
{
    Elf_Data *data = elf_getdata(section, NULL);
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
        const char *name = is_wanted(&symbol) ? elf_strptr(elf, names, symbol.st_name) : NULL;
        if (!name || !name[0])
            continue;
        const char *version = strchr(name, '@');
        if (version)
            name = arena_strndup(&file->arena, name, version - name);
        vec_push(&file->arena, &file->symbols,
                 (struct elf_symbol){name, symbol.st_value, symbol.st_size,
                                     GELF_ST_TYPE(symbol.st_info), GELF_ST_BIND(symbol.st_info)});
    }
}

static bool add_tables(struct elf_file *file, Elf *elf, uint32_t type)
{
    bool found = false;
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        if (gelf_getshdr(section, &header) && header.sh_type == type) {
            add_table(file, elf, section, header.sh_link);
            found = true;
        }
    }
    return found;
}

static size_t obscurity(const struct elf_symbol *symbol)
{
    return (strspn(symbol->name, "_") * 2 + (symbol->binding == STB_LOCAL)) << 16 |
           strnlen(symbol->name, UINT16_MAX);
}

static int compare_symbols(const void *left, const void *right)
{
    const struct elf_symbol *a = left, *b = right;
    if (a->address != b->address)
        return a->address < b->address ? -1 : 1;
    if (obscurity(a) != obscurity(b))
        return obscurity(a) < obscurity(b) ? -1 : 1;
    return strcmp(a->name, b->name);
}

static void sort_and_drop_repeats(elf_symbols *symbols)
{
    size_t kept = 1;
    qsort(symbols->items, symbols->count, sizeof(symbols->items[0]), compare_symbols);
    for (size_t i = 1; i < symbols->count; i++)
        if (compare_symbols(&symbols->items[kept - 1], &symbols->items[i]) != 0)
            symbols->items[kept++] = symbols->items[i];
    symbols->count = kept;
}

const elf_symbols *elf_file_symbols(struct elf_file *file)
{
    if (file->has_read_symbols)
        return &file->symbols;
    file->has_read_symbols = true;
    add_tables(file, file->elf, SHT_DYNSYM);
    if (!add_tables(file, file->elf, SHT_SYMTAB) && elf_file_debug(file))
        add_tables(file, file->debug->elf, SHT_SYMTAB);
    if (file->symbols.count)
        sort_and_drop_repeats(&file->symbols);
    return &file->symbols;
}

bool elf_file_is_stripped(struct elf_file *file)
{
    return !elf_file_section(file, ".symtab", &(GElf_Shdr){0}) && !elf_file_debug(file);
}

const struct elf_symbol *elf_file_find(struct elf_file *file, const char *name)
{
    const elf_symbols *symbols = elf_file_symbols(file);
    const struct elf_symbol *local = NULL;
    vec_each(symbol, symbols) {
        if (strcmp(symbol->name, name) != 0)
            continue;
        if (symbol->binding != STB_LOCAL)
            return symbol;
        local = symbol;
    }
    return local;
}

const struct elf_symbol *elf_file_symbol_at(struct elf_file *file, uint64_t address)
{
    const elf_symbols *symbols = elf_file_symbols(file);
    size_t end = count_passing(i, symbols->count, symbols->items[i].address <= address);
    const struct elf_symbol *best = NULL;
    for (size_t i = end; i-- && symbols->items[i].address == symbols->items[end - 1].address;) {
        const struct elf_symbol *symbol = &symbols->items[i];
        if (address == symbol->address || address - symbol->address < symbol->size)
            best = symbol;
    }
    return best;
}

const char *elf_demangle(struct arena *arena, const char *name, bool with_parameters)
{
    char *plain = demangle(name, with_parameters);
    if (plain)
        name = arena_strdup(arena, plain);
    free(plain);
    return name;
}
