#include "probe/perl/interpreter.h"

#include <string.h>

#include "base/strbuf.h"

enum fact {
#define FACT(name, ...) FACT_##name,
#include "probe/perl/layouts.inc"
#undef FACT
};

enum {
    LAYOUT_COUNT = 3
};

static const struct {
    const char *name;
    int32_t values[LAYOUT_COUNT];
} FACTS[] = {
#define FACT(name, ...) {#name, {__VA_ARGS__}},
#include "probe/perl/layouts.inc"
#undef FACT
};

static const struct {
    const char *name;
    enum fact op;
} OP_TRAPS[] = {
    {"pp_entersub", FACT_OP_ENTERSUB},     {"pp_leavesub", FACT_OP_LEAVESUB},
    {"pp_leavesublv", FACT_OP_LEAVESUBLV}, {"pp_goto", FACT_OP_GOTO},
    {"pp_dbstate", FACT_OP_DBSTATE},       {"pp_exec", FACT_OP_EXEC},
};

/* The words of PL_bincompat_options that the layouts assume; the first ones are required. */
static const char *const NEEDED_OPTIONS[] = {"USE_ITHREADS", "MULTIPLICITY", "USE_64_BIT_INT"};
static const char *const HARMLESS_OPTIONS[] = {"HAS_",           "PERLIO_LAYERS", "PERL_HASH_",
                                               "USE_64_BIT_ALL", "USE_LARGE_",    "USE_LOCALE_",
                                               "USE_PERLIO",     "USE_REENTRANT_"};

struct inspection {
    struct arena *arena;
    struct elf_file *file;
    struct error *error;
    const char *version;
    int layout;
};

static struct bytes contents_of(struct elf_file *file, const char *name)
{
    const struct elf_symbol *symbol = elf_file_find(file, name);
    struct bytes bytes = symbol ? elf_file_bytes(file, symbol->address) : (struct bytes){0};
    if (symbol && bytes.size > symbol->size)
        bytes.size = symbol->size;
    return bytes;
}

/* 0 if the file has no such constant. */
static unsigned constant(struct elf_file *file, const char *name)
{
    unsigned value = 0;
    struct bytes bytes = contents_of(file, name);
    if (bytes.data && bytes.size <= sizeof(value))
        memcpy(&value, bytes.data, bytes.size);
    return value;
}

bool perl_is_in(struct elf_file *file)
{
    /* This is asked of every file that is mapped, and reading all their symbols would be slow. */
    static const char TABLE[] = "PL_ppaddr";
    GElf_Shdr header;
    Elf_Data *names = elf_getdata(elf_file_section(file, ".dynstr", &header), NULL);
    return names && names->d_buf && memmem(names->d_buf, names->d_size, TABLE, sizeof(TABLE)) &&
           elf_file_find(file, "Perl_runops_standard") && contents_of(file, TABLE).data;
}

static int refuse(struct inspection *in, const char *why)
{
    struct strbuf known = {0};
    for (int i = 0; i < LAYOUT_COUNT; i++)
        strbuf_printf(&known, "%s5.%d", i ? ", " : "", FACTS[FACT_version].values[i]);
    error_set(in->error, "cannot trace the subs of %s, which is Perl %s: %s", in->file->path,
              in->version, why);
    error_hint(in->error,
               "sonde knows threaded x86-64 builds of Perl %s, and any built with -Dusedtrace",
               strbuf_text(&known));
    strbuf_free(&known);
    return -1;
}

static int32_t fact(const struct inspection *in, enum fact which)
{
    return FACTS[which].values[in->layout];
}

static int choose_layout(struct inspection *in)
{
    unsigned revision = constant(in->file, "PL_revision");
    unsigned version = constant(in->file, "PL_version");
    in->version =
        arena_printf(in->arena, "%u.%u.%u", revision, version, constant(in->file, "PL_subversion"));
    if (in->file->header.e_machine != EM_X86_64 || in->file->header.e_ident[EI_CLASS] != ELFCLASS64)
        return refuse(in, "it is not built for x86-64");
    for (in->layout = 0; in->layout < LAYOUT_COUNT; in->layout++)
        if (revision == 5 && (unsigned)fact(in, FACT_version) == version)
            return 0;
    return refuse(in, "the layout of that version is unknown");
}

static bool starts_with_any(const char *word, const char *const *starts, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (strncmp(word, starts[i], strlen(starts[i])) == 0)
            return true;
    return false;
}

static int check_build(struct inspection *in)
{
    struct bytes bytes = contents_of(in->file, "PL_bincompat_options");
    char *options =
        arena_strndup(in->arena, bytes.data ? (const char *)bytes.data : "", bytes.size);
    for (size_t i = 0; i < COUNT_OF(NEEDED_OPTIONS); i++)
        if (!strstr(options, NEEDED_OPTIONS[i]))
            return refuse(in, arena_printf(in->arena, "it is built without %s", NEEDED_OPTIONS[i]));
    for (char *word; (word = strsep(&options, " "));)
        if (*word && !starts_with_any(word, NEEDED_OPTIONS, COUNT_OF(NEEDED_OPTIONS)) &&
            !starts_with_any(word, HARMLESS_OPTIONS, COUNT_OF(HARMLESS_OPTIONS)))
            return refuse(in, arena_printf(in->arena, "it is built with %s", word));
    if (constant(in->file, "PL_interp_size") != (unsigned)fact(in, FACT_interp_size))
        return refuse(in, "its interpreter is not of the known size, as under -DDEBUGGING");
    return 0;
}

/* What the dynamic linker will make of the word at `address`, less the bias. */
static uint64_t pointer_at(const struct elf_file *file, uint64_t address)
{
    GElf_Shdr header;
    Elf_Data *relocations = elf_getdata(elf_file_section(file, ".rela.dyn", &header), NULL);
    Elf_Data *symbols = elf_getdata(elf_file_section(file, ".dynsym", &header), NULL);
    GElf_Rela relocation;
    GElf_Sym symbol;
    for (int i = 0; gelf_getrela(relocations, i, &relocation); i++)
        if (relocation.r_offset == address &&
            gelf_getsym(symbols, (int)GELF_R_SYM(relocation.r_info), &symbol))
            return symbol.st_value + relocation.r_addend;
    uint64_t word = 0;
    struct bytes bytes = elf_file_bytes(file, address);
    if (bytes.size >= sizeof(word))
        memcpy(&word, bytes.data, sizeof(word));
    return word;
}

/* Op functions have no symbols since 5.38. */
static uint64_t op_function(const struct inspection *in, enum fact op)
{
    uint64_t table = elf_file_find(in->file, "PL_ppaddr")->address;
    return pointer_at(in->file, table + sizeof(uint64_t) * fact(in, op));
}

/*
 * GCC splits the function after its first test, and lets callers in the same source file go
 * straight to the second part. The symbol is then a stub with a jump to that part, arguments
 * intact.
 */
static uint64_t unwinder(const struct inspection *in)
{
    enum {
        LONGEST_STUB = 48,
        JMP_REL32 = 0xe9
    };
    const struct elf_symbol *symbol = elf_file_find(in->file, "Perl_dounwind");
    if (!symbol || symbol->size > LONGEST_STUB)
        return symbol ? symbol->address : 0;
    struct bytes stub = contents_of(in->file, "Perl_dounwind");
    for (size_t next = 5; next <= stub.size; next++) {
        int32_t distance;
        memcpy(&distance, stub.data + next - sizeof(distance), sizeof(distance));
        if (stub.data[next - 5] == JMP_REL32)
            return symbol->address + next + distance;
    }
    return 0;
}

static int find_traps(struct inspection *in, struct perl_interpreter *perl)
{
    for (size_t i = 0; i < COUNT_OF(OP_TRAPS); i++)
        vec_push(in->arena, &perl->traps,
                 (struct perl_trap){OP_TRAPS[i].name, op_function(in, OP_TRAPS[i].op)});
    vec_push(in->arena, &perl->traps, (struct perl_trap){"dounwind", unwinder(in)});
    vec_each(trap, &perl->traps)
        if (!trap->address || !elf_file_bytes(in->file, trap->address).data)
            return refuse(in,
                          arena_printf(in->arena, "its function %s cannot be found", trap->name));
    return 0;
}

int perl_inspect(struct arena *arena, struct elf_file *file, struct perl_interpreter *perl,
                 struct error *error)
{
    struct inspection in = {.arena = arena, .file = file, .error = error};
    *perl = (struct perl_interpreter){0};
    if (choose_layout(&in) < 0 || check_build(&in) < 0)
        return -1;
    for (size_t i = 0; i < COUNT_OF(FACTS); i++)
        vec_push(arena, &perl->layout,
                 (struct prologue_constant){FACTS[i].name, FACTS[i].values[in.layout]});
    return find_traps(&in, perl);
}
