/* The formats of the print family: parsed once, and then filled in on the host. */
#pragma once

#include "lang/stap/ast.h"

enum format_flag {
    FORMAT_LEFT = 1 << 0,
    FORMAT_PLUS = 1 << 1,
    FORMAT_SPACE = 1 << 2,
    FORMAT_ALTERNATE = 1 << 3,
    FORMAT_ZEROS = 1 << 4,
};

enum {
    FORMAT_UNSET = -1,
    FORMAT_STAR = -2,        /* an argument gives it */
    FORMAT_MAX_WIDTH = 8192, /* wider ones are taken as this */
    FORMAT_ANY = '?',        /* of print: a number, a string or a histogram, as the argument is */
};

/* Some text, and then a conversion unless that is 0. */
struct format_piece {
    const char *text;
    size_t length;
    char conversion;
    unsigned flags;
    int width, precision;
};

struct stap_format {
    VEC(struct format_piece) pieces;
    bool to_string;
};

bool stap_is_print(const char *name);
/* Turns a call of one of the print family into a NODE_PRINT, whose children are just its values. */
int stap_make_print(struct arena *arena, struct node *call, struct error *error);

/* 0 unless the conversion shows an integer in digits. */
unsigned stap_format_base(char conversion);
/* What stands before the digits of a number that is not negative. */
const char *stap_format_prefix(const struct format_piece *piece);

/* `escapes` says that the text goes to a terminal. %m and %M take bytes, and FORMAT_ANY nothing. */
void stap_format_fill(struct strbuf *out, const struct stap_format *format,
                      const struct datum *args, bool escapes);
