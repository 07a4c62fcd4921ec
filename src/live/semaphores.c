#include "live/semaphores.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* It is a count, since other tracers may have raised it too. */
static bool add(int memory, uint64_t address, int amount)
{
    uint16_t count;
    if (pread(memory, &count, sizeof(count), (off_t)address) != sizeof(count))
        return false;
    count += amount;
    return pwrite(memory, &count, sizeof(count), (off_t)address) == sizeof(count);
}

/* The open file stays with the address space, so an exec or a reused pid does no harm. */
static _Noreturn void keep(const char *path, uint64_t address, int channel)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    setsid();
    prctl(PR_SET_NAME, "sonde-semaphore");
    dup2(channel, STDIN_FILENO);
    close_range(STDIN_FILENO + 1, ~0U, 0);
    int memory = open(path, O_RDWR);
    char nothing;
    if (!add(memory, address, 1))
        _exit(1);
    if (write(STDIN_FILENO, "", 1) == 1)
        TEMP_FAILURE_RETRY(read(STDIN_FILENO, &nothing, 1));
    _exit(!add(memory, address, -1));
}

static void dismiss_keeper(struct semaphore semaphore)
{
    shutdown(semaphore.channel, SHUT_WR);
    close(semaphore.channel);
    if (semaphore.keeper > 0)
        TEMP_FAILURE_RETRY(waitpid(semaphore.keeper, NULL, 0));
}

bool semaphore_raise(semaphore_list *raised, pid_t pid, uint64_t address)
{
    vec_each(known, raised)
        if (known->pid == pid && known->address == address)
            return true;
    char path[sizeof("/proc/2147483647/mem")];
    snprintf(path, sizeof(path), "/proc/%d/mem", pid);
    int channel[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, channel) < 0)
        return false;
    struct semaphore semaphore = {pid, address, fork(), channel[0]};
    if (semaphore.keeper == 0)
        keep(path, address, channel[1]);
    close(channel[1]);
    char nothing;
    bool is_raised = TEMP_FAILURE_RETRY(read(semaphore.channel, &nothing, 1)) == 1;
    if (is_raised)
        vec_push(NULL, raised, semaphore);
    else
        dismiss_keeper(semaphore);
    return is_raised;
}

void semaphores_lower(semaphore_list *raised)
{
    vec_each(semaphore, raised)
        dismiss_keeper(*semaphore);
    vec_free(raised);
}
