/* The routines that unwind a user stack. sym/unwind.c takes the same steps on the host. */
#include "ebpf/routine.h"

enum {
    /* Return probes put the start of a page of the kernel's in place of a return address. */
    TRAMPOLINE_ALIGNMENT = 4096,
    MAX_PROBED_RETURNS = 64,
};

/* A word, or 0 if it cannot be read. A read costs much more than its bytes, and frames are small.
 */
static struct operand read_stack(struct routine *r, struct operand address)
{
    struct lir *l = r->l;
    struct operand start = lir_alu(l, address, BPF_AND, imm(-WINDOW_SIZE));
    lir_label at_hand = lir_if(l, start, IR_NE, GET(r, window_start));
    SET(r, window_start, start);
    lir_helper(l, probe_read_user, lir_pointer(l, STATE(r, window)), imm(WINDOW_SIZE), start);
    lir_place(l, at_hand);
    struct operand offset = lir_alu(l, address, BPF_AND, imm(WINDOW_SIZE - 8));
    return lir_load(l, lir_indexed(l, STATE(r, window), offset));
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

static void copy_row(struct lir *l, struct address to, struct address from)
{
    for (int64_t i = 0; i < (int64_t)sizeof(struct unwind_row); i += 4)
        lir_store_sized(l, beyond(to, i), 4, lir_load_sized(l, beyond(from, i), 4));
}

static struct address row_in_table(struct routine *r, struct operand place)
{
    struct lir *l = r->l;
    lir_label found = lir_label_new(l);
    struct operand row = lir_register(l);
    struct operand offset = lir_alu(l, place, BPF_AND, imm(PLACE_AFTER_CALL - 1));
    offset = lir_at_most(l, offset, INT32_MAX);
    SET(r, node_number, GET(r, present.table));
    for (int level = 0; level < NODE_LEVELS; level++) {
        struct operand rows = lir_helper(l, map_lookup_elem, lir_map(l, MAP_NODES),
                                         lir_pointer(l, STATE(r, node_number)));
        lir_branch(l, rows, IR_EQ, imm(0), r->fail);
        lir_move(l, row, lir_pointer(l, search_rows(r, rows, offset)));
        struct operand rule = lir_load_sized(l, at(row, offsetof(struct unwind_row, rule)), 1);
        lir_branch(l, rule, IR_NE, imm(RULE_NODE), found);
        SET(r, node_number, lir_load_sized(l, at(row, offsetof(struct unwind_row, offset)), 4));
    }
    lir_place(l, found);
    return at(row, 0);
}

void build_find_row(struct routine *r)
{
    struct lir *l = r->l;
    struct operand place = r->params[1];
    enter_with_unwinder(r);
    SET(r, row.rule, imm(RULE_UNKNOWN));
    struct operand hash = runtime_hash_word(l, imm(0), place);
    struct operand index = lir_alu(l, hash, BPF_AND, imm((1 << RECENT_ROW_BITS) - 1));
    struct address recent = lir_indexed(l, STATE(r, recent),
                                        lir_alu(l, index, BPF_MUL, imm(sizeof(struct recent_row))));
    struct address row = beyond(recent, offsetof(struct recent_row, row));
    lir_label known = lir_if(l, lir_load(l, recent), IR_NE, place);
    copy_row(l, row, row_in_table(r, place));
    lir_store(l, recent, place);
    lir_place(l, known);
    copy_row(l, STATE(r, row), row);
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

/* `index` is an unwind_register. */
static struct operand value_of(struct routine *r, struct operand index)
{
    struct lir *l = r->l;
    struct operand offset = lir_alu(l, index, BPF_LSH, imm(3));
    struct operand value = lir_load(l, lir_indexed(l, STATE(r, at.registers), offset));
    lir_label known = lir_if(l, index, IR_ULT, imm(UNWIND_FOLLOWED));
    struct operand saved_at = lir_load(l, lir_indexed(l, STATE(r, at.saved_at), offset));
    lir_branch(l, saved_at, IR_EQ, imm(0), known);
    lir_move(l, value, read_stack(r, saved_at));
    lir_place(l, known);
    return value;
}

/* Once the saved registers are those of the caller. */
static void take_return_address(struct routine *r, struct operand cfa)
{
    struct lir *l = r->l;
    SET(r, word, lir_add(l, cfa, -PUSHED_BY_CALL));
    if (UNWINDS_BY_LINK) {
        SET(r, at.pc, value_of(r, lir_copy(l, imm(UNWIND_LINK))));
        SET(r, at.registers[UNWIND_LINK], imm(0));
        SET(r, at.saved_at[UNWIND_LINK], imm(0));
    } else {
        SET(r, at.pc, read_stack(r, GET(r, word)));
    }
    struct operand misalignment = lir_alu(l, GET(r, at.pc), BPF_AND, imm(TRAMPOLINE_ALIGNMENT - 1));
    lir_label plain = lir_if(l, misalignment, IR_EQ, imm(0));
    SET(r, cursor, first_probed_return(r));
    repeat(r, RUNTIME_FIND_RETURN, MAX_PROBED_RETURNS);
    lir_place(l, plain);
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
    SET(r, at.pc, read_stack(r, lir_add(l, cfa, 8)));
    SET(r, at.after_call, imm(0));
    lir_move(l, cfa, read_stack(r, cfa));
    lir_jump(l, found);
    lir_place(l, called);
    lir_move(l, cfa, read_stack(r, cfa));
    lir_label checks = lir_label_new(l);
    lir_jump(l, checks);
    lir_place(l, computed);
    lir_branch(l, GET(r, row.rule), IR_EQ, imm(RULE_LARGE), checks);
    lir_move(l, base, cfa);
    lir_place(l, checks);
    lir_branch(l, cfa, IR_ULT, GET(r, at.registers[UNWIND_SP]), incomplete);
    SET(r, at.pc, GET(r, at.registers[UNWIND_DI]));

    lir_place(l, found);
    SET(r, at.registers[UNWIND_SP], cfa);
    for (int reg = 0; reg < UNWIND_FOLLOWED; reg++)
        note_saved(r, reg, base);
    lir_label has_pc = if_rule(r, IR_NE, RULE_SIGNAL);
    lir_branch(l, GET(r, row.rule), IR_EQ, imm(RULE_VFORK), has_pc);
    take_return_address(r, GET(r, at.registers[UNWIND_SP]));
    lir_place(l, has_pc);
    SET(r, at.pc, lir_alu(l, GET(r, at.pc), BPF_AND, imm((int64_t)place_in(1, 0) - 1)));
}

static void do_without_stack_pointer(struct routine *r)
{
    struct lir *l = r->l;
    const struct unwind_row guess = UNWIND_GUESS;
    lir_label done = lir_if(l, GET(r, at.guessed), IR_NE, imm(0));
    SET(r, row.base, imm(UNWIND_BP));
    lir_label unsaved = if_rule(r, IR_EQ, RULE_PLAIN);
    struct operand word = lir_extend(l, GET(r, row.saved[UNWIND_BP]), 1, true);
    struct operand link_word = lir_extend(l, GET(r, row.saved[UNWIND_LINK]), 1, true);
    SET(r, row.offset, lir_alu(l, word, BPF_MUL, imm(-8)));
    lir_branch(l, lir_alu(l, link_word, BPF_SUB, word), IR_EQ, imm(1), done);
    lir_place(l, unsaved);
    SET(r, row.offset, imm(guess.offset));
    SET(r, row.rule, imm(guess.rule));
    SET(r, row.saved[UNWIND_BP], imm(guess.saved[UNWIND_BP]));
    SET(r, row.saved[UNWIND_LINK], imm(guess.saved[UNWIND_LINK]));
    lir_place(l, done);
}

static void follow_row(struct routine *r, lir_label whole, lir_label incomplete)
{
    struct lir *l = r->l;
    lir_branch(l, GET(r, row.rule), IR_EQ, imm(RULE_OUTERMOST), whole);
    if (UNWINDS_BY_LINK)
        do_without_stack_pointer(r);
    lir_branch(l, GET(r, row.rule), IR_EQ, imm(RULE_UNKNOWN), incomplete);
    struct operand base = value_of(r, lir_at_most(l, GET(r, row.base), UNWIND_SP));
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

static void jump_if_present(struct routine *r, struct operand address, lir_label target)
{
    lir_label below = lir_if(r->l, address, IR_UGE, GET(r, present.range.start));
    lir_branch(r->l, address, IR_ULT, GET(r, present.range.end), target);
    lir_place(r->l, below);
}

static void enter_mapping(struct routine *r, lir_label not_code)
{
    struct lir *l = r->l;
    lir_label done = lir_label_new(l);
    struct operand address = lir_alu(l, GET(r, at.pc), BPF_SUB, GET(r, at.after_call));
    jump_if_present(r, address, done);
    for (int64_t i = 0; i < (int64_t)sizeof(struct mapped); i += 8) {
        struct operand word = lir_load(l, beyond(STATE(r, present), i));
        lir_store(l, beyond(STATE(r, present), i), lir_load(l, beyond(STATE(r, previous), i)));
        lir_store(l, beyond(STATE(r, previous), i), word);
    }
    jump_if_present(r, address, done);
    /* The search fails while another thread changes the tree of mappings, which is soon done. */
    for (int attempt = 0; attempt < 3; attempt++)
        lir_branch(l, lir_call(l, RUNTIME_FIND_MAPPING, GET(r, self), address, imm(1)), IR_NE,
                   imm(0), done);
    lir_jump(l, not_code);
    lir_place(l, done);
}

/* Adds the frame at the position, and returns its place, as it is for an exact address. */
static struct operand add_present_frame(struct routine *r)
{
    struct lir *l = r->l;
    struct operand place = GET(r, at.pc);
    struct operand marked = lir_copy(l, place);
    lir_label anonymous = lir_if(l, GET(r, present.range.place), IR_NE, imm(0));
    lir_update(l, place, BPF_SUB, GET(r, present.range.start));
    lir_update(l, place, BPF_ADD, GET(r, present.range.place));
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
    lir_label loaded = lir_if(l, GET(r, present.table), IR_EQ, imm(0));
    SET(r, outcome, imm(UNWOUND_UP_TO_A_NEW_FILE));
    lir_jump(l, stop);
    lir_place(l, loaded);
    struct operand place = add_present_frame(r);
    lir_call(l, RUNTIME_FIND_ROW, GET(r, self), lir_alu(l, place, BPF_SUB, GET(r, at.after_call)));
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
    SET(r, window_start, imm(-1));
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
