/*
 * Network addresses as text. Scripts do this for every packet, so there are no loops and no
 * branches: each character that might be needed is written, and kept by moving on past it.
 */
#include "ir/address_text.h"

struct pen {
    struct ir_builder *b;
    struct ir_value bytes, at;
};

static struct pen pen_new(struct ir_builder *b, uint32_t longest)
{
    return (struct pen){b, ir_local(b, IR_BYTES_OF(longest + 9)), ir_copy_of(b, ir_const(0))};
}

/* `keep` is 0 or 1. */
static void put(struct pen *pen, struct ir_value character, struct ir_value keep)
{
    ir_store(pen->b, IR_U8, pen->bytes, pen->at, character);
    ir_update(pen->b, pen->at, IR_ADD, keep);
}

static struct ir_value with(struct ir_builder *b, struct ir_value x, enum ir_op op, int64_t y)
{
    return ir_op(b, x, op, ir_const(y));
}

static struct ir_value bits(struct ir_builder *b, struct ir_value word, int from, int count)
{
    return with(b, with(b, word, IR_SHR, from), IR_AND, (1 << count) - 1);
}

/* 1 or 0, for a small number. */
static struct ir_value reaches(struct ir_builder *b, struct ir_value number, int64_t least)
{
    return with(b, ir_op(b, ir_const(least - 1), IR_SUB, number), IR_SHR, 63);
}

void build_dotted(struct ir_builder *b)
{
    struct pen pen = pen_new(b, LONGEST_IPV4);
    for (int i = 0; i < 4; i++) {
        struct ir_value octet = bits(b, ir_param(0), 8 * i, 8);
        for (int unit = 100; unit; unit /= 10) {
            struct ir_value digit = with(b, with(b, octet, IR_UDIV, unit), IR_UMOD, 10);
            put(&pen, with(b, digit, IR_ADD, '0'),
                unit > 1 ? reaches(b, octet, unit) : ir_const(1));
        }
        put(&pen, ir_const('.'), ir_const(i < 3));
    }
    ir_return(b, ir_slice(b, pen.bytes, ir_const(0), pen.at));
}

static void put_group(struct pen *pen, struct ir_value group, struct ir_value keep)
{
    struct ir_builder *b = pen->b;
    for (int shift = 12; shift >= 0; shift -= 4) {
        struct ir_value digit = bits(b, group, shift, 4);
        struct ir_value first = with(b, reaches(b, digit, 10), IR_MUL, 'a' - 10 - '0');
        put(pen, ir_op(b, with(b, digit, IR_ADD, '0'), IR_ADD, first),
            shift ? ir_op(b, keep, IR_AND, reaches(b, group, 1 << shift)) : keep);
    }
}

/* A colon comes before each group but the first. A gap has one, and one more if it comes last. */
void build_groups(struct ir_builder *b)
{
    struct pen pen = pen_new(b, LONGEST_IPV6);
    struct ir_value gap = ir_param(2);
    struct ir_value no_colon = ir_op(b, gap, IR_AND, with(b, gap, IR_SHL, 1));
    for (int i = 0; i < 8; i++) {
        struct ir_value word = ir_param(i / 4);
        struct ir_value group = ir_op(b, with(b, bits(b, word, i % 4 * 16, 8), IR_SHL, 8), IR_OR,
                                      bits(b, word, i % 4 * 16 + 8, 8));
        put(&pen, ir_const(':'),
            i ? with(b, bits(b, no_colon, i, 1), IR_XOR, 1) : bits(b, gap, 0, 1));
        put_group(&pen, group, with(b, bits(b, gap, i, 1), IR_XOR, 1));
    }
    put(&pen, ir_const(':'), bits(b, gap, 7, 1));
    ir_return(b, ir_slice(b, pen.bytes, ir_const(0), pen.at));
}
