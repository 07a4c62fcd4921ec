/* Waits for locks, by site: the one table that a live run and every kind of trace fill. */
#pragma once

#include "agg/histogram.h"
#include "agg/store.h"

/* A thread at one place in its code, and the lock that it wants there. A text may be NULL. */
struct lock_site {
    uint64_t address;
    int32_t pid; /* of the process that the address is in; 0 for the kernel */
    int32_t tid;
    int32_t holder;   /* the thread that had the lock; 0 if it is not known */
    const char *name; /* of the lock's class */
    const char *type; /* a way of taking it may follow a colon, as in "rwsem:W" */
    const char *caller, *stack;
};

/* The type of a wait for something to happen, which is no contention. */
#define LOCK_TYPE_CONDITION "condition"

/* The name of a lock whose site is among what was lost. */
#define LOCK_NAME_LOST "(lost)"

struct lock_figures {
    uint64_t acquired; /* 0 if acquisitions are not seen */
    uint64_t contended;
    struct agg_summary waits, holds;
    struct agg_histogram *histogram; /* of the waits */
};

struct lock_tally {
    struct lock_site site;
    struct lock_figures figures;
};

/* A zeroed one is empty. */
struct locks {
    struct arena arena;
    VEC(struct lock_tally *) tallies;
    struct dict thread_names, texts;
    uint64_t lost_events;
    uint64_t broken_sequences, broken_locks; /* lockdep's events came in an impossible order */
};

void locks_free(struct locks *locks);
/* One copy of each text is kept, so they can be compared as pointers. NULL for an empty one. */
const char *locks_text(struct locks *locks, const char *bytes, size_t length);
/* These two copy the site's texts. */
struct lock_figures *locks_add(struct locks *locks, struct lock_site site);
void locks_set_site(struct locks *locks, struct lock_tally *tally, struct lock_site site);
void locks_name_thread(struct locks *locks, int32_t tid, const char *name);
const char *locks_thread_name(const struct locks *locks, int32_t tid);

/* What is kept of waits, for whoever sums them up elsewhere. */
const struct ir_stats *lock_wait_stats(void);
/* It does not count the wait as `contended`, which lockdep's traces do when it starts. */
void lock_add_wait(struct lock_figures *figures, int64_t ns);
void lock_add_hold(struct lock_figures *figures, int64_t ns);
/* `weights` has one for each bucket of lock_wait_stats. */
void lock_add_buckets(struct lock_figures *figures, const int64_t *weights);
void lock_merge(struct lock_figures *into, const struct lock_figures *from);
/* No less than the true value, and at most an eighth more. There must be waits. */
int64_t lock_wait_percentile(const struct lock_figures *figures, int percent);

enum {
    LOCK_BUCKETS = 257
};
