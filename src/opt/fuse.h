/* From clauses to handlers: one function for each attach point, and where it runs. */
#pragma once

#include "opt/plan.h"

void fuse_clauses(struct plan *plan);
