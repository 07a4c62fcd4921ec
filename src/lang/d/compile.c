/* The stages, in order. */
#include "lang/d/foreign.h"
#include "lang/d/lower/lower.h"
#include "probe/user_late.h"

struct d_compiler *d_compiler_new(struct d_request *request, struct error *error)
{
    struct d_compiler *c = arena_new(request->arena, struct d_compiler);
    *c = (struct d_compiler){
        .request = request,
        .arena = request->arena,
        .options = request->options,
        .error = error,
        .string = {D_STRING, "string", .size = request->options->string_bytes, .alignment = 1},
        .argument_used = arena_array(request->arena, bool, request->arguments.count),
        .console = {.arena = request->arena,
                    .options = request->options,
                    .catalogue = request->catalogue,
                    .output_fd = request->output_fd,
                    .original_fd = -1},
    };
    return c;
}

void d_compiler_free(struct d_compiler *c)
{
    if (c)
        d_console_close(&c->console);
}

void d_note(struct d_compiler *c, const char *format, ...)
{
    struct strbuf text = {0};
    va_list args;
    va_start(args, format);
    strbuf_vprintf(&text, format, args);
    va_end(args);
    const char *note = arena_strdup(c->arena, strbuf_text(&text));
    strbuf_free(&text);
    vec_each(earlier, &c->request->notes)
        if (strcmp(*earlier, note) == 0)
            return;
    vec_push(c->arena, &c->request->notes, note);
}

int d_parse(struct d_compiler *c)
{
    d_library_read_folders(c);
    vec_each(script, &c->request->scripts)
        if (!d_failed(c))
            d_parse_script(c, script);
    return d_failed(c) ? -1 : 0;
}

static int match(struct d_compiler *c)
{
    if (d_match_clauses(c, &c->clauses) < 0)
        return -1;
    return retarget_check_used(c->request->map, c->error);
}

static void check_arguments_are_used(struct d_compiler *c)
{
    const struct d_request *request = c->request;
    for (size_t i = 1; i < request->arguments.count && !c->options->allows_unused_arguments; i++)
        if (!c->argument_used[i])
            d_fail(c, (struct span){0}, "D_MACRO_UNUSED",
                   "the script does not use argument $%zu, '%s'", i, request->arguments.items[i]);
}

int d_list_probes(struct d_compiler *c, probe_list *probes)
{
    c->only_lists = true;
    check_arguments_are_used(c);
    if (d_failed(c) || match(c) < 0)
        return -1;
    vec_each(clause, &c->clauses)
        vec_each(probe, &(*clause)->probes)
            if (!user_is_spare(*probe))
                vec_push(c->arena, probes, *probe);
    return 0;
}

static void check_all_is_used(struct d_compiler *c)
{
    check_arguments_are_used(c);
    vec_each(name, &c->described)
        if (!d_find_symbol(c, &c->script, (*name)->text))
            d_fail(c, (*name)->span, "D_PRAGMA_UNUSED",
                   "this pragma is about %s, which is not declared", (*name)->text);
}

static void check_permission(struct d_compiler *c, const d_instances *instances)
{
    vec_each(instance, instances) {
        if (((*instance)->deeds & D_DESTROYS) && !c->options->destructive && !d_failed(c)) {
            d_fail(c, (*instance)->clause->span, NULL, "destructive actions are not allowed");
            error_hint(c->error, "give -w to allow them");
        }
    }
}

struct ir_program *d_compile(struct d_compiler *c)
{
    d_instances *instances = arena_new(c->arena, d_instances);
    if (match(c) < 0)
        return NULL;
    d_join_user_probes(c);
    if (d_check_program(c, instances) < 0)
        return NULL;
    d_carry_variables(c, instances);
    d_note_unused_calls(c);
    check_all_is_used(c);
    check_permission(c, instances);
    return d_failed(c) ? NULL : d_lower_program(c, instances);
}
