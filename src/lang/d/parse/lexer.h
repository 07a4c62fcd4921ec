/*
 * Text to tokens. Macro arguments are replaced, and pragmas obeyed, on the way. A lexer is a plain
 * value, so a copy of it can look ahead.
 */
#pragma once

#include "lang/d/compiler.h"

struct d_token {
    enum {
        T_END,
        T_WORD,
        T_AGGREGATION,
        T_SYMBOL, /* module`name; the text is the name */
        T_INTEGER,
        T_STRING,
        T_MARK, /* punctuation */
        T_BAD,  /* the text says why; it is no error if it proves to start a probe description */
    } kind;
    struct span span;
    const char *text;
    const char *module; /* of a symbol */
    int64_t number;
    const struct d_type *type;
    const char *tag; /* of a bad one */
};

struct d_lexer {
    struct d_compiler *c;
    struct span rest;
    const struct source *const *more; /* the sources that follow */
    size_t more_count;
    bool is_looking_ahead; /* so it leaves pragmas for later */
};

struct d_token d_lex(struct d_lexer *lexer);
/* Reads a probe description instead of `token`, the last one read. Its text may be empty. */
struct d_token d_lex_description(struct d_lexer *lexer, const struct d_token *token);

/* macro.c: the value of $name, or NULL and the reason in `bad`. */
const char *d_macro_value(struct d_compiler *c, const char *name, bool as_string,
                          struct d_token *bad);
/* directive.c: obeys a line that starts with #. */
void d_obey_directive(struct d_compiler *c, struct span line);
