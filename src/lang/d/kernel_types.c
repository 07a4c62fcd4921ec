/* The kernel's types as D's. A struct's members are brought in only when they are first needed. */
#include <bpf/btf.h>

#include "lang/d/compiler.h"
#include "probe/kernel_type.h"

/* Without BTF there is simply no such type, and the script's error says so. */
static struct kernel_type find(struct d_compiler *c, const char *name, uint32_t kind)
{
    return catalogue_type(c->request->catalogue, name, kind);
}

static const char *name_at(struct kernel_type type, uint32_t offset)
{
    return offset ? btf__name_by_offset(type.btf, offset) : NULL;
}

static const struct d_type *import_id(struct d_compiler *c, struct kernel_type from, uint32_t id)
{
    return d_import_type(c, kernel_type_at(from.btf, id));
}

static const struct d_type *import_integer(struct d_compiler *c, const struct btf_type *t)
{
    if (t->size > 8)
        return d_array_of(c, &d_ulong, t->size / 8);
    return d_integer_type(t->size, btf_int_encoding(t) & BTF_INT_SIGNED);
}

static const struct d_type *import_enum(struct d_compiler *c, struct kernel_type from,
                                        const struct btf_type *t)
{
    struct d_type *type = d_type_new(c, *d_integer_type(t->size, t->size == 4 || btf_kflag(t)));
    type->name = "enum";
    type->tag = name_at(from, t->name_off);
    for (uint32_t i = 0; btf_is_enum(t) && i < btf_vlen(t); i++)
        vec_push(c->arena, &type->enumerators,
                 (struct d_enumerator){name_at(from, btf_enum(t)[i].name_off), btf_enum(t)[i].val});
    return type;
}

static const struct d_type *import_record(struct d_compiler *c, struct kernel_type from,
                                          const struct btf_type *t)
{
    bool is_union = btf_is_fwd(t) ? btf_kflag(t) : btf_is_union(t);
    return d_type_new(c, (struct d_type){.kind = is_union ? D_UNION : D_STRUCT,
                                         .name = is_union ? "union" : "struct",
                                         .tag = name_at(from, t->name_off),
                                         .size = btf_is_fwd(t) ? 0 : t->size,
                                         .state = D_FORWARD,
                                         .kernel = btf_is_fwd(t) ? (struct kernel_type){0} : from});
}

static const struct d_type *import_anew(struct d_compiler *c, struct kernel_type from)
{
    const struct btf_type *t = btf__type_by_id(from.btf, from.id);
    switch (btf_kind(t)) {
    case BTF_KIND_INT:
        return import_integer(c, t);
    case BTF_KIND_ENUM:
    case BTF_KIND_ENUM64:
        return import_enum(c, from, t);
    case BTF_KIND_FLOAT:
        return t->size == 4 ? &d_float : t->size == 8 ? &d_double : &d_ldouble;
    case BTF_KIND_PTR:
        return d_pointer_to(c, import_id(c, from, t->type));
    case BTF_KIND_ARRAY:
        return d_array_of(c, import_id(c, from, btf_array(t)->type), btf_array(t)->nelems);
    case BTF_KIND_STRUCT:
    case BTF_KIND_UNION:
    case BTF_KIND_FWD:
        return import_record(c, from, t);
    case BTF_KIND_TYPEDEF:
        return d_alias_of(c, import_id(c, from, t->type), name_at(from, t->name_off));
    case BTF_KIND_FUNC_PROTO:
        return d_type_new(c, (struct d_type){.kind = D_ROUTINE, .target = &d_void});
    default:
        return import_id(c, from, t->type);
    }
}

const struct d_type *d_import_type(struct d_compiler *c, struct kernel_type type)
{
    if (!type.id)
        return &d_void;
    const uintptr_t key[] = {(uintptr_t)type.btf, type.id};
    const struct d_type *imported = dict_find(&c->kernel_types, key, sizeof(key));
    if (!imported) {
        imported = import_anew(c, type);
        *dict_place(c->arena, &c->kernel_types, key, sizeof(key)) = (void *)imported;
    }
    return imported;
}

const struct d_type *d_kernel_typedef(struct d_compiler *c, const char *name)
{
    struct kernel_type type = find(c, name, BTF_KIND_TYPEDEF);
    return type.id ? d_import_type(c, type) : NULL;
}

const struct d_type *d_kernel_enum(struct d_compiler *c, const char *tag)
{
    struct kernel_type type = find(c, tag, BTF_KIND_ENUM);
    return type.id ? d_import_type(c, type) : NULL;
}

void d_import_members(struct d_compiler *c, struct d_type *record)
{
    if (!record->kernel.id && record->tag)
        record->kernel =
            find(c, record->tag, record->kind == D_UNION ? BTF_KIND_UNION : BTF_KIND_STRUCT);
    struct kernel_type from = record->kernel;
    if (!from.id)
        return;
    const struct btf_type *t = btf__type_by_id(from.btf, from.id);
    record->state = D_DEFINED;
    record->size = t->size;
    record->alignment = btf__align_of(from.btf, from.id);
    for (uint32_t i = 0; i < btf_vlen(t); i++) {
        struct d_member member = {
            .name = name_at(from, btf_members(t)[i].name_off),
            .type = import_id(c, from, btf_members(t)[i].type),
            .bit_offset = btf_member_bit_offset(t, i),
            .bit_size = btf_member_bitfield_size(t, i),
        };
        vec_push(c->arena, &record->members, member);
    }
}
