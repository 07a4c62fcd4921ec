/* The code generator: from a plan to programs for the kernel, and the layout of what they share. */
#pragma once

#include "ebpf/encode.h"
#include "ebpf/select/select.h"

/* A linked program. Its references to maps are still their numbers. */
struct ebpf_program {
    const struct handler *handler; /* NULL for an iterator */
    bpf_code code;
    VEC(struct bpf_func_info) functions; /* on the heap; the types are those of ebpf_types */
};

struct ebpf_image {
    struct layout layout;
    struct target_code target;
    VEC(struct ebpf_program) programs; /* one for each of the kernel's handlers; on the heap */
};

struct ebpf_options {
    size_t ring_size; /* 0 for the default */
    bool opaque;      /* see slots.h */
};

int ebpf_generate(struct ebpf_image *image, const struct plan *plan, struct ebpf_options options,
                  struct error *error);
void ebpf_image_free(struct ebpf_image *image);

/* See iterators.h. With a `dump_size` of 0 it sweeps. */
struct ebpf_program ebpf_iterator(const struct ebpf_image *image, const struct ir_var *var,
                                  uint32_t dump_size);
/* See hold.h. */
struct ebpf_program ebpf_hold(const struct ebpf_image *image);
void ebpf_program_free(struct ebpf_program *program);
/* Replaces the numbers of maps with their descriptors. */
void ebpf_bind(struct ebpf_program *program, const int *map_fds);

/* The types that the kernel must be given, for functions and for a thread's storage. */
enum {
    EBPF_TYPE_INT = 1,
    EBPF_TYPE_THREAD
};
struct btf *ebpf_types(const struct layout *layout);
