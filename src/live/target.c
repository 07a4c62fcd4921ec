/*
 * A command is held with ptrace, from which it is detached before it runs its first instruction.
 * Should sonde die before then, the command dies too: the child waits on a socket until it has been
 * seized, and is seized with PTRACE_O_EXITKILL.
 */
#include "live/target.h"

#include <errno.h>
#include <limits.h>
#include <linux/capability.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/pidfd.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>
#include <wordexp.h>

#include "live/account.h"
#include "sym/process.h"
#include "sym/task.h"

enum {
    EXIT_NOT_RUN = 127,
    STOP_AT_EXEC = SIGTRAP | PTRACE_EVENT_EXEC << 8,
    STOP_AT_SYSCALL = SIGTRAP | 0x80,
};

struct target {
    pid_t pid;
    int fd;
    int channel; /* to a child, or -1 */
    char name[PATH_MAX];
    bool is_child; /* and has not been waited for */
    enum {
        FREE,
        BEFORE_EXEC,
        AFTER_EXEC
    } state;
    int status;
};

/* Each side sends the other an errno, or 0 to let it go on. */
static void send_status(int channel, int status)
{
    send(channel, &status, sizeof(status), MSG_NOSIGNAL);
}

/* Returns -1 if the other side has ended. */
static int receive_status(int channel)
{
    int status;
    ssize_t size = TEMP_FAILURE_RETRY(read(channel, &status, sizeof(status)));
    return size == sizeof(status) ? status : -1;
}

/*
 * Where sonde has its capabilities from its file, the child may not be seized until it has given
 * them up, as exec would make it do.
 */
static int become_command_user(const char *user)
{
    if (user)
        return account_assume(user);
    if (!getauxval(AT_SECURE))
        return 0;
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {0};
    return syscall(SYS_capset, &header, none) < 0 ? -1 : prctl(PR_SET_DUMPABLE, 1);
}

static _Noreturn void run_child(char *const *argv, const char *user, int channel)
{
    send_status(channel, become_command_user(user) < 0 ? errno : 0);
    if (receive_status(channel) == 0) {
        kill(getpid(), SIGSTOP); /* it is held there, and the signal is dropped */
        execvp(argv[0], argv);
        send_status(channel, errno);
    }
    _exit(EXIT_NOT_RUN);
}

/* Returns whether the child has stopped. If not, it has ended. */
static bool await_child(struct target *target)
{
    if (TEMP_FAILURE_RETRY(waitpid(target->pid, &target->status, 0)) < 0)
        target->status = 0;
    target->is_child = WIFSTOPPED(target->status);
    return target->is_child;
}

/*
 * Runs the child until it has stopped itself, or to the very end of its execve. It is then in no
 * system call, so no probe sees a return without its entry.
 */
static bool run_to_stop(struct target *target, int wanted)
{
    enum __ptrace_request resume = PTRACE_CONT;
    while (await_child(target)) {
        int stop = target->status >> 8;
        if (stop == wanted)
            return true;
        if (stop == STOP_AT_EXEC)
            resume = PTRACE_SYSCALL;
        ptrace(resume, target->pid, 0, stop < NSIG ? (long)stop : 0L);
    }
    return false;
}

static int hold(struct target *target, struct error *error)
{
    errno = receive_status(target->channel);
    if (errno > 0)
        return error_errno(error, "cannot change to the user that is to run %s", target->name);
    long options =
        PTRACE_O_EXITKILL | PTRACE_O_TRACEEXEC | PTRACE_O_TRACEFORK | PTRACE_O_TRACESYSGOOD;
    if (ptrace(PTRACE_SEIZE, target->pid, 0, options) < 0) {
        error_errno(error, "cannot hold %s with ptrace", target->name);
        return error_hint(error, "run sonde outside any debugger, or start the command yourself");
    }
    send_status(target->channel, 0);
    if (!run_to_stop(target, SIGSTOP))
        return error_set(error, "%s ended before it had started", target->name);
    target->state = BEFORE_EXEC;
    target->fd = pidfd_open(target->pid, 0);
    return target->fd < 0 ? error_errno(error, "cannot watch %s", target->name) : 0;
}

int target_execute(struct target *target, struct error *error)
{
    if (target->state != BEFORE_EXEC)
        return 0;
    ptrace(PTRACE_CONT, target->pid, 0, 0);
    target->state = run_to_stop(target, STOP_AT_SYSCALL) ? AFTER_EXEC : FREE;
    if (target->state == AFTER_EXEC)
        return 0;
    int failure = receive_status(target->channel);
    if (failure < 0)
        return error_set(error, "%s ended before it had started", target->name);
    if (failure == ENOENT && !strchr(target->name, '/'))
        return error_set(error, "cannot run %s: command not found", target->name);
    errno = failure;
    return error_errno(error, "cannot run %s", target->name);
}

/* Frees the target if a step has failed. */
static struct target *unless_failed(struct target *target, int status)
{
    if (status == 0)
        return target;
    target_free(target);
    return NULL;
}

static struct target *prepare(char *const *argv, struct error *error)
{
    int channel[2];
    if (!argv[0]) {
        error_set(error, "the command to run is empty");
        return NULL;
    }
    const char *user = getenv(ACCOUNT_VARIABLE);
    if (user && account_check(user, error) < 0)
        return NULL;
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, channel) < 0) {
        error_errno(error, "cannot run %s", argv[0]);
        return NULL;
    }
    pid_t pid = fork();
    if (pid == 0) {
        close(channel[0]);
        run_child(argv, user, channel[1]);
    }
    struct target *target = xcalloc(1, sizeof(*target));
    *target = (struct target){pid, -1, channel[0], .is_child = pid > 0};
    strncat(target->name, argv[0], sizeof(target->name) - 1);
    close(channel[1]);
    return unless_failed(target, pid < 0 ? error_errno(error, "cannot run %s", argv[0])
                                         : hold(target, error));
}

static struct target *prepare_in_shell(const char *line, struct error *error)
{
    return prepare((char *[]){"/bin/sh", "-c", (char *)line, NULL}, error);
}

struct target *target_prepare_line(const char *line, struct error *error)
{
    wordexp_t words;
    int status = wordexp(line, &words, WRDE_NOCMD);
    if (status == WRDE_BADCHAR || status == WRDE_CMDSUB)
        return prepare_in_shell(line, error);
    if (status != 0) {
        error_set(error, "the command has unbalanced quotes or brackets: %s", line);
        return NULL;
    }
    const char *first = words.we_wordc ? words.we_wordv[0] : "";
    bool assigns = first[strcspn(first, "=/")] == '=';
    struct target *target =
        assigns ? prepare_in_shell(line, error) : prepare(words.we_wordv, error);
    wordfree(&words);
    return target;
}

static struct target *executed(struct target *target, struct error *error)
{
    return target ? unless_failed(target, target_execute(target, error)) : NULL;
}

struct target *target_start(char *const *argv, struct error *error)
{
    return executed(prepare(argv, error), error);
}

struct target *target_start_line(const char *line, struct error *error)
{
    return executed(target_prepare_line(line, error), error);
}

struct target *target_grab(pid_t pid, struct error *error)
{
    int fd = pidfd_open(pid, 0);
    if (fd < 0) {
        if (errno == EINVAL || errno == ENOENT) /* not a pid at all, or only a thread's */
            errno = ESRCH;
        error_errno(error, "cannot trace process %d", pid);
        return NULL;
    }
    task_await_start(pid);
    struct target *target = xcalloc(1, sizeof(*target));
    *target = (struct target){.pid = pid, .fd = fd, .channel = -1};
    return target;
}

pid_t target_pid(const struct target *target)
{
    return target->pid;
}

void target_run_to_main(struct target *target)
{
    if (target->state == AFTER_EXEC)
        process_run_to_main(target->pid);
}

int target_release(struct target *target, struct error *error)
{
    int status = target_execute(target, error);
    if (target->state == AFTER_EXEC)
        ptrace(PTRACE_DETACH, target->pid, 0, 0);
    target->state = FREE;
    return status;
}

int target_fd(const struct target *target)
{
    return target->fd;
}

bool target_has_ended(const struct target *target)
{
    return poll(&(struct pollfd){target->fd, POLLIN, 0}, 1, 0) == 1;
}

int target_wait(struct target *target)
{
    while (target->is_child)
        await_child(target);
    return target->status;
}

void target_free(struct target *target)
{
    if (!target)
        return;
    if (target->is_child)
        kill(target->pid, SIGKILL);
    target_wait(target);
    if (target->fd >= 0)
        close(target->fd);
    if (target->channel >= 0)
        close(target->channel);
    free(target);
}
