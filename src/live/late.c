#include "live/late.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <inttypes.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "ebpf/site_row.h"
#include "probe/user_late.h"
#include "probe/user_move.h"

enum {
    RING_PAGES = 64
};

struct late {
    struct loaded *loaded;
    const struct plan *plan;
    const struct probe *linker;
    struct arena arena;
    struct dict seen; /* files that the kernel has told of */
    int events_map;
    struct perf_buffer *events;
    struct arrivals arrivals;
    bool missed_events;
};

/* PERF_RECORD_MMAP2 */
struct mapping_record {
    struct perf_event_header header;
    uint32_t pid, tid;
    uint64_t start, length, offset;
    struct {
        uint32_t major, minor;
        uint64_t inode, generation;
    } file;
    uint32_t protection, flags;
    char path[];
};

static enum bpf_perf_event_ret take_event(void *data, int cpu, struct perf_event_header *header)
{
    struct late *late = data;
    const struct mapping_record *record = (struct mapping_record *)header;
    (void)cpu;
    late->missed_events |= header->type == PERF_RECORD_LOST;
    if (header->type != PERF_RECORD_MMAP2 || !record->file.inode)
        return LIBBPF_PERF_EVENT_CONT;
    void **seen = dict_place(&late->arena, &late->seen, &record->file, sizeof(record->file));
    struct mapping mapping = {record->start,
                              record->start + record->length,
                              record->offset,
                              record->path,
                              makedev(record->file.major, record->file.minor),
                              record->file.inode,
                              .executable = true};
    if (!*seen &&
        user_look_at(late->plan->catalogue, (pid_t)record->pid, &mapping, &late->arrivals))
        *seen = late;
    return LIBBPF_PERF_EVENT_CONT;
}

static int watch_every_process(struct late *late, struct error *error)
{
    struct perf_event_attr attributes = {
        .type = PERF_TYPE_SOFTWARE,
        .size = sizeof(attributes),
        .config = PERF_COUNT_SW_DUMMY,
        .mmap = true,
        .mmap2 = true,
        .watermark = true,
        .wakeup_watermark = 1,
    };
    if (late->events_map < 0)
        late->events_map =
            bpf_map_create(BPF_MAP_TYPE_PERF_EVENT_ARRAY, "sonde_mappings", sizeof(int),
                           sizeof(int), libbpf_num_possible_cpus(), NULL);
    late->events =
        perf_buffer__new_raw(late->events_map, RING_PAGES, &attributes, take_event, late, NULL);
    /* Whatever was mapped since the script was compiled has been missed. */
    late->missed_events = true;
    return late->events ? 0 : error_errno(error, "cannot watch for processes that start");
}

static int hold_loaders(struct late *late, struct error *error)
{
    struct ebpf_program program = ebpf_hold(&late->loaded->image);
    struct strbuf log = {0};
    int status = loader_add_program(late->loaded, &program, &late->linker, &log, error);
    if (log.length && getenv("SONDE_VERIFIER_LOG"))
        fputs(strbuf_text(&log), stderr);
    strbuf_free(&log);
    ebpf_program_free(&program);
    /* For those that were loaded since the script was compiled. */
    __atomic_add_fetch(&loader_control(late->loaded)->loads, 1, __ATOMIC_SEQ_CST);
    return status;
}

struct late *late_open(struct loaded *loaded, struct error *error)
{
    const struct plan *plan = loaded->image.target.plan;
    const struct probe *linker = user_linker_probe(plan->catalogue);
    bool everywhere = user_awaits_any_process(plan->catalogue);
    if (!linker && !everywhere)
        return NULL;
    struct late *late = xcalloc(1, sizeof(*late));
    *late = (struct late){loaded, plan, linker, .events_map = -1};
    if ((!linker || hold_loaders(late, error) == 0) &&
        (!everywhere || watch_every_process(late, error) == 0))
        late_collect(late, error);
    return late;
}

void late_watch_again(struct late *late, struct error *error)
{
    if (late_fd(late) < 0)
        return;
    perf_buffer__free(late->events);
    watch_every_process(late, error);
}

void late_finish(struct late *late)
{
    if (late)
        __atomic_store_n(&loader_control(late->loaded)->loads_served, UINT64_MAX, __ATOMIC_RELEASE);
}

void late_close(struct late *late)
{
    if (!late)
        return;
    late_finish(late);
    perf_buffer__free(late->events);
    if (late->events_map >= 0)
        close(late->events_map);
    arena_free(&late->arena);
    free(late);
}

int late_fd(const struct late *late)
{
    return late && late->events ? perf_buffer__epoll_fd(late->events) : -1;
}

/* Returns its offset in the shared memory, or 0 if the room for late constants is used up. */
static uint32_t add_constant(struct late *late, const void *bytes, size_t size)
{
    struct layout *layout = &late->loaded->image.layout;
    uint32_t offset = layout_constant(late->plan->program->arena, layout, bytes, size);
    if (offset + size > layout->late_end)
        return 0;
    memcpy(late->loaded->maps.memory.bytes + offset, bytes, size);
    return offset;
}

static bool publish_name(struct late *late, struct ir_table *table, const struct probe *probe)
{
    const char *whole = probe_name_part(probe, table->name_part);
    size_t length = strnlen(whole, table->type.size - 1);
    const char *name = arena_strndup(late->plan->program->arena, whole, length);
    if (probe->id >= table->count)
        return true;
    ((struct datum *)table->items)[probe->id] = (struct datum){.bytes = name, .length = length};
    const uint32_t *words = dict_find(&late->loaded->image.target.tables, &table, sizeof(void *));
    if (!words)
        return true;
    uint32_t offset = add_constant(late, name, length + 1);
    if (offset)
        ((uint64_t *)(late->loaded->maps.memory.bytes + *words))[probe->id] = offset;
    return offset;
}

/* Tells the handlers the probe's names, and where its values are. */
static bool publish(struct late *late, const struct probe *probe)
{
    bool fits = true;
    struct strbuf row = {0};
    vec_each(table, &late->plan->program->name_tables)
        fits &= publish_name(late, *table, probe);
    vec_each(site, &probe->sites->list) {
        row.length = 0;
        site_row_write(site, &row);
        site->row = add_constant(late, row.data, row.length);
        fits &= site->row != 0;
    }
    strbuf_free(&row);
    return fits;
}

static void tell_of_gaps(struct catalogue *catalogue, const probe_list *probes)
{
    const struct elf_file *told = NULL;
    vec_each(probe, probes) {
        const struct user_site *site = (*probe)->sites->list.items;
        if (user_is_held_for_probes(catalogue, site->pid) || site->file == told)
            continue;
        told = site->file;
        print_notice("a process had started to run %s before sonde could attach to it; what fired "
                     "there until now is missing",
                     told->path);
    }
}

static void attach_arrivals(struct late *late, struct error *error)
{
    struct arrivals *arrivals = &late->arrivals;
    user_sites_move(late->plan->catalogue, &arrivals->probes);
    vec_each(probe, &arrivals->probes) {
        if (!publish(late, *probe)) {
            (*probe)->sites->linked = (*probe)->sites->list.count;
            arrivals->unplaced++;
        }
    }
    if (arrivals->probes.count)
        attachments_add_sites(late->loaded->attachments, error);
    if (loader_control(late->loaded)->armed)
        tell_of_gaps(late->plan->catalogue, &arrivals->probes);
    if (arrivals->unplaced)
        print_notice("%" PRIu64 " probes in files that were loaded late are left out: there is no "
                     "more room for them; use a narrower pattern, or start sonde later",
                     arrivals->unplaced);
    arrivals->probes.count = arrivals->unplaced = 0;
}

void late_collect(struct late *late, struct error *error)
{
    if (!late)
        return;
    struct control *control = loader_control(late->loaded);
    uint64_t loads = __atomic_load_n(&control->loads, __ATOMIC_ACQUIRE);
    /* Not perf_buffer__poll: an event tells only one poll that it is readable. */
    if (late->events)
        perf_buffer__consume(late->events);
    if (loads > control->loads_served || late->missed_events)
        user_look_again(late->plan->catalogue, late->missed_events, &late->arrivals);
    late->missed_events = false;
    attach_arrivals(late, error);
    __atomic_store_n(&control->loads_served, loads, __ATOMIC_RELEASE);
}
