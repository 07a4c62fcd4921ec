#include "ebpf/lir.h"

static void add(struct lir *l, struct lir_insn insn)
{
    vec_push(NULL, &l->insns, insn);
}

static bool is_constant(struct operand operand)
{
    return operand.form == OPERAND_CONSTANT;
}

struct operand lir_register(struct lir *l)
{
    return (struct operand){OPERAND_REGISTER, l->register_count++};
}

struct operand lir_compute(struct lir *l, struct lir_insn insn)
{
    insn.dst = lir_register(l);
    add(l, insn);
    return insn.dst;
}

void lir_params(struct lir *l, struct operand *params, uint32_t count)
{
    while (count-- > 0)
        params[count] = lir_compute(l, (struct lir_insn){LIR_PARAM, .code = count});
}

void lir_move(struct lir *l, struct operand dst, struct operand value)
{
    add(l, (struct lir_insn){LIR_MOVE, .dst = dst, .in = {value}});
}

struct operand lir_copy(struct lir *l, struct operand value)
{
    return lir_compute(l, (struct lir_insn){LIR_MOVE, .in = {value}});
}

static enum ir_op op_of(int code)
{
    static const enum ir_op OPS[] = {
        [BPF_ADD >> 4] = IR_ADD,  [BPF_SUB >> 4] = IR_SUB,  [BPF_MUL >> 4] = IR_MUL,
        [BPF_DIV >> 4] = IR_UDIV, [BPF_MOD >> 4] = IR_UMOD, [BPF_AND >> 4] = IR_AND,
        [BPF_OR >> 4] = IR_OR,    [BPF_XOR >> 4] = IR_XOR,  [BPF_LSH >> 4] = IR_SHL,
        [BPF_RSH >> 4] = IR_SHR,  [BPF_ARSH >> 4] = IR_SAR,
    };
    return OPS[code >> 4];
}

struct operand lir_alu(struct lir *l, struct operand a, int code, struct operand b)
{
    if (is_constant(a) && is_constant(b))
        return imm(ir_arithmetic(op_of(code), a.value, b.value));
    /* The verifier refuses a constant divisor of 0. */
    if (is_constant(b) && b.value == 0 && (code == BPF_DIV || code == BPF_MOD))
        return code == BPF_DIV ? imm(0) : a;
    return lir_compute(l, (struct lir_insn){LIR_ALU, code, .in = {a, b}});
}

struct operand lir_add(struct lir *l, struct operand a, int64_t constant)
{
    return constant ? lir_alu(l, a, BPF_ADD, imm(constant)) : a;
}

void lir_update(struct lir *l, struct operand dst, int code, struct operand b)
{
    add(l, (struct lir_insn){LIR_ALU, code, .dst = dst, .in = {dst, b}});
}

struct operand lir_extend(struct lir *l, struct operand value, uint32_t size, bool is_signed)
{
    if (size == 8)
        return value;
    if (size < 4 && !is_signed)
        return lir_alu(l, value, BPF_AND, imm((1 << 8 * size) - 1));
    struct operand spare = imm(64 - 8 * (int64_t)size);
    return lir_alu(l, lir_alu(l, value, BPF_LSH, spare), is_signed ? BPF_ARSH : BPF_RSH, spare);
}

struct operand lir_aligned(struct lir *l, struct operand offset)
{
    return lir_alu(l, offset, BPF_AND, imm(-8));
}

struct operand lir_big_endian(struct lir *l, struct operand value)
{
    return lir_compute(l, (struct lir_insn){LIR_ORDER, BPF_TO_BE, .in = {value}});
}

struct operand lir_as_number(struct lir *l, struct operand value)
{
    return lir_compute(l, (struct lir_insn){LIR_ORDER, BPF_TO_LE, .in = {value}});
}

lir_label lir_label_new(struct lir *l)
{
    return ++l->last_label;
}

void lir_place(struct lir *l, lir_label label)
{
    add(l, (struct lir_insn){LIR_LABEL, .target = label});
}

void lir_jump(struct lir *l, lir_label target)
{
    add(l, (struct lir_insn){LIR_JUMP, .target = target});
}

void lir_branch(struct lir *l, struct operand a, enum ir_cond cond, struct operand b,
                lir_label target)
{
    static const uint8_t CODES[] = {
        [IR_EQ] = BPF_JEQ,  [IR_NE] = BPF_JNE,  [IR_LT] = BPF_JSLT, [IR_GE] = BPF_JSGE,
        [IR_GT] = BPF_JSGT, [IR_LE] = BPF_JSLE, [IR_ULT] = BPF_JLT, [IR_UGE] = BPF_JGE,
        [IR_UGT] = BPF_JGT, [IR_ULE] = BPF_JLE,
    };
    if (!is_constant(a) || !is_constant(b))
        add(l, (struct lir_insn){LIR_BRANCH, CODES[cond], .target = target, .in = {a, b}});
    else if (ir_holds(cond, a.value, b.value))
        lir_jump(l, target);
}

lir_label lir_if(struct lir *l, struct operand a, enum ir_cond cond, struct operand b)
{
    lir_label otherwise = lir_label_new(l);
    lir_branch(l, a, ir_cond_negate(cond), b, otherwise);
    return otherwise;
}

void lir_return(struct lir *l, struct operand value)
{
    add(l, (struct lir_insn){LIR_RETURN, .in = {value}});
}

void lir_return_if(struct lir *l, struct operand a, enum ir_cond cond, struct operand b,
                   struct operand value)
{
    lir_label otherwise = lir_if(l, a, cond, b);
    lir_return(l, value);
    lir_place(l, otherwise);
}

struct operand lir_bound(struct lir *l, struct operand value, int64_t limit, lir_label otherwise)
{
    if (limit < 0 || (is_constant(value) && (uint64_t)value.value > (uint64_t)limit)) {
        lir_jump(l, otherwise);
        return imm(0);
    }
    if (is_constant(value))
        return value;
    return lir_compute(
        l, (struct lir_insn){LIR_BOUND, .target = otherwise, .in = {value, imm(limit)}});
}

struct operand lir_at_most(struct lir *l, struct operand value, int64_t limit)
{
    if (is_constant(value))
        return (uint64_t)value.value < (uint64_t)limit ? value : imm(limit);
    return lir_compute(l, (struct lir_insn){LIR_BOUND, .in = {value, imm(limit)}});
}

struct operand lir_pointer(struct lir *l, struct address address)
{
    if (address.base.form == OPERAND_REGISTER && address.offset == 0)
        return address.base;
    return lir_compute(
        l, (struct lir_insn){LIR_POINTER, .offset = address.offset, .in = {address.base}});
}

struct address lir_indexed(struct lir *l, struct address address, struct operand index)
{
    if (is_constant(index))
        return beyond(address, index.value);
    if (address.base.form != OPERAND_REGISTER)
        address = at(lir_pointer(l, address), 0);
    return at(lir_alu(l, address.base, BPF_ADD, index), address.offset);
}

struct operand lir_load_sized(struct lir *l, struct address address, uint32_t size)
{
    return lir_compute(l, (struct lir_insn){LIR_LOAD, size, address.offset, .in = {address.base}});
}

struct operand lir_load(struct lir *l, struct address address)
{
    return lir_load_sized(l, address, 8);
}

void lir_store_sized(struct lir *l, struct address address, uint32_t size, struct operand value)
{
    add(l, (struct lir_insn){LIR_STORE, size, address.offset, .in = {address.base, value}});
}

void lir_store(struct lir *l, struct address address, struct operand value)
{
    lir_store_sized(l, address, 8, value);
}

void lir_increase(struct lir *l, struct address address, struct operand amount)
{
    lir_store(l, address, lir_alu(l, lir_load(l, address), BPF_ADD, amount));
}

void lir_atomic_add(struct lir *l, struct address address, struct operand amount)
{
    add(l, (struct lir_insn){LIR_ATOMIC, BPF_ADD, address.offset, .in = {address.base, amount}});
}

struct operand lir_fetch_add(struct lir *l, struct address address, struct operand amount)
{
    return lir_compute(l, (struct lir_insn){LIR_ATOMIC, BPF_ADD | BPF_FETCH, address.offset,
                                            .in = {address.base, amount}});
}

struct operand lir_compare_exchange(struct lir *l, struct address address, struct operand expected,
                                    struct operand value)
{
    return lir_compute(l, (struct lir_insn){LIR_ATOMIC, BPF_CMPXCHG, address.offset,
                                            .in = {address.base, value, expected}});
}

void lir_publish(struct lir *l, struct address address, struct operand value)
{
#ifdef __x86_64__ /* where stores keep their order */
    lir_store(l, address, value);
#else
    add(l, (struct lir_insn){LIR_ATOMIC, BPF_XCHG, address.offset, .in = {address.base, value}});
#endif
}
