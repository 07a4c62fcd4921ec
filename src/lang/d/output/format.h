/* Formats, as printf() and its kin take them. They are parsed once, when the script is checked. */
#pragma once

#include "lang/d/output/console.h"

enum d_format_flag {
    D_ALTERNATE = 1 << 0,   /* # */
    D_ZERO_PADDED = 1 << 1, /* 0 */
    D_LEFT = 1 << 2,        /* - */
    D_PLUS = 1 << 3,        /* + */
    D_SPACE = 1 << 4,
    D_GROUPED = 1 << 5,        /* ' */
    D_OF_AGGREGATION = 1 << 6, /* @ */
    D_GIVEN_WIDTH = 1 << 7,    /* by an argument */
    D_GIVEN_PRECISION = 1 << 8,
};

/* Some text, and the conversion after it, if any. */
struct d_conversion {
    const char *text;
    uint32_t text_length;
    char letter; /* 0 for none */
    unsigned flags;
    int width, precision;      /* 0 for none */
    uint32_t size;             /* what h or hh asks for, or 0 */
    const struct d_type *type; /* of its value; the checker fills these two in */
    bool is_traced;
};

struct d_format {
    VEC(struct d_conversion) conversions;
};

/* The reason for a failure is about the text, and has no place or tag yet. */
struct d_format *d_format_parse(struct arena *arena, const char *text, struct error *error);
/* What the conversion can show, for a message; NULL if it can show this type. */
const char *d_conversion_wants(const struct d_conversion *conversion, const struct d_type *type);

/* Writes the conversion but not its text. Returns past the values that it took. */
const struct datum *d_put_conversion(struct d_console *console,
                                     const struct d_conversion *conversion,
                                     const struct datum *args);
/* The detail is a format. */
d_step_function d_step_printf;
