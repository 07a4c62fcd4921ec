/*
 * The intermediate representation, to which every script language lowers.
 *
 * A function is a list of instructions over typed locals, with labels and jumps; any control flow
 * is allowed, recursion too. Locals may be assigned many times, start as 0, "" or zeros, and are
 * copied by value: there are no pointers into the program's own memory. A program says what a
 * script means, not where it runs: opt/ decides that, and where each variable lives.
 *
 * Everything here belongs to the program's arena.
 */
#pragma once

#include "base/dict.h"
#include "base/span.h"
#include "base/vec.h"
#include "ir/ops.h"
#include "ir/result.h"
#include "ir/stats.h"
#include "ir/type.h"

typedef uint32_t ir_label; /* 0 is none */

struct ir_value {
    enum {
        IR_NONE,
        IR_CONST,
        IR_TEXT,
        IR_LOCAL
    } form;
    union {
        int64_t constant;
        const char *text;
        uint32_t local; /* an index into the function's locals */
    };
};

enum ir_scope {
    IR_GLOBAL,
    IR_THREAD, /* one for each thread, for as long as it lives */
    IR_FIRING, /* shared by all that runs in one firing of a probe; has no keys */
};

/* Where a global lives. */
enum ir_home {
    IR_HOME_HOST,   /* no kernel handler touches it */
    IR_HOME_DELTAS, /* kernel handlers only add to it, or only store to it; the host has the totals
                     */
    IR_HOME_SHARED, /* in kernel memory; the host works on a copy */
};

struct ir_var {
    uint32_t id; /* its index in the program */
    const char *name;
    struct span span;
    enum ir_scope scope;
    struct ir_type type;
    struct ir_stats stats; /* if its type is IR_STATS */
    const struct ir_type *keys;
    uint32_t key_count;

    /* How many elements it holds. 0: as many as the host can, and in the kernel `default_limit`. */
    uint32_t limit;
    bool wraps;         /* when it is full, a new element replaces the oldest */
    bool zero_deletes;  /* an element that becomes 0, "" or zeros is removed */
    bool atomic;        /* a handler runs as if no other touched it meanwhile */
    const char *remedy; /* how the user can enlarge it, as in "raise -x dynvarsize" */

    enum ir_home home; /* set by opt/ */
};

/* Constants, to PICK from. */
struct ir_table {
    struct ir_type type; /* an integer or a string */
    uint32_t count;
    const struct datum *items; /* a string whose `bytes` are NULL is "" */
    uint32_t name_part;        /* if it is among the program's name_tables: which part */
};

typedef VEC(struct ir_var *) ir_var_list;

struct host;

/* Something that only the host can do. Front ends embed this in a struct of their own. */
struct ir_action {
    /*
     * For ASK it sets `result`, whose bytes need last only until the next action, and returns -1 to
     * fail. For EMIT `result` is NULL, and -1 ends the run with `host->error`.
     */
    int (*run)(const struct ir_action *action, struct host *host, const struct datum *args,
               struct datum *result);
    const char *name; /* for messages and listings */
    bool is_fault;    /* it reports an error of the script */
    ir_var_list vars; /* the globals that it reads or changes in the host's store */
    /* For ASK, if the IR can do the same: called where a kernel handler needs the result itself. */
    struct ir_function *in_kernel;
    /* What to evaluate in place of `run`: for an ASK, or for an EMIT. */
    struct ir_function *function;
};

struct ir_order {
    enum {
        IR_BY_INSERTION,
        IR_BY_KEY,
        IR_BY_VALUE
    } by;              /* ties stay in order of insertion */
    uint32_t key;      /* by key: which */
    enum ir_part part; /* by value, for statistics */
    bool descending;
};

struct ir_insn {
    enum ir_op op;
    ir_label target;
    struct ir_value dst, a, b;
    struct ir_value *args;
    uint32_t arg_count;
    uint32_t number;
    /* Set by opt/ in what leaves the kernel: args[i] is an index into via[i], if that is set. */
    const struct ir_table **via;
    struct ir_var *var;
    union {
        enum ir_cond cond;
        enum ir_context context;
        enum ir_part part;
        struct ir_order order;
        struct {
            struct ir_type type;
            enum ir_space space;
        };
        struct ir_function *function;
        const struct ir_action *action;
        const struct ir_table *table;
    };
    struct span span;
};

struct ir_function {
    uint32_t id; /* its index in the program */
    const char *name;
    struct span span;
    struct ir_type result;
    uint32_t param_count; /* its first locals */
    VEC(struct ir_type) locals;
    VEC(struct ir_insn) insns; /* the last one is of a kind that IR_ENDS */
    ir_label last_label;
    VEC(struct ir_var *) empties; /* of a clause: globals that it is sure to delete or zero */
};

/*
 * A function of no arguments, to run when any of some probes of the catalogue fires. With no probes
 * it is a service: it runs in the kernel when the host asks.
 */
struct ir_clause {
    struct ir_function *function;
    const uint32_t *probes; /* their ids, each once */
    uint32_t probe_count;
};

/* What can be lost. A front end may add kinds of its own with ir_loss_new. */
enum ir_loss_kind {
    IR_LOSS_RECORD,   /* no room in the buffer for what a handler emitted */
    IR_LOSS_DELTA,    /* no room in the buffer for an update */
    IR_LOSS_CUT,      /* a string was too long */
    IR_LOSS_NESTED,   /* a firing found every frame of its CPU taken */
    IR_LOSS_LOCK,     /* a firing could not lock its atomic variables */
    IR_LOSS_THREAD,   /* a firing could not get at its thread's variables */
    IR_LOSS_ENDLESS,  /* a kernel handler was stopped for looping or recursing too much */
    IR_LOSS_MISSED,   /* the kernel did not run a handler */
    IR_LOSS_TICK,     /* a timer came due again before it had run */
    IR_LOSS_ARGUMENT, /* a value of a user probe could not be had */
    IR_LOSS_STACK,    /* no room for the copy of a user stack */
    IR_LOSS_FILE,     /* no room for another file of code */
    IR_LOSS_LIBRARY,  /* a thread that had loaded a library gave up waiting for its probes */
    IR_LOSS_DEPTH,    /* a user function returned from as deep as the kernel follows calls */
    IR_LOSS_KINDS,
};

/* A zeroed one is no loss to this program, and stays out of its ledger. */
struct ir_loss {
    const char *name;   /* for programs: "records" */
    const char *what;   /* follows the count: "records dropped" */
    const char *remedy; /* in the terms of the script's own command; may be NULL */
};

struct ir_program {
    struct arena *arena;
    ir_var_list vars;
    ir_result_list results;
    VEC(struct ir_function *) functions;
    /* Those of one probe run in this order; except at the end, none starts after a STOP. */
    VEC(struct ir_clause) clauses;
    VEC(struct ir_loss) losses; /* indexed by enum ir_loss_kind, and on */
    /* Tables of names by probe id, in which probes that get their names late are filled in. */
    VEC(struct ir_table *) name_tables;
    struct dict routines; /* the functions of the IR's own library, by name */

    uint32_t string_size;   /* of the strings that those take and give */
    uint32_t default_limit; /* elements in a kernel array that has no limit of its own */
    uint32_t max_depth;     /* how deep a kernel handler may recurse */
};

struct ir_program *ir_program_new(struct arena *arena, uint32_t string_size);
struct ir_function *ir_function_new(struct ir_program *program, const char *name,
                                    struct ir_type result, const struct ir_type *params,
                                    uint32_t param_count);
/* Copies `model` and its keys, and gives it its id. */
struct ir_var *ir_var_new(struct ir_program *program, struct ir_var model);
/* Copies the ids. */
void ir_clause_add(struct ir_program *program, struct ir_function *function, const uint32_t *probes,
                   uint32_t probe_count);
uint32_t ir_loss_new(struct ir_program *program, struct ir_loss loss);

struct ir_type ir_type_of(const struct ir_function *function, struct ir_value value);
bool ir_same_value(struct ir_value a, struct ir_value b);

#define IR_NO_VALUE ((struct ir_value){.form = IR_NONE})

static inline struct ir_value ir_const(int64_t constant)
{
    return (struct ir_value){.form = IR_CONST, .constant = constant};
}

/* The text is not copied. */
static inline struct ir_value ir_text(const char *text)
{
    return (struct ir_value){.form = IR_TEXT, .text = text};
}

static inline struct ir_value ir_param(uint32_t index)
{
    return (struct ir_value){.form = IR_LOCAL, .local = index};
}

static inline bool ir_jumps(const struct ir_insn *insn)
{
    return insn->target && insn->op != IR_LABEL;
}

/* Operand 0 is `a`, 1 is `b`, and then come `args`; NULL after the last. */
static inline struct ir_value *ir_operand(const struct ir_insn *insn, uint32_t index)
{
    if (index < 2)
        return (struct ir_value *)(index ? &insn->b : &insn->a);
    return index - 2 < insn->arg_count ? &insn->args[index - 2] : NULL;
}

/* Points `operand`, which the caller declares, at each operand in turn. */
#define ir_each_use(operand, insn) \
    for (uint32_t index_ = 0; ((operand) = ir_operand(insn, index_)); index_++)
