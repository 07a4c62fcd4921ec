/*
 * PROVIDERPID:MODULE:FUNCTION:NAME is a probe in one process, and PROVIDER* one in every process
 * that has the file. With a wildcard in the pid, each process that matches has its own probe.
 * The kernel raises a probe's semaphore, and lowers it when sonde is gone.
 */
#include "probe/usdt.h"

#include <ctype.h>
#include <unistd.h>

#include "probe/pattern.h"
#include "probe/user_state.h"
#include "sym/mark.h"
#include "sym/process.h"
#include "sym/task.h"

static const struct {
    const char *provider, *name, *advice;
} ADVICE[] = {
    {"php*", "*", "PHP fires its probes only with USE_ZEND_DTRACE=1 in its environment"},
    {"ruby*", "*method-[er]*",
     "Ruby fires its method probes only while a TracePoint is enabled, as by "
     "TracePoint.new(:call, :return) {}.enable"},
    {"python*", "function-*",
     "Python 3.11 to 3.14 lost their function probes, and others need --with-dtrace"},
};

const char *usdt_caveat(const struct probe *probe)
{
    if (pattern_matches("*python3.11*", probe->module) &&
        pattern_matches("function-*", probe->name))
        return "Python 3.11 fires its function probes for only a few of its calls";
    return NULL;
}

const char *usdt_advice(const char *provider, const char *name)
{
    for (size_t i = 0; i < COUNT_OF(ADVICE); i++)
        if (pattern_matches(ADVICE[i].provider, provider) && pattern_matches(ADVICE[i].name, name))
            return ADVICE[i].advice;
    return NULL;
}

static const char *with_dashes(struct arena *arena, const char *name)
{
    char *dashed = arena_strdup(arena, name);
    for (char *pair = dashed; (pair = strstr(pair, "__"));) {
        *pair++ = '-';
        memmove(pair, pair + 1, strlen(pair));
    }
    return dashed;
}

static bool is_in_register(struct location value)
{
    return value.form == LOCATION_VALUE && value.base != NO_REGISTER && !value.offset;
}

static void add_mark(struct catalogue *catalogue, struct probe *probe,
                     const struct user_module *module, const struct mark *mark)
{
    struct location values[MARK_MAX_ARGUMENTS];
    struct error unreadable = {0};
    uint32_t count = mark_locate(module->file, mark, values, &unreadable);
    if (mark->is_question && !(count == 1 && is_in_register(values[0])))
        return;
    user_add_site(
        catalogue, probe,
        (struct user_site){
            .file = module->file,
            .address = mark->address,
            .pid = module->pid,
            .kind = mark->is_question ? SITE_QUESTION : SITE_EXACT,
            .semaphore = mark->semaphore,
            .stray_semaphore = mark->stray_semaphore && module->is_mapped
                                   ? module->bias + mark->stray_semaphore
                                   : 0,
            .values = arena_copy(catalogue->arena, values, count * sizeof(values[0])),
            .value_count = mark->is_question ? 0 : count,
            .flaw = unreadable.set ? arena_strdup(catalogue->arena, unreadable.message) : NULL,
        });
}

void usdt_match_module(struct catalogue *catalogue, struct probe_pattern pattern,
                       const struct user_module *module, probe_list *found)
{
    struct arena *arena = catalogue->arena;
    mark_list marks = {0};
    if (user_module_matches(module, pattern.module))
        marks_read(arena, module->file, &marks);
    const char *wanted = marks.count ? with_dashes(arena, pattern.name) : NULL;
    vec_each(mark, &marks) {
        const char *provider = mark->provider;
        struct probe model = {
            .provider = module->pid ? arena_printf(arena, "%s%d", provider, module->pid) : provider,
            .module = module->file->name,
            .name = with_dashes(arena, mark->name),
            .hook = HOOK_UPROBE,
            .named = true,
        };
        if (!pattern_matches(with_dashes(arena, pattern.provider),
                             with_dashes(arena, model.provider)) ||
            !(pattern_matches(wanted, model.name) || pattern_matches(pattern.name, mark->name)))
            continue;
        const struct elf_symbol *function = elf_file_symbol_at(module->file, mark->address);
        model.function = function ? elf_demangle(arena, function->name, false) : "";
        if (!pattern_matches(pattern.function, model.function))
            continue;
        struct probe *probe = user_probe(catalogue, model);
        probe->sites->mark = mark;
        probe->sites->declaration = mark->declaration;
        add_mark(catalogue, probe, module, mark);
        user_found(catalogue, found, probe);
    }
}

static bool is_for_any_process(const char *provider)
{
    return provider[strlen(provider) - 1] == '*';
}

/* As in shop*0 and shop12??. The digits of the first kind may also be a whole pid. */
static bool has_wildcard_in_pid(const char *provider)
{
    const char *end = strchr(provider, '\0');
    while (end > provider && isdigit((unsigned char)end[-1]))
        end--;
    return !is_for_any_process(provider) && end > provider && strchr("*?]", end[-1]) &&
           isalpha((unsigned char)provider[strspn(provider, "*_")]);
}

/* A bare "*" is left to the kernel's providers, or BEGIN would search every process. */
static bool claims(const char *provider)
{
    return isdigit((unsigned char)provider[strlen(provider) - 1]) ||
           has_wildcard_in_pid(provider) ||
           (is_for_any_process(provider) && provider[strspn(provider, "*")]);
}

/* The provider's own name may end in digits too, so each way to read a pid off it is tried. */
static int find_modules(struct catalogue *catalogue, const char *provider, module_list *modules,
                        struct error *error)
{
    if (is_for_any_process(provider))
        (catalogue->lists_each_process ? user_modules_of_all : user_modules_running)(catalogue,
                                                                                     modules);
    for (const char *rest = provider + 1; *rest; rest++) {
        pid_t pid = user_parse_pid(rest);
        bool is_meant = !isdigit((unsigned char)rest[-1]) && !has_wildcard_in_pid(provider);
        /* Solaris's nfsv3 is no provider of process 3. */
        if (pid && getpgid(pid) >= 0 && !task_stat(pid, pid).in_kernel &&
            user_modules_of(catalogue, pid, true, modules, is_meant ? error : &(struct error){0}) <
                0 &&
            is_meant)
            return -1;
        if (pid && modules->count)
            break;
    }
    return 0;
}

/* shop*$target is meant for that process alone: one that has the provider, or that sonde holds. */
static bool picks_processes(struct catalogue *catalogue, const char *provider,
                            const module_list *of_whole_pid)
{
    probe_list found = {0};
    if (!has_wildcard_in_pid(provider))
        return false;
    vec_each(module, of_whole_pid)
        usdt_match_module(catalogue, (struct probe_pattern){provider, "*", "*", "*"}, module,
                          &found);
    return !found.count && !(of_whole_pid->count && process_is_held(of_whole_pid->items[0].pid));
}

static int match(struct catalogue *catalogue, struct probe_pattern pattern, probe_list *found,
                 struct error *error)
{
    module_list modules = {0};
    if (find_modules(catalogue, pattern.provider, &modules, error) < 0)
        return -1;
    if (picks_processes(catalogue, pattern.provider, &modules))
        user_modules_of_all(catalogue, &modules);
    vec_each(module, &modules)
        usdt_match_module(catalogue, pattern, module, found);
    return 0;
}

/* Those that run have been matched, but for any that has started just now. */
static void await_each_process(struct catalogue *catalogue, struct probe_pattern pattern,
                               probe_list *found)
{
    struct user_wish wish = {pattern, .match = usdt_match_module, .wants_entries = true,
                             .picks_processes = true};
    module_list matched = {0};
    vec_each(probe, found)
        if ((*probe)->sites && pattern_matches(pattern.provider, (*probe)->provider) &&
            pattern_matches(pattern.name, (*probe)->name))
            vec_each(site, &(*probe)->sites->list)
                vec_push(catalogue->arena, &matched,
                         (struct user_module){site->file, .pid = site->pid});
    user_add_wish(catalogue, wish, &matched, found);
}

static int await(struct catalogue *catalogue, struct probe_pattern pattern, bool is_patient,
                 probe_list *found, struct error *error)
{
    module_list modules = {0};
    bool is_for_any = is_for_any_process(pattern.provider);
    if (find_modules(catalogue, pattern.provider, &modules, error) < 0)
        return -1;
    if (catalogue->lists_each_process)
        return 0;
    if (picks_processes(catalogue, pattern.provider, &modules))
        await_each_process(catalogue, pattern, found);
    if (is_for_any ? !is_patient : !modules.count)
        return 0;
    size_t running = modules.count;
    if (is_for_any)
        user_modules_installed(catalogue, pattern.provider, &modules);
    for (size_t i = running; i < modules.count; i++)
        usdt_match_module(catalogue, pattern, &modules.items[i], found);
    struct user_wish wish = {pattern, is_for_any ? 0 : modules.items[0].pid, usdt_match_module,
                             .wants_entries = true,
                             .is_narrow = !is_for_any && pattern_is_literal(pattern.name)};
    vec_each(probe, found)
        if ((*probe)->sites && (*probe)->sites->declaration &&
            strcmp((*probe)->name, with_dashes(catalogue->arena, pattern.name)) == 0 &&
            pattern_matches(pattern.provider, (*probe)->provider))
            wish.declaration = (*probe)->sites->declaration;
    user_add_wish(catalogue, wish, &modules, found);
    return 0;
}

static void explain(struct catalogue *catalogue, struct probe_pattern pattern, struct error *error)
{
    module_list modules = {0};
    probe_list others = {0};
    struct near_names near = {.wanted = pattern.name};
    find_modules(catalogue, pattern.provider, &modules, &(struct error){0});
    vec_each(module, &modules)
        usdt_match_module(catalogue, (struct probe_pattern){pattern.provider, "*", "*", "*"},
                          module, &others);
    vec_each(probe, &others)
        near_names_offer(&near, (*probe)->name);
    near_names_hint(&near, error);
    if (usdt_advice(pattern.provider, pattern.name) && others.count)
        error_hint(error, "%s", usdt_advice(pattern.provider, pattern.name));
    if (others.count)
        error_hint(error, "'sonde list %s:::' shows the probes that there are", pattern.provider);
    else if (is_for_any_process(pattern.provider))
        error_hint(error, "no process that runs now has such a provider; -Z waits for one");
    else if (modules.count)
        error_hint(error, "the process has no such provider; if it will load one, add -Z");
}

const struct provider usdt_provider = {
    .name = "the USDT providers of programs (NAMEPID, NAME*)",
    .is_of_machine = true,
    .claims = claims,
    .match = match,
    .await = await,
    .explain = explain,
};
