/*
 * Where a handler's locals are, and which part of it runs inside its loop.
 *
 * The verifier allows no open-ended loop but bpf_loop, and Linux 6.1 checks its callback as if it
 * ran once. So everything that can be reached from the head of any loop becomes one callback, in
 * which a backward jump notes where to resume and returns; and all that lasts from one call to the
 * next is kept in the frame, where the verifier assumes nothing.
 */
#pragma once

#include "ir/ir.h"

struct slots {
    int32_t *offset; /* for each local: among the frame's buffers, or -1 for a register */
    uint32_t size;
    bool *looping;    /* for each instruction: it belongs to the callback */
    uint32_t *resume; /* for each label: its number as a place to resume, from 1; or 0 */
    uint32_t resume_count;
    uint32_t *label_at;
};

/*
 * `opaque` keeps every local in the frame. That is slower, but the verifier then has no values to
 * follow down each path, so the work that it has grows only with the length of the code.
 */
void slots_assign(struct arena *arena, struct slots *slots, const struct ir_function *function,
                  bool opaque);
