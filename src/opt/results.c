#include "opt/results.h"

#include "ir/build.h"
#include "opt/reach.h"
#include "opt/rewrite.h"

static bool is_report(struct catalogue *catalogue, const struct ir_clause *clause)
{
    for (uint32_t i = 0; i < clause->probe_count; i++) {
        enum probe_hook hook = catalogue_probe(catalogue, clause->probes[i])->hook;
        if (hook == HOOK_END || hook == HOOK_TICK)
            return true;
    }
    return false;
}

ir_result_list results_to_show(const struct ir_program *program, struct catalogue *catalogue)
{
    uint8_t *by_reports = xcalloc(program->vars.count + 1, 1);
    uint8_t *by_events = xcalloc(program->vars.count + 1, 1);
    vec_each(clause, &program->clauses)
        reach_touch_function(program, clause->function,
                             is_report(catalogue, clause) ? by_reports : by_events);
    ir_result_list shown = {0};
    vec_each(result, &program->results) {
        const struct ir_var *var = (*result)->var;
        if (var->type.kind == IR_STATS || by_reports[var->id] & TOUCH_READ ||
            by_events[var->id] == TOUCH_WRITE)
            vec_push(program->arena, &shown, *result);
    }
    free(by_reports);
    free(by_events);
    return shown;
}

const struct ir_function *results_add_ending(struct ir_program *program, struct ir_action *action,
                                             const ir_result_list *results)
{
    struct ir_builder b = {.program = program,
                           .function = ir_function_new(program, action->name, IR_NO_TYPE, NULL, 0)};
    vec_each(result, results)
        vec_push(program->arena, &action->vars, (*result)->var);
    ir_emit(&b, action, NULL, 0);
    ir_return(&b, IR_NO_VALUE);
    ir_clause_add(program, b.function, &(uint32_t){PROBE_END}, 1);
    return b.function;
}

static bool is_negative(const struct ir_insn **definitions, struct ir_value value)
{
    const struct ir_insn *origin = origin_of(definitions, value);
    if (origin && origin->op == IR_SUB)
        return ir_same_value(origin->a, ir_const(0));
    return value.form == IR_CONST && value.constant < 0;
}

bool result_only_grows(const struct ir_program *program, const struct ir_result *result)
{
    bool grows = false, does_more = false;
    vec_each(function, &program->functions) {
        const struct ir_insn **definitions = sole_definitions(*function);
        vec_each(insn, &(*function)->insns) {
            bool adds = insn->op == IR_INCREASE || insn->op == IR_SAMPLE;
            if (insn->var != result->var)
                continue;
            grows |= adds;
            does_more |= adds ? is_negative(definitions, insn->a)
                              : insn->op == IR_SET && !ir_same_value(insn->a, ir_const(0));
        }
        free(definitions);
    }
    return grows && !does_more;
}
