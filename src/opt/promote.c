/*
 * `start[tid()]` means a variable of the thread. If the kernel's handlers use an array only in that
 * way, and the host not at all, it becomes one: no hashing, no lock, no limit, and it is freed when
 * the thread exits.
 */
#include "opt/passes.h"
#include "opt/rewrite.h"

struct candidate {
    bool ruled_out;
    bool tested;             /* something asks whether the element is there */
    struct ir_var *presence; /* the answer */
};

static bool is_own_element(const struct ir_insn **definitions, const struct ir_insn *insn)
{
    if (insn->arg_count != 1 || insn->op == IR_WALK)
        return false;
    const struct ir_insn *key = origin_of(definitions, insn->args[0]);
    return key && key->op == IR_CONTEXT && key->context == IR_CTX_TID;
}

static void survey(const struct ir_function *function, struct candidate *candidates)
{
    const struct ir_insn **definitions = sole_definitions(function);
    vec_each(insn, &function->insns) {
        if (insn->var) {
            candidates[insn->var->id].ruled_out |= !is_own_element(definitions, insn);
            candidates[insn->var->id].tested |= insn->op == IR_HAS;
        }
    }
    free(definitions);
}

static bool promote(struct ir_builder *b, struct ir_insn *insn, void *data)
{
    const struct candidate *candidate =
        insn->var ? (const struct candidate *)data + insn->var->id : NULL;
    if (!candidate || candidate->ruled_out)
        return false;
    insn->arg_count = 0;
    insn->target = 0;
    if (insn->op == IR_HAS) {
        insn->op = IR_GET;
        insn->var = candidate->presence;
    } else if (candidate->presence && ir_op_is(insn->op, IR_WRITES_VAR)) {
        ir_set(b, candidate->presence, NULL, ir_const(insn->op != IR_DELETE));
    }
    return false;
}

void promote_thread_arrays(struct plan *plan, const uint8_t *host_touches)
{
    struct ir_program *program = plan->program;
    size_t count = program->vars.count;
    struct candidate *candidates = xcalloc(count, sizeof(*candidates));
    plan_each_in_kernel(handler, plan)
        survey(handler->function, candidates);

    for (size_t i = 0; i < count; i++) {
        struct ir_var *var = program->vars.items[i];
        struct candidate *candidate = &candidates[i];
        candidate->ruled_out |= host_touches[i] || var->scope != IR_GLOBAL || var->key_count != 1 ||
                                var->type.kind == IR_STATS || var->limit || var->wraps ||
                                (candidate->tested && var->zero_deletes);
        if (candidate->ruled_out)
            continue;
        var->scope = IR_THREAD;
        var->key_count = 0;
        if (candidate->tested)
            candidate->presence = hidden_var(program, var, "present",
                                             (struct ir_var){.scope = IR_THREAD, .type = IR_I64});
    }
    plan_each_in_kernel(handler, plan)
        rewrite_function(program, handler->function, promote, candidates);
    free(candidates);
}
