/* The functions and clauses of a random program. */
#include "generator.h"
#include "probe/catalogue.h"

static void open_function(struct generator *g, const char *name, struct ir_type result,
                          const struct ir_type *params, uint32_t param_count)
{
    g->b.function = ir_function_new(g->b.program, name, result, params, param_count);
    g->scope = (struct scope){0};
}

static void close_clause(struct generator *g, uint32_t probe)
{
    ir_return(&g->b, IR_NO_VALUE);
    ir_clause_add(g->b.program, g->b.function, &probe, 1);
}

static void add_to_scope(struct generator *g, struct ir_value local)
{
    enum ir_kind kind = ir_type_of(g->b.function, local).kind;
    vec_push(g->b.program->arena, &g->scope.locals[kind], local);
}

/* The first parameter stays out of the scope, so that it can bound recursion. */
static void declare_locals(struct generator *g)
{
    g->scope.asked = ir_local(&g->b, any_type(g, IR_STRING));
    for (uint32_t i = 1; i < g->b.function->param_count; i++)
        add_to_scope(g, ir_param(i));
    if (g->b.function->param_count)
        add_to_scope(g, ir_copy_of(&g->b, ir_param(0)));
    for (uint32_t count = 1 + below(g, one_in(g, 3) ? 14 : 4); count--;)
        add_to_scope(g, ir_local(&g->b, IR_I64));
    for (enum ir_kind kind = IR_STRING; kind <= IR_BYTES; kind++)
        for (uint32_t count = 1 + below(g, 3); count--;)
            add_to_scope(g, ir_local(&g->b, any_type(g, kind)));
}

static void write_start(struct generator *g)
{
    struct ir_value local = any_local(g, one_in(g, 3) ? IR_STRING : IR_INT);
    ir_move(&g->b, local, any_value_for(g, ir_type_of(g->b.function, local)));
}

/* Also keeps the locals alive throughout, which is what forces spills. */
static void write_finish(struct generator *g)
{
    enum ir_kind kind = any_kind(g);
    show(g, g->scope.locals[kind].items, g->scope.locals[kind].count);
}

static void write_function_body(struct generator *g, uint32_t statement_count)
{
    for (size_t i = 0; i < g->scope.locals[IR_INT].count + 2; i++)
        write_statement(g, write_start);
    write_block(g, statement_count);
    for (size_t i = 0; i < 3; i++)
        write_statement(g, write_finish);
    write_return(g);
}

static struct ir_type any_passed_type(struct generator *g)
{
    enum ir_kind kind = any_kind(g);
    return kind == IR_INT ? IR_I64 : any_type(g, kind);
}

static void write_callee(struct generator *g)
{
    struct ir_type params[MOST_PARAMS] = {IR_I64};
    uint32_t param_count = 1 + below(g, MOST_PARAMS);
    for (uint32_t i = 1; i < param_count; i++)
        params[i] = any_passed_type(g);
    open_function(g, "callee", one_in(g, 4) ? IR_NO_TYPE : any_passed_type(g), params, param_count);
    declare_locals(g);
    g->scope.recursive = g->scope.may_recurse = one_in(g, 2);
    write_function_body(g, 2 + below(g, 6));
    vec_push(g->b.program->arena, &g->callees, g->b.function);
}

static struct ir_function *write_body(struct generator *g)
{
    const struct ir_type params[FIRING_ARGS] = {IR_I64, IR_I64, IR_I64};
    open_function(g, "body", IR_NO_TYPE, params, FIRING_ARGS);
    declare_locals(g);
    write_lookups(g);
    write_function_body(g, 4 + below(g, one_in(g, 10) ? 120 : 20));
    return g->b.function;
}

static void write_setup(struct generator *g)
{
    open_function(g, "setup", IR_NO_TYPE, NULL, 0);
    declare_locals(g);
    for (uint32_t count = below(g, 5); count--;)
        write_statement(g, write_initial_value);
    close_clause(g, PROBE_BEGIN);
}

static void write_report(struct generator *g)
{
    open_function(g, "report", IR_NO_TYPE, NULL, 0);
    vec_each(variable, &g->variables) {
        struct ir_var *var = variable->var;
        if (var->scope != IR_GLOBAL || variable->role == ROLE_BY_THREAD)
            continue;
        if (var->key_count || var->type.kind == IR_STATS)
            show_table(g, var);
        else
            show_one(g, ir_get(&g->b, var, NULL));
    }
    close_clause(g, PROBE_END);
}

static void call_body(struct generator *g, struct ir_function *body, const struct ir_value *args)
{
    ir_label done = ir_label_new(&g->b);
    ir_call(&g->b, body, args, done);
    ir_place(&g->b, done);
}

static void fire_on_host(struct generator *g, struct ir_function *body)
{
    for (uint32_t firing = 0; firing < FIRINGS; firing++) {
        vec_each(variable, &g->variables)
            if (variable->var->scope == IR_FIRING)
                ir_add(&g->b, ir_on_element(IR_DELETE, variable->var, NULL));
        struct ir_value args[FIRING_ARGS];
        for (uint32_t i = 0; i < FIRING_ARGS; i++)
            args[i] = ir_const(firing_arg(firing, i));
        call_body(g, body, args);
    }
    ir_add(&g->b, (struct ir_insn){.op = IR_STOP, .a = ir_const(0)});
}

static void fire_in_kernel(struct generator *g, struct ir_function *body)
{
    struct ir_builder *b = &g->b;
    ir_label stranger = ir_if(b, ir_context(b, IR_CTX_PID, 0), IR_EQ, ir_const(g->recipe->pid));
    struct ir_value args[FIRING_ARGS];
    for (uint32_t i = 0; i < FIRING_ARGS; i++)
        args[i] = ir_context(b, IR_CTX_ARG, i);
    call_body(g, body, args);
    ir_place(b, stranger);
}

struct ir_program *generate(struct arena *arena, const struct recipe *recipe,
                            statement_list *statements)
{
    static const uint32_t STRING_SIZES[] = {12, 32, 61, 256, 256, 512, 4096};
    struct generator g = {.state = recipe->seed, .recipe = recipe, .statements = statements};
    g.state = any_bits(&g);
    g.b.program = ir_program_new(arena, ANY_OF(&g, STRING_SIZES));
    g.b.program->default_limit = 4096; /* else most of a trial's time goes into clearing maps */
    g.loss = ir_loss_new(g.b.program, (struct ir_loss){"own", "losses of the program's own", NULL});
    for (uint32_t count = 1 + below(&g, 6); count--;)
        declare_variable(&g);
    for (uint32_t count = below(&g, 3); count--;)
        write_callee(&g);
    struct ir_function *body = write_body(&g);
    write_setup(&g);
    write_report(&g);

    open_function(&g, "fire", IR_NO_TYPE, NULL, 0);
    (recipe->probe == PROBE_BEGIN ? fire_on_host : fire_in_kernel)(&g, body);
    close_clause(&g, recipe->probe);
    return g.b.program;
}
