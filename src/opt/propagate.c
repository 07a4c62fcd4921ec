/*
 * Propagation of constants and copies, with folding, in one pass down the function.
 *
 * It needs no dominator tree. An instruction dominates the present one unless a jump from before it
 * has landed since, so the dominators are a stack, and each label pops those that come after its
 * earliest jump. The head of a loop pops them all.
 */
#include "opt/liveness.h"
#include "opt/passes.h"
#include "opt/rewrite.h"

struct propagation {
    struct ir_function *function;
    /* Positions count from 1 here, so that 0 is none. */
    uint32_t *last_write;    /* for each local */
    uint32_t *earliest_jump; /* for each label */
    bool *dominates;         /* for each position */
    uint64_t *bits;          /* for each position: those that may be set in its result */
    VEC(uint32_t) dominators;
    VEC(uint32_t) contexts; /* the dominators that fetch something steady */
    bool changed;
};

static struct ir_insn *at(const struct propagation *p, uint32_t position)
{
    return &p->function->insns.items[position - 1];
}

static bool unchanged_since(const struct propagation *p, struct ir_value value, uint32_t position)
{
    return value.form != IR_LOCAL || p->last_write[value.local] < position;
}

/* The instruction that gave a local its present value, if its own operands still have theirs. */
static const struct ir_insn *definition(const struct propagation *p, struct ir_value value)
{
    uint32_t position = value.form == IR_LOCAL ? p->last_write[value.local] : 0;
    if (!p->dominates[position])
        return NULL;
    const struct ir_insn *insn = at(p, position);
    bool fresh = unchanged_since(p, insn->a, position) && unchanged_since(p, insn->b, position);
    return fresh ? insn : NULL;
}

/* A move may cut a string, and bytes have no constants. */
static bool is_plain_copy(const struct propagation *p, const struct ir_insn *move)
{
    struct ir_type to = ir_type_of(p->function, move->dst);
    struct ir_type from = ir_type_of(p->function, move->a);
    return to.kind == from.kind && (to.kind == IR_INT || from.size == to.size ||
                                    (to.kind == IR_STRING && from.size < to.size));
}

static void substitute(struct propagation *p, struct ir_insn *insn, struct ir_value *operand)
{
    const struct ir_insn *source = definition(p, *operand);
    if (!source || source->op != IR_MOVE || !is_plain_copy(p, source))
        return;
    bool may_overlap = ir_type_of(p->function, *operand).kind == IR_INT || insn->op == IR_MOVE;
    if (may_overlap || !ir_same_value(source->a, insn->dst)) {
        *operand = source->a;
        p->changed = true;
    }
}

static void become(struct propagation *p, struct ir_insn *insn, struct ir_value value)
{
    insn_to_move(insn, value);
    p->changed = true;
}

static bool is_const(struct ir_value value, int64_t constant)
{
    return value.form == IR_CONST && value.constant == constant;
}

/* The bits that may be set in an integer. */
static uint64_t bits_of(const struct propagation *p, struct ir_value value)
{
    if (value.form == IR_CONST)
        return value.constant;
    uint32_t position = value.form == IR_LOCAL ? p->last_write[value.local] : 0;
    return p->dominates[position] ? p->bits[position] : UINT64_MAX;
}

static uint64_t bits_of_result(const struct propagation *p, const struct ir_insn *insn)
{
    uint64_t a = bits_of(p, insn->a), b = bits_of(p, insn->b);
    switch (insn->op) {
    case IR_TEST:
        return 1;
    case IR_AND:
        return a & b;
    case IR_OR:
    case IR_XOR:
        return a | b;
    case IR_SHL:
    case IR_SHR:
    case IR_SAR:
        return insn->b.form == IR_CONST ? ir_arithmetic(insn->op, (int64_t)a, (int64_t)b) : -1;
    case IR_EXTEND:
        return ir_extended((int64_t)a, insn->type.size, insn->type.is_signed);
    case IR_LOAD:
    case IR_READ:
        return ir_extended(-1, insn->type.size, insn->type.is_signed);
    default:
        return UINT64_MAX;
    }
}

/* (x + 1) + 2 is x + 3, as in the address of a member's member; masks combine so too. */
static void combine_constants(struct propagation *p, struct ir_insn *insn)
{
    const struct ir_insn *inner = definition(p, insn->a);
    if ((insn->op != IR_ADD && insn->op != IR_AND) || insn->b.form != IR_CONST || !inner ||
        inner->op != insn->op || inner->b.form != IR_CONST)
        return;
    insn->a = inner->a;
    insn->b = ir_const(ir_arithmetic(insn->op, inner->b.constant, insn->b.constant));
    p->changed = true;
}

static void fold_arithmetic(struct propagation *p, struct ir_insn *insn)
{
    combine_constants(p, insn);
    enum ir_op op = insn->op;
    bool zero_is_neutral = op == IR_ADD || op == IR_OR || op == IR_XOR;
    bool shifts = op == IR_SHL || op == IR_SHR || op == IR_SAR;
    bool scales = op == IR_MUL || op == IR_SDIV || op == IR_UDIV;
    bool masks_nothing =
        op == IR_AND && insn->b.form == IR_CONST && !(bits_of(p, insn->a) & ~insn->b.constant);
    bool is_neutral = is_const(insn->b, 0) ? zero_is_neutral || shifts || op == IR_SUB
                                           : is_const(insn->b, 1) && scales;
    if (insn->a.form == IR_CONST && insn->b.form == IR_CONST)
        become(p, insn, ir_const(ir_arithmetic(op, insn->a.constant, insn->b.constant)));
    else if (is_neutral || masks_nothing)
        become(p, insn, insn->a);
    else if (is_const(insn->a, 0) && zero_is_neutral)
        become(p, insn, insn->b);
}

/* Whether the value is known to fit a type, so that extending it again changes nothing. */
static bool fits(const struct propagation *p, struct ir_value value, struct ir_type type)
{
    if (!(bits_of(p, value) >> (8 * type.size - type.is_signed)))
        return true;
    const struct ir_insn *source = definition(p, value);
    if (!source)
        return false;
    if (source->op == IR_CONTEXT)
        return type.size == 4 && (source->context == IR_CTX_PID || source->context == IR_CTX_TID ||
                                  source->context == IR_CTX_CPU);
    if (source->op != IR_EXTEND && source->op != IR_LOAD && source->op != IR_READ)
        return false;
    if (source->type.is_signed == type.is_signed)
        return source->type.size <= type.size;
    return type.is_signed && source->type.size < type.size;
}

static void fold_comparison(struct propagation *p, struct ir_insn *insn)
{
    if (insn->a.form == IR_CONST && insn->b.form == IR_LOCAL && insn->cond <= IR_NE) {
        struct ir_value constant = insn->a;
        insn->a = insn->b;
        insn->b = constant;
    }
    const struct ir_insn *test = definition(p, insn->a);
    if (test && test->op == IR_TEST && is_const(insn->b, 0) && insn->cond <= IR_NE) {
        insn->cond = insn->cond == IR_NE ? test->cond : ir_cond_negate(test->cond);
        insn->a = test->a;
        insn->b = test->b;
        p->changed = true;
    }
    if (insn->a.form == IR_LOCAL || insn->b.form == IR_LOCAL)
        return;
    bool holds = insn->a.form == IR_TEXT
                     ? ir_holds_for_strings(insn->cond, strcmp(insn->a.text, insn->b.text))
                     : ir_holds(insn->cond, insn->a.constant, insn->b.constant);
    if (insn->op == IR_TEST)
        insn_to_move(insn, ir_const(holds));
    else
        *insn = (struct ir_insn){holds ? IR_JUMP : IR_NOP, holds ? insn->target : 0,
                                 .span = insn->span};
    p->changed = true;
}

static struct ir_value picked(const struct ir_table *table, uint64_t index)
{
    struct datum item = index < table->count ? table->items[index] : (struct datum){0};
    if (table->type.kind == IR_STRING)
        return ir_text(item.bytes ? item.bytes : "");
    return ir_const(item.number);
}

static void reuse_context(struct propagation *p, struct ir_insn *insn, uint32_t position)
{
    if (!ir_context_is(insn->context, IR_STEADY))
        return;
    vec_each(earlier, &p->contexts) {
        const struct ir_insn *fetch = at(p, *earlier);
        if (fetch->context == insn->context && fetch->number == insn->number &&
            p->last_write[fetch->dst.local] == *earlier) {
            become(p, insn, fetch->dst);
            return;
        }
    }
    if (insn->context != IR_CTX_COMM || ir_type_of(p->function, insn->dst).size >= IR_COMM_SIZE)
        vec_push(NULL, &p->contexts, position);
}

static bool changes_nothing(const struct propagation *p, const struct ir_insn *insn)
{
    if (insn->op == IR_EXTEND)
        return insn->type.size == 8 || fits(p, insn->a, insn->type);
    return insn->op == IR_JOIN && ir_same_value(insn->b, ir_text(""));
}

static void fold(struct propagation *p, struct ir_insn *insn, uint32_t position)
{
    if (ir_is_arithmetic(insn->op))
        fold_arithmetic(p, insn);
    else if (insn->op == IR_TEST || insn->op == IR_BRANCH)
        fold_comparison(p, insn);
    else if (insn->op == IR_CONTEXT)
        reuse_context(p, insn, position);
    else if (insn->op == IR_EXTEND && insn->a.form == IR_CONST)
        become(p, insn,
               ir_const(ir_extended(insn->a.constant, insn->type.size, insn->type.is_signed)));
    else if (changes_nothing(p, insn))
        become(p, insn, insn->a);
    else if (insn->op == IR_PICK && insn->a.form == IR_CONST)
        become(p, insn, picked(insn->table, insn->a.constant));
    else if (insn->op == IR_LENGTH && insn->a.form == IR_TEXT)
        become(p, insn, ir_const((int64_t)strlen(insn->a.text)));
    else if (insn->op == IR_JOIN && ir_same_value(insn->a, ir_text("")))
        become(p, insn, insn->b);

    if (insn->op == IR_MOVE && ir_same_value(insn->dst, insn->a))
        *insn = (struct ir_insn){IR_NOP};
}

static void find_earliest_jumps(struct propagation *p)
{
    const struct ir_function *function = p->function;
    uint32_t *label_at = label_positions(function);
    memset(p->earliest_jump, 0xff, (function->last_label + 1) * sizeof(uint32_t));
    for (uint32_t i = 0; i < function->insns.count; i++) {
        const struct ir_insn *insn = &function->insns.items[i];
        if (!ir_jumps(insn))
            continue;
        uint32_t from = label_at[insn->target] < i ? 0 : i + 1;
        if (from < p->earliest_jump[insn->target])
            p->earliest_jump[insn->target] = from;
    }
    free(label_at);
}

/* The jump itself goes too: an instruction that fails has not set its result. */
static void land(struct propagation *p, ir_label label)
{
    uint32_t jump = p->earliest_jump[label];
    while (p->dominators.count && vec_last(&p->dominators) >= jump)
        p->dominates[p->dominators.items[--p->dominators.count]] = false;
    while (p->contexts.count && vec_last(&p->contexts) >= jump)
        p->contexts.count--;
}

bool propagate_values(struct ir_function *function)
{
    struct propagation p = {
        .function = function,
        .last_write = xcalloc(function->locals.count, sizeof(uint32_t)),
        .earliest_jump = xcalloc(function->last_label + 1, sizeof(uint32_t)),
        .dominates = xcalloc(function->insns.count + 1, sizeof(bool)),
        .bits = xcalloc(function->insns.count + 1, sizeof(uint64_t)),
    };
    find_earliest_jumps(&p);
    for (uint32_t position = 1; position <= function->insns.count; position++) {
        struct ir_insn *insn = at(&p, position);
        if (insn->op == IR_LABEL)
            land(&p, insn->target);
        struct ir_value *operand;
        ir_each_use(operand, insn)
            substitute(&p, insn, operand);
        fold(&p, insn, position);
        if (insn->dst.form == IR_LOCAL) {
            bool is_number = ir_type_of(function, insn->dst).kind == IR_INT;
            p.bits[position] = is_number ? bits_of_result(&p, insn) : UINT64_MAX;
            p.last_write[insn->dst.local] = position;
            p.dominates[position] = true;
            vec_push(NULL, &p.dominators, position);
        }
    }
    free(p.last_write);
    free(p.earliest_jump);
    free(p.dominates);
    free(p.bits);
    vec_free(&p.dominators);
    vec_free(&p.contexts);
    return p.changed;
}
