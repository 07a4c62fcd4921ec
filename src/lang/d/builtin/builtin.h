/*
 * What is built into D: variables, subroutines, actions and aggregating functions. Each is a row in
 * the table of its subject. What D itself can express is in lib/d instead.
 */
#pragma once

#include "lang/d/check/check.h"
#include "lang/d/lower/lower.h"

enum {
    D_MAX_PARAMETERS = 6,
    D_MAX_ERRNO = 4095,
};

enum d_parameter {
    D_NUMBER = 1,
    D_LITERAL, /* an integer constant */
    D_ADDRESS, /* an integer or a pointer */
    D_SOURCE,  /* the same, or a string, to read memory from */
    D_SCRATCH, /* a pointer to write through */
    D_TEXT,    /* a string, which faults if it is NULL */
    D_TEXT_OR_NULL,
    D_ANY,
    D_MORE, /* any number of any type */
};

/* As a result: the string type, whose size is not known until the script is read. */
#define D_A_STRING NULL

struct d_builtin {
    const char *name;
    enum {
        D_PLAIN,
        D_INDEXED,
        D_CALLED
    } form;
    const struct d_type *result;
    enum d_parameter parameters[D_MAX_PARAMETERS];
    unsigned optional; /* how many of the last of those */
    unsigned deeds;    /* enum d_deed */
    unsigned may;      /* enum d_may, of the result */
    int64_t detail;    /* for functions that several rows share */

    /* Once the arguments fit the parameters: returns the call, or what stands for it. Optional. */
    struct d_expr *(*check)(struct d_checker *k, struct d_expr *call);
    /* Without this, a script that would run it is refused. */
    struct ir_value (*lower)(struct d_lowering *l, const struct d_expr *call,
                             const struct ir_value *args);
};

/* Each ends with a row that has no name. */
extern const struct d_builtin d_context_builtins[], d_string_builtins[], d_memory_builtins[],
    d_aggregating_builtins[], d_aggregation_actions[], d_output_actions[], d_control_actions[],
    d_speculation_builtins[], d_kernel_builtins[], d_stack_builtins[], d_host_builtins[],
    d_name_builtins[], d_provider_builtins[];

const struct d_builtin *d_find_builtin(const char *name);
/* Hints at the built-ins that a misspelt name may stand for. */
void d_suggest_builtin(const char *name, bool is_called, struct error *error);

/* The call's argument, or `otherwise` if it has none there. */
static inline struct ir_value d_argument_or(const struct d_expr *call, const struct ir_value *args,
                                            size_t index, struct ir_value otherwise)
{
    return index < call->list.count ? args[index] : otherwise;
}

/* stacks.c: depth, addrs and the like. NULL if the stack has no such member. */
struct d_expr *d_stack_member(struct d_checker *k, struct span span, struct d_expr *stack,
                              const char *name);
/* The value to assign to `target`. For a stack's depth it faults beyond the frames taken. */
struct d_expr *d_guard_depth(struct d_checker *k, struct d_expr *target, struct d_expr *value);

/* format.c */

/* Takes the format from the front of the call's arguments. NULL if it is not a valid one. */
struct d_format *d_take_format(struct d_checker *k, struct d_expr *call);
/* Checks a format against the values that it is to show, and converts those as it needs them. */
void d_match_format(struct d_checker *k, const struct d_expr *call, struct d_format *format,
                    d_exprs *values, bool are_keys);
