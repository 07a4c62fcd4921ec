/* Where everything is: in the shared memory (see shared.h), in task storage, and in maps. */
#pragma once

#include "ebpf/site.h"
#include "opt/plan.h"

/* MAP_MEMORY comes first, and the arrays' maps last. */
enum {
    MAP_BELL = 1,
    MAP_THREADS,
    MAP_FILES, /* these three are those of unwinder.h */
    MAP_NODES,
    MAP_NEWS,
    MAP_FIRST_ARRAY
};

enum {
    /* A thread's array with one number for a key keeps this many elements, from 0, in the thread.
     */
    INLINE_ELEMENTS = 32,
    /* In a map, a thread's key starts with its task's address and start time. */
    THREAD_KEY_SIZE = 16,
    /* A value in a map starts with a number that gives the order of insertion. */
    SERIAL_SIZE = 8,
};

struct storage {
    uint32_t size;   /* of one value */
    uint32_t offset; /* of a scalar, or of inline elements: in memory, or in the thread's storage */
    bool has_inline_elements;
    uint32_t map, key_size, limit; /* for an array */
    uint32_t serial;               /* in memory: how many elements have been inserted */
};

struct layout {
    uint32_t cpu_count;
    struct sites sites;
    struct storage *storage; /* for each variable */
    ir_var_list arrays;      /* from MAP_FIRST_ARRAY on */
    uint32_t thread_size;
    bool unwinds, locates; /* handlers take user stacks; places of user addresses */
    bool reads_kernel;

    /* Offsets in memory. */
    uint32_t losses, drops; /* a word for each kind, and for each variable */
    uint32_t locks, meters; /* a line for each lock, and for each CPU */
    uint32_t frames, frame_size;
    uint32_t constants;

    /* Offsets in a frame. */
    uint32_t key, value, buffers, dense;
    uint32_t unwinder; /* 0 if there is none */

    /* A CPU's first frame has these, in bytes; the others, which are seldom used, have less. */
    uint32_t ring_size, log_size;
    uint32_t reach; /* the most that any access goes beyond an offset that has been checked */

    struct strbuf constant_bytes;
    struct dict known_constants;
    uint32_t zeros;    /* enough for any value */
    uint32_t late_end; /* if not 0, constants may be added up to here while the script runs */
};

/* `buffers_size` is the most that a handler's locals take. `ring_size` is 0 for the default. */
int layout_place(struct layout *layout, const struct plan *plan, uint32_t buffers_size,
                 size_t ring_size, struct error *error);
/* The offset of these bytes among the constants, followed by zeros up to a whole word. */
uint32_t layout_constant(struct arena *arena, struct layout *layout, const void *bytes,
                         size_t size);
/* Zeros among the constants that are the caller's own to change. They start a line. */
uint32_t layout_reserve(struct layout *layout, uint32_t size);
/* For a routine that may go `size` bytes beyond any offset. */
void layout_reach_at_least(struct layout *layout, uint32_t size);
/* Once there are no more constants. */
uint32_t layout_size(const struct layout *layout);
/* Fills in fresh, zeroed memory. */
void layout_initialise(const struct layout *layout, char *memory);

/* The room that a key or value takes in a variable. */
uint32_t stored_size(struct ir_type type);

static inline uint32_t layout_frame_count(const struct layout *layout)
{
    return layout->cpu_count * FRAMES_PER_CPU;
}

static inline struct frame *layout_frame(const struct layout *layout, char *memory, uint32_t index)
{
    return (struct frame *)(memory + layout->frames + (size_t)index * layout->frame_size);
}
