/*
 * Moving sites to where they are cheap. The kernel emulates a few instructions under a probe (push,
 * nop, and direct jumps and calls), and single-steps the rest, which takes a second trap and costs
 * ten times as much. A site at the start of a function may move forward to an emulated instruction,
 * if it then fires exactly as often, with the same values, before anything else has happened.
 */
#pragma once

#include "probe/user.h"

/* SONDE_WITHOUT=move in the environment leaves every site where it is. */
void user_sites_move(struct catalogue *catalogue, const probe_list *probes);

/* Moves a site off an instruction that takes no probe. Returns false if it cannot. */
bool user_site_make_safe(struct catalogue *catalogue, struct user_site *site);
