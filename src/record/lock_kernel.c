/* Waits for the kernel's locks, from the tracepoints contention_begin and contention_end. */
#include <stddef.h>

#include "record/fields.h"
#include "record/lock_sites.h"
#include "sym/stack.h"

enum {
    MAX_FRAMES = 16,
    FRAMES_TO_CALLER = 8, /* enough to get out of the locking code */
    SITE_FLAGS = SITE_FIRST_OWN,
    SITE_HOLDER,
    SITE_HOLDER_NAME,
    SITE_CLUES,
    SITE_VALUES = SITE_CLUES + CLUE_COUNT,
};

_Static_assert((int)SITE_VALUES <= MAX_SITE_VALUES, "a site has room for its values");

static void name_site(struct naming *n)
{
    struct lock_kind kind = kernel_lock_kind(n->values[SITE_FLAGS].number);
    n->site.type = kind.type;
    n->site.holder = (int32_t)n->values[SITE_HOLDER].number;
    n->holder_name = n->values[SITE_HOLDER_NAME].bytes;
    n->site.name = class_by_clues(n, kind.struct_name, n->values + SITE_CLUES);
    name_kernel_lock(&n->arena, n->host->symbolizer, n->frames, &n->site);
}

/* The low bits of `owner` are flags. An rwsem that readers have names one who may be long gone. */
static void find_holder(struct clause *c, struct ir_value *values)
{
    struct ir_builder *b = &c->b;
    ir_label unknown = ir_label_new(b);
    struct ir_value flags = values[SITE_FLAGS];
    struct ir_value is_mutex = ir_op(b, flags, IR_AND, ir_const(LOCK_MUTEX));
    struct ir_value offset = ir_copy_of(b, ir_const(member_offset(c->r, "mutex", "owner")));
    values[SITE_HOLDER] = ir_local(b, IR_I64);
    values[SITE_HOLDER_NAME] = ir_local(b, IR_STRING_OF(IR_COMM_SIZE));

    ir_label mutex = ir_if(b, is_mutex, IR_EQ, ir_const(0));
    ir_label rwsem = ir_if(b, flags, IR_NE, ir_const(LOCK_READ));
    ir_branch(b, flags, IR_NE, ir_const(LOCK_WRITE), unknown);
    ir_place(b, rwsem);
    ir_move(b, offset, ir_const(member_offset(c->r, "rw_semaphore", "owner")));
    ir_place(b, mutex);
    ir_branch(b, offset, IR_LT, ir_const(0), unknown);
    struct ir_value task =
        ir_read(b, IR_U64, IR_KERNEL, ir_op(b, values[SITE_ADDRESS], IR_ADD, offset), unknown);
    mutex = ir_if(b, is_mutex, IR_EQ, ir_const(0));
    ir_branch(b, ir_op(b, task, IR_AND, ir_const(1)), IR_NE, ir_const(0), unknown);
    ir_place(b, mutex);
    ir_update(b, task, IR_AND, ir_const(~7));
    ir_branch(b, task, IR_EQ, ir_const(0), unknown);

    struct ir_value name =
        ir_op(b, task, IR_ADD, ir_const(member_offset(c->r, "task_struct", "comm")));
    ir_move(b, values[SITE_HOLDER_NAME],
            ir_read(b, IR_STRING_OF(IR_COMM_SIZE), IR_KERNEL, name, unknown));
    ir_move(
        b, values[SITE_HOLDER],
        ir_compute(b, IR_I64, (struct ir_insn){IR_CONTEXT, .context = IR_CTX_ID_OF, .a = task}));
    ir_place(b, unknown);
}

/* A stack costs more than all the rest, so it is taken only to be shown or to name the lock. */
static struct ir_value take_stack(struct clause *c, struct ir_value is_named)
{
    bool is_shown = c->r->options->with_lock_stacks;
    struct ir_value stack =
        ir_local(&c->b, IR_STACK_OF(kernel_stack_size(is_shown ? MAX_FRAMES : FRAMES_TO_CALLER)));
    ir_label spared = ir_if(&c->b, is_shown ? ir_const(0) : is_named, IR_EQ, ir_const(0));
    ir_add(&c->b, (struct ir_insn){IR_CONTEXT, .dst = stack, .context = IR_CTX_KERNEL_STACK});
    ir_place(&c->b, spared);
    return stack;
}

static struct ir_value spin_member(struct clause *c, struct ir_value spin, size_t offset)
{
    return ir_op(&c->b, spin, IR_ADD, ir_const((int64_t)offset));
}

/* The offset of this CPU's spin on a lock, or 0. */
static struct ir_value spin_on(struct lock_tracer *t, struct clause *c, struct ir_value address)
{
    struct ir_value found = ir_local(&c->b, IR_I64);
    for (int i = 0; i < 2; i++) {
        struct ir_value spin = ir_const(offsetof(struct lock_cpu, spins) + i * sizeof(struct spin));
        ir_label other = ir_if(&c->b, cpu_load(t, c, spin), IR_EQ, address);
        ir_move(&c->b, found, spin);
        ir_place(&c->b, other);
    }
    return found;
}

static void give_up(struct clause *c, enum ir_loss_kind kind)
{
    ir_add(&c->b, (struct ir_insn){IR_LOSE, .number = kind});
    ir_jump(&c->b, c->done);
}

/* Where a new spin goes. One that is there for the same lock has missed its end. */
static struct ir_value claim_spin(struct lock_tracer *t, struct clause *c, struct ir_value address)
{
    struct ir_builder *b = &c->b;
    /* Those who wait for an rwlock queue up on the spinlock in its second half. */
    ir_branch(b, spin_on(t, c, ir_op(b, address, IR_SUB, ir_const(4))), IR_NE, ir_const(0),
              c->done);
    struct ir_value spin = spin_on(t, c, address);
    ir_label found = ir_if(b, spin, IR_EQ, ir_const(0));
    ir_move(b, spin, spin_on(t, c, ir_const(0)));
    ir_branch(b, spin, IR_NE, ir_const(0), found);
    ir_add(b, (struct ir_insn){IR_LOSE, .number = IR_LOSS_MISSED});
    ir_move(b, spin, ir_const(offsetof(struct lock_cpu, spins)));
    ir_place(b, found);
    return spin;
}

static void add_begin(struct lock_tracer *t, const struct probe *probe, struct sleeper sleeper)
{
    struct clause c = clause_begin(t->r, probe->name);
    struct ir_builder *b = &c.b;
    clause_require_followed(&c);
    ir_label free = ir_if(b, cpu_load(t, &c, ir_const(0)), IR_EQ, ir_context(b, IR_CTX_TASK, 0));
    give_up(&c, IR_LOSS_MISSED);
    ir_place(b, free);

    struct ir_value values[SITE_VALUES];
    struct ir_value address = values[SITE_ADDRESS] = ir_context(b, IR_CTX_ARG, 0);
    struct ir_value flags = values[SITE_FLAGS] = typed_number(&c, typed_at(&c, probe, "1"));
    struct ir_value way = ir_op(b, flags, IR_AND, ir_const(LOCK_SPIN | LOCK_MUTEX));
    struct ir_value spin = ir_local(b, IR_I64);
    ir_label sleeps = ir_if(b, way, IR_EQ, ir_const(LOCK_SPIN));
    ir_move(b, spin, claim_spin(t, &c, address));
    cpu_store(t, &c, spin, address);
    ir_place(b, sleeps);
    /* A mutex's waiter begins again each time that it goes from spinning to sleeping. */
    ir_label other = ir_if(b, way, IR_GE, ir_const(LOCK_MUTEX));
    ir_branch(b, ir_get(b, sleeper.address, NULL), IR_EQ, address, c.done);
    ir_place(b, other);

    struct ir_value now = ir_context(b, IR_CTX_CLOCK, 0);
    find_holder(&c, values);
    struct ir_value is_named = gather_clues(t, &c, address, flags, values + SITE_CLUES);
    values[SITE_STACK] = take_stack(&c, is_named);
    struct ir_value site =
        note_site(t, &c, name_site, values + SITE_ADDRESS, SITE_VALUES - SITE_ADDRESS);

    sleeps = ir_if(b, spin, IR_NE, ir_const(0));
    cpu_store(t, &c, spin_member(&c, spin, offsetof(struct spin, site)), site);
    cpu_store(t, &c, spin_member(&c, spin, offsetof(struct spin, since_ns)), now);
    ir_jump(b, c.done);
    ir_place(b, sleeps);
    ir_set(b, sleeper.address, NULL, address);
    ir_set(b, sleeper.site, NULL, site);
    ir_set(b, sleeper.since_ns, NULL, now);
    note_sleep(t, &c, false, site, now);
    clause_end(&c, &probe, 1);
}

static void add_end(struct lock_tracer *t, const struct probe *probe, struct sleeper sleeper)
{
    struct clause c = clause_begin(t->r, probe->name);
    struct ir_builder *b = &c.b;
    clause_require_followed(&c);
    ir_label found = ir_label_new(b);
    struct ir_value address = ir_context(b, IR_CTX_ARG, 0);
    struct ir_value spin = spin_on(t, &c, address);
    struct ir_value site = ir_local(b, IR_I64);
    struct ir_value since_ns = ir_local(b, IR_I64);

    ir_label sleeps = ir_if(b, spin, IR_NE, ir_const(0));
    ir_move(b, site, cpu_load(t, &c, spin_member(&c, spin, offsetof(struct spin, site))));
    ir_move(b, since_ns, cpu_load(t, &c, spin_member(&c, spin, offsetof(struct spin, since_ns))));
    cpu_store(t, &c, spin, ir_const(0));
    ir_jump(b, found);
    ir_place(b, sleeps);
    ir_branch(b, ir_get(b, sleeper.address, NULL), IR_NE, address, c.done);
    ir_move(b, site, ir_get(b, sleeper.site, NULL));
    ir_move(b, since_ns, ir_get(b, sleeper.since_ns, NULL));
    ir_set(b, sleeper.address, NULL, ir_const(0));
    note_waking(t, &c, false);
    ir_place(b, found);
    note_time(t, &c, TIME_WAITED, site, since_ns);
    clause_end(&c, &probe, 1);
}

void add_kernel_locks(struct lock_tracer *t)
{
    const struct probe *begin = probe_named(t->r, "rawtp:::contention_begin");
    const struct probe *end = probe_named(t->r, "rawtp:::contention_end");
    struct sleeper sleeper = {thread_word(t, "the lock", false), thread_word(t, "its site", false),
                              thread_word(t, "its start", false)};
    if (begin && end) {
        add_begin(t, begin, sleeper);
        add_end(t, end, sleeper);
    }
}
