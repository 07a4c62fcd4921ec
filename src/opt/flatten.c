/*
 * Makes each of the kernel's handlers one function with no calls. eBPF has calls, but no recursion
 * and only eight frames, of which its loops take one each.
 *
 * A function that is not inlined is copied once to the end of the handler: a call notes where it
 * came from and jumps there, and a return jumps back by that note. A call that may lead back to its
 * caller first pushes what the caller still needs.
 */
#include "opt/inline.h"
#include "opt/liveness.h"
#include "opt/passes.h"
#include "opt/reach.h"
#include "opt/rewrite.h"

/* A function that has its one copy in a handler. */
struct body {
    const struct ir_function *function;
    struct graft graft;
    ir_label entry;
    struct exits exits;
    struct ir_value caller;    /* an index into `callers` */
    VEC(struct exits) callers; /* where each call goes on */
};

struct linker {
    struct ir_builder b;
    VEC(struct body *) bodies;
    struct ir_value stack, stack_top;
    uint32_t largest_push;
    VEC(size_t) depth_checks; /* the branches that compare with the stack's size */
    ir_label too_deep;
};

static struct body *body_of(struct linker *l, const struct ir_function *function)
{
    vec_each(body, &l->bodies)
        if ((*body)->function == function)
            return *body;
    struct ir_builder *b = &l->b;
    struct body *body = arena_new(b->program->arena, struct body);
    body->function = function;
    body->graft = graft_begin(b, function);
    body->entry = ir_label_new(b);
    body->exits = (struct exits){ir_local(b, function->result), ir_label_new(b), ir_label_new(b)};
    body->caller = ir_local(b, IR_I64);
    vec_push(b->program->arena, &l->bodies, body);
    return body;
}

typedef VEC(struct ir_value) value_list;

static uint32_t stacked_size(const struct ir_builder *b, struct ir_value value)
{
    struct ir_type type = ir_type_of(b->function, value);
    return type.kind == IR_INT ? 8 : align_up(type.size, 8);
}

static void push_values(struct linker *l, const value_list *values)
{
    struct ir_builder *b = &l->b;
    uint32_t total = 0;
    vec_push(b->program->arena, &l->depth_checks, b->function->insns.count);
    ir_branch(b, l->stack_top, IR_UGT, ir_const(0), l->too_deep);
    vec_each(value, values) {
        pack_value(b, l->stack, l->stack_top, *value);
        ir_update(b, l->stack_top, IR_ADD, ir_const(stacked_size(b, *value)));
        total += stacked_size(b, *value);
    }
    l->largest_push = total > l->largest_push ? total : l->largest_push;
}

static void pop_values(struct linker *l, const value_list *values)
{
    struct ir_builder *b = &l->b;
    for (size_t i = values->count; i-- > 0;) {
        ir_update(b, l->stack_top, IR_SUB, ir_const(stacked_size(b, values->items[i])));
        unpack_value(b, values->items[i], l->stack, l->stack_top);
    }
}

static bool calls(const struct ir_insn *insn, void *function)
{
    return insn->op == IR_CALL && insn->function == function;
}

/* What the call at a position must keep safe from another run of its own function. */
static value_list values_at_risk(struct linker *l, const struct body *body, size_t position)
{
    struct arena *arena = l->b.program->arena;
    const struct ir_function *function = body->function;
    const struct ir_insn *call = &function->insns.items[position];
    value_list values = {0};
    if (!reach_any(l->b.program, call->function, calls, (void *)function))
        return values;

    struct liveness liveness;
    liveness_compute(&liveness, function);
    for (size_t i = function->insns.count - 1; i > position; i--)
        liveness_step(&liveness, &function->insns.items[i]);
    liveness_step(&liveness, &(struct ir_insn){IR_CALL, call->target, .dst = call->dst});
    set_each(local, liveness.live, liveness.words)
        vec_push(arena, &values, graft_value(body->graft, ir_param(local)));
    vec_push(arena, &values, body->caller);
    liveness_free(&liveness);
    return values;
}

static void link_call(struct linker *l, struct ir_insn call, const value_list *at_risk)
{
    struct ir_builder *b = &l->b;
    struct body *callee = body_of(l, call.function);
    struct exits back = {.returned = ir_label_new(b), .failed = ir_label_new(b)};
    ir_label done = ir_label_new(b);
    b->span = call.span;
    if (at_risk->count)
        push_values(l, at_risk);
    /* In a call to itself, one argument may be another's parameter. */
    for (uint32_t i = 0; i < call.arg_count; i++)
        call.args[i] = ir_copy_of(b, call.args[i]);
    pass_arguments(b, callee->graft, &call);
    ir_move(b, callee->caller, ir_const((int64_t)callee->callers.count));
    vec_push(b->program->arena, &callee->callers, back);
    ir_jump(b, callee->entry);

    ir_place(b, back.failed);
    pop_values(l, at_risk);
    ir_jump(b, call.target ? call.target : done);
    ir_place(b, back.returned);
    pop_values(l, at_risk);
    if (call.dst.form != IR_NONE)
        ir_move(b, call.dst, callee->exits.result);
    ir_place(b, done);
}

static void link_body(struct linker *l, const struct body *body)
{
    ir_place(&l->b, body->entry);
    for (size_t i = 0; i < body->function->insns.count; i++) {
        struct ir_insn insn = graft_insn(&l->b, body->graft, &body->function->insns.items[i]);
        if (insn.op == IR_CALL) {
            value_list at_risk = values_at_risk(l, body, i);
            link_call(l, insn, &at_risk);
        } else {
            add_or_exit(&l->b, insn, &body->exits);
        }
    }
}

static void link_exit(struct ir_builder *b, const struct body *body, bool failed)
{
    ir_place(b, failed ? body->exits.failed : body->exits.returned);
    for (size_t i = 0; i < body->callers.count; i++) {
        ir_label back = failed ? body->callers.items[i].failed : body->callers.items[i].returned;
        if (i + 1 < body->callers.count)
            ir_branch(b, body->caller, IR_EQ, ir_const((int64_t)i), back);
        else
            ir_jump(b, back);
    }
    ir_return(b, IR_NO_VALUE);
}

/* The stack can only be sized once every call has been seen. */
static int size_stack(struct linker *l, struct error *error)
{
    struct ir_function *function = l->b.function;
    uint64_t size = (uint64_t)l->largest_push * l->b.program->max_depth;
    if (l->largest_push > IR_MAX_BYTES_SIZE)
        return error_at(error, function->span, NULL,
                        "a recursive function of this handler has over %d bytes of variables",
                        IR_MAX_BYTES_SIZE);
    size = size < IR_MAX_BYTES_SIZE ? size : IR_MAX_BYTES_SIZE;
    function->locals.items[l->stack.local].size = size;
    vec_each(check, &l->depth_checks)
        function->insns.items[*check].b = ir_const((int64_t)(size - l->largest_push));
    return 0;
}

static int link_handler(struct ir_program *program, struct handler *handler,
                        const struct ir_function *root, struct error *error)
{
    handler->function = ir_function_new(program, root->name, IR_NO_TYPE, NULL, 0);
    handler->function->span = root->span;
    struct linker l = {.b = {program, handler->function, root->span}};
    l.stack = ir_local(&l.b, IR_BYTES_OF(0));
    l.stack_top = ir_local(&l.b, IR_I64);
    l.too_deep = ir_label_new(&l.b);
    body_of(&l, root);
    for (size_t i = 0; i < l.bodies.count; i++)
        link_body(&l, l.bodies.items[i]);
    ir_place(&l.b, l.too_deep);
    ir_add(&l.b, (struct ir_insn){IR_LOSE, .number = IR_LOSS_ENDLESS});
    ir_return(&l.b, IR_NO_VALUE);
    for (size_t i = l.bodies.count; i-- > 0;) {
        link_exit(&l.b, l.bodies.items[i], true);
        link_exit(&l.b, l.bodies.items[i], false);
    }
    return size_stack(&l, error);
}

int flatten_handlers(struct plan *plan, struct error *error)
{
    struct ir_program *program = plan->program;
    struct inliner inliner = inliner_new(program);
    plan_each_in_kernel(handler, plan)
        link_handler(program, handler, inline_calls(&inliner, handler->function), error);
    free(inliner.callees);
    return error->set ? -1 : 0;
}
