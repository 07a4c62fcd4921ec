/*
 * From bound, typed trees to the IR. Strings are made at their full size here; sizes.c shrinks
 * them.
 *
 * An error is ordinary control flow: it notes which fault it is in variables of the firing, and
 * jumps to the nearest catch, or out of the function by FAIL. A handler that it leaves reports it.
 */
#pragma once

#include "eval/host.h"
#include "ir/build.h"
#include "lang/stap/script.h"

enum {
    SAVED_ARGUMENTS = 6 /* that int_arg() and the like can give in a function */
};

/* What functions cannot be passed, and the state of an error. Each is made when first used. */
enum firing_var {
    FIRING_FAULT,   /* an index into the faults; negated if it cannot be caught */
    FIRING_PLACE,   /* an index into the places */
    FIRING_ADDRESS, /* that could not be read */
    FIRING_ACTIONS, /* how many statements may still run */
    FIRING_SITE,
    FIRING_REGEX, /* of the last match, or 0: its number from 1 * REGEX_GROUP_ROOM + its groups */
    FIRING_ARGUMENT,
    FIRING_MESSAGE = FIRING_ARGUMENT + SAVED_ARGUMENTS, /* from here on they are strings */
    FIRING_SUBJECT,                                     /* of that match */
    FIRING_VARS,
};

enum fault_flag {
    FAULT_FATAL = 1 << 0,
    FAULT_OF_SCRIPT = 1 << 1, /* from the script's own error(): it is shown as it is */
};

#define FAULT_ABORT INT32_MIN /* in FIRING_FAULT: it unwinds as a fault does, but is none */

struct fault {
    const char *message; /* NULL: FIRING_MESSAGE has it */
    unsigned flags;
    bool has_address;
};

typedef VEC(struct datum) datum_list;
typedef VEC(struct ir_function *) ir_function_list;

struct lowering {
    struct dict formats; /* the functions that stand for sprintf in the kernel */
    struct script *script;
    struct ir_program *program;
    size_t first_var;           /* those before it are another script's */
    ir_function_list functions; /* all but the IR's routines */
    VEC(struct pending_function) pending;
    struct ir_var *firing[FIRING_VARS];
    unsigned traits; /* of all handlers together */

    VEC(struct fault) faults;
    VEC(const struct node *) places;
    struct ir_table fault_messages;
    struct ir_table site_names[SITE_NAMES];
    VEC(const struct stap_regex *) regexes;
    struct dict tables; /* of built-in functions, by their names */
};

/* Where `next`, `break`, `continue` and an error go. */
struct exits {
    ir_label on_next, on_break, on_continue, on_fault;
};

/* One function on its way. */
struct emitter {
    struct ir_builder b;
    struct lowering *lowering;
    enum mode mode;
    const struct function *function; /* NULL in a handler */
    struct exits exits;
    VEC(struct fault_stub) stubs;
    int64_t uncounted;              /* statements since they were last counted */
    struct ir_value depth;          /* of calls that may recurse */
    struct ir_value site;           /* in a handler that asks for it */
    struct ir_value *entries;       /* in a handler: what @entry saved */
    struct ir_value entry_failures; /* and the entry_bit of each that it could not */
};

static inline struct ir_value entry_bit(size_t index)
{
    return ir_const((int64_t)(UINT64_C(1) << (index < 63 ? index : 63)));
}

/* An action that needs to know the script. Others embed it in turn. */
struct stap_action {
    struct ir_action action;
    struct lowering *lowering;
};

/* lower.c: the program, its variables and its functions. */

struct emitter emitter_new(struct lowering *l, const char *name, struct ir_type result,
                           const struct ir_type *parameters, uint32_t count);
/* Gives the body's locals their places in the function. */
void emitter_declare(struct emitter *e, const struct body *body);
struct ir_type emitter_type(const struct emitter *e, const struct type_cell *cell);
struct ir_type emitter_string(const struct emitter *e);
struct ir_value emitter_get(struct emitter *e, enum firing_var var);
void emitter_set(struct emitter *e, enum firing_var var, struct ir_value value);
/* Its code is made later. */
struct ir_function *stap_lowered_function(struct emitter *caller, struct function *function);
struct ir_table stap_string_table(const struct lowering *l, const datum_list *items);
struct stap_action *stap_action_new(struct lowering *l, size_t size, struct ir_action action);
struct ir_value emitter_ask(struct emitter *e, struct ir_type type, const struct ir_action *action,
                            const struct ir_value *args, uint32_t count);
/* Moves what an action has added to the output since `start` into its result. */
void stap_answer(struct host *host, size_t start, struct datum *result);

/* lower_handler.c */

void stap_lower_handlers(struct lowering *l);

/* lower_statement.c */

void stap_lower_statement(struct emitter *e, const struct node *node);
/* Counts the statements so far. With `check`, fails if they are too many. */
void stap_count_actions(struct emitter *e, const struct node *at, bool check);

/* lower_expression.c */

struct ir_value stap_lower_value(struct emitter *e, const struct node *node);
void stap_lower_effect(struct emitter *e, const struct node *node);
/* Jumps if the node's truth is `when`. */
void stap_lower_branch(struct emitter *e, const struct node *node, bool when, ir_label target);
/* The values of its children, in order, with room for one more. A * gives none. */
struct ir_value *stap_lower_children(struct emitter *e, const struct node *node);
/* `target` is a variable, and `keys` are its keys. */
void stap_lower_store(struct emitter *e, const struct node *target, const struct ir_value *keys,
                      enum ir_op op, struct ir_value value);
/* Fails if the statistics have no samples. */
void stap_need_samples(struct emitter *e, const struct node *element, const struct ir_value *keys);
/* `index` is as a script counts buckets. */
struct ir_value stap_lower_bucket(struct emitter *e, const struct node *element,
                                  const struct ir_value *keys, struct ir_value index);
int64_t stap_bucket_count(const struct variable *variable);

/* lower_print.c and lower_match.c */

struct ir_value stap_lower_print(struct emitter *e, const struct node *node);
struct ir_value stap_lower_match(struct emitter *e, const struct node *node);

/* faults.c */

/* A label to jump to, to raise the fault at this node. */
ir_label stap_fault(struct emitter *e, const struct node *at, const char *message, unsigned flags);
ir_label stap_read_fault(struct emitter *e, const struct node *at, enum ir_space space,
                         struct ir_value address);
/* Where a call goes if it fails. The library's faults are shown at the script's call. */
ir_label stap_call_fault(struct emitter *e, const struct node *call);
/* At the start of a catch: passes on what cannot be caught, and sets the variable, if any. */
void stap_catch(struct emitter *e, const struct node *variable);
/* Ends a function: adds the code of its faults, and what happens to one that nothing catches. */
void stap_finish_faults(struct emitter *e);
struct ir_value stap_has_failed(struct emitter *e);
void stap_finish_fault_messages(struct lowering *l);

/* sizes.c */

void stap_shrink_strings(struct lowering *l);
