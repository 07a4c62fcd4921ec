#include "sym/task.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"

/* The fields of a stat file, as proc(5) numbers them. */
enum {
    PARENT = 4,
    FLAGS = 9,
    USER_TICKS = 14,
    KERNEL_TICKS = 15,
    START_OF_CODE = 26,
};

enum {
    FORKED_FLAG = 0x40, /* until it executes a program */
    KERNEL_THREAD_FLAG = 0x200000,
    MAX_STAT_SIZE = 4096,
    MAX_STARTING_MS = 1000,
};

/* "12 (name) S parent group ..."; the name may hold anything. */
static struct task_stat parse(const char *text)
{
    struct task_stat stat = {0};
    const char *open = strchr(text, '(');
    char *rest = strrchr(text, ')');
    if (!open || !rest || strlen(rest) < 4)
        return stat;
    snprintf(stat.name, sizeof(stat.name), "%.*s", (int)(rest - open - 1), open + 1);
    stat.state = rest[2];
    rest += 3;
    unsigned long fields[START_OF_CODE + 1];
    for (int i = PARENT; i <= START_OF_CODE; i++)
        fields[i] = strtoul(rest, &rest, 10);
    stat.parent = (pid_t)fields[PARENT];
    stat.in_kernel = fields[FLAGS] & KERNEL_THREAD_FLAG;
    /* A child that sleeps or has worked, such as a server's, is not about to execute anything. */
    bool is_new = fields[FLAGS] & FORKED_FLAG && fields[USER_TICKS] + fields[KERNEL_TICKS] < 2;
    stat.is_starting =
        !stat.in_kernel && strchr("RD", stat.state) && (is_new || !fields[START_OF_CODE]);
    return stat;
}

struct task_stat task_stat(pid_t pid, pid_t tid)
{
    char path[sizeof("/proc/-2147483648/task/-2147483648/stat")];
    struct strbuf text = {0};
    snprintf(path, sizeof(path), "/proc/%d/task/%d/stat", pid, tid);
    file_read(path, MAX_STAT_SIZE, &text);
    struct task_stat stat = parse(strbuf_text(&text));
    strbuf_free(&text);
    return stat;
}

void task_await_start(pid_t pid)
{
    for (int ms = 0; ms < MAX_STARTING_MS && task_stat(pid, pid).is_starting; ms++)
        usleep(1000);
}
