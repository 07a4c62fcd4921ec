/*
 * Control flow and integers. Frames are on a stack of the evaluator's own, which moves as it grows,
 * so a script's recursion is none of C's.
 */
#include "agg/sort.h"
#include "eval/machine.h"

enum {
    FLUSH_BYTES = 64 * 1024
};

struct eval *eval_new(struct host *host)
{
    struct eval *eval = xcalloc(1, sizeof(*eval));
    eval->host = host;
    vec_each(var, &host->program->vars)
        if ((*var)->scope == IR_FIRING)
            vec_push(&eval->arena, &eval->firing_tables, agg_table_of(host->store, *var));
    return eval;
}

void eval_free(struct eval *eval)
{
    if (!eval)
        return;
    free(eval->stack);
    arena_free(&eval->arena);
    free(eval);
}

static const struct plan *plan_of(struct eval *eval, const struct ir_function *function)
{
    while (eval->plans.count <= function->id)
        vec_push(&eval->arena, &eval->plans, NULL);
    const struct plan *plan = eval->plans.items[function->id];
    if (plan)
        return plan;
    plan = eval->plans.items[function->id] = plan_new(&eval->arena, eval->host->store, function);
    while (eval->args.count < plan->most_args)
        vec_push(&eval->arena, &eval->args, (struct datum){0});
    return plan;
}

/* The frame of the running function, or of one that many calls further out. */
static int64_t *frame_at(const struct eval *eval, size_t outward)
{
    return eval->stack + eval->activations.items[eval->activations.count - 1 - outward].frame;
}

static void enter(struct eval *eval, const struct plan *plan, const struct step *call)
{
    size_t frame = 0;
    if (call)
        frame = vec_last(&eval->activations).frame + vec_last(&eval->activations).plan->frame_words;
    if (eval->stack_words < frame + plan->frame_words) {
        eval->stack_words = 2 * (frame + plan->frame_words);
        eval->stack = xrealloc(eval->stack, eval->stack_words, sizeof(*eval->stack));
    }
    memset(eval->stack + frame, 0, plan->zeroed_words * sizeof(*eval->stack));
    vec_push(&eval->arena, &eval->activations,
             (struct activation){plan, frame, eval->cursors.count, call});
    for (uint32_t i = 0; i < plan->cursor_count; i++)
        vec_push(&eval->arena, &eval->cursors, (struct cursor){0});
}

/* Returns the CALL that the function came from, or NULL for the outermost. */
static const struct step *leave(struct eval *eval)
{
    const struct activation *activation = &eval->activations.items[--eval->activations.count];
    while (eval->cursors.count > activation->cursors)
        cursor_close(&eval->cursors.items[--eval->cursors.count]);
    return activation->call;
}

static bool is_interrupted(const struct eval *eval)
{
    return eval->host->interrupted && *eval->host->interrupted;
}

/* Here and below, a step that is NULL ends the run. */
static const struct step *jump_if(const struct eval *eval, bool jumps, const struct step *step)
{
    if (!jumps)
        return step + 1;
    if (eval->host->gives_up)
        return NULL;
    if (!step->target)
        return step + 1;
    return step->target <= step && is_interrupted(eval) ? NULL : step->target;
}

static const struct step *call(struct eval *eval, const struct step *step)
{
    const struct ir_function *function = step->callee;
    if (is_interrupted(eval))
        return NULL;
    if (eval->activations.count > EVAL_MAX_DEPTH) {
        error_at(&eval->host->error, step->insn->span, NULL,
                 "calls are nested more than %d deep, in %s", EVAL_MAX_DEPTH, function->name);
        eval->failed = true;
        return NULL;
    }
    const struct plan *plan = plan_of(eval, function);
    enter(eval, plan, step);
    for (uint32_t i = 0; i < function->param_count; i++)
        eval_put(eval, frame_at(eval, 0), &plan->locals[i],
                 operand_datum(frame_at(eval, 1), &step->args[i]));
    return plan->steps;
}

static const struct step *return_from(struct eval *eval, int64_t *frame, const struct step *step)
{
    const struct step *call = leave(eval);
    if (!call)
        return NULL;
    if (step->op == IR_RETURN) {
        struct ir_type type = call->callee->result;
        struct datum result = operand_datum(frame, &step->a);
        if (type.kind == IR_STRING)
            result = eval_fit(eval, result, type.size);
        eval_put(eval, frame_at(eval, 0), &call->dst, result);
    }
    return jump_if(eval, step->op == IR_FAIL, call);
}

static int run_action(struct eval *eval, int64_t *frame, const struct step *step,
                      struct datum *result)
{
    for (uint32_t i = 0; i < step->insn->arg_count; i++)
        eval->args.items[i] = operand_datum(frame, &step->args[i]);
    return step->insn->action->run(step->insn->action, eval->host, eval->args.items, result);
}

static const struct step *emit(struct eval *eval, int64_t *frame, const struct step *step)
{
    struct host *host = eval->host;
    eval->failed = run_action(eval, frame, step, NULL) < 0;
    if (host->after_action)
        host->after_action(host);
    if (host->out.length >= FLUSH_BYTES && host->flush)
        host->flush(host);
    return eval->failed ? NULL : step + 1;
}

static bool ask(struct eval *eval, int64_t *frame, const struct step *step)
{
    struct datum result = {0};
    bool failed = run_action(eval, frame, step, &result) < 0;
    eval_put(eval, frame, &step->dst, failed ? (struct datum){0} : result);
    return failed;
}

static bool stop(struct eval *eval, int64_t *frame, const struct step *step)
{
    struct host *host = eval->host;
    if (!host->stopped || host->ending)
        host->status = operand_number(frame, &step->a);
    host->stopped = true;
    return false;
}

static inline bool holds(int64_t *frame, const struct step *step)
{
    int64_t a = operand_number(frame, &step->a);
    int64_t b = operand_number(frame, &step->b);
    if (step->a.kind != IR_INT) {
        a = agg_compare(IR_STRING_OF(0), operand_datum(frame, &step->a),
                        operand_datum(frame, &step->b));
        b = 0;
    } else if (step->is_unsigned) {
        a ^= INT64_MIN;
        b ^= INT64_MIN;
    }
    return step->outcomes >> (1 + (a > b) - (a < b)) & 1;
}

/* The host runs in no traced process, so it can neither write to one nor interrupt it. */
static bool cannot_touch(struct eval *eval, int64_t *frame, const struct step *step)
{
    if (step->insn->op == IR_SIGNAL)
        eval_put(eval, frame, &step->dst, (struct datum){0});
    return step->insn->op == IR_WRITE;
}

static step_runner *const RUNNERS[] = {
    [IR_STOP] = stop,
    [IR_PICK] = eval_pick,
    [IR_JOIN] = eval_join,
    [IR_SLICE] = eval_slice,
    [IR_LOAD] = eval_load,
    [IR_STORE] = eval_store,
    [IR_COPY] = eval_copy,
    [IR_READ_INTO] = eval_read_into,
    [IR_READ] = eval_read,
    [IR_WRITE] = cannot_touch,
    [IR_SIGNAL] = cannot_touch,
    [IR_OVERRIDE] = cannot_touch,
    [IR_CONTEXT] = eval_context,
    [IR_LOCATE] = eval_locate,
    [IR_GET] = eval_get,
    [IR_HAS] = eval_has,
    [IR_SET] = eval_set,
    [IR_INCREASE] = eval_increase,
    [IR_SAMPLE] = eval_sample,
    [IR_DELETE] = eval_delete,
    [IR_EXTRACT] = eval_extract,
    [IR_WALK] = eval_walk,
    [IR_NEXT] = eval_next,
    [IR_KEY] = eval_key,
    [IR_ASK] = ask,
};

/* Carries out a step that stays in its frame, and returns the next. */
static inline const struct step *advance(struct eval *eval, int64_t *frame, const struct step *step)
{
    int64_t a = operand_number(frame, &step->a);
    int64_t b = operand_number(frame, &step->b);
    int64_t *dst = &frame[step->dst.word];
    switch (step->op) {
    case IR_JUMP:
        return jump_if(eval, true, step);
    case IR_BRANCH:
        return jump_if(eval, holds(frame, step), step);
    case IR_EMIT:
        return emit(eval, frame, step);
    case IR_MOVE:
        eval_put(eval, frame, &step->dst, operand_datum(frame, &step->a));
        break;
    case IR_TEST:
        *dst = holds(frame, step);
        break;
    case IR_EXTEND:
        *dst = ir_extended(a, step->insn->type.size, step->insn->type.is_signed);
        break;
    case IR_ADD:
        *dst = (int64_t)((uint64_t)a + b);
        break;
    case IR_LENGTH:
        *dst = a;
        break;
    case IR_LOSE:
        eval->host->losses[step->insn->number]++;
        break;
    default:
        if (!ir_is_arithmetic(step->op))
            return jump_if(eval, RUNNERS[step->op](eval, frame, step), step);
        *dst = ir_arithmetic(step->op, a, b);
    }
    return step + 1;
}

static void run_from(struct eval *eval, const struct step *step)
{
    while (step) {
        int64_t *frame = frame_at(eval, 0);
        while (step->op != IR_CALL && step->op != IR_RETURN && step->op != IR_FAIL)
            if (!(step = advance(eval, frame, step)))
                return;
        step = step->op == IR_CALL ? call(eval, step) : return_from(eval, frame, step);
    }
}

int eval_run(struct eval *eval, const struct ir_function *function, const struct datum *args)
{
    /* Their rows are kept, so that a firing allocates nothing for them. */
    vec_each(table, &eval->firing_tables)
        if (agg_first(*table))
            agg_reset(*table, agg_first(*table));
    eval->failed = eval->host->gives_up = false;

    const struct plan *plan = plan_of(eval, function);
    enter(eval, plan, NULL);
    for (uint32_t i = 0; i < function->param_count; i++)
        eval_put(eval, eval->stack, &plan->locals[i], args[i]);
    run_from(eval, plan->steps);
    while (eval->activations.count)
        leave(eval);
    return eval->failed ? -1 : 0;
}
