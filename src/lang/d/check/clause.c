/* Statements, clauses, and the rounds over the whole program. */
#include "lang/d/builtin/builtin.h"
#include "lang/d/check/check.h"
#include "lang/d/foreign.h"

static struct d_expr *check_block(struct d_checker *k, const struct d_node *node)
{
    struct d_expr block = {X_SEQUENCE, .type = &d_void, .span = d_span_of(k, node)};
    vec_each(item, &node->list) {
        struct d_expr *statement = d_check_statement(k, *item);
        vec_push(k->c->arena, &block.list, statement);
    }
    return d_expr_new(k, block);
}

static struct d_expr *check_if(struct d_checker *k, const struct d_node *node)
{
    struct d_expr choice = {X_CHOICE, .type = &d_void, .span = d_span_of(k, node)};
    choice.a = d_check_condition(k, node->a, "D_PRED_SCALAR");
    choice.b = d_check_statement(k, node->b);
    choice.c = node->c ? d_check_statement(k, node->c) : NULL;
    return d_expr_new(k, choice);
}

struct d_expr *d_check_statement(struct d_checker *k, const struct d_node *node)
{
    if (node->kind == N_BLOCK || node->kind == N_COMMA)
        return check_block(k, node);
    if (node->kind == N_IF)
        return check_if(k, node);
    struct span span = d_span_of(k, node);
    if (d_aggregation_in(node)) {
        if (node->kind == N_AGGREGATION)
            d_check(k, node);
        return d_reject(k, span, "D_AGG_NULL", "this needs a function, as in @a = count()");
    }
    struct d_expr *expr = d_check_value(k, node);
    if (expr->type->kind == D_OPAQUE)
        return d_reject(k, span, "D_CG_EXPR",
                        "this cannot stand alone; assign it or take a member");
    if (expr->kind != X_CALL || (expr->type->kind != D_STACK && expr->type->kind != D_SYMBOL))
        return expr;
    return d_apply(k, "trace", expr);
}

static bool names_unknown_variable(const struct error *error)
{
    return error->set && error->tag &&
           (strcmp(error->tag, "D_IDENT_UNDEF") == 0 || strcmp(error->tag, "D_VAR_UNDEF") == 0);
}

/* A predicate may name a variable that only its own clause's body assigns. */
static void check_instance(struct d_checker *k)
{
    struct d_instance *instance = k->instance;
    const struct d_clause *clause = instance->clause;
    if (clause->predicate)
        instance->predicate = d_check_condition(k, clause->predicate, "D_PRED_SCALAR");
    bool body_goes_first = names_unknown_variable(k->c->error);
    if (body_goes_first)
        *k->c->error = (struct error){0};
    instance->body = d_check_statement(k, clause->body);
    if (body_goes_first)
        instance->predicate = d_check_condition(k, clause->predicate, "D_PRED_SCALAR");
}

static bool means_the_same(struct d_checker *k, const struct probe *other)
{
    const struct d_clause *clause = k->instance->clause;
    return d_reads_alike(k, other) &&
           d_foreign_arguments(clause, other) == d_foreign_arguments(clause, k->probe) &&
           d_skipped_arguments(k->c, clause, other) == d_skipped_arguments(k->c, clause, k->probe);
}

/* Even a clause that matched no probe is checked once, for its errors and its variables. */
static void check_clause(struct d_compiler *c, const struct d_clause *clause,
                         d_instances *instances)
{
    probe_list rest = clause->probes;
    do {
        struct d_checker k = d_checker_new(c, clause->scope);
        probe_list unlike = {0};
        k.instance->clause = clause;
        k.probe = rest.count ? rest.items[0] : NULL;
        check_instance(&k);
        vec_each(probe, &rest) {
            probe_list *group = means_the_same(&k, *probe) ? &k.instance->probes : &unlike;
            vec_push(c->arena, group, *probe);
        }
        vec_push(c->arena, instances, k.instance);
        rest = unlike;
    } while (rest.count && !d_failed(c));
}

/*
 * An associative array may be read before the clause that first assigns to it. So the clause that
 * reads it waits for the next round, as do those that then lack its variables.
 */
static void check_script(struct d_compiler *c, d_instances *instances)
{
    size_t known = c->variables.count;
    struct error put_off = {0};
    c->lacks_array = false;
    for (size_t i = 0; i < c->clauses.count && !d_failed(c); i++) {
        check_clause(c, c->clauses.items[i], instances);
        if (c->lacks_array && names_unknown_variable(c->error)) {
            put_off = put_off.set ? put_off : *c->error;
            *c->error = (struct error){0};
        }
    }
    if (put_off.set && c->variables.count == known)
        *c->error = put_off;
    c->learnt |= put_off.set;
}

int d_check_program(struct d_compiler *c, d_instances *instances)
{
    uint32_t declared_expressions = c->expression_count;
    do {
        c->learnt = false;
        c->expression_count = declared_expressions;
        instances->count = 0;
        size_t from_library = c->library_clauses.count;
        d_match_clauses(c, &c->library_clauses);
        for (size_t i = 0; i < from_library && !d_failed(c); i++)
            check_clause(c, c->library_clauses.items[i], instances);
        check_script(c, instances);
        c->learnt |= c->library_clauses.count > from_library;
    } while (!d_failed(c) && (c->learnt || d_settle_paths(c)));
    return d_failed(c) ? -1 : 0;
}
