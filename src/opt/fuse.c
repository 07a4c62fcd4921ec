/* Fuses the clauses of each attach point into one handler, and chooses where that runs. */
#include "opt/passes.h"

#include "ir/build.h"
#include "opt/dispatch.h"
#include "opt/reach.h"
#include "opt/rewrite.h"

typedef VEC(uint32_t) index_list;

struct fuser {
    struct plan *plan;
    struct ir_program *program;
    struct arena scratch;
    uint32_t probe_count;
    index_list *clauses_of;        /* for each probe */
    bool *reads_arguments;         /* for each clause */
    bool *tells_probes_apart;      /* for each clause */
    struct ir_function **fired_by; /* for each derived probe, what a FIRE of it calls */
    struct ir_var *lateness;       /* that of the latest FIRE */
};

static bool is_argument(const struct ir_insn *insn, void *data)
{
    (void)data;
    return insn->op == IR_CONTEXT &&
           (insn->context == IR_CTX_ARG || insn->context == IR_CTX_RESULT);
}

/* A record is labelled with its probe. */
static bool uses_probe(const struct ir_insn *insn, void *data)
{
    (void)data;
    return insn->op == IR_EMIT ? !insn->action->is_fault
                               : insn->op == IR_CONTEXT && insn->context == IR_CTX_PROBE;
}

static bool is_about_event(const struct ir_insn *insn, void *data)
{
    (void)data;
    return insn->op == IR_CONTEXT && ir_context_is(insn->context, IR_OF_EVENT);
}

static bool is_clock(const struct ir_insn *insn)
{
    return insn->op == IR_CONTEXT &&
           (insn->context == IR_CTX_CLOCK || insn->context == IR_CTX_WALL_CLOCK);
}

/* Reporting code: far better off on the host, whatever else the handler reads. */
static bool is_reporting(const struct ir_insn *insn, void *data)
{
    (void)data;
    return insn->op == IR_WALK || insn->op == IR_EXTRACT ||
           (insn->op == IR_ASK && !insn->action->in_kernel);
}

/*
 * A copy of a function that sees a derived probe in place of the real one. The arguments of the
 * FIRE are its first `arg_count` parameters; `copies` holds those of its callees that have been
 * made.
 */
static struct ir_function *as_fired(struct fuser *f, const struct ir_function *original,
                                    const struct ir_insn *fire, uint32_t arg_count,
                                    struct dict *copies)
{
    void **known = dict_place(&f->scratch, copies, &original->id, sizeof(original->id));
    if (*known)
        return *known;
    struct ir_function *copy =
        ir_function_new(f->program, original->name, original->result, NULL, 0);
    *known = copy;
    copy->span = original->span;
    copy->param_count = arg_count + original->param_count;

    struct ir_builder b = {f->program, copy, original->span};
    for (uint32_t i = 0; i < arg_count; i++)
        ir_local(&b, IR_I64);
    struct graft graft = graft_begin(&b, original);
    vec_each(source, &original->insns) {
        struct ir_insn insn = graft_insn(&b, graft, source);
        if (insn.op == IR_CALL)
            insn.function = as_fired(f, insn.function, fire, 0, copies);
        if (insn.op == IR_CONTEXT && insn.context == IR_CTX_PROBE)
            insn_to_move(&insn, ir_const(fire->number));
        else if (insn.op == IR_CONTEXT && insn.context == IR_CTX_ARG)
            insn_to_move(&insn, insn.number < arg_count ? ir_param(insn.number) : ir_const(0));
        ir_add(&b, insn);
        if (is_clock(&insn))
            ir_update(&b, insn.dst, IR_SUB, ir_get(&b, f->lateness, NULL));
    }
    return copy;
}

static struct ir_function *fired_function(struct fuser *f, const struct ir_insn *fire)
{
    struct ir_function **known = &f->fired_by[fire->number];
    if (*known && (*known)->param_count == fire->arg_count)
        return *known;
    struct ir_builder b = {f->program, ir_function_new(f->program, "fire", IR_NO_TYPE, NULL, 0),
                           fire->span};
    struct ir_value *args = arena_array(&f->scratch, struct ir_value, fire->arg_count);
    for (uint32_t i = 0; i < fire->arg_count; i++)
        args[i] = ir_local(&b, IR_I64);
    b.function->param_count = fire->arg_count;

    struct dict copies = {0};
    const index_list *clauses = &f->clauses_of[fire->number];
    for (size_t i = 0; i < clauses->count; i++) {
        const struct ir_function *clause = f->program->clauses.items[clauses->items[i]].function;
        dispatch_call(&b, as_fired(f, clause, fire, fire->arg_count, &copies), args,
                      i + 1 < clauses->count);
    }
    ir_return(&b, IR_NO_VALUE);
    return *known = b.function;
}

static bool turn_fire_into_call(struct ir_builder *b, struct ir_insn *insn, void *data)
{
    struct fuser *f = data;
    if (insn->op != IR_FIRE)
        return false;
    if (!f->lateness)
        f->lateness = ir_var_new(
            f->program, (struct ir_var){.name = "lateness", .scope = IR_FIRING, .type = IR_I64});
    ir_set(b, f->lateness, NULL, insn->a);
    ir_call(b, fired_function(f, insn), insn->args, 0);
    return true;
}

/* The copies that this makes may fire in their turn, and are reached as the list grows. */
static void turn_fires_into_calls(struct fuser *f)
{
    for (size_t i = 0; i < f->program->functions.count; i++) {
        struct ir_function *function = f->program->functions.items[i];
        bool fires = false;
        vec_each(insn, &function->insns)
            fires |= insn->op == IR_FIRE;
        if (fires)
            rewrite_function(f->program, function, turn_fire_into_call, f);
    }
}

/*
 * The kernel skips a program that interrupts itself, so tracepoints have one each. But twins have
 * the same arguments and never interrupt one another, and the verifier need see theirs only once.
 * Returns the first of them, or NULL if the probe has none or its clauses tell them apart.
 */
static const char *eldest_twin(const struct fuser *f, const struct probe *probe)
{
    static const char *const TWINS[][2] = {
        {"block_getrq", "block_getrq"},          {"block_bio_backmerge", "block_getrq"},
        {"block_bio_frontmerge", "block_getrq"}, {"sched_wakeup", "sched_wakeup"},
        {"sched_wakeup_new", "sched_wakeup"},
    };
    if (probe->hook != HOOK_TRACEPOINT || f->plan->is_replay)
        return NULL;
    vec_each(clause, &f->clauses_of[probe->id])
        if (f->tells_probes_apart[*clause])
            return NULL;
    for (size_t i = 0; i < COUNT_OF(TWINS); i++)
        if (strcmp(probe->symbol, TWINS[i][0]) == 0)
            return TWINS[i][1];
    return NULL;
}

/* What probes must have in common to share a program. */
static void add_sharing_key(struct fuser *f, const struct probe *probe, struct strbuf *key)
{
    strbuf_add(key, &probe->hook, sizeof(probe->hook));
    bool is_syscall = probe->hook == HOOK_SYSCALL_ENTRY || probe->hook == HOOK_SYSCALL_RETURN;
    if (is_syscall && !f->plan->is_replay)
        return;
    const char *twin = eldest_twin(f, probe);
    if (twin) {
        strbuf_puts(key, twin);
    } else if (!is_syscall && !hook_has_cookie(probe->hook)) {
        strbuf_add(key, &probe->id, sizeof(probe->id));
        return;
    }
    bool reads_arguments = false;
    strbuf_add(key, &f->clauses_of[probe->id].count, sizeof(size_t));
    vec_each(clause, &f->clauses_of[probe->id]) {
        strbuf_add(key, clause, sizeof(*clause));
        reads_arguments |= f->reads_arguments[*clause];
    }
    if (!reads_arguments || hook_is_user(probe->hook) || f->plan->is_replay)
        return;
    const struct probe_signature *signature = catalogue_signature(f->plan->catalogue, probe);
    for (uint32_t i = 0; i < signature->arg_count; i++)
        strbuf_add(key, &signature->args[i].location, sizeof(struct probe_location));
    strbuf_add(key, &signature->result.location, sizeof(struct probe_location));
}

/* Makes a handler for each attach point, in the order in which the script first names them. */
static void group_probes(struct fuser *f)
{
    struct arena *arena = f->program->arena;
    bool *grouped = arena_array(&f->scratch, bool, f->probe_count + 1);
    struct dict groups = {0};
    struct strbuf key = {0};
    vec_each(clause, &f->program->clauses) {
        for (uint32_t i = 0; i < clause->probe_count; i++) {
            const struct probe *probe = catalogue_probe(f->plan->catalogue, clause->probes[i]);
            if (grouped[probe->id] || probe->hook == HOOK_NEVER ||
                (probe->hook == HOOK_DERIVED && !probe->is_recorded))
                continue;
            grouped[probe->id] = true;
            key.length = 0;
            add_sharing_key(f, probe, &key);
            size_t **index = (size_t **)dict_place(&f->scratch, &groups, key.data, key.length);
            if (!*index) {
                *index = arena_copy(&f->scratch, &f->plan->handlers.count, sizeof(size_t));
                vec_push(
                    arena, &f->plan->handlers,
                    (struct handler){.hook = probe->hook, .is_of_twins = eldest_twin(f, probe)});
            }
            vec_push(arena, &f->plan->handlers.items[**index].probes, probe);
        }
    }
    strbuf_free(&key);
}

static member_list members_of(const struct fuser *f, const struct handler *handler)
{
    uint32_t *named = xcalloc(f->program->clauses.count, sizeof(uint32_t));
    member_list members = {0};
    vec_each(probe, &handler->probes)
        vec_each(clause, &f->clauses_of[(*probe)->id])
            named[*clause]++;
    for (size_t i = 0; i < f->program->clauses.count; i++)
        if (named[i])
            vec_push(NULL, &members, (struct member){&f->program->clauses.items[i], named[i]});
    free(named);
    return members;
}

static void build_handler(struct fuser *f, struct handler *handler)
{
    member_list members = members_of(f, handler);
    handler->function =
        ir_function_new(f->program, handler->probes.items[0]->name, IR_NO_TYPE, NULL, 0);
    vec_each(member, &members)
        handler->function->span = member->clause->function->span;
    struct ir_builder b = {f->program, handler->function, handler->function->span};
    dispatch_clauses(&b, handler, &members, f->probe_count + 1);
    ir_return(&b, IR_NO_VALUE);
    vec_free(&members);
}

static bool belongs_in_kernel(const struct fuser *f, const struct handler *handler)
{
    if (handler->hook == HOOK_TICK)
        return !handler->probes.items[0]->trigger &&
               reach_any(f->program, handler->function, is_about_event, NULL) &&
               !reach_any(f->program, handler->function, is_reporting, NULL);
    return handler->hook != HOOK_BEGIN && handler->hook != HOOK_END;
}

void fuse_clauses(struct plan *plan)
{
    struct ir_program *program = plan->program;
    struct fuser f = {plan, program, .probe_count = catalogue_count(plan->catalogue)};
    f.clauses_of = arena_array(&f.scratch, index_list, f.probe_count + 1);
    f.fired_by = arena_array(&f.scratch, struct ir_function *, f.probe_count + 1);
    f.reads_arguments = arena_array(&f.scratch, bool, program->clauses.count);
    f.tells_probes_apart = arena_array(&f.scratch, bool, program->clauses.count);
    for (uint32_t i = 0; i < program->clauses.count; i++) {
        const struct ir_clause *clause = &program->clauses.items[i];
        f.reads_arguments[i] = reach_any(program, clause->function, is_argument, NULL);
        f.tells_probes_apart[i] = reach_any(program, clause->function, uses_probe, NULL);
        for (uint32_t j = 0; j < clause->probe_count; j++)
            vec_push(&f.scratch, &f.clauses_of[clause->probes[j]], i);
    }
    turn_fires_into_calls(&f);
    group_probes(&f);
    vec_each(handler, &plan->handlers) {
        build_handler(&f, handler);
        handler->in_kernel = belongs_in_kernel(&f, handler);
    }
    vec_each(clause, &program->clauses)
        if (!clause->probe_count)
            vec_push(program->arena, &plan->handlers,
                     (struct handler){.function = clause->function,
                                      .service = clause->function,
                                      .in_kernel = true});
    arena_free(&f.scratch);
}
