/* What running a function may lead to. */
#pragma once

#include "ir/ir.h"

/* Calls `visit` on each instruction of `root` and of all that it calls, until one returns true. */
bool reach_any(const struct ir_program *program, const struct ir_function *root,
               bool (*visit)(const struct ir_insn *insn, void *data), void *data);

enum {
    TOUCH_READ = 1,
    TOUCH_WRITE = 2,
    TOUCH_EMPTY = 4, /* whatever path it takes */
};

/* Adds flags to `touched`, which has an entry for each variable, for what the host would touch. */
void reach_touch_function(const struct ir_program *program, const struct ir_function *function,
                          uint8_t *touched);
void reach_touch_action(const struct ir_program *program, const struct ir_action *action,
                        uint8_t *touched);
