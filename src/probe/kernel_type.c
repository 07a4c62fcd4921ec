#include "probe/kernel_type.h"

#include <bpf/btf.h>

struct kernel_type kernel_type_at(const struct btf *btf, uint32_t id)
{
    while (btf && btf__base_btf(btf) && id < btf__type_cnt(btf__base_btf(btf)))
        btf = btf__base_btf(btf);
    return (struct kernel_type){btf, id};
}

struct kernel_type kernel_type_find(const struct btf *btf, const char *name, uint32_t kind)
{
    int id = btf__find_by_name_kind(btf, name, kind);
    return kernel_type_at(btf, id > 0 ? id : 0);
}

struct kernel_type kernel_type_strip(struct kernel_type type)
{
    while (type.id) {
        const struct btf_type *record = btf__type_by_id(type.btf, type.id);
        if (!btf_is_mod(record) && !btf_is_typedef(record))
            break;
        type = kernel_type_at(type.btf, record->type);
    }
    return type;
}

struct kernel_type kernel_type_inside(struct kernel_type type)
{
    const struct btf_type *outer =
        type.btf ? btf__type_by_id(type.btf, kernel_type_strip(type).id) : NULL;
    if (!outer || !(btf_is_ptr(outer) || btf_is_array(outer)))
        return (struct kernel_type){0};
    return kernel_type_at(type.btf, btf_is_ptr(outer) ? outer->type : btf_array(outer)->type);
}

static bool find_member(struct kernel_type type, const char *name, size_t length,
                        struct kernel_member *found)
{
    type = kernel_type_strip(type);
    const struct btf_type *record = type.id ? btf__type_by_id(type.btf, type.id) : NULL;
    if (!record || !btf_is_composite(record))
        return false;
    for (uint32_t i = 0; i < btf_vlen(record); i++) {
        const struct btf_member *member = &btf_members(record)[i];
        const char *own_name = btf__name_by_offset(type.btf, member->name_off);
        struct kernel_type own_type = kernel_type_at(type.btf, member->type);
        if (own_name[0] && strncmp(own_name, name, length) == 0 && !own_name[length])
            *found = (struct kernel_member){own_type, 0, btf_member_bitfield_size(record, i)};
        else if (own_name[0] || !find_member(own_type, name, length, found))
            continue;
        found->bit_offset += btf_member_bit_offset(record, i);
        return true;
    }
    return false;
}

bool kernel_member_find(struct kernel_type type, const char *name, struct kernel_member *member)
{
    return find_member(type, name, strlen(name), member);
}

int64_t kernel_offset_of(const struct btf *btf, const char *struct_name, const char *path)
{
    return kernel_offset_in(kernel_type_find(btf, struct_name, BTF_KIND_STRUCT), path);
}

int64_t kernel_offset_in(struct kernel_type type, const char *path)
{
    struct kernel_member member = {.type = type};
    int64_t bits = 0;
    do {
        size_t length = strcspn(path, ".");
        if (!find_member(member.type, path, length, &member))
            return -1;
        bits += member.bit_offset;
        path += length;
    } while (*path++);
    return bits / 8;
}

static const char *keyword_of(const struct btf_type *record)
{
    switch (btf_kind(record)) {
    case BTF_KIND_STRUCT:
        return "struct ";
    case BTF_KIND_UNION:
        return "union ";
    case BTF_KIND_FWD:
        return btf_kflag(record) ? "union " : "struct ";
    case BTF_KIND_ENUM:
    case BTF_KIND_ENUM64:
        return "enum ";
    default:
        return "";
    }
}

/* gcc says "long unsigned int" where people write "unsigned long". */
static const char *usual_name(const char *name)
{
    static const char *const names[][2] = {
        {"long int", "long"},
        {"long unsigned int", "unsigned long"},
        {"short int", "short"},
        {"short unsigned int", "unsigned short"},
        {"long long int", "long long"},
        {"long long unsigned int", "unsigned long long"},
        {"", "{...}"},
    };
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcmp(name, names[i][0]) == 0)
            return names[i][1];
    return name;
}

static void add_parameters(struct strbuf *out, const struct btf *btf, const struct btf_type *proto)
{
    strbuf_puts(out, btf_vlen(proto) ? "(" : "(void");
    for (uint32_t i = 0; i < btf_vlen(proto); i++) {
        uint32_t id = btf_params(proto)[i].type;
        strbuf_puts(out, i ? ", " : "");
        if (id)
            kernel_type_declare(out, kernel_type_at(btf, id), "");
        else
            strbuf_puts(out, "...");
    }
    strbuf_putc(out, ')');
}

/* Wraps `name` as a pointer, array or function is declared. Returns the type that is left. */
static uint32_t add_declarator(struct strbuf *out, const struct btf *btf,
                               const struct btf_type *record, const char *name)
{
    if (btf_is_ptr(record)) {
        strbuf_printf(out, "*%s", name);
        return record->type;
    }
    strbuf_printf(out, name[0] == '*' ? "(%s)" : "%s", name);
    if (btf_is_array(record)) {
        strbuf_printf(out, "[%u]", btf_array(record)->nelems);
        return btf_array(record)->type;
    }
    add_parameters(out, btf, record);
    return record->type;
}

void kernel_type_declare(struct strbuf *out, struct kernel_type type, const char *name)
{
    const struct btf_type *record = type.id ? btf__type_by_id(type.btf, type.id) : NULL;
    const char *space = name[0] ? " " : "";
    if (!record) {
        strbuf_printf(out, "void%s%s", space, name);
    } else if (btf_is_mod(record)) {
        /* That a pointer is itself constant says nothing to someone who only reads it. */
        if (btf_is_const(record) && !btf_is_ptr(btf__type_by_id(type.btf, record->type)))
            strbuf_puts(out, "const ");
        kernel_type_declare(out, kernel_type_at(type.btf, record->type), name);
    } else if (btf_is_ptr(record) || btf_is_array(record) || btf_is_func_proto(record)) {
        struct strbuf declarator = {0};
        uint32_t rest = add_declarator(&declarator, type.btf, record, name);
        kernel_type_declare(out, kernel_type_at(type.btf, rest), strbuf_text(&declarator));
        strbuf_free(&declarator);
    } else {
        const char *type_name = usual_name(btf__name_by_offset(type.btf, record->name_off));
        strbuf_printf(out, "%s%s%s%s", keyword_of(record), type_name, space, name);
    }
}
