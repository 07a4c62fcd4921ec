/* Calls: their arguments against a prototype, and their place among a clause's other deeds. */
#include "lang/d/builtin/builtin.h"
#include "lang/d/check/check.h"

static const struct {
    unsigned earlier, later;
    const char *tag, *why;
} CONFLICTS[] = {
    {D_SPECULATES, D_SPECULATES, "D_SPEC_SPEC", "a clause can speculate only once"},
    {D_COMMITS, D_SPECULATES, "D_SPEC_COMM", "speculate() cannot follow commit()"},
    {D_RECORDS | D_AGGREGATES, D_SPECULATES, "D_SPEC_DREC",
     "speculate() must come before the clause records anything"},
    {D_SPECULATES, D_COMMITS, "D_COMM_SPEC", "commit() cannot follow speculate()"},
    {D_RECORDS, D_COMMITS, "D_COMM_DREC", "commit() cannot follow an action that records"},
    {D_COMMITS, D_AGGREGATES, "D_AGG_COMM", "an aggregation cannot follow commit()"},
    {D_SPECULATES, D_AGGREGATES, "D_AGG_SPEC", "an aggregation cannot be speculative"},
    {D_SPECULATES, D_DESTROYS, "D_ACT_SPEC", "a destructive action cannot be speculative"},
    {D_SPECULATES, D_ALTERS, "D_ACT_SPEC",
     "only output can be speculative; do this in another clause"},
    {D_SPECULATES, D_EXITS, "D_EXIT_SPEC", "exit() cannot be speculative"},
    {D_COMMITS, D_RECORDS, "D_DREC_COMM", "an action that records cannot follow commit()"},
};

void d_note_deeds(struct d_checker *k, struct span span, unsigned deeds)
{
    for (size_t i = 0; i < COUNT_OF(CONFLICTS); i++)
        if ((k->instance->deeds & CONFLICTS[i].earlier) && (deeds & CONFLICTS[i].later))
            d_fail(k->c, span, CONFLICTS[i].tag, "%s", CONFLICTS[i].why);
    k->instance->deeds |= deeds;
}

static const char *noun_for(const char *name, const struct d_checker *k)
{
    const struct d_symbol *symbol = dict_get(&k->scope->symbols, name);
    return *name == '@' || (symbol && symbol->kind == D_IS_VARIABLE) ? "key" : "argument";
}

bool d_count_fits(struct d_checker *k, struct span span, const char *name, size_t count,
                  size_t least, size_t most)
{
    if (count >= least && count <= most)
        return true;
    size_t limit = count < least ? least : most;
    const char *qualifier = count < least ? "at least " : "at most ";
    d_fail(k->c, span, "D_PROTO_LEN", "%s takes %s%zu %s%s, not %zu", name,
           least == most ? "" : qualifier, limit, noun_for(name, k), limit == 1 ? "" : "s", count);
    return false;
}

bool d_wrong_argument(struct d_checker *k, const char *name, size_t index,
                      const struct d_expr *argument, const char *wanted)
{
    d_fail(k->c, argument->span, "D_PROTO_ARG", "%s %zu of %s must be %s, not %s",
           noun_for(name, k), index + 1, name, wanted, d_type_of(k, argument));
    return false;
}

/* The argument as the parameter takes it, or NULL. */
static struct d_expr *pass(struct d_checker *k, enum d_parameter parameter, struct d_expr *argument)
{
    const struct d_type *type = argument->type;
    bool is_address = d_is_scalar(type) || d_points(type);
    switch (parameter) {
    case D_NUMBER:
        return type->kind == D_INTEGER ? argument : NULL;
    case D_LITERAL:
        return type->kind == D_INTEGER && argument->kind == X_INTEGER ? argument : NULL;
    case D_ADDRESS:
        return is_address ? d_decay(k, argument) : NULL;
    case D_SOURCE:
        return is_address || type->kind == D_STRING ? d_convert(k, argument, &d_void_pointer)
                                                    : NULL;
    case D_SCRATCH:
        return d_points(type) && (argument->may & D_MAY_BE_OWN) ? d_decay(k, argument) : NULL;
    case D_TEXT:
    case D_TEXT_OR_NULL:
        return d_is_assignable(&k->c->string, argument) ? d_convert(k, argument, &k->c->string)
                                                        : NULL;
    default:
        return argument;
    }
}

static bool pass_all(struct d_checker *k, struct d_expr *call)
{
    static const char *const wanted[] = {
        [D_NUMBER] = "an integer",     [D_LITERAL] = "an integer constant",
        [D_ADDRESS] = "an address",    [D_SOURCE] = "an address",
        [D_TEXT] = "a string",         [D_SCRATCH] = "a pointer from alloca() or copyin()",
        [D_TEXT_OR_NULL] = "a string",
    };
    const struct d_builtin *builtin = call->builtin;
    size_t most = 0;
    while (most < D_MAX_PARAMETERS && builtin->parameters[most])
        most++;
    bool is_open = most && builtin->parameters[most - 1] == D_MORE;
    if (!d_count_fits(k, call->span, builtin->name, call->list.count,
                      most - builtin->optional - is_open, is_open ? SIZE_MAX : most))
        return false;
    for (size_t i = 0; i < most && i < call->list.count; i++) {
        struct d_expr *passed = pass(k, builtin->parameters[i], call->list.items[i]);
        if (!passed)
            return d_wrong_argument(k, builtin->name, i, call->list.items[i],
                                    wanted[builtin->parameters[i]]);
        call->list.items[i] = passed;
    }
    return true;
}

struct d_expr *d_call_builtin(struct d_checker *k, struct span span,
                              const struct d_builtin *builtin, d_exprs arguments)
{
    struct d_expr *call =
        d_expr_new(k, (struct d_expr){X_CALL, .span = span, .list = arguments, .builtin = builtin});
    call->type = builtin->result == D_A_STRING ? &k->c->string : builtin->result;
    call->may = (call->may & (D_MAY_BE_TRACED | D_MAY_ASSIGN)) | builtin->may;
    if (d_failed(k->c) || !pass_all(k, call))
        return d_constant(k, span, &d_int, 0);
    d_note_deeds(k, span, builtin->deeds);
    return builtin->check ? builtin->check(k, call) : call;
}

struct d_expr *d_apply(struct d_checker *k, const char *builtin, struct d_expr *argument)
{
    d_exprs arguments = {0};
    vec_push(k->c->arena, &arguments, argument);
    return d_call_builtin(k, argument->span, d_find_builtin(builtin), arguments);
}

struct d_expr *d_check_call(struct d_checker *k, const struct d_node *node)
{
    struct span span = d_span_of(k, node);
    const char *name = node->a->text;
    const struct d_builtin *builtin = d_find_builtin(name);
    if (builtin && builtin->form == D_CALLED)
        return d_call_builtin(k, span, builtin, d_check_list(k, &node->list));
    /* A script's variable does not hide a function of the library. */
    const struct d_symbol *symbol = d_find_symbol(k->c, k->scope, name);
    if (symbol && symbol->kind != D_IS_INLINE)
        symbol = d_find_symbol(k->c, &k->c->library, name);
    if (symbol && symbol->kind == D_IS_INLINE && symbol->definition->is_called)
        return d_expand_inline(k, span, name, symbol->definition, d_check_list(k, &node->list));
    bool is_first = !d_failed(k->c);
    struct d_expr *nothing =
        d_reject(k, d_span_of(k, node->a), "D_FUNC_UNDEF", "there is no function %s", name);
    if (is_first)
        d_suggest_builtin(name, true, k->c->error);
    return nothing;
}
