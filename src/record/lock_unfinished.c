/*
 * Waits that are still under way when tracing ends are often the longest, so they count up to then.
 * The host cannot read threads' own variables: it is told of each sleep and of each waking.
 */
#include "base/clock.h"
#include "record/lock_sites.h"
#include "sym/task.h"

enum {
    KEY_PID,
    KEY_TID,
    KEY_IS_USER, /* a thread in futex(2) may also wait for a lock of the kernel's */
    KEY_COUNT
};

struct unfinished {
    struct ir_action at_end;
    struct lock_tracer *t;
    struct ir_var *site, *since_ns;
};

static void set_for_thread(struct clause *c, struct ir_var *var, bool is_user,
                           struct ir_value value)
{
    struct ir_value keys[KEY_COUNT] = {ir_context(&c->b, IR_CTX_PID, 0),
                                       ir_context(&c->b, IR_CTX_TID, 0), ir_const(is_user)};
    ir_set(&c->b, var, keys, value);
}

void note_sleep(struct lock_tracer *t, struct clause *c, bool is_user, struct ir_value site,
                struct ir_value since_ns)
{
    struct ir_value entered = enter_untraced(t, c);
    set_for_thread(c, t->unfinished->site, is_user, site);
    set_for_thread(c, t->unfinished->since_ns, is_user, since_ns);
    leave_untraced(t, c, entered);
}

void note_waking(struct lock_tracer *t, struct clause *c, bool is_user)
{
    struct ir_value entered = enter_untraced(t, c);
    set_for_thread(c, t->unfinished->site, is_user, ir_const(0));
    leave_untraced(t, c, entered);
}

/* The kernel may have skipped the handler of a wait's end, so the thread must be seen to wait. */
static bool still_waits(const struct datum *keys)
{
    char state = task_stat((pid_t)keys[KEY_PID].number, (pid_t)keys[KEY_TID].number).state;
    return state == 'D' || (state == 'S' && keys[KEY_IS_USER].number);
}

static int add_wait(struct lock_tracer *t, struct host *host, const struct datum *keys,
                    struct datum site, int64_t since_ns)
{
    int64_t now_ns = (int64_t)clock_ns(CLOCK_MONOTONIC);
    if (!t->r->options->folder) {
        struct agg_table *times = agg_table_of(host->store, t->times[TIME_WAITED]);
        agg_sample(times, agg_insert(times, &site), now_ns - since_ns, 1);
        return 0;
    }
    const struct ir_action *write = t->time_actions[TIME_WAITED];
    struct datum record[] = {
        {.number = now_ns}, keys[KEY_PID], keys[KEY_TID], site, {.number = now_ns - since_ns}};
    return write->run(write, host, record, NULL);
}

static int finish_waits(const struct ir_action *action, struct host *host, const struct datum *args,
                        struct datum *result)
{
    const struct unfinished *u = (const struct unfinished *)action;
    struct agg_table *sites = agg_table_of(host->store, u->site);
    struct agg_table *starts = agg_table_of(host->store, u->since_ns);
    (void)args, (void)result;
    for (struct agg_row *row = agg_first(sites); row; row = agg_next(sites, row)) {
        struct datum keys[KEY_COUNT];
        agg_keys(sites, row, keys);
        struct datum site = agg_value(sites, row);
        struct agg_row *start = agg_find(starts, keys);
        if (site.number && start && still_waits(keys) &&
            add_wait(u->t, host, keys, site, agg_value(starts, start).number) < 0)
            return -1;
    }
    return 0;
}

void add_unfinished_waits(struct lock_tracer *t)
{
    struct recorder *r = t->r;
    struct ir_type keys[KEY_COUNT] = {IR_I64, IR_I64, IR_I64};
    struct ir_var var = {
        .name = "the sleeping threads", .type = IR_I64, .keys = keys, .key_count = KEY_COUNT};
    struct unfinished *u = t->unfinished = arena_new(r->arena, struct unfinished);
    *u = (struct unfinished){{finish_waits, .name = "finish"},
                             t,
                             ir_var_new(r->program, var),
                             ir_var_new(r->program, var)};
    vec_push(r->arena, &u->at_end.vars, u->site);
    vec_push(r->arena, &u->at_end.vars, u->since_ns);
    vec_push(r->arena, &u->at_end.vars, t->times[TIME_WAITED]);
    add_host_clause(r, catalogue_probe(r->catalogue, PROBE_END), &u->at_end);
}
