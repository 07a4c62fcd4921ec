/* Gives each virtual register a machine register or a stack slot, for the whole of its life. */
#pragma once

#include "ebpf/lir.h"

/*
 * For each register, on the heap: a BPF_REG_*, or if it is negative an offset on the stack. The
 * encoder works in r0, r1 and r2, so they only pass a value into a call or out of one.
 */
int *allocate_registers(const struct lir *lir);

/* Computes a value where it is wanted, if all that comes of it is a move. */
void fold_moves(struct lir *lir);
