#include "probe/recorded.h"

#include <inttypes.h>

#include "probe/pattern.h"
#include "probe/provider.h"
#include "probe/user.h"

struct recorded_state {
    bool is_used;
    struct recorded_machine machine;
    VEC(struct probe_entry *) probes;
    struct dict told; /* by question */
    note_list notes;
};

static void describe(struct catalogue *catalogue, const struct probe_entry *entry,
                     struct probe_signature *signature)
{
    VEC(struct probe_arg) args = {0};
    for (const struct spelled_arg *each = entry->detail; each && each->name; each++) {
        struct probe_arg arg = {
            each->name,
            type_library_parse(catalogue->types, each->type, strlen(each->type)),
            {entry->probe.sites ? AT_SITE : AT_WORD, args.count}};
        if (each->is_result)
            signature->result = arg;
        else
            vec_push(catalogue->arena, &args, arg);
    }
    signature->args = args.items;
    signature->arg_count = args.count;
}

static const struct provider recorded_provider = {
    .name = "recorded", .is_of_machine = true, .describe = describe};

void catalogue_keep_notes(struct catalogue *catalogue)
{
    if (!catalogue->recorded)
        catalogue->recorded = arena_new(catalogue->arena, struct recorded_state);
}

void catalogue_use_recorded(struct catalogue *catalogue, struct recorded_machine machine)
{
    catalogue_keep_notes(catalogue);
    catalogue->recorded->is_used = true;
    catalogue->recorded->machine = machine;
    catalogue->symbols.path = machine.kallsyms ? machine.kallsyms : "/dev/null";
    if (machine.types_folder)
        type_library_use_folder(catalogue->types, machine.types_folder);
}

bool catalogue_is_recorded(const struct catalogue *catalogue)
{
    return catalogue->recorded && catalogue->recorded->is_used;
}

struct probe *catalogue_add_recorded(struct catalogue *catalogue, struct probe model,
                                     const struct spelled_arg *args)
{
    uint32_t count = catalogue_count(catalogue);
    model.is_recorded = true;
    struct probe_entry *entry = catalogue_intern(catalogue, &recorded_provider, model);
    if (entry->probe.id > count) {
        entry->detail = args;
        vec_push(catalogue->arena, &catalogue->recorded->probes, entry);
    }
    return &entry->probe;
}

void catalogue_give_signature(struct catalogue *catalogue, const struct probe *probe,
                              struct probe_signature signature)
{
    catalogue->entries.items[probe->id - 1]->signature =
        arena_copy(catalogue->arena, &signature, sizeof(signature));
}

struct user_sites *recorded_sites(struct arena *arena, const char *path)
{
    struct user_sites *sites = arena_new(arena, struct user_sites);
    struct elf_file *file = arena_new(arena, struct elf_file);
    *file = (struct elf_file){path, basename(path), "", .fd = -1};
    vec_push(arena, &sites->list, (struct user_site){.file = file});
    return sites;
}

void catalogue_mark_recorded(struct catalogue *catalogue, uint32_t id, bool is_recorded)
{
    catalogue->entries.items[id - 1]->probe.is_recorded = is_recorded;
}

void catalogue_add_subsystem(struct catalogue *catalogue, const char *tracepoint,
                             const char *subsystem)
{
    dict_set(catalogue->arena, &catalogue->subsystems, tracepoint, (void *)subsystem);
}

void catalogue_tell(struct catalogue *catalogue, struct note note)
{
    note_list **answers = (note_list **)dict_place(catalogue->arena, &catalogue->recorded->told,
                                                   note.question, strlen(note.question));
    *answers = *answers ? *answers : arena_new(catalogue->arena, note_list);
    vec_push(catalogue->arena, *answers, note);
}

bool catalogue_is_of_machine(const struct catalogue *catalogue, const struct probe *probe)
{
    return catalogue->entries.items[probe->id - 1]->provider->is_of_machine;
}

const char *catalogue_module_of(const struct catalogue *catalogue, const struct btf *btf)
{
    return type_library_module_of(catalogue->types, btf);
}

const struct btf *catalogue_module_btf(struct catalogue *catalogue, const char *module,
                                       struct error *error)
{
    return type_library_open(catalogue->types, module, error);
}

void catalogue_note(struct catalogue *catalogue, struct note note)
{
    if (catalogue->recorded)
        vec_push(catalogue->arena, &catalogue->recorded->notes, note);
}

const note_list *catalogue_notes(const struct catalogue *catalogue)
{
    return &catalogue->recorded->notes;
}

const note_list *catalogue_recall(const struct catalogue *catalogue, const char *question)
{
    return catalogue->recorded ? dict_find(&catalogue->recorded->told, question, strlen(question))
                               : NULL;
}

const char *catalogue_fact(struct catalogue *catalogue, const char *question, const char *here)
{
    const note_list *told = catalogue_recall(catalogue, question);
    if (told && told->items[0].text)
        return told->items[0].text;
    catalogue_note(catalogue, (struct note){question, .text = here});
    return here;
}

int64_t catalogue_number(struct catalogue *catalogue, const char *question, int64_t here)
{
    return strtoll(
        catalogue_fact(catalogue, question, arena_printf(catalogue->arena, "%" PRId64, here)), NULL,
        10);
}

static const char *question_of(struct catalogue *catalogue, const char *prefix,
                               struct probe_pattern pattern)
{
    return arena_printf(catalogue->arena, "%s%s:%s:%s:%s", prefix, pattern.provider, pattern.module,
                        pattern.function, pattern.name);
}

void recorded_note_match(struct catalogue *catalogue, const char *prefix,
                         struct probe_pattern pattern, const probe_list *found, size_t first)
{
    if (!catalogue->recorded)
        return;
    const char *question = question_of(catalogue, prefix, pattern);
    catalogue_note(catalogue, (struct note){.question = question});
    for (size_t i = first; i < found->count; i++)
        catalogue_note(catalogue, (struct note){question, .probe = found->items[i]});
}

/* A module that the trace does not name may be any. */
static bool module_matches(const struct probe *probe, const char *pattern)
{
    if (strcmp(probe->module, UNKNOWN_MODULE) == 0)
        return true;
    if (!probe->sites)
        return pattern_matches(pattern, probe->module);
    return user_module_matches(&(struct user_module){.file = probe->sites->list.items[0].file},
                               pattern);
}

/* A probe for any process stands for one of each: pid for pid123. */
static const struct probe *probe_for(struct catalogue *catalogue, const struct probe_entry *entry,
                                     const char *provider)
{
    struct probe model = entry->probe;
    size_t length = strlen(model.provider);
    if (pattern_matches(provider, model.provider))
        return &entry->probe;
    if (!model.sites || strncmp(provider, model.provider, length) != 0 || !provider[length] ||
        provider[length + strspn(provider + length, "0123456789")] ||
        strchr("0123456789", model.provider[length - 1]))
        return NULL;
    model.provider = arena_strdup(catalogue->arena, provider);
    struct probe_entry *own = catalogue_intern(catalogue, &recorded_provider, model);
    own->signature = entry->signature;
    own->detail = entry->detail;
    return &own->probe;
}

static bool has_tracepoint(const probe_list *found, size_t first, const char *name)
{
    for (size_t i = first; i < found->count; i++)
        if (found->items[i]->hook == HOOK_TRACEPOINT && strcmp(found->items[i]->name, name) == 0)
            return true;
    return false;
}

bool recorded_recall_match(struct catalogue *catalogue, const char *prefix,
                           struct probe_pattern pattern, probe_list *found)
{
    const note_list *told = catalogue_recall(catalogue, question_of(catalogue, prefix, pattern));
    for (size_t i = 0; told && i < told->count; i++)
        if (told->items[i].probe)
            vec_push(catalogue->arena, found, told->items[i].probe);
    return told;
}

void recorded_match(struct catalogue *catalogue, struct probe_pattern pattern, probe_list *found,
                    size_t first)
{
    if (recorded_recall_match(catalogue, "", pattern, found))
        return;
    vec_each(entry, &catalogue->recorded->probes) {
        const struct probe *probe = &(*entry)->probe;
        if (!pattern_matches(pattern.name, probe->name) ||
            !pattern_matches(pattern.function, probe->function) ||
            !module_matches(probe, pattern.module) ||
            (probe->hook == HOOK_TRACEPOINT && has_tracepoint(found, first, probe->name)))
            continue;
        if ((probe = probe_for(catalogue, *entry, pattern.provider)))
            vec_push(catalogue->arena, found, probe);
    }
}

int recorded_advise(const struct catalogue *catalogue, struct error *error)
{
    return catalogue_is_recorded(catalogue)
               ? error_hint(error, "%s", catalogue->recorded->machine.advice)
               : -1;
}
