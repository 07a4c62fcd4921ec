/* A file's table: the rows of its call frame information, and guesses for the code in between. */
#include "sym/cfi.h"
#include "sym/prologue.h"

enum {
    /* After a function comes padding; or in glibc's clone the system call, in the same frame. */
    MAX_TAIL = 32,
    MAX_START_CODE = 256,
};

struct builder {
    unwind_table *table;
    struct elf_file *file;
    const elf_symbols *symbols;
    size_t next_symbol;
    struct code_range special; /* code with no description and a known rule, if it has an end */
    struct unwind_row special_row;
};

static void add_at(struct builder *b, uint64_t address, struct unwind_row row)
{
    uint64_t offset;
    if (elf_file_offset_of(b->file, address, &offset))
        unwind_table_add(b->table, offset, row);
}

static void add_prologue(struct builder *b, const struct elf_symbol *function)
{
    struct bytes code = elf_file_bytes(b->file, function->address);
    uint64_t offset;
    if (function->size && function->size <= code.size &&
        elf_file_offset_of(b->file, function->address, &offset))
        prologue_add_rows((struct bytes){code.data, function->size}, offset, b->table);
}

/* On arm64 the linker does not describe the PLT, nor the kernel the return from a signal. */
static void find_undescribed(struct builder *b)
{
    static const uint32_t SIGRETURN[] = {0xd2801168, 0xd4000001}; /* mov x8, #139; svc #0 */
    enum {
        SIGNAL_REGISTERS = 312 / 8 /* the word of struct rt_sigframe at which x0 is */
    };
    GElf_Shdr section;
    if (elf_file_section(b->file, ".plt", &section)) {
        b->special = (struct code_range){section.sh_addr, section.sh_addr + section.sh_size, 0};
        b->special_row = (struct unwind_row){0, 0, RULE_PLAIN, UNWIND_SP, {SAVED_NOT, SAVED_NOT}};
    } else if (elf_file_find(b->file, "__kernel_clock_gettime")) {
        struct bytes code = elf_file_bytes(b->file, 0);
        const uint8_t *found = memmem(code.data, code.size, SIGRETURN, sizeof(SIGRETURN));
        uint64_t address = found ? found - code.data : 0;
        /* It is reached as a return address is, and so looked up by the byte before. */
        if (found)
            b->special = (struct code_range){address - 1, address + sizeof(SIGRETURN), 0};
        b->special_row = (struct unwind_row){0,
                                             8 * (SIGNAL_REGISTERS + REGISTER_SP),
                                             RULE_SIGNAL,
                                             UNWIND_SP,
                                             {SIGNAL_REGISTERS + 29, SIGNAL_REGISTERS + 30}};
    }
}

/* Rows go in by address, so this is called with each address that is about to get one. */
static void add_special_before(struct builder *b, uint64_t address)
{
    if (!b->special.end || b->special.start >= address)
        return;
    add_at(b, b->special.start, b->special_row);
    add_at(b, b->special.end, UNWIND_GUESS);
    b->special.end = 0;
}

static void add_gap(struct builder *b, uint64_t start, uint64_t end)
{
    uint64_t entry = b->file->header.e_entry;
    bool starts_here = entry >= start && entry < end && end - entry <= MAX_START_CODE;
    if (end - start > MAX_TAIL)
        add_at(b, start, UNWIND_GUESS);
    for (; b->next_symbol < b->symbols->count; b->next_symbol++) {
        const struct elf_symbol *symbol = &b->symbols->items[b->next_symbol];
        if (symbol->address >= (starts_here ? entry : end))
            break;
        add_special_before(b, symbol->address);
        if (symbol->address >= start && symbol->type == STT_FUNC)
            add_prologue(b, symbol);
    }
    add_special_before(b, starts_here ? entry : end);
    /* The dynamic linker does not describe the code at which a process starts. */
    if (starts_here)
        add_at(b, entry, (struct unwind_row){.rule = RULE_OUTERMOST});
}

void unwind_table_build(unwind_table *table, struct elf_file *file)
{
    bool has_small_words = file && file->header.e_ident[EI_CLASS] != ELFCLASS64;
    unwind_table_add(table, 0,
                     has_small_words ? (struct unwind_row){.rule = RULE_UNKNOWN} : UNWIND_GUESS);
    if (!file || has_small_words || file->header.e_machine != ELF_OWN_MACHINE)
        return;
    struct builder b = {table, file, elf_file_symbols(file), .next_symbol = 0};
    if (UNWINDS_BY_LINK)
        find_undescribed(&b);
    cfi_entries entries = {0};
    eh_frame_list(file, &entries);
    uint64_t end = 0;
    vec_each(entry, &entries) {
        uint64_t offset;
        if (entry->address < end || !elf_file_offset_of(file, entry->address, &offset))
            continue;
        add_gap(&b, end, entry->address);
        /* On arm64 the code at which a process starts says so only from its second instruction. */
        if (UNWINDS_BY_LINK && entry->address == file->header.e_entry)
            unwind_table_add(table, offset, (struct unwind_row){.rule = RULE_OUTERMOST});
        else
            cfi_add_rows(entry, offset, table);
        end = entry->address + entry->size;
    }
    add_gap(&b, end, UINT64_MAX);
    vec_free(&entries);
}
