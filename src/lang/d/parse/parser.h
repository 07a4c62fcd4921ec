/* A recursive-descent parser. After an error it sees only the end of the input. */
#pragma once

#include "lang/d/parse/lexer.h"

struct d_parser {
    struct d_compiler *c;
    struct d_scope *scope;
    struct d_script *script; /* NULL in a library */
    struct d_lexer lexer;
    struct d_token token;
    struct span last; /* of the token before it */
    int nesting;
};

/* parser.c */

void d_advance(struct d_parser *p);
/* The token `distance` places after the current one. */
struct d_token d_peek(const struct d_parser *p, int distance);
/* Whether a token is this word or mark. */
bool d_spells(const struct d_token *token, const char *spelling);
bool d_at(const struct d_parser *p, const char *spelling);
bool d_accept(struct d_parser *p, const char *spelling);
void d_expect(struct d_parser *p, const char *spelling);
/* For the loop over a list: takes `closer` and returns false once the list or the input ends. */
bool d_before(struct d_parser *p, const char *closer);
void d_unexpected(struct d_parser *p, const char *wanted);
bool d_at_name(const struct d_parser *p);
const char *d_expect_name(struct d_parser *p);
/* Counts one more level of nesting, which the caller takes back. False if that is too deep. */
bool d_nest(struct d_parser *p);
/* A node that reaches from `model.span` to the last token read. */
struct d_node *d_node_new(struct d_parser *p, struct d_node model);

/* program.c: a parser at the first token of a script, after any preprocessing. */
struct d_parser d_parser_of(struct d_compiler *c, struct d_script *script);

/* expression.c */

const struct d_node *d_parse_expression(struct d_parser *p);
const struct d_node *d_parse_assignment(struct d_parser *p);
/* Reads an expression and gives its value. Returns false if that is no integer constant. */
bool d_parse_constant(struct d_parser *p, int64_t *value, struct span *span);

/* specifier.c */

struct d_specifiers {
    const struct d_type *type;
    const char *storage; /* "typedef", "self" and so on; "" if none is given */
    struct span span;
    bool names_tag; /* it declares something even with no declarator */
};

/* Whether the token is a keyword or a typedef that starts a type, without asking the kernel. */
bool d_starts_type(struct d_parser *p, const struct d_token *token);
/* Whether the token `distance` ahead starts the type in a cast or a parameter list. */
bool d_type_is_ahead(struct d_parser *p, int distance, bool is_cast);
bool d_at_specifier(struct d_parser *p);
struct d_specifiers d_parse_specifiers(struct d_parser *p);
void d_skip_qualifiers(struct d_parser *p);

/* declarator.c */

struct d_declarator {
    const struct d_type *type;
    const char *name; /* NULL if it has none */
    struct span span;
};

/* `may_be_unsized`: whether it can be an array with empty brackets. */
struct d_declarator d_parse_declarator(struct d_parser *p, const struct d_type *base,
                                       bool may_be_unsized);
const struct d_type *d_parse_type_name(struct d_parser *p);

/* declaration.c */

bool d_at_declaration(struct d_parser *p);
void d_parse_declaration(struct d_parser *p);
