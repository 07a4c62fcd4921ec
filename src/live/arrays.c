#include "live/arrays.h"

enum {
    SWEEPS_PER_FILL = 16, /* an array is swept each time this fraction of its room is inserted */
    FIRST_DUMP_SIZE = 64 * 1024,
};

/* A global array is only dumped, and a thread's only swept. */
struct array_state {
    int service_fd; /* 0 until it is first needed */
    struct memory dump;
    uint64_t serial_at_sweep;
};

void arrays_open(struct arrays *arrays, struct loaded *loaded)
{
    size_t count = loaded->image.target.plan->program->vars.count;
    *arrays = (struct arrays){loaded, xcalloc(count, sizeof(struct array_state))};
}

void arrays_close(struct arrays *arrays)
{
    vec_each(var, &arrays->loaded->image.layout.arrays)
        memory_close(&arrays->states[(*var)->id].dump);
    free(arrays->states);
}

static int run_iterator(struct arrays *arrays, const struct ir_var *var, struct error *error)
{
    struct array_state *state = &arrays->states[var->id];
    if (!state->service_fd) {
        const struct maps *maps = &arrays->loaded->maps;
        int *fds = memcpy(xcalloc(maps->count, sizeof(int)), maps->fds, maps->count * sizeof(int));
        fds[MAP_MEMORY] = state->dump.fd;
        struct ebpf_program program = ebpf_iterator(&arrays->loaded->image, var, state->dump.size);
        struct strbuf log = {0};
        ebpf_bind(&program, fds);
        state->service_fd = loader_add_service(arrays->loaded, &program, &log, error);
        ebpf_program_free(&program);
        strbuf_free(&log);
        free(fds);
    }
    return state->service_fd < 0 ? -1 : loader_run(state->service_fd, error);
}

char *arrays_dump(struct arrays *arrays, const struct ir_var *var, size_t *size,
                  struct error *error)
{
    struct array_state *state = &arrays->states[var->id];
    for (size_t needed = FIRST_DUMP_SIZE;;) {
        if (needed > state->dump.size) {
            memory_close(&state->dump);
            state->service_fd = 0;
            if (memory_open(&state->dump, 2 * needed, error) < 0)
                return NULL;
        }
        uint64_t *used = (uint64_t *)state->dump.bytes;
        *used = 0;
        if (run_iterator(arrays, var, error) < 0)
            return NULL;
        needed = sizeof(*used) + *used;
        if (needed <= state->dump.size) {
            *size = *used;
            return (char *)(used + 1);
        }
    }
}

int arrays_sweep(struct arrays *arrays, struct error *error)
{
    const struct layout *layout = &arrays->loaded->image.layout;
    vec_each(var, &layout->arrays) {
        const struct storage *storage = &layout->storage[(*var)->id];
        struct array_state *state = &arrays->states[(*var)->id];
        uint64_t serial =
            *(volatile uint64_t *)(arrays->loaded->maps.memory.bytes + storage->serial);
        if ((*var)->scope != IR_THREAD ||
            serial - state->serial_at_sweep <= storage->limit / SWEEPS_PER_FILL)
            continue;
        state->serial_at_sweep = serial;
        if (run_iterator(arrays, *var, error) < 0)
            return -1;
    }
    return 0;
}
