#include "opt/inline.h"

#include "opt/passes.h"

enum {
    TINY_FUNCTION = 16, /* instructions: no more than a call takes */
    SMALL_FUNCTION = 120,
    FEW_CALLS = 16,
};

struct callee {
    struct ir_function *expanded; /* with its own callees inlined, where they can be */
    uint32_t call_count;
    bool expanding, recursive;
};

void pass_arguments(struct ir_builder *b, struct graft callee, const struct ir_insn *call)
{
    for (uint32_t i = 0; i < call->arg_count; i++)
        ir_move(b, graft_value(callee, ir_param(i)), call->args[i]);
}

void add_or_exit(struct ir_builder *b, struct ir_insn insn, const struct exits *exits)
{
    b->span = insn.span;
    if (insn.op == IR_RETURN && insn.a.form != IR_NONE && exits->result.form != IR_NONE)
        ir_move(b, exits->result, insn.a);
    if (insn.op == IR_RETURN || insn.op == IR_FAIL)
        ir_jump(b, insn.op == IR_RETURN ? exits->returned : exits->failed);
    else
        ir_add(b, insn);
}

static void inline_call(struct ir_builder *b, const struct ir_insn *call,
                        const struct ir_function *callee)
{
    struct graft graft = graft_begin(b, callee);
    struct exits exits = {ir_local(b, callee->result), ir_label_new(b), call->target};
    ir_label done = ir_label_new(b);
    exits.failed = exits.failed ? exits.failed : done;
    pass_arguments(b, graft, call);
    vec_each(insn, &callee->insns)
        add_or_exit(b, graft_insn(b, graft, insn), &exits);
    b->span = call->span;
    ir_place(b, exits.returned);
    if (call->dst.form != IR_NONE)
        ir_move(b, call->dst, exits.result);
    ir_place(b, done);
}

static bool pass_constants(struct ir_builder *b, struct ir_insn *insn, void *data)
{
    const struct ir_insn *call = data;
    bool is_first = !b->function->insns.count;
    (void)insn;
    for (uint32_t i = 0; is_first && i < call->arg_count; i++)
        if (call->args[i].form != IR_LOCAL)
            ir_move(b, ir_param(i), call->args[i]);
    return false;
}

/* What is left of the callee, given the constants among the arguments: `int_arg(1)` is tiny. */
static struct ir_function *specialised(struct ir_program *program, struct ir_insn *call)
{
    bool has_constants = false;
    for (uint32_t i = 0; i < call->arg_count; i++)
        has_constants |= call->args[i].form != IR_LOCAL;
    if (!has_constants || call->function->insns.count > SMALL_FUNCTION)
        return call->function;
    struct ir_function *copy = function_copy(program, call->function);
    copy->result = call->function->result;
    copy->param_count = call->arg_count;
    rewrite_function(program, copy, pass_constants, call);
    simplify(copy);
    return copy;
}

static bool expand_call(struct ir_builder *b, struct ir_insn *insn, void *data)
{
    struct inliner *inliner = data;
    if (insn->op != IR_CALL)
        return false;
    const struct callee *callee = &inliner->callees[insn->function->id];
    insn->function = inline_calls(inliner, insn->function);
    size_t most = callee->call_count > FEW_CALLS ? TINY_FUNCTION : SMALL_FUNCTION;
    if (callee->recursive)
        return false;
    const struct ir_function *body = insn->function;
    if (callee->call_count > 1 && body->insns.count > most &&
        (body = specialised(inliner->program, insn))->insns.count > most)
        return false;
    inline_call(b, insn, body);
    return true;
}

struct ir_function *inline_calls(struct inliner *inliner, const struct ir_function *original)
{
    struct callee *callee = &inliner->callees[original->id];
    callee->recursive |= callee->expanding;
    if (callee->expanded)
        return callee->expanded;
    struct ir_function *copy =
        ir_function_new(inliner->program, original->name, original->result, NULL, 0);
    struct ir_builder b = {inliner->program, copy, original->span};
    struct graft graft = graft_begin(&b, original);
    copy->param_count = original->param_count;
    copy->span = original->span;
    vec_each(insn, &original->insns)
        ir_add(&b, graft_insn(&b, graft, insn));
    initialise_locals(inliner->program, copy);
    simplify(copy);

    callee->expanded = copy;
    callee->expanding = true;
    rewrite_function(inliner->program, copy, expand_call, inliner);
    callee->expanding = false;
    simplify(copy);
    return copy;
}

struct inliner inliner_new(struct ir_program *program)
{
    struct inliner inliner = {program, xcalloc(program->functions.count, sizeof(struct callee))};
    vec_each(function, &program->functions)
        vec_each(insn, &(*function)->insns)
            if (insn->op == IR_CALL)
                inliner.callees[insn->function->id].call_count++;
    /* No handler calls a clause twice. */
    vec_each(clause, &program->clauses)
        inliner.callees[clause->function->id].call_count = 1;
    return inliner;
}
