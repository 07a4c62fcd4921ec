#include "analysis/locks.h"

#include <stdlib.h>

void locks_free(struct locks *locks)
{
    vec_each(tally, &locks->tallies)
        free((*tally)->figures.histogram);
    arena_free(&locks->arena);
}

const char *locks_text(struct locks *locks, const char *bytes, size_t length)
{
    return length ? dict_intern(&locks->arena, &locks->texts, bytes, length) : NULL;
}

static const char *kept(struct locks *locks, const char *text)
{
    return locks_text(locks, text, text ? strlen(text) : 0);
}

void locks_set_site(struct locks *locks, struct lock_tally *tally, struct lock_site site)
{
    site.name = kept(locks, site.name);
    site.type = kept(locks, site.type);
    site.caller = kept(locks, site.caller);
    site.stack = kept(locks, site.stack);
    tally->site = site;
}

struct lock_figures *locks_add(struct locks *locks, struct lock_site site)
{
    struct lock_tally *tally = arena_new(&locks->arena, struct lock_tally);
    locks_set_site(locks, tally, site);
    vec_push(&locks->arena, &locks->tallies, tally);
    return &tally->figures;
}

void locks_name_thread(struct locks *locks, int32_t tid, const char *name)
{
    if ((name = kept(locks, name)))
        *dict_place(&locks->arena, &locks->thread_names, &tid, sizeof(tid)) = (void *)name;
}

const char *locks_thread_name(const struct locks *locks, int32_t tid)
{
    return dict_find(&locks->thread_names, &tid, sizeof(tid));
}

/* Eight buckets for each doubling, from 64 ns to some minutes. */
const struct ir_stats *lock_wait_stats(void)
{
    static int64_t bounds[LOCK_BUCKETS - 1];
    static const struct ir_stats STATS = {IR_PART_SUM | IR_PART_MIN | IR_PART_MAX, IR_SCALE_BOUNDS,
                                          .levels = COUNT_OF(bounds), .bounds = bounds};
    for (int i = bounds[0] ? LOCK_BUCKETS : 0; i < LOCK_BUCKETS - 1; i++)
        bounds[i] = (int64_t)(8 + i % 8) << (3 + i / 8);
    return &STATS;
}

void lock_add_wait(struct lock_figures *figures, int64_t ns)
{
    agg_summary_add(&figures->waits, &(struct agg_summary){1, ns, ns, .max = ns});
    figures->histogram =
        histogram_add(figures->histogram, LOCK_BUCKETS, ir_bucket_of(lock_wait_stats(), ns), 1);
}

void lock_add_hold(struct lock_figures *figures, int64_t ns)
{
    agg_summary_add(&figures->holds, &(struct agg_summary){1, ns, ns, .max = ns});
}

void lock_add_buckets(struct lock_figures *figures, const int64_t *weights)
{
    for (uint32_t i = 0; i < LOCK_BUCKETS; i++)
        if (weights[i])
            figures->histogram = histogram_add(figures->histogram, LOCK_BUCKETS, i, weights[i]);
}

void lock_merge(struct lock_figures *into, const struct lock_figures *from)
{
    into->acquired += from->acquired;
    into->contended += from->contended;
    agg_summary_add(&into->waits, &from->waits);
    agg_summary_add(&into->holds, &from->holds);
    if (from->histogram) {
        int64_t weights[LOCK_BUCKETS];
        histogram_expand(from->histogram, LOCK_BUCKETS, weights);
        lock_add_buckets(into, weights);
    }
}

int64_t lock_wait_percentile(const struct lock_figures *figures, int percent)
{
    const int64_t *bounds = lock_wait_stats()->bounds;
    uint64_t seen = 0;
    for (uint32_t i = 0; i < LOCK_BUCKETS - 1 && bounds[i] < figures->waits.max; i++) {
        seen += histogram_weight(figures->histogram, i);
        if (seen * 100 >= figures->waits.count * percent)
            return bounds[i];
    }
    return figures->waits.max;
}
