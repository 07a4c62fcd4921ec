/*
 * Moving sites to where they are cheap. The kernel emulates a few instructions under a probe (push,
 * nop, and direct jumps and calls), and single-steps the rest, which takes a second trap and costs
 * ten times as much. A site at the start of a function may move forward to an emulated instruction,
 * if it then fires exactly as often, with the same values, before anything else has happened.
 */
#pragma once

#include "probe/user.h"

/* What the clauses of some probes read. */
struct user_needs {
    const probe_list *probes;
    uint64_t values; /* user_value_bit of each */
    bool exact;      /* registers or the stack */
};

static inline uint64_t user_value_bit(uint32_t index)
{
    return UINT64_C(1) << (index < 63 ? index : 63);
}

/* SONDE_WITHOUT=move in the environment leaves every site where it is. */
void user_sites_move(struct catalogue *catalogue, const struct user_needs *needs, size_t count);

/* Moves a site off an instruction that takes no probe. Returns false if it cannot. */
bool user_site_make_safe(struct catalogue *catalogue, struct user_site *site);
