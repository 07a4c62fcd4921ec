#include "sym/cfi.h"

#include <dwarf.h>

enum {
    MAX_REMEMBERED = 8,
    PLT_ENTRY_SIZE = 16,
    MAX_PLT_SIZE = 1 << 24,
};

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
    uint64_t reg = cursor_number(expression, 1) - DW_OP_breg0;
    return (struct whereabouts){reg < 32 ? FROM_REGISTER : ELSEWHERE, reg,
                                (int64_t)cursor_leb(expression, true)};
}

static void define_cfa_by(struct rules *rules, struct cursor expression)
{
    static const uint8_t PLT_START[] = {DW_OP_breg16, 0, DW_OP_lit15, DW_OP_and};
    struct whereabouts sum = take_sum(&expression);
    struct bytes rest = {(const uint8_t *)expression.next, expression.end - expression.next};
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
    return (int64_t)(cursor_leb(c, is_signed) * (uint64_t)m->entry->data_factor);
}

/* Returns false if the instruction is not about the CFA. */
static bool run_on_cfa(struct machine *m, struct cursor *c, uint8_t op)
{
    struct rules *rules = &m->now;
    bool sets_register =
        op == DW_CFA_def_cfa || op == DW_CFA_def_cfa_sf || op == DW_CFA_def_cfa_register;
    if (sets_register) {
        rules->cfa = CFA_SUM;
        rules->reg = cursor_leb(c, false);
    }
    if (op == DW_CFA_def_cfa || op == DW_CFA_def_cfa_offset)
        rules->offset = (int64_t)cursor_leb(c, false);
    else if (op == DW_CFA_def_cfa_sf || op == DW_CFA_def_cfa_offset_sf)
        rules->offset = take_scaled(m, c, true);
    else if (op == DW_CFA_def_cfa_expression)
        define_cfa_by(rules, cursor_part(c, cursor_leb(c, false)));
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
        where = (struct whereabouts){IN_REGISTER, cursor_leb(c, false), 0};
        break;
    case DW_CFA_expression:
    case DW_CFA_val_expression:
        expression = cursor_part(c, cursor_leb(c, false));
        where = take_sum(&expression);
        if (op == DW_CFA_val_expression || expression.next != expression.end)
            where.form = ELSEWHERE;
        break;
    case DW_CFA_val_offset:
    case DW_CFA_val_offset_sf:
        cursor_leb(c, false);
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
    uint8_t op = cursor_number(c, 1);
    uint8_t operand = op & 0x3f;
    if (op >= DW_CFA_offset)
        return run_on_register(
            m, c, op >= DW_CFA_restore ? DW_CFA_restore_extended : DW_CFA_offset_extended, operand);
    if (op >= DW_CFA_advance_loc)
        advance(m, operand * m->entry->code_factor);
    else if (op >= DW_CFA_advance_loc1 && op <= DW_CFA_advance_loc4)
        advance(m, cursor_number(c, 1 << (op - DW_CFA_advance_loc1)) * m->entry->code_factor);
    else if (op == DW_CFA_remember_state && m->depth < MAX_REMEMBERED)
        m->remembered[m->depth++] = m->now;
    else if (op == DW_CFA_restore_state && m->depth)
        m->now = m->remembered[--m->depth];
    else if (op == DW_CFA_GNU_args_size)
        cursor_leb(c, false);
    else if (op != DW_CFA_nop && op != DW_CFA_AARCH64_negate_ra_state && !run_on_cfa(m, c, op))
        return run_on_register(m, c, op, cursor_leb(c, false));
    return true;
}

static bool run(struct machine *m, struct cursor program)
{
    while (program.next < program.end)
        if (!run_one(m, &program) || program.failed)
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
