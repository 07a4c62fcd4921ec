/*
 * What the kernel's side of user stacks shares with the host.
 *
 * A handler finds the file behind an address in the kernel's own tree of mappings, so there is
 * nothing to keep for a process, and nothing to get stale at fork, exec or dlopen. The first time
 * it sees a file it gives it a number, and sends the host news of it. The host loads the file's
 * table when a stack needs it. Until then such a stack ends in a ticket, and what the host needs to
 * unwind the rest travels as news too.
 */
#pragma once

#include "sym/code_file.h"

/* In MAP_FILES, under a struct file_identity. */
struct known_file {
    uint32_t number;
    uint32_t table; /* its top node; 0 until that is loaded */
};

/* In MAP_NODES, under a number. A table is a tree of these. Spare rows start at UINT32_MAX. */
enum {
    NODE_ROWS = 256,
    NODE_LEVELS = 3,
    MAX_NODES = 1 << 16,
    NODE_OF_GUESSES = 1, /* the table for code that has no file */
};

enum {
    NEWS_SIZE = 8 << 20,
    NEWS_ROOM_FOR_FILES = 1 << 20, /* no copy is begun in this last part */
    NEWS_PAGE_SIZE = 4096,
    MAX_NAME_SIZE = 256,
};

/* In MAP_NEWS. The parts of a copy come in the order of their kinds. */
struct news {
    enum {
        NEWS_FILE,     /* file `value` is mapped from `start` to `end` */
        NEWS_CODE,     /* a struct code_range */
        NEWS_RETURN,   /* the return address `value` was in the word at `start` */
        NEWS_PAGE,     /* the stack from `start` on */
        NEWS_POSITION, /* ends a copy, which is from process `value` */
    } kind;
    uint32_t sender; /* a frame, which sends one copy at a time */
    uint64_t ticket;
    uint64_t start, end, value;
    union {
        struct {
            struct file_identity identity;
            uint64_t pid;
            /* The parts of its path from the last to the first, each with a NUL. */
            char names[NEWS_PAGE_SIZE - 32];
        } file;
        char page[NEWS_PAGE_SIZE];
        struct unwind_position position;
    };
};

struct mapped {
    struct code_range range;
    uint64_t table;
};

enum {
    RECENT_ROW_BITS = 8,
    WINDOW_SIZE = 256,
};

struct recent_row {
    uint64_t place;
    struct unwind_row row;
};

/*
 * In a frame. The routines keep here all that they carry from one step to the next: Linux 6.1
 * checks a loop's callback as if it ran once, and their calls leave them little stack.
 */
struct unwinder {
    uint64_t self; /* its offset in the shared memory */
    uint64_t mm;

    struct mapped present, previous; /* a stack often goes back and forth between two */
    uint64_t address, slot, node[32];
    uint64_t last_in_slot;

    struct file_identity identity;
    struct known_file known;
    uint64_t dentry, mount, names_size;

    struct unwind_position at;
    struct unwind_row row;
    uint32_t node_number;
    uint64_t window_start, window[WINDOW_SIZE / 8]; /* the part of the stack that was read last */
    uint64_t out;                                   /* the offset of the next frame */
    enum {
        UNWOUND_WHOLE,
        UNWOUND_IN_PART,
        UNWOUND_UP_TO_A_NEW_FILE
    } outcome;
    uint32_t news_lost;
    uint64_t cursor, word;
    struct news news;
    struct recent_row recent[1 << RECENT_ROW_BITS]; /* by a hash of the place */
};
