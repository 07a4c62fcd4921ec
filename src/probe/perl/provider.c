/*
 * perlPID:MODULE::sub-entry and sub-return, and perl* for any process. Each file with an
 * interpreter gets uprobes on some op functions, and lib/prologues/perl.stp derives the two probes
 * from those.
 */
#include "probe/perl/provider.h"

#include <stdio.h>

#include "probe/pattern.h"
#include "probe/perl/interpreter.h"
#include "probe/user_state.h"
#include "sym/mark.h"

static const struct {
    const char *name;
    struct mark mark; /* its name is also the prologue's for the probe */
} EVENTS[] = {
    {"sub-entry", {.provider = "perl", .name = "sub__entry"}},
    {"sub-return", {.provider = "perl", .name = "sub__return"}},
};

struct derived_perl {
    const struct probe *events[COUNT_OF(EVENTS)];
    struct error refusal;
    bool has_warned;
};

static bool is_stock_perl(struct catalogue *catalogue, struct elf_file *file)
{
    mark_list marks = {0};
    if (!perl_is_in(file))
        return false;
    marks_read(catalogue->arena, file, &marks);
    vec_each(mark, &marks)
        if (strcmp(mark->provider, "perl") == 0)
            return false;
    return true;
}

static const char *provider_name(struct arena *arena, pid_t pid)
{
    return pid ? arena_printf(arena, "perl%d", pid) : "perl";
}

/* Files of one name may differ in layout, so `symbol` keeps their probes apart. */
static struct probe model_of(struct arena *arena, const struct user_module *module,
                             const char *name, enum probe_hook hook)
{
    return (struct probe){.provider = provider_name(arena, module->pid),
                          .module = module->file->name,
                          .name = name,
                          .hook = hook,
                          .symbol = arena_printf(arena, "%d", module->file->fd),
                          .named = true};
}

static uint32_t add_trap(struct catalogue *catalogue, const struct user_module *module,
                         const struct perl_trap *trap)
{
    struct probe *probe =
        user_probe(catalogue, model_of(catalogue->arena, module, trap->name, HOOK_UPROBE));
    struct user_site site = user_entry_site(module->file, trap->address, module->pid);
    site.kind = SITE_EARLY;
    user_add_site(catalogue, probe, site);
    return probe->id;
}

/* It passes for a USDT probe. Its one site is never attached, and only says which file it is of. */
static const struct probe *add_event(struct catalogue *catalogue, const struct user_module *module,
                                     size_t event, const struct prologue *prologue)
{
    struct arena *arena = catalogue->arena;
    struct probe model = model_of(arena, module, EVENTS[event].name, HOOK_DERIVED);
    model.prologue = prologue;
    model.sites = arena_new(arena, struct user_sites);
    model.sites->mark = &EVENTS[event].mark;
    vec_push(arena, &model.sites->list, (struct user_site){.file = module->file});
    return &catalogue_intern(catalogue, &perl_provider, model)->probe;
}

static void derive(struct catalogue *catalogue, const struct user_module *module,
                   struct derived_perl *derived)
{
    struct arena *arena = catalogue->arena;
    struct perl_interpreter perl;
    if (perl_inspect(arena, module->file, &perl, &derived->refusal) < 0)
        return;
    struct prologue *prologue = arena_new(arena, struct prologue);
    *prologue = (struct prologue){"lib/prologues/perl.stp", .constants = perl.layout};
    for (size_t i = 0; i < COUNT_OF(EVENTS); i++) {
        derived->events[i] = add_event(catalogue, module, i, prologue);
        vec_push(arena, &prologue->constants,
                 (struct prologue_constant){EVENTS[i].mark.name, derived->events[i]->id});
    }
    vec_each(trap, &perl.traps)
        vec_push(arena, &prologue->constants,
                 (struct prologue_constant){trap->name, add_trap(catalogue, module, trap)});
}

static void **known_perl(struct catalogue *catalogue, const struct elf_file *file, pid_t pid)
{
    uintptr_t key[] = {(uintptr_t)file, pid};
    return dict_place(catalogue->arena, &user_state(catalogue)->perls, key, sizeof(key));
}

static struct derived_perl *derived_from(struct catalogue *catalogue,
                                         const struct user_module *module)
{
    void **known = known_perl(catalogue, module->file, module->pid);
    if (!*known) {
        *known = arena_new(catalogue->arena, struct derived_perl);
        derive(catalogue, module, *known);
    }
    return *known;
}

static bool names_event(const char *pattern, size_t event)
{
    return pattern_matches(pattern, EVENTS[event].name) ||
           pattern_matches(pattern, EVENTS[event].mark.name);
}

int perl_match_module(struct catalogue *catalogue, struct probe_pattern pattern,
                      const struct user_module *module, probe_list *found, struct error *error)
{
    if (!pattern_matches(pattern.provider, provider_name(catalogue->arena, module->pid)) ||
        !user_module_matches(module, pattern.module) || !pattern_matches(pattern.function, ""))
        return 0;
    for (size_t i = 0; i < COUNT_OF(EVENTS); i++) {
        if (!names_event(pattern.name, i) || !is_stock_perl(catalogue, module->file))
            continue;
        const struct derived_perl *derived = derived_from(catalogue, module);
        if (derived->refusal.set) {
            *error = derived->refusal;
            return -1;
        }
        vec_push(catalogue->arena, found, derived->events[i]);
    }
    return 0;
}

static void warn_once(struct derived_perl *derived)
{
    if (!derived->has_warned)
        print_notice("%s", derived->refusal.message);
    derived->has_warned = true;
}

/* One odd perl on the machine should not keep a wildcard from the others. */
static void match_or_warn(struct catalogue *catalogue, struct probe_pattern pattern,
                          const struct user_module *module, probe_list *found)
{
    if (perl_match_module(catalogue, pattern, module, found, &(struct error){0}) < 0)
        warn_once(derived_from(catalogue, module));
}

void perl_note_latecomer(struct catalogue *catalogue, struct elf_file *file)
{
    if (!user_state(catalogue)->awaits_perl || !is_stock_perl(catalogue, file))
        return;
    void **known = known_perl(catalogue, file, 0);
    if (*known)
        return;
    struct derived_perl *missed = *known = arena_new(catalogue->arena, struct derived_perl);
    error_set(&missed->refusal,
              "the subs of %s are not traced, as it was neither running nor in PATH", file->path);
    warn_once(missed);
}

static pid_t pid_in(const char *provider)
{
    return user_parse_pid(provider + strlen("perl"));
}

static bool claims(const char *provider)
{
    return strncmp(provider, "perl", strlen("perl")) == 0 &&
           (pid_in(provider) || strcmp(provider, "perl*") == 0);
}

static int find_modules(struct catalogue *catalogue, pid_t pid, module_list *modules,
                        struct error *error)
{
    if (pid)
        return user_modules_of(catalogue, pid, true, modules, error);
    user_modules_running(catalogue, modules);
    return 0;
}

static int match(struct catalogue *catalogue, struct probe_pattern pattern, probe_list *found,
                 struct error *error)
{
    pid_t pid = pid_in(pattern.provider);
    module_list modules = {0};
    if (usdt_provider.match(catalogue, pattern, found, error) < 0 ||
        find_modules(catalogue, pid, &modules, error) < 0)
        return -1;
    vec_each(module, &modules) {
        if (!pid)
            match_or_warn(catalogue, pattern, module, found);
        else if (perl_match_module(catalogue, pattern, module, found, error) < 0)
            return -1;
    }
    return 0;
}

static void add_perls_in_path(struct catalogue *catalogue, module_list *modules)
{
    const char *path = getenv("PATH");
    char *folders = arena_strdup(catalogue->arena, path ? path : "");
    for (const char *folder; (folder = strsep(&folders, ":"));) {
        struct elf_file *file = user_open(
            catalogue, arena_printf(catalogue->arena, "%s/perl", folder), &(struct error){0});
        vec_each(module, modules)
            file = module->file == file ? NULL : file;
        if (file)
            vec_push(catalogue->arena, modules, (struct user_module){.file = file});
    }
}

/* Programs cannot change once they run, so the perls that may start are probed beforehand. */
static int await(struct catalogue *catalogue, struct probe_pattern pattern, bool is_patient,
                 probe_list *found, struct error *error)
{
    pid_t pid = pid_in(pattern.provider);
    module_list modules = {0};
    if (find_modules(catalogue, pid, &modules, error) < 0)
        return -1;
    vec_each(module, &modules)
        if (pid && perl_is_in(module->file))
            return 0;
    size_t present = modules.count;
    if (is_patient) {
        user_modules_installed(catalogue, "perl", &modules);
        add_perls_in_path(catalogue, &modules);
        user_state(catalogue)->awaits_perl |= !pid;
    }
    for (size_t i = present; i < modules.count; i++) {
        modules.items[i].pid = pid;
        match_or_warn(catalogue, pattern, &modules.items[i], found);
    }
    return usdt_provider.await(catalogue, pattern, is_patient, found, error);
}

static void describe(struct catalogue *catalogue, const struct probe_entry *entry,
                     struct probe_signature *signature)
{
    static const struct probe_arg ARGS[] = {{.location = {AT_SITE, 0}},
                                            {.location = {AT_SITE, 1}},
                                            {.location = {AT_SITE, 2}},
                                            {.location = {AT_SITE, 3}}};
    (void)catalogue, (void)entry;
    *signature = (struct probe_signature){ARGS, .arg_count = COUNT_OF(ARGS)};
}

static void explain(struct catalogue *catalogue, struct probe_pattern pattern, struct error *error)
{
    if (!names_event(pattern.name, 0) && !names_event(pattern.name, 1))
        error_hint(error, "a perl built without -Dusedtrace has only sub-entry and sub-return");
    usdt_provider.explain(catalogue, pattern, error);
}

const struct provider perl_provider = {
    .name = "perlPID, perl*",
    .is_of_machine = true,
    .claims = claims,
    .match = match,
    .await = await,
    .describe = describe,
    .explain = explain,
};
