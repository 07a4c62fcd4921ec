/*
 * Recursive descent over preprocessed tokens. After an error the parser sees only the end of the
 * script, so every rule winds up by itself, and none returns NULL.
 */
#pragma once

#include "lang/stap/ast.h"

struct parser {
    struct arena *arena;
    const struct token *at, *end;
    struct unit *unit;
    bool in_function;
    bool is_before_4; /* an assignment may follow the : of a ?: */
    unsigned depth;
    struct error *error;
};

struct parser stap_parser(struct arena *arena, const token_list *tokens, struct unit *unit,
                          struct error *error);

/* Fills in the parser's unit. */
void stap_parse_unit(struct parser *p);
point_list stap_parse_points(struct parser *p);
struct node *stap_parse_block(struct parser *p);
struct node *stap_parse_expression(struct parser *p);
/* A number, which may be negative, or strings side by side. */
struct node *stap_parse_literal(struct parser *p);
/* A variable's name, or a histogram. */
struct node *stap_parse_collection(struct parser *p);
/* What follows a '[': expressions or stars, and the ']'. They become children of `node`. */
void stap_parse_keys(struct parser *p, struct node *node);
/* The part of statistics that @count, @sum and the like extract, or 0. */
enum ir_part stap_extractor(const struct token *token);

bool parser_accept(struct parser *p, const char *text);
void parser_expect(struct parser *p, const char *text);
/* Both give up, and return a node that stands for nothing. */
struct node *parser_expected(struct parser *p, const char *what);
struct node *parser_fail(struct parser *p, struct span span, const char *format, ...)
    PRINTF_LIKE(3, 4);
bool parser_at_end(const struct parser *p);
/* Whether the token is a name that a script may give to something of its own. */
bool parser_at_name(const struct parser *p);
/* Runs a rule that may nest, within the limit on nesting. */
struct node *parser_nest(struct parser *p, struct node *(*rule)(struct parser *p));
/* A node with the text and span of the current token, which it takes. */
struct node *parser_take(struct parser *p, enum node_kind kind);
