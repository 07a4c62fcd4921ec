#include "live/kernel.h"

#include "base/clock.h"
#include "live/cpus.h"
#include "live/deltas.h"
#include "live/late.h"
#include "live/merge.h"
#include "live/overload.h"
#include "live/settle.h"
#include "live/signals.h"
#include "live/stacks.h"
#include "live/sync.h"
#include "live/user_notices.h"
#include "opt/reach.h"
#include "sym/kallsyms.h"

#define DEFAULT_DRAIN_INTERVAL_NS (50 * NS_PER_MS)

enum {
    FLUSH_BYTES = 64 * 1024
};

struct kernel {
    const struct plan *plan;
    struct host *host;
    struct eval *eval;
    const struct session_options *options;
    struct loaded loaded;
    struct pump *pump;
    struct arrays arrays;
    struct sync sync;
    struct stacks *stacks; /* NULL if no handler has user stacks or symbols */
    struct strbuf settled;
    struct late *late;
    struct user_notices notices;
    struct overload *overload;
    struct cpus *cpus; /* NULL if nothing is attached to single CPUs */

    struct datum *fields;   /* room for those of any site */
    uint8_t **site_touches; /* for each site whose action uses shared variables; else NULL */
    struct dict handler_touches;
    uint64_t missed;
    bool finished;
};

static uint8_t *new_touches(const struct kernel *k)
{
    return arena_alloc(k->plan->program->arena, k->plan->program->vars.count);
}

static bool touches_shared(const struct kernel *k, const uint8_t *touches)
{
    vec_each(box, &k->plan->mailboxes)
        if (touches[box->var->id])
            return true;
    return false;
}

static void study_sites(struct kernel *k)
{
    const struct ir_program *program = k->plan->program;
    const struct sites *sites = &k->loaded.image.layout.sites;
    uint32_t most_fields = 0;
    k->site_touches = arena_alloc(program->arena, sites->list.count * sizeof(void *));
    vec_each(item, &sites->list) {
        const struct site *site = *item;
        most_fields = site->field_count > most_fields ? site->field_count : most_fields;
        if (!site->action || !k->plan->mailboxes.count)
            continue;
        uint8_t *touches = new_touches(k);
        reach_touch_action(program, site->action, touches);
        k->site_touches[site->id] = touches_shared(k, touches) ? touches : NULL;
    }
    k->fields = arena_array(program->arena, struct datum, most_fields);
}

struct kernel *kernel_open(const struct plan *plan, struct host *host, struct eval *eval,
                           const struct session_options *options)
{
    struct kernel *k = xcalloc(1, sizeof(*k));
    *k = (struct kernel){plan, host, eval, options, .sync = {host, plan, .arrays = &k->arrays}};
    struct load_options load = {options->buffer_bytes, options->show_verifier_log};
    uint64_t interval_ns =
        options->drain_interval_ns ? options->drain_interval_ns : DEFAULT_DRAIN_INTERVAL_NS;
    if (loader_open(&k->loaded, plan, load, &host->error) == 0)
        k->pump = pump_start(&k->loaded, interval_ns, &host->error);
    if (!k->pump) {
        loader_close(&k->loaded);
        free(k);
        return NULL;
    }
    arrays_open(&k->arrays, &k->loaded);
    study_sites(k);
    if (k->loaded.image.layout.unwinder)
        k->stacks = stacks_open(&k->loaded, host->symbolizer, &host->error);
    for (size_t i = 0; k->stacks && i < options->target_count; i++)
        stacks_prepare_for(k->stacks, target_pid(options->targets[i]));
    k->late = late_open(&k->loaded, &host->error);
    if (attachments_are_on_cpus(k->loaded.attachments) || late_fd(k->late) >= 0)
        k->cpus = cpus_watch(k->loaded.image.layout.cpu_count);
    if (!options->may_overload)
        k->overload = overload_watch(&k->loaded, &host->error);
    signals_clear(&loader_control(&k->loaded)->armed);
    return k;
}

void kernel_close(struct kernel *k)
{
    signals_clear(NULL);
    overload_free(k->overload);
    cpus_free(k->cpus);
    if (k->stacks)
        stacks_close(k->stacks);
    strbuf_free(&k->settled);
    late_close(k->late);
    arrays_close(&k->arrays);
    pump_free(k->pump);
    loader_close(&k->loaded);
    free(k);
}

static void set_armed(struct kernel *k, bool armed)
{
    __atomic_store_n(&loader_control(&k->loaded)->armed, armed, __ATOMIC_SEQ_CST);
}

void kernel_arm(struct kernel *k)
{
    k->missed = attachments_missed(k->loaded.attachments);
    user_notices_check_cost(&k->notices, &k->loaded);
    set_armed(k, true);
}

int kernel_fd(const struct kernel *k)
{
    return pump_fd(k->pump);
}

int kernel_news_fd(const struct kernel *k)
{
    return k->stacks ? stacks_fd(k->stacks) : -1;
}

int kernel_late_fd(const struct kernel *k)
{
    return late_fd(k->late);
}

static void run_action(struct kernel *k, const struct entry *entry, uint32_t cpu)
{
    const struct site *site = k->loaded.image.layout.sites.list.items[entry->site];
    const uint8_t *touches = k->site_touches[entry->site];
    struct host *host = k->host;
    settle_entry(host->symbolizer, site, entry, k->fields, &k->settled);
    uint32_t probe = site->probe ? site->probe : k->fields[site->field_count - 1].number;
    host->event = (struct host_event){probe, cpu, merge_time_of(entry)};
    if (touches)
        sync_pull(&k->sync, touches);
    if (site->action->function)
        eval_run(k->eval, site->action->function, k->fields);
    else
        site->action->run(site->action, host, k->fields, NULL);
    if (host->after_action)
        host->after_action(host);
    if (touches)
        sync_push(&k->sync, touches);
    if (host->out.length >= FLUSH_BYTES)
        host->flush(host);
}

/* The deltas go first, so that nothing comes between a record that prints and one that clears. */
static void deliver(struct kernel *k, const struct batch *batch)
{
    deltas_merge(k->host, k->plan, &k->loaded.image.layout.sites, &batch->deltas, k->fields);
    struct merge merge;
    merge_begin(&merge, batch);
    uint32_t cpu;
    for (const struct entry *entry; (entry = merge_next(&merge, &cpu));)
        if (!k->host->error.set)
            run_action(k, entry, cpu);
    vec_each(run, &batch->runs) {
        k->host->losses[IR_LOSS_RECORD] += run->dropped;
        if (run->dropped && k->options->on_lost_records)
            k->options->on_lost_records(k->options->listener, run->cpu, run->dropped);
    }
}

static void deliver_all(struct kernel *k)
{
    struct batch *batch = pump_take(k->pump);
    /* The files and tickets in a batch were announced before it was cut. */
    if (k->stacks)
        stacks_collect(k->stacks);
    for (; batch; batch = pump_finish(k->pump, batch))
        deliver(k, batch);
    k->host->flush(k->host);
}

static bool handler_stopped(const struct kernel *k)
{
    return __atomic_load_n(&loader_control(&k->loaded)->stopped, __ATOMIC_ACQUIRE);
}

bool kernel_collect(struct kernel *k, bool cut)
{
    if (cut)
        pump_cut(k->pump, false);
    deliver_all(k);
    late_collect(k->late, &k->host->error);
    arrays_sweep(&k->arrays, &k->host->error);
    return !handler_stopped(k) && !overload_has_stopped(k->overload, &(struct error){0});
}

void kernel_follow_cpus(struct kernel *k)
{
    for (uint32_t cpu = 0; k->cpus && cpu < k->loaded.image.layout.cpu_count; cpu++) {
        enum cpu_change change = cpus_look_at(k->cpus, cpu);
        if (change == CPU_UNCHANGED)
            continue;
        attachments_renew_on(k->loaded.attachments, cpu, &k->host->error);
        if (change == CPU_LEFT)
            continue;
        late_watch_again(k->late, &k->host->error);
        print_notice("CPU %u has come online; what is sampled there may lack its first second",
                     cpu);
    }
}

void kernel_explain_end(struct kernel *k)
{
    const struct kallsyms *symbols = catalogue_kallsyms(k->plan->catalogue);
    if (symbols->has_sorted && symbols->all.count && !symbols->by_address.count)
        print_notice("the kernel's addresses have no names: that takes CAP_SYSLOG, and "
                     "kernel.kptr_restrict below 2");
    if (!k->host->error.set)
        overload_has_stopped(k->overload, &k->host->error);
}

void kernel_finish(struct kernel *k)
{
    set_armed(k, false);
    late_finish(k->late);
    /* A firing that had passed the gate may take its frame just after the first cut. */
    pump_cut(k->pump, true);
    kernel_count_losses(k);
    pump_cut(k->pump, true);
    if (handler_stopped(k) && !k->host->stopped) {
        k->host->stopped = true;
        k->host->status = loader_control(&k->loaded)->status;
    }
    deliver_all(k);
    user_notices_explain_silence(&k->loaded);
    k->finished = true;
}

static void take_counts(struct kernel *k, uint32_t offset, uint64_t *counts, size_t count)
{
    uint64_t *kernel_counts = (uint64_t *)(k->loaded.maps.memory.bytes + offset);
    for (size_t i = 0; i < count; i++)
        counts[i] += __atomic_exchange_n(&kernel_counts[i], 0, __ATOMIC_RELAXED);
}

void kernel_count_losses(struct kernel *k)
{
    const struct layout *layout = &k->loaded.image.layout;
    take_counts(k, layout->losses, k->host->losses, k->plan->program->losses.count);
    take_counts(k, layout->drops, k->host->drops, k->plan->program->vars.count);
    uint64_t missed = k->finished ? k->missed : attachments_missed(k->loaded.attachments);
    k->host->losses[IR_LOSS_MISSED] += missed - k->missed;
    k->missed = missed;
    if (!k->finished)
        user_notices_check_cost(&k->notices, &k->loaded);
}

void kernel_run_on_host(struct kernel *k, const struct ir_function *handler)
{
    uint8_t **touches = (uint8_t **)dict_place(k->plan->program->arena, &k->handler_touches,
                                               &handler->id, sizeof(handler->id));
    if (!*touches) {
        *touches = new_touches(k);
        reach_touch_function(k->plan->program, handler, *touches);
    }
    sync_pull(&k->sync, *touches);
    eval_run(k->eval, handler, NULL);
    if (k->host->stopped)
        set_armed(k, false);
    sync_push(&k->sync, *touches);
}
