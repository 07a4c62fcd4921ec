/*
 * Which thread an event happened in, and what the trace has said of each thread so far. Nothing is
 * guessed: what has not been said is looked for further on in the trace, or stays unknown.
 */
#pragma once

#include "base/dict.h"
#include "ir/type.h"
#include "trace/calls.h"
#include "trace/trace.h"

/* The system call that a thread last entered. Whoever binds calls keeps it. */
struct task_call {
    const struct probe *probe; /* that of its return; NULL once that has come */
    uint32_t serial;
    uint64_t gaps; /* how many there had been */
    int64_t args[SYSCALL_MAX_PARAMETERS];
    struct strbuf paths[SYSCALL_MAX_PARAMETERS];
};

/* A thread, and then the next one to have its id. Numbers that are not known are UNKNOWN_ID. */
struct task {
    uint32_t index;
    int64_t key; /* no other thread has it; the index is its low half */
    int32_t tid, pid;
    int32_t cpu, priority, state; /* on the kernel's own scales */
    int32_t is_queued;            /* to run, or running */
    char name[IR_COMM_SIZE];
    uint8_t name_length;
    bool is_named, has_priority;
    bool has_sought_name, has_sought_pid;

    bool is_followed; /* a trace that follows threads has all its events */
    bool is_newborn, is_exiting, is_dead;
    struct task *parent; /* a thread of the parent process */
    int64_t parent_key;
    enum {
        MAKES_UNKNOWN,
        MAKES_PROCESS,
        MAKES_THREAD
    } makes; /* by the call that it is in */
    /* Of a process, in its first thread: the threads that have not begun to exit. */
    uint32_t live_threads;
    bool has_all_threads;

    struct task_call call;
};

struct task_cpu {
    struct task *current; /* NULL if it is not known */
    struct task *arrival; /* that of the last switch */
    struct task *idle;
    int64_t last_ns; /* of its latest event */
    bool has_sought;
};

/* What a first pass over the whole trace has found. */
struct hindsight {
    struct dict lessons;
    VEC(bool) has_occurred; /* for each class */
    uint32_t cpu_count;
    uint64_t switches, surprises; /* the latter: from another thread than the one switched to */
};

/* Set the first three, and leave the rest zeroed. */
struct tasks {
    char *path;
    bool sees_renames, sees_execs; /* events of their own tell the new names */

    struct arena arena;
    VEC(struct task *) all;
    VEC(struct task_cpu) cpus;
    VEC(struct watch *) watches; /* for each class */
    struct dict by_tid;
    uint64_t ordinal, births, deaths;
    struct hindsight *hindsight; /* NULL until it is needed */
    bool is_scout;               /* it makes that first pass */
};

/* Each event goes through both. Between them, things are as a probe of the event would see them. */
void tasks_enter(struct tasks *t, const struct event *event);
void tasks_leave(struct tasks *t, const struct event *event);
void tasks_free(struct tasks *t);

struct task_cpu *tasks_cpu(struct tasks *t, int32_t number);
/* `cpu` says which idle thread is meant by 0. */
struct task *tasks_find(struct tasks *t, int32_t tid, int32_t cpu);
/* One that is not in the trace. */
struct task *tasks_invent(struct tasks *t, int32_t tid, int32_t pid, const char *name);
/* Its id has gone to a new thread. */
void task_renew(struct tasks *t, struct task *task, int32_t tid);
void task_set_name(struct task *task, const char *bytes, size_t length);
void task_set_pid(struct tasks *t, struct task *task, int32_t pid);

/* NULL if it is not known. An orphan has been given another. */
static inline struct task *task_parent(const struct task *task)
{
    struct task *parent = task->parent;
    return parent && parent->key == task->parent_key && !parent->is_exiting ? parent : NULL;
}

/* sched_switch reports a thread's state as one bit, or as this if it was preempted. */
enum {
    REPORTED_PREEMPTED = 0x100
};

/* The state behind that, without the flags that qualify it. */
int64_t task_state_from(int64_t reported);

/* hindsight.c. These look ahead if they must, and give NULL, false or UNKNOWN_ID if that fails. */
struct task *tasks_current(struct tasks *t, int32_t cpu);
bool tasks_know_name(struct tasks *t, struct task *task);
int32_t tasks_pid(struct tasks *t, struct task *task);
const struct hindsight *tasks_hindsight(struct tasks *t);

enum subject {
    NAME_OF_THREAD,
    PID_OF_THREAD,
    THREAD_OF_CPU
};

/* In the first pass: something that was not known is told, or with `answer` NULL, changes. */
void hindsight_learn(struct tasks *t, enum subject subject, int32_t id, const struct task *answer);
