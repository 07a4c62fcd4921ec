#include "opt/dispatch.h"

#include "opt/reach.h"
#include "opt/sets.h"

struct group {
    member_list members;
    uint32_t probe_count;
};

/* A run of clauses, none of which is for all the handler's probes. */
struct run {
    struct ir_builder *b;
    uint32_t id_limit;
    bool more; /* other clauses follow it */
    struct arena scratch;
    uint32_t *kin; /* for each probe: a tree of each group's; 0 if it is not the handler's */
    VEC(struct group) groups; /* the first is of the probes that no clause names */
    struct ir_value group;    /* of the probe that fired */
    ir_label done;
};

static bool is_stop(const struct ir_insn *insn, void *data)
{
    (void)data;
    return insn->op == IR_STOP;
}

void dispatch_call(struct ir_builder *b, struct ir_function *clause, const struct ir_value *args,
                   bool more)
{
    ir_label failed = ir_label_new(b);
    ir_call(b, clause, args, failed);
    ir_place(b, failed);
    if (more && reach_any(b->program, clause, is_stop, NULL)) {
        ir_label running = ir_if(b, ir_context(b, IR_CTX_STOPPED, 0), IR_NE, ir_const(0));
        ir_return(b, IR_NO_VALUE);
        ir_place(b, running);
    }
}

/* Makes the clause's probes kin, and returns their root. */
static uint32_t unite(struct run *r, const struct ir_clause *clause)
{
    uint32_t root = 0;
    for (uint32_t i = 0; i < clause->probe_count; i++) {
        uint32_t other = leader_of(r->kin, clause->probes[i]);
        if (other)
            root = r->kin[other] = root ? root : other;
    }
    return root;
}

/* Returns the number of each probe's group. */
static struct datum *form_groups(struct run *r, const struct handler *handler,
                                 const struct member *members, size_t count)
{
    struct datum *numbers = arena_array(r->b->program->arena, struct datum, r->id_limit);
    r->kin = arena_array(&r->scratch, uint32_t, r->id_limit);
    vec_each(probe, &handler->probes)
        r->kin[(*probe)->id] = (*probe)->id;
    for (size_t i = 0; i < count; i++)
        unite(r, members[i].clause);
    vec_push(&r->scratch, &r->groups, (struct group){0});
    for (size_t i = 0; i < count; i++) {
        int64_t *number = &numbers[unite(r, members[i].clause)].number;
        if (!*number) {
            *number = (int64_t)r->groups.count;
            vec_push(&r->scratch, &r->groups, (struct group){0});
        }
        vec_push(&r->scratch, &r->groups.items[*number].members, members[i]);
    }
    vec_each(probe, &handler->probes) {
        numbers[(*probe)->id] = numbers[leader_of(r->kin, (*probe)->id)];
        r->groups.items[numbers[(*probe)->id].number].probe_count++;
    }
    return numbers;
}

static struct ir_value pick_by_probe(const struct run *r, struct ir_type type,
                                     const struct datum *items)
{
    struct ir_table *table = arena_new(r->b->program->arena, struct ir_table);
    *table = (struct ir_table){type, r->id_limit, .items = items};
    return ir_pick(r->b, table, ir_context(r->b, IR_CTX_PROBE, 0));
}

/* Jumps to `skip` unless the probe that fired is one of the clause's. */
static void guard(const struct run *r, const struct ir_clause *clause, ir_label skip)
{
    struct ir_builder *b = r->b;
    if (clause->probe_count == 1) {
        ir_branch(b, ir_context(b, IR_CTX_PROBE, 0), IR_NE, ir_const(clause->probes[0]), skip);
        return;
    }
    struct datum *is_named = arena_array(b->program->arena, struct datum, r->id_limit);
    for (uint32_t i = 0; i < clause->probe_count; i++)
        is_named[clause->probes[i]].number = 1;
    ir_branch(b, pick_by_probe(r, IR_U8, is_named), IR_EQ, ir_const(0), skip);
}

static void call_group(const struct run *r, const struct group *group)
{
    vec_each(member, &group->members) {
        ir_label skip = ir_label_new(r->b);
        if (member->probe_count < group->probe_count)
            guard(r, member->clause, skip);
        dispatch_call(r->b, member->clause->function, NULL,
                      r->more || member != &vec_last(&group->members));
        ir_place(r->b, skip);
    }
    ir_jump(r->b, r->done);
}

static void search(const struct run *r, uint32_t first, uint32_t last)
{
    if (first == last) {
        call_group(r, &r->groups.items[first]);
        return;
    }
    uint32_t middle = (first + last) / 2;
    ir_label above = ir_if(r->b, r->group, IR_ULE, ir_const(middle));
    search(r, first, middle);
    ir_place(r->b, above);
    search(r, middle + 1, last);
}

static void dispatch_run(struct run r, const struct handler *handler, const struct member *members,
                         size_t count)
{
    const struct datum *numbers = form_groups(&r, handler, members, count);
    r.group = pick_by_probe(&r, IR_I64, numbers);
    r.done = ir_label_new(r.b);
    search(&r, r.groups.items[0].probe_count ? 0 : 1, r.groups.count - 1);
    ir_place(r.b, r.done);
    arena_free(&r.scratch);
}

void dispatch_clauses(struct ir_builder *b, const struct handler *handler,
                      const member_list *members, uint32_t id_limit)
{
    for (size_t i = 0, end; i < members->count; i = end) {
        end = i;
        while (end < members->count && members->items[end].probe_count < handler->probes.count)
            end++;
        if (end > i)
            dispatch_run((struct run){b, id_limit, .more = end < members->count}, handler,
                         members->items + i, end - i);
        else
            dispatch_call(b, members->items[i].clause->function, NULL,
                          ++end < members->count && handler->hook != HOOK_END);
    }
}
