#include "ir/ops.h"

struct named_flags {
    const char *name;
    unsigned flags;
};

#define X(name, flags) {#name, flags},
static const struct named_flags OPS[] = {IR_OPS(X)};
static const struct named_flags CONTEXTS[] = {IR_CONTEXTS(X)};
#undef X

const char *ir_op_name(enum ir_op op)
{
    return OPS[op].name;
}

bool ir_op_is(enum ir_op op, enum ir_op_flag flag)
{
    return OPS[op].flags & flag;
}

const char *ir_context_name(enum ir_context context)
{
    return CONTEXTS[context].name;
}

bool ir_context_is(enum ir_context context, enum ir_context_flag flag)
{
    return CONTEXTS[context].flags & flag;
}

int64_t ir_arithmetic(enum ir_op op, int64_t a, int64_t b)
{
    uint64_t x = a;
    uint64_t y = b;
    switch (op) {
    case IR_ADD:
        return (int64_t)(x + y);
    case IR_SUB:
        return (int64_t)(x - y);
    case IR_MUL:
        return (int64_t)(x * y);
    case IR_SDIV:
        return b == 0 ? 0 : b == -1 ? (int64_t)-x : a / b;
    case IR_UDIV:
        return y == 0 ? 0 : (int64_t)(x / y);
    case IR_SMOD:
        return b == 0 ? a : b == -1 ? 0 : a % b;
    case IR_UMOD:
        return y == 0 ? a : (int64_t)(x % y);
    case IR_AND:
        return a & b;
    case IR_OR:
        return a | b;
    case IR_XOR:
        return a ^ b;
    case IR_SHL:
        return (int64_t)(x << (y & 63));
    case IR_SHR:
        return (int64_t)(x >> (y & 63));
    default:
        return a >> (y & 63);
    }
}

bool ir_holds(enum ir_cond cond, int64_t a, int64_t b)
{
    bool negated = cond & 1;
    switch (negated ? ir_cond_negate(cond) : cond) {
    case IR_EQ:
        return (a == b) != negated;
    case IR_LT:
        return (a < b) != negated;
    case IR_GT:
        return (a > b) != negated;
    case IR_ULT:
        return ((uint64_t)a < (uint64_t)b) != negated;
    default:
        return ((uint64_t)a > (uint64_t)b) != negated;
    }
}

bool ir_holds_for_strings(enum ir_cond cond, int difference)
{
    return ir_holds(cond, 1 + (difference > 0) - (difference < 0), 1);
}

int64_t ir_extended(int64_t value, uint32_t size, bool is_signed)
{
    int64_t spare = 64 - 8 * (int64_t)size;
    return ir_arithmetic(is_signed ? IR_SAR : IR_SHR, ir_arithmetic(IR_SHL, value, spare), spare);
}
