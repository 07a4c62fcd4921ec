/* Conversions, most of them between strings and what else can hold text. */
#include "lang/d/lower/lower.h"

struct ir_value d_fit_string(struct d_lowering *l, struct ir_value string)
{
    if (ir_type_of(l->b.function, string).size <= l->c->string.size)
        return string;
    return ir_compute(&l->b, d_ir_type(&l->c->string),
                      (struct ir_insn){.op = IR_MOVE, .a = string});
}

struct ir_value d_string_bytes(struct d_lowering *l, struct ir_value string, uint32_t size)
{
    struct ir_builder *b = &l->b;
    if (ir_type_of(b->function, string).size > size + 1)
        string = ir_slice(b, string, ir_const(0), ir_const(size));
    struct ir_value bytes =
        ir_compute(b, IR_BYTES_OF(size), (struct ir_insn){.op = IR_MOVE, .a = ir_const(0)});
    ir_copy_bytes(&l->b, bytes, ir_const(0), string, ir_const(0), ir_length(b, string));
    return bytes;
}

struct ir_value d_replace_string(struct d_lowering *l, struct ir_value string, struct ir_value from,
                                 struct ir_value replacement)
{
    if (string.form == IR_TEXT)
        return ir_same_value(string, from) ? replacement : string;
    struct ir_value result = ir_copy_of(&l->b, string);
    ir_label done = ir_if(&l->b, result, IR_EQ, from);
    ir_move(&l->b, result, replacement);
    ir_place(&l->b, done);
    return result;
}

void d_require_string(struct d_lowering *l, const struct d_expr *expr, struct ir_value string,
                      struct ir_value address)
{
    if (expr->type->kind != D_STRING || !(expr->may & D_MAY_BE_NULL))
        return;
    struct span outer = l->b.span;
    l->b.span = expr->span;
    ir_branch(
        &l->b, string, IR_EQ, D_NULL_STRING,
        d_fault(l, D_FAULT_ADDRESS, address, "this string is NULL; compare it with NULL first"));
    l->b.span = outer;
}

static struct ir_value to_string(struct d_lowering *l, const struct d_expr *from)
{
    if (d_is_zero(from))
        return D_NULL_STRING;
    struct d_place text = {.where = D_IN_MEMORY, .offset = ir_const(0), .may = from->may};
    struct ir_value limit = IR_NO_VALUE;
    if (from->type->kind == D_ARRAY) {
        text = d_lower_place(l, from);
        limit =
            from->type->count > 1 || text.where != D_IN_MEMORY ? ir_const(from->type->size) : limit;
    } else {
        text.base = d_lower(l, from);
    }
    text.type = &l->c->string;
    if (text.where == D_IN_MEMORY)
        return d_read_memory(l, &text, limit);
    return ir_slice(&l->b, d_load_whole(l, &text),
                    text.offset.form == IR_NONE ? ir_const(0) : text.offset, limit);
}

/* The address of a copy of the string, which lasts as long as the clause. */
static struct ir_value string_address(struct d_lowering *l, const struct d_expr *from)
{
    struct ir_value string = d_lower(l, from);
    uint32_t size = l->c->string.size;
    struct d_place copy = {.where = D_IN_VALUE, .base = d_string_bytes(l, string, size)};
    struct ir_value address = d_address_of_place(l, &copy);
    if (!(from->may & D_MAY_BE_NULL))
        return address;
    return ir_op(&l->b, address, IR_MUL, ir_test(&l->b, string, IR_NE, D_NULL_STRING));
}

/* A narrow value may be held beyond its type, as the int that it was computed as. */
static bool keeps_value(const struct d_type *from, const struct d_type *to)
{
    if (from->size < 4)
        return to->size == 8 || (to->size == 4 && to->is_signed);
    return to->size == 8 || (from->size == to->size && from->is_signed == to->is_signed);
}

struct ir_value d_lower_conversion(struct d_lowering *l, const struct d_expr *conversion)
{
    const struct d_expr *from = conversion->a;
    const struct d_type *to = conversion->type;
    if (to->kind == D_STRING)
        return from->type->kind == D_STRING ? d_lower(l, from) : to_string(l, from);
    if (from->type->kind == D_STRING && d_is_scalar(to))
        return ir_extend(&l->b, string_address(l, from), d_ir_type(to));
    struct ir_value value = d_lower(l, from);
    if (to->kind == D_VOID)
        return IR_NO_VALUE;
    if (from->type->kind == D_STRING)
        return d_string_bytes(l, value, to->size);
    if (!d_is_scalar(to)) /* the 0 that frees an element */
        return ir_compute(&l->b, d_ir_type(to), (struct ir_insn){.op = IR_MOVE, .a = value});
    return keeps_value(from->type, to) ? value : ir_extend(&l->b, value, d_ir_type(to));
}
