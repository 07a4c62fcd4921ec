/* Semaphores of USDT probes that the kernel cannot raise, so that sonde writes to the process. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/vec.h"

struct semaphore {
    pid_t pid;
    uint64_t address;
    pid_t keeper; /* a child that lowers it when the channel closes, as it does on SIGKILL too */
    int channel;
};

typedef VEC(struct semaphore) semaphore_list;

/* Returns false if the process cannot be written to. The list grows on the heap. */
bool semaphore_raise(semaphore_list *raised, pid_t pid, uint64_t address);
/* Lowers them all, and frees the list. */
void semaphores_lower(semaphore_list *raised);
