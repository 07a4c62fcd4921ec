#include "ir/build.h"

void ir_add(struct ir_builder *b, struct ir_insn insn)
{
    struct arena *arena = b->program->arena;
    if (insn.arg_count)
        insn.args = arena_copy(arena, insn.args, insn.arg_count * sizeof(*insn.args));
    if (!insn.span.source)
        insn.span = b->span;
    vec_push(arena, &b->function->insns, insn);
}

struct ir_value ir_compute(struct ir_builder *b, struct ir_type type, struct ir_insn insn)
{
    insn.dst = ir_local(b, type);
    ir_add(b, insn);
    return insn.dst;
}

struct ir_value ir_local(struct ir_builder *b, struct ir_type type)
{
    if (type.kind == IR_VOID)
        return IR_NO_VALUE;
    vec_push(b->program->arena, &b->function->locals, type);
    return ir_param(b->function->locals.count - 1);
}

struct ir_value ir_copy_of(struct ir_builder *b, struct ir_value value)
{
    return ir_compute(b, ir_type_of(b->function, value),
                      (struct ir_insn){.op = IR_MOVE, .a = value});
}

void ir_move(struct ir_builder *b, struct ir_value dst, struct ir_value value)
{
    ir_add(b, (struct ir_insn){.op = IR_MOVE, .dst = dst, .a = value});
}

ir_label ir_label_new(struct ir_builder *b)
{
    return ++b->function->last_label;
}

void ir_place(struct ir_builder *b, ir_label label)
{
    ir_add(b, (struct ir_insn){.op = IR_LABEL, .target = label});
}

void ir_jump(struct ir_builder *b, ir_label target)
{
    ir_add(b, (struct ir_insn){.op = IR_JUMP, .target = target});
}

void ir_branch(struct ir_builder *b, struct ir_value x, enum ir_cond cond, struct ir_value y,
               ir_label target)
{
    ir_add(b, (struct ir_insn){.op = IR_BRANCH, .a = x, .cond = cond, .b = y, .target = target});
}

ir_label ir_if(struct ir_builder *b, struct ir_value x, enum ir_cond cond, struct ir_value y)
{
    ir_label otherwise = ir_label_new(b);
    ir_branch(b, x, ir_cond_negate(cond), y, otherwise);
    return otherwise;
}

void ir_return(struct ir_builder *b, struct ir_value value)
{
    ir_add(b, (struct ir_insn){.op = IR_RETURN, .a = value});
}

struct ir_value ir_call(struct ir_builder *b, struct ir_function *function,
                        const struct ir_value *args, ir_label on_failure)
{
    return ir_compute(b, function->result,
                      (struct ir_insn){.op = IR_CALL,
                                       .function = function,
                                       .args = (struct ir_value *)args,
                                       .arg_count = function->param_count,
                                       .target = on_failure});
}

struct ir_value ir_op(struct ir_builder *b, struct ir_value x, enum ir_op op, struct ir_value y)
{
    if (x.form == IR_CONST && y.form == IR_CONST)
        return ir_const(ir_arithmetic(op, x.constant, y.constant));
    return ir_compute(b, IR_I64, (struct ir_insn){.op = op, .a = x, .b = y});
}

void ir_update(struct ir_builder *b, struct ir_value dst, enum ir_op op, struct ir_value y)
{
    ir_add(b, (struct ir_insn){.op = op, .dst = dst, .a = dst, .b = y});
}

struct ir_value ir_test(struct ir_builder *b, struct ir_value x, enum ir_cond cond,
                        struct ir_value y)
{
    if (x.form == IR_CONST && y.form == IR_CONST)
        return ir_const(ir_holds(cond, x.constant, y.constant));
    return ir_compute(b, IR_I64, (struct ir_insn){.op = IR_TEST, .a = x, .cond = cond, .b = y});
}

struct ir_value ir_extend(struct ir_builder *b, struct ir_value value, struct ir_type type)
{
    if (value.form == IR_CONST)
        return ir_const(ir_extended(value.constant, type.size, type.is_signed));
    if (type.size == 8)
        return value;
    return ir_compute(b, type, (struct ir_insn){.op = IR_EXTEND, .a = value, .type = type});
}

struct ir_value ir_pick(struct ir_builder *b, const struct ir_table *table, struct ir_value index)
{
    return ir_compute(b, table->type, (struct ir_insn){.op = IR_PICK, .a = index, .table = table});
}

struct ir_value ir_length(struct ir_builder *b, struct ir_value string)
{
    return ir_compute(b, IR_I64, (struct ir_insn){.op = IR_LENGTH, .a = string});
}

static struct ir_type string_of_at_most(const struct ir_builder *b, uint32_t size)
{
    return IR_STRING_OF(size < b->program->string_size ? size : b->program->string_size);
}

struct ir_value ir_join(struct ir_builder *b, struct ir_value first, struct ir_value second)
{
    uint32_t size = ir_type_of(b->function, first).size + ir_type_of(b->function, second).size - 1;
    return ir_compute(b, string_of_at_most(b, size),
                      (struct ir_insn){.op = IR_JOIN, .a = first, .b = second});
}

struct ir_value ir_slice(struct ir_builder *b, struct ir_value from, struct ir_value offset,
                         struct ir_value count)
{
    struct ir_type type = ir_type_of(b->function, from);
    return ir_compute(
        b, string_of_at_most(b, type.size + (type.kind == IR_BYTES)),
        (struct ir_insn){.op = IR_SLICE, .a = from, .b = offset, .args = &count, .arg_count = 1});
}

struct ir_value ir_load(struct ir_builder *b, struct ir_type type, struct ir_value from,
                        struct ir_value offset)
{
    return ir_compute(b, type,
                      (struct ir_insn){.op = IR_LOAD, .type = type, .a = from, .b = offset});
}

void ir_store(struct ir_builder *b, struct ir_type type, struct ir_value to, struct ir_value offset,
              struct ir_value value)
{
    ir_add(b, (struct ir_insn){.op = IR_STORE, .type = type, .dst = to, .a = value, .b = offset});
}

struct ir_value ir_read(struct ir_builder *b, struct ir_type type, enum ir_space space,
                        struct ir_value address, ir_label on_failure)
{
    return ir_compute(
        b, type,
        (struct ir_insn){
            .op = IR_READ, .type = type, .space = space, .a = address, .target = on_failure});
}

struct ir_value ir_context(struct ir_builder *b, enum ir_context context, uint32_t number)
{
    return ir_compute(b, context == IR_CTX_COMM ? IR_STRING_OF(IR_COMM_SIZE) : IR_I64,
                      (struct ir_insn){.op = IR_CONTEXT, .context = context, .number = number});
}

struct ir_insn ir_on_element(enum ir_op op, struct ir_var *var, const struct ir_value *keys)
{
    return (struct ir_insn){
        .op = op, .var = var, .args = (struct ir_value *)keys, .arg_count = var->key_count};
}

struct ir_value ir_get(struct ir_builder *b, struct ir_var *var, const struct ir_value *keys)
{
    return ir_compute(b, var->type, ir_on_element(IR_GET, var, keys));
}

void ir_set(struct ir_builder *b, struct ir_var *var, const struct ir_value *keys,
            struct ir_value value)
{
    struct ir_insn insn = ir_on_element(IR_SET, var, keys);
    insn.a = value;
    ir_add(b, insn);
}

void ir_emit(struct ir_builder *b, const struct ir_action *action, const struct ir_value *args,
             uint32_t arg_count)
{
    ir_add(b, (struct ir_insn){.op = IR_EMIT,
                               .action = action,
                               .args = (struct ir_value *)args,
                               .arg_count = arg_count});
}

struct ir_value ir_clamp(struct ir_builder *b, struct ir_value value, enum ir_cond cond,
                         struct ir_value bound)
{
    struct ir_value result = ir_copy_of(b, value);
    ir_label within = ir_if(b, value, cond, bound);
    ir_move(b, result, bound);
    ir_place(b, within);
    return result;
}

void ir_copy_bytes(struct ir_builder *b, struct ir_value to, struct ir_value to_offset,
                   struct ir_value from, struct ir_value from_offset, struct ir_value count)
{
    struct ir_value args[] = {to_offset, count};
    ir_add(b, (struct ir_insn){IR_COPY, .dst = to, .a = from, .b = from_offset, .args = args,
                               .arg_count = COUNT_OF(args)});
}
