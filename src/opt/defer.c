/*
 * Lets a kernel handler use what only the host can compute, such as a date, as long as it does not
 * decide anything by it.
 *
 * Such a value, and each that is computed from it, lives on the host, in a hidden global. Each run
 * of instructions that touch them becomes a function for the host, and the kernel emits a record
 * that carries their other operands. A firing's records arrive together and in order, so the
 * control flow between them stays in the kernel.
 */
#include "opt/passes.h"
#include "opt/rewrite.h"

struct deferral {
    struct ir_program *program;
    const struct ir_insn **cause; /* for each local: the ASK that keeps it on the host, or NULL */
    struct ir_var **home;         /* for each such local */
    size_t local_count;

    VEC(struct ir_insn) run;      /* the instructions not yet sent; operands are parameters */
    VEC(struct ir_value) carried; /* the kernel's values for those parameters */
};

static const struct ir_insn *cause_of_value(const struct deferral *d, struct ir_value value)
{
    return value.form == IR_LOCAL && value.local < d->local_count ? d->cause[value.local] : NULL;
}

static const struct ir_insn *cause_of(const struct deferral *d, const struct ir_insn *insn)
{
    const struct ir_insn *cause = insn->op == IR_ASK ? insn : cause_of_value(d, insn->dst);
    const struct ir_value *operand;
    ir_each_use(operand, insn)
        cause = cause ? cause : cause_of_value(d, *operand);
    return cause;
}

static bool spread(struct deferral *d, const struct ir_function *function)
{
    bool any = false;
    for (bool changed = true; changed;) {
        changed = false;
        vec_each(insn, &function->insns) {
            const struct ir_insn *cause = cause_of(d, insn);
            if (cause && insn->dst.form == IR_LOCAL && !d->cause[insn->dst.local]) {
                d->cause[insn->dst.local] = cause;
                any = changed = true;
            }
        }
    }
    return any;
}

/* An instruction that sets a local of the host from the kernel's own values just hands them over.
 */
static bool only_hands_over(const struct deferral *d, const struct ir_insn *insn)
{
    struct ir_insn operands = *insn;
    operands.dst = IR_NO_VALUE;
    return !cause_of(d, &operands) && !ir_op_is(insn->op, IR_UPDATES);
}

static bool has_kernel_form(const struct ir_insn *cause)
{
    return cause->action->in_kernel;
}

static bool can_defer(const struct deferral *d, const struct ir_insn *insn,
                      const struct ir_insn *cause)
{
    if (insn->dst.form == IR_LOCAL && only_hands_over(d, insn))
        return true;
    if (!insn->var)
        return insn->op == IR_EMIT || ir_op_is(insn->op, IR_PURE);
    /* An update that stays in the kernel is summed up there, where a record is not. */
    return insn->var->scope == IR_GLOBAL && !has_kernel_form(cause) &&
           !ir_op_is(insn->op, IR_READS_VAR);
}

/* Returns 1 if it has turned an ASK into a call of its kernel form. */
static int check(const struct deferral *d, struct ir_function *function, struct error *error)
{
    VEC(size_t) to_call = {0};
    vec_each(insn, &function->insns) {
        const struct ir_insn *cause = cause_of(d, insn);
        if (!cause || can_defer(d, insn, cause))
            continue;
        if (has_kernel_form(cause)) {
            vec_push(NULL, &to_call, cause - function->insns.items);
        } else {
            error_at(error, insn->span, NULL,
                     "this probe fires in the kernel, where the result of %s is not known",
                     cause->action->name);
            error_hint(error,
                       "it can be printed or stored here, and tested in a timer or at the end");
        }
    }
    vec_each(position, &to_call) {
        struct ir_insn *ask = &function->insns.items[*position];
        if (ask->op == IR_ASK) {
            ask->op = IR_CALL;
            ask->function = ask->action->in_kernel;
        }
    }
    int status = error->set ? -1 : to_call.count > 0;
    vec_free(&to_call);
    return status;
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

/* Adds a pending instruction to the host's function. Its locals are still the kernel's. */
static void add_on_host(struct deferral *d, struct ir_builder *host,
                        const struct ir_function *kernel, struct ir_insn insn, uint32_t *next_param)
{
    struct ir_value *operand;
    ir_each_use(operand, &insn) {
        if (cause_of_value(d, *operand))
            *operand = ir_get(host, home_of(d, kernel, *operand), NULL);
        else if (operand->form == IR_LOCAL)
            *operand = ir_param((*next_param)++);
    }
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
    vec_each(insn, &d->run)
        add_on_host(d, &host, b->function, *insn, &next_param);
    ir_return(&host, IR_NO_VALUE);
    ir_emit(b, action, d->carried.items, d->carried.count);
    d->run.count = d->carried.count = 0;
}

static void add_to_run(struct deferral *d, struct ir_builder *b, const struct ir_insn *insn)
{
    const struct ir_value *operand;
    ir_each_use(operand, insn) {
        if (operand->form == IR_LOCAL && !cause_of_value(d, *operand)) {
            struct ir_value as_it_is_now = ir_copy_of(b, *operand);
            vec_push(NULL, &d->carried, as_it_is_now);
        }
    }
    vec_push(NULL, &d->run, *insn);
}

static bool defer(struct ir_builder *b, struct ir_insn *insn, void *data)
{
    struct deferral *d = data;
    bool deferred = cause_of(d, insn);
    if (deferred && !only_hands_over(d, insn)) {
        add_to_run(d, b, insn);
        return true;
    }
    if (insn->target || insn->op == IR_EMIT || ir_op_is(insn->op, IR_ENDS))
        send_run(d, b);
    if (deferred) {
        struct ir_value value = ir_compute(b, ir_type_of(b->function, insn->dst), *insn);
        add_to_run(d, b, &(struct ir_insn){IR_MOVE, .dst = insn->dst, .a = value});
    }
    return deferred;
}

int defer_host_work(struct plan *plan, struct ir_function *function, struct error *error)
{
    size_t count = function->locals.count;
    struct deferral d = {plan->program, xcalloc(count, sizeof(void *)),
                         xcalloc(count, sizeof(void *)), .local_count = count};
    bool any = spread(&d, function);
    int status = any ? check(&d, function, error) : 0;
    if (any && status == 0) {
        rewrite_function(plan->program, function, defer, &d);
        simplify(function);
    }
    free(d.cause);
    free(d.home);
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
    add_to_run(&d, b, insn);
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
