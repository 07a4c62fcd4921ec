#include "base/quantity.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"

struct unit {
    const char *names;
    int64_t factor;
};

static const struct unit NO_UNITS[] = {{0}};
static const struct unit SIZE_UNITS[] = {
    {"k", 1L << 10}, {"m", 1L << 20}, {"g", 1L << 30}, {"t", 1L << 40}, {0}};
static const struct unit TIME_UNITS[] = {
    {"ns nsec", 1},
    {"us usec", 1000},
    {"ms msec", NS_PER_MS},
    {"s sec", NS_PER_SECOND},
    {"m min", 60 * NS_PER_SECOND},
    {"h hour", 3600 * NS_PER_SECOND},
    {"d day", 86400 * NS_PER_SECOND},
    {0},
};

int index_among(const char *word, const char *words)
{
    int index = 0;
    for (size_t length; *words; words += length + (words[length] == ' '), index++) {
        length = strcspn(words, " ");
        if (length == strlen(word) && strncasecmp(word, words, length) == 0)
            return index;
    }
    return -1;
}

bool is_among(const char *word, const char *words)
{
    return index_among(word, words) >= 0;
}

/* Reads the number that `text` starts with, and returns the rest; NULL if there is none. */
static const char *read_number(const char *text, int64_t *number)
{
    char *rest;
    errno = 0;
    *number = strtoll(text, &rest, 0);
    return isdigit((unsigned char)*text) && !errno ? rest : NULL;
}

static bool read_quantity(const char *text, const struct unit *units, int64_t *number)
{
    const char *unit = read_number(text, number);
    for (; unit && units->names; units++)
        if (is_among(unit, units->names))
            return !__builtin_mul_overflow(*number, units->factor, number);
    return unit && !*unit;
}

bool read_count(const char *text, int64_t *count)
{
    return read_quantity(text, NO_UNITS, count);
}

bool read_positive(const char *text, int64_t most, int64_t *number)
{
    char *rest;
    errno = 0;
    *number = strtoll(text, &rest, 10);
    return !*rest && !errno && *number >= 1 && *number <= most;
}

bool read_size(const char *text, int64_t *bytes)
{
    return read_quantity(text, SIZE_UNITS, bytes);
}

bool read_seconds(const char *text, uint64_t *ns)
{
    char *end;
    double seconds = strtod(text, &end);
    if (!(seconds >= 1e-6 && seconds < 1e9) || (*end && strcmp(end, "s") != 0))
        return false;
    *ns = (uint64_t)(seconds * 1e9);
    return true;
}

bool read_interval(const char *text, int64_t *ns)
{
    const char *unit = read_number(text, ns);
    if (!unit || (*unit && !is_among(unit, "hz")))
        return read_quantity(text, TIME_UNITS, ns);
    *ns = *ns ? NS_PER_SECOND / *ns : 0;
    return true;
}

/* A double would lose the nanoseconds of a date. */
bool read_trace_time(const char *text, int64_t *ns)
{
    char *end;
    uint64_t seconds = strtoull(text, &end, 10);
    if (end == text || seconds >= INT64_MAX / NS_PER_SECOND)
        return false;
    *ns = (int64_t)seconds * NS_PER_SECOND;
    end += *end == '.';
    for (int64_t worth = NS_PER_SECOND / 10; *end >= '0' && *end <= '9'; worth /= 10)
        *ns += worth * (*end++ - '0');
    return !*end;
}
