/*
 * What a system was doing, worked out from its trace in one pass: who ran, who waited for what, and
 * where the bytes went. Memory grows with threads and with names, not with events.
 */
#pragma once

#include "base/dict.h"
#include "base/vec.h"
#include "trace/event.h"

/* Each moment of a thread's life, and of a CPU's, is in exactly one of these. */
enum activity {
    IN_USER,
    IN_SYSTEM,
    IN_TRAP,
    IN_IRQ,
    IN_SOFTIRQ,
    RUNNING, /* in user or system mode: the trace does not tell */
    RUNNABLE,
    WAITING,
    IDLE,
    UNKNOWN,
    ACTIVITY_COUNT,
};

/* The kinds of event that have been seen, as flags. What rests on one that has not is not known. */
enum evidence {
    SAW_SWITCHES = 1 << 0,
    SAW_WAKEUPS = 1 << 1,
    SAW_SYSCALLS = 1 << 2,
    SAW_IRQS = 1 << 3,
    SAW_SOFTIRQS = 1 << 4,
    SAW_FAULTS = 1 << 5,
    SAW_TRAP_ENDS = 1 << 6,
};

enum {
    COMM_SIZE = 16,
    CALL_ARGS = 6,
    MAX_NESTING = 8
};

struct process {
    int32_t pid, parent_pid;
    const char *program; /* the last that it executed, or NULL */
    struct thread *leader;
    uint32_t live_threads, unnamed_opens;
    VEC(struct descriptor) descriptors; /* on the heap */
};

/* A file, pipe or socket, as it is named in reports. */
struct resource {
    const char *kind, *name;
};

struct descriptor {
    struct open_file *file; /* NULL if it is closed, or not known yet */
    bool close_on_exec;
};

struct syscall_totals {
    const char *name;
    const struct syscall_meaning *meaning;
    uint64_t calls, errors;
    uint64_t timed; /* calls that were seen whole, from entry to return */
    int64_t total_ns, on_cpu_ns;
};

/* A system call that is under way. */
struct call {
    struct syscall_totals *totals; /* NULL if there is none */
    const struct event_class *class;
    uint64_t gaps; /* how many there had been at its entry */
    int64_t entry_ns, on_cpu_ns;
    int64_t args[CALL_ARGS];
    const char *name; /* its path or socket address, or NULL */
};

struct thread {
    int32_t tid;
    uint32_t serial; /* its place in the system's list */
    char name[COMM_SIZE];
    struct process *process; /* NULL for an idle task */
    bool followed;           /* a trace that follows threads has all of this one's events */
    bool maybe_process;      /* it was made by clone3, whose flags the trace lacks */
    bool has_clone_flags;    /* an event has said what its next child is: */
    bool makes_thread;
    bool exiting, dead;
    bool sleeps_deeply; /* no signal would end its wait */

    int64_t start_ns, since_ns;
    enum activity state; /* RUNNING, RUNNABLE, WAITING or UNKNOWN */
    enum activity mode;  /* while it runs: IN_USER, IN_SYSTEM, or RUNNING */
    uint32_t traps;      /* those under way */
    uint64_t gaps;       /* how many there had been when it left its CPU */
    int32_t cpu;
    int64_t undecided_ns; /* on that CPU, since the mode was last known */
    int64_t time_ns[ACTIVITY_COUNT];
    uint64_t faults, preemptions;

    struct call call;
    struct traffic *last_traffic;
    struct service *serving;
};

struct cpu {
    struct thread *current; /* NULL if it is not known */
    struct thread idle;
    int64_t since_ns;
    struct interrupt {
        enum activity activity;
        const char *name;
    } nested[MAX_NESTING];
    uint32_t depth;
    int64_t time_ns[ACTIVITY_COUNT];
};

struct wait_key {
    struct thread *thread;
    const char *reason, *object; /* `object` may be NULL */
    const struct thread *waker;
    const char *interrupt; /* that ended the wait, if no thread did */
};

struct wait {
    struct wait_key key;
    uint32_t serial; /* its place in the system's list */
    uint64_t count;
    int64_t time_ns;
};

/* Bytes that went one way. */
struct flow {
    uint64_t calls, bytes;
    bool is_partial; /* the trace does not have the size of every call */
};

struct traffic {
    struct thread *thread;
    const struct resource *resource;
    struct flow read, written, mapped;
};

/* What one server has done for one client. */
struct service {
    struct service_key {
        const struct process *server, *client; /* `client` is NULL if it is not in the trace */
        const char *protocol, *address, *peer; /* the last two may be NULL */
    } key;
    bool
        by_order; /* they were paired by the order of connects and accepts, for want of addresses */
    uint64_t connections;
    struct flow received, sent;
    int64_t cpu_ns;
};

struct event_tally {
    const struct event_class *class;
    uint64_t count;
};

struct gap {
    int32_t cpu;
    int64_t from_ns, to_ns;
    uint64_t events, packets, uncounted; /* the last: marks that gave no number */
};

/* Time in one activity, up to now. Those of a CPU leave no gaps, nor do those of a thread. */
struct stretch {
    enum activity activity;
    int64_t ns;
    const struct cpu *cpu;       /* NULL if it is not a CPU's time */
    const struct thread *thread; /* NULL if it is not a thread's */
    const char *cause;           /* the system call, the interrupt or a wait's reason; or NULL */
    const struct wait *wait;     /* if it is WAITING */
    const struct cpu *woken_on;  /* NULL if no wake-up ended it */
};

/* Is told of things as they are worked out. It may leave any of its functions out. */
struct observer {
    void (*stretch)(struct observer *self, const struct stretch *stretch);
    /* The RUNNING stretches since the last call for this CPU were in this mode, or stay RUNNING. */
    void (*decided)(struct observer *self, const struct cpu *cpu, enum activity mode);
    /* The thread's call is over. `result` is NULL if its return is not in the trace. */
    void (*called)(struct observer *self, const struct thread *thread, const int64_t *result);
    struct observer *next;
};

struct system {
    struct arena arena;
    struct observer *observers;
    unsigned evidence;
    bool begun, follows_threads;
    int64_t start_ns, now_ns;
    uint64_t event_count, gap_count;
    uint64_t skipped_events;          /* lost, though nothing marks where */
    const struct thread *last_thread; /* in which the last event happened, or NULL */
    const struct cpu *last_cpu;

    VEC(struct binding *) bindings; /* for each class of events */
    VEC(struct event_tally *) tallies;
    VEC(struct gap) gaps;   /* once there are many, later ones widen the last of their CPU */
    VEC(struct cpu *) cpus; /* NULL for one that has had no event */
    VEC(struct thread *) threads;
    VEC(struct process *) processes;
    VEC(struct syscall_totals *) syscalls;
    VEC(struct wait *) waits;
    VEC(struct traffic *) traffic;
    VEC(struct service *) services;

    struct dict by_tid, by_pid, by_file_table, names, resources, syscalls_by_name, waits_by_key,
        traffic_by_key, services_by_key;
    VEC(struct open_file *) connecting; /* sockets that no accept has been paired with */
};

/* A zeroed `struct system` is ready for its observers, and for its first event. */
void system_observe(struct system *system, struct observer *observer);
void system_add(struct system *system, const struct event *event);
/* Brings everything up to the last event. */
void system_finish(struct system *system);
void system_free(struct system *system);

/* Whether the trace has the events that tell this activity from others. If not, it is UNKNOWN. */
bool system_knows(const struct system *system, enum activity activity);
/* Whether the trace has all the events of a thread, which may be NULL, while it runs. */
bool system_tracks(const struct system *system, const struct thread *thread);
/* A trace also names threads that it has nothing to say about. */
bool system_shows(const struct system *system, const struct thread *thread);
/* In one word, such as "user". */
const char *activity_name(enum activity activity);
