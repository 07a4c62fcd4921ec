/*
 * Lets a kernel handler use what only the host can compute, such as a date.
 *
 * Such a value, and each that is computed from it, lives on the host, in a hidden global. Each run
 * of instructions that touch them becomes a function for the host, and the kernel emits a record
 * that carries their other operands. A firing's records arrive together and in order, so the
 * control flow between them stays in the kernel, but for the branches that causes.h tells of.
 */
#include "opt/causes.h"
#include "opt/passes.h"
#include "opt/rewrite.h"

/* An instruction that has not been sent yet. Its operands are parameters. */
struct pending {
    struct ir_insn insn;
    bool is_guarded;
};

struct deferral {
    struct ir_program *program;
    struct causes causes;
    struct ir_var **home; /* for each local that is the host's */
    size_t local_count;
    struct ir_var *skipping; /* the label until which the host ignores what is guarded, or 0 */

    enum {
        KEEP,
        HAND_OVER, /* the kernel computes it, and sets a local of the host */
        SEND,
    } * fates;       /* for each instruction */
    size_t position; /* of the one being rewritten */

    VEC(struct pending) run;
    VEC(struct ir_value) carried; /* the kernel's values for the run's parameters */
};

static bool is_of_host(const struct deferral *d, struct ir_value value)
{
    return value.form == IR_LOCAL && value.local < d->local_count &&
           d->causes.of_local[value.local];
}

static bool only_hands_over(const struct causes *c, size_t index)
{
    const struct ir_insn *insn = &c->function->insns.items[index];
    return insn->dst.form == IR_LOCAL && !cause_of_work(c, index) &&
           !ir_op_is(insn->op, IR_UPDATES);
}

static bool goes_forward(const struct ir_function *function, size_t jump)
{
    const struct ir_insn *insns = function->insns.items;
    for (size_t i = jump; i < function->insns.count; i++)
        if (insns[i].op == IR_LABEL && insns[i].target == insns[jump].target)
            return true;
    return false;
}

static bool can_defer(const struct causes *c, size_t index, const struct ir_insn *cause)
{
    const struct ir_insn *insn = &c->function->insns.items[index];
    if (c->steers_host[index])
        return insn->op == IR_LABEL ||
               ((insn->op == IR_BRANCH || insn->op == IR_JUMP) && goes_forward(c->function, index));
    if (only_hands_over(c, index))
        return true;
    if (!insn->var)
        return insn->op == IR_EMIT || (insn->op == IR_STOP && cause_is_firm(cause)) ||
               ir_op_is(insn->op, IR_PURE);
    /* An update that stays in the kernel is summed up there, where a record is not. */
    return insn->var->scope == IR_GLOBAL && cause_is_firm(cause) &&
           (!ir_op_is(insn->op, IR_READS_VAR) || is_host_global(c->plan, insn->var));
}

static int refuse(const struct ir_insn *insn, const struct ir_insn *cause, struct error *error)
{
    error_at(error, insn->span.source ? insn->span : cause->span, NULL,
             "this probe fires in the kernel, where %s %s is not known",
             cause->op == IR_ASK ? "the result of" : "what the host has put in",
             cause->op == IR_ASK ? cause->action->name : cause->var->name);
    return error_hint(error, "it can be printed, stored in a global or tested here, but it cannot "
                             "steer a loop or say what memory to read");
}

static int check(const struct causes *c, struct error *error)
{
    for (size_t i = 0; i < c->function->insns.count; i++) {
        const struct ir_insn *cause = cause_of_insn(c, i);
        if (cause && !can_defer(c, i, cause))
            return refuse(&c->function->insns.items[i], cause, error);
    }
    return 0;
}

/* Turns ASKs whose results the kernel needs into calls of their kernel forms, if there are any. */
static bool call_in_kernel(const struct causes *c, struct ir_function *function)
{
    VEC(size_t) to_call = {0};
    for (size_t i = 0; i < function->insns.count; i++) {
        const struct ir_insn *cause = cause_of_insn(c, i);
        if (cause && !cause_is_firm(cause) && !can_defer(c, i, cause))
            vec_push(NULL, &to_call, cause - function->insns.items);
    }
    bool any = to_call.count > 0;
    vec_each(position, &to_call) {
        struct ir_insn *ask = &function->insns.items[*position];
        if (ask->op == IR_ASK) {
            ask->op = IR_CALL;
            ask->function = ask->action->in_kernel;
        }
    }
    vec_free(&to_call);
    return any;
}

static struct ir_var *home_of(struct deferral *d, const struct ir_function *function,
                              struct ir_value local)
{
    struct ir_var **home = &d->home[local.local];
    if (!*home)
        *home = ir_var_new(
            d->program, (struct ir_var){.name = "deferred", .type = ir_type_of(function, local)});
    return *home;
}

/* A jump starts the skipping, and its label ends it. */
static void steer(struct deferral *d, struct ir_builder *host, struct ir_insn insn, ir_label done)
{
    struct ir_value label = ir_const(insn.target);
    if (insn.op == IR_LABEL)
        ir_branch(host, ir_get(host, d->skipping, NULL), IR_NE, label, done);
    if (insn.op == IR_BRANCH) {
        /* If a lost record has left it set, this clears it. */
        ir_set(host, d->skipping, NULL, ir_const(0));
        ir_branch(host, insn.a, ir_cond_negate(insn.cond), insn.b, done);
    }
    ir_set(host, d->skipping, NULL, insn.op == IR_LABEL ? ir_const(0) : label);
}

static void compute(struct deferral *d, struct ir_builder *host, const struct ir_function *kernel,
                    struct ir_insn insn)
{
    struct ir_var *result = insn.dst.form == IR_LOCAL ? home_of(d, kernel, insn.dst) : NULL;
    if (result)
        insn.dst = ir_op_is(insn.op, IR_UPDATES) ? ir_get(host, result, NULL)
                                                 : ir_local(host, result->type);
    insn.target = insn.op == IR_ASK ? ir_label_new(host) : 0;
    ir_add(host, insn);
    if (insn.target)
        ir_place(host, insn.target);
    if (result)
        ir_set(host, result, NULL, insn.dst);
}

/* Adds a pending instruction to the host's function. Its locals are still the kernel's. */
static void add_on_host(struct deferral *d, struct ir_builder *host,
                        const struct ir_function *kernel, struct pending pending,
                        uint32_t *next_param)
{
    struct ir_insn insn = pending.insn;
    bool steers = insn.op == IR_LABEL || insn.op == IR_BRANCH || insn.op == IR_JUMP;
    ir_label done = ir_label_new(host);
    if (pending.is_guarded && insn.op != IR_LABEL)
        ir_branch(host, ir_get(host, d->skipping, NULL), IR_NE, ir_const(0), done);
    struct ir_value *operand;
    ir_each_use(operand, &insn) {
        if (is_of_host(d, *operand))
            *operand = ir_get(host, home_of(d, kernel, *operand), NULL);
        else if (operand->form == IR_LOCAL)
            *operand = ir_param((*next_param)++);
    }
    if (steers)
        steer(d, host, insn, done);
    else
        compute(d, host, kernel, insn);
    ir_place(host, done);
}

static void send_run(struct deferral *d, struct ir_builder *b)
{
    if (!d->run.count)
        return;
    struct ir_action *action = arena_new(d->program->arena, struct ir_action);
    action->name = "deferred";
    action->function = ir_function_new(d->program, action->name, IR_NO_TYPE, NULL, 0);
    action->function->param_count = d->carried.count;
    struct ir_builder host = {d->program, action->function, b->span};
    vec_each(value, &d->carried)
        ir_local(&host, ir_type_of(b->function, *value));
    uint32_t next_param = 0;
    vec_each(pending, &d->run)
        add_on_host(d, &host, b->function, *pending, &next_param);
    ir_return(&host, IR_NO_VALUE);
    ir_emit(b, action, d->carried.items, d->carried.count);
    d->run.count = d->carried.count = 0;
}

static void add_to_run(struct deferral *d, struct ir_builder *b, const struct ir_insn *insn,
                       bool is_guarded)
{
    const struct ir_value *operand;
    ir_each_use(operand, insn) {
        if (operand->form == IR_LOCAL && !is_of_host(d, *operand)) {
            struct ir_value as_it_is_now = ir_copy_of(b, *operand);
            vec_push(NULL, &d->carried, as_it_is_now);
        }
    }
    vec_push(NULL, &d->run, (struct pending){*insn, is_guarded});
}

static bool defer(struct ir_builder *b, struct ir_insn *insn, void *data)
{
    struct deferral *d = data;
    size_t index = d->position++;
    bool is_guarded = d->causes.of_guard[index];
    /* The kernel's own jumps may lead to a label of the host's too. */
    if (d->fates[index] == SEND && insn->op != IR_LABEL) {
        add_to_run(d, b, insn, is_guarded);
        return true;
    }
    if (insn->target || insn->op == IR_EMIT || ir_op_is(insn->op, IR_ENDS))
        send_run(d, b);
    if (d->fates[index] == SEND) {
        ir_add(b, *insn);
        add_to_run(d, b, insn, is_guarded);
    } else if (d->fates[index] == HAND_OVER) {
        struct ir_value value = ir_compute(b, ir_type_of(b->function, insn->dst), *insn);
        add_to_run(d, b, &(struct ir_insn){IR_MOVE, .dst = insn->dst, .a = value}, is_guarded);
    }
    return d->fates[index] != KEEP;
}

/* Returns whether anything is to be deferred. */
static bool decide_fates(struct deferral *d)
{
    bool any = false;
    size_t count = d->causes.function->insns.count;
    d->fates = xcalloc(count, sizeof(*d->fates));
    for (size_t i = 0; i < count; i++) {
        if (cause_of_insn(&d->causes, i))
            d->fates[i] = only_hands_over(&d->causes, i) ? HAND_OVER : SEND;
        if (d->causes.steers_host[i] && !d->skipping)
            d->skipping =
                ir_var_new(d->program, (struct ir_var){.name = "skipping", .type = IR_I64});
        any |= d->fates[i] != KEEP;
    }
    return any;
}

int defer_host_work(struct plan *plan, struct ir_function *function, struct error *error)
{
    size_t count = function->locals.count;
    struct deferral d = {plan->program, .home = xcalloc(count, sizeof(void *)),
                         .local_count = count};
    causes_find(&d.causes, plan, function);
    bool has_calls = false;
    /* A value shows one of its causes at a time. To flatten after each would take far longer. */
    while (call_in_kernel(&d.causes, function)) {
        has_calls = true;
        causes_free(&d.causes);
        causes_find(&d.causes, plan, function);
    }
    int status = has_calls ? 1 : check(&d.causes, error);
    if (status == 0 && decide_fates(&d)) {
        rewrite_function(plan->program, function, defer, &d);
        simplify(function);
    }
    causes_free(&d.causes);
    free(d.home);
    free(d.fates);
    vec_free(&d.run);
    vec_free(&d.carried);
    return status;
}

enum {
    DEFERRED_WRITE = 1,
    KERNEL_READ = 2,
    REPLACED = 4, /* so the order of the writes matters */
};

static void note_write(uint8_t *facts, const struct ir_insn *insn, uint8_t fact)
{
    if (insn->var && ir_op_is(insn->op, IR_WRITES_VAR))
        facts[insn->var->id] |=
            insn->op == IR_SET || insn->op == IR_DELETE ? fact | REPLACED : fact;
}

static void note_facts(uint8_t *facts, const struct ir_function *function)
{
    vec_each(insn, &function->insns) {
        note_write(facts, insn, 0);
        if (insn->var && (ir_op_is(insn->op, IR_READS_VAR) || insn->op == IR_STORE))
            facts[insn->var->id] |= KERNEL_READ;
        if (insn->op == IR_EMIT && insn->action->function)
            vec_each(deferred, &insn->action->function->insns)
                note_write(facts, deferred, DEFERRED_WRITE);
    }
}

static bool defer_write(struct ir_builder *b, struct ir_insn *insn, void *facts)
{
    if (!insn->var || ((uint8_t *)facts)[insn->var->id] != (DEFERRED_WRITE | REPLACED))
        return false;
    struct deferral d = {.program = b->program};
    add_to_run(&d, b, insn, false);
    send_run(&d, b);
    vec_free(&d.run);
    vec_free(&d.carried);
    return true;
}

void defer_other_writes(struct plan *plan)
{
    uint8_t *facts = xcalloc(plan->program->vars.count, 1);
    plan_each_in_kernel(handler, plan)
        note_facts(facts, handler->function);
    plan_each_in_kernel(handler, plan)
        rewrite_function(plan->program, handler->function, defer_write, facts);
    free(facts);
}
