#include "lang/stap/script.h"

int script_fail(struct script *s, struct span span, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    error_vat(s->error, span, STAP_SEMANTIC_ERROR, format, args);
    va_end(args);
    return -1;
}

struct script *stap_parse(struct arena *arena, const struct source *source,
                          const struct stap_options *options, struct catalogue *catalogue,
                          struct error *error)
{
    struct script *s = arena_new(arena, struct script);
    *s = (struct script){.arena = arena,
                         .options = options,
                         .catalogue = catalogue,
                         .error = error,
                         .generated.origin = UNIT_LIBRARY};
    return stap_load(s, source) ? NULL : s;
}

/* Binding one file's handlers may bring more files into use. */
static int add_all_handlers(struct script *s)
{
    for (size_t i = 0; i < s->in_use.count; i++)
        vec_each(decl, &s->in_use.items[i]->handlers)
            if (stap_add_handlers(s, *decl))
                return -1;
    if (!s->handlers.count && !s->prologue)
        return script_fail(s, (struct span){0}, "the script has no probe that can be run");
    return 0;
}

static int infer_all(struct script *s)
{
    vec_each(global, &s->globals)
        stap_infer_global(s, *global);
    vec_each(function, &s->functions)
        stap_infer_function(s, *function);
    vec_each(handler, &s->handlers)
        stap_infer_handler(s, *handler);
    return s->error->set ? -1 : 0;
}

int stap_check(struct script *s, struct strbuf *warnings)
{
    if (stap_set_globals(s) || add_all_handlers(s) || infer_all(s))
        return -1;
    const struct probe_decl *report = s->prologue ? NULL : stap_unread_globals(s);
    if (report && (stap_add_handlers(s, report) || stap_infer_handler(s, vec_last(&s->handlers))))
        return -1;
    if (s->options->map && retarget_check_used(s->options->map, s->error))
        return -1;
    return stap_review(s, warnings);
}

int64_t stap_error_count(const struct script *s)
{
    return s->error_count;
}
