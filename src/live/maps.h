/* The maps of a generated image. */
#pragma once

#include "ebpf/layout.h"

struct maps {
    int *fds; /* by the numbers of ebpf/layout.h; -1 for one that is not needed */
    size_t count;
    int btf_fd;
    char *memory; /* see ebpf/shared.h */
    size_t memory_size;
    struct btf *types;
};

/* Call maps_close even if it fails. */
int maps_open(struct maps *maps, const struct layout *layout, struct error *error);
void maps_close(struct maps *maps);
