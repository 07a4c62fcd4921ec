/* What the files of the system analysis share. Each class of events is bound to a hook, once. */
#pragma once

#include "analysis/system.h"
#include "base/strbuf.h"

enum {
    MAX_BOUND_FIELDS = 13
};

/* An event, and where it happened. */
struct moment {
    struct system *system;
    const struct event *event;
    struct binding *binding;
    struct cpu *cpu;
    struct thread *thread; /* NULL if it is not known */
};

struct binding {
    struct event_tally tally;
    void (*hook)(const struct moment *m);
    int fields[MAX_BOUND_FIELDS];   /* the indexes of those that the hook reads */
    struct syscall_totals *syscall; /* for an event that is of one system call */
    VEC(struct syscall_totals *) by_number;
};

struct hook {
    const char *names; /* a shell pattern, of which ksh's extensions may be used */
    void (*run)(const struct moment *m);
    unsigned evidence;
    const char *fields[MAX_BOUND_FIELDS]; /* each the spellings of the formats, with | between */
};

/* Each list ends with a hook that has no names. */
extern const struct hook schedule_hooks[], thread_hooks[], syscall_hooks[], file_hooks[];

/* Calls one function of each observer that has it. */
#define NOTIFY(system, function, ...)                                          \
    for (struct observer *each = (system)->observers; each; each = each->next) \
        if (each->function)                                                    \
    each->function(each, __VA_ARGS__)

/* system.c */
struct value field_of(const struct moment *m, int which);
int64_t number_or(const struct moment *m, int which, int64_t otherwise);
/* One copy of each text is kept, so they can be compared as pointers. */
const char *intern(struct system *system, const char *bytes, size_t length);
const char *intern_printf(struct system *system, const char *format, ...) PRINTF_LIKE(2, 3);
/* NULL if the field is no text, or is empty. */
const char *text_or_null(const struct moment *m, int which);

/* threads.c */
struct thread *thread_by_id(struct system *system, struct cpu *cpu, int32_t tid, int32_t pid);
struct process *process_by_id(struct system *system, int32_t pid);
void thread_rename(struct thread *thread, struct value name);
void thread_becomes_process(struct system *system, struct thread *thread);
void thread_end(struct system *system, struct thread *thread);

/* schedule.c */
/* Charges the time since the CPU's last event. */
void cpu_settle(struct system *system, struct cpu *cpu);
/* The CPU has run this thread, or NULL for an unknown one, since some time that is not known. */
void cpu_lose_track(struct system *system, struct cpu *cpu, struct thread *thread);
/* The thread turns out to have been in a mode, and is in another from now on. */
void thread_change_mode(const struct moment *m, enum activity was, enum activity is);
void thread_settle(struct system *system, struct thread *thread);

/* syscalls.c */
enum effect {
    EFFECT_NONE,
    EFFECT_READ,
    EFFECT_WRITE,
    EFFECT_TRANSFER, /* from `fd` to `other` */
    EFFECT_USE,      /* it may wait for `fd`, and changes nothing */
    EFFECT_OPEN,
    EFFECT_CREATE, /* a descriptor with no file behind it */
    EFFECT_CLOSE,
    EFFECT_CLOSE_RANGE,
    EFFECT_DUP,
    EFFECT_FCNTL,
    EFFECT_PAIR,
    EFFECT_MAP,
    EFFECT_SOCKET,
    EFFECT_BIND,
    EFFECT_CONNECT,
    EFFECT_ACCEPT,
    EFFECT_CLONE,
    EFFECT_EXIT_GROUP,
};

struct syscall_meaning {
    const char *names;
    enum effect effect;
    const char *reason;            /* for a wait inside it, unless that is on `fd` */
    int8_t fd, other, flags, path; /* 1 + the index of the argument, or 0 */
    bool returns_messages;         /* and not bytes, which only sonde's recorder adds up */
};

enum {
    SYSCALL_RESULT = CALL_ARGS,
    SYSCALL_PATH,
    SYSCALL_PAIR,
    SYSCALL_V4,
    SYSCALL_V6,
    SYSCALL_PORT,
    SYSCALL_BYTES
};

void bind_syscall(struct system *system, struct binding *binding, const struct event_class *class);
/* `result` is NULL if the return was not seen. */
void call_end(struct system *system, struct thread *thread, const int64_t *result);
/* The argument at a place that a meaning gives; `otherwise` if it gives none. */
int64_t call_argument(const struct call *call, int place, int64_t otherwise);

/* files.c */
struct open_file {
    uint32_t users;
    const struct resource *resource;
    /* For a socket. */
    const char *protocol, *address;
    struct process *connector;
    struct service *service; /* on the server's side of a connection */
};

const struct resource *resource_named(struct system *system, const char *kind, const char *name);
/* What a descriptor stands for. One that the trace has not explained gets a name that says so. */
struct open_file *file_at(struct system *system, struct process *process, int64_t fd);
struct open_file *file_install(struct system *system, struct process *process, int64_t fd,
                               const struct resource *resource, int64_t flags);
void files_inherit(struct process *child, const struct process *parent);
void files_close(struct system *system, struct process *process, bool only_on_exec);
void files_on_return(const struct moment *m, const struct call *call, int64_t result);

/* sockets.c */
void sockets_on_entry(const struct moment *m, struct call *call);
void sockets_on_return(const struct moment *m, const struct call *call, int64_t result);
void socket_stop_connecting(struct system *system, struct open_file *socket);
