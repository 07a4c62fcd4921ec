#include "probe/search.h"

#include "probe/pattern.h"

enum {
    NAME_PARTS = 4
};

int catalogue_search(struct arena *arena, struct catalogue *catalogue, const char *text,
                     probe_list *found, struct error *error)
{
    const char *parts[2 * NAME_PARTS] = {0};
    size_t count = 0;
    for (char *rest = arena_strdup(arena, text); rest; count++) {
        if (count == NAME_PARTS)
            return error_set(error, "'%s' has more parts than provider:module:function:name", text);
        parts[NAME_PARTS + count] = strsep(&rest, ":");
    }
    const char **part = parts + count;
    struct probe_pattern whole = {part[0], part[1], part[2], part[3]};
    struct probe_pattern readings[] = {
        whole, {.function = text}, {.provider = text}, {.module = text}};
    /* Read as a provider, a mistyped timer would name a process by its last digits. */
    bool lone =
        count == 1 && !pattern_matches("tick-*", text) && !pattern_matches("profile-*", text);
    for (size_t i = 0; i < (lone ? COUNT_OF(readings) : 1); i++) {
        /* A name and a function are both listed; the wider readings are the last resort. */
        if (found->count && i > 1)
            break;
        if (catalogue_match(catalogue, readings[i], found, error) < 0)
            return -1;
    }
    if (found->count)
        return 0;
    error_set(error, "no probe matches '%s'", text);
    for (size_t i = 0; i < (lone ? 2 : 1); i++)
        catalogue_explain(catalogue, readings[i], error);
    return -1;
}
