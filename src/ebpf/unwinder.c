/* The routines that unwind a user stack. sym/unwind.c takes the same steps on the host. */
#include "ebpf/routine.h"

enum {
    /* Return probes put the start of a page of the kernel's in place of a return address. */
    TRAMPOLINE_ALIGNMENT = 4096,
    MAX_PROBED_RETURNS = 64,
};

/* 0 if it cannot be read. */
static struct operand read_user(struct routine *r, struct operand address)
{
    struct lir *l = r->l;
    lir_helper(l, probe_read_user, lir_pointer(l, on_stack(STACK_WORD)), imm(8), address);
    return lir_load(l, on_stack(STACK_WORD));
}

static struct operand has_flag(struct routine *r, enum stack_flag flag)
{
    return lir_alu(r->l, GET(r, at.flags), BPF_AND, imm(flag));
}

static void add_frame(struct routine *r, struct operand place, struct operand address)
{
    struct lir *l = r->l;
    struct address to = checked(r, GET(r, out));
    lir_store(l, to, place);
    lir_increase(l, STATE(r, out), imm(8));
    lir_label single = lir_if(l, has_flag(r, STACK_WITH_ADDRESSES), IR_NE, imm(0));
    lir_store(l, beyond(to, 8), address);
    lir_increase(l, STATE(r, out), imm(8));
    lir_place(l, single);
}

/* A binary search with no branch, which would double the verifier's paths each round. */
static struct address search_rows(struct routine *r, struct operand rows, struct operand offset)
{
    struct lir *l = r->l;
    struct operand found = lir_copy(l, imm(0));
    for (int64_t step = NODE_ROWS / 2; step; step /= 2) {
        int64_t size = step * (int64_t)sizeof(struct unwind_row);
        struct operand start = lir_load_sized(l, lir_indexed(l, at(rows, size), found), 4);
        struct operand above = lir_alu(l, lir_alu(l, offset, BPF_SUB, start), BPF_RSH, imm(63));
        lir_update(l, found, BPF_ADD,
                   lir_alu(l, lir_alu(l, above, BPF_XOR, imm(1)), BPF_MUL, imm(size)));
    }
    found = lir_at_most(l, found, (NODE_ROWS - 1) * sizeof(struct unwind_row));
    return lir_indexed(l, at(rows, 0), found);
}

void build_find_row(struct routine *r)
{
    struct lir *l = r->l;
    enter_with_unwinder(r);
    SET(r, row.rule, imm(RULE_UNKNOWN));
    SET(r, node_number, GET(r, table));
    struct operand offset = lir_at_most(l, r->params[1], INT32_MAX);
    for (int level = 0; level < NODE_LEVELS; level++) {
        struct operand rows = lir_helper(l, map_lookup_elem, lir_map(l, MAP_NODES),
                                         lir_pointer(l, STATE(r, node_number)));
        lir_branch(l, rows, IR_EQ, imm(0), r->fail);
        struct address row = search_rows(r, rows, offset);
        SET(r, node_number, lir_load_sized(l, beyond(row, offsetof(struct unwind_row, offset)), 4));
        struct operand rule = lir_load_sized(l, beyond(row, offsetof(struct unwind_row, rule)), 1);
        lir_label inner = lir_if(l, rule, IR_NE, imm(RULE_NODE));
        for (int64_t i = 0; i < (int64_t)sizeof(struct unwind_row); i += 4)
            lir_store_sized(l, beyond(STATE(r, row), i), 4, lir_load_sized(l, beyond(row, i), 4));
        lir_jump(l, r->fail);
        lir_place(l, inner);
    }
}

struct operand first_probed_return(struct routine *r)
{
    struct lir *l = r->l;
    const struct memory_facts *facts = &r->facts->memory;
    if (facts->task_uprobes < 0)
        return imm(0);
    struct operand task = lir_helper(l, get_current_task, NO_OPERAND);
    return runtime_read(l, runtime_read(l, task, facts->task_uprobes, 8), facts->uprobes_returns,
                        8);
}

/* Looks at one of the calls that have a return probe, for the word of the stack at `word`. */
void build_find_return(struct routine *r)
{
    struct lir *l = r->l;
    const struct memory_facts *facts = &r->facts->memory;
    enter_repeated(r);
    lir_return_if(l, GET(r, cursor), IR_EQ, imm(0), imm(1));
    struct operand slot = runtime_read(l, GET(r, cursor), facts->return_slot, 8);
    lir_label other = lir_if(l, slot, IR_EQ, GET(r, word));
    SET(r, at.pc, runtime_read(l, GET(r, cursor), facts->return_address, 8));
    lir_return(l, imm(1));
    lir_place(l, other);
    SET(r, cursor, runtime_read(l, GET(r, cursor), facts->return_next, 8));
}

static void read_return_address(struct routine *r, struct operand cfa)
{
    struct lir *l = r->l;
    SET(r, at.pc, read_user(r, lir_add(l, cfa, -8)));
    struct operand misalignment = lir_alu(l, GET(r, at.pc), BPF_AND, imm(TRAMPOLINE_ALIGNMENT - 1));
    lir_label plain = lir_if(l, misalignment, IR_EQ, imm(0));
    SET(r, word, lir_add(l, cfa, -8));
    SET(r, cursor, first_probed_return(r));
    repeat(r, RUNTIME_FIND_RETURN, MAX_PROBED_RETURNS);
    lir_place(l, plain);
}

static struct operand base_of_row(struct routine *r)
{
    struct lir *l = r->l;
    struct operand index = lir_at_most(l, GET(r, row.base), UNWIND_SP);
    struct operand offset = lir_alu(l, index, BPF_LSH, imm(3));
    struct operand base = lir_load(l, lir_indexed(l, STATE(r, at.registers), offset));
    lir_label known = lir_if(l, index, IR_ULT, imm(UNWIND_FOLLOWED));
    struct operand saved_at = lir_load(l, lir_indexed(l, STATE(r, at.saved_at), offset));
    lir_branch(l, saved_at, IR_EQ, imm(0), known);
    lir_move(l, base, read_user(r, saved_at));
    lir_place(l, known);
    return base;
}

static void note_saved(struct routine *r, int64_t reg, struct operand origin)
{
    struct lir *l = r->l;
    struct address saved_at = beyond(STATE(r, at.saved_at), 8 * reg);
    struct operand word = lir_load_sized(l, beyond(STATE(r, row.saved), reg), 1);
    lir_label done = lir_if(l, word, IR_NE, imm(SAVED_NOT));
    struct operand offset = lir_alu(l, lir_extend(l, word, 1, true), BPF_LSH, imm(3));
    lir_store(l, saved_at, lir_alu(l, origin, BPF_ADD, offset));
    lir_branch(l, word, IR_NE, imm((uint8_t)SAVED_LOST), done);
    lir_store(l, saved_at, imm(0));
    lir_store(l, beyond(STATE(r, at.registers), 8 * reg), imm(0));
    lir_place(l, done);
}

static lir_label if_rule(struct routine *r, enum ir_cond cond, enum unwind_rule rule)
{
    return lir_if(r->l, GET(r, row.rule), cond, imm(rule));
}

static void find_caller(struct routine *r, struct operand base, lir_label incomplete)
{
    struct lir *l = r->l;
    lir_label found = lir_label_new(l);
    struct operand cfa = lir_alu(l, base, BPF_ADD, lir_extend(l, GET(r, row.offset), 4, true));
    SET(r, at.after_call, imm(1));
    lir_label computed = if_rule(r, IR_UGE, RULE_REALIGNED);
    lir_label called = if_rule(r, IR_EQ, RULE_SIGNAL);
    SET(r, at.pc, read_user(r, lir_add(l, cfa, 8)));
    SET(r, at.after_call, imm(0));
    lir_move(l, cfa, read_user(r, cfa));
    lir_jump(l, found);
    lir_place(l, called);
    lir_move(l, cfa, read_user(r, cfa));
    lir_label checks = lir_label_new(l);
    lir_jump(l, checks);
    lir_place(l, computed);
    lir_move(l, base, cfa);
    lir_place(l, checks);
    lir_branch(l, cfa, IR_ULT, GET(r, at.registers[UNWIND_SP]), incomplete);
    SET(r, at.pc, GET(r, at.registers[UNWIND_DI]));
    lir_branch(l, GET(r, row.rule), IR_EQ, imm(RULE_VFORK), found);
    read_return_address(r, cfa);

    lir_place(l, found);
    SET(r, at.pc, lir_alu(l, GET(r, at.pc), BPF_AND, imm((int64_t)place_in(1, 0) - 1)));
    SET(r, at.registers[UNWIND_SP], cfa);
    for (int reg = 0; reg < UNWIND_FOLLOWED; reg++)
        note_saved(r, reg, base);
}

static void follow_row(struct routine *r, lir_label whole, lir_label incomplete)
{
    struct lir *l = r->l;
    lir_branch(l, GET(r, row.rule), IR_EQ, imm(RULE_OUTERMOST), whole);
    lir_branch(l, GET(r, row.rule), IR_EQ, imm(RULE_UNKNOWN), incomplete);
    struct operand base = base_of_row(r);
    lir_label has_base = lir_if(l, base, IR_EQ, imm(0));
    lir_branch(l, GET(r, row.rule), IR_NE, imm(RULE_GUESS), incomplete);
    lir_branch(l, GET(r, at.guessed), IR_EQ, imm(0), incomplete);
    lir_jump(l, whole);
    lir_place(l, has_base);
    SET(r, at.guessed, imm(0));
    lir_label sure = if_rule(r, IR_EQ, RULE_GUESS);
    SET(r, at.guessed, imm(1));
    lir_place(l, sure);
    find_caller(r, base, incomplete);
}

static void enter_mapping(struct routine *r, lir_label not_code)
{
    struct lir *l = r->l;
    lir_label other = lir_label_new(l);
    lir_label done = lir_label_new(l);
    struct operand address = lir_alu(l, GET(r, at.pc), BPF_SUB, GET(r, at.after_call));
    lir_branch(l, address, IR_ULT, GET(r, range.start), other);
    lir_branch(l, address, IR_ULT, GET(r, range.end), done);
    lir_place(l, other);
    lir_branch(l, lir_call(l, RUNTIME_FIND_MAPPING, GET(r, self), address, imm(1)), IR_EQ, imm(0),
               not_code);
    lir_place(l, done);
}

/* Adds the frame at the position, and returns its place, as it is for an exact address. */
static struct operand add_present_frame(struct routine *r)
{
    struct lir *l = r->l;
    struct operand place = GET(r, at.pc);
    struct operand marked = lir_copy(l, place);
    lir_label anonymous = lir_if(l, GET(r, range.place), IR_NE, imm(0));
    lir_update(l, place, BPF_SUB, GET(r, range.start));
    lir_update(l, place, BPF_ADD, GET(r, range.place));
    struct operand mark = lir_alu(l, GET(r, at.after_call), BPF_MUL, imm(PLACE_AFTER_CALL));
    lir_move(l, marked, lir_alu(l, place, BPF_OR, mark));
    lir_place(l, anonymous);
    add_frame(r, marked, GET(r, at.pc));
    lir_increase(l, STATE(r, at.room), imm(-1));
    return place;
}

void build_unwind_step(struct routine *r)
{
    struct lir *l = r->l;
    lir_label whole = lir_label_new(l);
    lir_label stop = lir_label_new(l);
    enter_repeated(r);
    lir_branch(l, GET(r, at.room), IR_EQ, imm(0), stop);
    enter_mapping(r, stop);
    lir_label loaded = lir_if(l, GET(r, table), IR_EQ, imm(0));
    SET(r, outcome, imm(UNWOUND_UP_TO_A_NEW_FILE));
    lir_jump(l, stop);
    lir_place(l, loaded);
    struct operand offset = lir_alu(l, add_present_frame(r), BPF_AND, imm(PLACE_AFTER_CALL - 1));
    lir_call(l, RUNTIME_FIND_ROW, GET(r, self), lir_alu(l, offset, BPF_SUB, GET(r, at.after_call)));
    follow_row(r, whole, stop);
    lir_return(l, imm(0));
    lir_place(l, whole);
    SET(r, outcome, imm(UNWOUND_WHOLE));
    lir_place(l, stop);
    lir_return(l, imm(1));
}

/* These are the registers as the thread left them, be it by a trap, a call or an interrupt. */
static void load_registers(struct routine *r)
{
    static const int64_t WORDS[UNWIND_REGISTERS] = REGS_FOR_UNWINDING;
    struct lir *l = r->l;
    struct operand task = lir_helper(l, get_current_task_btf, NO_OPERAND);
    struct operand registers = lir_helper(l, task_pt_regs, task);
    SET(r, at.pc, lir_load(l, at(registers, 8L * REGS_PC)));
    /* A worker of the kernel's may have memory, but has never run in it. */
    lir_branch(l, GET(r, at.pc), IR_EQ, imm(0), r->fail);
    for (int64_t i = 0; i < UNWIND_REGISTERS; i++)
        lir_store(l, beyond(STATE(r, at.registers), 8 * i),
                  lir_load(l, at(registers, 8 * WORDS[i])));
    for (int64_t i = 0; i < UNWIND_FOLLOWED; i++)
        lir_store(l, beyond(STATE(r, at.saved_at), 8 * i), imm(0));
    SET(r, at.after_call, imm(0));
    SET(r, at.guessed, imm(0));
}

static void end_frames(struct routine *r)
{
    struct lir *l = r->l;
    lir_label done = lir_label_new(l);
    lir_label in_part = lir_if(l, GET(r, outcome), IR_EQ, imm(UNWOUND_UP_TO_A_NEW_FILE));
    struct operand ticket = lir_fetch_add(l, CONTROL_FIELD(tickets), imm(1));
    SET(r, news.ticket, lir_alu(l, ticket, BPF_OR, imm((int64_t)place_in(PLACE_TICKET, 0))));
    send_copy(r);
    lir_label lost = lir_if(l, GET(r, news_lost), IR_EQ, imm(0));
    add_frame(r, GET(r, news.ticket), GET(r, at.pc));
    lir_jump(l, done);
    lir_place(l, lost);
    runtime_count_loss(l, r->layout, IR_LOSS_STACK);
    lir_place(l, in_part);
    lir_branch(l, GET(r, outcome), IR_EQ, imm(UNWOUND_WHOLE), done);
    lir_branch(l, lir_alu(l, GET(r, at.room), BPF_OR, has_flag(r, STACK_MARKS_LIMIT)), IR_EQ,
               imm(0), done);
    add_frame(r, imm((int64_t)PLACE_INCOMPLETE), imm(0));
    lir_place(l, done);
}

void build_unwind(struct routine *r)
{
    struct lir *l = r->l;
    enter_with_unwinder(r);
    SET(r, out, lir_add(l, r->params[1], sizeof(struct stack_header)));
    begin_in_process(r);
    load_registers(r);
    SET(r, outcome, imm(UNWOUND_IN_PART));
    repeat(r, RUNTIME_UNWIND_STEP, STACK_MAX_FRAMES + 1);
    end_frames(r);
    struct operand size = lir_alu(l, GET(r, out), BPF_SUB, r->params[1]);
    lir_return(l, lir_add(l, size, -(int64_t)sizeof(struct stack_header)));
}
