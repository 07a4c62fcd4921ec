#include "opt/gate.h"

#include "opt/liveness.h"
#include "opt/passes.h"
#include "opt/rewrite.h"

bool insn_has_effect(const struct ir_insn *insn)
{
    if (insn->var)
        return ir_op_is(insn->op, IR_WRITES_VAR) && insn->var->scope != IR_FIRING;
    return !ir_op_is(insn->op, IR_PURE) && !ir_op_is(insn->op, IR_ENDS) && insn->op != IR_NOP &&
           insn->op != IR_LABEL && insn->op != IR_BRANCH && insn->op != IR_CALL &&
           insn->op != IR_READ && insn->op != IR_READ_INTO;
}

static bool has(const struct ir_function *function, bool (*is_such)(const struct ir_insn *insn))
{
    vec_each(insn, &function->insns)
        if (is_such(insn))
            return true;
    return false;
}

/* For each instruction: whether the handler can end from there without such a one. On the heap. */
static bool *find_ways_out(const struct ir_function *function,
                           bool (*is_such)(const struct ir_insn *insn))
{
    uint32_t *label_at = label_positions(function);
    bool *can_end = xcalloc(function->insns.count + 1, sizeof(bool));
    for (bool grew = true; grew;) {
        grew = false;
        for (size_t i = function->insns.count; i-- > 0;) {
            const struct ir_insn *insn = &function->insns.items[i];
            bool leads_out = insn->op == IR_RETURN ||
                             (ir_jumps(insn) && can_end[label_at[insn->target]]) ||
                             (!ir_op_is(insn->op, IR_ENDS) && can_end[i + 1]);
            if (leads_out && !can_end[i] && !is_such(insn))
                can_end[i] = grew = true;
        }
    }
    free(label_at);
    return can_end;
}

/* It FAILs as soon as an effect is certain. */
static struct ir_function *gate_of(struct ir_program *program, const struct ir_function *whole)
{
    struct ir_builder b = {program, function_copy(program, whole), {0}};
    bool *can_end = find_ways_out(whole, insn_has_effect);
    ir_label passed = ir_label_new(&b);
    for (size_t i = 0; i < whole->insns.count; i++)
        if (!can_end[i] && whole->insns.items[i].op != IR_LABEL)
            b.function->insns.items[i] = (struct ir_insn){IR_JUMP, .target = passed};
    free(can_end);
    ir_place(&b, passed);
    ir_add(&b, (struct ir_insn){.op = IR_FAIL});
    simplify(b.function);
    return b.function;
}

static bool sets_something(const struct ir_insn *insn)
{
    return insn_has_effect(insn) && insn->op != IR_DELETE &&
           !(insn->op == IR_SET && ir_same_value(insn->a, ir_const(0)));
}

static bool is_fault(const struct ir_insn *insn)
{
    return insn->op == IR_EMIT && insn->action->is_fault;
}

/* `whole` has the same instructions, and its effects still. */
static void forget_faults(struct ir_function *writer, const struct ir_function *whole)
{
    static const struct ir_action READ = {.name = "read"};
    uint32_t *label_at = label_positions(whole);
    bool *is_sound = find_ways_out(whole, is_fault);
    for (size_t i = 0; i < writer->insns.count; i++) {
        struct ir_insn *insn = &writer->insns.items[i];
        if (insn->op == IR_READ || insn->op == IR_READ_INTO)
            *insn = (struct ir_insn){IR_ASK, .dst = insn->dst, .a = insn->a, .action = &READ};
        else if (insn->op == IR_BRANCH && !is_sound[label_at[insn->target]])
            *insn = (struct ir_insn){.op = IR_NOP};
        else if (insn->op == IR_BRANCH && !is_sound[i + 1])
            *insn = (struct ir_insn){IR_JUMP, .target = insn->target};
    }
    free(is_sound);
    free(label_at);
}

/*
 * The part that writes a variable; NULL if none does. If it is only cleared, all that counts is
 * when: and a fault that keeps it from being cleared only lets more firings through.
 */
static struct ir_function *writer_of(struct ir_program *program, const struct ir_function *whole,
                                     const struct ir_var *var)
{
    bool writes = false;
    vec_each(insn, &whole->insns)
        writes |= insn->var == var && insn_has_effect(insn);
    if (!writes)
        return NULL;
    struct ir_function *writer = function_copy(program, whole);
    vec_each(insn, &writer->insns)
        if (insn_has_effect(insn) && insn->var != var)
            *insn = (struct ir_insn){.op = IR_NOP};
    if (!has(writer, sets_something)) {
        forget_faults(writer, whole);
        return gate_of(program, writer);
    }
    simplify(writer);
    return writer;
}

static uint64_t mix(uint64_t hash, uint64_t word)
{
    return hash_bytes((uint64_t[]){hash, word}, 2 * sizeof(uint64_t));
}

static uint64_t hash_text(const char *text)
{
    return text ? hash_bytes(text, strlen(text)) : 0;
}

static uint64_t hash_value(struct ir_value value)
{
    return mix(value.form, value.form == IR_TEXT    ? hash_text(value.text)
                           : value.form == IR_LOCAL ? value.local
                           : value.form == IR_CONST ? (uint64_t)value.constant
                                                    : 0);
}

/* Probes index tables by their ids, which differ from run to run, so order does not count. */
static uint64_t hash_table(const struct ir_table *table)
{
    uint64_t hash = 0;
    for (uint32_t i = 0; i < table->count; i++)
        hash += hash_text(table->items[i].bytes) + table->items[i].number;
    return hash;
}

static uint64_t hash_details(const struct ir_insn *insn)
{
    switch (insn->op) {
    case IR_BRANCH:
    case IR_TEST:
        return insn->cond;
    case IR_CONTEXT:
        return insn->context;
    case IR_PICK:
        return hash_table(insn->table);
    case IR_ASK:
        return hash_text(insn->action->name);
    case IR_EXTEND:
    case IR_LOAD:
    case IR_STORE:
    case IR_READ:
        return mix(insn->type.size, insn->type.is_signed);
    default:
        return 0;
    }
}

static uint64_t hash_function(const struct ir_function *function)
{
    uint64_t hash = 0;
    vec_each(insn, &function->insns) {
        const struct ir_value *operand;
        uint64_t words[] = {hash,
                            insn->op,
                            insn->target,
                            insn->number,
                            hash_value(insn->dst),
                            hash_details(insn),
                            hash_text(insn->var ? insn->var->name : NULL)};
        hash = hash_bytes(words, sizeof(words));
        ir_each_use(operand, insn)
            hash = mix(hash, hash_value(*operand));
    }
    return hash;
}

/* Returns whether it reads a variable that was not marked yet. */
static bool mark_reads(const struct ir_function *function, bool *is_read)
{
    bool is_new = false;
    vec_each(insn, &function->insns) {
        if (insn->var && !insn_has_effect(insn) && !is_read[insn->var->id])
            is_read[insn->var->id] = is_new = true;
    }
    return is_new;
}

static uint64_t hash_probes(const probe_list *probes)
{
    uint64_t hash = 0;
    vec_each(probe, probes)
        hash += mix(hash_text((*probe)->function), hash_text((*probe)->name));
    return hash;
}

/* How the marked variables are written, and those on which that depends. */
static uint64_t hash_state(const struct plan *plan, bool *is_read)
{
    uint64_t hash = 0;
    for (bool grew = true; grew;) {
        grew = false;
        hash = 0;
        vec_each(handler, &plan->handlers) {
            for (size_t i = 0; i < plan->program->vars.count && handler->hook != HOOK_END; i++) {
                const struct ir_var *var = plan->program->vars.items[i];
                const struct ir_function *writer =
                    is_read[i] ? writer_of(plan->program, handler->flat, var) : NULL;
                if (!writer)
                    continue;
                grew |= mark_reads(writer, is_read);
                hash += mix(mix(hash_function(writer), hash_text(var->name)),
                            hash_probes(&handler->probes));
            }
        }
    }
    return hash;
}

static bool is_return(const struct ir_insn *insn)
{
    return insn->op == IR_RETURN;
}

static bool has_variable(const struct ir_insn *insn)
{
    return insn->var;
}

uint64_t *gates_of(const struct plan *plan)
{
    struct arena *arena = plan->program->arena;
    uint64_t *gates = arena_array(arena, uint64_t, plan->handlers.count);
    bool *is_read = arena_array(arena, bool, plan->program->vars.count);
    VEC(size_t) stateful = {0};
    for (size_t i = 0; i < plan->handlers.count; i++) {
        const struct handler *handler = &plan->handlers.items[i];
        const struct ir_function *gate =
            handler->in_kernel ? gate_of(plan->program, handler->flat) : NULL;
        if (!gate || !has(gate, is_return))
            continue;
        gates[i] = hash_function(gate);
        mark_reads(gate, is_read);
        if (has(gate, has_variable))
            vec_push(arena, &stateful, i);
    }
    uint64_t state = stateful.count ? hash_state(plan, is_read) : 0;
    vec_each(index, &stateful)
        gates[*index] = mix(gates[*index], state);
    return gates;
}
