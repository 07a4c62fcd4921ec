/*
 * Moves records and deltas out of the kernel's buffers before they fill. It has a thread of its
 * own, at real-time priority where that is allowed, which only copies: formatting, and a reader
 * that is slow to take the output, then cost memory up to a limit, and lose nothing.
 */
#pragma once

#include "live/loader.h"

/* The records of one frame, in order: each is a word with its time, then an entry. */
struct run {
    struct strbuf records;
    uint32_t cpu;
    uint64_t dropped; /* after them */
};

/* All that happened between two cuts. */
struct batch {
    struct batch *next;
    struct strbuf deltas; /* entries, each followed by its cells */
    VEC(struct run) runs;
};

struct pump;

struct pump *pump_start(struct loaded *loaded, uint64_t interval_ns, struct error *error);
void pump_free(struct pump *pump);

/* Readable when there are batches to take, a handler has stopped tracing, or a thread is held. */
int pump_fd(const struct pump *pump);
/* Makes a cut now. The last, once handlers are disarmed, holds nothing back. */
void pump_cut(struct pump *pump, bool last);
/* The batches so far, oldest first. */
struct batch *pump_take(struct pump *pump);
/* Frees a batch that has been dealt with, and returns the next. */
struct batch *pump_finish(struct pump *pump, struct batch *batch);
