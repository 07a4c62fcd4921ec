#include "probe/retarget.h"

#include <ctype.h>

static bool cut_suffix(char *text, const char *suffix)
{
    size_t length = strlen(text);
    size_t suffix_length = strlen(suffix);
    if (length <= suffix_length || strcmp(text + length - suffix_length, suffix) != 0)
        return false;
    text[length - suffix_length] = '\0';
    return true;
}

static struct retarget_point parse_side(struct arena *arena, const char *text, size_t length)
{
    for (; length && isspace((unsigned char)*text); length--)
        text++;
    while (length && isspace((unsigned char)text[length - 1]))
        length--;
    char *side = arena_strndup(arena, text, length);
    if (!strpbrk(side, ".:("))
        return (struct retarget_point){.function = side};
    bool is_return = cut_suffix(side, ".return") || cut_suffix(side, ":return");
    if (!is_return && !cut_suffix(side, ".call"))
        cut_suffix(side, ":entry");
    return (struct retarget_point){.stem = side, .is_return = is_return};
}

/* The first '=' outside quotes: a path in a probe point may hold one. */
static const char *find_separator(const char *text)
{
    for (bool quoted = false; *text; text++) {
        quoted ^= *text == '"';
        if (*text == '=' && !quoted)
            return text;
    }
    return NULL;
}

static bool is_empty(struct retarget_point side)
{
    return !side.stem && !side.function[0];
}

int retarget_add(struct arena *arena, struct retarget *map, const char *option, struct error *error)
{
    const char *separator = find_separator(option);
    if (separator) {
        struct retarget_rule rule = {
            .option = arena_strdup(arena, option),
            .from = parse_side(arena, option, separator - option),
            .to = parse_side(arena, separator + 1, strlen(separator + 1)),
        };
        if (!is_empty(rule.from) && !is_empty(rule.to)) {
            vec_push(arena, &map->rules, rule);
            return 0;
        }
    }
    error_set(error, "--map needs OLD=NEW, not '%s'", option);
    return error_hint(error, "write it as in --map lock_kernel=rtnl_lock");
}

static bool matches(struct retarget_point from, const struct retarget_point *point)
{
    if (from.function)
        return point->function && strcmp(from.function, point->function) == 0;
    return point->stem && strcmp(from.stem, point->stem) == 0 &&
           (point->is_return || !from.is_return);
}

bool retarget_apply(struct retarget *map, struct retarget_point *point)
{
    struct retarget_rule *chosen = NULL;
    vec_each(rule, &map->rules) {
        /* A rule for the return alone is more exact than one that would carry it. */
        if (matches(rule->from, point) &&
            (!chosen || (rule->from.is_return && !chosen->from.is_return)))
            chosen = rule;
    }
    if (!chosen)
        return false;
    bool carried = point->is_return && (!chosen->from.is_return || chosen->to.function);
    chosen->used = true;
    *point = chosen->to;
    point->is_return |= carried;
    return true;
}

int retarget_check_used(const struct retarget *map, struct error *error)
{
    vec_each(rule, &map->rules) {
        if (!rule->used)
            return error_set(error, "--map %s matches no probe point of the script", rule->option);
    }
    return 0;
}
