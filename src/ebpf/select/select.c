/* The shape of a handler's program: its gate, its control flow, its loop (see slots.h), its end. */
#include "ebpf/select/selector.h"

/* How often a firing may go round its loops. */
enum {
    MAX_ITERATIONS = 1 << 20
};

/* With more hashed deltas than this, a handler is crowded. */
enum {
    MAX_INLINE_LOOKUPS = 32
};

/* What the main function hands to the loop's callback, as words on its stack. */
enum {
    HANDED_CONTEXT,
    HANDED_PROBE,
    HANDED_FRAME,
    HANDED_THREAD,
    HANDED_RESULT /* of a handler that overrides its function; 0 lets that run */
};

struct flow {
    struct selector s;
    const struct site **sites;
    bool in_loop;
    struct address result;    /* HANDED_RESULT */
    lir_label *labels;        /* for each of the IR's */
    lir_label *yields;        /* for each of the IR's: the stub that resumes there, or 0 */
    struct holdings *held_at; /* for each of the IR's labels */
    struct holdings held_at_yield;
    lir_label finish, leave; /* before and after giving back what is held */
};

static void merge(struct holdings *into, struct holdings from)
{
    if (from.reached)
        *into = into->reached
                    ? (struct holdings){true, into->surely & from.surely, into->maybe | from.maybe}
                    : from;
}

/* A predicate that fails must not go through the callback, and take all that the loops need. */
static bool skips_loops(const struct flow *f, ir_label label)
{
    uint32_t there = f->s.slots->label_at[label];
    const struct ir_insn *insn = &f->s.function->insns.items[there];
    while (insn->op == IR_LABEL)
        insn++;
    return !f->in_loop && f->s.slots->looping[there] && insn->op == IR_RETURN;
}

static bool yields(const struct flow *f, uint32_t position, ir_label label)
{
    uint32_t there = f->s.slots->label_at[label];
    return f->in_loop ? there < position : f->s.slots->looping[there] && !skips_loops(f, label);
}

static lir_label label_for(struct flow *f, uint32_t position, ir_label label)
{
    if (skips_loops(f, label))
        return f->finish;
    lir_label *known = yields(f, position, label) ? &f->yields[label] : &f->labels[label];
    if (!*known)
        *known = lir_label_new(f->s.l);
    return *known;
}

static void note_jump(struct flow *f, uint32_t position, ir_label label)
{
    merge(yields(f, position, label) ? &f->held_at_yield : &f->held_at[label], f->s.held);
}

static void select_stop(struct selector *s, const struct ir_insn *insn)
{
    struct lir *l = s->l;
    struct operand earlier = lir_compare_exchange(l, CONTROL_FIELD(stopped), imm(0), imm(1));
    lir_label second = lir_if(l, earlier, IR_EQ, imm(0));
    lir_store(l, CONTROL_FIELD(status), insn->a.form == IR_NONE ? imm(0) : number_of(s, insn->a));
    lir_store(l, CONTROL_FIELD(armed), imm(0));
    runtime_ring_bell(l);
    lir_place(l, second);
}

static void select_test(struct selector *s, const struct ir_insn *insn)
{
    struct operand result = lir_copy(s->l, imm(1));
    lir_label holds = lir_label_new(s->l);
    select_comparison(s, insn, insn->cond, holds);
    lir_move(s->l, result, imm(0));
    lir_place(s->l, holds);
    set_number(s, insn->dst, result);
}

static void select_work(struct selector *s, const struct ir_insn *insn)
{
    static void (*const SELECTORS[])(struct selector *, const struct ir_insn *) = {
        [IR_STOP] = select_stop,       [IR_MOVE] = select_move,      [IR_TEST] = select_test,
        [IR_PICK] = select_pick,       [IR_LENGTH] = select_length,  [IR_JOIN] = select_join,
        [IR_SLICE] = select_slice,     [IR_LOAD] = select_access,    [IR_STORE] = select_access,
        [IR_COPY] = select_copy,       [IR_READ_INTO] = select_copy, [IR_READ] = select_read,
        [IR_CONTEXT] = select_context, [IR_LOCATE] = select_locate,  [IR_WRITE] = select_write,
        [IR_SIGNAL] = select_signal,
    };
    if (insn->op < COUNT_OF(SELECTORS) && SELECTORS[insn->op])
        SELECTORS[insn->op](s, insn);
    else if (insn->var)
        select_variable(s, insn);
    else if (insn->op == IR_LOSE)
        runtime_count_loss(s->l, s->layout, insn->number);
    else if (insn->op == IR_BRANCH)
        select_comparison(s, insn, insn->cond, s->target_label);
    else if (insn->op == IR_JUMP)
        lir_jump(s->l, s->target_label);
    else
        select_arithmetic(s, insn);
}

/* Past `/self->start/`, the thread has its storage. The verifier sees that too, in a register. */
static bool proves_thread(const struct selector *s, const struct ir_insn *get,
                          const struct ir_insn *branch)
{
    return get->op == IR_GET && get->var->scope == IR_THREAD && !get->var->key_count &&
           branch->op == IR_BRANCH && branch->cond == IR_EQ && ir_same_value(branch->a, get->dst) &&
           ir_same_value(branch->b, ir_const(0)) && s->slots->offset[get->dst.local] < 0;
}

/* Returns how many instructions it has dealt with. */
static uint32_t select_at(struct flow *f, uint32_t position)
{
    struct selector *s = &f->s;
    const struct ir_insn *insn = &s->function->insns.items[position];
    uint32_t count = f->sites[position] ? site_span(insn) : 1;
    if (insn->op == IR_LABEL) {
        merge(&s->held, f->held_at[insn->target]);
        lir_place(s->l, label_for(f, position, insn->target));
        return 1;
    }
    /* A read finds out for itself whether the thread has any variables yet. */
    for (uint32_t i = 0; i < count; i++)
        acquire(s, resources_of(s, insn + i) & ~(insn->op == IR_GET ? HOLDS_THREAD : 0));
    s->target_label = insn->target ? label_for(f, position, insn->target) : 0;
    if (f->sites[position])
        select_entry(s, insn, f->sites[position]);
    else if (insn->op == IR_OVERRIDE)
        lir_store(s->l, f->result, number_of(s, insn->a));
    else if (insn->op != IR_RETURN)
        select_work(s, insn);
    else
        lir_jump(s->l, s->held.maybe ? f->finish : f->leave);
    if (insn->target)
        note_jump(f, position, insn->target);
    if (position && proves_thread(s, insn - 1, insn))
        s->held.surely |= HOLDS_THREAD;
    if (ir_op_is(insn->op, IR_ENDS))
        s->held.reached = false;
    return count;
}

static void select_part(struct flow *f)
{
    struct selector *s = &f->s;
    for (uint32_t i = 0; i < s->function->insns.count;) {
        if (s->slots->looping[i] == f->in_loop) {
            i += select_at(f, i);
            continue;
        }
        if (s->held.reached && !f->in_loop) {
            ir_label entry = s->function->insns.items[i].target;
            lir_jump(s->l, label_for(f, i, entry));
            note_jump(f, i, entry);
            s->held.reached = false;
        }
        i++;
    }
}

/* Each stub leaves the number of its place in the result, and goes on after the last. */
static struct operand place_yields(struct flow *f)
{
    struct lir *l = f->s.l;
    struct operand resume = lir_register(l);
    lir_label join = lir_label_new(l);
    for (ir_label label = 1; label <= f->s.function->last_label; label++) {
        if (f->yields[label]) {
            lir_place(l, f->yields[label]);
            lir_move(l, resume, imm(f->s.slots->resume[label]));
            lir_jump(l, join);
        }
    }
    lir_place(l, join);
    return resume;
}

static unsigned resources_of_part(const struct selector *s, bool looping_only)
{
    unsigned resources = s->slots->resume_count ? HOLDS_FRAME : 0;
    for (size_t i = 0; i < s->function->insns.count; i++)
        if (s->slots->looping[i] || !looping_only)
            resources |= resources_of(s, &s->function->insns.items[i]);
    return resources;
}

static void hand_over(struct selector *s, int word, struct operand value)
{
    lir_store(s->l, on_stack(STACK_HANDOVER + 8 * word), value.form ? value : imm(0));
}

static void run_loop(struct flow *f)
{
    struct selector *s = &f->s;
    struct lir *l = s->l;
    struct operand resume = place_yields(f);
    s->held = f->held_at_yield;
    acquire(s, resources_of_part(s, true));
    lir_store(l, FRAME_FIELD(s->frame, resume), resume);
    hand_over(s, HANDED_CONTEXT, s->context);
    hand_over(s, HANDED_PROBE, s->probe);
    hand_over(s, HANDED_FRAME, s->frame);
    hand_over(s, HANDED_THREAD, s->thread);
    lir_helper(l, loop, imm(MAX_ITERATIONS), lir_callback(l, FUNCTION_LOOP),
               lir_pointer(l, on_stack(STACK_HANDOVER)), imm(0));
    lir_branch(l, lir_load(l, FRAME_FIELD(s->frame, resume)), IR_EQ, imm(0), f->finish);
    runtime_count_loss(l, s->layout, IR_LOSS_ENDLESS);
    lir_jump(l, f->finish);
}

static bool wants_clock(const struct ir_function *function)
{
    bool reads = false;
    bool emits = false;
    vec_each(insn, &function->insns) {
        reads |= insn->op == IR_CONTEXT && insn->context == IR_CTX_CLOCK;
        emits |= insn->op == IR_EMIT;
    }
    return reads && emits;
}

static void run_meter(struct lir *l, bool begins)
{
    lir_label unmetered = lir_if(l, lir_load(l, CONTROL_FIELD(metered)), IR_NE, imm(0));
    lir_call(l, RUNTIME_METER, imm(begins));
    lir_place(l, unmetered);
}

static void select_main(struct flow *f)
{
    struct selector *s = &f->s;
    struct lir *l = s->l;
    bool is_service = s->handler->hook == HOOK_NEVER;
    bool overrides = s->handler->hook == HOOK_FENTRY && s->handler->probes.items[0]->overrides;
    unsigned resources = resources_of_part(s, false);
    lir_params(l, &s->context, 1);
    identify_probe(s);
    if (!is_service) {
        lir_return_if(l, lir_load(l, CONTROL_FIELD(armed)), IR_EQ, imm(0), imm(0));
        run_meter(l, true);
    }
    s->frame = resources & HOLDS_FRAME ? lir_copy(l, imm(0)) : NO_OPERAND;
    s->thread = resources & HOLDS_THREAD ? lir_copy(l, imm(0)) : NO_OPERAND;
    s->locked = resources & HOLDS_LOCK ? lir_copy(l, imm(0)) : NO_OPERAND;
    s->clock = wants_clock(s->function) ? lir_copy(l, imm(0)) : NO_OPERAND;
    s->skipped = is_service ? lir_label_new(l) : f->finish;
    s->held.reached = true;
    f->result = on_stack(STACK_HANDOVER + 8 * HANDED_RESULT);
    if (overrides)
        lir_store(l, f->result, imm(0));
    /* A service does all or nothing, and returns 1 for the host to try again. */
    if (is_service)
        acquire(s, resources);
    else if (s->is_crowded)
        acquire(s, HOLDS_FRAME);

    select_part(f);
    if (s->slots->resume_count)
        run_loop(f);
    lir_place(l, f->finish);
    release(s, resources);
    lir_place(l, f->leave);
    if (!is_service)
        run_meter(l, false);
    lir_return(l, overrides ? lir_load(l, f->result) : imm(0));
    if (is_service) {
        lir_place(l, s->skipped);
        release(s, resources);
        lir_return(l, imm(1));
    }
}

/* A binary search among the places to resume at, whose labels are `places[first..last]`. */
static void dispatch(struct flow *f, struct operand resume, const ir_label *places, uint32_t first,
                     uint32_t last)
{
    if (first == last) {
        f->held_at[places[first]] = f->s.held;
        lir_jump(f->s.l, label_for(f, 0, places[first]));
        return;
    }
    uint32_t middle = (first + last) / 2;
    lir_label above = lir_if(f->s.l, resume, IR_ULE, imm(middle));
    dispatch(f, resume, places, first, middle);
    lir_place(f->s.l, above);
    dispatch(f, resume, places, middle + 1, last);
}

static void select_loop(struct flow *f)
{
    struct selector *s = &f->s;
    struct lir *l = s->l;
    struct operand params[2];
    lir_params(l, params, 2);
    s->context = lir_load(l, at(params[1], 8L * HANDED_CONTEXT));
    s->probe = lir_load(l, at(params[1], 8L * HANDED_PROBE));
    s->frame = lir_load(l, at(params[1], 8L * HANDED_FRAME));
    s->thread = lir_load(l, at(params[1], 8L * HANDED_THREAD));
    f->result = at(params[1], 8L * HANDED_RESULT);
    unsigned resources = resources_of_part(s, true);
    s->held = (struct holdings){true, resources, resources};

    ir_label *places = xcalloc(s->slots->resume_count + 1, sizeof(ir_label));
    for (ir_label label = 1; label <= s->function->last_label; label++)
        places[s->slots->resume[label]] = label;
    dispatch(f, lir_load(l, FRAME_FIELD(s->frame, resume)), places, 1, s->slots->resume_count);
    free(places);
    s->held.reached = false;

    select_part(f);
    lir_store(l, FRAME_FIELD(s->frame, resume), place_yields(f));
    lir_return(l, imm(0));
    lir_place(l, f->finish);
    lir_store(l, FRAME_FIELD(s->frame, resume), imm(0));
    lir_return(l, imm(1));
}

static bool is_crowded(const struct handler_layout *handler)
{
    size_t lookups = 0;
    for (size_t i = 0; i < handler->handler->function->insns.count; i++)
        lookups +=
            handler->sites[i] && !handler->sites[i]->action && !handler->sites[i]->dense_count;
    return lookups > MAX_INLINE_LOOKUPS;
}

static void select_function(struct target_code *target, const struct handler_layout *handler,
                            struct lir *l, bool in_loop)
{
    const struct ir_function *function = handler->handler->function;
    struct arena scratch = {0};
    struct flow f = {
        .s = {l, target, target->layout, &target->facts, handler->handler, function,
              &handler->slots,
              .registers = arena_array(&scratch, struct operand, function->locals.count),
              .is_crowded = is_crowded(handler)},
        .sites = handler->sites,
        .in_loop = in_loop,
        .labels = arena_array(&scratch, lir_label, function->last_label + 1),
        .yields = arena_array(&scratch, lir_label, function->last_label + 1),
        .held_at = arena_array(&scratch, struct holdings, function->last_label + 1),
        .finish = lir_label_new(l),
        .leave = lir_label_new(l),
    };
    (in_loop ? select_loop : select_main)(&f);
    arena_free(&scratch);
}

void select_handler(struct target_code *target, const struct handler_layout *handler,
                    struct lir *main, struct lir *loop)
{
    vec_each(type, &handler->handler->function->locals)
        if (type->kind == IR_STRING && type->size > target->limits.string_size)
            target->limits.string_size = type->size;
    select_function(target, handler, main, false);
    if (handler->slots.resume_count)
        select_function(target, handler, loop, true);
}
