/*
 * Lives are intervals of the code, which jumps only forward but for small counted loops. They are
 * placed in order of how densely they are used, each in the first home that is free throughout, so
 * that it is the long and seldom used ones that go to the stack.
 */
#include "ebpf/regalloc.h"

#include "ebpf/bookings.h"

/* Instruction i reads at time 2i and writes at 2i + 1, so a result may take its operand's place. */
struct life {
    uint32_t reg, start, end, uses;
    /* 1 + a register whose home would save a move, or 0: one it is made from, and one made from it.
     */
    uint32_t like[2];
    uint32_t argument; /* the machine register in which it is passed to a call, or 0 */
};

/* The homes, in order of preference. Stack slots follow. */
static const int MACHINE[] = {BPF_REG_3, BPF_REG_4, BPF_REG_5, BPF_REG_6,
                              BPF_REG_7, BPF_REG_8, BPF_REG_9};
enum {
    CLOBBERED_BY_CALLS = 3
};

static void mention(struct life *lives, struct operand operand, uint32_t time)
{
    if (operand.form != OPERAND_REGISTER)
        return;
    struct life *life = &lives[operand.value];
    life->reg = operand.value;
    life->start = life->uses++ ? life->start : time;
    life->end = time + 1;
}

static bool is_call(const struct lir_insn *insn)
{
    return insn->op == LIR_HELPER || insn->op == LIR_CALL || insn->op == LIR_KFUNC;
}

static void stretch_over_loop(const struct lir *lir, struct life *lives, uint32_t head,
                              uint32_t end)
{
    for (uint32_t i = 0; i < lir->register_count; i++)
        if (lives[i].start < head && lives[i].end > head && lives[i].end < end)
            lives[i].end = end;
}

static struct life *find_lives(const struct lir *lir)
{
    struct life *lives = xcalloc(lir->register_count, sizeof(*lives));
    uint32_t *placed = xcalloc(lir->last_label + 1, sizeof(uint32_t));
    for (uint32_t i = 0; i < lir->insns.count; i++) {
        const struct lir_insn *insn = &lir->insns.items[i];
        for (size_t j = 0; j < LIR_MAX_INPUTS; j++) {
            mention(lives, insn->in[j], 2 * i);
            if (is_call(insn) && insn->in[j].form == OPERAND_REGISTER)
                lives[insn->in[j].value].argument = BPF_REG_1 + j;
        }
        mention(lives, insn->dst, 2 * i + 1);
        if (insn->dst.form == OPERAND_REGISTER && insn->in[0].form == OPERAND_REGISTER &&
            insn->dst.value != insn->in[0].value) {
            lives[insn->dst.value].like[0] = insn->in[0].value + 1;
            lives[insn->in[0].value].like[1] = insn->dst.value + 1;
        }
        if (insn->op == LIR_LABEL)
            placed[insn->target] = 2 * i + 1;
        else if (placed[insn->target])
            stretch_over_loop(lir, lives, placed[insn->target], 2 * i + 2);
    }
    free(placed);
    return lives;
}

/* For each instruction, how many calls come before it. */
static uint32_t *count_calls(const struct lir *lir)
{
    uint32_t *before = xcalloc(lir->insns.count + 1, sizeof(uint32_t));
    for (size_t i = 0; i < lir->insns.count; i++)
        before[i + 1] = before[i] + is_call(&lir->insns.items[i]);
    return before;
}

/* One instruction writes it, and only the next reads it. */
static bool is_brief(const struct life *life)
{
    return life->uses == 2 && life->start % 2 && life->end == life->start + 2;
}

/* A bound has written its result by the time that it jumps. */
static bool can_write_anywhere(const struct lir_insn *insn)
{
    return insn->dst.form == OPERAND_REGISTER && !insn->target && insn->op != LIR_PARAM;
}

void fold_moves(struct lir *lir)
{
    struct life *lives = find_lives(lir);
    size_t kept = 0;
    vec_each(insn, &lir->insns) {
        struct lir_insn *last = &lir->insns.items[kept - !!kept];
        if (insn->op == LIR_MOVE && insn->in[0].form == OPERAND_REGISTER &&
            is_brief(&lives[insn->in[0].value]) && can_write_anywhere(last))
            last->dst = insn->dst;
        else
            lir->insns.items[kept++] = *insn;
    }
    lir->insns.count = kept;
    free(lives);
}

/* The register of the encoder's in which a value may pass into a call or out of one, or -1. */
static int passing_home(const struct lir *lir, const struct life *life)
{
    const struct lir_insn *writer = &lir->insns.items[life->start / 2], *reader = writer + 1;
    if (life->uses == 1)
        return is_call(writer) ? BPF_REG_0 : -1;
    if (!is_brief(life) || writer->op == LIR_PARAM)
        return -1;
    if (is_call(reader))
        return life->argument <= BPF_REG_2 ? (int)life->argument : -1;
    bool is_first = reader->in[0].form == OPERAND_REGISTER && reader->in[0].value == life->reg;
    bool spares_r0 = reader->op != LIR_ATOMIC && (reader->op != LIR_ALU || is_first);
    return is_call(writer) && spares_r0 ? BPF_REG_0 : -1;
}

static int denser_first(const void *left, const void *right)
{
    const struct life *a = left;
    const struct life *b = right;
    uint64_t a_weight = (uint64_t)a->uses * (b->end - b->start);
    uint64_t b_weight = (uint64_t)b->uses * (a->end - a->start);
    if (!a->uses != !b->uses)
        return a->uses ? -1 : 1;
    if (a_weight != b_weight)
        return a_weight > b_weight ? -1 : 1;
    return a->reg < b->reg ? -1 : a->reg > b->reg;
}

static uint32_t take_home(struct bookings *bookings, const struct life *life, const uint32_t *homes,
                          uint32_t first)
{
    if (!first && life->argument >= BPF_REG_3 &&
        bookings_take(bookings, life->argument - BPF_REG_3, life->start, life->end))
        return life->argument - BPF_REG_3;
    for (size_t i = 0; i < COUNT_OF(life->like); i++) {
        uint32_t home = life->like[i] ? homes[life->like[i] - 1] - 1 : UINT32_MAX;
        if (home >= first && home < COUNT_OF(MACHINE) &&
            bookings_take(bookings, home, life->start, life->end))
            return home;
    }
    return bookings_take_first(bookings, first, life->start, life->end);
}

int *allocate_registers(const struct lir *lir)
{
    struct life *lives = find_lives(lir);
    uint32_t *calls_before = count_calls(lir);
    uint32_t *homes = xcalloc(lir->register_count, sizeof(uint32_t)); /* 1 + an index */
    int *places = xcalloc(lir->register_count, sizeof(int));
    struct bookings bookings = {.times = 2 * lir->insns.count};

    qsort(lives, lir->register_count, sizeof(*lives), denser_first);
    for (const struct life *life = lives; life < lives + lir->register_count && life->uses;
         life++) {
        places[life->reg] = passing_home(lir, life);
        if (places[life->reg] >= 0)
            continue;
        bool crosses_call = calls_before[life->end / 2] > calls_before[(life->start + 1) / 2];
        uint32_t first = crosses_call ? CLOBBERED_BY_CALLS : 0;
        uint32_t home = take_home(&bookings, life, homes, first);
        homes[life->reg] = home + 1;
        places[life->reg] = home < COUNT_OF(MACHINE)
                                ? MACHINE[home]
                                : STACK_SPILLS - 8 * (int)(home - COUNT_OF(MACHINE));
    }
    bookings_free(&bookings);
    free(homes);
    free(calls_before);
    free(lives);
    return places;
}
