/*
 * What the files of this folder share.
 *
 *   plan, replay                   make the handlers; read events and fire them
 *   tasks, task_events, hindsight  the threads of the trace
 *   syscalls, tracepoints, named   bind the classes of an ordinary trace to probes
 *   firings                        the same for a trace that was recorded for a script
 *   memory, task_memory            stand-ins for the kernel's structs, made of fields
 *   world, stacks                  answer a running handler
 *   check                          refuses what they could not answer
 *   locals                         the variables of threads
 */
#pragma once

#include "analysis/frames.h"
#include "live/timers.h"
#include "opt/needs.h"
#include "record/manifest.h"
#include "replay/memory.h"
#include "replay/replay.h"
#include "replay/tasks.h"

/* The contexts that a class of events gives, besides those of its thread and its time. */
struct supply {
    enum ir_context context;
    uint32_t number;
    struct answer answer;
};

typedef VEC(struct supply) supply_list;

/* One of the plan's handlers. */
struct routine {
    struct handler handler;
    struct needs needs;
    uint64_t gate; /* see opt/gate.h; 0 unless it has to be compared */
    bool reads_variables;
    bool is_recorded_timer; /* it fires at its own events, and not by the clock */
};

/* A probe that the script uses. */
struct wanted {
    const struct probe *probe;
    struct routine *routine;
    bool is_bound;  /* the trace has it, even if it never fired */
    bool has_entry; /* it is a call's return, and the script has a clause on the entry too */
};

/* A probe, and how some events give its contexts. */
struct binding {
    const struct wanted *wanted;
    const supply_list *supplies;
    int32_t pid;          /* if it is not 0, only the events of this process count */
    bool is_after_switch; /* it fires in the thread that has been switched to */
};

/* What is done with each event of a class. */
struct listener {
    void (*hear)(struct replay *r, struct listener *listener); /* may be NULL */
    void *detail;
    VEC(struct binding) bindings; /* fired after that */
    bool has_late_bindings;
};

enum replay_loss {
    LOST_EVENTS,
    LOST_FIRINGS,
    LOST_RETURNS,
    LOST_NAMES,
    LOST_IDS,
    LOST_OTHERS,
    REPLAY_LOSSES
};

/* All the gaps of one CPU. */
struct gaps {
    uint64_t count, events, uncounted; /* the last: gaps of no known size */
    int64_t from_ns, to_ns;
};

struct replay {
    struct feed feed; /* first, so that its callbacks can find the rest */
    struct replay_options options;
    struct arena *arena;
    struct catalogue *catalogue;
    struct trace *trace;
    const struct trace_facts *facts;
    VEC(const struct event_class *) classes; /* those that were recorded */
    struct manifest *manifest;               /* NULL unless it was recorded for a script */
    bool is_same_script;
    struct tasks tasks;
    struct memory memory;
    struct frame_reader frames;
    bool names_places; /* every event goes to `frames` */

    struct plan plan; /* with all its handlers */
    VEC(struct wanted *) wanted;
    VEC(struct listener) listeners; /* by the index of the class */
    VEC(struct binding) bindings;   /* all of them, to be checked */
    timer_list samplers;            /* the timers that look at what is running */
    ir_var_list thread_vars;
    uint64_t swept_deaths;
    uint32_t first_loss; /* among the program's kinds */

    struct host *host;
    struct eval *eval;
    struct host_world world, *here;
    struct task *self, *nobody;
    const struct event_class *begin_class, *end_class; /* if those handlers were recorded */
    const struct event *next;                          /* NULL at the end */
    uint64_t gap_count;
    VEC(struct gaps) gaps; /* by CPU */
    uint32_t call_count;

    /* The firing under way. A handler of the host has no event and no supplies. */
    const struct event *event;
    const supply_list *supplies;
    struct task *task;
    int64_t time_ns;   /* as events tell it */
    unsigned unknowns; /* a bit for each enum replay_loss that it has met */
    struct strbuf stack;
    VEC(struct logged_read) log; /* what it read when it was recorded */
    struct strbuf logged_bytes;
    size_t log_position;
};

/* replay.c */
struct listener *listener_of(struct replay *r, const struct event_class *class);
/* That of the event; `nobody` if it is not known. */
struct task *running_task(struct replay *r);
void replay_fire(struct replay *r, const struct binding *binding);
/* Reads on to the next event. */
void replay_step(struct replay *r);
/* The first whose name matches, with the extensions of ksh; or NULL. */
const struct event_class *replay_class(const struct replay *r, const char *pattern);
/* Adds what the recorder lost to the replay's own ledger. */
void replay_hear_loss(struct replay *r, struct listener *listener);
void replay_count(struct replay *r, enum replay_loss loss);

/* plan.c */
int replay_plan(struct feed *feed, struct plan *plan, struct ir_program *program,
                struct error *error);
/* Fires the binding at each event of the class; with no class, it is only checked. */
void replay_bind(struct replay *r, const struct event_class *class, struct wanted *wanted,
                 struct binding binding);

/* Each first tells the catalogue what the trace has, and later binds what the script wants. */
void tracepoints_offer(struct replay *r);
void tracepoints_bind(struct replay *r);
void named_offer(struct replay *r);
void named_bind(struct replay *r);
int syscalls_bind(struct replay *r, struct error *error);
int firings_bind(struct replay *r, struct error *error);

/* syscalls.c. The running thread has entered a call, whose return has the probe `exit`, or NULL. */
void note_entry(struct replay *r, const struct probe *exit);
/* Returns whether to fire the probe of the return. */
bool note_return(struct replay *r, const struct wanted *exit);
/* named.c: a number as it is, or a pointer to a text. */
struct answer answer_whole_field(struct replay *r, const struct event_class *class, int field);

/* task_memory.c: a task_struct, whose instance is a task's index. */
struct object *task_object(struct replay *r);
/* Those of its process that have not begun to exit. Returns false if that is not known. */
bool task_live_threads(struct replay *r, struct task *task, int64_t *count);

/* firings.c */
/* Runs BEGIN or END at its own event. Returns false if the trace has none. */
bool firings_run_moment(struct replay *r, const struct probe *probe);
/* Whether such a read is still to come. */
bool log_has(const struct replay *r, enum logged_source source);
int log_read(struct replay *r, enum logged_source source, uint64_t address, void *bytes,
             size_t length);

/* world.c */
void world_install(struct replay *r);
/* These two give -1 and "<unknown>" for what is not known, and have that counted. */
int32_t pid_of(struct replay *r, struct task *task);
struct datum name_of(struct replay *r, struct task *task);
void supply_add(struct replay *r, supply_list *supplies, enum ir_context context, uint32_t number,
                struct answer answer);
/* NULL if there is none. */
const struct answer *supply_find(const supply_list *supplies, enum ir_context context,
                                 uint32_t number);
/* Those that LTTng may put in the context of any event, and the stacks. */
supply_list *supplies_of_class(struct replay *r, const struct event_class *class);

/* stacks.c */
void stacks_add_supplies(struct replay *r, const struct event_class *class, supply_list *supplies);
/* Whether the answer has all that a stack of these flags holds. */
bool stack_is_whole(const struct answer *answer, uint32_t flags);
/* `out->length` is the room. */
void stack_give(struct replay *r, const struct supply *wanted, struct datum *out);

/* check.c */
/* Says that the trace lacks something, and how to record it. Returns -1. */
int replay_refuse(const struct replay *r, struct error *error, struct span span, const char *format,
                  ...) PRINTF_LIKE(4, 5);
int refuse_probe(const struct replay *r, const struct wanted *wanted, struct error *error);
int refuse_need(const struct replay *r, const struct wanted *wanted, const struct need *need,
                const char *what, struct error *error);
const char *need_text(struct arena *arena, const struct need *need);
int check_bindings(struct replay *r, struct error *error);
const char *probe_text(struct arena *arena, const struct probe *probe);

/* locals.c */
void locals_key_by_thread(struct replay *r);
void locals_clear(struct replay *r);
/* Now and then, frees those of the threads that have died. */
void locals_sweep(struct replay *r);
