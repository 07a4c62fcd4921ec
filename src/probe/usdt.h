/* Probes that a program's authors put into it. */
#pragma once

#include "probe/user.h"

/*
 * Adds the module's probes that match. A provider is known by its own name followed by the module's
 * pid, if it has one, and "__" in a name is the same as "-".
 */
void usdt_match_module(struct catalogue *catalogue, struct probe_pattern pattern,
                       const struct user_module *module, probe_list *found);
/* If a runtime's probes fire only on some condition: what that is. Otherwise NULL. */
const char *usdt_advice(const char *provider, const char *name);
/* Why the probe's count is wrong even though it fires, or NULL. */
const char *usdt_caveat(const struct probe *probe);
