/*
 * Typed trees. Every conversion is explicit, inlines and translators have been put in place, and
 * constants are folded. A statement is an expression whose value is not used.
 */
#pragma once

#include "lang/d/compiler.h"

enum d_expr_kind {
    X_INTEGER,   /* `number` */
    X_STRING,    /* `text` */
    X_ARGUMENT,  /* the probe's raw argument `number`, or its result for D_RESULT */
    X_CALL,      /* `builtin`(list), with what its check left in `detail` */
    X_CONVERT,   /* a, as `type` */
    X_ARITH,     /* a `op` b */
    X_COMPARE,   /* a `cond` b */
    X_AND,       /* a && b */
    X_OR,        /* a || b */
    X_CHOICE,    /* a ? b : c; as a statement, c may be NULL */
    X_SEQUENCE,  /* list, with the value of the last */
    X_BIND,      /* b, in which X_BOUND stands for the value of a */
    X_BOUND,     /* the value that `binder` holds */
    X_ASSIGN,    /* a = b; `detail` is any X_BOUND of the old value in b, and c any amount added */
    X_ADDRESS,   /* &a */
    X_IN_BOUNDS, /* a, which must be below `number` */
    X_RECORD,    /* a struct: the list has each member's X_PART, whose `c` is its value */
    X_SAMPLE,    /* `aggregation`[list] takes sample a with weight b */

    /* These can be assigned to. */
    X_VARIABLE, /* `variable`[list] */
    X_DEREF,    /* *a */
    X_PART,     /* what is b bytes into a; for a bit-field, `bits` of that */

    /* These are never lowered: what uses them looks inside. */
    X_AGGREGATION, /* `aggregation` */
    X_TRANSLATE,   /* a, through `translator` */
};

enum {
    D_RESULT = -1
};

/* What may be so of a value. An expression inherits these from its operands. */
enum d_may {
    D_MAY_BE_NULL = 1 << 0,   /* a string that is NULL */
    D_MAY_BE_OWN = 1 << 1,    /* a pointer into the script's own memory */
    D_MAY_BE_TRACED = 1 << 2, /* text that the script's author did not write */
    D_MAY_ASSIGN = 1 << 3,
    D_MAY_BE_ARG0 = 1 << 4, /* of a system call */
    D_MAY_BE_ARG1 = 1 << 5,
};

struct d_bits {
    uint32_t shift, count; /* a count of 0 means the whole */
};

typedef VEC(struct d_expr *) d_exprs;

struct d_expr {
    enum d_expr_kind kind;
    unsigned may;
    const struct d_type *type;
    struct span span;
    struct d_expr *a, *b, *c;
    d_exprs list;
    union {
        int64_t number;
        const char *text;
        enum ir_op op;
        enum ir_cond cond;
        struct d_bits bits;
        bool gives_old; /* an assignment such as x++ */
        struct d_expr *binder;
        struct d_variable *variable;
        struct d_aggregation *aggregation;
        const struct d_translator *translator;
        const struct d_builtin *builtin;
    };
    const void *detail;
    struct ir_value held; /* by a binder, while it is lowered */
};

static inline bool d_is_zero(const struct d_expr *expr)
{
    return expr->kind == X_INTEGER && expr->number == 0;
}

/* What a clause has done so far, which decides what else it may do. */
enum d_deed {
    D_RECORDS = 1 << 0,
    D_AGGREGATES = 1 << 1,
    D_SPECULATES = 1 << 2,
    D_COMMITS = 1 << 3,
    D_DESTROYS = 1 << 4,
    D_EXITS = 1 << 5,
    D_ALTERS = 1 << 6, /* an aggregation or an option, which no discard() could undo */
};

typedef VEC(struct d_variable *) d_variables;

/* A clause, checked for some of its probes: those of one hook whose arguments it reads alike. */
struct d_instance {
    const struct d_clause *clause;
    probe_list probes;
    struct d_expr *predicate; /* may be NULL */
    struct d_expr *body;
    unsigned deeds;
    uint64_t typed_arguments;    /* a bit for each args[] that it reads */
    uint64_t scratch_bytes;      /* the most that it can allocate */
    d_variables named, assigned; /* its this-> variables */
};

typedef VEC(struct d_instance *) d_instances;

/* Checks every clause. The instances are in the order of the source. */
int d_check_program(struct d_compiler *c, d_instances *instances);
/* carry.c: sets `is_carried`. */
void d_carry_variables(struct d_compiler *c, const d_instances *instances);

/* Fails unless the IR can hold a value of the type. */
void d_check_storable(struct d_compiler *c, const struct d_type *type, struct span span);

static inline uint64_t d_scratch_limit(const struct d_options *options)
{
    return options->scratch_bytes ? options->scratch_bytes : IR_MAX_BYTES_SIZE / 2;
}

/* Own memory has made-up addresses, a region apart, where the kernel has none. */
static inline uint64_t d_new_region(struct d_compiler *c)
{
    return (UINT64_C(1) << 44) + ((uint64_t)c->region_count++ << 20);
}
