/*
 * The regular expressions of =~: POSIX's extended ones, where a backslash also quotes within
 * brackets. Matching is a table-driven automaton, so that a kernel handler can run it.
 */
#pragma once

#include "lang/stap/ast.h"

enum {
    REGEX_MAX_GROUPS = 100,
    REGEX_GROUP_ROOM = 128, /* a power of two above that */
};

enum regex_op {
    REGEX_BYTE,  /* takes one of `bytes` */
    REGEX_SPLIT, /* goes on at `next`, or else at `other` */
    REGEX_SAVE,  /* notes the offset as bound `other` of the groups */
    REGEX_START,
    REGEX_END,
    REGEX_ACCEPT,
};

struct regex_step {
    enum regex_op op;
    uint32_t next, other;
    const bool *bytes; /* 256 of them */
};

/* The first two states are final: nothing can match any more, or something has. */
enum {
    REGEX_FAILED,
    REGEX_MATCHED,
    REGEX_FIRST_STATE
};

struct stap_regex {
    VEC(struct regex_step) steps;
    uint32_t first_step;
    uint32_t group_count; /* with group 0, the whole match */

    /* Bytes that the pattern cannot tell apart share a class. The NUL at the end has its own. */
    uint8_t classes[256];
    uint32_t class_count;
    VEC(uint32_t) moves; /* for each state and class, the next state */
};

/* `pattern` is a string node. Returns NULL on an error. */
const struct stap_regex *stap_regex_compile(struct arena *arena, const struct node *pattern,
                                            struct error *error);
/* Fills in the classes and moves. Returns -1 if there would be too many. */
int stap_regex_determinise(struct arena *arena, struct stap_regex *regex);
/* What a group took in the leftmost, longest match. It points into `text`. */
struct datum stap_regex_group(const struct stap_regex *regex, struct datum text, uint32_t group);
