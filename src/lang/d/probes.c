/* From probe descriptions to the catalogue's probes. */
#include "lang/d/foreign.h"
#include "probe/user_late.h"

/* Splits "provider:module:function:name", whose last part is `last`. False if it has too many. */
static bool split_description(struct arena *arena, const char *text, enum d_field last,
                              struct probe_pattern *pattern)
{
    const char *fields[D_FIELDS] = {"", "", "", ""};
    char *rest = arena_strdup(arena, text);
    for (int field = last; field >= 0; field--) {
        char *colon = strrchr(rest, ':');
        fields[field] = colon ? colon + 1 : rest;
        /* As in DTrace, one field too many is let pass if it is empty. */
        if (!colon || (colon == rest && field == D_PROVIDER)) {
            *pattern = (struct probe_pattern){fields[0], fields[1], fields[2], fields[3]};
            return true;
        }
        *colon = '\0';
    }
    return false;
}

static enum d_field last_field_of(const struct d_clause *clause)
{
    return clause->script ? clause->script->last_field : D_NAME;
}

bool d_clause_spells(const struct d_clause *clause, const char *word)
{
    size_t length = strlen(word);
    vec_each(description, &clause->descriptions) {
        for (const char *field = (*description)->text; field; field = strchr(field, ':')) {
            field += *field == ':';
            if (strcspn(field, ":") == length && strncmp(field, word, length) == 0)
                return true;
        }
    }
    return false;
}

bool d_looks_into_processes(const struct d_compiler *c)
{
    vec_each(clause, &c->clauses) {
        vec_each(description, &(*clause)->descriptions) {
            struct probe_pattern pattern;
            if (split_description(c->arena, (*description)->text, last_field_of(*clause),
                                  &pattern) &&
                strpbrk(pattern.provider, "0123456789*?["))
                return true;
        }
    }
    return false;
}

static bool is_edge(const char *name)
{
    return strcmp(name, "entry") == 0 || strcmp(name, "return") == 0;
}

static void retarget(struct d_compiler *c, struct probe_pattern *pattern)
{
    const char *edge = is_edge(pattern->name) ? pattern->name : NULL;
    struct retarget_point point = {
        .stem = arena_printf(c->arena, edge ? "%s:%s:%s" : "%s:%s:%s:%s", pattern->provider,
                             pattern->module, pattern->function, pattern->name),
        .function = *pattern->function ? pattern->function : NULL,
        .is_return = edge && strcmp(edge, "return") == 0,
    };
    bool named_function = point.function;
    if (!retarget_apply(c->request->map, &point))
        return;
    edge = point.is_return ? "return" : "entry";
    if (point.function && named_function)
        pattern->function = point.function;
    else if (point.function)
        *pattern = (struct probe_pattern){"fbt", "", point.function, edge};
    /* A stem of four fields, or of one, is a whole probe; any other lacks its entry or return. */
    else if (!strchr(point.stem, ':') ||
             !split_description(c->arena, arena_printf(c->arena, "%s:%s", point.stem, edge), D_NAME,
                                pattern))
        split_description(c->arena, point.stem, D_NAME, pattern);
}

/* syscall::read is read from the right, as a module and a name. */
static void explain_missing_name(struct d_compiler *c, const char *text, enum d_field last)
{
    struct probe_pattern whole;
    probe_list found = {0};
    if (last == D_NAME && strchr(text, ':') &&
        split_description(c->arena, arena_printf(c->arena, "%s:", text), D_NAME, &whole) &&
        catalogue_match(c->request->catalogue, whole, &found, &(struct error){0}) == 0 &&
        found.count)
        error_hint(c->error, "the last field is the probe's name, as in %s:%s", text,
                   found.items[0]->name);
}

static int match(struct d_compiler *c, struct d_clause *clause, const struct d_node *description,
                 enum d_field last)
{
    probe_list *found = &clause->probes;
    struct probe_pattern pattern;
    if (!split_description(c->arena, description->text, last, &pattern))
        return d_fail(c, description->span, "D_PDESC_INVAL",
                      "probe description %s has too many fields", description->text);
    retarget(c, &pattern);
    size_t before = found->count;
    if (catalogue_match(c->request->catalogue, pattern, found, c->error) < 0)
        return -1;
    int settled = d_match_foreign(c, clause, pattern, found->count > before);
    if (settled)
        return settled;
    if (found->count > before || c->options->allows_unmatched)
        return catalogue_await(c->request->catalogue, pattern, c->options->allows_unmatched, found,
                               c->error);
    /* Scripts that wait for a probe to come or go look for DTrace's words. */
    d_fail(c, description->span, "D_PDESC_ZERO",
           c->only_lists ? "failed to match %s:%s:%s:%s: No probe matches description"
                         : "probe description %s:%s:%s:%s does not match any probes",
           pattern.provider, pattern.module, pattern.function, pattern.name);
    d_explain_foreign(pattern, c->error);
    explain_missing_name(c, description->text, last);
    catalogue_explain(c->request->catalogue, pattern, c->error);
    return -1;
}

static void drop_repeats(struct d_compiler *c, probe_list *probes)
{
    bool *seen = xcalloc(catalogue_count(c->request->catalogue) + 1, sizeof(bool));
    size_t kept = 0;
    vec_each(probe, probes) {
        if (!seen[(*probe)->id])
            probes->items[kept++] = *probe;
        seen[(*probe)->id] = true;
    }
    probes->count = kept;
    free(seen);
}

int d_match_clauses(struct d_compiler *c, const d_clauses *clauses)
{
    uint32_t number = 0;
    vec_each(each, clauses) {
        struct d_clause *clause = *each;
        clause->number = number;
        number += clause->descriptions.count;
        if (clause->is_matched)
            continue;
        vec_each(description, &clause->descriptions)
            if (match(c, clause, *description, last_field_of(clause)) < 0)
                return -1;
        drop_repeats(c, &clause->probes);
        for (size_t i = 0; clause->script && i < clause->probes.count; i++)
            clause->script->matches += !user_is_spare(clause->probes.items[i]);
        clause->is_matched = true;
    }
    return 0;
}
