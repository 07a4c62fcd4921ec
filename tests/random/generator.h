/* What the parts of the generator share. */
#pragma once

#include "generate.h"
#include "ir/build.h"

/* What the body may do with a variable, which decides where the optimiser puts it. */
enum role {
    ROLE_ANY,
    ROLE_WALKED, /* the same, and walks, wildcards and wrapping */
    ROLE_ADDED_TO,
    ROLE_STORED_TO,
    ROLE_SAMPLED,
    ROLE_EXTRACTED, /* sampled, and read back */
    ROLE_BY_THREAD, /* its one key is always the thread's id */
    ROLE_COUNT,
};

enum {
    MOST_KEYS = 3,
    MOST_PARAMS = 7,
};

struct variable {
    struct ir_var *var;
    enum role role;
};

/* The function that is being written. */
struct scope {
    VEC(struct ir_value) locals[IR_STATS]; /* by kind; statements may assign any of them */
    uint32_t depth;                        /* of statements */
    struct ir_value asked;                 /* a string that only the host can compute */
    uint32_t loop_depth;
    ir_label loop_next, loop_done;
    bool walking; /* so no array may change */
    bool recursive;
    bool may_recurse; /* once; its first parameter is how often still */
};

struct generator {
    struct ir_builder b;
    uint64_t state;
    const struct recipe *recipe;
    statement_list *statements;
    VEC(struct variable) variables;
    VEC(struct ir_function *) callees;
    uint32_t loss;
    struct scope scope;
};

/* choices.c */
uint64_t any_bits(struct generator *g);
uint32_t below(struct generator *g, uint32_t bound);
bool one_in(struct generator *g, uint32_t odds);
#define ANY_OF(g, array) ((array)[below(g, COUNT_OF(array))])
#define ANY_IN(g, vec) ((vec)->items[below(g, (vec)->count)])
int64_t any_constant(struct generator *g);
const char *any_text(struct generator *g);
struct ir_type any_type(struct generator *g, enum ir_kind kind);
enum ir_kind any_kind(struct generator *g);
const struct ir_table *any_table(struct generator *g, enum ir_kind kind);

/* expressions.c: these change no local of the scope. */
struct ir_value any_local(struct generator *g, enum ir_kind kind);
struct ir_value any_value(struct generator *g, enum ir_kind kind);
/* The same, but bytes are of exactly the size of the type. */
struct ir_value any_value_for(struct generator *g, struct ir_type type);
/* Unsigned, and less than `bound`. */
struct ir_value any_below(struct generator *g, int64_t bound);
/* From 0 to `most`. */
struct ir_value any_up_to(struct generator *g, struct ir_value most);
/* Mostly within `size`, but also at its edges and far outside. */
struct ir_value any_offset(struct generator *g, uint32_t size);
/* Completes the operands of a BRANCH or TEST. */
struct ir_insn any_comparison(struct generator *g, enum ir_op op);

/* statements.c */
void write_block(struct generator *g, uint32_t count);
void write_return(struct generator *g);
/* Runs `write` as a statement that can be omitted. */
void write_statement(struct generator *g, void (*write)(struct generator *g));
/* Adds an instruction that may jump, with code for both outcomes. */
void write_fallible(struct generator *g, struct ir_insn insn);
/* Writes the statements of a loop, which jump to `next` to go round and to `done` to leave. */
void write_loop_body(struct generator *g, ir_label next, ir_label done);

/* variables.c */
void declare_variable(struct generator *g);
void write_variable_use(struct generator *g);
void write_initial_value(struct generator *g);
/* Reads each array that has a limit, so that a handler itself learns when it is full. */
void write_lookups(struct generator *g);

/* output.c */
void show(struct generator *g, const struct ir_value *values, size_t count);
void show_one(struct generator *g, struct ir_value value);
/* A string that the host makes of an integer. */
struct ir_value ask_about(struct generator *g, struct ir_value number);
void show_table(struct generator *g, struct ir_var *var);
