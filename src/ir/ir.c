#include "ir/ir.h"

static const struct ir_loss LOSSES[IR_LOSS_KINDS] = {
    [IR_LOSS_RECORD] = {"records", "records dropped: the buffer was full"},
    [IR_LOSS_DELTA] = {"updates", "updates dropped: the buffer was full"},
    [IR_LOSS_CUT] = {"string_ends", "strings cut short"},
    [IR_LOSS_NESTED] = {"nested_firings",
                        "firings skipped: too many handlers were under way on one CPU"},
    [IR_LOSS_LOCK] = {"locked_out_firings",
                      "firings skipped: another handler held their global variables"},
    [IR_LOSS_THREAD] = {"threadless_firings",
                        "firings skipped: the kernel could not give their thread's variables"},
    [IR_LOSS_ENDLESS] = {"endless_firings",
                         "firings stopped early: they looped or recursed too much"},
    [IR_LOSS_MISSED] = {"missed_firings", "firings missed: the kernel did not run their handler"},
    [IR_LOSS_TICK] = {"ticks", "timer ticks merged with the next: sonde was busy"},
    [IR_LOSS_STACK] = {"stack_ends",
                       "user stacks cut short: they came faster than sonde could read their files"},
    [IR_LOSS_FILE] = {"symbols",
                      "user addresses left without names: sonde had no room for another file"},
    [IR_LOSS_ARGUMENT] = {"arguments",
                          "values read as 0: they were not to be had where their probe fired"},
    [IR_LOSS_DEPTH] = {"deep_returns",
                       "returns were at the kernel's limit of 64 nested return probes, and deeper "
                       "ones are missed; SONDE_WITHOUT=uretprobe probes each RET instead"},
    [IR_LOSS_LIBRARY] =
        {"late_libraries",
         "libraries may have run before their probes were attached: sonde was busy"},
};

struct ir_program *ir_program_new(struct arena *arena, uint32_t string_size)
{
    struct ir_program *program = arena_new(arena, struct ir_program);
    program->arena = arena;
    program->string_size = string_size;
    program->default_limit = 100000;
    program->max_depth = 16;
    for (size_t i = 0; i < IR_LOSS_KINDS; i++)
        ir_loss_new(program, LOSSES[i]);
    return program;
}

struct ir_function *ir_function_new(struct ir_program *program, const char *name,
                                    struct ir_type result, const struct ir_type *params,
                                    uint32_t param_count)
{
    struct ir_function *function = arena_new(program->arena, struct ir_function);
    function->id = program->functions.count;
    function->name = name;
    function->result = result;
    function->param_count = param_count;
    for (uint32_t i = 0; i < param_count; i++)
        vec_push(program->arena, &function->locals, params[i]);
    vec_push(program->arena, &program->functions, function);
    return function;
}

struct ir_var *ir_var_new(struct ir_program *program, struct ir_var model)
{
    struct ir_var *var = arena_copy(program->arena, &model, sizeof(model));
    var->id = program->vars.count;
    var->keys = arena_copy(program->arena, model.keys, model.key_count * sizeof(*model.keys));
    vec_push(program->arena, &program->vars, var);
    return var;
}

void ir_clause_add(struct ir_program *program, struct ir_function *function, const uint32_t *probes,
                   uint32_t probe_count)
{
    const uint32_t *copy = arena_copy(program->arena, probes, probe_count * sizeof(*probes));
    vec_push(program->arena, &program->clauses, (struct ir_clause){function, copy, probe_count});
}

uint32_t ir_loss_new(struct ir_program *program, struct ir_loss loss)
{
    vec_push(program->arena, &program->losses, loss);
    return program->losses.count - 1;
}

struct ir_type ir_type_of(const struct ir_function *function, struct ir_value value)
{
    switch (value.form) {
    case IR_CONST:
        return IR_I64;
    case IR_TEXT:
        return IR_STRING_OF(strlen(value.text) + 1);
    case IR_LOCAL:
        return function->locals.items[value.local];
    default:
        return IR_NO_TYPE;
    }
}

bool ir_same_value(struct ir_value a, struct ir_value b)
{
    if (a.form != b.form)
        return false;
    switch (a.form) {
    case IR_CONST:
        return a.constant == b.constant;
    case IR_TEXT:
        return strcmp(a.text, b.text) == 0;
    case IR_LOCAL:
        return a.local == b.local;
    default:
        return true;
    }
}
