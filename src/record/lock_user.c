/*
 * Waits for locks in user programs; and, if asked, every use of a pthread lock. A wait is a sleep
 * in futex(2). It is seen from the scheduler, since a hook on one system call slows them all.
 */
#include <linux/futex.h>

#include "probe/search.h"
#include "record/fields.h"
#include "record/lock_sites.h"
#include "sym/stack.h"
#include "sym/task.h"

enum {
    MAX_FRAMES = 24,
    INTERRUPTIBLE = 1, /* of a thread's state */
    COMPAT_FUTEX_TIME64 = 422,
    INHERITING = 1 << FUTEX_LOCK_PI | 1 << FUTEX_LOCK_PI2,
    PLAIN = 1 << FUTEX_WAIT | INHERITING,
    WAITING = PLAIN | 1 << FUTEX_WAIT_BITSET | 1 << FUTEX_WAIT_REQUEUE_PI,

    SITE_IS_FUTEX = SITE_FIRST_OWN,
    SITE_IS_PLAIN,
    SITE_OWNER,
    SITE_WRITER,
    SITE_VALUES,

    /* In glibc: from a mutex to its __owner, and from an rwlock's futexes to its __cur_writer. */
    OWNER_OFFSET = 8,
    WRITER_OFFSET = 16,
};

/* A holder is known by its id alone. If it has exited, it has left a site with its name. */
static const char *holder_name(struct recorder *r, int32_t tid)
{
    struct locks *locks = r->options->locks;
    if (tid && !locks_thread_name(locks, tid))
        locks_name_thread(locks, tid, task_stat(tid, tid).name);
    return tid ? locks_thread_name(locks, tid) : NULL;
}

static void name_site(struct naming *n)
{
    const struct datum *values = n->values;
    struct futex_wait wait = {values[SITE_IS_FUTEX].number, values[SITE_IS_PLAIN].number,
                              (int32_t)values[SITE_OWNER].number,
                              (int32_t)values[SITE_WRITER].number};
    n->site.pid = (int32_t)values[SITE_PID].number;
    name_user_lock(&n->arena, n->host->symbolizer, n->frames, wait, &n->site);
    n->holder_name = holder_name(n->t->r, n->site.holder);
}

/* The caller has set the values from SITE_ADDRESS on, but for the stack. */
static struct ir_value note_user_site(struct lock_tracer *t, struct clause *c,
                                      struct ir_value *values)
{
    values[SITE_STACK] = ir_compute(
        &c->b, IR_STACK_OF(user_stack_size(MAX_FRAMES, STACK_WITH_ADDRESSES)),
        (struct ir_insn){IR_CONTEXT, .context = IR_CTX_USER_STACK, .number = STACK_WITH_ADDRESSES});
    return note_site(t, c, name_site, values + SITE_ADDRESS, SITE_VALUES - SITE_ADDRESS);
}

/* 1 if the number, which is below 64, is among the bits. */
static struct ir_value is_one_of(struct ir_builder *b, struct ir_value number, int64_t bits)
{
    return ir_op(b, ir_op(b, ir_const(bits), IR_SHR, number), IR_AND, ir_const(1));
}

static void require_futex_call(struct clause *c)
{
    struct ir_builder *b = &c->b;
    const struct probe *call = probe_named(c->r, "syscall::futex:entry");
    if (!call)
        return;
    ir_label found = ir_label_new(b);
    struct ir_value number = ir_context(b, IR_CTX_SYSCALL, 0);
    ir_label native = ir_if(b, ir_context(b, IR_CTX_COMPAT, 0), IR_NE, ir_const(0));
    ir_branch(b, number, IR_EQ, ir_const(call->numbers[ABI_COMPAT]), found);
    ir_branch(b, number, IR_EQ, ir_const(COMPAT_FUTEX_TIME64), found);
    ir_jump(b, c->done);
    ir_place(b, native);
    ir_branch(b, number, IR_NE, ir_const(call->numbers[ABI_NATIVE]), c->done);
    ir_place(b, found);
}

static void add_exit(struct lock_tracer *t, const struct probe *probe)
{
    struct clause c = clause_begin(t->r, probe->name);
    clause_require_followed(&c);
    note_site(t, &c, NULL, (struct ir_value[]){ir_const(0)}, 1);
    clause_end(&c, &probe, 1);
}

/* A lock is waited on for the value 2 or 3. What lies beyond any other futex may be anything. */
static void find_holder(struct ir_builder *b, struct ir_value command, struct ir_value *values)
{
    ir_label unknown = ir_label_new(b);
    ir_label inherits = ir_if(b, is_one_of(b, command, INHERITING), IR_EQ, ir_const(0));
    struct ir_value expected = ir_context(b, IR_CTX_SYSCALL_ARG, 2);
    ir_branch(b, ir_op(b, expected, IR_AND, ir_const(UINT32_MAX - 1)), IR_NE, ir_const(2), unknown);
    ir_place(b, inherits);
    struct ir_value owner = ir_op(b, values[SITE_ADDRESS], IR_ADD, ir_const(OWNER_OFFSET));
    ir_move(b, values[SITE_OWNER], ir_read(b, IR_INT_OF(4, true), IR_USER, owner, unknown));
    ir_branch(b, values[SITE_IS_PLAIN], IR_NE, ir_const(0), unknown);
    struct ir_value writer = ir_op(b, values[SITE_ADDRESS], IR_AND, ir_const(~7));
    ir_update(b, writer, IR_ADD, ir_const(WRITER_OFFSET));
    ir_move(b, values[SITE_WRITER], ir_read(b, IR_INT_OF(4, true), IR_USER, writer, unknown));
    ir_place(b, unknown);
}

static void add_sleep(struct lock_tracer *t, const struct probe *probe, struct sleeper sleeper)
{
    struct clause c = clause_begin(t->r, probe->name);
    struct ir_builder *b = &c.b;
    struct ir_value state = typed_number(&c, typed_at(&c, probe, "3"));
    ir_branch(b, ir_op(b, state, IR_AND, ir_const(INTERRUPTIBLE)), IR_EQ, ir_const(0), c.done);
    ir_branch(b, typed_number(&c, typed_at(&c, probe, "0")), IR_NE, ir_const(0), c.done);
    require_futex_call(&c);
    clause_require_followed(&c);
    struct ir_value command = ir_op(b, ir_context(b, IR_CTX_SYSCALL_ARG, 1), IR_AND, ir_const(63));
    ir_branch(b, is_one_of(b, command, WAITING), IR_EQ, ir_const(0), c.done);

    struct ir_value now = ir_context(b, IR_CTX_CLOCK, 0);
    struct ir_value values[SITE_VALUES] = {[SITE_ADDRESS] = ir_context(b, IR_CTX_SYSCALL_ARG, 0),
                                           [SITE_IS_FUTEX] = ir_const(1),
                                           is_one_of(b, command, PLAIN),
                                           ir_local(b, IR_I64),
                                           ir_local(b, IR_I64)};
    ir_set(b, sleeper.since_ns, NULL, now);
    find_holder(b, command, values);
    struct ir_value site = note_user_site(t, &c, values);
    ir_set(b, sleeper.site, NULL, site);
    note_sleep(t, &c, true, site, now);
    clause_end(&c, &probe, 1);
}

static void add_end(struct lock_tracer *t, const struct probe *probe, struct sleeper sleeper,
                    bool is_in_time)
{
    struct clause c = clause_begin(t->r, probe->name);
    struct ir_builder *b = &c.b;
    require_futex_call(&c); /* which costs less than a look at the thread's variables */
    struct ir_value site = ir_get(b, sleeper.site, NULL);
    ir_branch(b, site, IR_EQ, ir_const(0), c.done);
    ir_set(b, sleeper.site, NULL, ir_const(0));
    note_waking(t, &c, true);
    if (is_in_time)
        note_time(t, &c, TIME_WAITED, site, ir_get(b, sleeper.since_ns, NULL));
    clause_end(&c, &probe, 1);
}

/* The cheapest that this kernel has of the probes that fire in a thread once it runs again. */
static const struct probe *probe_after_sleep(struct recorder *r)
{
    static const char *const PATTERNS[] = {"rawtp:::sched_exit_tp",
                                           "fbt::finish_task_switch:entry"};
    for (size_t i = 0; i < COUNT_OF(PATTERNS); i++) {
        probe_list found = {0};
        if (catalogue_search(r->arena, r->catalogue, PATTERNS[i], &found, &(struct error){0}) == 0)
            return found.items[0];
    }
    return probe_named(r, "syscall::futex:return");
}

void add_futexes(struct lock_tracer *t)
{
    const struct probe *exiting = probe_named(t->r, "rawtp:::sched_process_exit");
    const struct probe *leaving = probe_named(t->r, "rawtp:::sched_switch");
    const struct probe *back = probe_after_sleep(t->r);
    struct sleeper sleeper = {.site = thread_word(t, "the futex", false),
                              .since_ns = thread_word(t, "its start", false)};
    if (!exiting || !leaving || !back)
        return;
    add_exit(t, exiting);
    /* The kernel may skip a kprobe, and counts that. The wait must not last to the next one. */
    if (back->hook == HOOK_KPROBE)
        add_end(t, leaving, sleeper, false);
    add_sleep(t, leaving, sleeper);
    add_end(t, back, sleeper, true);
}

struct holds {
    struct lock_tracer *t;
    struct ir_var *wanted, *wanted_site; /* between a call and its return */
    struct ir_var *site, *since_ns;      /* for each lock that the thread holds */
};

static void start_taking(struct holds *h, struct clause *c, struct ir_value address)
{
    struct ir_value values[SITE_VALUES] = {[SITE_ADDRESS] = address,
                                           [SITE_IS_FUTEX] = ir_const(0),
                                           ir_const(1),
                                           ir_const(0),
                                           ir_const(0)};
    ir_set(&c->b, h->wanted, NULL, address);
    ir_set(&c->b, h->wanted_site, NULL, note_user_site(h->t, c, values));
}

static void release(struct holds *h, struct clause *c, struct ir_value address)
{
    struct ir_builder *b = &c->b;
    struct ir_value site = ir_get(b, h->site, &address);
    ir_label unseen = ir_if(b, site, IR_NE, ir_const(0));
    note_time(h->t, c, TIME_HELD, site, ir_get(b, h->since_ns, &address));
    ir_set(b, h->site, &address, ir_const(0));
    ir_set(b, h->since_ns, &address, ir_const(0));
    ir_place(b, unseen);
}

static void on_lock(struct holds *h, struct clause *c)
{
    start_taking(h, c, ir_context(&c->b, IR_CTX_ARG, 0));
}

static void on_unlock(struct holds *h, struct clause *c)
{
    release(h, c, ir_context(&c->b, IR_CTX_ARG, 0));
}

static void on_wait(struct holds *h, struct clause *c)
{
    release(h, c, ir_context(&c->b, IR_CTX_ARG, 1));
    start_taking(h, c, ir_context(&c->b, IR_CTX_ARG, 1));
}

/* A lock that the thread takes again ends one hold and starts another, so no time counts twice. */
static void on_woken(struct holds *h, struct clause *c)
{
    struct ir_builder *b = &c->b;
    struct ir_value address = ir_get(b, h->wanted, NULL);
    ir_branch(b, address, IR_EQ, ir_const(0), c->done);
    ir_set(b, h->wanted, NULL, ir_const(0));
    release(h, c, address);
    ir_set(b, h->site, &address, ir_get(b, h->wanted_site, NULL));
    ir_set(b, h->since_ns, &address, ir_context(b, IR_CTX_CLOCK, 0));
}

static void on_locked(struct holds *h, struct clause *c)
{
    struct ir_value result =
        ir_extend(&c->b, ir_context(&c->b, IR_CTX_RESULT, 0), IR_INT_OF(4, true));
    ir_branch(&c->b, result, IR_NE, ir_const(0), c->done);
    on_woken(h, c);
}

void add_lock_holds(struct lock_tracer *t)
{
    static const struct {
        const char *functions, *name;
        void (*build)(struct holds *h, struct clause *c);
    } ROWS[] = {
        {"mutex_lock mutex_trylock mutex_timedlock rwlock_rdlock rwlock_wrlock rwlock_tryrdlock "
         "rwlock_trywrlock",
         "entry", on_lock},
        {"mutex_lock mutex_trylock mutex_timedlock rwlock_rdlock rwlock_wrlock rwlock_tryrdlock "
         "rwlock_trywrlock",
         "return", on_locked},
        {"mutex_unlock rwlock_unlock", "entry", on_unlock},
        {"cond_wait cond_timedwait cond_clockwait", "entry", on_wait},
        {"cond_wait cond_timedwait cond_clockwait", "return", on_woken},
    };
    struct recorder *r = t->r;
    struct holds h = {t, thread_word(t, "the wanted lock", false),
                      thread_word(t, "its site", false), thread_word(t, "the held locks", true),
                      thread_word(t, "their times", true)};
    for (size_t i = 0; i < COUNT_OF(ROWS) && !r->error->set; i++) {
        probe_list found = {0};
        char *rest = arena_strdup(r->arena, ROWS[i].functions);
        /* A static program has only the functions that it uses. */
        for (const char *function; (function = strsep(&rest, " "));)
            catalogue_search(r->arena, r->catalogue,
                             arena_printf(r->arena, "pid%d::pthread_%s:%s",
                                          target_pid(r->options->target), function, ROWS[i].name),
                             &found, &(struct error){0});
        if (!found.count && ROWS[i].build == on_lock)
            error_set(r->error, "--hold finds no pthread_mutex_lock in the process");
        if (!found.count)
            continue;
        struct clause c = clause_begin(r, ROWS[i].name);
        ROWS[i].build(&h, &c);
        clause_end(&c, found.items, found.count);
    }
}
