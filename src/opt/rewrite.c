#include "opt/rewrite.h"

struct graft graft_begin(struct ir_builder *b, const struct ir_function *from)
{
    struct graft graft = {b->function->locals.count, b->function->last_label};
    vec_each(type, &from->locals)
        vec_push(b->program->arena, &b->function->locals, *type);
    b->function->last_label += from->last_label;
    return graft;
}

struct ir_value graft_value(struct graft graft, struct ir_value value)
{
    if (value.form == IR_LOCAL)
        value.local += graft.first_local;
    return value;
}

struct ir_insn graft_insn(struct ir_builder *b, struct graft graft, const struct ir_insn *insn)
{
    struct ir_insn copy = *insn;
    if (copy.arg_count)
        copy.args = arena_copy(b->program->arena, insn->args, copy.arg_count * sizeof(*copy.args));
    struct ir_value *operand;
    ir_each_use(operand, &copy)
        *operand = graft_value(graft, *operand);
    copy.dst = graft_value(graft, copy.dst);
    if (copy.target)
        copy.target += graft.label_shift;
    return copy;
}

struct ir_function *function_copy(struct ir_program *program, const struct ir_function *from)
{
    struct ir_builder b = {program, arena_new(program->arena, struct ir_function), from->span};
    struct graft graft = graft_begin(&b, from);
    vec_each(insn, &from->insns)
        ir_add(&b, graft_insn(&b, graft, insn));
    return b.function;
}

void rewrite_function(struct ir_program *program, struct ir_function *function,
                      bool (*replace)(struct ir_builder *b, struct ir_insn *insn, void *data),
                      void *data)
{
    /* The old instructions move aside, so that pass after pass can use the same room. */
    size_t count = function->insns.count;
    struct ir_insn *old = xcalloc(count, sizeof(*old));
    if (count)
        memcpy(old, function->insns.items, count * sizeof(*old));
    function->insns.count = 0;
    struct ir_builder b = {program, function, {0}};
    for (size_t i = 0; i < count; i++) {
        b.span = old[i].span;
        if (!replace(&b, &old[i], data))
            vec_push(program->arena, &function->insns, old[i]);
    }
    free(old);
}

void pack_value(struct ir_builder *b, struct ir_value bytes, struct ir_value offset,
                struct ir_value value)
{
    struct ir_type type = ir_type_of(b->function, value);
    if (type.kind == IR_INT)
        ir_store(b, IR_I64, bytes, offset, value);
    else if (type.kind == IR_BYTES)
        ir_copy_bytes(b, bytes, offset, value, ir_const(0), ir_const(type.size));
    else
        ir_copy_bytes(b, bytes, offset, value, ir_const(0),
                      ir_op(b, ir_length(b, value), IR_ADD, ir_const(1)));
}

void unpack_value(struct ir_builder *b, struct ir_value value, struct ir_value bytes,
                  struct ir_value offset)
{
    struct ir_type type = ir_type_of(b->function, value);
    struct ir_value size = ir_const(type.size);
    if (type.kind == IR_INT) {
        ir_move(b, value, ir_load(b, IR_I64, bytes, offset));
    } else if (type.kind == IR_BYTES) {
        ir_move(b, value, ir_const(0)); /* or it would seem to need its old contents */
        ir_copy_bytes(b, value, ir_const(0), bytes, offset, size);
    } else {
        ir_add(b, (struct ir_insn){IR_SLICE, .dst = value, .a = bytes, .b = offset, .args = &size,
                                   .arg_count = 1});
    }
}

void insn_to_move(struct ir_insn *insn, struct ir_value value)
{
    *insn = (struct ir_insn){.op = IR_MOVE, .dst = insn->dst, .a = value, .span = insn->span};
}

struct ir_value zero_of(struct ir_type type)
{
    return type.kind == IR_STRING ? ir_text("") : ir_const(0);
}

struct ir_var *hidden_var(struct ir_program *program, const struct ir_var *owner, const char *role,
                          struct ir_var model)
{
    model.name = arena_printf(program->arena, "%s.%s", owner->name, role);
    model.span = owner->span;
    model.remedy = owner->remedy;
    return ir_var_new(program, model);
}

bool has_wildcard(const struct ir_insn *insn)
{
    for (uint32_t i = 0; i < insn->arg_count; i++)
        if (insn->args[i].form == IR_NONE)
            return true;
    return insn->arg_count < insn->var->key_count;
}

const struct ir_insn **sole_definitions(const struct ir_function *function)
{
    const struct ir_insn **definitions = xcalloc(function->locals.count, sizeof(void *));
    bool *written = xcalloc(function->locals.count, sizeof(bool));
    vec_each(insn, &function->insns) {
        if (insn->dst.form == IR_LOCAL) {
            definitions[insn->dst.local] = written[insn->dst.local] ? NULL : insn;
            written[insn->dst.local] = true;
        }
    }
    free(written);
    return definitions;
}

const struct ir_insn *origin_of(const struct ir_insn **definitions, struct ir_value value)
{
    const struct ir_insn *insn = value.form == IR_LOCAL ? definitions[value.local] : NULL;
    while (insn && insn->op == IR_MOVE && insn->a.form == IR_LOCAL)
        insn = definitions[insn->a.local];
    return insn;
}
