#include "live/semaphores.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

/* It is a count, since other tracers may have raised it too. */
static bool add(struct semaphore semaphore, int amount)
{
    uint16_t count;
    if (pread(semaphore.memory, &count, sizeof(count), (off_t)semaphore.address) != sizeof(count))
        return false;
    count += amount;
    return pwrite(semaphore.memory, &count, sizeof(count), (off_t)semaphore.address) ==
           sizeof(count);
}

bool semaphore_raise(semaphore_list *raised, pid_t pid, uint64_t address)
{
    char path[sizeof("/proc/2147483647/mem")];
    snprintf(path, sizeof(path), "/proc/%d/mem", pid);
    struct semaphore semaphore = {open(path, O_RDWR | O_CLOEXEC), address};
    if (semaphore.memory < 0)
        return false;
    bool is_raised = add(semaphore, 1);
    if (is_raised)
        vec_push(NULL, raised, semaphore);
    else
        close(semaphore.memory);
    return is_raised;
}

void semaphores_lower(semaphore_list *raised)
{
    vec_each(semaphore, raised) {
        add(*semaphore, -1);
        close(semaphore->memory);
    }
    vec_free(raised);
}
