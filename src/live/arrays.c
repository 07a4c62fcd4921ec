#include "live/arrays.h"

#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <unistd.h>

#include "base/file.h"
#include "probe/kernel_type.h"

/* An array is swept each time this fraction of its room has been inserted. */
enum {
    SWEEPS_PER_FILL = 16
};

/* A global array is only dumped, and a thread's only swept. */
struct array_state {
    int link_fd; /* 0 until it is first needed */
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
        if (arrays->states[(*var)->id].link_fd > 0)
            close(arrays->states[(*var)->id].link_fd);
    free(arrays->states);
}

static int link_iterator(struct loaded *loaded, const struct ir_var *var, struct error *error)
{
    const struct btf *btf = catalogue_btf(loaded->image.target.plan->catalogue, error);
    struct ebpf_program program =
        ebpf_iterator(&loaded->image, var, var->scope == IR_THREAD ? EBPF_SWEEP : EBPF_DUMP);
    ebpf_bind(&program, loaded->maps.fds);
    LIBBPF_OPTS(bpf_prog_load_opts, load, .expected_attach_type = BPF_TRACE_ITER,
                .attach_btf_id = kernel_type_find(btf, "bpf_iter_bpf_map_elem", BTF_KIND_FUNC).id);
    int program_fd = bpf_prog_load(BPF_PROG_TYPE_TRACING, "sonde_iterator", "GPL",
                                   program.code.items, program.code.count, &load);
    ebpf_program_free(&program);
    if (program_fd < 0)
        return -1;
    union bpf_iter_link_info map = {
        .map.map_fd = loaded->maps.fds[loaded->image.layout.storage[var->id].map]};
    LIBBPF_OPTS(bpf_link_create_opts, link, .iter_info = &map, .iter_info_len = sizeof(map));
    int link_fd = bpf_link_create(program_fd, 0, BPF_TRACE_ITER, &link);
    close(program_fd);
    return link_fd;
}

int arrays_dump(struct arrays *arrays, const struct ir_var *var, struct strbuf *out,
                struct error *error)
{
    struct array_state *state = &arrays->states[var->id];
    if (state->link_fd <= 0)
        state->link_fd = link_iterator(arrays->loaded, var, error);
    int fd = state->link_fd < 0 ? -1 : bpf_iter_create(state->link_fd);
    int status = fd < 0 ? -1 : file_read_fd(fd, SIZE_MAX, out);
    if (status < 0)
        error_errno(error, "cannot go through %s in the kernel", var->name);
    if (fd >= 0)
        close(fd);
    return status;
}

int arrays_sweep(struct arrays *arrays, struct error *error)
{
    const struct layout *layout = &arrays->loaded->image.layout;
    struct strbuf nothing = {0};
    vec_each(var, &layout->arrays) {
        const struct storage *storage = &layout->storage[(*var)->id];
        struct array_state *state = &arrays->states[(*var)->id];
        uint64_t serial = *(volatile uint64_t *)(arrays->loaded->maps.memory + storage->serial);
        if ((*var)->scope == IR_THREAD &&
            serial - state->serial_at_sweep > storage->limit / SWEEPS_PER_FILL) {
            state->serial_at_sweep = serial;
            arrays_dump(arrays, *var, &nothing, error);
        }
    }
    strbuf_free(&nothing);
    return error->set ? -1 : 0;
}
