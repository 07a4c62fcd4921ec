/*
 * A recording for a script. The script itself runs, with its output taken away, and so reads just
 * what a live run would. Each value that it reads from memory is sent to the host, and a last
 * clause on each probe sends the firing, if that did anything. script.c changes the program, and
 * firings.c writes what it sends.
 */
#pragma once

#include "record/manifest.h"
#include "record/recorder.h"

enum read_form {
    READ_NUMBER,
    READ_TEXT,
    READ_BYTES,
    READ_FAULT,
    READ_FORMS
};

/* The record of a read: the time of its firing, then these. A fault has no value. */
enum {
    READ_ADDRESS = 1,
    READ_VALUE,
    READ_LENGTH /* of the bytes that count */
};

struct held_read {
    const struct read_action *action;
    int64_t address, number;
    size_t offset, length; /* in the bytes that are held */
};

struct script_recorder {
    struct recorder *r;
    struct manifest manifest;
    bool has_news; /* the manifest lacks a probe that has been named since */

    /* The reads of the latest firing, which may yet turn out to do nothing. */
    VEC(struct held_read) reads;
    struct strbuf bytes;
    int64_t reads_ns;
    uint32_t reads_cpu;

    uint64_t latest_ns;
    struct written_class read_classes[READ_FORMS], start, end;
    struct written_class **classes; /* by the probe's id */
};

/* What the record of a firing has after the common arguments and the thread's name. */
struct firing_layout {
    bool has_thread, is_derived;
    VEC(struct firing_context {
        enum ir_context context;
        uint32_t number;
    })
    contexts;
    uint32_t kernel_frames, user_frames; /* 0 for no such stack */
    uint32_t user_flags;
};

const struct ir_action *read_action(struct script_recorder *s, enum logged_source source,
                                    enum read_form form, uint32_t size);
const struct ir_action *firing_action(struct script_recorder *s, struct firing_layout layout);
