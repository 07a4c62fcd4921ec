/* Values of the kernel's types. To a script each is a number: a struct or an array is its address.
 */
#include <bpf/btf.h>

#include "lang/stap/bind.h"
#include "probe/kernel_type.h"

const struct btf_type *stap_c_shape(struct kernel_type type)
{
    static const struct btf_type UNKNOWN;
    return type.id ? btf__type_by_id(type.btf, kernel_type_strip(type).id) : &UNKNOWN;
}

struct kernel_type stap_c_related(struct kernel_type type, uint32_t id)
{
    return id ? kernel_type_at(type.btf, id) : (struct kernel_type){0};
}

static bool is_aggregate(struct kernel_type type)
{
    return btf_is_composite(stap_c_shape(type)) || btf_is_array(stap_c_shape(type));
}

struct ir_type stap_c_width(struct kernel_type type)
{
    const struct btf_type *shape = stap_c_shape(type);
    if ((!btf_is_int(shape) && !btf_is_any_enum(shape)) || shape->size >= 8)
        return IR_I64;
    return IR_INT_OF(shape->size, btf_is_int(shape) ? btf_int_encoding(shape) & BTF_INT_SIGNED
                                                    : btf_kflag(shape));
}

static struct c_view view_of(struct kernel_type type, enum ir_space space)
{
    const struct btf_type *shape = stap_c_shape(type);
    uint32_t pointee = btf_is_ptr(shape)         ? shape->type
                       : btf_is_array(shape)     ? btf_array(shape)->type
                       : btf_is_composite(shape) ? type.id
                                                 : 0;
    return (struct c_view){type, stap_c_related(type, pointee), space};
}

static struct node *apply(struct binder *b, struct node *value, enum ir_op op, int64_t operand)
{
    struct arena *arena = b->script->arena;
    return stap_binary(arena, NODE_ARITHMETIC, op, value, stap_number(arena, value->span, operand));
}

static struct node *convert(struct binder *b, enum node_kind kind, struct node *value,
                            struct ir_type width, struct c_view view)
{
    struct node *node = stap_unary(b->script->arena, kind, value);
    node->text = value->text;
    node->width = width;
    node->view = view;
    return node;
}

/* A struct that is passed by value is only a word here, and no address. */
struct node *stap_c_word(struct binder *b, struct node *word, struct kernel_type type,
                         enum ir_space space)
{
    return convert(b, NODE_NARROW, word, stap_c_width(type),
                   is_aggregate(type) ? (struct c_view){0} : view_of(type, space));
}

struct node *stap_c_object(struct binder *b, struct node *address, struct kernel_type type,
                           enum ir_space space)
{
    return convert(b, is_aggregate(type) ? NODE_NARROW : NODE_READ, address, stap_c_width(type),
                   view_of(type, space));
}

struct node *stap_c_field(struct binder *b, struct node *pointer, struct kernel_member member,
                          const struct node *name)
{
    struct ir_type width = stap_c_width(member.type);
    uint32_t unit_bits = member.bit_size ? width.size * 8 : 8;
    uint32_t shift = member.bit_offset % unit_bits;
    struct node *address = apply(b, pointer, IR_ADD, (member.bit_offset - shift) / 8);
    address->span = name->span;
    address->text = name->text;
    struct node *value = stap_c_object(b, address, member.type, pointer->view.space);
    if (!member.bit_size)
        return value;
    if (shift + member.bit_size > unit_bits)
        value->width = IR_I64; /* in a packed struct it may cross into the next unit */
    struct node *bits = apply(b, apply(b, value, IR_SHL, 64 - shift - member.bit_size),
                              width.is_signed ? IR_SAR : IR_SHR, 64 - member.bit_size);
    bits->view = value->view;
    return bits;
}

struct node *stap_c_member(struct binder *b, struct node *pointer, const struct node *member)
{
    struct kernel_type type = pointer->view.pointee;
    const struct btf_type *shape = stap_c_shape(type);
    struct kernel_member found;
    if (!btf_is_composite(shape)) {
        struct node *nothing = binder_fail(
            b, member->span, "what stands before '->%s' is not known to be a struct", member->text);
        error_hint(b->script->error, "@cast(POINTER, \"TYPE\") says what a number points at");
        return nothing;
    }
    if (!kernel_member_find(kernel_type_strip(type), member->text, &found))
        return binder_fail(b, member->span, "%s %s has no member '%s'",
                           btf_is_union(shape) ? "union" : "struct",
                           btf__name_by_offset(type.btf, shape->name_off), member->text);
    return stap_c_field(b, pointer, found, member);
}

struct node *stap_c_element(struct binder *b, struct node *pointer, struct node *index)
{
    struct kernel_type type = pointer->view.pointee;
    int64_t size = type.id ? btf__resolve_size(type.btf, type.id) : -1;
    if (size < 0)
        return binder_fail(b, pointer->span, "this is not known to be an array or a pointer");
    struct node *address = stap_binary(b->script->arena, NODE_ARITHMETIC, IR_ADD, pointer,
                                       apply(b, index, IR_MUL, size));
    address->text = pointer->text;
    return stap_c_object(b, address, type, pointer->view.space);
}

struct node *stap_c_address(struct binder *b, struct node *object)
{
    if (object->kind != NODE_READ && !is_aggregate(object->view.type))
        return binder_fail(b, object->span, "this has no address");
    if (object->kind != NODE_READ)
        return object;
    return convert(b, NODE_NARROW, child_of(object, 0), IR_I64,
                   (struct c_view){.pointee = object->view.type, .space = object->view.space});
}

static struct kernel_type type_named(struct catalogue *catalogue, const char *name)
{
    static const struct {
        const char *prefix;
        uint32_t kind;
    } KINDS[] = {
        {"struct ", BTF_KIND_STRUCT}, {"union ", BTF_KIND_UNION}, {"", BTF_KIND_STRUCT},
        {"", BTF_KIND_UNION},         {"", BTF_KIND_TYPEDEF},     {"", BTF_KIND_INT},
    };
    struct kernel_type type = {0};
    for (size_t i = 0; !type.id && i < COUNT_OF(KINDS); i++)
        if (strncmp(name, KINDS[i].prefix, strlen(KINDS[i].prefix)) == 0)
            type = catalogue_type(catalogue, name + strlen(KINDS[i].prefix), KINDS[i].kind);
    return type;
}

/* Of a list such as "kernel:xfs". */
static void open_modules(struct script *s, const char *list)
{
    char *rest = arena_strdup(s->arena, list);
    for (const char *module; (module = strsep(&rest, ":"));)
        catalogue_open_module(s->catalogue, module);
}

/* A module such as "<sys/time.h>" is a header of user space, whose types the kernel shares. */
struct node *stap_c_cast(struct binder *b, struct node *pointer, const struct node *type,
                         const struct node *module)
{
    struct script *s = b->script;
    struct kernel_type found = stap_process_type(b, type->text, module);
    bool is_user = found.id || (module && module->text[0] == '<');
    if (!found.id && module && strchr(module->text, '/') && !strchr(module->text, '<'))
        return binder_fail(b, type->span, "%s has no type '%s' in its DWARF", module->text,
                           type->text);
    if (!found.id && !catalogue_btf(s->catalogue, s->error))
        return pointer;
    if (!found.id && module)
        open_modules(s, module->text);
    if (!found.id)
        found = type_named(s->catalogue, type->text);
    if (!found.id)
        return binder_fail(b, type->span, "the kernel has no type '%s'", type->text);
    struct c_view view = view_of(found, is_user ? IR_USER : IR_KERNEL);
    if (!module && pointer->view.space == IR_USER)
        view.space = IR_USER;
    if (!view.pointee.id)
        view = (struct c_view){.pointee = found, .space = view.space};
    return convert(b, NODE_NARROW, pointer, IR_I64, view);
}
