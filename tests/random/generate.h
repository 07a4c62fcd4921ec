/*
 * Random programs in the IR whose output is fully defined, so that every executor must print the
 * same. A program's body runs FIRINGS times on three integers, and its globals are dumped at the
 * end.
 */
#pragma once

#include "ir/ir.h"

enum {
    FIRINGS = 5,
    FIRING_ARGS = 3,
    /* Programs read this many bytes at SAMPLE_MEMORY, and the unmapped addresses around them. */
    SAMPLE_MEMORY_SIZE = 8192,
};
#define SAMPLE_MEMORY 0x200000000000

typedef VEC(uint64_t) statement_list;

struct recipe {
    uint64_t seed;
    statement_list omitted; /* leaving a statement out changes none of the others */
    /* The body runs when process `pid` fires `probe`; if that is PROBE_BEGIN, on the evaluator. */
    uint32_t probe;
    int64_t pid;
};

/* Adds the program's statements to `statements`, outermost first, unless that is NULL. */
struct ir_program *generate(struct arena *arena, const struct recipe *recipe,
                            statement_list *statements);

int64_t firing_arg(uint32_t firing, uint32_t index);
void fill_sample_memory(char *memory);
