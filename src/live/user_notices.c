#include "live/user_notices.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/clock.h"
#include "probe/usdt.h"
#include "sym/code.h"

enum {
    /* Rough: it varies severalfold with the CPU and its mitigations. */
    TRAP_NS = 500,
    STEPPED_TRAP_NS = 4000,
    NOTABLE_HITS = 100000,
    NOTABLE_PERCENT = 20,
};

static uint64_t hits_of(const struct loaded *loaded, const struct handler *handler)
{
    const char *counts = loaded->maps.memory.bytes + handler->probes.items[0]->sites->hits;
    uint64_t hits = 0;
    for (size_t cpu = 0; cpu < loaded->image.layout.cpu_count; cpu++)
        hits += __atomic_load_n((uint64_t *)(counts + cpu * CACHE_LINE), __ATOMIC_RELAXED);
    return hits;
}

/* That of its cheapest site, since it is not known which ones fire. */
static uint64_t cost_ns_of(const struct handler *handler)
{
    struct instruction at;
    vec_each(probe, &handler->probes)
        vec_each(site, &(*probe)->sites->list)
            if (!code_decode(site->file, site->address, &at) || at.is_emulated)
                return TRAP_NS;
    return STEPPED_TRAP_NS;
}

void user_notices_check_cost(struct user_notices *notices, const struct loaded *loaded)
{
    struct user_notices before = *notices;
    if (notices->has_told_cost)
        return;
    *notices = (struct user_notices){.since_ns = clock_ns(CLOCK_MONOTONIC)};
    vec_each(handler, &loaded->image.target.plan->handlers) {
        uint64_t hits = hook_is_user(handler->hook) ? hits_of(loaded, handler) : 0;
        notices->hits += hits;
        notices->cost_ns += hits ? hits * cost_ns_of(handler) : 0;
    }
    uint64_t hits = notices->hits - before.hits, time_ns = notices->since_ns - before.since_ns + 1;
    uint64_t percent = (notices->cost_ns - before.cost_ns) * 100 / time_ns;
    if (notices->hits < NOTABLE_HITS || notices->cost_ns < before.cost_ns ||
        percent < NOTABLE_PERCENT)
        return;
    notices->has_told_cost = true;
    print_notice("user probes fire %.0f times a second, and their traps take roughly %" PRIu64
                 "%% of a CPU; the program runs slower, and its measured times include that",
                 (double)hits * NS_PER_SECOND / (double)time_ns, percent);
}

void user_notices_explain_silence(const struct loaded *loaded)
{
    const char *told = NULL;
    vec_each(handler, &loaded->image.target.plan->handlers) {
        if (!hook_is_user(handler->hook))
            continue;
        bool has_fired = hits_of(loaded, handler);
        vec_each(each, &handler->probes) {
            const struct probe *probe = *each;
            if (!probe->sites->mark)
                continue;
            const char *advice =
                has_fired ? usdt_caveat(probe) : usdt_advice(probe->provider, probe->name);
            if (advice && advice != told)
                print_notice("%s:::%s %s; %s", probe->provider, probe->name,
                             has_fired ? "is incomplete" : "never fired", advice);
            told = advice ? advice : told;
        }
    }
}
