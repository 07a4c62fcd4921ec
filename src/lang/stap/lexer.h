/* Script text to tokens. Here $1 becomes the tokens of an argument, and @1 its text as a string. */
#pragma once

#include "lang/stap/options.h"

#define STAP_PARSE_ERROR "parse error"
#define STAP_SEMANTIC_ERROR "semantic error"

enum token_kind {
    TOKEN_END,
    TOKEN_NAME, /* keywords, $variables and @operators too */
    TOKEN_NUMBER,
    TOKEN_STRING,
    TOKEN_OPERATOR,
    TOKEN_INVALID, /* an error only if the preprocessor lets it through; its text says which */
};

struct token {
    enum token_kind kind;
    bool glued;       /* nothing stands between it and the token before */
    const char *text; /* of a string: with its escapes undone */
    int64_t number;   /* of a string: its length, as it may hold NULs */
    struct span span;
};

typedef VEC(struct token) token_list;

/* The list ends with TOKEN_END. */
token_list stap_lex(struct arena *arena, const struct source *source, const words *arguments);

/* Whether it is this name or operator. */
static inline bool token_is(const struct token *token, const char *text)
{
    return (token->kind == TOKEN_NAME || token->kind == TOKEN_OPERATOR) &&
           token->text[0] == text[0] && strcmp(token->text, text) == 0;
}

/* Fails with "expected WHAT", or with what is wrong with an invalid token. */
int stap_expected(const struct token *found, const char *what, struct error *error);
