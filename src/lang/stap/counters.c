/* The probe points on performance counters: perf.*, and the watchpoints of kernel.data. */
#include <fnmatch.h>
#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>

#include "lang/stap/families.h"
#include "probe/counter.h"

static int64_t number_of(const struct request *r, const char *component, int64_t otherwise)
{
    const struct component *given = stap_component_named(r, component);
    return given && given->argument ? given->argument->number : otherwise;
}

/* While a failure is being explained there are no matches to add to, and the hint is kept. */
static void add_counter(struct request *r, struct counter counter)
{
    struct script *s = r->script;
    const struct probe *probe = counter_probe(s->catalogue, stap_point_text(s->arena, &r->point),
                                              counter, r->matches ? &(struct error){0} : s->error);
    if (probe && r->matches)
        stap_add_site(r, probe);
}

static void add_sampler(struct request *r, uint32_t type, uint64_t config)
{
    bool is_rate = stap_component_named(r, "hz");
    uint64_t period = number_of(r, is_rate ? "hz" : "sample", COUNTER_DEFAULT_PERIOD);
    add_counter(r, (struct counter){type, config, period, .is_rate = is_rate});
}

int stap_match_numbered_counter(struct request *r)
{
    add_sampler(r, number_of(r, "type", 0), number_of(r, "config", 0));
    return 0;
}

int stap_match_named_counter(struct request *r)
{
    struct component *name = &r->point.components.items[2];
    const char *pattern = name->name;
    uint32_t type = stap_component_named(r, "hw") ? PERF_TYPE_HARDWARE : PERF_TYPE_SOFTWARE;
    for (const struct counter_event *event = counter_events; event->name; event++) {
        name->name = event->name;
        if (event->type == type && fnmatch(pattern, event->name, 0) == 0)
            add_sampler(r, type, event->config);
    }
    return 0;
}

int stap_match_watchpoint(struct request *r)
{
    const struct node *where = stap_component_named(r, "data")->argument;
    struct counter counter = {
        .type = PERF_TYPE_BREAKPOINT,
        .period = 1,
        .address = where->number,
        .length = number_of(r, "length", 1),
        .access = stap_component_named(r, "rw") ? HW_BREAKPOINT_RW : HW_BREAKPOINT_W,
    };
    struct error missing = {0};
    if (where->kind == NODE_STRING &&
        catalogue_symbol(r->script->catalogue, where->text, &counter.address,
                         &(struct kernel_type){0}, &missing) < 0) {
        if (!r->matches)
            error_hint(r->script->error, "%s", *missing.hint ? missing.hint : missing.message);
        return 0;
    }
    add_counter(r, counter);
    return 0;
}
