/*
 * The memory that the kernel's handlers and the host share: one value of an array map, mapped into
 * the host. Everything in it is named by its offset.
 *
 *     control | counters | locks | meters | variables | frames | rings, tables | constants | slack
 *
 * A firing that needs room claims one of its CPU's frames. That gives it, alone, the frame's
 * buffers, its ring of records and its deltas, so that nothing else needs an atomic instruction.
 * Deltas are kept in two halves, and bit 0 of the epoch says which is in use. The host moves the
 * epoch on and waits until no frame is held under an earlier one; the other half is then its own.
 */
#pragma once

#include <stdint.h>

struct control {
    uint64_t armed;   /* handlers return at once while this is 0 */
    uint64_t metered; /* handlers keep their CPU's meter while this is not 0 */
    uint64_t epoch;
    int64_t wall_offset_ns; /* CLOCK_REALTIME less CLOCK_MONOTONIC */
    uint64_t stopped;       /* by a handler, with this status */
    int64_t status;
    uint64_t files, tickets;      /* how many have been numbered (see unwinder.h) */
    uint64_t loads, loads_served; /* threads that have come to be held, and let go (see hold.h) */
};

/* The time that a CPU has spent in handlers. Each has a line to itself. */
struct meter {
    uint64_t busy_ns;
    uint64_t since_ns; /* when the firing that is under way began, or 0 */
};

enum {
    CACHE_LINE = 64,
    FRAMES_PER_CPU = 8, /* for interrupts, and for handlers that are preempted */
    FIRST_EPOCH = 2,
    FRAME_CLAIMING = 1, /* held, under an epoch that has not been read yet */
};

/*
 * Keyed deltas: a log of entries, and an open-addressed index of words that each hold an entry's
 * offset under 32 bits of its hash. An entry that finds no room goes into the ring.
 */
struct delta_table {
    uint64_t index, index_mask;
    uint64_t next; /* the end of the log */
    uint64_t alarm, limit;
    uint64_t start;
    uint64_t unused[2];
};

/* The start of a frame. Then come a key and a value under construction, buffers, and dense deltas.
 */
struct frame {
    uint64_t holder; /* 0, FRAME_CLAIMING, or the epoch under which it is held */
    uint64_t last_epoch;
    uint64_t offset; /* its own */
    uint64_t resume; /* where the loop's callback goes on */
    uint64_t stamp;  /* the time of this firing's records; 0 before the first */
    uint64_t rang;   /* the host has been woken, and has not looked yet */

    /* The ring. Positions only grow; a record that starts before the end runs on into slack. */
    uint64_t ring, ring_size;
    uint64_t head, published; /* the same, but for the records of a firing that is under way */
    uint64_t dropped;         /* records that found no room */
    uint64_t caller;          /* of the last tracepoint whose stack was taken, or 0 */
    uint64_t unused[4];
    uint64_t tail; /* on a line of its own, as the host writes it */
    uint64_t unused_after_tail[7];

    struct delta_table tables[2];
};

#define STAMP_DROPPING UINT64_MAX /* one record of the firing was dropped, so the rest must be */

/*
 * An entry starts with this, and its fields follow. In a ring a word with the time comes first,
 * which is 0 for a delta. A delta's cells come after the `size` bytes.
 */
struct entry {
    uint32_t site;
    uint32_t size; /* of this and the fields */
};
