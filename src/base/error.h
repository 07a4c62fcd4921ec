/*
 * Why something failed. A function that can fail takes a `struct error *` last, and returns -1 or
 * NULL once it has filled it in. The first error stands: later ones are its consequences.
 */
#pragma once

#include <stdbool.h>

#include "base/span.h"

struct error {
    bool set;
    struct span span; /* nowhere, if no script is at fault */
    const char *tag;  /* a stable name for the kind of error, or NULL */
    char message[1024];
    char hint[512]; /* what to do about it, or empty */
};

/* These return -1. */
int error_set(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3);
/* Appends ": " and the text for `errno`. */
int error_errno(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3);
int error_at(struct error *error, struct span span, const char *tag, const char *format, ...)
    PRINTF_LIKE(4, 5);
int error_vat(struct error *error, struct span span, const char *tag, const char *format,
              va_list args) PRINTF_LIKE(4, 0);
int error_hint(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3);

/* Adds the whole report. `severity` is "error" or "warning". */
void error_render(struct strbuf *out, const struct error *error, const char *severity,
                  bool with_tag);

/* A line on stderr. What it quotes of a traced program cannot reach the terminal as controls. */
void print_notice(const char *format, ...) PRINTF_LIKE(1, 2);
