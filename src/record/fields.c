#include "record/fields.h"

#include <bpf/btf.h>

#include "probe/kernel_type.h"

enum {
    TEXT_SIZE = 256
};

static const struct btf_type *record_of(struct kernel_type type)
{
    type = type.btf ? kernel_type_strip(type) : type;
    return type.btf && type.id ? btf__type_by_id(type.btf, type.id) : NULL;
}

/* Anything that is not an integer is taken as a word. */
static struct ir_type integer_type(struct kernel_type type)
{
    const struct btf_type *record = record_of(type);
    if (!record || !(btf_is_int(record) || btf_is_any_enum(record)) || record->size > 8)
        return IR_U64;
    return IR_INT_OF(record->size,
                     !btf_is_int(record) || btf_int_encoding(record) & BTF_INT_SIGNED);
}

static struct ir_value read_or_zero(struct clause *c, struct ir_type type, enum ir_space space,
                                    struct ir_value address)
{
    struct ir_builder *b = &c->b;
    ir_label unreadable = ir_label_new(b);
    ir_label done = ir_label_new(b);
    struct ir_value value = ir_read(b, type, space, address, unreadable);
    ir_jump(b, done);
    ir_place(b, unreadable);
    ir_move(b, value, type.kind == IR_STRING ? ir_text("") : ir_const(0));
    ir_place(b, done);
    return value;
}

struct ir_value typed_number(struct clause *c, struct typed typed)
{
    struct ir_type type = integer_type(typed.type);
    return typed.in_memory ? read_or_zero(c, type, IR_KERNEL, typed.value)
                           : ir_extend(&c->b, typed.value, type);
}

int64_t member_offset(struct recorder *r, const char *struct_name, const char *path)
{
    return kernel_offset_in(catalogue_type(r->catalogue, struct_name, BTF_KIND_STRUCT), path);
}

struct typed typed_at(struct clause *c, const struct probe *probe, const char *path)
{
    const struct probe_signature *signature = catalogue_signature(c->r->catalogue, probe);
    char *rest = arena_strdup(c->r->arena, path);
    uint32_t index = strtoul(strsep(&rest, "."), NULL, 10);
    struct typed typed = {ir_context(&c->b, IR_CTX_ARG, index), {0}, false};
    if (index < signature->arg_count)
        typed.type = signature->args[index].type;
    for (const char *name; (name = strsep(&rest, "."));) {
        const struct btf_type *record = record_of(typed.type);
        if (record && btf_is_ptr(record))
            typed = (struct typed){typed_number(c, typed), kernel_type_inside(typed.type), true};
        struct kernel_member member;
        if (!typed.type.btf || !kernel_member_find(typed.type, name, &member))
            return (struct typed){ir_const(0), {0}, false};
        typed = (struct typed){ir_op(&c->b, typed.value, IR_ADD, ir_const(member.bit_offset / 8)),
                               member.type, true};
    }
    return typed;
}

struct written_field typed_field(struct clause *c, struct typed typed, const char *name,
                                 enum ir_space space)
{
    const struct btf_type *record = record_of(typed.type);
    const struct btf_type *item = record_of(kernel_type_inside(typed.type));
    if (item && btf_is_int(item) &&
        strcmp(btf__name_by_offset(typed.type.btf, item->name_off), "char") == 0) {
        bool is_array = btf_is_array(record);
        uint32_t size = is_array && btf_array(record)->nelems ? btf_array(record)->nelems
                        : strcmp(name, "filename") == 0       ? PATH_SIZE
                                                              : TEXT_SIZE;
        clause_add(c, read_or_zero(c, IR_STRING_OF(size), space,
                                   is_array ? typed.value : typed_number(c, typed)));
        return (struct written_field){name, .form = WRITTEN_TEXT};
    }
    struct ir_type type = integer_type(typed.type);
    clause_add(c, typed_number(c, typed));
    return (struct written_field){name, WRITTEN_INTEGER, type.size, type.is_signed,
                                  record && btf_is_ptr(record)};
}
