/*
 * Gives each string the smallest size that holds all that can reach it, so that execname() stays 16
 * bytes as a variable, a key or a result. Sizes start at 1 and grow until nothing is cut.
 */
#include <assert.h>

#include "lang/stap/lower.h"

enum {
    PATIENT_ROUNDS = 16 /* after these, what still grows is taken to grow without end */
};

struct sizer {
    struct ir_function *function;
    uint32_t most;
    bool impatient, changed;
};

static void grow(struct sizer *s, struct ir_type *type, uint32_t size)
{
    size = size < s->most ? size : s->most;
    if (type->kind == IR_STRING && type->size < size) {
        type->size = s->impatient ? s->most : size;
        s->changed = true;
    }
}

static uint32_t size_of(const struct sizer *s, struct ir_value value)
{
    return ir_type_of(s->function, value).size;
}

static void grow_parameters(struct sizer *s, struct ir_function *callee, const struct ir_insn *insn)
{
    for (uint32_t i = 0; callee && i < insn->arg_count; i++)
        grow(s, &callee->locals.items[i], size_of(s, insn->args[i]));
}

static uint32_t result_size(const struct sizer *s, const struct ir_insn *insn)
{
    uint32_t size = size_of(s, insn->a);
    switch (insn->op) {
    case IR_JOIN:
        return size + size_of(s, insn->b) - 1;
    case IR_SLICE:
        return insn->args[0].form == IR_CONST && (uint64_t)insn->args[0].constant < size
                   ? insn->args[0].constant + 1
                   : size;
    case IR_READ:
        return insn->b.form == IR_CONST && (uint64_t)insn->b.constant < s->most
                   ? insn->b.constant + 1
                   : s->most;
    case IR_PICK:
        return insn->table->type.size;
    case IR_CONTEXT:
        return IR_COMM_SIZE;
    case IR_CALL:
        return insn->function->result.size;
    case IR_ASK:
        return insn->action->function ? insn->action->function->result.size : s->most;
    case IR_GET:
    case IR_KEY:
        assert(insn->var);
        return insn->op == IR_GET ? insn->var->type.size : insn->var->keys[insn->number].size;
    default:
        return insn->op == IR_MOVE ? size : s->most;
    }
}

static void visit(struct sizer *s, struct ir_insn *insn)
{
    if (insn->op == IR_CALL)
        grow_parameters(s, insn->function, insn);
    else if (insn->op == IR_ASK || insn->op == IR_EMIT)
        grow_parameters(s, insn->action->in_kernel, insn);
    else if (insn->op == IR_RETURN)
        grow(s, &s->function->result, size_of(s, insn->a));
    else if (insn->op == IR_SET)
        grow(s, &insn->var->type, size_of(s, insn->a));
    for (uint32_t i = 0; insn->var && i < insn->arg_count; i++)
        grow(s, (struct ir_type *)&insn->var->keys[i], size_of(s, insn->args[i]));
    if (insn->dst.form != IR_LOCAL)
        return;
    struct ir_type *type = &s->function->locals.items[insn->dst.local];
    grow(s, type, result_size(s, insn));
    if (insn->op == IR_READ)
        insn->type = type->kind == IR_STRING ? *type : insn->type;
}

static void empty(struct ir_type *type)
{
    if (type->kind == IR_STRING)
        type->size = 1;
}

void stap_shrink_strings(struct lowering *l)
{
    for (size_t id = l->first_var; id < l->program->vars.count; id++) {
        struct ir_var *var = l->program->vars.items[id];
        empty(&var->type);
        for (uint32_t i = 0; i < var->key_count; i++)
            empty((struct ir_type *)&var->keys[i]);
    }
    vec_each(function, &l->functions) {
        empty(&(*function)->result);
        vec_each(local, &(*function)->locals)
            empty(local);
    }
    struct sizer s = {.most = l->program->string_size, .changed = true};
    for (int round = 0; s.changed; round++) {
        s.changed = false;
        s.impatient = round >= PATIENT_ROUNDS;
        vec_each(function, &l->functions) {
            s.function = *function;
            vec_each(insn, &s.function->insns)
                visit(&s, insn);
        }
    }
}
