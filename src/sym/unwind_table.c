/* A file's table: the rows of its call frame information, and guesses for the code in between. */
#include "sym/cfi.h"

enum {
    /* After a function comes padding; or in glibc's clone the system call, in the same frame. */
    MAX_TAIL = 32,
    MAX_START_CODE = 256,
    MAX_PROLOGUE = 24, /* Go checks its stack before it sets up the frame */
};

struct builder {
    unwind_table *table;
    struct elf_file *file;
    const elf_symbols *symbols;
    size_t next_symbol;
};

static void add_at(struct builder *b, uint64_t address, struct unwind_row row)
{
    uint64_t offset;
    if (elf_file_offset_of(b->file, address, &offset))
        unwind_table_add(b->table, offset, row);
}

/* Until a function has set its frame pointer, following that would skip its caller. */
static void add_prologue(struct builder *b, const struct elf_symbol *function)
{
    static const uint8_t LANDING_PAD[] = {0xf3, 0x0f, 0x1e, 0xfa};
    static const uint8_t SET_UP[] = {0x55, 0x48, 0x89, 0xe5}; /* push %rbp; mov %rsp, %rbp */
    struct bytes code = elf_file_bytes(b->file, function->address);
    size_t size = function->size < MAX_PROLOGUE ? function->size : MAX_PROLOGUE;
    if (!size || !code.data || code.size < MAX_PROLOGUE)
        return;
    const uint8_t *push = memmem(code.data, size, SET_UP, sizeof(SET_UP));
    uint64_t address = function->address;
    add_at(b, address, (struct unwind_row){0, 8, RULE_PLAIN, UNWIND_SP, {SAVED_NOT, SAVED_NOT}});
    if (push) {
        address += push - code.data;
        add_at(b, address + 1, (struct unwind_row){0, 16, RULE_PLAIN, UNWIND_SP, {-2, SAVED_NOT}});
        add_at(b, address + sizeof(SET_UP), UNWIND_GUESS);
    } else {
        bool padded = memcmp(code.data, LANDING_PAD, sizeof(LANDING_PAD)) == 0;
        add_at(b, address + (padded ? sizeof(LANDING_PAD) : 0) + 1, UNWIND_GUESS);
    }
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
        if (symbol->address >= start && symbol->type == STT_FUNC)
            add_prologue(b, symbol);
    }
    /* The dynamic linker does not describe the code at which a process starts. */
    if (starts_here)
        add_at(b, entry, (struct unwind_row){.rule = RULE_OUTERMOST});
}

void unwind_table_build(unwind_table *table, struct elf_file *file)
{
    bool has_small_words = file && file->header.e_ident[EI_CLASS] != ELFCLASS64;
    unwind_table_add(table, 0,
                     has_small_words ? (struct unwind_row){.rule = RULE_UNKNOWN} : UNWIND_GUESS);
    if (!file || has_small_words || file->header.e_machine != EM_X86_64)
        return;
    struct builder b = {table, file, elf_file_symbols(file), 0};
    cfi_entries entries = {0};
    cfi_list(file, &entries);
    uint64_t end = 0;
    vec_each(entry, &entries) {
        uint64_t offset;
        if (entry->address < end || !elf_file_offset_of(file, entry->address, &offset))
            continue;
        add_gap(&b, end, entry->address);
        cfi_add_rows(entry, offset, table);
        end = entry->address + entry->size;
    }
    add_gap(&b, end, UINT64_MAX);
    vec_free(&entries);
}
