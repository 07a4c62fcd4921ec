/* Aggregations: @name[keys] = function(...), which must say the same wherever it stands. */
#include "lang/d/builtin/builtin.h"
#include "lang/d/check/check.h"

const struct d_node *d_aggregation_in(const struct d_node *node)
{
    while (node->kind == N_INDEX)
        node = node->a;
    return node->kind == N_AGGREGATION ? node : NULL;
}

struct d_expr *d_check_aggregation(struct d_checker *k, const struct d_node *node)
{
    struct span span = d_span_of(k, node);
    struct d_aggregation *aggregation = dict_get(&k->scope->aggregations, node->text);
    if (!aggregation)
        return d_reject(k, span, "D_IDENT_UNDEF", "%s has not been assigned to before this",
                        node->text);
    return d_expr_new(k, (struct d_expr){X_AGGREGATION, .type = &d_opaque, .span = span,
                                         .aggregation = aggregation});
}

static struct d_aggregation *define(struct d_checker *k, const struct d_node *name,
                                    const struct d_summary *summary)
{
    struct d_aggregation *aggregation = arena_new(k->c->arena, struct d_aggregation);
    *aggregation = (struct d_aggregation){
        .name = name->text, .span = d_span_of(k, name), .summary = *summary, .normal = 1};
    dict_set(k->c->arena, &k->scope->aggregations, name->text, aggregation);
    vec_push(k->c->arena, &k->c->aggregations, aggregation);
    return aggregation;
}

static void check_agreement(struct d_checker *k, const struct d_aggregation *aggregation,
                            const struct d_expr *call)
{
    const struct d_summary *first = &aggregation->summary;
    const struct d_summary *now = call->detail;
    if (first->function != now->function) {
        d_fail(k->c, call->span, "D_AGG_REDEF", "%s was first assigned another function than %s()",
               aggregation->name, call->builtin->name);
        return;
    }
    for (size_t i = 0; i < COUNT_OF(now->settings); i++)
        if (first->settings[i].value != now->settings[i].value)
            d_fail(k->c, call->span, now->settings[i].mismatch_tag, "the %s of %s was first %ld",
                   now->settings[i].name, aggregation->name, first->settings[i].value);
}

static const char *name_of_key(const struct d_node *key)
{
    while (key->kind == N_CAST || key->kind == N_STRINGOF || key->kind == N_CALL)
        key = key->a;
    return key->kind == N_NAME || key->kind == N_MEMBER || key->kind == N_ARROW ? key->text : NULL;
}

static void describe(struct d_checker *k, struct d_aggregation *aggregation, const d_nodes *keys)
{
    static const enum ir_measure MEASURES[] = {[D_COUNT] = IR_MEASURE_COUNT,
                                               [D_SUM] = IR_MEASURE_SUM,
                                               [D_AVG] = IR_MEASURE_MEAN,
                                               [D_MIN] = IR_MEASURE_MIN,
                                               [D_MAX] = IR_MEASURE_MAX,
                                               [D_STDDEV] = IR_MEASURE_DEVIATION,
                                               [D_QUANTIZE] = IR_MEASURE_HISTOGRAM,
                                               [D_LQUANTIZE] = IR_MEASURE_HISTOGRAM,
                                               [D_LLQUANTIZE] = IR_MEASURE_HISTOGRAM};
    aggregation->result = (struct ir_result){
        .name = aggregation->name,
        .measure = MEASURES[aggregation->summary.function],
        .keys = arena_array(k->c->arena, struct ir_result_key, aggregation->keys.count),
        .divisor = &aggregation->normal,
        .prints_itself = true,
    };
    for (size_t i = 0; i < aggregation->keys.count; i++)
        aggregation->result.keys[i] = (struct ir_result_key){
            name_of_key(keys->items[i]), aggregation->keys.items[i].type->kind == D_SYMBOL};
}

struct d_expr *d_check_sample(struct d_checker *k, const struct d_node *assignment)
{
    struct span span = d_span_of(k, assignment);
    const struct d_node *target = assignment->a;
    const struct d_node *name = d_aggregation_in(target);
    if (target != name && target->a != name)
        return d_reject(k, span, "D_AGG_MDIM", "all the keys go in one pair of brackets");
    struct d_expr *call = assignment->op ? NULL : d_check_value(k, assignment->b);
    if (!call || call->kind != X_CALL || call->type != &d_opaque)
        return d_reject(k, span, "D_AGG_FUNC",
                        "%s can only be assigned an aggregating function, such as count() or sum()",
                        name->text);

    struct d_aggregation *aggregation = dict_get(&k->scope->aggregations, name->text);
    bool is_first = !aggregation;
    if (is_first)
        aggregation = define(k, name, call->detail);
    check_agreement(k, aggregation, call);
    d_exprs keys = d_check_keys(k, d_span_of(k, target), name->text, &aggregation->keys,
                                target == name ? NULL : &target->list, is_first);
    /* A later round may know more of the keys. */
    if (is_first || (name->span.source == aggregation->span.source &&
                     name->span.start == aggregation->span.start))
        describe(k, aggregation, &target->list);
    aggregation->result.is_weighted |= call->b != NULL;
    d_note_deeds(k, span, D_AGGREGATES);
    return d_expr_new(k, (struct d_expr){X_SAMPLE, .type = &d_void, .span = span, .a = call->a,
                                         .b = call->b, .list = keys, .aggregation = aggregation});
}
