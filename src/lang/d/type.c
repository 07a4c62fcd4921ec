#include "lang/d/type.h"

#include "lang/d/compiler.h"

#define NUMBER(its_kind, spelling, bytes, sign)                                        \
    {                                                                                  \
        .kind = (its_kind), .name = (spelling), .size = (bytes), .alignment = (bytes), \
        .is_signed = (sign)                                                            \
    }
#define POINTER(to)                                                  \
    {                                                                \
        .kind = D_POINTER, .size = 8, .alignment = 8, .target = (to) \
    }

const struct d_type d_void = {.kind = D_VOID, .name = "void"};
const struct d_type d_char = NUMBER(D_INTEGER, "char", 1, true);
const struct d_type d_schar = NUMBER(D_INTEGER, "signed char", 1, true);
const struct d_type d_uchar = NUMBER(D_INTEGER, "unsigned char", 1, false);
const struct d_type d_short = NUMBER(D_INTEGER, "short", 2, true);
const struct d_type d_ushort = NUMBER(D_INTEGER, "unsigned short", 2, false);
const struct d_type d_int = NUMBER(D_INTEGER, "int", 4, true);
const struct d_type d_uint = NUMBER(D_INTEGER, "unsigned int", 4, false);
const struct d_type d_long = NUMBER(D_INTEGER, "long", 8, true);
const struct d_type d_ulong = NUMBER(D_INTEGER, "unsigned long", 8, false);
const struct d_type d_llong = NUMBER(D_INTEGER, "long long", 8, true);
const struct d_type d_ullong = NUMBER(D_INTEGER, "unsigned long long", 8, false);
const struct d_type d_float = NUMBER(D_FLOAT, "float", 4, true);
const struct d_type d_double = NUMBER(D_FLOAT, "double", 8, true);
const struct d_type d_ldouble = NUMBER(D_FLOAT, "long double", 16, true);
const struct d_type d_void_pointer = POINTER(&d_void);
const struct d_type d_char_pointer = POINTER(&d_char);
const struct d_type d_opaque = {.kind = D_OPAQUE, .name = "an aggregation or a translated pointer"};

struct d_type *d_type_new(struct d_compiler *c, struct d_type model)
{
    return arena_copy(c->arena, &model, sizeof(model));
}

const struct d_type *d_pointer_to(struct d_compiler *c, const struct d_type *target)
{
    return d_type_new(c, (struct d_type)POINTER(target));
}

const struct d_type *d_array_of(struct d_compiler *c, const struct d_type *element, uint32_t count)
{
    d_is_complete(c, element);
    struct d_type *array = d_type_new(c, (struct d_type){.kind = D_ARRAY,
                                                         .size = element->size * count,
                                                         .alignment = element->alignment,
                                                         .target = element,
                                                         .count = count});
    vec_push(c->arena, &c->layouts, array);
    return array;
}

const struct d_type *d_integer_type(uint32_t size, bool is_signed)
{
    static const struct d_type *const types[][2] = {
        {&d_uchar, &d_char}, {&d_ushort, &d_short}, {&d_uint, &d_int}, {&d_ulong, &d_long}};
    return types[size > 4 ? 3 : size / 2][is_signed];
}

const struct d_type *d_alias_of(struct d_compiler *c, const struct d_type *type, const char *name)
{
    if (type->kind != D_INTEGER)
        return type;
    struct d_type *alias = d_type_new(c, *type);
    alias->name = name;
    alias->tag = NULL;
    return alias;
}

static uint32_t end_bit(const struct d_member *member)
{
    return member->bit_offset + (member->bit_size ? member->bit_size : 8 * member->type->size);
}

void d_add_member(struct d_compiler *c, struct d_type *record, struct d_member member)
{
    uint32_t alignment = member.type->alignment ? member.type->alignment : 1;
    uint32_t unit = 8 * alignment;
    if (record->kind == D_STRUCT && record->members.count)
        member.bit_offset = end_bit(&vec_last(&record->members));
    if (!member.bit_size || member.bit_offset % unit + member.bit_size > unit)
        member.bit_offset = align_up(member.bit_offset, unit);
    vec_push(c->arena, &record->members, member);

    if (alignment > record->alignment)
        record->alignment = alignment;
    uint32_t end = (end_bit(&member) + 7) / 8;
    record->size = align_up(end > record->size ? end : record->size, record->alignment);
}

bool d_resize_strings(struct d_compiler *c, uint32_t size)
{
    if (size == c->string.size)
        return true;
    c->string.size = size;
    vec_each(each, &c->layouts) {
        struct d_type *type = *each;
        d_members members = type->members;
        if (type->kind == D_ARRAY && (uint64_t)type->target->size * type->count > D_MAX_TYPE_BYTES)
            return false;
        type->size = type->kind == D_ARRAY ? type->target->size * type->count : 0;
        type->members.count = 0;
        vec_each(member, &members) {
            if ((uint64_t)type->size + member->type->size > D_MAX_TYPE_BYTES)
                return false;
            d_add_member(c, type, *member);
        }
    }
    return true;
}

bool d_is_complete(struct d_compiler *c, const struct d_type *type)
{
    if (type->state == D_FORWARD)
        d_import_members(c, (struct d_type *)type);
    return type->state == D_DEFINED;
}

bool d_find_member(struct d_compiler *c, const struct d_type *record, const char *name,
                   struct d_member *found)
{
    d_is_complete(c, record);
    vec_each(member, &record->members) {
        if (member->name && strcmp(member->name, name) == 0) {
            *found = *member;
            return true;
        }
        if (!member->name && d_is_record(member->type) &&
            d_find_member(c, member->type, name, found)) {
            found->bit_offset += member->bit_offset;
            return true;
        }
    }
    return false;
}

bool d_same_type(const struct d_type *a, const struct d_type *b)
{
    if (a == b || a->kind != b->kind)
        return a == b;
    switch (a->kind) {
    case D_INTEGER:
        return a->size == b->size && a->is_signed == b->is_signed;
    case D_POINTER:
    case D_ARRAY:
    case D_ROUTINE:
        return a->count == b->count && d_same_type(a->target, b->target);
    case D_STRUCT:
    case D_UNION:
        return a->tag && b->tag && strcmp(a->tag, b->tag) == 0 &&
               (a->state != D_DEFINED || b->state != D_DEFINED || a->size == b->size);
    case D_SYMBOL:
    case D_STACK:
        return a->size == b->size && strcmp(a->name, b->name) == 0;
    default:
        return a->size == b->size;
    }
}

const char *d_type_name(struct arena *arena, const struct d_type *type)
{
    if (type->name)
        return type->tag ? arena_printf(arena, "%s %s", type->name, type->tag) : type->name;
    const char *target = d_type_name(arena, type->target);
    switch (type->kind) {
    case D_POINTER:
        return arena_printf(arena, type->target->kind == D_POINTER ? "%s*" : "%s *", target);
    case D_ARRAY:
        return arena_printf(arena, "%s [%u]", target, type->count);
    default:
        return arena_printf(arena, type->kind == D_MAP ? "%s [...]" : "%s ()", target);
    }
}

struct ir_type d_ir_type(const struct d_type *type)
{
    switch (type->kind) {
    case D_INTEGER:
        return IR_INT_OF(type->size, type->is_signed);
    case D_POINTER:
        return IR_U64;
    case D_SYMBOL:
        return (struct ir_type){IR_INT, 8, false, type->meaning};
    case D_STACK:
        return IR_STACK_OF(type->size);
    case D_STRING:
        return IR_STRING_OF(type->size);
    default:
        return d_has_values(type) ? IR_BYTES_OF(type->size ? type->size : 1) : IR_NO_TYPE;
    }
}
