/* Expressions. The value of a local variable is that local itself, not a copy. */
#include "lang/stap/builtins.h"
#include "lang/stap/lower.h"

static bool assigns(const struct node *node, void *unused)
{
    (void)unused;
    return node->kind == NODE_ASSIGN || node->kind == NODE_POSTFIX;
}

/* Keeps a value safe from what `later` may assign. */
static struct ir_value kept(struct emitter *e, struct ir_value value, const struct node *later)
{
    return value.form == IR_LOCAL && stap_any_node(later, assigns, NULL) ? ir_copy_of(&e->b, value)
                                                                         : value;
}

struct ir_value *stap_lower_children(struct emitter *e, const struct node *node)
{
    size_t count = node->children.count;
    struct ir_value *values = arena_array(e->b.program->arena, struct ir_value, count + 1);
    for (size_t i = 0; i < count; i++) {
        for (size_t k = 0; k < i && stap_any_node(child_of(node, i), assigns, NULL); k++)
            values[k] = kept(e, values[k], child_of(node, i));
        if (child_of(node, i)->kind != NODE_ANY)
            values[i] = stap_lower_value(e, child_of(node, i));
    }
    e->b.span = node->span;
    return values;
}

/* A constant that is negative shifts by nothing, as in SystemTap. */
static struct ir_value operate(struct emitter *e, const struct node *at, struct ir_value left,
                               struct ir_value right)
{
    bool is_known = right.form == IR_CONST;
    if (at->op == IR_JOIN)
        return ir_join(&e->b, left, right);
    if ((at->op == IR_SDIV || at->op == IR_SMOD) && !(is_known && right.constant))
        ir_branch(&e->b, right, IR_EQ, ir_const(0), stap_fault(e, at, "division by 0", 0));
    if ((at->op == IR_SHL || at->op == IR_SAR) && is_known && right.constant < 0)
        right = ir_const(0);
    return ir_op(&e->b, left, at->op, right);
}

static struct ir_value load(struct emitter *e, const struct node *node, const struct ir_value *keys)
{
    return node->variable->global ? ir_get(&e->b, node->variable->ir, keys) : node->variable->local;
}

static ir_label overflow(struct emitter *e, const struct node *target)
{
    uint32_t size = target->variable->global->size;
    const char *message =
        size ? arena_printf(e->b.program->arena, "Array overflow, check size limit (%u)", size)
             : "Array overflow, check MAXMAPENTRIES";
    return stap_fault(e, target, message, 0);
}

void stap_lower_store(struct emitter *e, const struct node *target, const struct ir_value *keys,
                      enum ir_op op, struct ir_value value)
{
    if (!target->variable->global) {
        ir_move(&e->b, target->variable->local, value);
        return;
    }
    struct ir_var *var = target->variable->ir;
    struct ir_insn insn = ir_on_element(op, var, keys);
    insn.a = value;
    insn.b = op == IR_SAMPLE ? ir_const(1) : IR_NO_VALUE;
    insn.target = var->key_count && !var->wraps ? overflow(e, target) : 0;
    ir_add(&e->b, insn);
}

/* Adding to a global without looking at it needs no lock. */
static struct ir_value assignment(struct emitter *e, const struct node *node, bool used)
{
    const struct node *target = child_of(node, 0);
    struct ir_value *keys = stap_lower_children(e, target);
    for (size_t i = 0; i < target->children.count; i++)
        keys[i] = kept(e, keys[i], child_of(node, 1));
    struct ir_value value = stap_lower_value(e, child_of(node, 1));
    e->b.span = target->span;
    if (node->op == IR_MOVE || node->op == IR_SAMPLE) {
        stap_lower_store(e, target, keys, node->op == IR_MOVE ? IR_SET : IR_SAMPLE, value);
        return value;
    }
    if (!used && target->variable->global && (node->op == IR_ADD || node->op == IR_SUB)) {
        stap_lower_store(e, target, keys, IR_INCREASE,
                         node->op == IR_ADD ? value : ir_op(&e->b, ir_const(0), IR_SUB, value));
        return IR_NO_VALUE;
    }
    struct ir_value before = load(e, target, keys);
    if (used && node->kind == NODE_POSTFIX)
        before = ir_copy_of(&e->b, before);
    struct ir_value after = operate(e, node, before, value);
    stap_lower_store(e, target, keys, IR_SET, after);
    return node->kind == NODE_POSTFIX ? before : after;
}

void stap_lower_branch(struct emitter *e, const struct node *node, bool when, ir_label target)
{
    if (node->kind == NODE_AND || node->kind == NODE_OR) {
        bool decisive = node->kind == NODE_OR;
        ir_label past = ir_label_new(&e->b);
        stap_lower_branch(e, child_of(node, 0), decisive, when == decisive ? target : past);
        stap_lower_branch(e, child_of(node, 1), when, target);
        ir_place(&e->b, past);
    } else if (node->kind == NODE_COMPARE) {
        struct ir_value *sides = stap_lower_children(e, node);
        ir_branch(&e->b, sides[0], when ? (enum ir_cond)node->op : ir_cond_negate(node->op),
                  sides[1], target);
    } else {
        ir_branch(&e->b, stap_lower_value(e, node), when ? IR_NE : IR_EQ, ir_const(0), target);
    }
}

static struct ir_value truth(struct emitter *e, const struct node *node)
{
    struct ir_value result = ir_copy_of(&e->b, ir_const(0));
    ir_label end = ir_label_new(&e->b);
    stap_lower_branch(e, node, false, end);
    ir_move(&e->b, result, ir_const(1));
    ir_place(&e->b, end);
    return result;
}

static struct ir_value choice(struct emitter *e, const struct node *node, bool used)
{
    struct ir_value result = used ? ir_local(&e->b, emitter_type(e, &node->type)) : IR_NO_VALUE;
    ir_label labels[] = {ir_label_new(&e->b), ir_label_new(&e->b)};
    stap_lower_branch(e, child_of(node, 0), false, labels[0]);
    for (size_t i = 0; i < 2; i++) {
        if (used)
            ir_move(&e->b, result, stap_lower_value(e, child_of(node, 1 + i)));
        else
            stap_lower_effect(e, child_of(node, 1 + i));
        if (i == 0)
            ir_jump(&e->b, labels[1]);
        ir_place(&e->b, labels[i]);
    }
    return result;
}

static struct ir_value call(struct emitter *e, const struct node *node)
{
    struct ir_value *args = stap_lower_children(e, node);
    if (node->builtin)
        return node->builtin->lower(e, node, args);
    args[node->children.count] = e->depth;
    struct ir_function *callee = stap_lowered_function(e, node->function);
    if (!node->function->decl->prefers_host)
        return ir_call(&e->b, callee, args, stap_call_fault(e, node));
    struct ir_action either = {.name = callee->name, .in_kernel = callee, .function = callee};
    const struct ir_action *action =
        &stap_action_new(e->lowering, sizeof(struct stap_action), either)->action;
    if (callee->result.kind != IR_NO_TYPE.kind)
        return emitter_ask(e, callee->result, action, args, callee->param_count);
    ir_emit(&e->b, action, args, callee->param_count);
    return IR_NO_VALUE;
}

/* With --skip-badvars, what a script's own $variable cannot reach is 0. */
static struct ir_value read_object(struct emitter *e, const struct node *node,
                                   struct ir_value address)
{
    enum ir_space space = node->view.space;
    if (!e->lowering->script->options->skips_bad_variables ||
        (e->function && e->function->decl->unit->origin == UNIT_LIBRARY))
        return ir_read(&e->b, node->width, space, address,
                       stap_read_fault(e, node, space, address));
    struct ir_value value = ir_copy_of(&e->b, ir_const(0));
    ir_label done = ir_label_new(&e->b);
    ir_move(&e->b, value, ir_read(&e->b, node->width, space, address, done));
    ir_place(&e->b, done);
    return value;
}

static struct ir_value part_of(struct emitter *e, const struct node *element,
                               const struct ir_value *keys, enum ir_part part,
                               struct ir_value bucket)
{
    struct ir_insn insn = ir_on_element(IR_EXTRACT, element->variable->ir, keys);
    insn.part = part;
    insn.a = bucket;
    return ir_compute(&e->b, IR_I64, insn);
}

void stap_need_samples(struct emitter *e, const struct node *element, const struct ir_value *keys)
{
    ir_branch(&e->b, part_of(e, element, keys, IR_PART_COUNT, IR_NO_VALUE), IR_EQ, ir_const(0),
              stap_fault(e, element, "empty aggregate", 0));
}

static int work_out_variance(const struct ir_action *action, struct host *host,
                             const struct datum *args, struct datum *result)
{
    (void)action, (void)host;
    result->number = agg_variance(&(struct agg_summary){
        .count = args[0].number,
        .sum = args[1].number,
        .squares = (unsigned __int128)args[3].number << 64 | (uint64_t)args[2].number});
    return 0;
}

/* It takes 128 bits, so the host works it out, from the sums as they are now. */
static struct ir_value variance(struct emitter *e, const struct node *element,
                                const struct ir_value *keys)
{
    static const struct ir_action ACTION = {.run = work_out_variance, .name = "@variance"};
    struct ir_value sums[] = {part_of(e, element, keys, IR_PART_COUNT, IR_NO_VALUE),
                              part_of(e, element, keys, IR_PART_SUM, IR_NO_VALUE),
                              part_of(e, element, keys, IR_PART_SQUARES, ir_const(0)),
                              part_of(e, element, keys, IR_PART_SQUARES, ir_const(1))};
    return emitter_ask(e, IR_I64, &ACTION, sums, COUNT_OF(sums));
}

static struct ir_value extraction(struct emitter *e, const struct node *node)
{
    const struct node *element = child_of(node, 0);
    struct ir_value *keys = stap_lower_children(e, element);
    if (node->op == IR_PART_SUM ? stap_is_before(e->lowering->script->options, "1.5")
                                : node->op != IR_PART_COUNT)
        stap_need_samples(e, element, keys);
    return node->op == IR_PART_VARIANCE ? variance(e, element, keys)
                                        : part_of(e, element, keys, node->op, IR_NO_VALUE);
}

/* SystemTap's logarithmic buckets start one lower than the IR's. */
static int64_t extra_buckets(const struct variable *variable)
{
    return variable->stats.scale == IR_SCALE_POWER;
}

int64_t stap_bucket_count(const struct variable *variable)
{
    return ir_bucket_count(&variable->stats) + extra_buckets(variable);
}

struct ir_value stap_lower_bucket(struct emitter *e, const struct node *element,
                                  const struct ir_value *keys, struct ir_value index)
{
    return part_of(e, element, keys, IR_PART_BUCKET,
                   ir_op(&e->b, index, IR_SUB, ir_const(extra_buckets(element->variable))));
}

static struct ir_value bucket(struct emitter *e, const struct node *node)
{
    const struct node *element = child_of(child_of(node, 0), 0);
    struct ir_value index = kept(e, stap_lower_value(e, child_of(node, 1)), element);
    struct ir_value *keys = stap_lower_children(e, element);
    stap_need_samples(e, element, keys);
    ir_branch(&e->b, index, IR_UGE, ir_const(stap_bucket_count(element->variable)),
              stap_fault(e, element, "histogram index out of range", 0));
    return stap_lower_bucket(e, element, keys, index);
}

/* For the kinds that need no more than the values of their children. */
static struct ir_value combination(struct emitter *e, const struct node *node)
{
    struct ir_value *values = stap_lower_children(e, node);
    switch (node->kind) {
    case NODE_VARIABLE:
        return load(e, node, values);
    case NODE_COMPARE:
        return ir_test(&e->b, values[0], node->op, values[1]);
    case NODE_NARROW:
        return ir_extend(&e->b, values[0], node->width);
    case NODE_READ:
        return read_object(e, node, values[0]);
    case NODE_ARGUMENT:
        return ir_context(&e->b, IR_CTX_ARG, node->number);
    case NODE_RESULT:
        return ir_context(&e->b, IR_CTX_RESULT, 0);
    default:
        return operate(e, node, values[0], values[1]);
    }
}

struct ir_value stap_lower_value(struct emitter *e, const struct node *node)
{
    const struct node *first = child_of(node, 0);
    switch (node->kind) {
    case NODE_NUMBER:
        return ir_const(node->number);
    case NODE_STRING:
        return ir_text(node->text);
    case NODE_AND:
    case NODE_OR:
        return truth(e, node);
    case NODE_CHOICE:
        return choice(e, node, true);
    case NODE_ASSIGN:
    case NODE_POSTFIX:
        return assignment(e, node, true);
    case NODE_IN:
        return ir_compute(
            &e->b, IR_I64,
            ir_on_element(IR_HAS, first->variable->ir, stap_lower_children(e, first)));
    case NODE_MATCH:
        return stap_lower_match(e, node);
    case NODE_CALL:
        return call(e, node);
    case NODE_PRINT:
        return stap_lower_print(e, node);
    case NODE_EXTRACT:
        return extraction(e, node);
    case NODE_SUBSCRIPT:
        return bucket(e, node);
    case NODE_ENTRY:
        ir_branch(&e->b, ir_op(&e->b, e->entry_failures, IR_AND, entry_bit(node->number)), IR_NE,
                  ir_const(0), stap_fault(e, node, "this could not be worked out on entry", 0));
        return e->entries[node->number];
    default:
        return combination(e, node);
    }
}

static void guarded_effect(struct emitter *e, const struct node *node)
{
    ir_label past = ir_label_new(&e->b);
    stap_lower_branch(e, child_of(node, 0), node->kind == NODE_OR, past);
    stap_lower_effect(e, child_of(node, 1));
    ir_place(&e->b, past);
}

void stap_lower_effect(struct emitter *e, const struct node *node)
{
    if (node->kind == NODE_ASSIGN || node->kind == NODE_POSTFIX)
        assignment(e, node, false);
    else if (node->kind == NODE_CHOICE)
        choice(e, node, false);
    else if (node->kind == NODE_AND || node->kind == NODE_OR)
        guarded_effect(e, node);
    else
        stap_lower_value(e, node);
}
