#include "live/maps.h"

#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <sys/mman.h>
#include <unistd.h>

#include "ebpf/generate.h"
#include "ebpf/unwinder.h"

/*
 * A map that allocates as it goes refuses inserts that come in a burst. So it is allocated in full,
 * unless that would take more than this.
 */
#define MAX_PREALLOCATED (UINT64_C(128) << 20)

int memory_open(struct memory *memory, size_t size, struct error *error)
{
    LIBBPF_OPTS(bpf_map_create_opts, options, .map_flags = BPF_F_MMAPABLE);
    int fd = bpf_map_create(BPF_MAP_TYPE_ARRAY, "sonde_memory", 4, size, 1, &options);
    void *bytes = fd < 0 ? MAP_FAILED : mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (bytes != MAP_FAILED) {
        *memory = (struct memory){bytes, size, fd};
        return 0;
    }
    error_errno(error, "cannot get %zu KiB of the kernel's memory", size >> 10);
    if (fd >= 0)
        close(fd);
    return -1;
}

void memory_close(struct memory *memory)
{
    if (memory->bytes) {
        munmap(memory->bytes, memory->size);
        close(memory->fd);
    }
    *memory = (struct memory){0};
}

static int open_threads(struct maps *maps, const struct layout *layout, struct error *error)
{
    LIBBPF_OPTS(bpf_map_create_opts, options, .map_flags = BPF_F_NO_PREALLOC,
                .btf_fd = maps->btf_fd, .btf_key_type_id = EBPF_TYPE_INT,
                .btf_value_type_id = EBPF_TYPE_THREAD);
    maps->fds[MAP_THREADS] = bpf_map_create(BPF_MAP_TYPE_TASK_STORAGE, "sonde_threads", 4,
                                            layout->thread_size, 0, &options);
    return maps->fds[MAP_THREADS] < 0 ? error_errno(error, "cannot make storage for threads") : 0;
}

static int open_array(struct maps *maps, const struct ir_var *var, const struct storage *storage,
                      struct error *error)
{
    uint32_t value_size = SERIAL_SIZE + storage->size;
    bool large = (uint64_t)storage->limit * (storage->key_size + value_size) > MAX_PREALLOCATED;
    LIBBPF_OPTS(bpf_map_create_opts, options, .map_flags = large ? BPF_F_NO_PREALLOC : 0);
    maps->fds[storage->map] = bpf_map_create(BPF_MAP_TYPE_HASH, "sonde_array", storage->key_size,
                                             value_size, storage->limit, &options);
    if (maps->fds[storage->map] >= 0)
        return 0;
    error_errno(error, "the kernel has no room for %u elements of %s", storage->limit, var->name);
    error->span = var->span;
    return -1;
}

static int open_unwinder(struct maps *maps, const struct layout *layout, struct error *error)
{
    LIBBPF_OPTS(bpf_map_create_opts, on_demand, .map_flags = BPF_F_NO_PREALLOC);
    int *fds = maps->fds;
    fds[MAP_FILES] = bpf_map_create(BPF_MAP_TYPE_HASH, "sonde_files", sizeof(struct file_identity),
                                    sizeof(struct known_file), PLACE_MAX_FILE, NULL);
    fds[MAP_NODES] = bpf_map_create(BPF_MAP_TYPE_HASH, "sonde_unwind", sizeof(uint32_t),
                                    NODE_ROWS * sizeof(struct unwind_row),
                                    layout->unwinds ? MAX_NODES : 1, &on_demand);
    fds[MAP_NEWS] = bpf_map_create(BPF_MAP_TYPE_RINGBUF, "sonde_news", 0, 0,
                                   layout->unwinds ? NEWS_SIZE : NEWS_ROOM_FOR_FILES, NULL);
    if (fds[MAP_FILES] < 0 || fds[MAP_NODES] < 0 || fds[MAP_NEWS] < 0)
        return error_errno(error, "the kernel has no room for user stacks and symbols");
    return 0;
}

int maps_open(struct maps *maps, const struct layout *layout, struct error *error)
{
    *maps = (struct maps){.count = MAP_FIRST_ARRAY + layout->arrays.count};
    maps->fds = xcalloc(maps->count, sizeof(int));
    memset(maps->fds, 0xff, maps->count * sizeof(int));
    maps->types = ebpf_types(layout);
    if (btf__load_into_kernel(maps->types) < 0)
        return error_errno(error, "cannot load types into the kernel");
    maps->btf_fd = btf__fd(maps->types);

    maps->fds[MAP_BELL] =
        bpf_map_create(BPF_MAP_TYPE_RINGBUF, "sonde_bell", 0, 0, getpagesize(), NULL);
    if (maps->fds[MAP_BELL] < 0)
        return error_errno(error, "cannot make a ring buffer");
    if (memory_open(&maps->memory, layout_size(layout), error) < 0)
        return -1;
    maps->fds[MAP_MEMORY] = maps->memory.fd;
    layout_initialise(layout, maps->memory.bytes);
    if (layout->thread_size && open_threads(maps, layout, error) < 0)
        return -1;
    if (layout->unwinder && open_unwinder(maps, layout, error) < 0)
        return -1;
    vec_each(var, &layout->arrays)
        if (open_array(maps, *var, &layout->storage[(*var)->id], error) < 0)
            return -1;
    return 0;
}

void maps_close(struct maps *maps)
{
    memory_close(&maps->memory);
    for (size_t i = MAP_MEMORY + 1; i < maps->count; i++)
        if (maps->fds[i] >= 0)
            close(maps->fds[i]);
    free(maps->fds);
    btf__free(maps->types);
    *maps = (struct maps){0};
}
