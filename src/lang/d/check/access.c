/* Reaching into values: *, &, parts, elements and the kernel's symbols. */
#include "lang/d/check/check.h"

/* A pointer to some of the library's structs is no address: its __TAG__at gives the struct. */
static struct d_expr *behind_handle(struct d_checker *k, struct span span, struct d_expr *pointer)
{
    const struct d_type *target = pointer->type->target;
    const char *name = target->tag ? arena_printf(k->c->arena, "__%s__at", target->tag) : NULL;
    const struct d_symbol *symbol = name ? d_find_symbol(k->c, &k->c->library, name) : NULL;
    if (!symbol || !d_same_type(symbol->definition->type, target) || (pointer->may & D_MAY_BE_OWN))
        return NULL;
    d_exprs arguments = {0};
    vec_push(k->c->arena, &arguments, pointer);
    return d_expand_inline(k, span, name, symbol->definition, arguments);
}

struct d_expr *d_dereference(struct d_checker *k, struct span span, struct d_expr *pointer)
{
    if (pointer->kind == X_TRANSLATE) {
        struct d_expr whole = *pointer;
        whole.type = pointer->translator->output;
        return d_expr_new(k, whole);
    }
    if (pointer->type->kind == D_STRING)
        pointer = d_convert(k, pointer, &d_char_pointer);
    if (!d_points(pointer->type))
        return d_reject(k, span, "D_DEREF_NONPTR", "%s is not a pointer", d_type_of(k, pointer));
    const struct d_type *target = pointer->type->target;
    if (!d_has_values(target))
        return d_reject(k, span, target->kind == D_VOID ? "D_DEREF_VOID" : "D_DEREF_FUNC",
                        "cannot read through %s; cast it first", d_type_of(k, pointer));
    if (!d_is_complete(k->c, target))
        return d_reject(k, span, "D_OP_INCOMPLETE", "neither the script nor the kernel defines %s",
                        d_type_name(k->c->arena, target));
    struct d_expr *translation = behind_handle(k, span, pointer);
    if (translation)
        return translation;
    return d_expr_new(k, (struct d_expr){X_DEREF, D_MAY_BE_TRACED, .type = target, .span = span,
                                         .a = d_decay(k, pointer)});
}

struct d_expr *d_address_of(struct d_checker *k, struct d_expr *place, const struct d_type *type)
{
    const struct d_expr *root = place;
    while (root->kind == X_PART)
        root = root->a;
    struct d_variable *variable = root->kind == X_VARIABLE ? root->variable : NULL;
    if (variable && variable->scope == IR_GLOBAL && !variable->keys.count && !variable->address)
        variable->address = d_new_region(k->c);
    /* Anything may be stored through the pointer. */
    if (variable && !d_is_scalar(variable->value.type) && !(variable->may & D_MAY_BE_TRACED)) {
        variable->may |= D_MAY_BE_TRACED;
        k->c->learnt = true;
    }
    return d_expr_new(k, (struct d_expr){X_ADDRESS, root->kind == X_DEREF ? 0 : D_MAY_BE_OWN,
                                         .type = type, .span = place->span, .a = place});
}

struct d_expr *d_check_address(struct d_checker *k, const struct d_node *node)
{
    struct span span = d_span_of(k, node);
    struct d_expr *place = d_check(k, node->a);
    if (place->kind == X_VARIABLE || place->kind == X_AGGREGATION)
        return d_reject(k, span, "D_ADDROF_VAR", "a variable of the script has no address");
    if (place->kind != X_PART && place->kind != X_DEREF)
        return d_reject(k, span, "D_ADDROF_LVAL", "this is a value, which has no address");
    if (place->kind == X_PART && place->bits.count)
        return d_reject(k, span, "D_ADDROF_BITFIELD", "a bit-field has no address");
    return d_address_of(k, place, d_pointer_to(k->c, place->type));
}

struct d_expr *d_part(struct d_checker *k, struct span span, struct d_expr *whole,
                      const struct d_member *member)
{
    struct d_expr part = {X_PART, .type = member->type, .span = span, .a = whole};
    uint32_t start = member->bit_offset;
    if (member->bit_size) {
        uint32_t unit = 8 * member->type->size;
        /* In a packed struct a field can cross a unit of its type, so start from its own byte. */
        start -= start % (start % unit + member->bit_size > unit ? 8 : unit);
        part.bits = (struct d_bits){member->bit_offset - start, member->bit_size};
    }
    d_is_complete(k->c, member->type);
    part.b = d_constant(k, span, &d_long, start / 8);
    return d_expr_new(k, part);
}

/* An array of one element or none may be the open end of a struct in memory. */
static uint32_t bound_of(const struct d_expr *array)
{
    if (array->type->kind == D_STRING)
        return array->type->size;
    return array->type->count > 1 || array->kind == X_VARIABLE ? array->type->count : 0;
}

static struct d_expr *element_of(struct d_checker *k, struct span span, struct d_expr *array,
                                 struct d_expr *index)
{
    const struct d_type *type = array->type->kind == D_STRING ? &d_char : array->type->target;
    uint32_t bound = bound_of(array);
    if (bound && index->kind == X_INTEGER && (uint64_t)index->number >= bound)
        return d_reject(k, index->span, "D_ARR_BOUNDS", "index %ld is outside an array of %u",
                        index->number, bound);
    if (bound && index->kind != X_INTEGER)
        index = d_expr_new(k, (struct d_expr){X_IN_BOUNDS, .type = &d_long, .span = index->span,
                                              .a = index, .number = bound});
    struct d_expr *offset =
        d_arith(k, &d_long, index, IR_MUL, d_constant(k, span, &d_long, type->size));
    return d_expr_new(k,
                      (struct d_expr){X_PART, .type = type, .span = span, .a = array, .b = offset});
}

struct d_expr *d_check_index(struct d_checker *k, const struct d_node *node)
{
    struct span span = d_span_of(k, node);
    if (d_aggregation_in(node))
        return d_reject(k, span, "D_OP_INCOMPAT", "an aggregation cannot be read; use printa()");
    struct d_expr *keyed =
        node->a->kind == N_NAME ? d_check_name(k, node->a, &node->list, span) : NULL;
    if (keyed)
        return keyed;
    struct d_expr *array = d_check_value(k, node->a);
    struct d_expr *index = d_check_value(k, node->list.items[0]);
    if (node->list.count > 1 || (!d_points(array->type) && array->type->kind != D_STRING))
        return d_reject(k, span, "D_ARR_BADREF", "%s is not an associative array",
                        d_type_of(k, array));
    if (index->type->kind != D_INTEGER)
        return d_reject(k, index->span, "D_OP_INCOMPAT", "an index must be an integer, not %s",
                        d_type_of(k, index));
    if (d_string_behind(array))
        array = d_string_behind(array);
    if (array->type->kind != D_POINTER)
        return element_of(k, span, array, index);
    return d_dereference(k, span, d_binary(k, span, array, d_find_operator("+"), index));
}

/* BTF has the types of few variables. Any other is taken for a word, which a cast can change. */
struct d_expr *d_check_kernel_symbol(struct d_checker *k, const struct d_node *node)
{
    struct span span = d_span_of(k, node);
    struct kernel_type known = {0};
    struct error why = {0};
    uint64_t address;
    if (catalogue_symbol(k->c->request->catalogue, node->text, &address, &known, &why) < 0) {
        struct d_expr *rejected = d_reject(k, span, "D_SYM_UNDEF", "%s", why.message);
        error_hint(k->c->error, "%s", why.hint);
        return rejected;
    }
    const struct d_type *type = d_import_type(k->c, known);
    if (!d_has_values(type))
        type = &d_ulong;
    return d_dereference(k, span, d_constant(k, span, d_pointer_to(k->c, type), (int64_t)address));
}
