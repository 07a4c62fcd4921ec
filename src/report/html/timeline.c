/* The page's timeline: the lanes as they are, and the things that their numbers stand for. */
#include "report/html/page.h"

enum {
    CAUSE_BYTES = 100 * 1000,
    CPU_BYTES = PAGE_TIMELINE_BYTES / 5 * 2 / 3 * 4 + 300 * 1000,
    THREAD_BYTES = PAGE_TIMELINE_BYTES / 5 * 3 / 3 * 4 + 1500 * 1000,
    WAIT_BYTES = 1200 * 1000,
};

static void add_base64(struct strbuf *out, const struct strbuf *bytes)
{
    static const char DIGITS[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    uint32_t bits = 0;
    int count = 0;
    for (size_t i = 0; i < bytes->length; i++) {
        bits = bits << 8 | (uint8_t)bytes->data[i];
        for (count += 8; count >= 6; count -= 6)
            strbuf_putc(out, DIGITS[bits >> (count - 6) & 63]);
    }
    if (count)
        strbuf_putc(out, DIGITS[bits << (6 - count) & 63]);
    strbuf_repeat(out, '=', (6 - count) % 6 / 2);
}

/* The members that every lane starts with. The caller ends the array. */
static void add_lane(struct strbuf *out, size_t index, const struct lane *lane, int64_t start_ns)
{
    strbuf_printf(out, "[%zu,%lld,%lld,\"", index, (long long)start_ns, (long long)lane->grain_ns);
    add_base64(out, &lane->bytes);
    strbuf_putc(out, '"');
}

/* Returns how many did not fit. */
static size_t add_cpus(struct strbuf *out, const struct timeline *timeline)
{
    struct page_list list = page_list_open(out, CPU_BYTES);
    size_t count = 0;
    for (size_t i = 0; i < timeline->cpus.lanes.count; i++) {
        if (!timeline->cpus.lanes.items[i])
            continue;
        add_lane(out, i, timeline->cpus.lanes.items[i], 0);
        strbuf_putc(out, ']');
        page_list_keep(&list);
        count++;
    }
    page_list_close(&list);
    return count - list.count;
}

static int64_t on_cpu_ns(const struct thread *thread)
{
    int64_t ns = 0;
    for (enum activity activity = 0; activity <= RUNNING; activity++)
        ns += thread->time_ns[activity];
    return ns;
}

struct ranked {
    int64_t weight;
    uint32_t serial;
};

typedef VEC(struct ranked) ranking; /* on the heap */

static int heaviest_first(const void *left, const void *right)
{
    const struct ranked *a = left, *b = right;
    return a->weight != b->weight ? a->weight > b->weight ? -1 : 1 : a->serial < b->serial ? -1 : 1;
}

static void sort_ranking(ranking *order)
{
    if (order->count)
        qsort(order->items, order->count, sizeof(*order->items), heaviest_first);
}

/* Frees the ranking, and returns how many of it are not in the list. */
static size_t close_ranked(struct page_list *list, ranking *order)
{
    size_t omitted = order->count - list->count;
    page_list_close(list);
    vec_free(order);
    return omitted;
}

/* Returns how many did not fit. */
static size_t add_threads(struct strbuf *out, const struct timeline *timeline)
{
    const struct system *system = timeline->system;
    ranking order = {0};
    for (uint32_t i = 0; i < timeline->threads.lanes.count; i++)
        if (timeline->threads.lanes.items[i] && system_shows(system, system->threads.items[i]))
            vec_push(NULL, &order, (struct ranked){on_cpu_ns(system->threads.items[i]), i});
    sort_ranking(&order);
    struct page_list list = page_list_open(out, THREAD_BYTES);
    vec_each(item, &order) {
        const struct thread *thread = system->threads.items[item->serial];
        int64_t begin_ns = timeline->window.begin_ns;
        add_lane(out, item->serial, timeline->threads.lanes.items[item->serial],
                 thread->start_ns > begin_ns ? thread->start_ns - begin_ns : 0);
        strbuf_printf(out, ",%d,%d,", thread->tid, thread->process->pid);
        page_text(out, thread->name);
        strbuf_putc(out, ']');
        if (!page_list_keep(&list))
            break;
    }
    return close_ranked(&list, &order);
}

/* The waits that some span stands for, by the time of those spans. */
static ranking rank_waits(const struct timeline *timeline)
{
    ranking order = {0};
    for (uint32_t i = 0; i < timeline->system->waits.count; i++)
        vec_push(NULL, &order, (struct ranked){0, i});
    vec_each(lane, &timeline->threads.lanes) {
        struct lane_reader reader = *lane ? lane_read(*lane) : (struct lane_reader){0};
        for (struct lane_span span; lane_next(&reader, &span);)
            if (span.label.activity == WAITING && span.label.subject - 1 < order.count)
                order.items[span.label.subject - 1].weight += span.longest_ns;
    }
    sort_ranking(&order);
    while (order.count && !vec_last(&order).weight)
        order.count--;
    return order;
}

/* Returns how many did not fit. */
static size_t add_waits(struct strbuf *out, const struct timeline *timeline)
{
    ranking order = rank_waits(timeline);
    struct page_list list = page_list_open(out, WAIT_BYTES);
    vec_each(item, &order) {
        const struct wait_key *key = &timeline->system->waits.items[item->serial]->key;
        const struct thread *waker = key->waker;
        strbuf_printf(out, "[%u,", item->serial);
        page_text(out, key->object);
        strbuf_putc(out, ',');
        page_text(out, waker ? waker->name : key->interrupt);
        if (waker)
            strbuf_printf(out, ",%d,%lld", waker->tid, waker->process ? waker->serial : -1LL);
        strbuf_putc(out, ']');
        if (!page_list_keep(&list))
            break;
    }
    return close_ranked(&list, &order);
}

static void add_causes(struct strbuf *out, const struct timeline *timeline)
{
    struct page_list list = page_list_open(out, CAUSE_BYTES);
    vec_each(cause, &timeline->causes) {
        page_text(out, *cause);
        if (!page_list_keep(&list))
            break;
    }
    page_list_close(&list);
}

void page_timeline(struct page *page, const struct timeline *timeline)
{
    struct strbuf *out = page->out;
    struct window window = timeline->window;
    page_part(page, "timeline");
    strbuf_printf(out,
                  ",\"begin\":\"%lld\",\"length\":%lld,\"shownAs\":", (long long)window.begin_ns,
                  (long long)(window.end_ns - window.begin_ns));
    for (enum activity activity = 0; activity < ACTIVITY_COUNT; activity++)
        strbuf_printf(out, "%c%d", activity ? ',' : '[',
                      system_knows(timeline->system, activity) ? activity : UNKNOWN);
    strbuf_puts(out, "],\"causes\":");
    add_causes(out, timeline);
    strbuf_puts(out, ",\n\"cpus\":");
    size_t lanes = add_cpus(out, timeline);
    strbuf_puts(out, ",\n\"threads\":");
    lanes += add_threads(out, timeline);
    strbuf_puts(out, ",\n\"waits\":");
    size_t waits = add_waits(out, timeline);
    strbuf_printf(out, ",\"omittedLanes\":%zu,\"omittedWaits\":%zu}", lanes, waits);
}
