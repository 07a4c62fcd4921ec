/*
 * A handler's gate is the part of it that decides whether a firing does anything at all. A
 * recording for one script leaves out the firings that do nothing, so it serves another only behind
 * the same gates. They are compared by a hash of their code, which may tell apart two that act
 * alike.
 */
#pragma once

#include "opt/plan.h"

/* Whether what the instruction does outlasts the firing. */
bool insn_has_effect(const struct ir_insn *insn);

/*
 * For each of the plan's handlers, which must all be flat: its hash, which covers how every handler
 * writes the variables that the gate reads; or 0 if every firing has an effect.
 */
uint64_t *gates_of(const struct plan *plan);
