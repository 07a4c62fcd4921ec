#include "ebpf/routine.h"

#include "ebpf/site_row.h"

enum {
    MAX_PROBES = 12,
    /* Some milliseconds: a virtual CPU can be away that long while it holds a lock. */
    MAX_LOCK_ATTEMPTS = 1 << 22,
};

#define TABLE_FIELD(table, field) beyond(table, offsetof(struct delta_table, field))

struct address checked(struct routine *r, struct operand offset)
{
    int64_t limit = layout_size(r->layout) - r->layout->reach;
    return lir_indexed(r->l, in_memory(0), lir_bound(r->l, offset, limit, r->fail));
}

struct operand runtime_hash_word(struct lir *l, struct operand hash, struct operand word)
{
    static const int64_t GOLDEN_RATIO = -0x61c8864680b583eb;
    hash = lir_alu(l, lir_alu(l, hash, BPF_XOR, word), BPF_MUL, imm(GOLDEN_RATIO));
    return lir_alu(l, hash, BPF_XOR, lir_alu(l, hash, BPF_RSH, imm(32)));
}

struct operand runtime_read(struct lir *l, struct operand address, int64_t offset, uint32_t size)
{
    struct operand from = lir_add(l, address, offset);
    if (l->cast.function) {
        struct lir_insn cast = {LIR_KFUNC, l->cast.function, .in = {from, imm(l->cast.type)}};
        return lir_load_sized(l, at(lir_compute(l, cast), 0), size);
    }
    lir_helper(l, probe_read_kernel, lir_pointer(l, on_stack(STACK_WORD)), imm(size), from);
    return lir_load_sized(l, on_stack(STACK_WORD), size);
}

void runtime_ring_bell(struct lir *l)
{
    lir_helper(l, ringbuf_output, lir_map(l, MAP_BELL), lir_pointer(l, in_memory(0)), imm(8),
               imm(BPF_RB_FORCE_WAKEUP));
}

void runtime_count_loss(struct lir *l, const struct layout *layout, uint32_t kind)
{
    lir_atomic_add(l, in_memory(layout->losses + 8 * kind), imm(1));
}

static void wake_host(struct routine *r, struct operand frame)
{
    lir_label awake = lir_if(r->l, lir_load(r->l, FRAME_FIELD(frame, rang)), IR_EQ, imm(0));
    lir_store(r->l, FRAME_FIELD(frame, rang), imm(1));
    runtime_ring_bell(r->l);
    lir_place(r->l, awake);
}

struct operand runtime_first_frame(struct lir *l, const struct layout *layout, lir_label otherwise)
{
    struct operand cpu = lir_helper(l, get_smp_processor_id, NO_OPERAND);
    cpu = lir_bound(l, cpu, layout->cpu_count - 1, otherwise);
    struct operand offset =
        lir_alu(l, cpu, BPF_MUL, imm((int64_t)layout->frame_size * FRAMES_PER_CPU));
    return lir_indexed(l, in_memory(layout->frames), offset).base;
}

void runtime_try_frame(struct lir *l, struct operand frame, lir_label claimed)
{
    /* Being atomic, this is seen before the epoch is read. */
    struct operand holder =
        lir_compare_exchange(l, FRAME_FIELD(frame, holder), imm(0), imm(FRAME_CLAIMING));
    lir_label taken = lir_if(l, holder, IR_EQ, imm(0));
    struct operand epoch = lir_load(l, CONTROL_FIELD(epoch));
    lir_store(l, FRAME_FIELD(frame, holder), epoch);
    lir_store(l, FRAME_FIELD(frame, last_epoch), epoch);
    lir_jump(l, claimed);
    lir_place(l, taken);
}

static void build_claim(struct routine *r)
{
    struct lir *l = r->l;
    struct operand frame = runtime_first_frame(l, r->layout, r->fail);
    lir_label claimed = lir_label_new(l);
    struct operand level = lir_copy(l, imm(1));
    lir_label next = lir_label_new(l);
    lir_place(l, next);
    lir_update(l, frame, BPF_ADD, imm(r->layout->frame_size));
    runtime_try_frame(l, frame, claimed);
    lir_update(l, level, BPF_ADD, imm(1));
    lir_branch(l, level, IR_ULT, imm(FRAMES_PER_CPU), next);
    lir_jump(l, r->fail);
    lir_place(l, claimed);
    lir_return(l, lir_load(l, FRAME_FIELD(frame, offset)));
}

/* A firing that interrupts another takes the meter over, so that no time is counted twice. */
static void build_meter(struct routine *r)
{
    struct lir *l = r->l;
    struct operand now = lir_helper(l, ktime_get_ns, NO_OPERAND);
    struct operand cpu = lir_helper(l, get_smp_processor_id, NO_OPERAND);
    cpu = lir_bound(l, cpu, r->layout->cpu_count - 1, r->fail);
    struct address meter =
        lir_indexed(l, in_memory(r->layout->meters), lir_alu(l, cpu, BPF_MUL, imm(CACHE_LINE)));
    struct address since = beyond(meter, offsetof(struct meter, since_ns));
    struct operand began = lir_load(l, since);
    lir_store(l, since, lir_alu(l, now, BPF_MUL, r->params[0]));
    lir_branch(l, r->params[0], IR_NE, imm(0), r->fail);
    lir_branch(l, began, IR_EQ, imm(0), r->fail);
    lir_branch(l, began, IR_UGT, now, r->fail);
    lir_increase(l, beyond(meter, offsetof(struct meter, busy_ns)),
                 lir_alu(l, now, BPF_SUB, began));
}

static void build_lock(struct routine *r)
{
    struct lir *l = r->l;
    struct address lock = checked(r, lir_aligned(l, r->params[0]));
    struct operand mark = lir_add(l, lir_helper(l, get_smp_processor_id, NO_OPERAND), 1);
    struct operand holder = lir_compare_exchange(l, lock, imm(0), mark);
    lir_return_if(l, holder, IR_EQ, imm(0), imm(1));
    /* A holder on this CPU cannot go on until this handler is done. */
    lir_branch(l, holder, IR_EQ, mark, r->fail);
    lir_store(l, on_stack(STACK_HANDOVER), lock.base);
    lir_store(l, on_stack(STACK_HANDOVER + 8), mark);
    struct operand attempts =
        lir_helper(l, loop, imm(MAX_LOCK_ATTEMPTS), lir_callback(l, RUNTIME_LOCK_ATTEMPT),
                   lir_pointer(l, on_stack(STACK_HANDOVER)), imm(0));
    lir_return_if(l, attempts, IR_ULT, imm(MAX_LOCK_ATTEMPTS), imm(1));
}

/* The last attempt does not try, so that the count of attempts tells success from failure. */
static void build_lock_attempt(struct routine *r)
{
    struct lir *l = r->l;
    lir_params(l, r->params, 2);
    struct address lock = at(lir_load(l, at(r->params[1], 0)), 0);
    lir_branch(l, lir_load(l, lock), IR_NE, imm(0), r->fail);
    lir_branch(l, lir_extend(l, r->params[0], 4, false), IR_EQ, imm(MAX_LOCK_ATTEMPTS - 1),
               r->fail);
    struct operand mark = lir_load(l, at(r->params[1], 8));
    lir_return_if(l, lir_compare_exchange(l, lock, imm(0), mark), IR_EQ, imm(0), imm(1));
}

/* Writes the time of an entry of up to `size` bytes, and gives the offset at which it goes. */
static struct operand ring_room(struct routine *r, struct operand frame, struct operand size,
                                struct operand stamp, lir_label full)
{
    struct lir *l = r->l;
    struct operand head = lir_load(l, FRAME_FIELD(frame, head));
    struct operand ring_size = lir_load(l, FRAME_FIELD(frame, ring_size));
    struct operand used = lir_alu(l, head, BPF_SUB, lir_load(l, FRAME_FIELD(frame, tail)));
    used = lir_alu(l, used, BPF_ADD, size);
    lir_branch(l, used, IR_UGE, ring_size, full);
    struct operand place = lir_alu(l, head, BPF_AND, lir_add(l, ring_size, -1));
    place = lir_alu(l, place, BPF_ADD, lir_load(l, FRAME_FIELD(frame, ring)));
    lir_store(l, checked(r, place), stamp);
    lir_label roomy = lir_if(l, lir_alu(l, used, BPF_LSH, imm(3)), IR_UGT, ring_size);
    wake_host(r, frame);
    lir_place(l, roomy);
    return lir_add(l, place, 8);
}

static void build_reserve(struct routine *r)
{
    struct lir *l = r->l;
    struct operand frame = checked(r, r->params[0]).base;
    struct operand stamp = lir_load(l, FRAME_FIELD(frame, stamp));
    lir_label full = lir_label_new(l);
    lir_label stamped = lir_if(l, stamp, IR_EQ, imm(0));
    lir_move(l, stamp, r->params[2]);
    lir_label timed = lir_if(l, stamp, IR_EQ, imm(0));
    lir_move(l, stamp, lir_helper(l, ktime_get_ns, NO_OPERAND));
    lir_place(l, timed);
    lir_store(l, FRAME_FIELD(frame, stamp), stamp);
    lir_place(l, stamped);
    lir_branch(l, stamp, IR_EQ, imm((int64_t)STAMP_DROPPING), full);
    lir_return(l, ring_room(r, frame, r->params[1], stamp, full));

    lir_place(l, full);
    lir_store(l, FRAME_FIELD(frame, stamp), imm((int64_t)STAMP_DROPPING));
    lir_increase(l, FRAME_FIELD(frame, dropped), imm(1));
    wake_host(r, frame);
}

static void copy_bytes(struct routine *r, struct operand to, struct operand size,
                       struct address from)
{
    struct lir *l = r->l;
    lir_helper(l, probe_read_kernel, lir_pointer(l, checked(r, to)),
               lir_bound(l, size, r->layout->sites.max_entry_size, r->fail), lir_pointer(l, from));
}

struct address runtime_table(struct lir *l, struct operand frame)
{
    struct operand half = lir_alu(l, lir_load(l, FRAME_FIELD(frame, holder)), BPF_AND, imm(1));
    return lir_indexed(l, FRAME_FIELD(frame, tables),
                       lir_alu(l, half, BPF_MUL, imm(sizeof(struct delta_table))));
}

struct operand runtime_slot(struct lir *l, struct address table, struct operand hash)
{
    struct operand index = lir_alu(l, hash, BPF_AND, lir_load(l, TABLE_FIELD(table, index_mask)));
    index = lir_alu(l, index, BPF_LSH, imm(3));
    return lir_alu(l, index, BPF_ADD, lir_load(l, TABLE_FIELD(table, index)));
}

/* Returns from the routine if the key is there; else gives its slot, or jumps to `crowded`. */
static struct address probe_table(struct routine *r, struct address table, struct operand key_size,
                                  lir_label crowded)
{
    struct lir *l = r->l;
    struct operand tag = lir_alu(l, r->params[1], BPF_RSH, imm(32));
    struct operand probes = lir_copy(l, imm(0));
    lir_label next = lir_label_new(l);
    lir_label vacant = lir_label_new(l);
    lir_place(l, next);
    struct address slot =
        checked(r, runtime_slot(l, table, lir_alu(l, r->params[1], BPF_ADD, probes)));
    struct operand entry = lir_load_sized(l, slot, 4);
    lir_branch(l, entry, IR_EQ, imm(0), vacant);
    lir_label other = lir_if(l, lir_load_sized(l, beyond(slot, 4), 4), IR_EQ, tag);
    struct operand same =
        lir_call(l, RUNTIME_EQUAL, entry, lir_add(l, r->params[0], r->layout->key), key_size);
    lir_return_if(l, same, IR_NE, imm(0), lir_alu(l, entry, BPF_ADD, key_size));
    lir_place(l, other);
    lir_update(l, probes, BPF_ADD, imm(1));
    lir_branch(l, probes, IR_ULT, imm(MAX_PROBES), next);
    lir_jump(l, crowded);
    lir_place(l, vacant);
    return slot;
}

static void build_find(struct routine *r)
{
    struct lir *l = r->l;
    struct operand frame = checked(r, r->params[0]).base;
    struct address key = at(frame, r->layout->key);
    struct operand key_size = lir_load_sized(l, beyond(key, offsetof(struct entry, size)), 4);
    struct address table = runtime_table(l, frame);
    lir_label overflow = lir_label_new(l);
    lir_label fill = lir_label_new(l);
    lir_label lost = lir_label_new(l);
    struct address slot = probe_table(r, table, key_size, overflow);

    struct operand entry = lir_load(l, TABLE_FIELD(table, next));
    struct operand end = lir_alu(l, lir_alu(l, entry, BPF_ADD, key_size), BPF_ADD, r->params[2]);
    lir_branch(l, end, IR_UGT, lir_load(l, TABLE_FIELD(table, limit)), overflow);
    lir_store(l, TABLE_FIELD(table, next), end);
    lir_store_sized(l, slot, 4, entry);
    lir_store_sized(l, beyond(slot, 4), 4, lir_alu(l, r->params[1], BPF_RSH, imm(32)));
    lir_branch(l, end, IR_ULE, lir_load(l, TABLE_FIELD(table, alarm)), fill);
    wake_host(r, frame);
    lir_jump(l, fill);

    lir_place(l, overflow);
    struct operand size = lir_alu(l, key_size, BPF_ADD, r->params[2]);
    lir_move(l, entry, ring_room(r, frame, size, imm(0), lost));
    lir_increase(l, FRAME_FIELD(frame, head), lir_add(l, size, 8));
    copy_bytes(r, entry, size, in_memory(r->layout->zeros));

    lir_place(l, fill);
    copy_bytes(r, entry, key_size, key);
    lir_return(l, lir_alu(l, entry, BPF_ADD, key_size));
    lir_place(l, lost);
    runtime_count_loss(l, r->layout, IR_LOSS_DELTA);
    wake_host(r, frame);
}

static void build_site_pid(struct routine *r)
{
    site_row_build_pid(r->l, r->layout, r->params, r->fail);
}

static void build_site_value(struct routine *r)
{
    site_row_build_value(r->l, r->layout, r->params, r->fail);
}

static const struct {
    void (*build)(struct routine *r);
    int param_count;
} ROUTINES[FUNCTION_COUNT] = {
    [FUNCTION_MAIN] = {NULL, -1},
    [FUNCTION_LOOP] = {NULL, -1},
    [RUNTIME_CLAIM] = {build_claim, 0},
    [RUNTIME_METER] = {build_meter, 1},
    [RUNTIME_LOCK] = {build_lock, 1},
    [RUNTIME_LOCK_ATTEMPT] = {build_lock_attempt, -1},
    [RUNTIME_RESERVE] = {build_reserve, 3},
    [RUNTIME_FIND] = {build_find, 3},
    [RUNTIME_HASH] = {build_hash, 2},
    [RUNTIME_EQUAL] = {build_equal, 3},
    [RUNTIME_COPY] = {build_copy, 2},
    [RUNTIME_LENGTH] = {build_length, 1},
    [RUNTIME_JOIN] = {build_join, 4},
    [RUNTIME_COMPARE] = {build_compare, 2},
    [RUNTIME_BOUNDED_BUCKET] = {build_bounded_bucket, 3},
    [RUNTIME_TASK_ID] = {build_task_id, 1},
    [RUNTIME_LOCATE] = {build_locate, 2},
    [RUNTIME_FIND_MAPPING] = {build_find_mapping, 3},
    [RUNTIME_FIND_SLOT] = {build_find_slot, 1},
    [RUNTIME_ANNOUNCE_FILE] = {build_announce_file, 1},
    [RUNTIME_ADD_NAME] = {build_add_name, -1},
    [RUNTIME_UNWIND] = {build_unwind, 2},
    [RUNTIME_UNWIND_STEP] = {build_unwind_step, -1},
    [RUNTIME_FIND_ROW] = {build_find_row, 2},
    [RUNTIME_FIND_RETURN] = {build_find_return, -1},
    [RUNTIME_SEND_CODE] = {build_send_code, -1},
    [RUNTIME_SEND_RETURN] = {build_send_return, -1},
    [RUNTIME_SEND_PAGE] = {build_send_page, -1},
    [RUNTIME_SITE_PID] = {build_site_pid, 1},
    [RUNTIME_SITE_VALUE] = {build_site_value, 3},
};

int runtime_param_count(enum function function)
{
    return ROUTINES[function].param_count;
}

void runtime_build(struct lir *l, enum function function, const struct layout *layout,
                   const struct kernel_facts *facts, struct runtime_limits limits)
{
    struct routine r = {l, layout, facts, limits, .fail = lir_label_new(l)};
    if (ROUTINES[function].param_count > 0)
        lir_params(l, r.params, ROUTINES[function].param_count);
    ROUTINES[function].build(&r);
    lir_place(l, r.fail);
    lir_return(l, imm(0));
}
