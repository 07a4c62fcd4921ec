/*
 * The host never holds a lock that a kernel handler needs. It runs a handler on a copy of the
 * shared variables. What the handler is sure to empty is taken out of the kernel as it is copied,
 * so each event falls on one side of "print, then clear", whatever it does to the variable. For the
 * rest, a service merges what the host changed with what the kernel changed meanwhile:
 *
 *   - what the kernel only adds to keeps both changes;
 *   - what it only stores to keeps the kernel's value, which came later;
 *   - what it both adds and stores to was added to if it has grown, and else stored to.
 *
 * Each service is an ordinary handler, so it takes the same lock as the others.
 */
#include "ir/cell.h"
#include "opt/passes.h"
#include "opt/reach.h"
#include "opt/rewrite.h"

static struct ir_var *slot(struct ir_program *program, const struct ir_var *var, const char *role,
                           struct ir_type type)
{
    return hidden_var(program, var, role, (struct ir_var){.type = type, .home = IR_HOME_SHARED});
}

static struct ir_builder begin_service(struct plan *plan, const char *name)
{
    struct ir_function *function = ir_function_new(plan->program, name, IR_NO_TYPE, NULL, 0);
    return (struct ir_builder){plan->program, function, {0}};
}

static struct ir_function *end_service(struct plan *plan, struct ir_builder *b)
{
    ir_return(b, IR_NO_VALUE);
    vec_push(plan->program->arena, &plan->handlers,
             (struct handler){.function = b->function, .service = b->function, .in_kernel = true});
    return b->function;
}

static struct ir_value get_raw(struct ir_builder *b, const struct mailbox *box,
                               const struct ir_value *keys)
{
    return ir_compute(b, box->old->type, ir_on_element(IR_GET, box->var, keys));
}

/* Statistics keep the samples that came since the host's copy. Their extremes can only widen. */
static void merge_statistics(struct ir_builder *b, const struct mailbox *box, struct ir_value now,
                             struct ir_value old, struct ir_value new)
{
    struct ir_cell cell = ir_cell_of(&box->var->stats);
    struct ir_value offset = ir_copy_of(b, ir_const(0));
    ir_label next = ir_label_new(b);
    ir_label keep = ir_label_new(b);
    ir_place(b, next);
    if (cell.min)
        ir_branch(b, offset, IR_EQ, ir_const(cell.min), keep);
    if (cell.max)
        ir_branch(b, offset, IR_EQ, ir_const(cell.max), keep);
    struct ir_value was = ir_load(b, IR_I64, old, offset);
    struct ir_value since = ir_op(b, ir_load(b, IR_I64, now, offset), IR_SUB, was);
    ir_store(b, IR_I64, now, offset, ir_op(b, since, IR_ADD, ir_load(b, IR_I64, new, offset)));
    ir_place(b, keep);
    ir_update(b, offset, IR_ADD, ir_const(8));
    ir_branch(b, offset, IR_ULT, ir_const(box->old->type.size), next);
}

/* The kernel has changed the element since the host copied it. */
static void settle_conflict(struct ir_builder *b, const struct mailbox *box, unsigned use,
                            const struct ir_value *keys, struct ir_value now, ir_label done)
{
    struct ir_value old = ir_get(b, box->old, NULL);
    struct ir_value new = ir_get(b, box->new, NULL);
    if (use & USE_DELETE && box->var->key_count) {
        struct ir_value there = ir_compute(b, IR_I64, ir_on_element(IR_HAS, box->var, keys));
        ir_branch(b, there, IR_EQ, ir_const(0), done);
    }
    if (use & USE_ADD) {
        if (use & USE_STORE)
            ir_branch(b, now, IR_LT, old, done);
        struct ir_insn increase = ir_on_element(IR_INCREASE, box->var, keys);
        increase.a = ir_op(b, new, IR_SUB, old);
        ir_add(b, increase);
    } else if (use & USE_SAMPLE) {
        merge_statistics(b, box, now, old, new);
        ir_set(b, box->var, keys, now);
    }
    ir_jump(b, done);
}

static struct ir_value *posted_keys(struct ir_builder *b, const struct mailbox *box)
{
    struct ir_value *keys = arena_array(b->program->arena, struct ir_value, box->var->key_count);
    for (uint32_t i = 0; i < box->var->key_count; i++)
        keys[i] = ir_get(b, box->keys[i], NULL);
    return keys;
}

static void pull_value(struct ir_builder *b, const struct mailbox *box, bool may_take)
{
    struct ir_value *keys = posted_keys(b, box);
    ir_set(b, box->old, NULL, get_raw(b, box, keys));
    if (!may_take)
        return;
    ir_label left = ir_if(b, ir_get(b, box->change, NULL), IR_EQ, ir_const(CHANGE_TAKE));
    struct ir_value there = ir_compute(b, IR_I64, ir_on_element(IR_HAS, box->var, keys));
    ir_set(b, box->change, NULL, ir_op(b, there, IR_MUL, ir_const(CHANGE_TAKE)));
    ir_add(b, ir_on_element(IR_DELETE, box->var, keys));
    ir_place(b, left);
}

static void push_change(struct plan *plan, struct ir_builder *b, const struct mailbox *box)
{
    struct ir_var *var = box->var;
    unsigned use = plan_use_of(plan, var);
    struct ir_value *keys = posted_keys(b, box);
    ir_label done = ir_label_new(b);
    ir_label apply = ir_label_new(b);
    b->span = var->span;
    ir_branch(b, ir_get(b, box->change, NULL), IR_EQ, ir_const(CHANGE_NONE), done);
    if (use & USE_WRITE) {
        struct ir_value now = get_raw(b, box, keys);
        /* With no lock, an addition could come between this test and the store. */
        bool must_add = (use & USE_WRITE) == USE_ADD && !var->atomic;
        if (!must_add)
            ir_branch(b, now, IR_EQ, ir_get(b, box->old, NULL), apply);
        settle_conflict(b, box, use, keys, now, done);
    }
    ir_place(b, apply);
    ir_label stays = ir_if(b, ir_get(b, box->change, NULL), IR_EQ, ir_const(CHANGE_DELETE));
    ir_add(b, ir_on_element(IR_DELETE, var, keys));
    ir_jump(b, done);
    ir_place(b, stays);
    ir_set(b, var, keys, ir_get(b, box->new, NULL));
    ir_place(b, done);
}

static struct mailbox make_mailbox(struct ir_program *program, struct ir_var *var)
{
    struct ir_type type =
        var->type.kind == IR_STATS ? IR_BYTES_OF(ir_cell_of(&var->stats).whole_size) : var->type;
    struct mailbox box = {.var = var};
    box.keys = arena_alloc(program->arena, var->key_count * sizeof(void *));
    for (uint32_t i = 0; i < var->key_count; i++)
        box.keys[i] = slot(program, var, "key", var->keys[i]);
    box.old = slot(program, var, "old", type);
    box.new = slot(program, var, "new", type);
    box.change = slot(program, var, "change", IR_I64);
    return box;
}

void add_services(struct plan *plan, const uint8_t *host_touches, size_t var_count)
{
    struct ir_program *program = plan->program;
    struct ir_builder pull = begin_service(plan, "pull");
    struct ir_builder push = begin_service(plan, "push");
    for (size_t i = 0; i < var_count; i++) {
        struct ir_var *var = program->vars.items[i];
        if (!host_touches[i] || var->home != IR_HOME_SHARED)
            continue;
        struct mailbox box = make_mailbox(program, var);
        bool changes = plan_use_of(plan, var) & USE_WRITE;
        box.can_take = changes && var->atomic && host_touches[i] & TOUCH_EMPTY;
        if (!var->key_count && changes) {
            pull_value(&pull, &box, box.can_take);
        } else if (box.can_take) {
            struct ir_builder b = begin_service(plan, "take");
            pull_value(&b, &box, true);
            box.take = end_service(plan, &b);
        }
        if (!var->key_count && host_touches[i] & TOUCH_WRITE) {
            push_change(plan, &push, &box);
        } else if (host_touches[i] & TOUCH_WRITE) {
            struct ir_builder b = begin_service(plan, "push");
            push_change(plan, &b, &box);
            box.push = end_service(plan, &b);
        }
        vec_push(program->arena, &plan->mailboxes, box);
    }
    if (pull.function->insns.count)
        plan->pull_scalars = end_service(plan, &pull);
    if (push.function->insns.count)
        plan->push_scalars = end_service(plan, &push);
}
