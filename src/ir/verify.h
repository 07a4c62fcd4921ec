/* Checks that the IR keeps the rules of ir/ops.h. A failure is a fault in sonde, not in a script.
 */
#pragma once

#include "base/error.h"
#include "ir/ir.h"

int ir_verify(const struct ir_program *program, struct error *error);
