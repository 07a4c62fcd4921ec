/*
 * Reading the clock twice would cost more than many handlers do. So they keep their meters for one
 * slice in a hundred, and without a break only for as long as they are over the limit.
 */
#include "live/overload.h"

#include <poll.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/quantity.h"
#include "base/thread.h"

#define SLICE_NS (10 * NS_PER_MS)
#define REST_NS NS_PER_SECOND
#define PATIENCE_NS (5 * NS_PER_SECOND)

enum {
    DEFAULT_LIMIT_PERCENT = 90
};

struct overload {
    struct loaded *loaded;
    unsigned limit_percent;
    int quit_fd;
    pthread_t thread;
    uint64_t *readings;        /* for each CPU: its time in handlers, up to the last slice */
    atomic_uint found_percent; /* 0 until the script has been stopped */
};

/* Returns false if it is time to quit. */
static bool sleep_for(const struct overload *o, uint64_t time_ns)
{
    struct timespec time = timespec_of(time_ns);
    return ppoll(&(struct pollfd){o->quit_fd, POLLIN, 0}, 1, &time, NULL) <= 0;
}

static volatile struct meter *meter_of(const struct overload *o, uint32_t cpu)
{
    char *meters = o->loaded->maps.memory.bytes + o->loaded->image.layout.meters;
    return (struct meter *)(meters + (size_t)cpu * CACHE_LINE);
}

static bool holds_frame(const struct overload *o, uint32_t cpu)
{
    const struct frame *first =
        layout_frame(&o->loaded->image.layout, o->loaded->maps.memory.bytes, cpu * FRAMES_PER_CPU);
    return __atomic_load_n(&first->holder, __ATOMIC_RELAXED);
}

/* A long firing may outlast the slice, so one that is under way counts from now. */
static void start_meters(struct overload *o, uint64_t now_ns)
{
    __atomic_store_n(&loader_control(o->loaded)->metered, true, __ATOMIC_SEQ_CST);
    for (uint32_t cpu = 0; cpu < o->loaded->image.layout.cpu_count; cpu++) {
        meter_of(o, cpu)->since_ns = holds_frame(o, cpu) ? now_ns : 0;
        o->readings[cpu] = meter_of(o, cpu)->busy_ns;
    }
}

/* The time in handlers, since the last reading, of the CPU that has spent the most there. */
static uint64_t read_meters(struct overload *o, uint64_t now_ns)
{
    uint64_t most_ns = 0;
    for (uint32_t cpu = 0; cpu < o->loaded->image.layout.cpu_count; cpu++) {
        uint64_t total_ns = meter_of(o, cpu)->busy_ns;
        uint64_t since_ns = meter_of(o, cpu)->since_ns;
        if (since_ns && since_ns < now_ns && holds_frame(o, cpu))
            total_ns += now_ns - since_ns;
        if (total_ns <= o->readings[cpu])
            continue;
        most_ns = total_ns - o->readings[cpu] > most_ns ? total_ns - o->readings[cpu] : most_ns;
        o->readings[cpu] = total_ns;
    }
    return most_ns;
}

/* Returns the share that the handlers took, if it stayed over the limit for too long; or else 0. */
static unsigned measure(struct overload *o)
{
    uint64_t start_ns = clock_ns(CLOCK_MONOTONIC), busy_ns = 0;
    start_meters(o, start_ns);
    while (sleep_for(o, SLICE_NS)) {
        uint64_t time_ns = clock_ns(CLOCK_MONOTONIC) - start_ns;
        busy_ns += read_meters(o, start_ns + time_ns);
        if (100 * busy_ns <= o->limit_percent * time_ns)
            break;
        if (time_ns >= PATIENCE_NS)
            return busy_ns < time_ns ? 100 * busy_ns / time_ns : 100;
    }
    return 0;
}

static void *watch(void *argument)
{
    struct overload *o = argument;
    struct control *control = loader_control(o->loaded);
    while (!o->found_percent && sleep_for(o, REST_NS)) {
        o->found_percent = measure(o);
        __atomic_store_n(&control->metered, false, __ATOMIC_SEQ_CST);
    }
    if (o->found_percent)
        __atomic_store_n(&control->armed, false, __ATOMIC_SEQ_CST);
    return NULL;
}

int overload_read_limit(const char *text, struct error *error)
{
    int64_t percent;
    if (!read_count(text, &percent) || percent < 1 || percent > 100)
        return error_set(error, "'%s' is not a share of a CPU, from 1 to 100", text);
    return (int)percent;
}

struct overload *overload_watch(struct loaded *loaded, struct error *error)
{
    const char *text = getenv(OVERLOAD_VARIABLE);
    int limit_percent = text ? overload_read_limit(text, error) : DEFAULT_LIMIT_PERCENT;
    if (limit_percent < 0 || limit_percent == 100)
        return NULL;
    struct overload *o = xcalloc(1, sizeof(*o));
    *o = (struct overload){loaded, limit_percent, eventfd(0, EFD_CLOEXEC),
                           .readings = xcalloc(loaded->image.layout.cpu_count, sizeof(uint64_t))};
    if (o->quit_fd >= 0 && thread_start_urgent(&o->thread, watch, o) == 0)
        return o;
    error_errno(error, "cannot watch the cost of the handlers");
    o->thread = 0;
    overload_free(o);
    return NULL;
}

void overload_free(struct overload *o)
{
    if (!o)
        return;
    if (o->thread) {
        eventfd_write(o->quit_fd, 1);
        pthread_join(o->thread, NULL);
    }
    close(o->quit_fd);
    free(o->readings);
    free(o);
}

bool overload_has_stopped(const struct overload *o, struct error *error)
{
    if (!o || !o->found_percent)
        return false;
    error_set(
        error,
        "tracing was stopped: its handlers took %u%% of a CPU for %d s, and the limit is %u%%",
        o->found_percent, (int)(PATIENCE_NS / NS_PER_SECOND), o->limit_percent);
    error_hint(error, "probe less, or lift the limit with 'sonde --max-cpu 100 ...'");
    return true;
}
