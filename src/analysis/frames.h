/*
 * The stacks of a trace's events, with names. A trace of sonde's names its own places. One of
 * perf's has addresses and mappings: those are named from this machine's files, where they are the
 * same.
 */
#pragma once

#include "base/dict.h"
#include "sym/symbolizer.h"
#include "trace/event.h"

enum {
    MAX_STACK_DEPTH = 1024
};

struct named_frame {
    struct place_name name;
    bool in_kernel;
    uint64_t place, address; /* sonde's traces have no address */
};

typedef VEC(struct named_frame) named_frames;

/* Set the first, which is borrowed, and zero the rest. */
struct frame_reader {
    struct kallsyms *kallsyms;
    bool lacked_kernel; /* perf's kernel frames have no names: the symbols are of another boot */

    struct arena arena;
    struct symbolizer *symbolizer; /* knows the names of the places; it may be lent beforehand */
    bool borrows_symbolizer;
    VEC(struct frame_binding) bindings; /* by class */
    struct dict paths, processes, files;
    uint32_t checked_files;
    uint64_t kernel_start, kernel_end;
    enum {
        KERNEL_UNCHECKED,
        KERNEL_FITS,
        KERNEL_DIFFERS
    } kernel;

    VEC(uint64_t) words; /* the stack that was last taken */
    const struct mapped_code *mapped;
    bool has_places;
    named_frames frames;
};

/* Is given every event. Returns whether it has a stack; equal hashes then mean equal frames. */
bool frames_take(struct frame_reader *reader, const struct event *event, uint64_t *hash);
/* The frames of the stack that was last taken, innermost first, until the next call. */
const named_frames *frames_named(struct frame_reader *reader);
/* For a trace of perf's: the place of an address in a process. */
uint64_t frames_locate(struct frame_reader *reader, int32_t pid, uint64_t address);
void frames_free(struct frame_reader *reader);
