#include "opt/reach.h"

bool reach_any(const struct ir_program *program, const struct ir_function *root,
               bool (*visit)(const struct ir_insn *insn, void *data), void *data)
{
    bool *seen = xcalloc(program->functions.count, sizeof(bool));
    VEC(const struct ir_function *) pending = {0};
    bool found = false;
    seen[root->id] = true;
    vec_push(NULL, &pending, root);
    while (pending.count && !found) {
        const struct ir_function *function = pending.items[--pending.count];
        for (size_t i = 0; i < function->insns.count && !found; i++) {
            const struct ir_insn *insn = &function->insns.items[i];
            found = visit(insn, data);
            if (insn->op == IR_CALL && !seen[insn->function->id]) {
                seen[insn->function->id] = true;
                vec_push(NULL, &pending, insn->function);
            }
        }
    }
    vec_free(&pending);
    free(seen);
    return found;
}

struct toucher {
    const struct ir_program *program;
    uint8_t *touched;
};

static bool touch(const struct ir_insn *insn, void *data)
{
    struct toucher *toucher = data;
    if (insn->var)
        toucher->touched[insn->var->id] |=
            ir_op_is(insn->op, IR_WRITES_VAR) ? TOUCH_WRITE : TOUCH_READ;
    if (insn->op == IR_CALL)
        vec_each(var, &insn->function->empties)
            toucher->touched[(*var)->id] |= TOUCH_EMPTY;
    if (insn->op == IR_EMIT || insn->op == IR_ASK)
        reach_touch_action(toucher->program, insn->action, toucher->touched);
    return false;
}

void reach_touch_function(const struct ir_program *program, const struct ir_function *function,
                          uint8_t *touched)
{
    reach_any(program, function, touch, &(struct toucher){program, touched});
}

void reach_touch_action(const struct ir_program *program, const struct ir_action *action,
                        uint8_t *touched)
{
    vec_each(var, &action->vars)
        touched[(*var)->id] |= TOUCH_READ | TOUCH_WRITE;
    if (action->function)
        reach_touch_function(program, action->function, touched);
}
