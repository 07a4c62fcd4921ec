/* Integers. */
#include "ebpf/select/selector.h"

static struct operand register_of(struct selector *s, uint32_t local)
{
    if (s->registers[local].form == OPERAND_NONE)
        s->registers[local] = lir_register(s->l);
    return s->registers[local];
}

struct operand number_of(struct selector *s, struct ir_value value)
{
    if (value.form == IR_CONST)
        return imm(value.constant);
    if (s->slots->offset[value.local] >= 0)
        return lir_load(s->l, address_of(s, value));
    return register_of(s, value.local);
}

void set_number(struct selector *s, struct ir_value dst, struct operand value)
{
    if (s->slots->offset[dst.local] >= 0)
        lir_store(s->l, address_of(s, dst), value);
    else
        lir_move(s->l, register_of(s, dst.local), value);
}

/* The value, negated if `sign` is -1. */
static struct operand with_sign(struct lir *l, struct operand value, struct operand sign)
{
    return lir_alu(l, lir_alu(l, value, BPF_XOR, sign), BPF_SUB, sign);
}

/* Before Linux 6.6, eBPF divides only unsigned numbers. */
static struct operand divide_signed(struct lir *l, struct operand a, int code, struct operand b)
{
    struct operand a_sign = lir_alu(l, a, BPF_ARSH, imm(63));
    struct operand b_sign = lir_alu(l, b, BPF_ARSH, imm(63));
    struct operand dividend = with_sign(l, a, a_sign);
    struct operand result = lir_alu(l, dividend, code, with_sign(l, b, b_sign));
    return with_sign(l, result, code == BPF_MOD ? a_sign : lir_alu(l, a_sign, BPF_XOR, b_sign));
}

struct operand arithmetic(struct lir *l, struct operand a, enum ir_op op, struct operand b)
{
    static const uint8_t CODES[] = {
        [IR_ADD] = BPF_ADD,  [IR_SUB] = BPF_SUB,  [IR_MUL] = BPF_MUL,  [IR_SDIV] = BPF_DIV,
        [IR_UDIV] = BPF_DIV, [IR_SMOD] = BPF_MOD, [IR_UMOD] = BPF_MOD, [IR_AND] = BPF_AND,
        [IR_OR] = BPF_OR,    [IR_XOR] = BPF_XOR,  [IR_SHL] = BPF_LSH,  [IR_SHR] = BPF_RSH,
        [IR_SAR] = BPF_ARSH,
    };
    if (op == IR_SDIV || op == IR_SMOD)
        return divide_signed(l, a, CODES[op], b);
    if (op == IR_SHL || op == IR_SHR || op == IR_SAR)
        b = lir_alu(l, b, BPF_AND, imm(63));
    return lir_alu(l, a, CODES[op], b);
}

void select_arithmetic(struct selector *s, const struct ir_insn *insn)
{
    struct operand a = number_of(s, insn->a);
    set_number(s, insn->dst,
               insn->op == IR_EXTEND ? lir_extend(s->l, a, insn->type.size, insn->type.is_signed)
                                     : arithmetic(s->l, a, insn->op, number_of(s, insn->b)));
}

void select_comparison(struct selector *s, const struct ir_insn *insn, enum ir_cond cond,
                       lir_label target)
{
    if (type_of(s, insn->a).kind != IR_INT) {
        branch_on_buffers(s, insn->a, cond, insn->b, target);
        return;
    }
    struct operand a = number_of(s, insn->a);
    lir_branch(s->l, a, cond, number_of(s, insn->b), target);
}
