/* Loading from and storing to variables, and the members and elements inside them. */
#include "lang/d/lower/lower.h"

struct d_place d_place_in(struct d_place whole, struct ir_value offset, const struct d_type *type)
{
    whole.offset = offset;
    whole.type = type;
    return whole;
}

static struct d_place lower_part(struct d_lowering *l, const struct d_expr *part)
{
    struct d_place place = d_lower_place(l, part->a);
    struct ir_value offset = d_lower(l, part->b);
    if (part->a->type->kind == D_STRING && (part->a->may & D_MAY_BE_NULL))
        d_require_string(l, part->a, d_load(l, &place), offset);
    if (place.offset.form != IR_NONE)
        offset = ir_op(&l->b, place.offset, IR_ADD, offset);
    place = d_place_in(place, offset, part->type);
    place.bits = part->bits;
    return place;
}

struct d_place d_lower_place(struct d_lowering *l, const struct d_expr *expr)
{
    struct d_place place = {.where = D_IN_VALUE, .type = expr->type, .may = expr->may};
    switch (expr->kind) {
    case X_PART:
        return lower_part(l, expr);
    case X_VARIABLE:
        place.where = D_IN_VARIABLE;
        place.variable = expr->variable;
        place.keys = d_lower_keys(l, &expr->list);
        return place;
    case X_DEREF:
        place.where = D_IN_MEMORY;
        place.base = d_lower(l, expr->a);
        place.offset = ir_const(0);
        return place;
    default:
        place.base = d_lower(l, expr);
        return place;
    }
}

/* A dynamic variable is freed by storing "", and D frees it with NULL: so the two trade places. */
static struct ir_value trade_null(struct d_lowering *l, const struct d_variable *variable,
                                  struct ir_value string)
{
    struct ir_builder *b = &l->b;
    if (variable->value.type->kind != D_STRING || !d_is_dynamic(variable))
        return string;
    if (string.form == IR_TEXT)
        return *string.text ? d_replace_string(l, string, D_NULL_STRING, ir_text(""))
                            : D_NULL_STRING;
    struct ir_value traded =
        ir_compute(b, variable->var->type, (struct ir_insn){.op = IR_MOVE, .a = string});
    ir_label done = ir_label_new(b);
    ir_label not_empty = ir_if(b, traded, IR_EQ, ir_text(""));
    ir_move(b, traded, D_NULL_STRING);
    ir_jump(b, done);
    ir_place(b, not_empty);
    ir_branch(b, traded, IR_NE, D_NULL_STRING, done);
    ir_move(b, traded, ir_text(""));
    ir_place(b, done);
    return traded;
}

struct ir_value d_load_whole(struct d_lowering *l, const struct d_place *place)
{
    if (!place->variable)
        return place->base;
    const struct d_variable *variable = place->variable;
    struct ir_value value = ir_get(&l->b, variable->var, place->keys);
    if (variable->is_increased)
        return ir_extend(&l->b, value, variable->var->type);
    return trade_null(l, variable, value);
}

static void store_whole(struct d_lowering *l, const struct d_place *place, struct ir_value value)
{
    ir_set(&l->b, place->variable->var, place->keys, trade_null(l, place->variable, value));
}

/* An integer inside a global is reached where it is, so that its neighbours are left alone. */
static struct ir_var *direct_var(const struct d_place *place)
{
    struct ir_var *var = place->variable ? place->variable->var : NULL;
    bool is_plain = var && var->scope == IR_GLOBAL && !var->key_count && var->type.kind == IR_BYTES;
    return is_plain && d_ir_type(place->type).kind == IR_INT ? var : NULL;
}

static struct ir_value load_part(struct d_lowering *l, const struct d_place *place)
{
    struct ir_builder *b = &l->b;
    struct ir_type type = d_ir_type(place->type);
    struct ir_var *var = direct_var(place);
    if (var)
        return ir_compute(
            b, type, (struct ir_insn){.op = IR_LOAD, .type = type, .b = place->offset, .var = var});
    struct ir_value whole = d_load_whole(l, place);
    if (type.kind == IR_INT)
        return ir_load(b, type, whole, place->offset);
    if (type.kind == IR_STRING)
        return ir_slice(b, whole, place->offset, ir_const(type.size - 1));
    struct ir_value part = ir_local(b, type);
    ir_copy_bytes(&l->b, part, ir_const(0), whole, place->offset, ir_const(type.size));
    return part;
}

static void store_part(struct d_lowering *l, const struct d_place *place, struct ir_value value)
{
    struct ir_builder *b = &l->b;
    struct ir_type type = d_ir_type(place->type);
    struct ir_var *var = direct_var(place);
    if (var) {
        ir_add(b, (struct ir_insn){
                      .op = IR_STORE, .type = type, .a = value, .b = place->offset, .var = var});
        return;
    }
    struct ir_value whole = d_load_whole(l, place);
    struct ir_type whole_type = ir_type_of(b->function, whole);
    if (whole_type.kind == IR_STRING)
        whole = d_string_bytes(l, whole, whole_type.size);
    if (type.kind == IR_STRING)
        value = d_string_bytes(l, value, type.size);
    if (type.kind == IR_INT)
        ir_store(b, type, whole, place->offset, value);
    else
        ir_copy_bytes(&l->b, whole, place->offset, value, ir_const(0), ir_const(type.size));
    if (whole_type.kind == IR_STRING)
        whole = ir_slice(b, whole, ir_const(0), ir_const(whole_type.size - 1));
    if (place->variable)
        store_whole(l, place, whole);
}

/* The unsigned word that holds a bit-field. */
static struct d_place word_around(const struct d_place *field)
{
    struct d_place word = *field;
    bool fits = field->bits.shift + field->bits.count <= 8 * field->type->size;
    word.type = d_integer_type(field->type->size * (fits ? 1 : 2), false);
    word.bits = (struct d_bits){0};
    return word;
}

struct ir_value d_bits_of(struct d_lowering *l, const struct d_place *field, struct ir_value word,
                          uint32_t shift)
{
    int64_t spare = 64 - (int64_t)field->bits.count;
    struct ir_value top = ir_op(&l->b, word, IR_SHL, ir_const(spare - shift));
    return ir_op(&l->b, top, field->type->is_signed ? IR_SAR : IR_SHR, ir_const(spare));
}

static struct ir_value load_bits(struct d_lowering *l, const struct d_place *field)
{
    struct d_place word = word_around(field);
    return d_bits_of(l, field, d_load(l, &word), field->bits.shift);
}

static void store_bits(struct d_lowering *l, const struct d_place *field, struct ir_value value)
{
    struct ir_builder *b = &l->b;
    struct d_place word = word_around(field);
    int64_t mask = (int64_t)(UINT64_MAX >> (64 - field->bits.count) << field->bits.shift);
    struct ir_value others = ir_op(b, d_load(l, &word), IR_AND, ir_const(~mask));
    value = ir_op(b, ir_op(b, value, IR_SHL, ir_const(field->bits.shift)), IR_AND, ir_const(mask));
    d_store(l, &word, ir_op(b, others, IR_OR, value));
}

struct ir_value d_load(struct d_lowering *l, const struct d_place *place)
{
    if (place->bits.count)
        return load_bits(l, place);
    if (place->where == D_IN_MEMORY)
        return d_read_memory(l, place, IR_NO_VALUE);
    return place->offset.form == IR_NONE ? d_load_whole(l, place) : load_part(l, place);
}

void d_store(struct d_lowering *l, const struct d_place *place, struct ir_value value)
{
    if (place->bits.count)
        store_bits(l, place, value);
    else if (place->where == D_IN_MEMORY)
        d_write_memory(l, place, value);
    else if (place->variable && place->offset.form == IR_NONE)
        store_whole(l, place, value);
    else
        store_part(l, place, value);
}
