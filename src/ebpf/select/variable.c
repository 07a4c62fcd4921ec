/* Variables that live in the kernel: in the shared memory, in a thread's storage, or in a map. */
#include <errno.h>

#include "ebpf/select/selector.h"

struct access {
    const struct ir_insn *insn;
    const struct ir_var *var;
    const struct storage *storage;
    lir_label absent; /* a read goes here to give 0 */
    lir_label done;
};

static bool reads(const struct ir_insn *insn)
{
    return ir_op_is(insn->op, IR_READS_VAR);
}

static void read_value(struct selector *s, const struct access *a, struct address value)
{
    const struct ir_insn *insn = a->insn;
    struct ir_type type = type_of(s, insn->dst);
    if (insn->op == IR_EXTRACT) {
        set_number(s, insn->dst, extract_part(s, insn, value, a->absent));
    } else if (type.kind == IR_INT) {
        set_number(s, insn->dst, lir_load(s->l, value));
    } else if (type.kind == IR_STRING) {
        fetch_string(s, insn->dst, value);
    } else {
        copy_words(s, address_of(s, insn->dst), value, stored_size(type));
    }
}

static void sample_into(struct selector *s, const struct access *a, struct address value)
{
    const struct ir_stats *stats = &a->var->stats;
    struct operand sample = number_of(s, a->insn->a);
    add_sample(s, stats, value, sample);
    if (stats->scale == IR_SCALE_NONE)
        return;
    struct address bucket = bucket_in(s, stats, value, bucket_of(s, stats, sample), a->done);
    lir_increase(s->l, bucket, a->insn->b.form == IR_NONE ? imm(1) : number_of(s, a->insn->b));
}

static void write_value(struct selector *s, const struct access *a, struct address value)
{
    struct lir *l = s->l;
    const struct ir_insn *insn = a->insn;
    enum ir_kind kind = a->var->type.kind;
    if (insn->op == IR_DELETE) {
        clear_words(s, value, kind == IR_STRING ? 8 : a->storage->size);
    } else if (insn->op == IR_SAMPLE) {
        sample_into(s, a, value);
    } else if (insn->op == IR_INCREASE) {
        bool contended = a->var->scope == IR_GLOBAL && !plan_guards(s->target->plan, a->var);
        (contended ? lir_atomic_add : lir_increase)(l, value, number_of(s, insn->a));
    } else if (kind == IR_INT) {
        lir_store(l, value, number_of(s, insn->a));
    } else if (kind == IR_STRING) {
        struct operand to = lir_pointer(l, value);
        lir_helper(l, probe_read_kernel_str, to, imm(a->var->type.size),
                   lir_pointer(l, address_of(s, insn->a)));
    } else {
        store_bytes(s, value, kind == IR_STATS ? a->storage->size : a->var->type.size, insn->a);
    }
}

/* A place that is always there: it counts as present while it is not zero. */
static void use_place(struct selector *s, const struct access *a, struct address value)
{
    if (a->insn->op == IR_HAS) {
        lir_branch(s->l, lir_load_sized(s->l, value, a->var->type.kind == IR_STRING ? 1 : 8), IR_EQ,
                   imm(0), a->absent);
        set_number(s, a->insn->dst, imm(1));
    } else {
        (reads(a->insn) ? read_value : write_value)(s, a, value);
    }
    lir_jump(s->l, a->done);
}

/* Anything but a read has the thread's storage already. */
static struct address in_thread(struct selector *s, const struct access *a)
{
    acquire_thread_to_read(s, a->absent);
    return at(s->thread, a->storage->offset);
}

static void build_key(struct selector *s, const struct access *a)
{
    struct lir *l = s->l;
    struct address key = at(s->frame, s->layout->key);
    if (a->var->scope == IR_THREAD) {
        store_thread_key(s, key);
        key = beyond(key, THREAD_KEY_SIZE);
    }
    for (uint32_t i = 0; i < a->var->key_count; i++) {
        struct ir_type type = a->var->keys[i];
        if (type.kind == IR_INT) {
            lir_store(l, key, number_of(s, a->insn->args[i]));
        } else if (type.kind == IR_STRING) {
            clear_words(s, key, stored_size(type));
            copy_string(s, key, a->insn->args[i]);
        } else {
            store_bytes(s, key, type.size, a->insn->args[i]);
        }
        key = beyond(key, stored_size(type));
    }
}

static struct operand key_pointer(struct selector *s)
{
    return lir_pointer(s->l, at(s->frame, s->layout->key));
}

static struct operand look_up(struct selector *s, const struct access *a)
{
    struct operand key = key_pointer(s);
    return lir_helper(s->l, map_lookup_elem, lir_map(s->l, a->storage->map), key);
}

static void count_drop(struct selector *s, const struct access *a)
{
    lir_atomic_add(s->l, in_memory(s->layout->drops + 8L * a->var->id), imm(1));
}

static void delete_element(struct selector *s, const struct access *a)
{
    struct operand key = key_pointer(s);
    struct operand status = lir_helper(s->l, map_delete_elem, lir_map(s->l, a->storage->map), key);
    /* The handler that this one interrupted holds the bucket. */
    lir_branch(s->l, lir_extend(s->l, status, 4, true), IR_NE, imm(-EBUSY), a->done);
    count_drop(s, a);
    lir_jump(s->l, a->done);
}

/* Inserts the element with the instruction's value. Falls through if that fails. */
static void insert_element(struct selector *s, const struct access *a)
{
    struct lir *l = s->l;
    struct address value = at(s->frame, s->layout->value);
    struct address serial = in_memory(a->storage->serial);
    struct access filling = *a;
    filling.done = lir_label_new(l);
    lir_atomic_add(l, serial, imm(1));
    lir_store(l, value, lir_load(l, serial));
    if (a->insn->op != IR_SET)
        clear_words(s, beyond(value, SERIAL_SIZE), a->storage->size);
    write_value(s, &filling, beyond(value, SERIAL_SIZE));
    lir_place(l, filling.done);
    struct operand key = key_pointer(s);
    struct operand pointer = lir_pointer(l, value);
    struct operand status =
        lir_helper(l, map_update_elem, lir_map(l, a->storage->map), key, pointer, imm(BPF_NOEXIST));
    lir_branch(l, lir_extend(l, status, 4, false), IR_EQ, imm(0), a->done);
}

static void branch_unless_zero(struct selector *s, struct ir_value value, lir_label target)
{
    enum ir_kind kind = type_of(s, value).kind;
    struct ir_insn test = {.a = value, .b = kind == IR_STRING ? ir_text("") : ir_const(0)};
    select_comparison(s, &test, IR_NE, target);
}

/* `is_looked_up` if the last read was of this element. */
static void write_element(struct selector *s, const struct access *a, bool is_looked_up)
{
    struct lir *l = s->l;
    lir_label remove = lir_label_new(l);
    lir_label found = lir_label_new(l);
    bool zero_deletes = a->var->zero_deletes && a->var->type.kind != IR_STATS;
    if (zero_deletes) {
        lir_label not_zero = lir_label_new(l);
        branch_unless_zero(s, a->insn->a, not_zero);
        lir_jump(l, a->insn->op == IR_SET ? remove : a->done);
        lir_place(l, not_zero);
    }
    struct operand element = is_looked_up ? s->element : look_up(s, a);
    lir_branch(l, element, IR_NE, imm(0), found);
    insert_element(s, a);
    /* Another CPU may have come first. */
    lir_move(l, element, look_up(s, a));
    lir_branch(l, element, IR_NE, imm(0), found);
    if (!s->target_label)
        count_drop(s, a);
    lir_jump(l, s->target_label ? s->target_label : a->done);

    lir_place(l, found);
    write_value(s, a, at(element, SERIAL_SIZE));
    if (zero_deletes && a->insn->op == IR_INCREASE)
        lir_branch(l, lir_load(l, at(element, SERIAL_SIZE)), IR_EQ, imm(0), remove);
    lir_jump(l, a->done);
    lir_place(l, remove);
    delete_element(s, a);
}

static bool changes_a_key(const struct ir_insn *insn, const struct access *a)
{
    for (uint32_t i = 0; i < a->var->key_count; i++)
        if (ir_same_value(insn->dst, a->insn->args[i]))
            return true;
    return false;
}

/* As in `a[k] = a[k] + 1`: only arithmetic has come since the element was read. */
static bool follows_its_read(const struct selector *s, const struct access *a)
{
    if (a->insn->op != IR_SET || a->storage->has_inline_elements)
        return false;
    for (const struct ir_insn *insn = a->insn; insn > s->function->insns.items;) {
        insn--;
        if (changes_a_key(insn, a))
            return false;
        if (insn->op >= IR_EXTEND && insn->op <= IR_SAR)
            continue;
        bool is_same = insn->op == IR_GET && insn->var == a->var;
        for (uint32_t i = 0; is_same && i < a->var->key_count; i++)
            is_same = ir_same_value(insn->args[i], a->insn->args[i]);
        return is_same;
    }
    return false;
}

static void use_map(struct selector *s, const struct access *a)
{
    bool is_looked_up = follows_its_read(s, a);
    if (!is_looked_up)
        build_key(s, a);
    if (a->insn->op == IR_DELETE) {
        delete_element(s, a);
    } else if (!reads(a->insn)) {
        write_element(s, a, is_looked_up);
    } else {
        struct operand element = s->element = look_up(s, a);
        lir_branch(s->l, element, IR_EQ, imm(0), a->absent);
        if (a->insn->op == IR_HAS)
            set_number(s, a->insn->dst, imm(1));
        else
            read_value(s, a, at(element, SERIAL_SIZE));
        lir_jump(s->l, a->done);
    }
}

static void use_inline_element(struct selector *s, const struct access *a)
{
    struct lir *l = s->l;
    lir_label in_map = lir_label_new(l);
    struct operand index =
        lir_bound(l, number_of(s, a->insn->args[0]), INLINE_ELEMENTS - 1, in_map);
    use_place(s, a, lir_indexed(l, in_thread(s, a), lir_alu(l, index, BPF_LSH, imm(3))));
    lir_place(l, in_map);
}

void select_variable(struct selector *s, const struct ir_insn *insn)
{
    const struct ir_var *var = insn->var;
    struct access a = {insn, var, &s->layout->storage[var->id], lir_label_new(s->l),
                       lir_label_new(s->l)};
    if (a.storage->has_inline_elements)
        use_inline_element(s, &a);
    if (var->key_count)
        use_map(s, &a);
    else
        use_place(s, &a, var->scope == IR_THREAD ? in_thread(s, &a) : in_memory(a.storage->offset));
    lir_place(s->l, a.absent);
    if (reads(insn))
        select_move(s, &(struct ir_insn){IR_MOVE, .dst = insn->dst, .a = ir_const(0)});
    lir_place(s->l, a.done);
}
