/* Matching the parts of probe names, and finding the names that a misspelt one was meant to be. */
#pragma once

#include "base/error.h"

bool pattern_is_literal(const char *pattern);
bool pattern_matches(const char *pattern, const char *name);

enum {
    NEAR_NAME_COUNT = 3
};

/* The candidates nearest to `wanted`, best first. Set only `wanted` to start. */
struct near_names {
    const char *wanted;
    struct {
        const char *name;
        size_t distance;
    } best[NEAR_NAME_COUNT];
};

/* The name is not copied. */
void near_names_offer(struct near_names *near, const char *name);
/* Makes the hint of `error` name them, if there are any. */
void near_names_hint(const struct near_names *near, struct error *error);
