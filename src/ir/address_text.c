/*
 * Network addresses as text. Scripts do this for every packet, so there are few loops and branches:
 * each character that might be needed is written, and kept by moving on past it.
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

/* The next group, from the low end of the two words. */
static struct ir_value take_group(struct ir_builder *b, struct ir_value first,
                                  struct ir_value second)
{
    struct ir_value group =
        ir_op(b, with(b, bits(b, first, 0, 8), IR_SHL, 8), IR_OR, bits(b, first, 8, 8));
    ir_move(b, first, ir_op(b, with(b, first, IR_SHR, 16), IR_OR, with(b, second, IR_SHL, 48)));
    ir_update(b, second, IR_SHR, ir_const(16));
    return group;
}

/* The first of the longest runs of zero groups, if it has two or more, as a bit for each group. */
static struct ir_value find_gap(struct ir_builder *b)
{
    struct ir_value zeros = ir_copy_of(b, ir_const(0));
    for (int i = 0; i < 8; i++) {
        struct ir_value is_set = reaches(b, bits(b, ir_param(i / 4), i % 4 * 16, 16), 1);
        ir_update(b, zeros, IR_OR, with(b, with(b, is_set, IR_XOR, 1), IR_SHL, i));
    }
    struct ir_value starts = ir_copy_of(b, ir_const(0)), longer = ir_copy_of(b, zeros);
    ir_label again = ir_label_new(b);
    ir_place(b, again);
    ir_update(b, longer, IR_AND, with(b, longer, IR_SHR, 1));
    ir_label done = ir_if(b, longer, IR_NE, ir_const(0));
    ir_move(b, starts, longer);
    ir_jump(b, again);
    ir_place(b, done);
    /* Adding its lowest bit to a run clears it. */
    struct ir_value start = ir_op(b, starts, IR_AND, ir_op(b, ir_const(0), IR_SUB, starts));
    return ir_op(b, zeros, IR_AND, with(b, ir_op(b, zeros, IR_ADD, start), IR_XOR, -1));
}

/* A colon comes before each group but the first. A gap has one, and one more if it comes last. */
void build_groups(struct ir_builder *b)
{
    struct pen pen = pen_new(b, LONGEST_IPV6);
    struct ir_value first = ir_copy_of(b, ir_param(0)), second = ir_copy_of(b, ir_param(1));
    struct ir_value gap = find_gap(b), index = ir_copy_of(b, ir_const(0));
    struct ir_value shown = with(b, gap, IR_XOR, -1);
    struct ir_value colons =
        ir_op(b, with(b, ir_op(b, shown, IR_OR, with(b, shown, IR_SHL, 1)), IR_AND, ~1), IR_OR,
              bits(b, gap, 0, 1));
    ir_label again = ir_label_new(b);
    ir_place(b, again);
    put(&pen, ir_const(':'), with(b, ir_op(b, colons, IR_SHR, index), IR_AND, 1));
    put_group(&pen, take_group(b, first, second),
              with(b, ir_op(b, shown, IR_SHR, index), IR_AND, 1));
    ir_update(b, index, IR_ADD, ir_const(1));
    ir_branch(b, index, IR_LT, ir_const(8), again);
    put(&pen, ir_const(':'), bits(b, gap, 7, 1));
    ir_return(b, ir_slice(b, pen.bytes, ir_const(0), pen.at));
}
