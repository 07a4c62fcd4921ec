/* From probe points to sites: --map, wildcards, aliases and their suffixes, ? and !. */
#include <assert.h>
#include <fnmatch.h>

#include "lang/stap/parser.h"
#include "lang/stap/script.h"
#include "probe/recorded.h"

enum {
    MAX_ALIAS_DEPTH = 50,
    MAX_STEPS = 100000,
    MAX_DOTS = 3, /* that a ** can stand for */
};

struct matcher {
    struct script *script;
    match_list *matches;
    unsigned depth, steps;
    bool is_optional;       /* a point on the way here may match nothing */
    struct point unmatched; /* the innermost of the user's points that is not there */
};

static int match_list_of(struct matcher *m, const point_list *points, struct unit *unit,
                         const struct point *suffix);

static bool component_matches(const struct component *pattern, const struct component *name)
{
    const struct node *wanted = pattern->argument, *given = name->argument;
    if (fnmatch(pattern->name, name->name, 0) != 0 || !wanted != !given)
        return false;
    if (!wanted || wanted->kind != given->kind)
        return !wanted;
    return wanted->kind == NODE_STRING ? fnmatch(wanted->text, given->text, 0) == 0
                                       : wanted->number == given->number;
}

/* Appends components [from, to) of `source`. */
static void append(struct script *s, struct point *point, const struct point *source, size_t from,
                   size_t to)
{
    for (size_t i = from; i < to; i++)
        vec_push(s->arena, &point->components, source->components.items[i]);
}

static struct point part_of(struct script *s, const struct point *source, size_t from, size_t to)
{
    struct point point = {.span = source->span};
    append(s, &point, source, from, to);
    return point;
}

static bool has_wildcard(const struct point *point)
{
    vec_each(component, &point->components)
        if (strchr(component->name, '*'))
            return true;
    return false;
}

/* What the alias's targets lack is no error when a wildcard or a suffix led here. */
static int follow_alias(struct matcher *m, const struct probe_decl *alias, const struct point *name,
                        const struct point *point)
{
    struct script *s = m->script;
    struct point suffix = part_of(s, point, name->components.count, point->components.count);
    struct point full = part_of(s, name, 0, name->components.count);
    size_t first = m->matches->count;
    if (++m->depth > MAX_ALIAS_DEPTH)
        return script_fail(s, name->span,
                           "this alias leads back to itself, or through more than %d others",
                           MAX_ALIAS_DEPTH);
    suffix.optional = suffix.components.count || has_wildcard(point);
    int status = match_list_of(m, &alias->points, alias->unit, &suffix);
    m->depth--;
    if (status)
        m->matches->count = first;
    for (size_t i = first; i < m->matches->count; i++) {
        struct match *match = &m->matches->items[i];
        const char *inner = match->site.names[SITE_ALIAS], *tail = strchr(inner, '\0');
        for (size_t dots = 0; tail > inner && dots < suffix.components.count;)
            dots += *--tail == '.';
        match->site.names[SITE_ALIAS] =
            arena_printf(s->arena, "%s%s", stap_point_text(s->arena, &full), tail);
        vec_push(s->arena, alias->is_epilogue ? &match->epilogues : &match->prologues,
                 (struct fragment){alias->body, alias->unit});
        stap_use(s, alias->unit);
    }
    return s->error->set ? -1 : 0;
}

static bool starts_with(const struct point *point, const struct point *name)
{
    for (size_t i = 0; i < name->components.count; i++)
        if (!component_matches(&point->components.items[i], &name->components.items[i]))
            return false;
    return true;
}

/* The aliases whose names match the first `length` components. */
static int match_aliases(struct matcher *m, const probe_decl_list *aliases,
                         const struct point *point, size_t length)
{
    vec_each(alias, aliases)
        vec_each(name, &(*alias)->names)
            if (name->components.count == length && starts_with(point, name) &&
                follow_alias(m, *alias, name, point))
                return -1;
    return 0;
}

static int match_point(struct matcher *m, const struct point *point);

/* a**b is a*b, a*.*b, a*.*.*b and so on. */
static int match_across_dots(struct matcher *m, const struct point *point, size_t index)
{
    struct script *s = m->script;
    struct component whole = point->components.items[index];
    const char *stars = strstr(whole.name, "**");
    const char *head = arena_strndup(s->arena, whole.name, stars + 1 - whole.name);
    const char *tail = stars + strspn(stars, "*") - 1;
    for (int dots = 0; dots <= MAX_DOTS; dots++) {
        struct point spelt = part_of(s, point, 0, index);
        for (int i = 0; i < dots; i++)
            vec_push(s->arena, &spelt.components, (struct component){i ? "*" : head, NULL});
        whole.name = dots ? tail : arena_printf(s->arena, "%s%s", head, tail + 1);
        vec_push(s->arena, &spelt.components, whole);
        append(s, &spelt, point, index + 1, point->components.count);
        if (match_point(m, &spelt))
            return -1;
    }
    return 0;
}

/* An alias takes a suffix only if nothing has the whole name. */
static int match_point(struct matcher *m, const struct point *point)
{
    size_t first = m->matches->count, length = point->components.count;
    if (++m->steps > MAX_STEPS)
        return script_fail(m->script, point->span, "this expands to too many probe points");
    for (size_t i = 0; i < length; i++)
        if (strstr(point->components.items[i].name, "**"))
            return match_across_dots(m, point, i);
    probe_decl_list aliases = stap_find_aliases(m->script, point->components.items[0].name);
    if (match_aliases(m, &aliases, point, length) ||
        stap_match_families(m->script, point, m->matches))
        return -1;
    while (m->matches->count == first && --length)
        if (match_aliases(m, &aliases, point, length))
            return -1;
    return 0;
}

static struct component *function_component(const struct point *point)
{
    vec_each(component, &point->components)
        if (strcmp(component->name, "function") == 0 && component->argument &&
            component->argument->kind == NODE_STRING)
            return component;
    return NULL;
}

static int parse_mapped(struct script *s, const char *text, struct point *point)
{
    struct parser p = stap_parser_of(s, "--map", text);
    point_list points = stap_parse_points(&p);
    if (!parser_at_end(&p) || points.count != 1)
        parser_expected(&p, "one probe point");
    if (s->error->set)
        return -1;
    point->components = points.items[0].components;
    return 0;
}

/* The point's components are its own to change. */
static int apply_map(struct script *s, struct point *point)
{
    size_t length = point->components.count;
    if (length > 2 && strcmp(point->components.items[length - 1].name, "maxactive") == 0)
        length--;
    const char *last = point->components.items[length - 1].name;
    struct component *function = function_component(point);
    struct retarget_point target = {.function = function ? function->argument->text : NULL,
                                    .is_return = strcmp(last, "return") == 0};
    length -= length > 1 && (target.is_return || strcmp(last, "call") == 0);
    struct point stem = part_of(s, point, 0, length);
    target.stem = stap_point_text(s->arena, &stem);
    if (!retarget_apply(s->options->map, &target))
        return 0;

    if (target.function && function) {
        function->argument = stap_string(s->arena, point->span, target.function);
        point->components.count = length;
    } else if (parse_mapped(
                   s,
                   target.stem ? target.stem
                               : arena_printf(s->arena, "kernel.function(\"%s\")", target.function),
                   point)) {
        return -1;
    }
    if (target.is_return)
        vec_push(s->arena, &point->components, (struct component){"return", NULL});
    return 0;
}

/* The library does without the kernel's functions where they cannot be probed, if it may. */
static bool does_without(const struct matcher *m, const struct point *point,
                         const struct unit *unit)
{
    return m->is_optional && unit->origin == UNIT_LIBRARY && function_component(point) &&
           strcmp(point->components.items[0].name, "process") != 0 &&
           !catalogue_has_functions(m->script->catalogue);
}

static int match_written(struct matcher *m, struct point *point, const struct unit *unit,
                         bool is_optional)
{
    struct script *s = m->script;
    size_t first = m->matches->count;
    const char *missing = s->missing;
    bool was_optional = m->is_optional;
    m->is_optional |= is_optional;
    bool failed = s->options->map && apply_map(s, point);
    bool is_left_out = !failed && does_without(m, point, unit);
    failed = failed || (!is_left_out && match_point(m, point));
    m->is_optional = was_optional;
    if (m->matches->count == first && s->missing == missing && unit->origin == UNIT_LIBRARY)
        s->missing = is_left_out ? "kprobes or fentry" : stap_point_text(s->arena, point);
    return failed ? -1 : 0;
}

/* Here send() and recv() are sendto and recvfrom, and a 32-bit caller fires the plain probe. */
static bool is_call_by_other_name(const struct point *point)
{
    const struct component *parts = point->components.items;
    return point->components.count > 1 && strcmp(parts[0].name, "syscall") == 0 &&
           fnmatch("@(send|recv|compat_*)", parts[1].name, FNM_EXTMATCH) == 0;
}

/* Returns -1 on an error, and 1 if a point that is needed matches nothing. */
static int match_list_of(struct matcher *m, const point_list *points, struct unit *unit,
                         const struct point *suffix)
{
    struct script *s = m->script;
    vec_each(written, points) {
        struct point point = part_of(s, written, 0, written->components.count);
        append(s, &point, suffix, 0, suffix->components.count);
        assert(point.components.items);
        size_t first = m->matches->count;
        struct point unmatched = m->unmatched;
        if (match_written(m, &point, unit, written->optional || suffix->optional))
            return -1;
        if (m->matches->count == first && !written->optional && !suffix->optional &&
            !is_call_by_other_name(&point)) {
            if (!m->unmatched.components.count && (unit->origin != UNIT_LIBRARY || !m->depth))
                m->unmatched = point;
            return 1;
        }
        m->unmatched = unmatched;
        for (size_t i = first; written->condition && i < m->matches->count; i++)
            vec_push(s->arena, &m->matches->items[i].conditions,
                     (struct fragment){written->condition, unit});
        if (written->sufficient && m->matches->count > first)
            break;
    }
    return 0;
}

int stap_match_points(struct script *s, const struct probe_decl *decl, match_list *matches)
{
    struct matcher m = {.script = s, .matches = matches};
    s->missing = NULL;
    int status = match_list_of(&m, &decl->points, decl->unit, &(struct point){0});
    if (status <= 0)
        return status;
    script_fail(s, m.unmatched.span, "no probe matches %s",
                stap_point_text(s->arena, &m.unmatched));
    if (s->missing && !catalogue_is_recorded(s->catalogue))
        error_hint(s->error, "it needs %s, which this kernel does not have", s->missing);
    stap_explain(s, &m.unmatched);
    return -1;
}
