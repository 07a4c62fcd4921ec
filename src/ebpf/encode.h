/* From the low-level IR to eBPF instructions. */
#pragma once

#include "ebpf/lir.h"

typedef VEC(struct bpf_insn) bpf_code; /* on the heap */

enum {
    MAP_MEMORY = 0
};

/*
 * Adds one function. Its references to maps and to other functions still hold their numbers, for
 * the linker to replace.
 */
void encode_function(bpf_code *code, struct lir *lir);

#define BPF_LOAD_WIDE (BPF_LD | BPF_DW | BPF_IMM)
