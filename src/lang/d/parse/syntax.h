/* What the parser makes: expressions and clauses as they were written, with no types yet. */
#pragma once

#include "ir/ir.h"
#include "lang/d/d.h"
#include "lang/d/type.h"

enum d_node_kind {
    N_INTEGER,     /* `number`, of `type` */
    N_STRING,      /* `text` */
    N_NAME,        /* `text`, in `scope` */
    N_AGGREGATION, /* `text`, with its @ */
    N_SYMBOL,      /* the kernel's `text` */
    N_INDEX,       /* a[list] */
    N_CALL,        /* a(list) */
    N_MEMBER,      /* a.text */
    N_ARROW,       /* a->text */
    N_PREFIX,      /* `text` a, for one of + - ~ ! * & */
    N_STEP,        /* ++a or --a by `op`; a++ or a-- if `number` is set */
    N_BINARY,      /* a op b */
    N_ASSIGN,      /* a = b, or a op= b */
    N_CHOICE,      /* a ? b : c */
    N_CAST,        /* (type)a */
    N_STRINGOF,    /* stringof a */
    N_SIZEOF,      /* sizeof(type), or sizeof a */
    N_OFFSETOF,    /* offsetof(type, text) */
    N_XLATE,       /* xlate<type>(a) */
    N_COMMA,       /* list, separated by commas */
    N_BLOCK,       /* { list } */
    N_IF,          /* if (a) b else c */
};

struct d_operator {
    const char *spelling;
    int precedence;
    enum {
        D_ARITHMETIC,
        D_BITWISE,
        D_SHIFT,
        D_COMPARISON,
        D_LOGICAL
    } family;
    enum ir_op if_signed, if_unsigned;
    enum ir_cond signed_cond, unsigned_cond;
};

typedef VEC(const struct d_node *) d_nodes;

struct d_node {
    enum d_node_kind kind;
    struct span span;
    const struct d_node *a, *b, *c;
    d_nodes list;
    const char *text;
    int64_t number;
    const struct d_type *type;
    const struct d_operator *op;
    enum ir_scope scope;
};

/* A probe for every process, on which a clause is for just this one. */
struct d_process_probe {
    const struct probe *probe;
    pid_t pid;
};

struct d_clause {
    struct span span;
    struct d_script *script; /* NULL in the library */
    struct d_scope *scope;
    d_nodes descriptions;
    const struct d_node *predicate; /* may be NULL */
    const struct d_node *body;

    bool is_matched;
    probe_list probes;
    VEC(struct d_process_probe) narrowed; /* some of those; a probe may come with several pids */
    uint32_t number; /* for ERROR's arg2: each description before it counts as a clause */
};

typedef VEC(struct d_clause *) d_clauses;

/* NULL if there is no such binary operator. */
const struct d_operator *d_find_operator(const char *spelling);

/* These add to the compiler's scopes and clauses. */
void d_parse_script(struct d_compiler *c, struct d_script *script);
void d_parse_declarations(struct d_compiler *c, const struct source *source);
void d_parse_library(struct d_compiler *c, struct span part);
/* An expression, in the scope of the library. */
const struct d_node *d_parse_library_expression(struct d_compiler *c, const char *text);
