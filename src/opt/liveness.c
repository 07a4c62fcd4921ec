#include "opt/liveness.h"

static void include(uint64_t *set, struct ir_value value)
{
    if (value.form == IR_LOCAL)
        set[value.local / 64] |= UINT64_C(1) << (value.local % 64);
}

uint32_t set_next(const uint64_t *set, size_t words, uint32_t from)
{
    for (size_t word = from / 64; word < words; word++) {
        uint64_t bits = word == from / 64 ? set[word] >> (from % 64) << (from % 64) : set[word];
        if (bits)
            return word * 64 + __builtin_ctzll(bits);
    }
    return UINT32_MAX;
}

uint32_t *label_positions(const struct ir_function *function)
{
    uint32_t *position = xcalloc(function->last_label + 1, sizeof(uint32_t));
    for (uint32_t i = 0; i < function->insns.count; i++)
        if (function->insns.items[i].op == IR_LABEL)
            position[function->insns.items[i].target] = i;
    return position;
}

void liveness_step(struct liveness *liveness, const struct ir_insn *insn)
{
    uint64_t *live = liveness->live;
    if (ir_op_is(insn->op, IR_ENDS))
        memset(live, 0, liveness->words * sizeof(*live));
    if (ir_op_is(insn->op, IR_UPDATES))
        include(live, insn->dst);
    else if (insn->dst.form == IR_LOCAL)
        live[insn->dst.local / 64] &= ~(UINT64_C(1) << (insn->dst.local % 64));
    if (ir_jumps(insn)) {
        const uint64_t *there = liveness_at(liveness, insn->target);
        for (size_t i = 0; i < liveness->words; i++)
            live[i] |= there[i];
    }
    const struct ir_value *operand;
    ir_each_use(operand, insn)
        include(live, *operand);
}

/* One pass, from the end. Returns whether a jump that it has passed must be looked at again. */
static bool sweep(struct liveness *liveness, const struct ir_function *function, bool *jumped_to)
{
    size_t bytes = liveness->words * sizeof(uint64_t);
    bool again = false;
    memset(jumped_to, 0, function->last_label + 1);
    for (size_t i = function->insns.count; i-- > 0;) {
        const struct ir_insn *insn = &function->insns.items[i];
        liveness_step(liveness, insn);
        if (ir_jumps(insn))
            jumped_to[insn->target] = true;
        if (insn->op != IR_LABEL)
            continue;
        uint64_t *known = liveness->at_label + insn->target * liveness->words;
        again |= jumped_to[insn->target] && memcmp(known, liveness->live, bytes) != 0;
        memcpy(known, liveness->live, bytes);
    }
    return again;
}

void liveness_compute(struct liveness *liveness, const struct ir_function *function)
{
    size_t words = function->locals.count / 64 + 1;
    *liveness = (struct liveness){
        .words = words,
        .at_label = xcalloc((function->last_label + 1) * words, sizeof(uint64_t)),
        .live = xcalloc(words, sizeof(uint64_t)),
        .position = label_positions(function),
    };
    bool *jumped_to = xcalloc(function->last_label + 1, sizeof(bool));
    while (sweep(liveness, function, jumped_to))
        continue;
    free(jumped_to);
}

void liveness_free(struct liveness *liveness)
{
    free(liveness->at_label);
    free(liveness->live);
    free(liveness->position);
}
