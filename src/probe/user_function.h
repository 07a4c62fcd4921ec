/* The functions of a user program, and the sites at which they start and return. */
#pragma once

#include "probe/user.h"

struct user_function {
    struct user_module module;
    const char *name;       /* demangled, without parameters */
    const char *linked;     /* as its symbol has it */
    struct elf_symbol body; /* for an IFUNC, an implementation; its size may be unknown */
};

typedef VEC(struct user_function) function_list;

/* Adds the functions whose name, mangled or not, matches. Each address comes under one name. */
void user_functions_match(struct catalogue *catalogue, const struct user_module *module,
                          const char *pattern, function_list *functions);

/*
 * Gives a probe the sites of the function's entry or, under HOOK_URETPROBE, of its returns. These
 * two return -1 if that cannot be done safely; catalogue_explain then says why. `values` replace
 * the C arguments, if there are any.
 */
int user_add_function(struct catalogue *catalogue, struct probe *probe,
                      const struct user_function *function, const struct location *values,
                      uint32_t value_count);
/* The same for the instruction at `site.address`. */
int user_add_instruction(struct catalogue *catalogue, struct probe *probe, struct user_site site);

/* Adds a hint, if something matched that could not be probed. */
void user_explain_refusal(struct catalogue *catalogue, struct error *error);
/* The same, for a function that none of the modules has. */
void user_explain_function(const module_list *modules, const char *name, struct error *error);
