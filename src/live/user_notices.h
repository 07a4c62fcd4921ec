/* What the user should know about probes in programs: that they cost much, or never fired. */
#pragma once

#include "live/loader.h"

/* A zeroed one has seen nothing yet. */
struct user_notices {
    uint64_t since_ns, hits, cost_ns;
    bool has_told_cost;
};

/* Call it as the handlers are armed, and then from time to time. It speaks at most once. */
void user_notices_check_cost(struct user_notices *notices, const struct loaded *loaded);
/* At the end: gives the known reasons why probes of an interpreter have not fired. */
void user_notices_explain_silence(const struct loaded *loaded);
