#include "probe/user_late.h"

#include "probe/pattern.h"
#include "probe/perl/interpreter.h"
#include "probe/perl/provider.h"
#include "probe/user_state.h"
#include "sym/mark.h"
#include "sym/process.h"

enum {
    SPARES_FOR_A_NAME = 64,
    SPARES_FOR_A_WILDCARD = 2048,
};

struct await {
    struct user_wish wish;
    VEC(struct probe *) spares[2]; /* for entries and the like, and for returns */
    size_t taken[2];
    struct dict seen; /* modules */
};

static bool is_new(struct catalogue *catalogue, struct await *await,
                   const struct user_module *module)
{
    uint64_t key[] = {(uintptr_t)module->file, module->pid};
    void **seen = dict_place(catalogue->arena, &await->seen, key, sizeof(key));
    bool is_new = !*seen;
    *seen = await;
    return is_new;
}

static void add_spares(struct catalogue *catalogue, struct await *await, const char *key,
                       bool are_returns)
{
    struct probe_pattern pattern = await->wish.pattern;
    size_t count = await->wish.is_narrow ? SPARES_FOR_A_NAME : SPARES_FOR_A_WILDCARD;
    for (size_t i = 0; i < count; i++) {
        struct probe *spare =
            user_probe(catalogue, (struct probe){
                                      .provider = pattern.provider,
                                      .symbol = arena_printf(catalogue->arena, "%s %zu", key, i),
                                      .name = are_returns ? "return" : pattern.name,
                                      .hook = are_returns ? HOOK_URETPROBE : HOOK_UPROBE,
                                  });
        spare->sites->may_grow = true;
        spare->sites->declaration = await->wish.declaration;
        vec_push(catalogue->arena, &await->spares[are_returns], spare);
    }
}

static void watch_linker(struct catalogue *catalogue, const struct user_module *linker)
{
    struct user_state *state = user_state(catalogue);
    if (!state->linker)
        state->linker = user_probe(catalogue, (struct probe){.provider = "sonde",
                                                             .module = linker->file->name,
                                                             .name = "library-loaded",
                                                             .hook = HOOK_UPROBE,
                                                             .named = true});
    user_add_site(catalogue, state->linker,
                  (struct user_site){linker->file, linker_notifier(linker->file)->address,
                                     .pid = linker->pid});
}

void user_add_wish(struct catalogue *catalogue, struct user_wish wish, const module_list *present,
                   probe_list *found)
{
    struct user_state *state = user_state(catalogue);
    const struct user_module *linker = wish.pid ? user_linker_among(present) : NULL;
    if (wish.pid && !(linker && linker_notifier(linker->file)))
        return;
    for (size_t i = 0; wish.pid && pattern_is_literal(wish.pattern.module) && i < present->count;
         i++)
        if (user_module_matches(&present->items[i], wish.pattern.module))
            return;
    const char *key =
        arena_printf(catalogue->arena, "%d %s:%s:%s:%s", wish.pid, wish.pattern.provider,
                     wish.pattern.module, wish.pattern.function, wish.pattern.name);
    struct await *await = dict_get(&state->await_of, key);
    if (!await) {
        await = arena_copy(catalogue->arena, &(struct await){.wish = wish}, sizeof(*await));
        dict_set(catalogue->arena, &state->await_of, key, await);
        vec_push(catalogue->arena, &state->awaits, await);
        vec_each(module, present)
            is_new(catalogue, await, module);
        state->picks_processes |= wish.picks_processes;
        if (wish.wants_entries)
            add_spares(catalogue, await, key, false);
        if (wish.wants_returns)
            add_spares(catalogue, await, key, true);
    }
    if (linker)
        watch_linker(catalogue, linker);
    for (size_t kind = 0; kind < COUNT_OF(await->spares); kind++)
        vec_each(spare, &await->spares[kind])
            vec_push(catalogue->arena, found, *spare);
}

const struct probe *user_linker_probe(struct catalogue *catalogue)
{
    return user_state(catalogue)->linker;
}

bool user_is_held_for_probes(struct catalogue *catalogue, pid_t pid)
{
    const struct probe *linker = user_linker_probe(catalogue);
    for (size_t i = 0; linker && i < linker->sites->list.count; i++)
        if (linker->sites->list.items[i].pid == pid)
            return true;
    return false;
}

bool user_awaits_any_process(struct catalogue *catalogue)
{
    vec_each(await, &user_state(catalogue)->awaits)
        if (!(*await)->wish.pid)
            return true;
    return false;
}

/* Gives a spare the name of a probe that the programs do not know, and its sites in the file. */
static void stand_in(struct catalogue *catalogue, struct await *await, const struct probe *probe,
                     const struct elf_file *file, struct arrivals *arrivals)
{
    bool is_return = probe->hook == HOOK_URETPROBE;
    if (await->taken[is_return] == await->spares[is_return].count) {
        arrivals->unplaced++;
        return;
    }
    struct probe *spare = await->spares[is_return].items[await->taken[is_return]++];
    *spare = (struct probe){spare->id,   probe->provider, probe->module,        probe->function,
                            probe->name, probe->hook,     .sites = spare->sites};
    spare->sites->mark = probe->sites->mark;
    vec_each(site, &probe->sites->list)
        if (site->file == file)
            user_add_site(catalogue, spare, *site);
    vec_push(catalogue->arena, &arrivals->probes, spare);
}

static bool is_awaited_by_pid(struct catalogue *catalogue, const struct user_wish *wish, pid_t pid)
{
    vec_each(await, &user_state(catalogue)->awaits)
        if ((*await)->wish.pid == pid && (*await)->wish.pattern.provider == wish->pattern.provider)
            return true;
    return false;
}

static bool is_for(struct catalogue *catalogue, const struct user_wish *wish, pid_t pid)
{
    return wish->picks_processes ? pid && !is_awaited_by_pid(catalogue, wish, pid)
                                 : wish->pid == pid;
}

static void offer(struct catalogue *catalogue, const struct user_module *module,
                  struct arrivals *arrivals)
{
    if (!module->pid)
        perl_note_latecomer(catalogue, module->file);
    vec_each(each, &user_state(catalogue)->awaits) {
        struct await *await = *each;
        probe_list found = {0};
        if (!is_for(catalogue, &await->wish, module->pid) || !is_new(catalogue, await, module))
            continue;
        await->wish.match(catalogue, await->wish.pattern, module, &found);
        vec_each(probe, &found)
            stand_in(catalogue, await, *probe, module->file, arrivals);
    }
}

void user_look_again(struct catalogue *catalogue, bool everywhere, struct arrivals *arrivals)
{
    struct user_state *state = user_state(catalogue);
    module_list *modules = &state->scratch;
    for (size_t i = 0; state->linker && i < state->linker->sites->list.count; i++) {
        modules->count = 0;
        user_modules_of(catalogue, state->linker->sites->list.items[i].pid, false, modules,
                        &(struct error){0});
        vec_each(module, modules)
            offer(catalogue, module, arrivals);
    }
    if (!everywhere)
        return;
    modules->count = 0;
    state->knows_running = false;
    user_modules_running(catalogue, modules);
    vec_each(module, modules)
        offer(catalogue, module, arrivals);
    for (size_t i = 0; state->picks_processes && i < state->everywhere.count; i++)
        offer(catalogue, &state->everywhere.items[i], arrivals);
}

bool user_look_at(struct catalogue *catalogue, pid_t pid, const struct mapping *mapping,
                  struct arrivals *arrivals)
{
    /* Most files have no marks, and they must not all stay open. */
    struct elf_cache passing = {0};
    mark_list marks = {0};
    struct elf_file *file = elf_cache_mapped(&passing, pid, mapping);
    bool was_reached = file;
    if (file && file->header.e_ident[EI_CLASS] == ELFCLASS64)
        marks_read(&passing.arena, file, &marks);
    bool matters = marks.count || (file && perl_is_in(file));
    file = matters ? elf_cache_mapped(&user_state(catalogue)->files, pid, mapping) : NULL;
    elf_cache_free(&passing);
    if (file)
        offer(catalogue, &(struct user_module){.file = file}, arrivals);
    if (!file || !user_state(catalogue)->picks_processes)
        return was_reached;
    module_list *modules = &user_state(catalogue)->scratch;
    modules->count = 0;
    user_modules_of(catalogue, pid, false, modules, &(struct error){0});
    vec_each(module, modules)
        if (module->file == file)
            offer(catalogue, module, arrivals);
    return false;
}
