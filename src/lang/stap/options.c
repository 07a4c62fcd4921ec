#include "lang/stap/options.h"

#include "ir/type.h"

#define LIMIT(name, field, low, high)                        \
    {                                                        \
        name, offsetof(struct stap_limits, field), low, high \
    }

static const struct {
    const char *name;
    size_t offset;
    int64_t low, high;
} LIMITS[] = {
    LIMIT("MAXSTRINGLEN", string_size, IR_COMM_SIZE, IR_MAX_STRING_SIZE),
    LIMIT("MAXMAPENTRIES", map_entries, 1, INT32_MAX),
    LIMIT("MAXACTION", actions, 1, INT64_MAX / 10),
    LIMIT("MAXACTION_INTERRUPTIBLE", host_actions, 1, INT64_MAX),
    LIMIT("MAXNESTING", nesting, 1, 1000),
    LIMIT("MAXERRORS", errors, 0, INT64_MAX),
    LIMIT("HIST_WIDTH", bar_width, 1, 1000),
    LIMIT("HIST_ELISION", empty_rows, -1, 1000),
};

struct stap_options stap_default_options(void)
{
    return (struct stap_options){
        .limits = {.string_size = 512, .bar_width = 50, .empty_rows = 2},
        .version = "5.6",
    };
}

int stap_define(struct stap_options *options, const char *definition, struct error *error)
{
    size_t length = strcspn(definition, "=");
    for (size_t i = 0; i < COUNT_OF(LIMITS); i++) {
        if (strlen(LIMITS[i].name) != length || strncmp(LIMITS[i].name, definition, length) != 0)
            continue;
        const char *text = definition[length] ? definition + length + 1 : "1";
        char *end;
        int64_t value = strtoll(text, &end, 0);
        if (end == text || *end || value < LIMITS[i].low || value > LIMITS[i].high)
            return error_set(error, "-D%s: %s must be a number from %ld to %ld", definition,
                             LIMITS[i].name, LIMITS[i].low, LIMITS[i].high);
        memcpy((char *)&options->limits + LIMITS[i].offset, &value, sizeof(value));
    }
    return 0;
}

bool stap_is_before(const struct stap_options *options, const char *version)
{
    return strverscmp(options->version, version) < 0;
}
