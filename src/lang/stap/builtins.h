/*
 * The functions that cannot be written in the script language. Those whose names start with __ are
 * for lib/stap, which builds the rest on them.
 */
#pragma once

#include "lang/stap/script.h"

struct emitter;

struct builtin {
    const char *name;
    char result;            /* l, s, or v for none */
    const char *parameters; /* an l or s for each */
    struct ir_value (*lower)(struct emitter *e, const struct node *call,
                             const struct ir_value *args);
    int detail;      /* for `lower`, where it serves several rows */
    unsigned traits; /* enum trait */
};

/* With any number of parameters, if `parameter_count` is -1. */
const struct builtin *stap_find_builtin(const struct script *s, const char *name,
                                        int parameter_count);

/* Asks the host for the call's result, or if it has none, has the host run the action. */
struct ir_value stap_on_host(struct emitter *e, const struct node *call,
                             const struct ir_action *action, const struct ir_value *args,
                             uint32_t count);

static inline enum stap_type builtin_type(char letter)
{
    return letter == 'l' ? TYPE_LONG : letter == 's' ? TYPE_STRING : TYPE_VOID;
}

/* The rows, by subject. Each table ends with a row that has no name. */
extern const struct builtin stap_core_builtins[], stap_host_builtins[], stap_name_builtins[],
    stap_stack_builtins[], stap_kernel_builtins[], stap_file_builtins[], stap_prologue_builtins[];
