/*
 * A script as a tree. Expressions and statements share one kind of node, so that a pass needs to
 * name only the kinds that it cares about. The parser's trees are never changed: binding copies
 * them, once for each set of probes that sees the same context variables.
 */
#pragma once

#include "ir/ir.h"
#include "lang/stap/lexer.h"
#include "probe/probe.h"

enum {
    STAP_MAX_NESTING = 500,
    STAP_MAX_KEYS = 9,
};

/* The comments list each kind's children; those in brackets may be NULL. */
enum node_kind {
    NODE_NUMBER,
    NODE_STRING,
    NODE_VARIABLE,   /* keys... */
    NODE_ANY,        /* the * among keys */
    NODE_ARITHMETIC, /* left, right */
    NODE_COMPARE,    /* left, right */
    NODE_JOIN,       /* left, right */
    NODE_AND,        /* left, right */
    NODE_OR,         /* left, right */
    NODE_MATCH,      /* subject, pattern; `op` is IR_EQ for =~ and IR_NE for !~ */
    NODE_CHOICE,     /* condition, then, else */
    NODE_ASSIGN,     /* variable, value; `op` is IR_MOVE, IR_JOIN, IR_SAMPLE or arithmetic */
    NODE_POSTFIX,    /* the same, but gives the value from before */
    NODE_IN,         /* variable */
    NODE_CALL,       /* arguments... */
    NODE_PRINT,      /* arguments... */
    NODE_EXTRACT,    /* variable; `op` is the part */
    NODE_HISTOGRAM,  /* variable, and if it is linear: start, stop, step */
    NODE_SUBSCRIPT,  /* histogram or pointer, index */

    /* Binding turns these into the four after them. */
    NODE_CONTEXT, /* $name */
    NODE_SYMBOL,  /* @var("name") */
    NODE_CAST,    /* pointer, type, [module] */
    NODE_MEMBER,  /* pointer */
    NODE_ADDRESS, /* what has it */
    NODE_PRETTY,  /* what to show, to a depth of `number` */
    NODE_DEFINED, /* expression */
    NODE_ENTRY,   /* expression */

    NODE_ARGUMENT, /* argument `number` of the probe, raw */
    NODE_RESULT,
    NODE_READ,   /* address; reads `width` */
    NODE_NARROW, /* integer; to `width` */

    NODE_BLOCK,   /* statements... */
    NODE_IF,      /* condition, then, [else] */
    NODE_FOR,     /* [start], [condition], [step], body */
    NODE_FOREACH, /* see enum foreach_child */
    NODE_TRY,     /* body, [variable], handler */
    NODE_DELETE,  /* variable */
    NODE_RETURN,  /* [value] */
    NODE_NEXT,
    NODE_BREAK,
    NODE_CONTINUE,
};

enum foreach_child {
    FOREACH_OVER, /* a histogram, or a variable whose keys are those to match */
    FOREACH_LIMIT,
    FOREACH_VALUE,
    FOREACH_BODY,
    FOREACH_KEYS, /* and on */
};

enum stap_type {
    TYPE_UNKNOWN,
    TYPE_LONG,
    TYPE_STRING,
    TYPE_STATS,
    TYPE_VOID,
};

/* Things that must have one type share a root. */
struct type_cell {
    struct type_cell *parent;
    enum stap_type type;
};

/* What binding knows about a number that came from C. */
struct c_view {
    struct kernel_type type;    /* its own */
    struct kernel_type pointee; /* what it is the address of; a struct or array stands as its own */
    enum ir_space space;
};

struct node;
typedef VEC(struct node *) node_list;

struct node {
    enum node_kind kind;
    int op;
    struct span span;
    const char *text; /* a name, an operator or a string */
    int64_t number;
    node_list children;
    unsigned height;
    bool is_decided;   /* a number that @defined gave: the branch that it rules out is not bound */
    bool is_repeating; /* a FOR around a handler, whose `next` ends only the round */
    union {
        struct ir_order order;            /* FOREACH */
        const struct stap_format *format; /* PRINT */
        struct ir_type width;             /* READ, NARROW */
        struct variable *variable;        /* VARIABLE, once bound */
        const struct stap_regex *regex;   /* MATCH, once bound */
        struct {                          /* CALL, once bound: one of them */
            struct function *function;
            const struct builtin *builtin;
        };
    };
    struct c_view view;
    struct type_cell type;
};

struct component {
    const char *name;            /* may have wildcards */
    const struct node *argument; /* a number, a string or NULL */
};

struct point {
    VEC(struct component) components;
    bool optional, sufficient; /* ? and ! */
    struct node *condition;
    struct span span;
};

typedef VEC(struct point) point_list;

/* `probe NAMES = POINTS BODY` is an alias. A handler has no names. */
struct probe_decl {
    point_list names, points;
    bool is_epilogue;
    struct node *body;
    struct unit *unit;
};

struct parameter {
    const char *name;
    enum stap_type type;
};

struct function_decl {
    const char *name;
    struct span span;
    VEC(struct parameter) parameters;
    enum stap_type result;
    int64_t priority; /* among overloads, the lowest is tried first */
    bool is_private;
    /*
     * Only in the library, for one that never fails. With a result it is pure, and is left to the
     * host unless a kernel handler needs that result. With none it always runs there, in its turn.
     */
    bool prefers_host;
    bool is_replaceable; /* the library itself calls the script's function of this name, if any */
    struct function_decl *namesake; /* the one before it in its file */
    struct node *body;
    struct unit *unit;
};

struct global_decl {
    const char *name;
    struct span span;
    enum ir_scope scope; /* only the library has any but IR_GLOBAL */
    bool is_private, wraps;
    uint32_t size;
    const struct node *initial;
    struct unit *unit;
    struct variable *variable; /* once something has named it */
};

typedef VEC(struct probe_decl *) probe_decl_list;

/* One file. */
struct unit {
    enum {
        UNIT_SCRIPT,
        UNIT_TAPSET, /* found through -I */
        UNIT_LIBRARY,
    } origin;
    probe_decl_list handlers, aliases;
    VEC(struct global_decl *) globals;
    struct dict globals_by_name;
    struct dict aliases_by_head; /* a name's first component, to a probe_decl_list */
    struct dict functions;       /* the last of each name */
    bool in_use;                 /* so its handlers run */
};

struct binary_operator {
    const char *text;
    int precedence; /* 0 for an assignment; higher binds tighter */
    enum node_kind kind;
    int op;
};

const struct binary_operator *stap_binary_operator(const struct token *token);

struct node *stap_node(struct arena *arena, enum node_kind kind, struct span span);
void stap_add_child(struct arena *arena, struct node *parent, struct node *child);
struct node *stap_number(struct arena *arena, struct span span, int64_t number);
struct node *stap_string(struct arena *arena, struct span span, const char *text);
/* With one child, or two. It has the span of the first. */
struct node *stap_unary(struct arena *arena, enum node_kind kind, struct node *child);
struct node *stap_binary(struct arena *arena, enum node_kind kind, int op, struct node *left,
                         struct node *right);

/* Whether `test` holds for the node or any below it. */
bool stap_any_node(const struct node *node, bool (*test)(const struct node *node, void *state),
                   void *state);

/* As it would be written, without ?, ! or condition. */
const char *stap_point_text(struct arena *arena, const struct point *point);

static inline struct node *child_of(const struct node *node, size_t index)
{
    return index < node->children.count ? node->children.items[index] : NULL;
}
