/* Gives each virtual register a machine register or a stack slot, for the whole of its life. */
#pragma once

#include "ebpf/lir.h"

/*
 * For each register, on the heap: a BPF_REG_* if it is positive, else an offset on the stack. r0,
 * r1 and r2 are never given out: the encoder works in them.
 */
int *allocate_registers(const struct lir *lir);
