/* Statistics, in the cells of ir/cell.h. Whoever updates one has it to itself. */
#include "ebpf/select/selector.h"

static struct operand linear_bucket(struct lir *l, const struct ir_stats *stats,
                                    struct operand sample)
{
    struct operand bucket = lir_copy(l, imm(0));
    lir_label below = lir_if(l, sample, IR_GE, imm(stats->base));
    struct operand level = lir_alu(l, sample, BPF_SUB, imm(stats->base));
    level = stats->step == 1 ? level : lir_alu(l, level, BPF_DIV, imm(stats->step));
    lir_move(l, bucket, lir_add(l, lir_at_most(l, level, stats->levels), 1));
    lir_place(l, below);
    return bucket;
}

/* `sign` is 0 or -1. */
static struct operand with_sign(struct lir *l, struct operand value, struct operand sign)
{
    return lir_alu(l, lir_alu(l, value, BPF_XOR, sign), BPF_SUB, sign);
}

/*
 * With neither a call, whose return is dear where the kernel guards against speculation, nor a
 * branch, which would multiply the verifier's paths. Once every bit below its highest is set, the
 * sample's size is one of 65 numbers, which a De Bruijn sequence spreads over a table of widths.
 */
static struct operand power_bucket(struct selector *s, const struct ir_stats *stats,
                                   struct operand sample)
{
    enum {
        INDEX_BITS = 7
    };
    const uint64_t de_bruijn = 0x03f79d71b4cb0a89;
    uint8_t widths[1 << INDEX_BITS] = {0};
    for (uint64_t ones = UINT64_MAX; ones; ones >>= 1)
        widths[ones * de_bruijn >> (64 - INDEX_BITS)] =
            ir_bucket_of(stats, (int64_t)(ones & INT64_MAX)) - IR_POWER_ZERO_BUCKET;
    uint32_t table =
        layout_constant(s->target->plan->program->arena, s->layout, widths, sizeof(widths));

    struct lir *l = s->l;
    struct operand sign = lir_alu(l, sample, BPF_ARSH, imm(63));
    struct operand ones = with_sign(l, sample, sign);
    for (int shift = 1; shift < 64; shift *= 2)
        lir_update(l, ones, BPF_OR, lir_alu(l, ones, BPF_RSH, imm(shift)));
    lir_update(l, ones, BPF_MUL, imm((int64_t)de_bruijn));
    struct operand index = lir_alu(l, ones, BPF_RSH, imm(64 - INDEX_BITS));
    struct operand width = lir_load_sized(l, lir_indexed(l, in_memory(table), index), 1);
    return lir_add(l, with_sign(l, width, sign), IR_POWER_ZERO_BUCKET);
}

struct operand bucket_of(struct selector *s, const struct ir_stats *stats, struct operand sample)
{
    if (sample.form == OPERAND_CONSTANT)
        return imm(ir_bucket_of(stats, sample.value));
    if (stats->scale == IR_SCALE_POWER)
        return power_bucket(s, stats, sample);
    if (stats->scale == IR_SCALE_LINEAR)
        return linear_bucket(s->l, stats, sample);
    uint32_t bounds = layout_constant(s->target->plan->program->arena, s->layout, stats->bounds,
                                      stats->levels * sizeof(int64_t));
    return lir_call(s->l, RUNTIME_BOUNDED_BUCKET, imm(bounds), imm(stats->levels), sample);
}

static void raise_to(struct lir *l, struct address extreme, struct operand biased)
{
    lir_label within = lir_if(l, lir_load(l, extreme), IR_ULT, biased);
    lir_store(l, extreme, biased);
    lir_place(l, within);
}

/* Adds to a number of two words. */
static void add_wide(struct lir *l, struct address wide, struct operand low, struct operand high)
{
    struct operand sum = lir_alu(l, lir_load(l, wide), BPF_ADD, low);
    lir_store(l, wide, sum);
    lir_increase(l, beyond(wide, 8), high);
    lir_label no_carry = lir_if(l, sum, IR_ULT, low);
    lir_increase(l, beyond(wide, 8), imm(1));
    lir_place(l, no_carry);
}

/* With the sample's size as 2^32 h + l, its square is 2^64 hh + 2^33 hl + ll. */
static void add_square(struct lir *l, struct address squares, struct operand sample)
{
    struct operand sign = lir_alu(l, sample, BPF_ARSH, imm(63));
    struct operand size = with_sign(l, sample, sign);
    struct operand high = lir_alu(l, size, BPF_RSH, imm(32));
    struct operand low = lir_extend(l, size, 4, false);
    struct operand low_square = lir_alu(l, low, BPF_MUL, low);
    add_wide(l, squares, low_square, lir_alu(l, high, BPF_MUL, high));
    struct operand cross = lir_alu(l, high, BPF_MUL, low);
    struct operand cross_low = lir_alu(l, cross, BPF_LSH, imm(33));
    add_wide(l, squares, cross_low, lir_alu(l, cross, BPF_RSH, imm(31)));
}

void add_sample(struct selector *s, const struct ir_stats *stats, struct address cell,
                struct operand sample)
{
    struct lir *l = s->l;
    struct ir_cell parts = ir_cell_of(stats);
    lir_increase(l, cell, imm(1));
    if (parts.sum)
        lir_increase(l, beyond(cell, parts.sum), sample);
    if (parts.min)
        raise_to(l, beyond(cell, parts.min), lir_alu(l, sample, BPF_XOR, imm(CELL_MIN_BIAS)));
    if (parts.max)
        raise_to(l, beyond(cell, parts.max), lir_alu(l, sample, BPF_XOR, imm(CELL_MAX_BIAS)));
    if (parts.squares)
        add_square(l, beyond(cell, parts.squares), sample);
}

struct address bucket_in(struct selector *s, const struct ir_stats *stats, struct address value,
                         struct operand bucket, lir_label outside)
{
    bucket = lir_bound(s->l, bucket, (int64_t)ir_bucket_count(stats) - 1, outside);
    return lir_indexed(s->l, beyond(value, ir_cell_of(stats).size),
                       lir_alu(s->l, bucket, BPF_LSH, imm(3)));
}

static struct operand part_or_zero(struct lir *l, struct address value, uint32_t offset,
                                   int64_t bias)
{
    return offset ? lir_alu(l, lir_load(l, beyond(value, offset)), BPF_XOR, imm(bias)) : imm(0);
}

struct operand extract_part(struct selector *s, const struct ir_insn *insn, struct address value,
                            lir_label empty)
{
    struct lir *l = s->l;
    struct ir_cell parts = ir_cell_of(&insn->var->stats);
    struct operand count = lir_load(l, value);
    lir_branch(l, count, IR_EQ, imm(0), empty);
    switch (insn->part) {
    case IR_PART_SUM:
        return part_or_zero(l, value, parts.sum, 0);
    case IR_PART_MIN:
        return part_or_zero(l, value, parts.min, CELL_MIN_BIAS);
    case IR_PART_MAX:
        return part_or_zero(l, value, parts.max, CELL_MAX_BIAS);
    case IR_PART_MEAN:
        return arithmetic(l, part_or_zero(l, value, parts.sum, 0), IR_SDIV, count);
    case IR_PART_SQUARES:
        return part_or_zero(l, value,
                            parts.squares ? parts.squares + 8 * (insn->a.constant == 1) : 0, 0);
    case IR_PART_BUCKET:
        return lir_load(l, bucket_in(s, &insn->var->stats, value, number_of(s, insn->a), empty));
    default:
        return count;
    }
}
