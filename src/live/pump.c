#include "live/pump.h"

#include <bpf/libbpf.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/thread.h"

/* With this much waiting, the pump rests: the kernel's buffers fill, and count what they drop. */
#define MAX_BACKLOG ((size_t)256 << 20)
/* A smaller step between the two clocks is only the time between reading them. */
#define CLOCK_STEP_NS NS_PER_MS

enum {
    SPINS_BEFORE_SLEEPING = 2000
};

#define LOAD(place) __atomic_load_n(&(place), __ATOMIC_ACQUIRE)
#define STORE(place, value) __atomic_store_n(&(place), value, __ATOMIC_RELEASE)

/* Records that have left a frame's ring. The first `ready` bytes are from before the cut. */
struct spool {
    struct strbuf records;
    size_t ready;
    uint64_t dropped,
        dropped_before; /* the frame's count: as it was last read, and at the last cut */
};

struct pump {
    const struct layout *layout;
    char *memory;
    struct control *control;
    struct ring_buffer *bell;
    int news_fd, quit_fd;
    uint64_t interval_ns;
    pthread_t thread;

    pthread_mutex_t lock; /* for a cut, and for all that follows */
    struct spool *spools; /* for each frame */
    struct batch *first, **last;
    size_t backlog;
};

/*
 * A record made before `cut_ns` is from a firing that had its frame by then, so the cut waits for
 * it. Later ones are held back, since one that comes before them may not be out yet.
 */
static void drain_ring(struct pump *pump, uint32_t index, struct batch *batch, uint64_t cut_ns)
{
    struct frame *frame = layout_frame(pump->layout, pump->memory, index);
    struct spool *spool = &pump->spools[index];
    const char *ring = pump->memory + frame->ring;
    uint64_t mask = frame->ring_size - 1;
    uint64_t tail = frame->tail;
    for (uint64_t end = LOAD(frame->published); tail != end;) {
        const uint64_t *stamp = (const uint64_t *)(ring + (tail & mask));
        const struct entry *entry = (const struct entry *)(stamp + 1);
        size_t size = entry->size + pump->layout->sites.list.items[entry->site]->cells_size;
        bool none_held = spool->ready == spool->records.length;
        if (*stamp)
            strbuf_add(&spool->records, stamp, 8 + size);
        else
            strbuf_add(&batch->deltas, entry, size);
        if (none_held && *stamp <= cut_ns)
            spool->ready = spool->records.length;
        tail += 8 + size;
    }
    spool->dropped = LOAD(frame->dropped);
    STORE(frame->tail, tail);
}

static void wait_for_firings(struct pump *pump, uint64_t epoch, struct batch *batch,
                             uint64_t cut_ns)
{
    uint32_t count = layout_frame_count(pump->layout);
    for (uint32_t i = 0; i < count; i++) {
        struct frame *frame = layout_frame(pump->layout, pump->memory, i);
        for (int spins = 0;; spins++) {
            uint64_t holder = LOAD(frame->holder);
            if (holder == 0 || holder >= epoch)
                break;
            if (spins < SPINS_BEFORE_SLEEPING)
                continue;
            /* The handler has been preempted, perhaps by this thread. The others run on. */
            for (uint32_t other = 0; other < count; other++)
                drain_ring(pump, other, batch, cut_ns);
            nanosleep(&(struct timespec){0, 50000}, NULL);
        }
    }
}

static void drain_table(struct pump *pump, struct delta_table *table, struct batch *batch)
{
    size_t size = table->next - table->start;
    if (!size)
        return;
    strbuf_add(&batch->deltas, pump->memory + table->start, size);
    memset(pump->memory + table->start, 0, size);
    memset(pump->memory + table->index, 0, (table->index_mask + 1) * 8);
    table->next = table->start;
}

/* Writes the cells that are in use as the entries that a hashed site would have made. */
static void drain_dense(const struct site *site, char *cells, struct batch *batch)
{
    for (uint64_t index = 0; index < site->dense_count; index++, cells += site->cells_size) {
        if (!*(uint64_t *)cells)
            continue;
        strbuf_add(&batch->deltas, &(struct entry){site->id, site->fixed_size},
                   sizeof(struct entry));
        strbuf_add(&batch->deltas, &index, site->fixed_size - sizeof(struct entry));
        strbuf_add(&batch->deltas, cells, site->cells_size);
        memset(cells, 0, site->cells_size);
    }
}

static void drain_half(struct pump *pump, struct frame *frame, size_t half, struct batch *batch)
{
    drain_table(pump, &frame->tables[half], batch);
    vec_each(item, &pump->layout->sites.list) {
        const struct site *site = *item;
        size_t start =
            pump->layout->dense + site->dense_offset + half * site->dense_count * site->cells_size;
        drain_dense(site, (char *)frame + start, batch);
    }
}

static void hand_over_records(struct spool *spool, uint32_t cpu, struct batch *batch)
{
    /* A loss goes with the last record before it. */
    bool tells_loss =
        spool->dropped != spool->dropped_before && spool->ready == spool->records.length;
    if (spool->ready || tells_loss) {
        struct run run = {spool->records, cpu,
                          tells_loss ? spool->dropped - spool->dropped_before : 0};
        spool->dropped_before += run.dropped;
        spool->records = (struct strbuf){0};
        strbuf_add(&spool->records, run.records.data + spool->ready,
                   run.records.length - spool->ready);
        run.records.length = spool->ready;
        vec_push(NULL, &batch->runs, run);
    }
    spool->ready = spool->records.length;
}

static size_t size_of_batch(const struct batch *batch)
{
    size_t size = batch->deltas.length;
    vec_each(run, &batch->runs)
        size += sizeof(*run) + run->records.length;
    return size;
}

static void follow_wall_clock(struct control *control)
{
    int64_t offset_ns = (int64_t)(clock_ns(CLOCK_REALTIME) - clock_ns(CLOCK_MONOTONIC));
    int64_t again_ns = (int64_t)(clock_ns(CLOCK_REALTIME) - clock_ns(CLOCK_MONOTONIC));
    /* Being preempted between the two readings only makes the difference smaller. */
    offset_ns = again_ns > offset_ns ? again_ns : offset_ns;
    if (llabs(offset_ns - control->wall_offset_ns) > CLOCK_STEP_NS)
        STORE(control->wall_offset_ns, offset_ns);
}

void pump_cut(struct pump *pump, bool last)
{
    pthread_mutex_lock(&pump->lock);
    struct batch batch = {0};
    uint64_t cut_ns = last ? UINT64_MAX : clock_ns(CLOCK_MONOTONIC);
    uint64_t epoch = __atomic_add_fetch(&pump->control->epoch, 1, __ATOMIC_SEQ_CST);
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
    wait_for_firings(pump, epoch, &batch, cut_ns);
    for (uint32_t i = 0; i < layout_frame_count(pump->layout); i++) {
        struct frame *frame = layout_frame(pump->layout, pump->memory, i);
        if (LOAD(frame->last_epoch) >= epoch - 1)
            drain_half(pump, frame, (epoch - 1) & 1, &batch);
        drain_ring(pump, i, &batch, cut_ns);
        hand_over_records(&pump->spools[i], i / FRAMES_PER_CPU, &batch);
        if (LOAD(frame->rang))
            STORE(frame->rang, 0);
    }
    if (size_of_batch(&batch)) {
        __atomic_fetch_add(&pump->backlog, size_of_batch(&batch), __ATOMIC_RELEASE);
        *pump->last = memcpy(xcalloc(1, sizeof(batch)), &batch, sizeof(batch));
        pump->last = &(*pump->last)->next;
    }
    follow_wall_clock(pump->control);
    pthread_mutex_unlock(&pump->lock);
}

static void *run_pump(void *data)
{
    struct pump *pump = data;
    struct pollfd waits[] = {{pump->quit_fd, POLLIN, 0},
                             {ring_buffer__epoll_fd(pump->bell), POLLIN, 0}};
    struct timespec interval = timespec_of(pump->interval_ns);
    while (ppoll(waits, COUNT_OF(waits), &interval, NULL) < 0 || !waits[0].revents) {
        ring_buffer__consume(pump->bell);
        if (LOAD(pump->backlog) < MAX_BACKLOG)
            pump_cut(pump, false);
        if (LOAD(pump->backlog) || LOAD(pump->control->stopped) ||
            LOAD(pump->control->loads) > LOAD(pump->control->loads_served))
            eventfd_write(pump->news_fd, 1);
    }
    return NULL;
}

static int ignore_ring(void *context, void *data, size_t size)
{
    (void)context;
    (void)data;
    (void)size;
    return 0;
}

struct pump *pump_start(struct loaded *loaded, uint64_t interval_ns, struct error *error)
{
    struct pump *pump = xcalloc(1, sizeof(*pump));
    *pump = (struct pump){
        .layout = &loaded->image.layout,
        .memory = loaded->maps.memory.bytes,
        .control = loader_control(loaded),
        .bell = ring_buffer__new(loaded->maps.fds[MAP_BELL], ignore_ring, NULL, NULL),
        .news_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
        .quit_fd = eventfd(0, EFD_CLOEXEC),
        .interval_ns = interval_ns,
        .spools = xcalloc(layout_frame_count(&loaded->image.layout), sizeof(struct spool)),
        .last = &pump->first,
    };
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setprotocol(&attributes, PTHREAD_PRIO_INHERIT);
    pthread_mutex_init(&pump->lock, &attributes);
    follow_wall_clock(pump->control);
    if (pump->bell && pump->news_fd >= 0 && pump->quit_fd >= 0 &&
        thread_start_urgent(&pump->thread, run_pump, pump) == 0)
        return pump;
    error_errno(error, "cannot start reading the kernel's buffers");
    pump->thread = 0;
    pump_free(pump);
    return NULL;
}

void pump_free(struct pump *pump)
{
    if (pump->thread) {
        eventfd_write(pump->quit_fd, 1);
        pthread_join(pump->thread, NULL);
    }
    for (struct batch *batch = pump->first; batch;)
        batch = pump_finish(pump, batch);
    for (uint32_t i = 0; i < layout_frame_count(pump->layout); i++)
        strbuf_free(&pump->spools[i].records);
    free(pump->spools);
    ring_buffer__free(pump->bell);
    close(pump->news_fd);
    close(pump->quit_fd);
    pthread_mutex_destroy(&pump->lock);
    free(pump);
}

int pump_fd(const struct pump *pump)
{
    return pump->news_fd;
}

struct batch *pump_take(struct pump *pump)
{
    eventfd_read(pump->news_fd, &(eventfd_t){0});
    pthread_mutex_lock(&pump->lock);
    struct batch *batches = pump->first;
    pump->first = NULL;
    pump->last = &pump->first;
    pthread_mutex_unlock(&pump->lock);
    return batches;
}

struct batch *pump_finish(struct pump *pump, struct batch *batch)
{
    struct batch *next = batch->next;
    __atomic_fetch_sub(&pump->backlog, size_of_batch(batch), __ATOMIC_RELEASE);
    strbuf_free(&batch->deltas);
    vec_each(run, &batch->runs)
        strbuf_free(&run->records);
    vec_free(&batch->runs);
    free(batch);
    return next;
}
