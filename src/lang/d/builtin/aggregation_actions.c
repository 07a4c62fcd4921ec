/* printa() and the other actions on whole aggregations, all of which the host carries out. */
#include "lang/d/builtin/builtin.h"

enum action {
    CLEAR,
    TRUNC,
    NORMALIZE
};

static const struct {
    d_step_function *step;
    const char *tag;
    int64_t usual; /* the second argument, if the call has none */
} ACTIONS[] = {
    [CLEAR] = {d_step_clear, "D_CLEAR_AGGARG", 0},
    [TRUNC] = {d_step_trunc, "D_TRUNC_AGGARG", 0},
    [NORMALIZE] = {d_step_normalize, "D_NORMALIZE_AGGARG", 1},
};

static bool is_aggregation(struct d_checker *k, const struct d_expr *call,
                           const struct d_expr *argument, const char *tag)
{
    if (argument->kind != X_AGGREGATION)
        d_fail(k->c, argument->span, tag, "%s() needs an aggregation here", call->builtin->name);
    return argument->kind == X_AGGREGATION;
}

static struct d_expr *check_action(struct d_checker *k, struct d_expr *call)
{
    is_aggregation(k, call, call->list.items[0], ACTIONS[call->builtin->detail].tag);
    return call;
}

static void touch(struct d_lowering *l, const struct d_aggregation *aggregation)
{
    vec_each(var, &l->record->action.vars)
        if (*var == aggregation->var)
            return;
    vec_push(l->c->arena, &l->record->action.vars, aggregation->var);
}

static struct ir_value lower_action(struct d_lowering *l, const struct d_expr *call,
                                    const struct ir_value *args)
{
    enum action action = call->builtin->detail;
    const struct d_aggregation *aggregation = call->list.items[0]->aggregation;
    struct ir_value amount = d_argument_or(call, args, 1, ir_const(ACTIONS[action].usual));
    touch(l, aggregation);
    d_record_step(l, ACTIONS[action].step, aggregation, &amount, 1);
    return IR_NO_VALUE;
}

/* All the keys of a column are shown in the first aggregation's type, so that must hold them. */
static void widen_key(struct d_checker *k, struct d_slot *slot, const struct d_type *other)
{
    const struct d_type *type = slot->type;
    bool holds = type->is_signed == other->is_signed ? type->size >= other->size
                                                     : type->is_signed && type->size > other->size;
    if (type->kind == D_INTEGER && type->size < 8 && d_is_scalar(other) && !holds) {
        *slot = (struct d_slot){.type = other->size == 8 && !other->is_signed ? &d_ulong : &d_long};
        k->c->learnt = true;
    }
}

static void check_same_keys(struct d_checker *k, const struct d_aggregation *first,
                            const struct d_expr *argument)
{
    const d_slots *keys = &argument->aggregation->keys;
    if (keys->count != first->keys.count) {
        d_fail(k->c, argument->span, "D_PRINTA_AGGKEY", "this has %zu keys, but %s has %zu",
               keys->count, first->name, first->keys.count);
        return;
    }
    for (size_t i = 0; i < keys->count; i++) {
        const struct d_type *a = first->keys.items[i].type;
        const struct d_type *b = keys->items[i].type;
        if (!d_same_type(a, b) && !(d_is_scalar(a) && d_is_scalar(b)))
            d_fail(k->c, argument->span, "D_PRINTA_AGGPROTO", "key %zu is %s here, but %s in %s",
                   i + 1, d_type_name(k->c->arena, b), d_type_name(k->c->arena, a), first->name);
        else
            widen_key(k, &first->keys.items[i], b);
    }
}

static void match_keys(struct d_checker *k, const struct d_expr *call, struct d_format *format,
                       const d_aggregations *aggregations)
{
    d_exprs keys = {0};
    vec_each(slot, &aggregations->items[0]->keys)
        vec_push(k->c->arena, &keys,
                 d_expr_new(k, (struct d_expr){X_BOUND, D_MAY_BE_TRACED, .type = slot->type,
                                               .span = call->span}));
    d_match_format(k, call, format, &keys, true);
    /* An address under %A has become a symbol, which has to be found while its process is known. */
    vec_each(aggregation, aggregations) {
        for (size_t i = 0; i < keys.count && !d_failed(k->c); i++) {
            struct d_slot *slot = &(*aggregation)->keys.items[i];
            if (keys.items[i]->type->kind == D_SYMBOL && slot->type->kind != D_SYMBOL) {
                *slot = (struct d_slot){keys.items[i]->type, .takes_addresses = true};
                k->c->learnt = true;
            }
        }
    }
}

static struct d_expr *check_printa(struct d_checker *k, struct d_expr *call)
{
    struct d_report *report = arena_new(k->c->arena, struct d_report);
    struct d_format *format = call->list.items[0]->kind == X_STRING ? d_take_format(k, call) : NULL;
    if (!call->list.count)
        return d_reject(k, call->span, "D_PRINTA_PROTO", "an aggregation must follow the format");
    vec_each(argument, &call->list) {
        if (!is_aggregation(k, call, *argument, "D_PRINTA_AGGARG"))
            return call;
        vec_push(k->c->arena, &report->aggregations, (*argument)->aggregation);
        check_same_keys(k, report->aggregations.items[0], *argument);
    }
    if (format)
        match_keys(k, call, format, &report->aggregations);
    report->format = format;
    call->detail = report;
    return call;
}

static struct ir_value lower_printa(struct d_lowering *l, const struct d_expr *call,
                                    const struct ir_value *args)
{
    const struct d_report *report = call->detail;
    vec_each(aggregation, &report->aggregations)
        touch(l, *aggregation);
    d_record_step(l, d_step_printa, report, args, 0);
    return IR_NO_VALUE;
}

#define ACTION(which) \
    .deeds = D_RECORDS | D_ALTERS, .detail = (which), .check = check_action, .lower = lower_action

const struct d_builtin d_aggregation_actions[] = {
    {"printa",
     D_CALLED,
     &d_void,
     {D_ANY, D_MORE},
     .deeds = D_RECORDS,
     .check = check_printa,
     .lower = lower_printa},
    {"clear", D_CALLED, &d_void, {D_ANY}, ACTION(CLEAR)},
    {"trunc", D_CALLED, &d_void, {D_ANY, D_NUMBER}, .optional = 1, ACTION(TRUNC)},
    {"normalize", D_CALLED, &d_void, {D_ANY, D_NUMBER}, ACTION(NORMALIZE)},
    {"denormalize", D_CALLED, &d_void, {D_ANY}, ACTION(NORMALIZE)},
    {0},
};
