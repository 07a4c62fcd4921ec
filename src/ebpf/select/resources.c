/* Taking and giving back a frame, the thread's storage and the handler's lock. */
#include "ebpf/select/selector.h"

static bool is_in_frame(const struct selector *s, struct ir_value value)
{
    return value.form == IR_LOCAL && s->slots->offset[value.local] >= 0;
}

unsigned resources_of(const struct selector *s, const struct ir_insn *insn)
{
    const struct ir_var *var = insn->var;
    /* A STOP holds a frame so that the host waits for the rest of its clause. */
    bool frame = insn->op == IR_EMIT || insn->op == IR_STOP || insn->op == IR_LOCATE ||
                 is_in_frame(s, insn->dst) ||
                 (var && (var->home == IR_HOME_DELTAS || var->key_count));
    const struct ir_value *operand;
    ir_each_use(operand, insn)
        frame |= is_in_frame(s, *operand);
    const struct storage *storage = var ? &s->layout->storage[var->id] : NULL;
    bool thread =
        var && var->scope == IR_THREAD && (!var->key_count || storage->has_inline_elements);
    bool lock = var && plan_guards(s->target->plan, var);
    return (frame ? HOLDS_FRAME : 0) | (thread ? HOLDS_THREAD : 0) | (lock ? HOLDS_LOCK : 0);
}

struct operand current_task(struct selector *s)
{
    return s->task.form ? s->task : lir_helper(s->l, get_current_task_btf, NO_OPERAND);
}

static void skip_if_zero(struct selector *s, struct operand value, enum ir_loss_kind loss)
{
    lir_label fine = lir_if(s->l, value, IR_EQ, imm(0));
    if (s->handler->hook != HOOK_NEVER)
        runtime_count_loss(s->l, s->layout, loss);
    lir_jump(s->l, s->skipped);
    lir_place(s->l, fine);
}

/* A CPU's first frame is nearly always free, so that is tried with no call. */
static void take_frame(struct selector *s)
{
    struct lir *l = s->l;
    lir_label claimed = lir_label_new(l);
    struct operand first = runtime_first_frame(l, s->layout, s->skipped);
    lir_move(l, s->frame, first);
    runtime_try_frame(l, s->frame, claimed);
    lir_move(l, s->frame, imm(0));
    struct operand offset = lir_call(l, RUNTIME_CLAIM, NO_OPERAND);
    skip_if_zero(s, offset, IR_LOSS_NESTED);
    offset = lir_bound(l, lir_aligned(l, offset), s->layout->zeros, s->skipped);
    lir_move(l, s->frame, lir_indexed(l, in_memory(0), offset).base);
    lir_place(l, claimed);
}

void store_thread_key(struct selector *s, struct address key)
{
    struct operand task = current_task(s);
    lir_store(s->l, key, lir_as_number(s->l, task));
    lir_store(s->l, beyond(key, 8), lir_load(s->l, at(task, s->facts->task_start_time)));
}

static const struct storage *strays(const struct selector *s)
{
    return &s->layout->storage[s->target->plan->stray_threads->id];
}

static void use_stray_if_there(struct selector *s, lir_label found)
{
    struct lir *l = s->l;
    store_thread_key(s, on_stack(STACK_HANDOVER));
    struct operand element = lir_helper(l, map_lookup_elem, lir_map(l, strays(s)->map),
                                        lir_pointer(l, on_stack(STACK_HANDOVER)));
    lir_label absent = lir_if(l, element, IR_NE, imm(0));
    lir_move(l, s->thread, lir_pointer(l, at(element, SERIAL_SIZE)));
    lir_jump(l, found);
    lir_place(l, absent);
}

static struct operand any_storage(struct selector *s, struct operand task)
{
    return lir_as_number(s->l, lir_load(s->l, at(task, s->facts->task_storage)));
}

/*
 * The kernel refuses task storage to a handler that has interrupted another's use of it. A thread
 * that has none yet is then a stray, and keeps its variables in a map from then on. A refusal is
 * never read as zeros. With `absent`, a thread that has no variables goes there and is given none.
 */
static void find_thread(struct selector *s, lir_label absent)
{
    struct lir *l = s->l;
    lir_label found = lir_label_new(l);
    lir_label no_strays = lir_if(l, lir_load(l, in_memory(strays(s)->serial)), IR_NE, imm(0));
    use_stray_if_there(s, found);
    lir_place(l, no_strays);
    struct operand task = current_task(s);
    if (absent)
        lir_branch(l, any_storage(s, task), IR_EQ, imm(0), absent);
    lir_move(l, s->thread,
             lir_helper(l, task_storage_get, lir_map(l, MAP_THREADS), task, imm(0),
                        imm(BPF_LOCAL_STORAGE_GET_F_CREATE)));
    lir_branch(l, s->thread, IR_NE, imm(0), found);
    if (!absent) {
        lir_label may_have_some = lir_if(l, any_storage(s, current_task(s)), IR_EQ, imm(0));
        lir_atomic_add(l, in_memory(strays(s)->serial), imm(1));
        store_thread_key(s, on_stack(STACK_HANDOVER));
        lir_helper(l, map_update_elem, lir_map(l, strays(s)->map),
                   lir_pointer(l, on_stack(STACK_HANDOVER)),
                   lir_pointer(l, in_memory(s->layout->zeros)), imm(BPF_NOEXIST));
        use_stray_if_there(s, found);
        lir_place(l, may_have_some);
    }
    skip_if_zero(s, imm(0), IR_LOSS_THREAD);
    lir_place(l, found);
}

static void take_thread(struct selector *s)
{
    find_thread(s, 0);
}

void acquire_thread_to_read(struct selector *s, lir_label absent)
{
    if (s->held.surely & HOLDS_THREAD)
        return;
    lir_label held = s->held.maybe & HOLDS_THREAD ? lir_if(s->l, s->thread, IR_EQ, imm(0)) : 0;
    find_thread(s, absent);
    if (held)
        lir_place(s->l, held);
    s->held.maybe |= HOLDS_THREAD;
}

static int64_t lock_offset(const struct selector *s)
{
    return s->layout->locks + (int64_t)CACHE_LINE * (s->handler->lock - 1);
}

static void take_lock(struct selector *s)
{
    skip_if_zero(s, lir_call(s->l, RUNTIME_LOCK, imm(lock_offset(s))), IR_LOSS_LOCK);
    lir_move(s->l, s->locked, imm(1));
}

static void take_once(struct selector *s, enum resource resource, struct operand sign,
                      void (*take)(struct selector *s))
{
    if (s->held.surely & resource)
        return;
    lir_label held = s->held.maybe & resource ? lir_if(s->l, sign, IR_EQ, imm(0)) : 0;
    take(s);
    if (held)
        lir_place(s->l, held);
    s->held.surely |= resource;
    s->held.maybe |= resource;
}

void acquire(struct selector *s, unsigned resources)
{
    if (resources & HOLDS_THREAD)
        take_once(s, HOLDS_THREAD, s->thread, take_thread);
    if (resources & HOLDS_FRAME)
        take_once(s, HOLDS_FRAME, s->frame, take_frame);
    if (resources & HOLDS_LOCK)
        take_once(s, HOLDS_LOCK, s->locked, take_lock);
}

void release(struct selector *s, unsigned resources)
{
    struct lir *l = s->l;
    if (resources & HOLDS_LOCK) {
        lir_label unlocked = lir_if(l, s->locked, IR_NE, imm(0));
        lir_publish(l, in_memory(lock_offset(s)), imm(0));
        lir_place(l, unlocked);
    }
    if (resources & HOLDS_FRAME) {
        lir_label unclaimed = lir_if(l, s->frame, IR_NE, imm(0));
        if (s->layout->ring_size) {
            lir_store(l, FRAME_FIELD(s->frame, stamp), imm(0));
            lir_publish(l, FRAME_FIELD(s->frame, published),
                        lir_load(l, FRAME_FIELD(s->frame, head)));
        }
        lir_publish(l, FRAME_FIELD(s->frame, holder), imm(0));
        lir_place(l, unclaimed);
    }
}
