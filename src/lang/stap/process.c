/*
 * process(...) points. A path stands for every process that runs that file; with a target, for
 * those of them that are the target or descend from it.
 */
#include "lang/stap/families.h"
#include "lang/stap/parser.h"
#include "probe/perl/provider.h"
#include "probe/recorded.h"
#include "probe/source_point.h"
#include "probe/usdt.h"
#include "probe/user_function.h"

/* A file to probe, and the program in whose processes. */
struct subject {
    struct user_module module;
    const struct elf_file *program;
};

typedef VEC(struct subject) subject_list;

static const struct node *argument_of(const struct request *r, const char *name)
{
    const struct component *component = stap_component_named(r, name);
    return component ? component->argument : NULL;
}

/* The process that the point names by its id, or 0. */
static pid_t own_pid(const struct request *r)
{
    const struct node *process = argument_of(r, "process");
    return process && process->kind == NODE_NUMBER ? (pid_t)process->number : 0;
}

static int modules_of(const struct request *r, pid_t pid, module_list *modules)
{
    struct error failure = {0};
    if (user_modules_of(r->script->catalogue, pid, argument_of(r, "library"), modules, &failure) <
        0)
        return script_fail(r->script, r->point.span, "%s", failure.message);
    return 0;
}

/* `mapped` is what a process of the program has, if there is one. */
static void add_libraries(const struct request *r, struct elf_file *program,
                          const module_list *mapped, subject_list *subjects)
{
    struct script *s = r->script;
    const char *pattern = argument_of(r, "library")->text;
    size_t before = subjects->count;
    vec_each(module, mapped)
        if (!module->is_program && (user_module_matches(module, pattern) ||
                                    source_file_matches(pattern, module->file->path)))
            vec_push(s->arena, subjects, (struct subject){*module, program});
    file_list files = {0};
    if (subjects->count == before)
        user_find_libraries(s->catalogue, program, pattern, &files);
    vec_each(file, &files)
        vec_push(s->arena, subjects, (struct subject){{*file, .pid = own_pid(r)}, program});
}

static int find_subjects(const struct request *r, subject_list *subjects)
{
    struct script *s = r->script;
    const struct node *process = argument_of(r, "process");
    bool has_path = process && process->kind == NODE_STRING;
    pid_t pid = process && !has_path ? own_pid(r) : (pid_t)s->options->target;
    module_list mapped = {0};
    file_list programs = {0};
    if (!process && !pid)
        return script_fail(s, r->point.span, "process needs a path or a pid here, or -c or -x");
    if (has_path)
        user_find_programs(s->catalogue, process->text, &programs);
    if ((!has_path || (pid && argument_of(r, "library"))) && modules_of(r, pid, &mapped) < 0)
        return -1;
    struct elf_file *running = NULL;
    vec_each(module, &mapped)
        running = module->is_program ? module->file : running;
    if (!has_path && running)
        vec_push(s->arena, &programs, running);
    vec_each(program, &programs) {
        if (argument_of(r, "library"))
            add_libraries(r, *program, *program == running ? &mapped : &(module_list){0}, subjects);
        else
            vec_push(s->arena, subjects, (struct subject){{*program, .pid = own_pid(r)}, *program});
    }
    return 0;
}

/* One text is one tree, so that sites with the same conditions can share a handler. */
static void add_condition(struct script *s, struct match *match, const char *text)
{
    vec_push(s->arena, &match->conditions, stap_fragment_of(s, "<process>", text));
}

static const char *runs_program(struct arena *arena, const char *name)
{
    const char *escaped = "";
    for (; *name; name++)
        escaped = arena_printf(arena, "%s\\%03o", escaped, (unsigned char)*name);
    return arena_printf(arena, "__runs(\"%s\")", escaped);
}

static void set_text(struct request *r, const char *name, const char *text)
{
    struct component *component = stap_component_named(r, name);
    const struct node *old = component ? component->argument : NULL;
    if (component && (!old || (old->kind == NODE_STRING && strcmp(old->text, text) != 0)))
        component->argument = stap_string(r->script->arena, r->point.span, text);
}

static void add_match(const struct request *asked, const struct subject *subject,
                      const struct probe *probe)
{
    struct request r = *asked;
    struct script *s = r.script;
    const struct user_sites *sites = probe->sites;
    r.point.components.items = arena_copy(s->arena, r.point.components.items,
                                          r.point.components.count * sizeof(struct component));
    set_text(&r, "process", subject->program->path);
    set_text(&r, "library", subject->module.file->path);
    if (sites && sites->point) {
        set_text(&r, "function", sites->point->text);
        set_text(&r, "statement", sites->point->text);
    } else if (sites && sites->mark) {
        set_text(&r, "provider", sites->mark->provider);
        set_text(&r, "mark", sites->mark->name);
    }
    struct site *site = stap_add_site(&r, probe);
    site->names[SITE_FUNCTION] = probe->function;
    site->names[SITE_MODULE] = subject->module.file->path;
    if (own_pid(&r))
        return;
    if (s->options->target)
        add_condition(s, &vec_last(r.matches), "pid() == target() || target_set_pid(pid())");
    /* The kernel knows only the library, which other programs may use too. */
    if (subject->program != subject->module.file)
        add_condition(s, &vec_last(r.matches), runs_program(s->arena, subject->program->name));
}

static unsigned kinds_of(const struct request *r)
{
    unsigned kinds = stap_component_named(r, "exported") ? POINT_ONLY_EXPORTED : 0;
    if (stap_component_named(r, "statement"))
        return POINT_STATEMENT;
    if (stap_component_named(r, "return"))
        return kinds | POINT_RETURN;
    if (stap_component_named(r, "inline"))
        return POINT_INLINED;
    return kinds | POINT_CALL | (kinds || stap_component_named(r, "call") ? 0 : POINT_INLINED);
}

static int match_marks(const struct request *r, struct user_module module, probe_list *found)
{
    const struct node *provider = argument_of(r, "provider");
    const char *name = provider ? provider->text : "*";
    module.pid = own_pid(r);
    if (module.pid)
        name = arena_printf(r->script->arena, "%s%d", name, module.pid);
    struct probe_pattern pattern = {name, "*", "*", argument_of(r, "mark")->text};
    struct error failure = {0};
    usdt_match_module(r->script->catalogue, pattern, &module, found);
    if (perl_match_module(r->script->catalogue, pattern, &module, found, &failure) == 0)
        return 0;
    script_fail(r->script, r->point.span, "%s", failure.message);
    return error_hint(r->script->error, "%s", failure.hint);
}

static int match_subject(struct request *r, const struct subject *subject, probe_list *found)
{
    struct catalogue *catalogue = r->script->catalogue;
    const struct node *place = argument_of(r, "function");
    struct error failure = {0};
    place = place ? place : argument_of(r, "statement");
    if (!place)
        return match_marks(r, subject->module, found);
    if (place->kind == NODE_NUMBER)
        source_point_at(catalogue, &subject->module, !own_pid(r), place->number, found);
    else if (source_points_match(catalogue, &subject->module, !own_pid(r), place->text, kinds_of(r),
                                 found, &failure) < 0)
        return script_fail(r->script, r->point.span, "%s", failure.message);
    return 0;
}

/* The files of a recording are out of reach: a note has each probe, and the path of its program. */
static void recall_matches(const struct request *r, const note_list *told)
{
    vec_each(note, told) {
        if (!note->probe || !note->probe->sites || !note->text)
            continue;
        struct elf_file *file = note->probe->sites->list.items[0].file;
        struct elf_file program = {note->text, .name = basename(note->text)};
        add_match(
            r,
            &(struct subject){{.file = file}, strcmp(file->path, program.path) ? &program : file},
            note->probe);
    }
}

int stap_match_process(struct request *r)
{
    struct catalogue *catalogue = r->script->catalogue;
    const char *question = stap_point_text(r->script->arena, &r->point);
    subject_list subjects = {0};
    catalogue_note(catalogue, (struct note){.question = question});
    if (catalogue_recall(catalogue, question))
        recall_matches(r, catalogue_recall(catalogue, question));
    if (catalogue_is_recorded(catalogue))
        return 0;
    if (find_subjects(r, &subjects) < 0)
        return -1;
    vec_each(subject, &subjects) {
        probe_list found = {0};
        if (match_subject(r, subject, &found) < 0)
            return -1;
        if (!found.count && user_successor(catalogue, &subject->module) &&
            match_subject(r, subject, &found) < 0)
            return -1;
        vec_each(probe, &found) {
            catalogue_note(catalogue,
                           (struct note){question, *probe, .text = subject->program->path});
            add_match(r, subject, *probe);
        }
    }
    return 0;
}

static int add_lifetime(struct request *r, const char *condition)
{
    struct script *s = r->script;
    struct point point = {.span = r->point.span};
    struct probe_decl decl = {.unit = &s->generated};
    vec_each(component, &r->point.components)
        vec_push(s->arena, &point.components, (struct component){component->name, NULL});
    vec_push(s->arena, &decl.points, point);
    size_t first = r->matches->count;
    if (stap_match_points(s, &decl, r->matches))
        return -1;
    for (size_t i = first; i < r->matches->count; i++) {
        r->matches->items[i].site.names[SITE_ALIAS] = stap_point_text(s->arena, &r->point);
        add_condition(s, &r->matches->items[i], condition);
    }
    return 0;
}

int stap_match_lifetime(struct request *r)
{
    struct arena *arena = r->script->arena;
    file_list programs = {0};
    if (own_pid(r))
        return add_lifetime(r, arena_printf(arena, "pid() == %d", own_pid(r)));
    user_find_programs(r->script->catalogue, argument_of(r, "process")->text, &programs);
    vec_each(program, &programs)
        if (add_lifetime(r, runs_program(arena, (*program)->name)))
            return -1;
    return 0;
}

void stap_explain_process(struct request *r)
{
    struct script *s = r->script;
    const struct node *function = argument_of(r, "function");
    subject_list subjects = {0};
    module_list modules = {0};
    if (catalogue_is_recorded(s->catalogue)) {
        recorded_advise(s->catalogue, s->error);
        return;
    }
    find_subjects(r, &subjects);
    vec_each(subject, &subjects)
        vec_push(s->arena, &modules, subject->module);
    if (!subjects.count)
        error_hint(s->error, "there is no such %s, or it is not a 64-bit ELF file",
                   argument_of(r, "library") ? "program or library" : "program");
    user_explain_refusal(s->catalogue, s->error);
    if (function && function->kind == NODE_STRING)
        user_explain_function(&modules, function->text, s->error);
}
