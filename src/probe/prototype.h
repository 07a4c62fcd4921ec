/* Where a kernel function's arguments and result are, from its prototype and its hook. */
#pragma once

#include "base/arena.h"
#include "probe/probe.h"

/* Whether the kernel can pass this function's arguments and result to fentry and fexit. */
bool prototype_suits_fentry(struct kernel_type function);
/* For a probe whose `target` is a function, or has the id 0 if there is no prototype to trust. */
struct probe_signature prototype_signature(struct arena *arena, const struct probe *probe);
