/* After this pass only MOVE, JOIN, SLICE and READ can cut a string. */
#include "opt/passes.h"
#include "opt/rewrite.h"

static bool is_longer(struct ir_type type, struct ir_type room)
{
    return type.kind == IR_STRING && type.size > room.size;
}

static void fit(struct ir_builder *b, struct ir_value *value, struct ir_type room)
{
    if (is_longer(ir_type_of(b->function, *value), room))
        *value = ir_compute(b, room, (struct ir_insn){IR_MOVE, .a = *value});
}

static struct ir_type fetched_type(const struct ir_insn *insn)
{
    if (insn->op == IR_CONTEXT && insn->context == IR_CTX_COMM)
        return IR_STRING_OF(IR_COMM_SIZE);
    return insn->op == IR_GET && insn->var ? insn->var->type
           : insn->op == IR_PICK           ? insn->table->type
                                           : IR_NO_TYPE;
}

static bool fit_insn(struct ir_builder *b, struct ir_insn *insn, void *data)
{
    (void)data;
    for (uint32_t i = 0; insn->var && i < insn->arg_count; i++)
        fit(b, &insn->args[i], insn->var->keys[i]);
    if (insn->var && insn->op == IR_SET)
        fit(b, &insn->a, insn->var->type);
    if (!is_longer(fetched_type(insn), ir_type_of(b->function, insn->dst)))
        return false;
    ir_move(b, insn->dst, ir_compute(b, fetched_type(insn), *insn));
    return true;
}

void fit_strings(struct ir_program *program, struct ir_function *function)
{
    rewrite_function(program, function, fit_insn, NULL);
}
