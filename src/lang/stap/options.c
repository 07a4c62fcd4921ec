#include "lang/stap/options.h"

#include "ir/type.h"
#include "probe/pattern.h"

enum {
    MAX_NAME = 64
};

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
        .module = "stap",
        .version = "5.6",
    };
}

int stap_define(struct stap_options *options, const char *definition, struct error *error)
{
    size_t length = strcspn(definition, "=");
    char *name = strndupa(definition, length < MAX_NAME ? length : MAX_NAME);
    struct near_names near = {.wanted = name};
    for (size_t i = 0; i < COUNT_OF(LIMITS); i++) {
        near_names_offer(&near, LIMITS[i].name);
        if (strcmp(LIMITS[i].name, name) != 0)
            continue;
        const char *text = definition[length] ? definition + length + 1 : "1";
        char *end;
        int64_t value = strtoll(text, &end, 0);
        if (end == text || *end || value < LIMITS[i].low || value > LIMITS[i].high)
            return error_set(error, "-D%s: %s must be a number from %ld to %ld", definition,
                             LIMITS[i].name, LIMITS[i].low, LIMITS[i].high);
        memcpy((char *)&options->limits + LIMITS[i].offset, &value, sizeof(value));
        return 0;
    }
    /* Other names tune SystemTap's kernel module, but a misspelt limit must not pass for one. */
    if (near.best[0].name && near.best[0].distance <= 2) {
        error_set(error, "-D%s: there is no such limit", definition);
        return error_hint(error, "did you mean %s?", near.best[0].name);
    }
    return 0;
}

bool stap_is_before(const struct stap_options *options, const char *version)
{
    return strverscmp(options->version, version) < 0;
}
