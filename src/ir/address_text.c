/*
 * Network addresses as text. Scripts do this for every packet, so there are few loops and branches:
 * each character that might be needed is written, and kept by moving on past it.
 */
#include "ir/address_text.h"

#include <stdio.h>

struct pen {
    struct ir_builder *b;
    struct ir_value bytes, at;
};

static struct pen pen_new(struct ir_builder *b, uint32_t longest)
{
    return (struct pen){b, ir_local(b, IR_BYTES_OF(longest + 9)), ir_copy_of(b, ir_const(0))};
}

/* Writes four characters, and keeps the first `keep` of them. */
static void put(struct pen *pen, struct ir_value characters, struct ir_value keep)
{
    ir_store(pen->b, IR_U32, pen->bytes, pen->at, characters);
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

/* For each octet, its digits and a dot; above those four bytes, how many they are. */
static const struct ir_table *octet_texts(struct arena *arena)
{
    struct datum *texts = arena_array(arena, struct datum, UINT8_MAX + 1);
    for (int octet = 0; octet <= UINT8_MAX; octet++) {
        char text[sizeof(int64_t)] = "";
        text[sizeof(uint32_t)] = (char)snprintf(text, sizeof(text), "%d.", octet);
        memcpy(&texts[octet].number, text, sizeof(text));
    }
    struct ir_table table = {IR_I64, UINT8_MAX + 1, .items = texts};
    return arena_copy(arena, &table, sizeof(table));
}

void build_dotted(struct ir_builder *b)
{
    struct pen pen = pen_new(b, LONGEST_IPV4);
    const struct ir_table *texts = octet_texts(b->program->arena);
    for (int i = 0; i < 4; i++) {
        struct ir_value text = ir_pick(b, texts, bits(b, ir_param(0), 8 * i, 8));
        put(&pen, text, with(b, text, IR_SHR, 32));
    }
    ir_return(b, ir_slice(b, pen.bytes, ir_const(0), with(b, pen.at, IR_SUB, 1)));
}

/* Moves the upper half of each part of the word up by `shift` bits. */
static struct ir_value spread(struct ir_builder *b, struct ir_value word, int shift, int64_t mask)
{
    return with(b, ir_op(b, word, IR_OR, with(b, word, IR_SHL, shift)), IR_AND, mask);
}

/* The eight hexadecimal digits of four bytes, all at once. The lowest byte's come first. */
static struct ir_value hex_digits(struct ir_builder *b, struct ir_value bytes)
{
    static const int64_t ONES = 0x0101010101010101;
    struct ir_value apart =
        spread(b, spread(b, bytes, 16, 0x0000ffff0000ffff), 8, 0x00ff00ff00ff00ff);
    struct ir_value digits =
        with(b, ir_op(b, with(b, apart, IR_SHR, 4), IR_OR, with(b, apart, IR_SHL, 8)), IR_AND,
             15 * ONES);
    struct ir_value letters =
        with(b, with(b, with(b, digits, IR_ADD, 6 * ONES), IR_SHR, 4), IR_AND, ONES);
    return ir_op(b, with(b, digits, IR_ADD, '0' * ONES), IR_ADD,
                 with(b, letters, IR_MUL, 'a' - 10 - '0'));
}

void build_whole_groups(struct ir_builder *b)
{
    struct ir_value text = ir_local(b, IR_BYTES_OF(LONGEST_IPV6 + 1));
    for (int64_t i = 0; i < 8; i += 2) {
        struct ir_value word = with(b, ir_param(i / 4), IR_SHR, i % 4 * 16);
        struct ir_value digits = hex_digits(b, ir_extend(b, word, IR_U32));
        for (int64_t k = 0; k < 2; k++) {
            ir_store(b, IR_U32, text, ir_const(5 * (i + k)), with(b, digits, IR_SHR, 32 * k));
            ir_store(b, IR_U8, text, ir_const(5 * (i + k) + 4), ir_const(':'));
        }
    }
    ir_return(b, ir_slice(b, text, ir_const(0), ir_const(LONGEST_IPV6)));
}

/* Without its leading zeros. `group` is two bytes as they are in memory. */
static void put_group(struct pen *pen, struct ir_value group, struct ir_value keep)
{
    struct ir_builder *b = pen->b;
    struct ir_value length = ir_copy_of(b, ir_const(1));
    static const int64_t LEADING[] = {0x00f0, 0x00ff, 0xf0ff}; /* one, two and three digits */
    for (size_t i = 0; i < COUNT_OF(LEADING); i++)
        ir_update(b, length, IR_ADD, reaches(b, with(b, group, IR_AND, LEADING[i]), 1));
    struct ir_value skipped = with(b, ir_op(b, ir_const(4), IR_SUB, length), IR_MUL, 8);
    put(pen, ir_op(b, hex_digits(b, group), IR_SHR, skipped), ir_op(b, length, IR_MUL, keep));
}

/* The next group, from the low end of the two words. */
static struct ir_value take_group(struct ir_builder *b, struct ir_value first,
                                  struct ir_value second)
{
    struct ir_value group = bits(b, first, 0, 16);
    ir_move(b, first, ir_op(b, with(b, first, IR_SHR, 16), IR_OR, with(b, second, IR_SHL, 48)));
    ir_update(b, second, IR_SHR, ir_const(16));
    return group;
}

/* A bit for each of a word's four groups that is zero. The product gathers their top bits. */
static struct ir_value zero_groups(struct ir_builder *b, struct ir_value word)
{
    static const int64_t LOW = 0x7fff7fff7fff7fff, GATHER = 0x0000200040008001;
    struct ir_value set = ir_op(b, with(b, with(b, word, IR_AND, LOW), IR_ADD, LOW), IR_OR, word);
    struct ir_value unset = with(b, with(b, set, IR_OR, LOW), IR_XOR, -1);
    return with(b, with(b, unset, IR_MUL, GATHER), IR_SHR, 60);
}

/* The first of the longest runs of zero groups, if it has two or more, as a bit for each group. */
static struct ir_value find_gap(struct ir_builder *b)
{
    struct ir_value zeros = ir_op(b, zero_groups(b, ir_param(0)), IR_OR,
                                  with(b, zero_groups(b, ir_param(1)), IR_SHL, 4));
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
