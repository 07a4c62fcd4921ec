/* Names, and assignment. A variable that is not declared takes its type from its first value. */
#include "lang/d/builtin/builtin.h"
#include "lang/d/check/check.h"

void d_check_storable(struct d_compiler *c, const struct d_type *type, struct span span)
{
    if (d_is_scalar(type))
        return;
    const char *name = d_type_name(c->arena, type);
    if (!d_has_values(type))
        d_fail(c, span, "D_DECL_VOIDOBJ", "a variable cannot hold %s", name);
    else if (!d_is_complete(c, type))
        d_fail(c, span, "D_DECL_INCOMPLETE", "%s is not defined yet", name);
    else if (type->size > IR_MAX_BYTES_SIZE)
        d_fail(c, span, "D_DECL_ARRBIG", "%s takes %u bytes, and a value can take at most %d", name,
               type->size, IR_MAX_BYTES_SIZE);
}

static struct d_slot slot_for(struct d_checker *k, const struct d_expr *value)
{
    if (value->type->kind == D_ARRAY && d_is_text(value->type))
        return (struct d_slot){.type = &k->c->string};
    d_check_storable(k->c, value->type, value->span);
    return (struct d_slot){value->type, value->span,
                           .may_widen = value->kind == X_INTEGER && value->type == &d_int};
}

static void widen_for(struct d_checker *k, struct d_slot *slot, const struct d_expr *value)
{
    bool is_origin =
        slot->origin.source == value->span.source && slot->origin.start == value->span.start;
    if ((slot->may_widen || is_origin) && slot->type->kind == D_INTEGER && slot->type->size < 8 &&
        value->type->kind == D_INTEGER && value->type->size == 8) {
        *slot = (struct d_slot){.type = slot->may_widen ? &d_long : value->type};
        k->c->learnt = true;
    }
}

d_exprs d_check_keys(struct d_checker *k, struct span span, const char *name, d_slots *slots,
                     const d_nodes *keys, bool is_first)
{
    d_exprs values = keys ? d_check_list(k, keys) : (d_exprs){0};
    vec_each(value, &values) {
        if (!d_has_values((*value)->type))
            d_reject(k, (*value)->span, "D_KEY_TYPE", "%s cannot be a key", d_type_of(k, *value));
        if (is_first)
            vec_push(k->c->arena, slots, slot_for(k, *value));
    }
    if (!d_count_fits(k, span, name, values.count, slots->count, slots->count))
        return values;
    for (size_t i = 0; i < values.count; i++) {
        struct d_slot *slot = &slots->items[i];
        if (slot->takes_addresses && d_is_scalar(values.items[i]->type))
            values.items[i] = d_apply(k, "uaddr", values.items[i]);
        widen_for(k, slot, values.items[i]);
        if (d_is_assignable(slot->type, values.items[i]))
            values.items[i] = d_convert(k, values.items[i], slot->type);
        else
            d_wrong_argument(k, name, i, values.items[i], d_type_name(k->c->arena, slot->type));
    }
    return values;
}

static struct d_expr *use_variable(struct d_checker *k, struct span span,
                                   struct d_variable *variable, d_exprs keys)
{
    if (variable->scope == IR_FIRING)
        vec_push(k->c->arena, &k->instance->named, variable);
    bool may_be_absent = d_is_dynamic(variable) && variable->value.type->kind == D_STRING;
    struct d_expr *use = d_expr_new(
        k, (struct d_expr){X_VARIABLE, variable->may | (may_be_absent ? D_MAY_BE_NULL : 0),
                           .type = variable->value.type, .span = span, .list = keys,
                           .variable = variable});
    return variable->keeps_text ? d_convert(k, use, &d_char_pointer) : use;
}

/* A pointer to a copy of a string would not outlive the clause, so such a variable is the string.
 */
static struct d_expr *storage_of(struct d_expr *target)
{
    struct d_expr *string = d_string_behind(target);
    return string && string->kind == X_VARIABLE && string->variable->keeps_text ? string : target;
}

static const struct d_binding *find_binding(const struct d_checker *k, const char *name)
{
    const struct d_binding *binding = k->bindings;
    while (binding && (!binding->name || strcmp(binding->name, name) != 0))
        binding = binding->next;
    return binding;
}

static struct d_expr *check_symbol(struct d_checker *k, const char *name,
                                   const struct d_symbol *symbol, const d_nodes *keys,
                                   struct span span)
{
    if (symbol->kind == D_IS_TYPE)
        return d_reject(k, span, "D_SYNTAX", "%s is a type, not a value", name);
    if (symbol->kind == D_IS_INLINE && symbol->definition->is_called)
        return d_reject(k, span, "D_IDENT_BADREF", "%s is a function, and must be called", name);
    bool takes_keys = symbol->kind == D_IS_VARIABLE ? symbol->variable->keys.count
                      : symbol->kind == D_IS_INLINE ? symbol->definition->parameters.count
                                                    : false;
    if (takes_keys && !keys)
        return d_reject(k, span, "D_IDENT_BADREF", "%s is an array, and needs its keys", name);
    if (keys && !takes_keys)
        return NULL;
    if (symbol->kind == D_IS_CONSTANT)
        return d_constant(k, span, &d_int, symbol->value);
    if (symbol->kind == D_IS_INLINE)
        return d_expand_inline(k, span, name, symbol->definition,
                               keys ? d_check_list(k, keys) : (d_exprs){0});
    return use_variable(k, span, symbol->variable,
                        d_check_keys(k, span, name, &symbol->variable->keys, keys, false));
}

struct d_expr *d_check_name(struct d_checker *k, const struct d_node *name, const d_nodes *keys,
                            struct span span)
{
    const struct d_binding *binding = find_binding(k, name->text);
    if (binding)
        return keys ? NULL : binding->value;
    const struct d_builtin *builtin = d_find_builtin(name->text);
    if (builtin && builtin->form == D_PLAIN)
        return keys ? NULL : d_call_builtin(k, span, builtin, (d_exprs){0});
    if (builtin && builtin->form == D_INDEXED && keys)
        return d_call_builtin(k, span, builtin, d_check_list(k, keys));
    if (builtin)
        return d_reject(k, span, "D_IDENT_BADREF", "%s must be followed by %s", name->text,
                        builtin->form == D_INDEXED ? "an index" : "arguments in parentheses");
    const struct d_symbol *symbol = d_find_symbol(k->c, k->scope, name->text);
    if (symbol)
        return check_symbol(k, name->text, symbol, keys, span);
    bool is_first = !d_failed(k->c);
    k->c->lacks_array |= is_first && keys;
    struct d_expr *nothing =
        d_reject(k, d_span_of(k, name), name->scope == IR_GLOBAL ? "D_IDENT_UNDEF" : "D_VAR_UNDEF",
                 "%s has not been declared or assigned to before this", name->text);
    if (is_first && name->scope == IR_GLOBAL)
        d_suggest_builtin(name->text, false, k->c->error);
    return nothing;
}

/* The name that an assignment to `target` would bring into being, or NULL. */
static const struct d_node *new_name(struct d_checker *k, const struct d_node *target)
{
    const struct d_node *name = target->kind == N_INDEX ? target->a : target;
    bool is_new = name->kind == N_NAME && !find_binding(k, name->text) &&
                  !d_find_builtin(name->text) && !dict_get(&k->scope->symbols, name->text);
    /* A script's variable may hide a name of the library. */
    if (is_new && k->scope == &k->c->library)
        is_new = !d_find_symbol(k->c, k->scope, name->text);
    return is_new ? name : NULL;
}

static struct d_expr *declare_by_use(struct d_checker *k, const struct d_node *node,
                                     const struct d_node *name, const struct d_expr *value)
{
    struct span span = d_span_of(k, node->a);
    const d_nodes *keys = node->a == name ? NULL : &node->a->list;
    struct d_variable model = {.name = name->text, .span = span, .scope = name->scope};
    if (keys && name->scope == IR_FIRING)
        return d_reject(k, span, "D_ARR_LOCAL", "a this-> variable cannot have keys");
    if (node->op && value->type->kind != D_INTEGER)
        return d_reject(k, span, "D_VAR_UNDEF", "%s has not been declared or assigned to",
                        name->text);
    d_exprs key_values = d_check_keys(k, span, name->text, &model.keys, keys, true);
    /* A script that casts a string for the time of one firing means to work on the copy. */
    bool is_cast = node->b && node->b->kind == N_CAST;
    model.keeps_text = d_string_behind(value) && !(name->scope == IR_FIRING && is_cast);
    if (model.keeps_text)
        value = d_string_behind(value);
    model.value = node->op ? (struct d_slot){.type = &d_long} : slot_for(k, value);
    /* The value may have made the variable already, as in x = (x = 1) + 1. */
    if (!new_name(k, node->a))
        return d_check_value(k, node->a);
    /* Earlier clauses have taken the name for the library's. */
    k->c->learnt |= dict_get(&k->c->library.symbols, name->text) != NULL;
    return use_variable(k, span, d_define_variable(k->c, k->scope, model), key_values);
}

/* Whether a store through this can reach the script's own memory; if not, it is the kernel's. */
static bool may_be_own(const struct d_expr *expr)
{
    if (expr->kind == X_VARIABLE || (expr->may & D_MAY_BE_OWN))
        return true;
    return expr->kind != X_CALL && expr->a && may_be_own(expr->a);
}

static bool check_target(struct d_checker *k, const struct d_expr *target)
{
    const struct d_expr *root = target;
    while (root->kind == X_PART)
        root = root->a;
    if (root->kind == X_CALL || root->kind == X_ARGUMENT ||
        (root->kind == X_DEREF && !may_be_own(root->a)))
        d_reject(k, target->span, "D_OP_WRITE", "this can only be read");
    else if (root->kind != X_VARIABLE && root->kind != X_DEREF)
        d_reject(k, target->span, "D_OP_LVAL", "this is not a variable, so it cannot be changed");
    else if (target->type->kind == D_ARRAY && !d_is_text(target->type))
        d_reject(k, target->span, "D_OP_ARRFUN", "an array cannot be assigned as a whole");
    return !d_failed(k->c);
}

/* What is stored through a pointer is read back through one, which inherits its flags. */
static void learn(struct d_checker *k, const struct d_expr *target, const struct d_expr *value)
{
    while (target->kind == X_PART)
        target = target->a;
    if (target->kind == X_VARIABLE && target->variable->scope == IR_FIRING)
        vec_push(k->c->arena, &k->instance->assigned, target->variable);
    unsigned may = value->may & ~D_MAY_ASSIGN;
    if (target->kind == X_VARIABLE && (may & ~target->variable->may)) {
        target->variable->may |= may;
        k->c->learnt = true;
    }
}

/* The new value of `x op= operand`, in terms of the old. */
static struct d_expr *updated(struct d_checker *k, const struct d_node *node,
                              struct d_expr *assignment, struct d_expr *operand)
{
    struct d_expr *target = assignment->a;
    enum ir_op op = node->op->if_signed;
    bool is_pointer = target->kind == X_VARIABLE && target->variable->keeps_text;
    if (node->kind == N_STEP && !d_is_scalar(target->type) && !is_pointer)
        return d_reject(k, assignment->span, "D_OP_SCALAR", "%s cannot be counted up or down",
                        d_type_of(k, target));
    if (operand->type->kind == D_POINTER && !d_has_values(operand->type->target))
        return d_reject(k, operand->span, "D_OP_VFPTR", "no arithmetic can be done on %s",
                        d_type_of(k, operand));
    /* What only adds to a global can do so without reading it, and so loses nothing to a race. */
    if (target->kind == X_VARIABLE && target->variable->scope == IR_GLOBAL &&
        target->type->kind == D_INTEGER && operand->type->kind == D_INTEGER &&
        (op == IR_ADD || op == IR_SUB) && !(operand->may & D_MAY_ASSIGN)) {
        struct d_expr *zero = d_constant(k, operand->span, &d_long, 0);
        assignment->c = op == IR_ADD ? operand : d_arith(k, &d_long, zero, op, operand);
        target->variable->is_increased = true;
    }
    struct d_expr *old = d_expr_new(k, (struct d_expr){X_BOUND, target->may, .type = target->type,
                                                       .span = target->span, .binder = assignment});
    assignment->detail = old;
    return d_binary(k, assignment->span, old, node->op, operand);
}

struct d_expr *d_check_assignment(struct d_checker *k, const struct d_node *node)
{
    struct span span = d_span_of(k, node);
    struct d_expr *value = node->b ? d_check_value(k, node->b) : d_constant(k, span, &d_int, 1);
    const struct d_node *name = new_name(k, node->a);
    struct d_expr *target =
        storage_of(name ? declare_by_use(k, node, name, value) : d_check(k, node->a));
    if (!check_target(k, target))
        return target;
    if (target->kind == X_VARIABLE) {
        widen_for(k, &target->variable->value, value);
        target->type = target->variable->value.type;
    }
    struct d_expr *assignment =
        d_expr_new(k, (struct d_expr){X_ASSIGN, D_MAY_ASSIGN, .type = target->type, .span = span,
                                      .a = target, .gives_old = node->number});
    if (node->op)
        value = updated(k, node, assignment, value);
    bool frees = target->kind == X_VARIABLE && d_is_dynamic(target->variable) && d_is_zero(value);
    if (!frees && !d_is_assignable(target->type, value))
        return d_reject(k, span, "D_OP_INCOMPAT", "cannot assign %s to %s", d_type_of(k, value),
                        d_type_of(k, target));
    assignment->b = d_guard_depth(k, target, d_convert(k, value, target->type));
    assignment->may |= assignment->b->may;
    learn(k, target, assignment->b);
    return assignment;
}
