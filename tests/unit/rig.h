/* A program to build on, and a host that evaluates it. The only memory to read is `page`. */
#pragma once

#include "eval/eval.h"
#include "ir/build.h"

enum {
    RIG_PAGE_ADDRESS = 0x10000,
    RIG_PAGE_SIZE = 4096
};

struct rig {
    struct host_world world; /* first, so that its callbacks can find the rest */
    struct arena arena;
    struct ir_builder b; /* starts in `main` */
    struct ir_function *main;
    struct host host;
    char page[RIG_PAGE_SIZE];
};

struct rig *rig_new(uint32_t string_size);
void rig_free(struct rig *rig);
/* Adds an instruction that prints an integer or a string, and a "|". */
void rig_print(struct rig *rig, struct ir_value value);
/* Ends `main`, verifies the program, and runs it `times` times. Returns what it printed. */
const char *rig_run(struct rig *rig, int times);
