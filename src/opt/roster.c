/*
 * A kernel hash map can only be asked about one whole key. So an array that a kernel handler walks,
 * matches with wildcards, or wraps gets a roster: its keys in a ring, in order of insertion.
 *
 *     number[keys]  the element's number, from 1, never used again
 *     node[number]  { previous, next, key... }; node[0] is the ring's head
 *
 * Those operations then become loops over the ring, under the array's lock. A sorted walk needs no
 * copy of the array: each step looks through the ring for the least element after the last one.
 */
#include "opt/passes.h"
#include "opt/rewrite.h"

enum {
    NODE_PREVIOUS = 0,
    NODE_NEXT = 8,
    NODE_KEYS = 16
};

struct roster {
    struct ir_var *var, *number, *node, *last_number, *count;
};

/* What the WALK of a cursor has set up. The cursor holds the number of its element. */
struct walk {
    struct ir_order order;
    struct ir_value *pattern;
    struct ir_value rank; /* what that element sorts by */
};

struct rewriter {
    struct roster *rosters; /* for each variable that there was at the start */
    size_t var_count;
    struct walk *walks; /* for each local */
};

static uint32_t key_offset(const struct ir_var *var, uint32_t index)
{
    uint32_t offset = NODE_KEYS;
    for (uint32_t i = 0; i < index; i++)
        offset += var->keys[i].kind == IR_INT ? 8 : align_up(var->keys[i].size, 8);
    return offset;
}

static struct ir_value key_in(struct ir_builder *b, const struct ir_var *var, struct ir_value node,
                              uint32_t index)
{
    struct ir_value key = ir_local(b, var->keys[index]);
    unpack_value(b, key, node, ir_const(key_offset(var, index)));
    return key;
}

/* Cuts a string as it would be cut on its way into the array. */
static struct ir_value as_key(struct ir_builder *b, const struct ir_var *var, uint32_t index,
                              struct ir_value value)
{
    return ir_compute(b, var->keys[index], (struct ir_insn){IR_MOVE, .a = value});
}

static struct ir_value *pattern_of(struct ir_builder *b, const struct ir_insn *insn)
{
    struct ir_value *pattern = arena_array(b->program->arena, struct ir_value, insn->arg_count);
    for (uint32_t i = 0; i < insn->arg_count; i++)
        if (insn->args[i].form != IR_NONE)
            pattern[i] = as_key(b, insn->var, i, insn->args[i]);
    return pattern;
}

static struct ir_value *keys_in(struct ir_builder *b, const struct ir_var *var,
                                struct ir_value node)
{
    struct ir_value *keys = arena_array(b->program->arena, struct ir_value, var->key_count);
    for (uint32_t i = 0; i < var->key_count; i++)
        keys[i] = key_in(b, var, node, i);
    return keys;
}

static struct ir_value link_of(struct ir_builder *b, struct ir_value node, int which)
{
    return ir_load(b, IR_I64, node, ir_const(which));
}

static void set_link(struct ir_builder *b, const struct roster *r, struct ir_value number,
                     int which, struct ir_value to)
{
    struct ir_value node = ir_get(b, r->node, &number);
    ir_store(b, IR_I64, node, ir_const(which), to);
    ir_set(b, r->node, &number, node);
}

static void add_to(struct ir_builder *b, struct ir_var *counter, int64_t amount)
{
    ir_add(b, (struct ir_insn){IR_INCREASE, .var = counter, .a = ir_const(amount)});
}

static void enrol(struct ir_builder *b, const struct roster *r, const struct ir_value *keys)
{
    struct ir_value head = ir_const(0);
    add_to(b, r->last_number, 1);
    add_to(b, r->count, 1);
    struct ir_value number = ir_get(b, r->last_number, NULL);
    struct ir_value last = link_of(b, ir_get(b, r->node, &head), NODE_PREVIOUS);
    struct ir_value node = ir_local(b, r->node->type);
    ir_move(b, node, ir_const(0));
    ir_store(b, IR_I64, node, ir_const(NODE_PREVIOUS), last);
    for (uint32_t i = 0; i < r->var->key_count; i++)
        pack_value(b, node, ir_const(key_offset(r->var, i)), as_key(b, r->var, i, keys[i]));
    ir_set(b, r->node, &number, node);
    ir_set(b, r->number, keys, number);
    set_link(b, r, last, NODE_NEXT, number);
    set_link(b, r, head, NODE_PREVIOUS, number);
}

static void strike_off(struct ir_builder *b, const struct roster *r, const struct ir_value *keys)
{
    struct ir_value number = ir_get(b, r->number, keys);
    ir_label absent = ir_if(b, number, IR_NE, ir_const(0));
    struct ir_value node = ir_get(b, r->node, &number);
    struct ir_value previous = link_of(b, node, NODE_PREVIOUS);
    struct ir_value next = link_of(b, node, NODE_NEXT);
    set_link(b, r, previous, NODE_NEXT, next);
    set_link(b, r, next, NODE_PREVIOUS, previous);
    add_to(b, r->count, -1);
    ir_add(b, ir_on_element(IR_DELETE, r->node, &number));
    ir_add(b, ir_on_element(IR_DELETE, r->number, keys));
    ir_add(b, ir_on_element(IR_DELETE, r->var, keys));
    ir_place(b, absent);
}

/* A loop over the elements that match. Its body may remove the one that it is at. */
struct visit {
    struct ir_value number, *keys;
    ir_label next, end;
};

static struct visit visit_after(struct ir_builder *b, const struct roster *r, struct ir_value after,
                                const struct ir_value *pattern, uint32_t pattern_count)
{
    struct visit visit = {ir_local(b, IR_I64), NULL, ir_label_new(b), ir_label_new(b)};
    struct ir_value coming = link_of(b, ir_get(b, r->node, &after), NODE_NEXT);
    ir_place(b, visit.next);
    ir_move(b, visit.number, coming);
    ir_branch(b, visit.number, IR_EQ, ir_const(0), visit.end);
    struct ir_value node = ir_get(b, r->node, &visit.number);
    ir_move(b, coming, link_of(b, node, NODE_NEXT));
    visit.keys = keys_in(b, r->var, node);
    for (uint32_t i = 0; i < pattern_count; i++)
        if (pattern[i].form != IR_NONE)
            ir_branch(b, visit.keys[i], IR_NE, pattern[i], visit.next);
    return visit;
}

static void end_visit(struct ir_builder *b, struct visit visit)
{
    ir_jump(b, visit.next);
    ir_place(b, visit.end);
}

static void lower_write(struct ir_builder *b, const struct roster *r, struct ir_insn *insn)
{
    ir_label done = ir_label_new(b);
    struct ir_value number = ir_get(b, r->number, insn->args);
    if (r->var->wraps) {
        ir_label has_room = ir_if(b, number, IR_EQ, ir_const(0));
        if (r->var->zero_deletes && insn->op != IR_SAMPLE) {
            struct ir_value value =
                ir_compute(b, r->var->type, (struct ir_insn){IR_MOVE, .a = insn->a});
            ir_branch(b, value, IR_EQ, zero_of(r->var->type), has_room);
        }
        ir_branch(b, ir_get(b, r->count, NULL), IR_LT, ir_const(r->number->limit), has_room);
        struct visit oldest = visit_after(b, r, ir_const(0), NULL, 0);
        strike_off(b, r, oldest.keys);
        ir_place(b, oldest.end);
        ir_place(b, has_room);
    }
    ir_add(b, *insn);
    struct ir_value there = ir_compute(b, IR_I64, ir_on_element(IR_HAS, r->var, insn->args));
    ir_label gone = ir_if(b, there, IR_NE, ir_const(0));
    ir_branch(b, number, IR_NE, ir_const(0), done);
    enrol(b, r, insn->args);
    ir_jump(b, done);
    ir_place(b, gone);
    if (r->var->zero_deletes)
        strike_off(b, r, insn->args);
    ir_place(b, done);
}

static void lower_wildcard(struct ir_builder *b, const struct roster *r, const struct ir_insn *insn)
{
    struct visit visit = visit_after(b, r, ir_const(0), pattern_of(b, insn), insn->arg_count);
    if (insn->op == IR_DELETE) {
        strike_off(b, r, visit.keys);
        end_visit(b, visit);
    } else {
        ir_place(b, visit.end);
        ir_move(b, insn->dst, ir_test(b, visit.number, IR_NE, ir_const(0)));
    }
}

static struct ir_type rank_type(const struct ir_var *var, struct ir_order order)
{
    if (order.by == IR_BY_KEY)
        return var->keys[order.key];
    return order.by == IR_BY_VALUE && var->type.kind != IR_STATS ? var->type : IR_I64;
}

static struct ir_value rank_of(struct ir_builder *b, struct ir_var *var, struct ir_order order,
                               const struct visit *visit)
{
    if (order.by != IR_BY_VALUE)
        return order.by == IR_BY_KEY ? visit->keys[order.key] : visit->number;
    if (var->type.kind != IR_STATS)
        return ir_get(b, var, visit->keys);
    struct ir_insn extract = ir_on_element(IR_EXTRACT, var, visit->keys);
    extract.part = order.part;
    return ir_compute(b, IR_I64, extract);
}

/* Moves the cursor to the element that sorts next after its own; to 0 if there is none. */
static void step_sorted(struct ir_builder *b, const struct roster *r, const struct walk *walk,
                        struct ir_value cursor)
{
    struct ir_type type = rank_type(r->var, walk->order);
    enum ir_cond before = type.kind == IR_INT && !type.is_signed ? IR_ULT : IR_LT;
    if (walk->order.descending)
        before = before == IR_ULT ? IR_UGT : IR_GT;
    struct ir_value best = ir_copy_of(b, ir_const(0));
    struct ir_value best_rank = ir_local(b, type);
    ir_move(b, best_rank, zero_of(type));

    struct visit visit = visit_after(b, r, ir_const(0), walk->pattern, r->var->key_count);
    struct ir_value rank = rank_of(b, r->var, walk->order, &visit);
    ir_label not_yet_seen = ir_if(b, cursor, IR_NE, ir_const(0));
    ir_branch(b, walk->rank, before, rank, not_yet_seen);
    ir_branch(b, walk->rank, IR_NE, rank, visit.next);
    ir_branch(b, visit.number, IR_LE, cursor, visit.next);
    ir_place(b, not_yet_seen);
    ir_label better = ir_if(b, best, IR_NE, ir_const(0));
    ir_branch(b, rank, ir_cond_negate(before), best_rank, visit.next);
    ir_place(b, better);
    ir_move(b, best, visit.number);
    ir_move(b, best_rank, rank);
    end_visit(b, visit);
    ir_move(b, cursor, best);
    ir_move(b, walk->rank, best_rank);
}

static void lower_walk(struct ir_builder *b, struct walk *walk, const struct ir_insn *insn)
{
    const struct ir_var *var = insn->var;
    walk->order = insn->order;
    walk->pattern = pattern_of(b, insn);
    walk->rank = ir_local(b, rank_type(var, insn->order));
    ir_move(b, walk->rank, zero_of(rank_type(var, insn->order)));
    ir_move(b, insn->dst, ir_const(0));
}

static void lower_next(struct ir_builder *b, const struct roster *r, const struct walk *walk,
                       const struct ir_insn *insn)
{
    if (walk->order.by == IR_BY_INSERTION && !walk->order.descending) {
        struct visit visit = visit_after(b, r, insn->a, walk->pattern, r->var->key_count);
        ir_place(b, visit.end);
        ir_move(b, insn->a, visit.number);
    } else {
        step_sorted(b, r, walk, insn->a);
    }
    ir_branch(b, insn->a, IR_EQ, ir_const(0), insn->target);
}

static bool lower(struct ir_builder *b, struct ir_insn *insn, void *data)
{
    struct rewriter *w = data;
    const struct roster *r =
        insn->var && insn->var->id < w->var_count ? &w->rosters[insn->var->id] : NULL;
    if (!r || !r->var || insn->op == IR_GET || insn->op == IR_EXTRACT)
        return false;
    if (insn->op == IR_WALK)
        lower_walk(b, &w->walks[insn->dst.local], insn);
    else if (insn->op == IR_NEXT)
        lower_next(b, r, &w->walks[insn->a.local], insn);
    else if (insn->op == IR_KEY)
        ir_move(b, insn->dst, key_in(b, r->var, ir_get(b, r->node, &insn->a), insn->number));
    else if (has_wildcard(insn))
        lower_wildcard(b, r, insn);
    else if (insn->op == IR_DELETE)
        strike_off(b, r, insn->args);
    else if (insn->op != IR_HAS)
        lower_write(b, r, insn);
    else
        return false;
    return true;
}

static struct roster make_roster(struct plan *plan, struct ir_var *var)
{
    struct ir_program *program = plan->program;
    uint32_t limit = var->limit ? var->limit : program->default_limit;
    struct ir_var counter = {.scope = var->scope, .type = IR_I64, .home = var->home};
    struct ir_var number = counter;
    struct ir_var node = counter;
    number.keys = var->keys;
    number.key_count = var->key_count;
    number.limit = limit;
    node.type = IR_BYTES_OF(key_offset(var, var->key_count));
    node.keys = &counter.type;
    node.key_count = 1;
    node.limit = limit + 1;

    struct roster roster = {.var = var};
    roster.number = hidden_var(program, var, "number", number);
    roster.node = hidden_var(program, var, "node", node);
    roster.last_number = hidden_var(program, var, "last", counter);
    roster.count = hidden_var(program, var, "count", counter);
    while (plan->uses.count < program->vars.count)
        vec_push(program->arena, &plan->uses, 0);
    for (uint32_t id = roster.number->id; id <= roster.count->id; id++)
        plan->uses.items[id] = USE_READ | USE_STORE | USE_ROSTER;
    plan->uses.items[var->id] |= USE_ROSTER;
    return roster;
}

static bool needs_roster(const struct ir_insn *insn)
{
    const struct ir_var *var = insn->var;
    return var && var->key_count && var->home != IR_HOME_DELTAS &&
           (var->wraps || insn->op == IR_WALK || has_wildcard(insn));
}

void roster_arrays(struct plan *plan)
{
    struct ir_program *program = plan->program;
    struct rewriter w = {xcalloc(program->vars.count, sizeof(struct roster)),
                         .var_count = program->vars.count};
    plan_each_in_kernel(handler, plan)
        vec_each(insn, &handler->function->insns)
            if (needs_roster(insn) && !w.rosters[insn->var->id].var)
                w.rosters[insn->var->id] = make_roster(plan, insn->var);

    plan_each_in_kernel(handler, plan) {
        if (program->vars.count == w.var_count)
            break;
        w.walks = xcalloc(handler->function->locals.count, sizeof(struct walk));
        rewrite_function(program, handler->function, lower, &w);
        initialise_locals(program, handler->function);
        simplify(handler->function);
        free(w.walks);
    }
    free(w.rosters);
}
