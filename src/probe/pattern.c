#include "probe/pattern.h"

#include <fnmatch.h>

enum {
    MAX_NAME_LENGTH = 128
};

#define SPECIAL "*?[\\"

bool pattern_is_literal(const char *pattern)
{
    return !strpbrk(pattern, SPECIAL);
}

bool pattern_matches(const char *pattern, const char *name)
{
    /* Most of a hundred thousand kernel symbols differ at once, and fnmatch is slow to start. */
    while (*pattern && *pattern == *name && !strchr(SPECIAL, *pattern))
        pattern++, name++;
    if (!*pattern || !strchr(SPECIAL, *pattern))
        return *pattern == *name;
    return fnmatch(pattern, name, 0) == 0;
}

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* Levenshtein's distance. `b` is shorter than MAX_NAME_LENGTH. */
static size_t edit_distance(const char *a, const char *b, size_t b_length)
{
    size_t row[MAX_NAME_LENGTH];
    for (size_t j = 0; j <= b_length; j++)
        row[j] = j;
    for (; *a; a++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= b_length; j++) {
            size_t replaced = diagonal + (*a != b[j - 1]);
            diagonal = row[j];
            row[j] = least(replaced, least(row[j], row[j - 1]) + 1);
        }
    }
    return row[b_length];
}

void near_names_offer(struct near_names *near, const char *name)
{
    size_t wanted_length = strlen(near->wanted);
    size_t length = strlen(name);
    size_t limit = 2 + wanted_length / 8;
    if (length >= MAX_NAME_LENGTH || length > wanted_length + limit ||
        length + limit < wanted_length)
        return;
    size_t distance = edit_distance(near->wanted, name, length);
    if (!distance || distance > limit || distance >= wanted_length)
        return;
    for (size_t i = 0; i < NEAR_NAME_COUNT; i++) {
        if (near->best[i].name && strcmp(near->best[i].name, name) == 0)
            return;
        if (!near->best[i].name || distance < near->best[i].distance) {
            memmove(&near->best[i + 1], &near->best[i],
                    (NEAR_NAME_COUNT - 1 - i) * sizeof(near->best[0]));
            near->best[i].name = name;
            near->best[i].distance = distance;
            return;
        }
    }
}

void near_names_hint(const struct near_names *near, struct error *error)
{
    struct strbuf names = {0};
    for (size_t i = 0; i < NEAR_NAME_COUNT && near->best[i].name; i++) {
        bool last = i + 1 == NEAR_NAME_COUNT || !near->best[i + 1].name;
        if (i)
            strbuf_puts(&names, last ? " or " : ", ");
        strbuf_puts(&names, near->best[i].name);
    }
    if (names.length)
        error_hint(error, "did you mean %s?", strbuf_text(&names));
    strbuf_free(&names);
}
