#include "sym/cfi.h"

#include <dwarf.h>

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

enum {
    MAX_REMEMBERED = 8,
    PLT_ENTRY_SIZE = 16,
    MAX_PLT_SIZE = 1 << 24,
};

/* Reading beyond the end gives zeros. */
struct cursor {
    const uint8_t *next, *end;
    uint64_t bias; /* from a pointer to the address that the file gives that byte */
};

static struct bytes take_bytes(struct cursor *c, uint64_t size)
{
    size_t left = c->end - c->next;
    struct bytes bytes = {c->next, size < left ? size : left};
    c->next += bytes.size;
    return bytes;
}

static struct cursor take_part(struct cursor *c, uint64_t size)
{
    struct bytes part = take_bytes(c, size);
    return (struct cursor){part.data, part.data + part.size, c->bias};
}

static uint64_t take_fixed(struct cursor *c, size_t size)
{
    uint64_t value = 0;
    struct bytes bytes = take_bytes(c, size);
    memcpy(&value, bytes.data, bytes.size);
    return value;
}

static uint64_t take_leb(struct cursor *c, bool is_signed)
{
    uint64_t value = 0;
    for (int shift = 0; shift < 64 && c->next < c->end; shift += 7) {
        uint64_t byte = *c->next++;
        value |= (byte & 0x7f) << shift;
        if (byte < 0x80)
            return is_signed && byte & 0x40 && shift < 57 ? value | UINT64_MAX << (shift + 7)
                                                          : value;
    }
    return value;
}

static uint64_t take_pointer(struct cursor *c, uint8_t encoding)
{
    static const uint8_t SIZES[8] = {
        [DW_EH_PE_absptr] = 8, [DW_EH_PE_udata2] = 2, [DW_EH_PE_udata4] = 4, [DW_EH_PE_udata8] = 8};
    uint64_t origin = (encoding & 0x70) == DW_EH_PE_pcrel ? (uintptr_t)c->next + c->bias : 0;
    bool is_signed = encoding & DW_EH_PE_signed;
    size_t size = SIZES[encoding & 7];
    if (!size)
        return origin + take_leb(c, is_signed);
    uint64_t sign = (uint64_t)is_signed << (8 * size - 1);
    return origin + ((take_fixed(c, size) ^ sign) - sign);
}

static struct cursor cursor_at(const struct elf_file *file, uint64_t address)
{
    struct bytes bytes = elf_file_bytes(file, address);
    const uint8_t *start = bytes.data ? bytes.data : (const uint8_t *)"";
    return (struct cursor){start, start + bytes.size, address - (uintptr_t)start};
}

/* A file that has lost its section headers still has the index that points at the section. */
static struct cursor find_section(const struct elf_file *file)
{
    GElf_Shdr header;
    if (elf_file_section(file, ".eh_frame", &header)) {
        struct cursor rest = cursor_at(file, header.sh_addr);
        return take_part(&rest, header.sh_size);
    }
    const GElf_Phdr *segment = elf_file_segment(file, PT_GNU_EH_FRAME);
    struct cursor index = cursor_at(file, segment ? segment->p_vaddr : UINT64_MAX);
    uint8_t encoding = take_fixed(&index, 4) >> 8;
    return cursor_at(file, segment ? take_pointer(&index, encoding) : UINT64_MAX);
}

/* Fills in what an entry takes from its CIE. Returns how its addresses are encoded, or -1. */
static int read_cie(struct cursor cie, struct cfi_entry *entry, bool *has_extras)
{
    int encoding = DW_EH_PE_absptr;
    if (take_fixed(&cie, 4) != 0)
        return -1;
    take_fixed(&cie, 1);
    struct bytes letters = take_bytes(&cie, strnlen((const char *)cie.next, cie.end - cie.next));
    take_fixed(&cie, 1);
    entry->code_factor = take_leb(&cie, false);
    entry->data_factor = (int64_t)take_leb(&cie, true);
    *has_extras = letters.size;
    if (take_leb(&cie, false) != DWARF_RETURN || (letters.size && letters.data[0] != 'z'))
        return -1;
    struct cursor extras = take_part(&cie, letters.size ? take_leb(&cie, false) : 0);
    for (size_t i = 1; i < letters.size; i++) {
        if (letters.data[i] == 'R')
            encoding = (int)take_fixed(&extras, 1);
        else if (letters.data[i] == 'P')
            take_pointer(&extras, take_fixed(&extras, 1));
        else if (letters.data[i] == 'L')
            take_fixed(&extras, 1);
        entry->is_signal_frame |= letters.data[i] == 'S';
    }
    entry->setup = take_bytes(&cie, UINT64_MAX);
    return encoding;
}

static void read_fde(struct cursor section, struct cursor fde, cfi_entries *entries)
{
    size_t position = fde.next - section.next;
    uint64_t distance = take_fixed(&fde, 4);
    if (!distance || distance > position)
        return;
    struct cfi_entry entry = {0};
    bool has_extras;
    take_bytes(&section, position - distance);
    int encoding = read_cie(take_part(&section, take_fixed(&section, 4)), &entry, &has_extras);
    if (encoding < 0)
        return;
    entry.address = take_pointer(&fde, encoding);
    entry.size = take_pointer(&fde, encoding & 0x0f);
    take_bytes(&fde, has_extras ? take_leb(&fde, false) : 0);
    entry.program = take_bytes(&fde, UINT64_MAX);
    if (entry.size && entry.size <= UINT32_MAX)
        vec_push(NULL, entries, entry);
}

static int by_address(const void *left, const void *right)
{
    const struct cfi_entry *a = left;
    const struct cfi_entry *b = right;
    return (a->address > b->address) - (a->address < b->address);
}

void cfi_list(const struct elf_file *file, cfi_entries *entries)
{
    struct cursor section = find_section(file);
    struct cursor rest = section;
    for (uint64_t size; (size = take_fixed(&rest, 4));)
        read_fde(section, take_part(&rest, size), entries);
    if (entries->count)
        qsort(entries->items, entries->count, sizeof(struct cfi_entry), by_address);
}

/* Where a register of the caller is. */
struct whereabouts {
    enum {
        UNCHANGED,
        UNDEFINED,
        FROM_CFA,      /* in memory, at the CFA + offset */
        FROM_REGISTER, /* in memory, at that register + offset */
        IN_REGISTER,
        ELSEWHERE,
    } form;
    uint64_t reg;
    int64_t offset;
};

struct rules {
    enum {
        CFA_SUM,    /* reg + offset */
        CFA_STORED, /* in memory there */
        CFA_PLT,    /* the sum, and a word more from byte `pushed_from` of each entry */
        CFA_OTHER,
    } cfa;
    uint64_t reg;
    int64_t offset;
    uint32_t pushed_from;
    struct whereabouts of[DWARF_RETURN + 1];
};

struct machine {
    const struct cfi_entry *entry;
    unwind_table *table;
    uint64_t offset; /* of the function in the file */
    uint64_t done;   /* how many of its bytes have their rows */
    struct rules now, first, remembered[MAX_REMEMBERED];
    size_t depth;
};

/* `origin` is how far below the CFA the words are counted from. */
static int8_t saved_word(const struct rules *rules, int reg, int64_t origin)
{
    struct whereabouts where = rules->of[reg];
    if (where.form == UNCHANGED)
        return SAVED_NOT;
    bool reachable = rules->cfa == CFA_STORED
                         ? where.form == FROM_REGISTER && where.reg == rules->reg
                         : where.form == FROM_CFA;
    int64_t word = (where.offset + origin) / 8;
    return (int8_t)(reachable && word > SAVED_LOST && word < SAVED_NOT ? word : SAVED_LOST);
}

/* GCC saves the link register at the bottom of a frame. */
static enum unwind_rule rule_for_link(const struct rules *rules)
{
    if (saved_word(rules, DWARF_RETURN, 0) != SAVED_LOST)
        return RULE_PLAIN;
    return saved_word(rules, DWARF_RETURN, rules->offset) != SAVED_LOST ? RULE_LARGE : RULE_UNKNOWN;
}

static enum unwind_rule rule_for(const struct rules *rules, bool is_signal_frame)
{
    struct whereabouts pc = rules->of[DWARF_RETURN];
    if (pc.form == UNDEFINED)
        return RULE_OUTERMOST;
    if (rules->cfa == CFA_OTHER || rules->offset != (int32_t)rules->offset ||
        (rules->reg != DWARF_SP && rules->reg != DWARF_BP && rules->reg != DWARF_BX))
        return RULE_UNKNOWN;
    if (UNWINDS_BY_LINK)
        return rules->cfa == CFA_SUM ? rule_for_link(rules) : RULE_UNKNOWN;
    if (pc.form == FROM_CFA && pc.offset == -8)
        return rules->cfa == CFA_STORED ? RULE_REALIGNED : RULE_PLAIN;
    if (rules->cfa != CFA_STORED)
        return pc.form == IN_REGISTER && pc.reg == DWARF_DI ? RULE_VFORK : RULE_UNKNOWN;
    return is_signal_frame && pc.offset == rules->offset + 8 ? RULE_SIGNAL : RULE_UNKNOWN;
}

/* The rules as they stand hold for the next `size` bytes. */
static void advance(struct machine *m, uint64_t size)
{
    const struct rules *rules = &m->now;
    uint64_t left = m->entry->size - m->done;
    uint64_t end = m->done + (size < left ? size : left);
    enum unwind_rule rule = rule_for(rules, m->entry->is_signal_frame);
    int64_t origin = rule == RULE_LARGE ? rules->offset : 0;
    struct unwind_row row = {
        .offset = (int32_t)rules->offset,
        .rule = rule,
        .base = rules->reg == DWARF_BP   ? UNWIND_BP
                : rules->reg == DWARF_BX ? UNWIND_BX
                                         : UNWIND_SP,
        .saved = {saved_word(rules, DWARF_BP, origin), saved_word(rules, DWARF_BX, origin)},
    };
    for (; rules->cfa == CFA_PLT && m->done < end && end < MAX_PLT_SIZE; m->done++) {
        bool pushed = (m->entry->address + m->done) % PLT_ENTRY_SIZE >= rules->pushed_from;
        row.offset = pushed ? 16 : 8;
        unwind_table_add(m->table, m->offset + m->done, row);
    }
    if (m->done < end)
        unwind_table_add(m->table, m->offset + m->done, row);
    m->done = end;
}

/* Takes "register + offset" from the start of an expression. */
static struct whereabouts take_sum(struct cursor *expression)
{
    uint64_t reg = take_fixed(expression, 1) - DW_OP_breg0;
    return (struct whereabouts){reg < 32 ? FROM_REGISTER : ELSEWHERE, reg,
                                (int64_t)take_leb(expression, true)};
}

static void define_cfa_by(struct rules *rules, struct cursor expression)
{
    static const uint8_t PLT_START[] = {DW_OP_breg16, 0, DW_OP_lit15, DW_OP_and};
    struct whereabouts sum = take_sum(&expression);
    struct bytes rest = take_bytes(&expression, UINT64_MAX);
    rules->reg = sum.reg;
    rules->offset = sum.offset;
    rules->cfa = rest.size == 1 && rest.data[0] == DW_OP_deref ? CFA_STORED : CFA_OTHER;
    if (rest.size > sizeof(PLT_START) && memcmp(rest.data, PLT_START, sizeof(PLT_START)) == 0) {
        rules->cfa = CFA_PLT;
        rules->pushed_from = rest.data[sizeof(PLT_START)] - DW_OP_lit0;
    }
}

static int64_t take_scaled(const struct machine *m, struct cursor *c, bool is_signed)
{
    return (int64_t)(take_leb(c, is_signed) * (uint64_t)m->entry->data_factor);
}

/* Returns false if the instruction is not about the CFA. */
static bool run_on_cfa(struct machine *m, struct cursor *c, uint8_t op)
{
    struct rules *rules = &m->now;
    bool sets_register =
        op == DW_CFA_def_cfa || op == DW_CFA_def_cfa_sf || op == DW_CFA_def_cfa_register;
    if (sets_register) {
        rules->cfa = CFA_SUM;
        rules->reg = take_leb(c, false);
    }
    if (op == DW_CFA_def_cfa || op == DW_CFA_def_cfa_offset)
        rules->offset = (int64_t)take_leb(c, false);
    else if (op == DW_CFA_def_cfa_sf || op == DW_CFA_def_cfa_offset_sf)
        rules->offset = take_scaled(m, c, true);
    else if (op == DW_CFA_def_cfa_expression)
        define_cfa_by(rules, take_part(c, take_leb(c, false)));
    else
        return sets_register;
    return true;
}

/* Returns false if the instruction is unknown. */
static bool run_on_register(struct machine *m, struct cursor *c, uint8_t op, uint64_t reg)
{
    struct whereabouts where = {.form = ELSEWHERE};
    struct cursor expression;
    switch (op) {
    case DW_CFA_offset_extended:
    case DW_CFA_offset_extended_sf:
        where = (struct whereabouts){FROM_CFA, 0, take_scaled(m, c, op != DW_CFA_offset_extended)};
        break;
    case DW_CFA_restore_extended:
        where = reg <= DWARF_RETURN ? m->first.of[reg] : where;
        break;
    case DW_CFA_undefined:
    case DW_CFA_same_value:
        where.form = op == DW_CFA_undefined ? UNDEFINED : UNCHANGED;
        break;
    case DW_CFA_register:
        where = (struct whereabouts){IN_REGISTER, take_leb(c, false), 0};
        break;
    case DW_CFA_expression:
    case DW_CFA_val_expression:
        expression = take_part(c, take_leb(c, false));
        where = take_sum(&expression);
        if (op == DW_CFA_val_expression || expression.next != expression.end)
            where.form = ELSEWHERE;
        break;
    case DW_CFA_val_offset:
    case DW_CFA_val_offset_sf:
        take_leb(c, false);
        break;
    default:
        return false;
    }
    if (reg <= DWARF_RETURN)
        m->now.of[reg] = where;
    return true;
}

static bool run_one(struct machine *m, struct cursor *c)
{
    uint8_t op = take_fixed(c, 1);
    uint8_t operand = op & 0x3f;
    if (op >= DW_CFA_offset)
        return run_on_register(
            m, c, op >= DW_CFA_restore ? DW_CFA_restore_extended : DW_CFA_offset_extended, operand);
    if (op >= DW_CFA_advance_loc)
        advance(m, operand * m->entry->code_factor);
    else if (op >= DW_CFA_advance_loc1 && op <= DW_CFA_advance_loc4)
        advance(m, take_fixed(c, 1 << (op - DW_CFA_advance_loc1)) * m->entry->code_factor);
    else if (op == DW_CFA_remember_state && m->depth < MAX_REMEMBERED)
        m->remembered[m->depth++] = m->now;
    else if (op == DW_CFA_restore_state && m->depth)
        m->now = m->remembered[--m->depth];
    else if (op == DW_CFA_GNU_args_size)
        take_leb(c, false);
    else if (op != DW_CFA_nop && op != DW_CFA_AARCH64_negate_ra_state && !run_on_cfa(m, c, op))
        return run_on_register(m, c, op, take_leb(c, false));
    return true;
}

static bool run(struct machine *m, struct bytes program)
{
    struct cursor c = {program.data, program.data + program.size, 0};
    while (c.next < c.end)
        if (!run_one(m, &c))
            return false;
    return true;
}

void cfi_add_rows(const struct cfi_entry *entry, uint64_t offset, unwind_table *table)
{
    struct machine m = {entry, table, offset, .now = {CFA_OTHER}};
    bool understood = run(&m, entry->setup);
    m.first = m.now;
    if (!understood || !run(&m, entry->program))
        m.now = (struct rules){.cfa = CFA_OTHER};
    advance(&m, UINT64_MAX);
}

void unwind_table_add(unwind_table *table, uint64_t start, struct unwind_row row)
{
    if (start >= UINT32_MAX || (table->count && start < vec_last(table).start))
        return;
    if (table->count && start == vec_last(table).start)
        table->count--;
    row.start = table->count ? vec_last(table).start : 0;
    if (table->count && memcmp(&row, &vec_last(table), sizeof(row)) == 0)
        return;
    row.start = start;
    vec_push(NULL, table, row);
}
