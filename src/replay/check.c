/*
 * Holds what each handler needs against what its events give. A stand-in, and a time of day in a
 * trace that has no date, may be compared and subtracted, but never shown.
 */
#include "probe/recorded.h"
#include "replay/replayer.h"
#include "sym/stack.h"

/* What a variable is given, by any handler. */
struct holding {
    const struct object *stand_in;
    bool is_mixed; /* it is also given other things */
};

struct checker {
    struct replay *r;
    struct holding *holdings; /* for each variable */
    struct object no_date;
    const struct binding *binding;
};

/* What the trace makes of a need. */
struct finding {
    bool is_answered;
    const struct object *stand_in;
    bool is_kept; /* it has come through a variable */
    bool is_mixed;
};

const char *probe_text(struct arena *arena, const struct probe *probe)
{
    const char *module =
        probe->sites && strcmp(probe->module, UNKNOWN_MODULE) != 0 ? probe->module : "";
    return arena_printf(arena, "%s:%s:%s:%s", probe->provider, module, probe->function,
                        probe->name);
}

int replay_refuse(const struct replay *r, struct error *error, struct span span, const char *format,
                  ...)
{
    va_list args;
    va_start(args, format);
    error_vat(error, span.source && span.source->is_generated ? (struct span){0} : span, NULL,
              format, args);
    va_end(args);
    return error_hint(error, "%s", r->options.advice);
}

int refuse_probe(const struct replay *r, const struct wanted *wanted, struct error *error)
{
    return replay_refuse(r, error, wanted->routine->handler.function->span,
                         "the trace has no events of %s", probe_text(r->arena, wanted->probe));
}

static struct finding found(const struct answer *answer)
{
    return (struct finding){answer != NULL, .stand_in = answer ? answer->object : NULL};
}

static struct finding find_context(const struct checker *c, const struct ir_insn *insn)
{
    struct replay *r = c->r;
    const supply_list *supplies = c->binding->supplies;
    const struct answer *answer =
        supplies ? supply_find(supplies, insn->context, insn->number) : NULL;
    switch (insn->context) {
    case IR_CTX_TASK:
        return (struct finding){true, .stand_in = task_object(r)};
    case IR_CTX_WALL_CLOCK:
        return (struct finding){true, .stand_in = r->facts->has_date ? NULL : &c->no_date};
    case IR_CTX_CPU:
        return (struct finding){.is_answered = !supplies || !r->next || r->next->cpu != UNKNOWN_ID};
    case IR_CTX_KERNEL_STACK:
    case IR_CTX_USER_STACK:
        return (struct finding){.is_answered =
                                    !supplies || (answer && stack_is_whole(answer, insn->number))};
    default:
        return !supplies || context_is_in_every_event(insn->context) || insn->context == IR_CTX_PPID
                   ? (struct finding){.is_answered = true}
                   : found(answer);
    }
}

static struct finding find(const struct checker *c, const struct need *need)
{
    const struct ir_insn *insn = need->insn;
    if (insn->op == IR_CONTEXT)
        return find_context(c, insn);
    if (insn->op == IR_LOCATE)
        return (struct finding){.is_answered = !c->binding->supplies ||
                                               strcmp(c->r->facts->format, "perf.data") == 0};
    if (insn->op == IR_GET) {
        const struct holding *holding = &c->holdings[insn->var->id];
        return (struct finding){true, holding->stand_in, true, holding->is_mixed};
    }
    struct finding base = need->address.need ? find(c, need->address.need) : (struct finding){0};
    if (!base.stand_in || base.is_mixed || (base.is_kept && !base.stand_in->lasts))
        return (struct finding){0};
    const struct piece *piece = object_piece(base.stand_in, need->address.offset, need->type);
    if (!piece || (need->address.is_indexed && piece->size && !piece->is_first_item))
        return (struct finding){0};
    return found(&piece->answer);
}

/* Returns whether that is news. */
static bool note_store(struct checker *c, const struct need_store *store)
{
    struct holding *holding = &c->holdings[store->var->id], before = *holding;
    struct finding finding = find(c, store->lead.need);
    if (!finding.is_answered || (finding.is_kept && !finding.stand_in))
        return false;
    holding->is_mixed |= finding.is_mixed || !finding.stand_in || store->lead.offset ||
                         store->lead.is_indexed ||
                         (holding->stand_in && holding->stand_in != finding.stand_in);
    holding->stand_in = holding->stand_in ? holding->stand_in : finding.stand_in;
    return holding->stand_in != before.stand_in || holding->is_mixed != before.is_mixed;
}

static void find_holdings(struct checker *c)
{
    for (bool has_news = true; has_news;) {
        has_news = false;
        vec_each(binding, &c->r->bindings) {
            c->binding = binding;
            vec_each(store, &binding->wanted->routine->needs.stores)
                has_news |= note_store(c, store);
        }
    }
}

static bool is_met(const struct checker *c, const struct need *need)
{
    struct finding finding = find(c, need);
    if (!finding.stand_in)
        return finding.is_answered;
    return !(need->uses & NEED_SHOWN) &&
           (!(need->uses & NEED_KEPT) || finding.stand_in->has_identity);
}

static const struct need *first_unmet(const struct checker *c, const struct needs *needs)
{
    vec_each(need, &needs->all)
        if (!is_met(c, *need))
            return *need;
    return NULL;
}

const char *need_text(struct arena *arena, const struct need *need)
{
    if (need_is_read(need))
        return need->type.kind == IR_STRING ? "the string that is read here"
                                            : "the memory that is read here";
    if (need->insn->op == IR_LOCATE)
        return "the mappings that would name this address";
    switch (need->insn->context) {
    case IR_CTX_KERNEL_STACK:
        return "kernel stacks";
    case IR_CTX_USER_STACK:
        return need->insn->number & STACK_WITH_ADDRESSES ? "user stacks with their addresses"
                                                         : "user stacks";
    case IR_CTX_REGISTER:
        return "registers";
    case IR_CTX_ARG:
        return arena_printf(arena, "this argument (arg%u)", need->insn->number);
    default:
        return arena_printf(arena, "the %s", need_name(arena, need));
    }
}

int refuse_need(const struct replay *r, const struct wanted *wanted, const struct need *need,
                const char *what, struct error *error)
{
    return replay_refuse(
        r, error,
        need->insn->span.source ? need->insn->span : wanted->routine->handler.function->span,
        "at %s, the trace does not have %s", probe_text(r->arena, wanted->probe), what);
}

static int explain(const struct checker *c, const struct need *need, struct error *error)
{
    const struct object *stand_in = find(c, need).stand_in;
    return refuse_need(c->r, c->binding->wanted, need,
                       stand_in == &c->no_date
                           ? "the time of day, but only the times between events"
                       : stand_in ? "this address, but only some of what it points to"
                                  : need_text(c->r->arena, need),
                       error);
}

/* What a handler of many probes needs, it may need at only some of them. */
int check_bindings(struct replay *r, struct error *error)
{
    struct checker c = {r, arena_array(r->arena, struct holding, r->plan.program->vars.count),
                        .no_date = {.has_identity = true}};
    find_holdings(&c);
    vec_each(binding, &r->bindings) {
        const struct routine *routine = binding->wanted->routine;
        c.binding = binding;
        const struct need *need = first_unmet(&c, &routine->needs);
        if (need && routine->handler.probes.count > 1) {
            struct needs own = needs_of(
                r->arena, plan_specialise(&r->plan, &routine->handler, binding->wanted->probe));
            need = first_unmet(&c, &own);
        }
        if (need)
            return explain(&c, need, error);
    }
    return 0;
}
