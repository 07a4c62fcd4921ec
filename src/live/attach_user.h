/* Linking programs to the sites of user probes, in batches where the kernel has them. */
#pragma once

#include "live/semaphores.h"
#include "probe/hook_user.h"

typedef VEC(int) fd_list;

struct user_program {
    int fd;
    bool batched;
    const struct probe *const *probes;
    size_t probe_count;
};

/*
 * Links the sites that are not linked yet. Adds a descriptor to `links`, on the heap, for each link
 * that it makes. A site that a wildcard found and the kernel refuses is left out, with a warning.
 */
int attach_user_sites(const struct user_program *program, fd_list *links, semaphore_list *raised,
                      struct error *error);
