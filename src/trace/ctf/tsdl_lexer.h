/* The tokens of CTF 1.8's metadata language. After an error, every token is the end. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

struct tsdl_token {
    enum {
        TSDL_END,
        TSDL_WORD,
        TSDL_NUMBER,
        TSDL_STRING,
        TSDL_MARK
    } kind;
    const char *text; /* a string's is without quotes and escapes */
    uint64_t number;
    struct span span;
};

struct tsdl_lexer {
    struct arena *arena;
    struct error *error;
    struct tsdl_token token;
};

/* Moves on, and returns the token that was current. */
struct tsdl_token tsdl_next(struct tsdl_lexer *lexer);
bool tsdl_is(const struct tsdl_lexer *lexer, const char *text);
bool tsdl_accept(struct tsdl_lexer *lexer, const char *text);
void tsdl_expect(struct tsdl_lexer *lexer, const char *text);
void tsdl_fail(struct tsdl_lexer *lexer, const char *format, ...) PRINTF_LIKE(2, 3);
