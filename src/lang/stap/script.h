/* A script on its way from trees to the IR, and the passes that work on it. */
#pragma once

#include "lang/stap/ast.h"
#include "lang/stap/files.h"
#include "lang/stap/stap.h"

struct variable {
    const char *name;
    struct span span;           /* where it was declared, or first named */
    struct global_decl *global; /* NULL for a local */
    struct type_cell type;
    int key_count; /* -1 while nothing has said whether it is an array */
    struct type_cell keys[STAP_MAX_KEYS];
    struct c_view view; /* of the first typed pointer assigned to it */
    bool is_read, is_written;
    const struct node *first_target; /* the element that it is first assigned at */
    struct ir_stats stats;

    struct ir_var *ir;     /* of a global */
    struct ir_value local; /* of a local, in the function being lowered */
};

/* What some code does, itself or through what it calls. */
enum trait {
    TRAIT_LOOPS = 1 << 0, /* the library's loops, which end by themselves, do not count */
    TRAIT_RECURSES = 1 << 1,
    TRAIT_ASKS_SITE = 1 << 2, /* pp() and the like */
    TRAIT_ASKS_ARGUMENTS = 1 << 3,
    TRAIT_ASKS_GROUPS = 1 << 4, /* of a regular expression */
};

/* Bound code and its locals. A function's parameters come first. */
struct body {
    struct node *code;
    VEC(struct variable *) locals;
    struct dict names;
    VEC(struct function *) callees;
    unsigned traits;
};

/* How a function is lowered, as flags. Each way that is called for makes an ir_function. */
enum mode {
    MODE_KERNEL = 1 << 0,
    MODE_COUNTED = 1 << 1, /* statements count toward MAXACTION */
    MODE_COUNT = 1 << 2,
};

/* All the overloads of one name and number of parameters. */
struct function {
    const struct function_decl *decl; /* the first */
    VEC(struct body *) overloads;     /* in the order in which they are tried */
    struct type_cell result;
    struct c_view view;
    unsigned traits;
    bool is_being_bound;
    const struct error *failure; /* of its binding, which @defined may have let pass */
    const void *visitor;         /* the search that last came by */
    struct ir_function *lowered[MODE_COUNT];
};

enum site_name {
    SITE_POINT,    /* pp(): with aliases and wildcards expanded */
    SITE_ALIAS,    /* pn(): with only wildcards expanded */
    SITE_FUNCTION, /* ppfunc() */
    SITE_MODULE,
    SITE_NAMES,
};

/* A probe, as one probe point sees it. */
struct site {
    const struct probe *probe; /* NULL for `never` */
    const char *names[SITE_NAMES];
    int64_t sequence;        /* of begin, end and error */
    bool is_error;           /* on PROBE_END, for a run that failed */
    bool wants_more_returns; /* it has a .maxactive that its hook cannot be given */
    bool is_one_of_many;     /* of its handler, so code that all can share is better */
    /* Of a randomized timer: the handler runs once in `mean` firings, give or take `spread`. */
    struct {
        int64_t mean, spread;
    } steps;
};

/* Code, and the file whose names it uses. */
struct fragment {
    const struct node *code;
    struct unit *unit;
};

typedef VEC(struct fragment) fragment_list;

/* A site, and what the way to it adds to a handler. Each list has the innermost alias first. */
struct match {
    struct site site;
    fragment_list conditions, prologues, epilogues;
};

typedef VEC(struct match) match_list;

/* One handler, for those of its sites that can share code. They all have the same hook. */
struct stap_handler {
    const struct probe_decl *decl;
    VEC(struct site) sites;
    struct body body;
    struct body at_entry; /* a block of the expressions of @entry */
};

struct script {
    struct arena *arena;
    const struct stap_options *options;
    struct catalogue *catalogue;
    struct error *error;

    /* For a prologue: the program that it is lowered into, and what its errors count as. */
    const struct prologue *prologue;
    struct ir_program *joins;
    uint32_t error_loss;

    struct unit *main;
    struct unit generated; /* of the code that stands for a system call's variables */
    struct tapsets *tapsets;
    VEC(struct unit *) in_use; /* grows as names are looked up */

    VEC(struct stap_handler *) handlers;
    VEC(struct function *) functions;
    VEC(struct variable *) globals;
    struct script_files files;
    const struct ir_table *syscall_styles; /* by probe, for a shared argstr */
    struct dict functions_by_decl;
    struct dict statements; /* generated ones, by their text */
    const char *missing;    /* of the last `probe`: a point of the library's that is not there */
    unsigned depth;         /* of binding */
    int64_t error_count;    /* at run time */
    unsigned switch_count;  /* of the output's file */
};

/* Returns -1. */
int script_fail(struct script *s, struct span span, const char *format, ...) PRINTF_LIKE(3, 4);

/* tapsets.c: files, and finding names in them. A file is parsed when a name first leads to it. */

typedef VEC(const struct function_decl *) function_decl_list;

int stap_load(struct script *s, const struct source *main);
void stap_use(struct script *s, struct unit *unit);
struct global_decl *stap_find_global(struct script *s, struct unit *from, const char *name);
/* Those of the nearest file that has any with this many parameters; with any number if it is -1. */
function_decl_list stap_find_functions(struct script *s, struct unit *from, const char *name,
                                       int parameter_count);
/* At least all the aliases whose first component matches `pattern`. */
probe_decl_list stap_find_aliases(struct script *s, const char *pattern);
/* For text that sonde makes up. */
struct parser stap_parser_of(struct script *s, const char *name, const char *text);
/* The same for an expression, which is parsed once however many probes have it. */
struct fragment stap_fragment_of(struct script *s, const char *name, const char *text);

/* points.c */

int stap_match_points(struct script *s, const struct probe_decl *decl, match_list *matches);

/* families.c: the probe points that are not aliases. */

int stap_match_families(struct script *s, const struct point *point, match_list *matches);
/* Adds a hint to the error of a point that matched nothing. */
void stap_explain(struct script *s, const struct point *point);
bool stap_is_return(const struct site *site);
/* The same site, where the function or system call begins. */
struct site stap_entry_site(struct script *s, const struct site *site);

/* syscalls.c */

/* The expression that a variable such as `fd` or `argstr` stands for at this site, or NULL. */
const char *stap_syscall_variable(struct script *s, const struct site *site, const char *name);
words stap_syscall_variables(struct script *s, const struct site *site);

/*
 * handlers.c. An alias of the library has two more means:
 *
 *   for (...) __rest()       runs all that follows, the handler too, once in each round
 *   __context_NAME = ...     makes $NAME mean this value
 */

#define STAP_REST "__rest"
#define STAP_CONTEXT_PREFIX "__context_"

/* Matches, groups and binds. */
int stap_add_handlers(struct script *s, const struct probe_decl *decl);
/* A bound handler for one site, with all of its prologues. It is not added to the script. */
struct stap_handler *stap_sample_handler(struct script *s, const struct match *match);

/* infer.c */

int stap_infer_function(struct script *s, struct function *function);
int stap_infer_handler(struct script *s, struct stap_handler *handler);
int stap_infer_global(struct script *s, struct variable *global);
/* One that nothing has settled is a number. */
enum stap_type stap_type_of(const struct type_cell *cell);

/* review.c: what can be checked only when all types and calls are known. */

int stap_review(struct script *s, struct strbuf *warnings);

/* globals.c */

/* Gives globals the values of -G. */
int stap_set_globals(struct script *s);
/* An `end` probe that prints the globals which are written and never read. */
const struct probe_decl *stap_unread_globals(struct script *s);
