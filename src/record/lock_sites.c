/* Sites and their times: summed up in the kernel for a live report, or else written as events. */
#include "record/lock_sites.h"

#include <sys/sysinfo.h>

#include "base/clock.h"
#include "eval/ledger.h"

static struct ir_insn on_this_cpu(struct lock_tracer *t, struct clause *c, enum ir_op op,
                                  struct ir_value offset)
{
    struct ir_value start =
        ir_op(&c->b, ir_context(&c->b, IR_CTX_CPU, 0), IR_MUL, ir_const(sizeof(struct lock_cpu)));
    return (struct ir_insn){op, .var = t->cpus, .type = IR_U64,
                            .b = ir_op(&c->b, start, IR_ADD, offset)};
}

struct ir_value cpu_load(struct lock_tracer *t, struct clause *c, struct ir_value offset)
{
    return ir_compute(&c->b, IR_U64, on_this_cpu(t, c, IR_LOAD, offset));
}

void cpu_store(struct lock_tracer *t, struct clause *c, struct ir_value offset,
               struct ir_value value)
{
    struct ir_insn store = on_this_cpu(t, c, IR_STORE, offset);
    store.a = value;
    ir_add(&c->b, store);
}

struct ir_var *thread_word(struct lock_tracer *t, const char *name, bool by_lock)
{
    return ir_var_new(t->r->program, (struct ir_var){.name = name,
                                                     .scope = IR_THREAD,
                                                     .type = IR_U64,
                                                     .keys = &IR_U64,
                                                     .key_count = by_lock,
                                                     .limit = by_lock ? 16384 : 0,
                                                     .zero_deletes = by_lock});
}

struct ir_value enter_untraced(struct lock_tracer *t, struct clause *c)
{
    struct ir_value task = ir_context(&c->b, IR_CTX_TASK, 0);
    struct ir_value is_nested = ir_test(&c->b, cpu_load(t, c, ir_const(0)), IR_EQ, task);
    cpu_store(t, c, ir_const(0), task);
    return ir_op(&c->b, task, IR_MUL, is_nested);
}

void leave_untraced(struct lock_tracer *t, struct clause *c, struct ir_value entered)
{
    cpu_store(t, c, ir_const(0), entered);
}

static void describe(struct naming *n, const struct site_source *source)
{
    const struct datum *values = n->values;
    n->site =
        (struct lock_site){values[SITE_ADDRESS].number, .tid = (int32_t)values[SITE_TID].number};
    if (!source->name)
        return;
    n->frames =
        symbolizer_frames(n->host->symbolizer, values[SITE_STACK].bytes, values[SITE_STACK].length);
    source->name(n);
}

static int write_site(const struct ir_action *action, struct host *host, const struct datum *args,
                      struct datum *result)
{
    const struct site_source *source = (const struct site_source *)action;
    struct recorder *r = source->t->r;
    const struct datum *values = args + ARG_FIRST_OWN;
    uint64_t key[] = {values[SITE_ID].number,
                      hash_bytes(values[SITE_THREAD].bytes, values[SITE_THREAD].length)};
    (void)result;
    if (!recorder_is_new(r, key, sizeof(key)))
        return 0;
    struct naming n = {source->t, host, .values = values};
    describe(&n, source);
    struct written_value fields[] = {
        {.number = values[SITE_ID].number}, {.number = (int64_t)n.site.address},
        {.number = n.site.pid != 0},        written_text(n.site.name),
        written_text(n.site.type),          written_text(n.site.caller),
        written_text(n.site.stack),         written_text(values[SITE_THREAD].bytes),
        {.number = n.site.holder},          written_text(n.holder_name)};
    int status = write_record(r, host, &source->t->site_class, args, fields, NULL);
    arena_free(&n.arena);
    return status;
}

/* A site of no lock, by which a trace with no waits is still known for one of locks. */
static int write_empty_site(const struct ir_action *action, struct host *host,
                            const struct datum *args, struct datum *result)
{
    struct lock_tracer *t = (struct lock_tracer *)action;
    struct datum event[] = {{.number = (int64_t)clock_ns(CLOCK_MONOTONIC)},
                            {.number = UNKNOWN_ID},
                            {.number = UNKNOWN_ID}};
    struct written_value fields[MAX_FIELDS];
    (void)args, (void)result;
    for (uint32_t i = 0; i < t->site_class.field_count; i++)
        fields[i] = written_text(NULL);
    return write_record(t->r, host, &t->site_class, event, fields, NULL);
}

static void mix(struct ir_builder *b, struct ir_value hash, struct ir_value word)
{
    ir_update(b, hash, IR_XOR, word);
    ir_update(b, hash, IR_MUL, ir_const((int64_t)UINT64_C(0x9e3779b97f4a7c15)));
    ir_update(b, hash, IR_XOR, ir_op(b, hash, IR_SHR, ir_const(32)));
}

static struct ir_var *var_for_sites(struct clause *c, const struct ir_value *values, uint32_t count)
{
    struct ir_type keys[MAX_SITE_VALUES];
    for (uint32_t i = 0; i < count; i++)
        keys[i] = ir_type_of(c->b.function, values[i]);
    return ir_var_new(c->r->program, (struct ir_var){.name = "the sites of waits",
                                                     .type = IR_I64,
                                                     .keys = keys,
                                                     .key_count = count});
}

struct ir_value note_site(struct lock_tracer *t, struct clause *c, void (*name)(struct naming *n),
                          const struct ir_value *values, uint32_t count)
{
    struct ir_builder *b = &c->b;
    struct ir_value all[MAX_SITE_VALUES] = {
        ir_copy_of(b, ir_const((int64_t)t->sources.count + 1)), ir_context(b, IR_CTX_PID, 0),
        ir_context(b, IR_CTX_TID, 0), ir_context(b, IR_CTX_COMM, 0)};
    memcpy(all + SITE_ADDRESS, values, count * sizeof(*values));
    count += SITE_ADDRESS;
    for (uint32_t i = SITE_TID; i < count; i++) {
        struct ir_type type = ir_type_of(b->function, all[i]);
        if (type.kind == IR_INT)
            mix(b, all[SITE_ID], all[i]);
        for (uint32_t at = 0; type.kind == IR_BYTES && at < type.size; at += 8)
            mix(b, all[SITE_ID], ir_load(b, IR_U64, all[i], ir_const(at)));
    }

    struct site_source *source = arena_new(c->r->arena, struct site_source);
    *source = (struct site_source){{write_site, .name = "site"}, t, name, NULL};
    vec_push(c->r->arena, &t->sources, source);
    struct ir_value entered = enter_untraced(t, c);
    if (c->r->options->folder) {
        for (uint32_t i = 0; i < count; i++)
            clause_add(c, all[i]);
        clause_emit(c, &source->action, false);
    } else {
        source->var = var_for_sites(c, all, count);
        vec_push(c->r->arena, &t->at_end.vars, source->var);
        struct ir_insn increase = ir_on_element(IR_INCREASE, source->var, all);
        increase.a = ir_const(1);
        ir_add(b, increase);
    }
    leave_untraced(t, c, entered);
    return all[SITE_ID];
}

void note_time(struct lock_tracer *t, struct clause *c, enum lock_time which, struct ir_value site,
               struct ir_value since_ns)
{
    struct ir_value ns = ir_op(&c->b, ir_context(&c->b, IR_CTX_CLOCK, 0), IR_SUB, since_ns);
    struct ir_value entered = enter_untraced(t, c);
    if (c->r->options->folder) {
        clause_add(c, site);
        clause_add(c, ns);
        clause_emit(c, t->time_actions[which], false);
    } else {
        struct ir_insn sample = ir_on_element(IR_SAMPLE, t->times[which], &site);
        sample.a = ns;
        sample.b = ir_const(1);
        ir_add(&c->b, sample);
    }
    leave_untraced(t, c, entered);
}

/* Moves a site's times from the host's tables to the table of locks. */
static void take_times(struct lock_tracer *t, struct host *host, struct datum id,
                       struct lock_site site)
{
    struct lock_figures *figures = NULL;
    for (int which = 0; which < LOCK_TIMES; which++) {
        struct agg_table *table = agg_table_of(host->store, t->times[which]);
        struct agg_row *row = agg_find(table, &id);
        if (!row)
            continue;
        figures = figures ? figures : locks_add(t->r->options->locks, site);
        if (which == TIME_HELD) {
            figures->holds = agg_summary(table, row);
            figures->acquired = figures->holds.count;
        } else {
            int64_t weights[LOCK_BUCKETS];
            agg_buckets(table, row, weights);
            lock_add_buckets(figures, weights);
            figures->waits = agg_summary(table, row);
            figures->contended = figures->waits.count;
        }
        agg_remove(table, row);
    }
}

static int fill_table(const struct ir_action *action, struct host *host, const struct datum *args,
                      struct datum *result)
{
    struct lock_tracer *t = (struct lock_tracer *)action;
    struct locks *locks = t->r->options->locks;
    (void)args, (void)result;
    vec_each(source, &t->sources) {
        struct agg_table *table = agg_table_of(host->store, (*source)->var);
        for (struct agg_row *row = agg_first(table); row; row = agg_next(table, row)) {
            struct datum values[MAX_SITE_VALUES];
            agg_keys(table, row, values);
            struct naming n = {t, host, .values = values};
            describe(&n, *source);
            locks_name_thread(locks, n.site.tid, values[SITE_THREAD].bytes);
            locks_name_thread(locks, n.site.holder, n.holder_name);
            take_times(t, host, values[SITE_ID], n.site);
            arena_free(&n.arena);
        }
    }
    for (int which = 0; which < LOCK_TIMES; which++) {
        struct agg_table *table = agg_table_of(host->store, t->times[which]);
        for (struct agg_row *row; (row = agg_first(table));)
            take_times(t, host, agg_key(table, row, 0),
                       (struct lock_site){.tid = -1, .name = LOCK_NAME_LOST});
    }
    for (struct ledger_entry entry = {0}; ledger_next(host, &entry);)
        if (entry.total && loss_is_of_events(entry.loss.name, strlen(entry.loss.name)))
            locks->lost_events += entry.total;
    return 0;
}

void add_locks(struct recorder *r)
{
    static const struct written_field SITE[] = {
        HEX_FIELD("site"),   HEX_FIELD("address"), {"is_user", WRITTEN_INTEGER, .size = 1},
        TEXT_FIELD("class"), TEXT_FIELD("type"),   TEXT_FIELD("caller"),
        TEXT_FIELD("stack"), TEXT_FIELD("thread"), {"holder_tid", WRITTEN_INTEGER, .size = 4},
        TEXT_FIELD("holder")};
    static struct written_field time[] = {HEX_FIELD("site"), {"ns", WRITTEN_INTEGER, .size = 8}};
    struct lock_tracer *t = arena_new(r->arena, struct lock_tracer);
    *t = (struct lock_tracer){{r->options->folder ? write_empty_site : fill_table, .name = "end"},
                              r,
                              .site_class = {"sonde_lock_site", SITE, COUNT_OF(SITE), 0}};
    t->cpus = ir_var_new(r->program, (struct ir_var){.name = "the spinning threads",
                                                     .type = IR_BYTES_OF(get_nprocs_conf() *
                                                                         sizeof(struct lock_cpu))});
    for (int which = 0; which < LOCK_TIMES; which++) {
        const char *name = which == TIME_HELD ? "sonde_lock_hold" : "sonde_lock_wait";
        struct ir_var var = {.name = name,
                             .type = {.kind = IR_STATS},
                             .stats = *lock_wait_stats(),
                             .keys = &IR_I64,
                             .key_count = 1};
        if (which == TIME_HELD)
            var.stats = (struct ir_stats){.parts = var.stats.parts};
        t->times[which] = ir_var_new(r->program, var);
        vec_push(r->arena, &t->at_end.vars, t->times[which]);
        t->time_actions[which] =
            plain_action(r, name, (field_list){.items = time, .count = COUNT_OF(time)}, false);
    }
    add_unfinished_waits(t);
    add_kernel_locks(t);
    add_futexes(t);
    if (r->options->with_holds)
        add_lock_holds(t);
    add_host_clause(r, catalogue_probe(r->catalogue, PROBE_END), &t->at_end);
}
