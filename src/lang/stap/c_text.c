/* A value of C's as text, for $x$ and $x$$. */
#include <bpf/btf.h>

#include "lang/stap/bind.h"
#include "lang/stap/format.h"

enum {
    MAX_SHOWN = 40 /* members in the text of a struct: more would not fit in a string */
};

struct node *stap_sprintf(struct binder *b, struct span span, const char *format, node_list values)
{
    struct arena *arena = b->script->arena;
    struct node *call = stap_unary(arena, NODE_CALL, stap_string(arena, span, format));
    call->text = "sprintf";
    vec_each(value, &values)
        stap_add_child(arena, call, *value);
    stap_make_print(arena, call, b->script->error);
    return call;
}

struct picture {
    struct binder *binder;
    bool deep;
    struct strbuf format;
    node_list values;
};

static void show(struct picture *p, const char *format, struct node *value)
{
    strbuf_puts(&p->format, format);
    vec_push(p->binder->script->arena, &p->values, value);
}

/* The call is bound with a stand-in for its argument, which is bound already. */
static struct node *string_at(struct binder *b, struct node *pointer)
{
    struct arena *arena = b->script->arena;
    struct node *call = stap_unary(arena, NODE_CALL, stap_number(arena, pointer->span, 0));
    call->text = pointer->view.space == IR_USER ? "user_string_quoted" : "kernel_string_quoted";
    struct binder in_library = *b;
    in_library.unit = &b->script->generated;
    call = stap_bind(&in_library, call);
    if (call->children.count)
        call->children.items[0] = pointer;
    return call;
}

static void draw(struct picture *p, struct node *value, bool outermost);

static void draw_members(struct picture *p, struct node *pointer)
{
    struct kernel_type type = pointer->view.pointee;
    const struct btf_type *shape = stap_c_shape(type);
    strbuf_putc(&p->format, '{');
    for (uint32_t i = 0; i < btf_vlen(shape); i++) {
        const struct btf_member *member = btf_members(shape) + i;
        const char *name = btf__name_by_offset(type.btf, member->name_off);
        strbuf_puts(&p->format, i ? ", " : "");
        if (p->values.count >= MAX_SHOWN) {
            strbuf_puts(&p->format, "...");
            break;
        }
        if (*name)
            strbuf_printf(&p->format, ".%s=", name);
        struct kernel_member place = {stap_c_related(type, member->type),
                                      btf_member_bit_offset(shape, i),
                                      btf_member_bitfield_size(shape, i)};
        draw(p, stap_c_field(p->binder, pointer, place, pointer), !*name);
    }
    strbuf_putc(&p->format, '}');
}

static void draw(struct picture *p, struct node *value, bool outermost)
{
    const struct btf_type *shape = stap_c_shape(value->view.type);
    const struct btf_type *pointee = stap_c_shape(value->view.pointee);
    if (btf_is_int(pointee) && pointee->size == 1 &&
        strcmp(btf__name_by_offset(value->view.pointee.btf, pointee->name_off), "char") == 0)
        show(p, "%s", string_at(p->binder, value));
    else if (btf_is_array(shape))
        strbuf_puts(&p->format, "[...]");
    else if (btf_is_composite(pointee) && (outermost || (p->deep && shape == pointee)))
        draw_members(p, value);
    else if (btf_is_composite(shape))
        strbuf_puts(&p->format, "{...}");
    else if (btf_is_ptr(shape))
        show(p, "%p", value);
    else
        show(p, btf_is_int(shape) && !(btf_int_encoding(shape) & BTF_INT_SIGNED) ? "%u" : "%d",
             value);
}

struct node *stap_c_text(struct binder *b, struct node *value, bool deep)
{
    struct picture p = {.binder = b, .deep = deep};
    draw(&p, value, true);
    const char *format = arena_strdup(b->script->arena, strbuf_text(&p.format));
    strbuf_free(&p.format);
    return stap_sprintf(b, value->span, format, p.values);
}
