/* Perl's sub-entry and sub-return, derived for a perl that was built without them. */
#pragma once

#include "probe/user.h"

/*
 * Adds the derived probes that match, if the module is a Perl with no USDT probes of its own. Fails
 * if they would match but its build is unknown.
 */
int perl_match_module(struct catalogue *catalogue, struct probe_pattern pattern,
                      const struct user_module *module, probe_list *found, struct error *error);
/* For a file that a process has mapped while the script runs: warns if `perl*` has missed it. */
void perl_note_latecomer(struct catalogue *catalogue, struct elf_file *file);
