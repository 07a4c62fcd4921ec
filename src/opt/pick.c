/*
 * `@[probefunc]` need not copy a name at each firing. Where a picked constant only leaves the
 * kernel, as a key of a delta or an argument of a record, its index goes in its place.
 */
#include "opt/passes.h"
#include "opt/rewrite.h"

static void pick_arguments(struct arena *arena, const struct ir_insn **definitions,
                           struct ir_insn *insn)
{
    for (uint32_t i = 0; i < insn->arg_count; i++) {
        /* Not past a move, which may cut. */
        const struct ir_insn *pick =
            insn->args[i].form == IR_LOCAL ? definitions[insn->args[i].local] : NULL;
        const struct ir_insn *index =
            pick && pick->op == IR_PICK ? origin_of(definitions, pick->a) : NULL;
        if (!index || index->op != IR_CONTEXT || !ir_context_is(index->context, IR_STEADY))
            continue;
        if (!insn->via)
            insn->via = arena_alloc(arena, insn->arg_count * sizeof(void *));
        insn->via[i] = pick->table;
        insn->args[i] = index->dst;
    }
}

void pick_on_host(struct ir_program *program, struct ir_function *function)
{
    const struct ir_insn **definitions = sole_definitions(function);
    vec_each(insn, &function->insns)
        if (insn->op == IR_EMIT || (insn->var && insn->var->home == IR_HOME_DELTAS))
            pick_arguments(program->arena, definitions, insn);
    free(definitions);
    prune_values(function);
}
