#include "probe/catalogue.h"

#include <bpf/btf.h>

#include "probe/kernel_type.h"
#include "probe/pattern.h"
#include "probe/recorded.h"
#include "probe/symbol.h"
#include "probe/user_state.h"

static const struct provider *const providers[] = {
    &dtrace_provider,     &profile_provider,     &counter_provider,  &syscall_provider,
    &tracepoint_provider, &trace_event_provider, &function_provider, &raw_function_provider,
    &stable_providers,    &pid_provider,         &perl_provider,     &usdt_provider,
};

struct catalogue *catalogue_new(struct arena *arena)
{
    struct catalogue *catalogue = arena_new(arena, struct catalogue);
    catalogue->arena = arena;
    catalogue->types = type_library_new(arena);
    /* Their ids are fixed, so they come first. */
    catalogue_match(catalogue, (struct probe_pattern){.provider = dtrace_provider.name},
                    &(probe_list){0}, &(struct error){0});
    return catalogue;
}

void catalogue_free(struct catalogue *catalogue)
{
    if (!catalogue)
        return;
    user_state_free(catalogue->user);
    type_library_free(catalogue->types);
    kallsyms_free(&catalogue->symbols);
}

static const char *or_else(const char *part, const char *otherwise)
{
    return part && part[0] ? part : otherwise;
}

struct probe_entry *catalogue_intern(struct catalogue *catalogue, const struct provider *provider,
                                     struct probe model)
{
    model.provider = or_else(model.provider, provider->name);
    model.module = or_else(model.module, "");
    model.function = or_else(model.function, "");

    struct strbuf key = {0};
    strbuf_printf(&key, "%s:%s:%s:%s", model.provider, model.module,
                  or_else(model.symbol, model.function), model.name);
    void **place = dict_place(catalogue->arena, &catalogue->by_key, key.data, key.length);
    strbuf_free(&key);
    if (!*place) {
        struct probe_entry *entry = arena_new(catalogue->arena, struct probe_entry);
        *entry = (struct probe_entry){.probe = model, .provider = provider};
        entry->probe.id = catalogue->entries.count + 1;
        vec_push(catalogue->arena, &catalogue->entries, entry);
        *place = entry;
    }
    return *place;
}

static struct probe_pattern fill_blanks(struct probe_pattern pattern)
{
    return (struct probe_pattern){or_else(pattern.provider, "*"), or_else(pattern.module, "*"),
                                  or_else(pattern.function, "*"), or_else(pattern.name, "*")};
}

static bool answers_to(size_t index, const char *name)
{
    if (providers[index]->has)
        return providers[index]->has(name);
    if (!providers[index]->claims)
        return pattern_matches(name, providers[index]->name);
    for (size_t i = 0; i < index; i++)
        /* A pattern such as p*123 may mean pid123, and the USDT providers of that process too. */
        if ((providers[i] != &pid_provider || pattern_is_literal(name)) && answers_to(i, name))
            return false;
    return providers[index]->claims(name);
}

/* The machine of a recording is out of reach. */
static bool can_ask(const struct catalogue *catalogue, size_t index, const char *name)
{
    return answers_to(index, name) &&
           !(providers[index]->is_of_machine && catalogue_is_recorded(catalogue));
}

int catalogue_match(struct catalogue *catalogue, struct probe_pattern pattern, probe_list *found,
                    struct error *error)
{
    size_t first = found->count;
    pattern = fill_blanks(pattern);
    for (size_t i = 0; i < COUNT_OF(providers); i++) {
        size_t before = found->count;
        if (!can_ask(catalogue, i, pattern.provider))
            continue;
        if (providers[i]->match(catalogue, pattern, found, error) < 0)
            return -1;
        if (providers[i]->owns_names && found->count > before && pattern_is_literal(pattern.name))
            break;
    }
    if (catalogue_is_recorded(catalogue))
        recorded_match(catalogue, pattern, found, first);
    recorded_note_match(catalogue, "", pattern, found, first);
    return 0;
}

int catalogue_await(struct catalogue *catalogue, struct probe_pattern pattern, bool is_patient,
                    probe_list *found, struct error *error)
{
    size_t first = found->count, i = 0;
    pattern = fill_blanks(pattern);
    while (i < COUNT_OF(providers) &&
           !(providers[i]->await && can_ask(catalogue, i, pattern.provider)))
        i++;
    if (i < COUNT_OF(providers) &&
        providers[i]->await(catalogue, pattern, is_patient, found, error) < 0)
        return -1;
    if (catalogue_is_recorded(catalogue))
        recorded_recall_match(catalogue, AWAITED, pattern, found);
    recorded_note_match(catalogue, AWAITED, pattern, found, first);
    return 0;
}

static void explain_provider(const char *name, struct error *error)
{
    struct strbuf names = {0};
    for (size_t i = 0; i < COUNT_OF(providers); i++) {
        if (!providers[i]->list && stable_providers.has(providers[i]->name))
            continue;
        strbuf_puts(&names, i ? ", " : "");
        if (providers[i]->list)
            providers[i]->list(&names);
        else
            strbuf_puts(&names, providers[i]->name);
    }
    error_hint(error, "there is no provider %s; the providers are %s", name, strbuf_text(&names));
    strbuf_free(&names);
}

void catalogue_explain(struct catalogue *catalogue, struct probe_pattern pattern,
                       struct error *error)
{
    bool known = false;
    pattern = fill_blanks(pattern);
    for (size_t i = 0; i < COUNT_OF(providers) && !error->hint[0]; i++) {
        if (!can_ask(catalogue, i, pattern.provider))
            continue;
        known = true;
        if (providers[i]->explain)
            providers[i]->explain(catalogue, pattern, error);
    }
    if (catalogue_is_recorded(catalogue))
        recorded_advise(catalogue, error);
    else if (!known)
        explain_provider(pattern.provider, error);
}

void catalogue_list_each_process(struct catalogue *catalogue)
{
    catalogue->lists_each_process = true;
}

const struct probe *catalogue_probe(const struct catalogue *catalogue, uint32_t id)
{
    return id && id <= catalogue->entries.count ? &catalogue->entries.items[id - 1]->probe : NULL;
}

uint32_t catalogue_count(const struct catalogue *catalogue)
{
    return catalogue->entries.count;
}

const struct probe_signature *catalogue_signature(struct catalogue *catalogue,
                                                  const struct probe *probe)
{
    struct probe_entry *entry = catalogue->entries.items[probe->id - 1];
    if (!entry->signature) {
        entry->signature = arena_new(catalogue->arena, struct probe_signature);
        if (entry->provider->describe)
            entry->provider->describe(catalogue, entry, entry->signature);
    }
    return entry->signature;
}

const struct btf *catalogue_btf(struct catalogue *catalogue, struct error *error)
{
    return type_library_open(catalogue->types, "vmlinux", error);
}

struct kernel_type catalogue_type(struct catalogue *catalogue, const char *name, uint32_t kind)
{
    return type_library_search(catalogue->types, name, kind);
}

void catalogue_open_module(struct catalogue *catalogue, const char *module)
{
    if (*module && !strpbrk(module, "/."))
        type_library_open(catalogue->types, module, &(struct error){0});
}

struct kallsyms *catalogue_kallsyms(struct catalogue *catalogue)
{
    return &catalogue->symbols;
}

int catalogue_symbol(struct catalogue *catalogue, const char *name, uint64_t *address,
                     struct kernel_type *type, struct error *error)
{
    const char *question = arena_printf(catalogue->arena, "symbol %s", name);
    const note_list *told = catalogue_recall(catalogue, question);
    if (told) {
        *address = told->items[0].number;
        *type = told->items[0].type;
        return 0;
    }
    if (catalogue_is_recorded(catalogue)) {
        error_set(error, "the trace does not have the kernel's symbol %s", name);
        return recorded_advise(catalogue, error);
    }
    if (symbol_find(catalogue, name, address, type, error) < 0)
        return -1;
    catalogue_note(catalogue, (struct note){question, .type = *type, .number = *address});
    return 0;
}
