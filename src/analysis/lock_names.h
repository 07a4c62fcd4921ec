/* What addresses and stacks say about a lock. */
#pragma once

#include "analysis/locks.h"
#include "sym/symbolizer.h"

/* The flags of the kernel's contention_begin. */
enum lock_flag {
    LOCK_SPIN = 1 << 0,
    LOCK_READ = 1 << 1,
    LOCK_WRITE = 1 << 2,
    LOCK_RT = 1 << 3,
    LOCK_PERCPU = 1 << 4,
    LOCK_MUTEX = 1 << 5,
};

struct lock_kind {
    const char *type;        /* as in a lock_site */
    const char *struct_name; /* of the lock itself, in the kernel */
};

struct lock_kind kernel_lock_kind(uint32_t flags);
/* Whether a kernel function is part of taking a lock, or of tracing that. */
bool is_kernel_locking_code(const char *function);

/*
 * Gives a site its caller and stack. If it has no name yet, that is its symbol, else its caller,
 * else its address. The symbolizer is NULL if the kernel's symbols are not to be had.
 */
void name_kernel_lock(struct arena *arena, struct symbolizer *symbolizer, struct frames frames,
                      struct lock_site *site);

/* What the kernel saw of a thread that was about to wait on a futex. */
struct futex_wait {
    bool is_futex; /* else it is only calling a pthread function, with the lock's own address */
    bool
        is_plain; /* FUTEX_WAIT or a priority-inheriting lock, with which glibc waits for mutexes */
    int32_t owner;  /* the word in which a pthread mutex would have its holder */
    int32_t writer; /* and a pthread rwlock */
};

/* Fills in a site that has its futex's address. The frames come with their addresses. */
void name_user_lock(struct arena *arena, struct symbolizer *symbolizer, struct frames frames,
                    struct futex_wait wait, struct lock_site *site);
