/* The IR as text, for people. */
#pragma once

#include "ir/ir.h"

/* One instruction, with no newline. */
void ir_list_insn(struct strbuf *out, const struct ir_insn *insn);
void ir_list_function(struct strbuf *out, const struct ir_function *function);
/* Its variables, functions and clauses. */
void ir_list_program(struct strbuf *out, const struct ir_program *program);
