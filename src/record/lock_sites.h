/*
 * What the files that trace locks share. All that is costly about a wait is done when it begins,
 * while the thread has nothing better to do, and makes a *site*, which a hash stands for. The end,
 * which comes with the lock held, only adds a time to that hash.
 */
#pragma once

#include "analysis/lock_names.h"
#include "record/recorder.h"

/* A site's values start with these. */
enum {
    SITE_ID,
    SITE_PID,
    SITE_TID,
    SITE_THREAD,
    SITE_ADDRESS,
    SITE_STACK,
    SITE_FIRST_OWN,
    MAX_SITE_VALUES = 11
};

struct lock_tracer;

/* A site on its way to the table or the trace. */
struct naming {
    struct lock_tracer *t;
    struct host *host;
    struct arena arena;
    const struct datum *values;
    struct frames frames;
    struct lock_site site;
    const char *holder_name;
};

/* The sites of one clause. */
struct site_source {
    struct ir_action action;
    struct lock_tracer *t;
    void (*name)(struct naming *n); /* NULL if the site is only there to name its thread */
    struct ir_var *var;
};

enum lock_time {
    TIME_WAITED,
    TIME_HELD,
    LOCK_TIMES
};

struct lock_tracer {
    struct ir_action at_end;
    struct recorder *r;
    struct ir_var *cpus; /* a struct lock_cpu for each */
    struct ir_var *times[LOCK_TIMES];
    const struct ir_action *time_actions[LOCK_TIMES];
    VEC(struct site_source *) sources;
    struct written_class site_class;
    struct lock_classes *classes;
    struct unfinished *unfinished;
};

/* A CPU's own, since a spinning thread stays on it, and may not allocate. */
struct lock_cpu {
    uint64_t busy_task; /* the one that is inside a handler that may take a lock */
    struct spin {
        uint64_t address, site, since_ns;
    } spins[2]; /* an interrupt may spin while a thread does */
    uint64_t padding;
};

/* A thread sleeps on one lock at a time. */
struct sleeper {
    struct ir_var *address, *site, *since_ns;
};

/* lock_sites.c */
struct ir_value cpu_load(struct lock_tracer *t, struct clause *c, struct ir_value offset);
void cpu_store(struct lock_tracer *t, struct clause *c, struct ir_value offset,
               struct ir_value value);
/*
 * Waking the host takes a spinlock. If a wait for that were traced, and woke the host, the CPU
 * would queue up behind itself for ever. So all that goes to the host is between these two.
 */
struct ir_value enter_untraced(struct lock_tracer *t, struct clause *c);
void leave_untraced(struct lock_tracer *t, struct clause *c, struct ir_value entered);
/* A word for each thread; or, `by_lock`, for each thread and address. */
struct ir_var *thread_word(struct lock_tracer *t, const char *name, bool by_lock);
/* `values` are a site's from SITE_ADDRESS on. Returns its id. */
struct ir_value note_site(struct lock_tracer *t, struct clause *c, void (*name)(struct naming *n),
                          const struct ir_value *values, uint32_t count);
void note_time(struct lock_tracer *t, struct clause *c, enum lock_time which, struct ir_value site,
               struct ir_value since_ns);

/* lock_unfinished.c: for waits in which the thread sleeps. */
void note_sleep(struct lock_tracer *t, struct clause *c, bool is_user, struct ir_value site,
                struct ir_value since_ns);
void note_waking(struct lock_tracer *t, struct clause *c, bool is_user);

/* Each adds clauses to the program. */
void add_unfinished_waits(struct lock_tracer *t);
void add_kernel_locks(struct lock_tracer *t);
void add_futexes(struct lock_tracer *t);
void add_lock_holds(struct lock_tracer *t);

/* lock_classes.c: what kind of object a kernel lock is in. */
enum {
    CLUE_OBJECT, /* its kind; or, if negative, the address of its slab cache; or 0 */
    CLUE_OFFSET, /* of the lock, in the object or the slab */
    CLUE_COUNT
};

/* Returns whether they, or a symbol, are sure to name the lock. */
struct ir_value gather_clues(struct lock_tracer *t, struct clause *c, struct ir_value address,
                             struct ir_value flags, struct ir_value *clues);
/* "type.member", or NULL. */
const char *class_by_clues(struct naming *n, const char *lock_struct, const struct datum *clues);
