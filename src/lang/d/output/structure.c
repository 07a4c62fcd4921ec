/* print(): a value with its type, member by member, leaving out what is zero. */
#include <ctype.h>

#include "lang/d/output/console.h"

enum {
    MARGIN = 44
};

struct printer {
    struct strbuf *out;
    struct arena names;
    const char *bytes;
    uint64_t bits; /* how many of those may be shown */
    bool is_cut;
};

static void put_member(struct printer *p, const struct d_member *member, uint64_t base, int depth);

static int64_t integer_at(const struct printer *p, const struct d_member *member, uint64_t bit)
{
    uint32_t width = member->bit_size ? member->bit_size : 8 * member->type->size;
    unsigned __int128 word = 0;
    memcpy(&word, p->bytes + bit / 8, (bit % 8 + width + 7) / 8);
    int64_t top = (int64_t)((uint64_t)(word >> bit % 8) << (64 - width));
    return ir_arithmetic(member->type->is_signed ? IR_SAR : IR_SHR, top, 64 - (int64_t)width);
}

static bool is_zero(const struct printer *p, const struct d_member *member, uint64_t bit)
{
    if (member->bit_size)
        return !integer_at(p, member, bit);
    for (uint64_t i = bit / 8; i < bit / 8 + member->type->size && i < p->bits / 8; i++)
        if (p->bytes[i])
            return false;
    return true;
}

static void put_scalar(struct printer *p, const struct d_type *type, int64_t value)
{
    vec_each(enumerator, &type->enumerators) {
        if (enumerator->value == value) {
            strbuf_puts(p->out, enumerator->name);
            return;
        }
    }
    if (type->kind == D_POINTER)
        strbuf_printf(p->out, "0x%lx", value);
    else if (type == &d_char && value > 0 && isprint((int)value))
        strbuf_printf(p->out, "'%c'", (char)value);
    else
        d_put_number(p->out, value, type->is_signed, 0);
}

static void put_inside(struct printer *p, const struct d_type *type, uint64_t bit, int depth)
{
    bool is_record = d_is_record(type);
    struct d_member element = {.type = type->target ? type->target : &d_char};
    uint32_t count = element.type->size ? type->size / element.type->size : 0;
    strbuf_puts(p->out, is_record ? " {\n" : " [\n");
    vec_each(member, &type->members)
        put_member(p, member, bit, depth + 1);
    for (uint32_t i = 0; !is_record && i < count; i++) {
        element.bit_offset = 8 * i * element.type->size;
        if (element.type == &d_char && is_zero(p, &element, bit + element.bit_offset))
            break;
        put_member(p, &element, bit, depth + 1);
    }
    strbuf_printf(p->out, "%*s%c", MARGIN + depth, "", is_record ? '}' : ']');
}

static void put_member(struct printer *p, const struct d_member *member, uint64_t base, int depth)
{
    const struct d_type *type = member->type;
    uint64_t bit = base + member->bit_offset;
    uint64_t needed = member->bit_size ? member->bit_size : d_is_scalar(type) ? 8 * type->size : 1;
    if (p->is_cut)
        return;
    p->is_cut = bit + needed > p->bits;
    if (p->is_cut)
        strbuf_printf(p->out, "%*s...\n", MARGIN + depth, "");
    if (p->is_cut || (depth && is_zero(p, member, bit)))
        return;
    strbuf_repeat(p->out, ' ', MARGIN + depth);
    if (member->name)
        strbuf_printf(p->out, ".%s = ", member->name);
    strbuf_printf(p->out, "(%s)", d_type_name(&p->names, type));
    if (d_is_scalar(type))
        put_scalar(p, type, integer_at(p, member, bit));
    else
        put_inside(p, type, bit, depth);
    strbuf_puts(p->out, depth ? ",\n" : "\n");
}

int d_step_print(struct d_console *console, const void *detail, const struct datum *args)
{
    uint64_t limit = console->options->print_bytes;
    struct printer p = {.out = &console->host->out,
                        .bytes = args[1].bytes,
                        .bits = 8 * (limit && limit < args[1].length ? limit : args[1].length)};
    strbuf_printf(p.out, "0x%lx = *\n", args[0].number);
    put_member(&p, &(struct d_member){.type = detail}, 0, 0);
    arena_free(&p.names);
    return 0;
}
