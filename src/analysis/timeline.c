#include "analysis/timeline.h"

static struct lane *lane_at(struct timeline *timeline, struct lane_pool *pool, size_t index)
{
    while (pool->lanes.count <= index)
        vec_push(&timeline->arena, &pool->lanes, NULL);
    struct lane **lane = &pool->lanes.items[index];
    return *lane ? *lane : (*lane = arena_new(&timeline->arena, struct lane));
}

/* Each lane's bytes count from its second span on, so any budget can be met. */
static void shrink(struct lane_pool *pool)
{
    while (pool->bytes > pool->budget / 4 * 3) {
        pool->share /= 2;
        vec_each(item, &pool->lanes) {
            struct lane *lane = *item;
            size_t before = lane ? lane->bytes.length : 0;
            size_t bytes = before;
            for (; bytes && (double)bytes * (double)bytes > pool->share * (double)lane->pieces;
                 bytes = lane->bytes.length)
                lane_coarsen(lane);
            pool->bytes += bytes - before;
        }
    }
}

static void add_span(struct timeline *timeline, struct lane_pool *pool, size_t index,
                     const struct lane_span *span)
{
    struct lane *lane = lane_at(timeline, pool, index);
    size_t before = lane->bytes.length;
    lane_add(lane, span);
    pool->bytes += lane->bytes.length - before;
    if (pool->bytes > pool->budget)
        shrink(pool);
}

/* The span is as the CPU's lane has it. */
static void add_on_cpu(struct timeline *timeline, size_t cpu, struct lane_span *span,
                       uint32_t thread)
{
    add_span(timeline, &timeline->cpus, cpu, span);
    span->label.subject = 1 + cpu;
    if (thread)
        add_span(timeline, &timeline->threads, thread - 1, span);
}

static void release(struct timeline *timeline, size_t cpu, enum activity mode)
{
    struct lane *held = lane_at(timeline, &timeline->undecided, cpu);
    timeline->undecided.bytes -= held->bytes.length;
    struct lane_reader reader = lane_read(held);
    for (struct lane_span span; lane_next(&reader, &span);) {
        int64_t ns = span.time_ns[RUNNING];
        span.time_ns[RUNNING] = 0;
        span.time_ns[mode] += ns;
        span.label.activity = span.label.activity == RUNNING ? mode : span.label.activity;
        add_on_cpu(timeline, cpu, &span, span.label.subject);
    }
    strbuf_free(&held->bytes);
    *held = (struct lane){0};
}

static void on_decided(struct observer *self, const struct cpu *cpu, enum activity mode)
{
    release((struct timeline *)self, cpu->idle.cpu, mode);
}

/* The system keeps one copy of each text. */
static uint32_t cause_number(struct timeline *timeline, const char *cause)
{
    if (!cause)
        return 0;
    void **known = dict_place(&timeline->arena, &timeline->cause_numbers, &cause, sizeof(cause));
    if (!*known) {
        vec_push(&timeline->arena, &timeline->causes, cause);
        *known = (void *)timeline->causes.count;
    }
    return (uintptr_t)*known;
}

static int64_t clamp(int64_t ns, struct window window)
{
    return ns < window.begin_ns ? window.begin_ns : ns > window.end_ns ? window.end_ns : ns;
}

static void on_stretch(struct observer *self, const struct stretch *stretch)
{
    struct timeline *timeline = (struct timeline *)self;
    int64_t now_ns = timeline->system->now_ns;
    int64_t ns = clamp(now_ns, timeline->window) - clamp(now_ns - stretch->ns, timeline->window);
    if (ns <= 0)
        return;
    uint32_t thread = stretch->thread && stretch->thread->process ? 1 + stretch->thread->serial : 0;
    uint32_t subject = stretch->cpu ? thread : stretch->wait ? 1 + stretch->wait->serial : 0;
    struct lane_span span = plain_span(
        (struct span_label){stretch->activity, cause_number(timeline, stretch->cause), subject},
        ns);
    size_t cpu = stretch->cpu ? stretch->cpu->idle.cpu : 0;
    if (!stretch->cpu)
        add_span(timeline, &timeline->threads, thread - 1, &span);
    else if (thread && stretch->thread->undecided_ns)
        add_span(timeline, &timeline->undecided, cpu, &span);
    else
        add_on_cpu(timeline, cpu, &span, thread);
}

static struct lane_pool pool_of(size_t budget)
{
    return (struct lane_pool){.budget = budget, .share = 8 * (double)budget};
}

void timeline_start(struct timeline *timeline, struct system *system, struct window window,
                    size_t bytes)
{
    *timeline = (struct timeline){{on_stretch, .decided = on_decided},
                                  system,
                                  window,
                                  .cpus = pool_of(bytes / 5 * 2),
                                  .threads = pool_of(bytes / 5 * 3),
                                  .undecided = pool_of(bytes)};
    system_observe(system, &timeline->observer);
}

static void close_lanes(struct lane_pool *pool)
{
    vec_each(lane, &pool->lanes)
        if (*lane)
            lane_close(*lane);
}

void timeline_finish(struct timeline *timeline)
{
    for (size_t cpu = 0; cpu < timeline->undecided.lanes.count; cpu++)
        release(timeline, cpu, RUNNING);
    close_lanes(&timeline->cpus);
    close_lanes(&timeline->threads);
    timeline->window = (struct window){clamp(timeline->system->start_ns, timeline->window),
                                       clamp(timeline->system->now_ns, timeline->window)};
}

static void free_lanes(struct lane_pool *pool)
{
    vec_each(lane, &pool->lanes)
        if (*lane)
            strbuf_free(&(*lane)->bytes);
}

void timeline_free(struct timeline *timeline)
{
    free_lanes(&timeline->cpus);
    free_lanes(&timeline->threads);
    free_lanes(&timeline->undecided);
    arena_free(&timeline->arena);
}
