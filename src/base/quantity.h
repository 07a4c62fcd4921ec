/* Numbers and words as people type them in options. The readers return false for anything else. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

bool read_count(const char *text, int64_t *count);
/* In decimal, from 1 to `most`. */
bool read_positive(const char *text, int64_t most, int64_t *number);
/* It may end in k, m, g or t. */
bool read_size(const char *text, int64_t *bytes);
/* With a unit of time; or with "hz" or none, so many times a second. */
bool read_interval(const char *text, int64_t *ns);
/* Above 0, perhaps with a fraction and an "s". */
bool read_seconds(const char *text, uint64_t *ns);
/* A time on a trace's clock, as SECONDS[.FRACTION]. */
bool read_trace_time(const char *text, int64_t *ns);

/* Whether it is one of the words, which have spaces between them, in either case. */
bool is_among(const char *word, const char *words);
/* Which of them it is, from 0; or -1. */
int index_among(const char *word, const char *words);
