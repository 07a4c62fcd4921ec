/* System calls, whether a trace gives their numbers and raw arguments or their names and fields. */
#include <fnmatch.h>

#include "analysis/hooks.h"
#include "trace/calls.h"

enum {
    MAX_ERRNO = 4095
};

/* The fields of an event that gives a number. */
enum {
    RAW_NUMBER,
    RAW_ARGS
};

static const struct syscall_meaning MEANINGS[] = {
    {"@(read|pread64|readv|preadv|preadv2)", EFFECT_READ, .fd = 1},
    {"recvfrom", EFFECT_READ, .fd = 1, .flags = 4},
    {"recvmsg", EFFECT_READ, .fd = 1, .flags = 3},
    {"recvmmsg*", EFFECT_READ, .fd = 1, .flags = 4, .returns_messages = true},
    {"sendmmsg", EFFECT_WRITE, .fd = 1, .returns_messages = true},
    {"@(write|pwrite64|writev|pwritev|pwritev2|sendto|sendmsg)", EFFECT_WRITE, .fd = 1},
    {"sendfile?(64)", EFFECT_TRANSFER, .fd = 2, .other = 1},
    {"@(splice|copy_file_range)", EFFECT_TRANSFER, .fd = 1, .other = 3},
    {"@(fsync|fdatasync|sync_file_range|flock|ioctl|getdents64|ftruncate|fallocate)", EFFECT_USE,
     .fd = 1},
    {"open", EFFECT_OPEN, "file", .flags = 2, .path = 1},
    {"creat", EFFECT_OPEN, "file", .path = 1},
    {"openat", EFFECT_OPEN, "file", .fd = 1, .flags = 3, .path = 2},
    {"openat2", EFFECT_OPEN, "file", .fd = 1, .path = 2},
    {"@(epoll_create1|inotify_init1)", EFFECT_CREATE, .flags = 1},
    {"@(eventfd2|timerfd_create)", EFFECT_CREATE, .flags = 2},
    {"@(epoll_create|eventfd|inotify_init|memfd_create|signalfd?(4)|pidfd_open|perf_event_open|io_"
     "uring_setup|userfaultfd)",
     .effect = EFFECT_CREATE},
    {"close", EFFECT_CLOSE, .other = 1},
    {"close_range", EFFECT_CLOSE_RANGE, .other = 1, .flags = 3},
    {"dup?(2)", EFFECT_DUP, .other = 1},
    {"dup3", EFFECT_DUP, .other = 1, .flags = 3},
    {"fcntl?(64)", EFFECT_FCNTL, .fd = 1},
    {"pipe", .effect = EFFECT_PAIR},
    {"@(pipe2|socketpair)", EFFECT_PAIR, .flags = 2},
    {"mmap", EFFECT_MAP, .other = 5, .flags = 4},
    {"socket", EFFECT_SOCKET, .flags = 2},
    {"bind", EFFECT_BIND, .fd = 1},
    {"connect", EFFECT_CONNECT, .fd = 1},
    {"accept", EFFECT_ACCEPT, .fd = 1},
    {"accept4", EFFECT_ACCEPT, .fd = 1, .flags = 4},
    {"clone", EFFECT_CLONE, "child", .flags = 1},
    {"clone3", EFFECT_CLONE, .reason = "child"},
    {"exit_group", .effect = EFFECT_EXIT_GROUP},
    {"@(wait4|waitid|waitpid|vfork)", .reason = "child"},
    {"futex*", .reason = "futex"},
    {"*nanosleep*", .reason = "timer"},
    {"@(select|pselect6*|_newselect)", .reason = "select"},
    {"@(poll|ppoll*|epoll_?(p)wait*)", .reason = "poll"},
    {"@(pause|rt_sigsuspend|rt_sigtimedwait*)", .reason = "signal"},
    {"*", .effect = EFFECT_NONE},
};

int64_t call_argument(const struct call *call, int place, int64_t otherwise)
{
    return place ? (int32_t)call->args[place - 1] : otherwise;
}

static struct syscall_totals *totals_named(struct system *system, const char *name)
{
    struct syscall_totals *totals = dict_get(&system->syscalls_by_name, name);
    if (totals)
        return totals;
    totals = arena_new(&system->arena, struct syscall_totals);
    totals->name = intern(system, name, strlen(name));
    for (totals->meaning = MEANINGS; fnmatch(totals->meaning->names, name, FNM_EXTMATCH) != 0;)
        totals->meaning++;
    dict_set(&system->arena, &system->syscalls_by_name, name, totals);
    vec_push(&system->arena, &system->syscalls, totals);
    return totals;
}

static struct syscall_totals *find_by_number(struct system *system, const struct event_class *class,
                                             int64_t number)
{
    const struct syscall_row *row = call_numbered(class, number);
    if (row)
        return totals_named(system, row->name);
    return totals_named(system, number >= 0 && number < CALL_NUMBER_LIMIT
                                    ? intern_printf(system, "syscall_%d", (int)number)
                                    : "unknown");
}

static struct syscall_totals *totals_of(const struct moment *m)
{
    struct binding *binding = m->binding;
    if (binding->syscall)
        return binding->syscall;
    uint64_t number = number_or(m, RAW_NUMBER, -1);
    number = number < CALL_NUMBER_LIMIT ? number : CALL_NUMBER_LIMIT;
    while (binding->by_number.count <= number)
        vec_push(&m->system->arena, &binding->by_number, NULL);
    if (!binding->by_number.items[number])
        binding->by_number.items[number] =
            find_by_number(m->system, m->event->class, (int64_t)number);
    return binding->by_number.items[number];
}

void bind_syscall(struct system *system, struct binding *binding, const struct event_class *class)
{
    const char *name = call_kind_of(class).name;
    if (!name)
        return;
    binding->syscall = totals_named(system, name);
    call_argument_fields(class, name, binding->fields);
    if (binding->syscall->meaning->path)
        binding->fields[SYSCALL_PATH] = binding->fields[binding->syscall->meaning->path - 1];
}

static void read_arguments(const struct moment *m, struct call *call)
{
    struct value raw = m->binding->syscall ? NO_VALUE : field_of(m, RAW_ARGS);
    for (int i = 0; i < CALL_ARGS; i++) {
        bool in_raw = raw.type->kind == FIELD_ARRAY && (uint64_t)i < raw.count;
        call->args[i] = m->binding->syscall ? number_or(m, i, -1)
                        : in_raw            ? value_item(raw, i).number
                                            : -1;
    }
    if (call->totals->meaning->path)
        call->name = text_or_null(m, SYSCALL_PATH);
}

void call_end(struct system *system, struct thread *thread, const int64_t *result)
{
    if (thread->call.totals)
        NOTIFY(system, called, thread, result);
    thread->call.totals = NULL;
}

static void on_entry(const struct moment *m)
{
    struct thread *thread = m->thread;
    struct syscall_totals *totals = totals_of(m);
    bool is_known = thread && thread->process;
    /* A trace may have each call twice: by its number and by its name. */
    if (is_known && thread->call.totals == totals && thread->call.class != m->event->class)
        return;
    totals->calls++;
    if (!is_known)
        return;
    struct call *call = &thread->call;
    thread_change_mode(m, IN_USER, IN_SYSTEM);
    call_end(m->system, thread, NULL);
    call->totals = totals;
    call->class = m->event->class;
    call->gaps = m->system->gap_count;
    call->entry_ns = m->system->now_ns;
    call->on_cpu_ns = 0;
    call->name = NULL;
    if (totals->meaning->effect == EFFECT_EXIT_GROUP)
        thread_becomes_process(m->system, thread);
    if (totals->meaning->effect != EFFECT_NONE)
        read_arguments(m, call);
    if (totals->meaning->effect != EFFECT_NONE || thread->serving)
        sockets_on_entry(m, call);
}

static void on_return(const struct moment *m)
{
    struct thread *thread = m->thread;
    if (!thread || !thread->process)
        return;
    struct call *call = &thread->call;
    struct syscall_totals *totals = call->totals;
    thread_change_mode(m, IN_SYSTEM, IN_USER);
    if (totals && call->gaps == m->system->gap_count) {
        int64_t result = number_or(m, SYSCALL_RESULT, 0);
        totals->timed++;
        totals->total_ns += m->system->now_ns - call->entry_ns;
        totals->on_cpu_ns += call->on_cpu_ns;
        totals->errors += result < 0 && result >= -MAX_ERRNO;
        if (totals->meaning->effect != EFFECT_NONE) {
            files_on_return(m, call, result);
            sockets_on_return(m, call, result);
        }
        call_end(m->system, thread, &result);
    } else {
        call_end(m->system, thread, NULL);
    }
}

/* A path whose page was not in memory at the entry. */
static void on_late_path(const struct moment *m)
{
    if (m->thread && m->thread->call.totals && m->thread->call.totals->meaning->path)
        m->thread->call.name = text_or_null(m, 0);
}

#define CALL_FIELDS                                                                            \
    {                                                                                          \
        "id", "args", [SYSCALL_RESULT] = "ret", "path", "fildes|usockvec", "v4addr", "v6addr", \
                      "dport|sport|port", "bytes"                                              \
    }

const struct hook syscall_hooks[] = {
    {"*.@(?(compat_)syscall_entry_*|sys_enter?(_*))", on_entry, SAW_SYSCALLS, CALL_FIELDS},
    {"*.@(?(compat_)syscall_exit_*|sys_exit?(_*))", on_return, SAW_SYSCALLS, CALL_FIELDS},
    {"*.syscall_late_path", on_late_path, 0, {"path"}},
    {0},
};
