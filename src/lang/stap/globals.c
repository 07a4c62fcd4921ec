/* Globals at the two ends of a run: the values that -G gives, and the report of unread ones. */
#include "lang/stap/bind.h"
#include "lang/stap/parser.h"

/* A global with no initial value is a number if the text is one. */
static int set_global(struct script *s, const char *setting)
{
    const char *equals = strchr(setting, '=');
    if (!equals)
        return error_set(s->error, "-G %s: write NAME=VALUE", setting);
    const char *name = arena_strndup(s->arena, setting, equals - setting), *text = equals + 1;
    struct global_decl *decl = stap_find_global(s, s->main, name);
    if (!decl || decl->size || decl->wraps)
        return error_set(s->error, "-G %s: the script has no scalar global '%s'", setting, name);

    char *end;
    int64_t number = (int64_t)strtoull(text, &end, 0);
    bool is_number = end != text && !*end;
    if (decl->initial && decl->initial->kind == NODE_NUMBER && !is_number)
        return error_set(s->error, "-G %s: '%s' is a number", setting, name);
    if (decl->initial && decl->initial->kind == NODE_STRING)
        is_number = false;
    decl->initial = is_number ? stap_number(s->arena, decl->span, number)
                              : stap_string(s->arena, decl->span, text);
    return 0;
}

int stap_set_globals(struct script *s)
{
    vec_each(setting, &s->options->globals)
        if (set_global(s, *setting))
            return -1;
    return 0;
}

static const char *conversion(const struct type_cell *cell)
{
    return stap_type_of(cell) == TYPE_STRING ? "\\\"%s\\\"" : "%d";
}

static void add_report(struct script *s, struct strbuf *out, const struct variable *global)
{
    const char *label = global->name, *element = global->name, *keys = "";
    for (int i = 0; i < global->key_count; i++) {
        label =
            arena_printf(s->arena, "%s%c%s", label, i ? ',' : '[', conversion(&global->keys[i]));
        keys = arena_printf(s->arena, "%s, __%s_%d", keys, global->name, i);
    }
    if (*keys) {
        label = arena_printf(s->arena, "%s]", label);
        element = arena_printf(s->arena, "%s[%s]", global->name, keys + 1);
        strbuf_printf(out, "foreach ([%s] in %s-) ", keys + 1, global->name);
    }
    if (stap_type_of(&global->type) == TYPE_STATS)
        strbuf_printf(out, "{ printf(\"%s \"%s) @prints(%s) }\n", label, keys, element);
    else
        strbuf_printf(out, "printf(\"%s=%s\\n\"%s, %s)\n", label, conversion(&global->type), keys,
                      element);
}

static void add_folding(struct script *s, struct strbuf *out, const struct variable *global)
{
    const char *keys = "", *steps = "";
    for (int i = 0; i < global->key_count; i++) {
        keys = arena_printf(s->arena, "%s, __%s_%d", keys, global->name, i);
        steps = arena_printf(s->arena, "%s __fold_key(sprint(__%s_%d));", steps, global->name, i);
    }
    if (!*keys || stap_type_of(&global->type) == TYPE_STRING)
        return;
    strbuf_printf(out, "foreach ([%s] in %s) {%s __fold_value(%s(%s[%s])) } __print_folded();\n",
                  keys + 1, global->name, steps,
                  stap_type_of(&global->type) == TYPE_STATS ? "@sum" : "", global->name, keys + 1);
}

const struct probe_decl *stap_unread_globals(struct script *s)
{
    struct strbuf reports = {0};
    vec_each(decl, &s->main->globals) {
        const struct variable *global = (*decl)->variable;
        if (global && s->options->folds_stacks)
            add_folding(s, &reports, global);
        else if (global && !s->options->hides_unread_globals && global->is_written &&
                 !global->is_read && global->key_count >= 0)
            add_report(s, &reports, global);
    }
    if (!reports.length)
        return NULL;
    struct parser p = stap_parser_of(
        s, "<unread globals>",
        arena_printf(s->arena, "probe end(%ld) {\n%s}", INT64_MAX, strbuf_text(&reports)));
    strbuf_free(&reports);
    stap_parse_unit(&p);
    struct probe_decl *decl = vec_last(&s->generated.handlers);
    decl->unit = s->main;
    return decl;
}
