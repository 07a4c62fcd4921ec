/* stap -l and -L. */
#include "lang/stap/bind.h"
#include "probe/kernel_type.h"

static void add_context(struct strbuf *line, const char *name, struct kernel_type type)
{
    strbuf_printf(line, " $%s:", name);
    if (type.id)
        kernel_type_declare(line, type, "");
    else
        strbuf_puts(line, "long");
}

/* A prologue that does not bind on this kernel has no variables to show. */
static void add_locals(struct script *s, const struct match *match, struct strbuf *line)
{
    struct error *error = s->error;
    size_t known = s->functions.count;
    s->error = &(struct error){0};
    struct stap_handler *handler = stap_sample_handler(s, match);
    while (known < s->functions.count)
        stap_infer_function(s, s->functions.items[known++]);
    if (stap_infer_handler(s, handler) == 0)
        vec_each(local, &handler->body.locals)
            if (strncmp((*local)->name, "__", 2) != 0)
                strbuf_printf(line, " %s:%s", (*local)->name,
                              stap_type_of(&(*local)->type) == TYPE_STRING ? "string" : "long");
    s->error = error;
}

static void add_variables(struct script *s, const struct match *match, struct strbuf *line)
{
    add_locals(s, match, line);
    if (stap_is_return(&match->site)) {
        struct probe_arg result = catalogue_signature(s->catalogue, match->site.probe)->result;
        if (result.location.place != AT_NOWHERE)
            add_context(line, "return", result.type);
    }
    const struct probe_signature *signature = stap_arguments_of(s, &match->site);
    for (uint32_t i = 0; i < signature->arg_count; i++) {
        const char *name = signature->args[i].name;
        add_context(line, name ? name : arena_printf(s->arena, "arg%u", i + 1),
                    signature->args[i].type);
    }
}

static int by_name(const void *a, const void *b)
{
    return strcmp(((const struct match *)a)->site.names[SITE_ALIAS],
                  ((const struct match *)b)->site.names[SITE_ALIAS]);
}

int stap_list(struct script *s, bool with_variables, struct strbuf *out)
{
    match_list matches = {0};
    vec_each(decl, &s->main->handlers)
        if (stap_match_points(s, *decl, &matches))
            return -1;
    if (matches.count)
        qsort(matches.items, matches.count, sizeof(*matches.items), by_name);
    vec_each(match, &matches) {
        if (match > matches.items && by_name(match - 1, match) == 0)
            continue;
        strbuf_puts(out, match->site.names[SITE_ALIAS]);
        if (with_variables)
            add_variables(s, match, out);
        strbuf_putc(out, '\n');
    }
    return 0;
}
