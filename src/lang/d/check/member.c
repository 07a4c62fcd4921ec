/* The members of structs: their own, a translator's, and those that the library lends them. */
#include "lang/d/builtin/builtin.h"

/* NULL unless the struct, or the one that `whole` points to, lacks it and the library has it. */
static struct d_expr *lent_member(struct d_checker *k, struct span span, struct d_expr *whole,
                                  const char *name)
{
    bool is_pointer = whole->type->kind == D_POINTER;
    const struct d_type *record = is_pointer ? whole->type->target : whole->type;
    struct d_member own;
    if (!d_is_record(record) || !record->tag || (!is_pointer && whole->kind != X_DEREF) ||
        (d_is_complete(k->c, record) && d_find_member(k->c, record, name, &own)))
        return NULL;
    d_exprs arguments = {0};
    vec_push(k->c->arena, &arguments, is_pointer ? whole : whole->a);
    return d_use_library(k, span, arena_printf(k->c->arena, "__%s__%s", record->tag, name),
                         arguments);
}

static struct d_expr *no_member(struct d_checker *k, struct span span, struct d_expr *whole,
                                const char *name)
{
    bool is_first = !d_failed(k->c);
    struct d_expr *nothing =
        d_reject(k, span, "D_TYPE_MEMBER", "%s has no member %s", d_type_of(k, whole), name);
    if (is_first && whole->type->tag && strcmp(whole->type->tag, "task_struct") == 0)
        error_hint(k->c->error, "curpsinfo and curlwpsinfo describe a thread on any system");
    return nothing;
}

struct d_expr *d_check_member(struct d_checker *k, const struct d_node *node)
{
    struct span span = d_span_of(k, node);
    struct d_expr *whole = d_check(k, node->a);
    struct d_expr *lent = lent_member(k, span, whole, node->text);
    if (lent)
        return lent;
    if (node->kind == N_ARROW) {
        if (!d_points(whole->type) && (whole->kind != X_TRANSLATE || d_is_record(whole->type)))
            return d_reject(k, span, "D_OP_PTR", "-> needs a pointer, not %s", d_type_of(k, whole));
        if (whole->kind == X_TRANSLATE || d_is_record(whole->type->target))
            whole = d_dereference(k, span, whole);
    }
    if (whole->type->kind == D_STACK) {
        struct d_expr *part = d_stack_member(k, span, whole, node->text);
        return part ? part : no_member(k, span, whole, node->text);
    }
    struct d_member member;
    if (!d_is_record(whole->type))
        return d_reject(k, span, "D_OP_SOU", "%s has no members", d_type_of(k, whole));
    if (!d_find_member(k->c, whole->type, node->text, &member))
        return no_member(k, span, whole, node->text);
    if (whole->kind == X_TRANSLATE)
        return d_translate_member(k, span, whole, node->text);
    return d_part(k, span, whole, &member);
}
