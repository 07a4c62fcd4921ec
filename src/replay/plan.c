/* From a script's program to the handlers that a trace's events fire. */
#include <stdio.h>

#include "opt/gate.h"
#include "opt/passes.h"
#include "probe/recorded.h"
#include "replay/replayer.h"

static const struct ir_loss LOSSES[REPLAY_LOSSES] = {
    [LOST_EVENTS] = {"unrecorded_events", "events were lost when the trace was recorded",
                     "each gap cleared the variables of threads"},
    [LOST_FIRINGS] = {"unanswered_firings",
                      "firings given up: the trace had not told something that they asked", NULL},
    [LOST_RETURNS] = {"unpaired_returns", "returns left out: a gap lay between each and its entry",
                      NULL},
    [LOST_NAMES] = {"unknown_names",
                    "firings saw <unknown> for a name that the trace does not give", NULL},
    [LOST_IDS] = {"unknown_ids", "firings saw -1 for an id that the trace does not give", NULL},
    [LOST_OTHERS] = {"recorder_losses", "values were lost when the trace was recorded",
                     "`sonde dump -e sonde_loss` says which"},
};

void replay_bind(struct replay *r, const struct event_class *class, struct wanted *wanted,
                 struct binding binding)
{
    binding.wanted = wanted;
    wanted->is_bound = true;
    vec_push(r->arena, &r->bindings, binding);
    if (!class)
        return;
    struct listener *listener = listener_of(r, class);
    vec_push(r->arena, &listener->bindings, binding);
    listener->has_late_bindings |= binding.is_after_switch;
}

void replay_claim_probes(struct replay *r, const struct ir_program *program)
{
    for (size_t i = 0; r->manifest && i < program->clauses.count; i++)
        for (uint32_t k = 0; k < program->clauses.items[i].probe_count; k++)
            catalogue_mark_recorded(r->catalogue, program->clauses.items[i].probes[k], true);
}

/* A read of a stand-in never fails, so what a script does about a failure is not needed. */
static void forget_faults(struct ir_function *function)
{
    vec_each(insn, &function->insns)
        if (insn->op == IR_READ || insn->op == IR_READ_INTO)
            insn->target = 0;
    simplify(function);
}

static int refuse_meddling(const struct plan *plan, struct error *error)
{
    vec_each(handler, &plan->handlers)
        vec_each(insn, &handler->flat->insns)
            if (insn_has_effect(insn) && !insn->var && insn->op != IR_EMIT && insn->op != IR_STOP &&
                insn->op != IR_LOSE)
                return error_at(error, insn->span, NULL,
                                "the processes of a trace cannot be signalled or changed");
    return 0;
}

static void add_routine(struct replay *r, const struct handler *handler, uint64_t gate)
{
    struct routine *routine = arena_new(r->arena, struct routine);
    if (!r->manifest)
        forget_faults(handler->flat);
    *routine = (struct routine){*handler, needs_of(r->arena, handler->flat), .gate = gate};
    vec_each(insn, &handler->flat->insns)
        routine->reads_variables |= insn->var && ir_op_is(insn->op, IR_READS_VAR);
    vec_each(need, &routine->needs.all)
        r->names_places |= (*need)->insn->op == IR_LOCATE ||
                           need_is_context(*need, IR_CTX_KERNEL_STACK) ||
                           need_is_context(*need, IR_CTX_USER_STACK);
    vec_each(probe, &handler->probes) {
        struct wanted *wanted = arena_new(r->arena, struct wanted);
        *wanted = (struct wanted){*probe, .routine = routine};
        vec_push(r->arena, &r->wanted, wanted);
        if (!handler->in_kernel && !r->manifest)
            replay_bind(r, NULL, wanted, (struct binding){0});
    }
}

static void pair_calls(struct replay *r)
{
    struct dict entries = {0};
    vec_each(wanted, &r->wanted)
        if ((*wanted)->probe->hook == HOOK_SYSCALL_ENTRY)
            dict_set(r->arena, &entries, (*wanted)->probe->function, *wanted);
    vec_each(wanted, &r->wanted)
        (*wanted)->has_entry = dict_get(&entries, (*wanted)->probe->function);
}

static int bind_ordinary(struct replay *r, struct error *error)
{
    if (syscalls_bind(r, error) < 0)
        return -1;
    tracepoints_bind(r);
    named_bind(r);
    vec_each(wanted, &r->wanted)
        if (!(*wanted)->is_bound)
            return refuse_probe(r, *wanted, error);
    return check_bindings(r, error);
}

typedef VEC(const char *) name_list;

/* The patterns that -Z has let pass, and that were not let pass when the trace was recorded. */
static void find_unmatched(struct replay *r, name_list *names)
{
    const note_list *notes = catalogue_notes(r->catalogue);
    for (size_t i = 1; i < notes->count; i++) {
        const struct note *note = &notes->items[i];
        if (strncmp(note->question, AWAITED, strlen(AWAITED)) == 0 && !note->probe &&
            !note[-1].probe && !catalogue_recall(r->catalogue, note->question))
            vec_push(r->arena, names, note->question + strlen(AWAITED));
    }
}

/* A script may do without some of its probes, but not without all. */
static int tell_missing(struct replay *r, const name_list *names, struct error *error)
{
    struct strbuf list = {0};
    bool has_events = false;
    vec_each(handler, &r->plan.handlers)
        has_events |= handler->in_kernel;
    vec_each(name, names)
        strbuf_printf(&list, "%s%s", list.length ? ", " : "", *name);
    if (names->count && has_events)
        fprintf(stderr, "sonde: the trace has no events of %s\n", strbuf_text(&list));
    else if (names->count)
        replay_refuse(r, error, (struct span){0}, "the trace has no events of %s",
                      strbuf_text(&list));
    strbuf_free(&list);
    return error->set ? -1 : 0;
}

int replay_plan(struct feed *feed, struct plan *plan, struct ir_program *program,
                struct error *error)
{
    struct replay *r = (struct replay *)feed;
    name_list missing = {0};
    find_unmatched(r, &missing);
    if (plan_replay(&r->plan, program, r->catalogue, error) < 0 ||
        refuse_meddling(&r->plan, error) < 0)
        return -1;
    const uint64_t *gates = r->manifest && !r->is_same_script ? gates_of(&r->plan) : NULL;
    for (size_t i = 0; i < r->plan.handlers.count; i++)
        add_routine(r, &r->plan.handlers.items[i], gates ? gates[i] : 0);
    pair_calls(r);
    if (replay_class(r, "sonde_loss"))
        listener_of(r, replay_class(r, "sonde_loss"))->hear = replay_hear_loss;
    r->names_places |= r->manifest != NULL;
    if ((r->manifest ? firings_bind : bind_ordinary)(r, error) < 0 ||
        tell_missing(r, &missing, error) < 0)
        return -1;
    plan_promote_arrays(&r->plan);
    locals_key_by_thread(r);

    r->first_loss = program->losses.count;
    for (size_t i = 0; i < REPLAY_LOSSES; i++)
        vec_push(program->arena, &program->losses, LOSSES[i]);
    *plan = (struct plan){program, .catalogue = r->catalogue};
    vec_each(wanted, &r->wanted) {
        const struct routine *routine = (*wanted)->routine;
        if (!routine->handler.in_kernel && !routine->is_recorded_timer)
            vec_push(program->arena, &plan->handlers, routine->handler);
    }
    return 0;
}
