/* Puts a function in the place of its call, if it is small or is called from one place. */
#pragma once

#include "opt/rewrite.h"

struct inliner {
    struct ir_program *program;
    struct callee *callees; /* on the heap; for each function that there was at the start */
};

struct inliner inliner_new(struct ir_program *program);
/* Returns a copy, since the host may run the original. The calls that are left are to copies. */
struct ir_function *inline_calls(struct inliner *inliner, const struct ir_function *original);

/* Where a RETURN and a FAIL of a copied function lead. */
struct exits {
    struct ir_value result;
    ir_label returned, failed;
};

void pass_arguments(struct ir_builder *b, struct graft callee, const struct ir_insn *call);
/* Adds an instruction of a copied function. */
void add_or_exit(struct ir_builder *b, struct ir_insn insn, const struct exits *exits);
