/* The maps of a generated image. */
#pragma once

#include "ebpf/layout.h"

/* An array map of one value, mapped into the host. */
struct memory {
    char *bytes;
    size_t size;
    int fd;
};

int memory_open(struct memory *memory, size_t size, struct error *error);
void memory_close(struct memory *memory);

struct maps {
    int *fds; /* by the numbers of ebpf/layout.h; -1 for one that is not needed */
    size_t count;
    int btf_fd;
    struct memory memory; /* see ebpf/shared.h */
    struct btf *types;
};

/* Call maps_close even if it fails. */
int maps_open(struct maps *maps, const struct layout *layout, struct error *error);
void maps_close(struct maps *maps);
