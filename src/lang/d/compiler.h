/*
 * What the stages of the D front end share. After an error each stage runs on with harmless
 * stand-ins to its nearest loop, which stops: only the first error is reported.
 */
#pragma once

#include "lang/d/d.h"
#include "lang/d/output/aggregation.h"
#include "lang/d/parse/syntax.h"
#include "lang/d/scope.h"

/* A limit on the work that a small script can ask for by nesting. */
enum {
    D_MAX_NESTING = 500,
    D_MAX_DEPTH = 1000, /* of an expression, with its inlines in place */
    D_MAX_EXPRESSIONS = 1 << 21,
    D_MAX_TYPE_BYTES = 1 << 28,
    D_MAX_MEMBERS = 4096,
};

/* A system call that takes a folder's descriptor and then a path. */
struct d_path_call {
    const char *name;
    unsigned read_at; /* enum d_may: which of those the script takes for an address */
};

struct d_compiler {
    struct d_request *request;
    struct arena *arena;
    struct d_options *options;
    struct error *error;

    struct d_type string;         /* its size follows the strsize option */
    VEC(struct d_type *) layouts; /* arrays and declared records, each after the types in it */
    struct dict kernel_types;
    struct d_scope script, library;
    struct dict library_index; /* a name, to the library's declarations of it */
    struct dict library_files; /* the path of a file under -L, to how far it has been read */
    bool *argument_used;
    VEC(struct d_node *) described; /* names that pragmas speak of */

    d_clauses clauses;
    d_clauses library_clauses; /* they run before the script's */
    VEC(struct d_translator *) translators;
    VEC(struct d_variable *) variables;
    d_aggregations aggregations;
    bool only_lists;
    bool splits_traced_text; /* with strtok() */
    bool sets_options;       /* some clause calls setopt() */
    bool learnt;      /* checking found out more about a variable, so it must go round again */
    bool lacks_array; /* a clause of this round has read an array that is not known yet */
    VEC(struct d_path_call) path_calls;
    bool has_settled_paths;
    uint32_t expression_count;
    uint32_t region_count;

    struct d_console console;
};

#define d_fail(c, span, tag, ...) error_at((c)->error, span, tag, __VA_ARGS__)

static inline bool d_failed(const struct d_compiler *c)
{
    return c->error->set;
}

/* compile.c: adds to the request's notes, unless it is there already. */
void d_note(struct d_compiler *c, const char *format, ...) PRINTF_LIKE(2, 3);

/* probes.c: finds the probes of each clause. */
int d_match_clauses(struct d_compiler *c, const d_clauses *clauses);
/* Whether one of its descriptions has the word as a whole field. */
bool d_clause_spells(const struct d_clause *clause, const char *word);

/* user_probes.c: makes a USDT probe of one process and the same of every process one firing. */
void d_join_user_probes(struct d_compiler *c);

/* preprocess.c: runs cpp. What it writes is cut wherever it changes file or skips lines. */
typedef VEC(const struct source *) d_sources;
int d_preprocess(struct d_compiler *c, const struct source *source, d_sources *pieces);
