/* Gives everything that lasts for one firing a local, and every local its first value. */
#include "opt/liveness.h"
#include "opt/passes.h"
#include "opt/rewrite.h"

static bool localise(struct ir_builder *b, struct ir_insn *insn, void *data)
{
    if (!insn->var || insn->var->scope != IR_FIRING)
        return false;
    struct ir_value *local = (struct ir_value *)data + insn->var->id;
    if (local->form == IR_NONE)
        *local = ir_local(b, insn->var->type);
    switch (insn->op) {
    case IR_GET:
        ir_move(b, insn->dst, *local);
        return true;
    case IR_SET:
        ir_move(b, *local, insn->a);
        return true;
    case IR_INCREASE:
        ir_update(b, *local, IR_ADD, insn->a);
        return true;
    case IR_DELETE:
        ir_move(b, *local, zero_of(insn->var->type));
        return true;
    case IR_LOAD:
    case IR_STORE:
        *(insn->op == IR_LOAD ? &insn->a : &insn->dst) = *local;
        insn->var = NULL;
        return false;
    default:
        return false;
    }
}

void localise_variables(struct ir_program *program, struct ir_function *function)
{
    struct ir_value *locals = xcalloc(program->vars.count, sizeof(*locals));
    rewrite_function(program, function, localise, locals);
    free(locals);
}

struct range {
    uint32_t first, last;
};

static void mention(struct range *ranges, struct ir_value value, uint32_t position)
{
    if (value.form != IR_LOCAL)
        return;
    struct range *range = &ranges[value.local];
    range->first = range->last ? range->first : position;
    range->last = position + 1;
}

/*
 * The last place that comes once before all of [first, last). Clearing a buffer there, and not on
 * entry, costs nothing to a firing that a predicate turns away.
 */
static uint32_t place_before(const struct ir_function *function, const uint32_t *label_at,
                             struct range range)
{
    for (bool grew = true; grew;) {
        grew = false;
        for (uint32_t from = 0; from < function->insns.count; from++) {
            const struct ir_insn *insn = &function->insns.items[from];
            if (!ir_jumps(insn))
                continue;
            uint32_t to = label_at[insn->target];
            bool lands_inside = to >= range.first && to < range.last;
            struct range before = range;
            if (lands_inside && from < range.first)
                range.first = from;
            else if (lands_inside && from >= range.last)
                range.last = from + 1;
            else if (to < range.first && from >= range.first)
                range.first = to;
            grew |= range.first != before.first || range.last != before.last;
        }
    }
    return range.first;
}

struct initialiser {
    uint32_t position;
    uint32_t *first_at; /* for each position, 1 + a local to clear there, or 0 */
    uint32_t *next;     /* for each local, the same for the next at its position */
};

static bool initialise(struct ir_builder *b, struct ir_insn *insn, void *data)
{
    struct initialiser *init = data;
    (void)insn;
    for (uint32_t i = init->first_at[init->position++]; i; i = init->next[i - 1])
        ir_move(b, ir_param(i - 1), zero_of(b->function->locals.items[i - 1]));
    return false;
}

void initialise_locals(struct ir_program *program, struct ir_function *function)
{
    struct range *ranges = xcalloc(function->locals.count, sizeof(*ranges));
    for (uint32_t i = 0; i < function->insns.count; i++) {
        const struct ir_value *operand;
        ir_each_use(operand, &function->insns.items[i])
            mention(ranges, *operand, i);
        mention(ranges, function->insns.items[i].dst, i);
    }
    struct liveness liveness;
    liveness_compute(&liveness, function);
    struct initialiser init = {0, xcalloc(function->insns.count, sizeof(uint32_t)),
                               xcalloc(function->locals.count, sizeof(uint32_t))};
    set_each(local, liveness.live, liveness.words) {
        if (local < function->param_count)
            continue;
        uint32_t position = place_before(function, liveness.position, ranges[local]);
        init.next[local] = init.first_at[position];
        init.first_at[position] = local + 1;
    }
    rewrite_function(program, function, initialise, &init);
    liveness_free(&liveness);
    free(init.first_at);
    free(init.next);
    free(ranges);
}
