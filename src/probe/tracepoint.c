/*
 * The kernel's tracepoints, with the arguments that the kernel's own code passes to them. BTF has
 * a typedef btf_trace_NAME for each, whose first parameter is the listener's own. Only tracefs
 * knows their subsystems; without it, the kernel module stands in.
 */
#include <bpf/btf.h>

#include "probe/kernel_type.h"
#include "probe/pattern.h"
#include "probe/provider.h"
#include "probe/recorded.h"
#include "probe/tracefs.h"

#define TYPEDEF_PREFIX "btf_trace_"

struct tracepoint {
    const char *name, *module;
    struct kernel_type listener; /* the typedef */
};

struct tracepoint_state {
    VEC(struct tracepoint) known; /* those of the first `modules_read` modules */
    size_t modules_read;
};

/* Each line of available_events is "SUBSYSTEM:NAME". */
static void read_subsystems(struct arena *arena, struct dict *subsystems)
{
    struct strbuf events = {0};
    tracefs_read("available_events", &events);
    char *rest = arena_strdup(arena, strbuf_text(&events));
    while (rest) {
        char *name = strsep(&rest, "\n");
        char *subsystem = strsep(&name, ":");
        if (name)
            dict_set(arena, subsystems, name, subsystem);
    }
    strbuf_free(&events);
}

static void read_module(struct catalogue *catalogue, const char *module)
{
    const struct btf *btf = type_library_open(catalogue->types, module, &(struct error){0});
    uint32_t end = btf ? btf__type_cnt(btf) : 0;
    uint32_t id = btf && btf__base_btf(btf) ? btf__type_cnt(btf__base_btf(btf)) : 1;
    for (; id < end; id++) {
        const struct btf_type *record = btf__type_by_id(btf, id);
        const char *name = btf_is_typedef(record) ? btf__name_by_offset(btf, record->name_off) : "";
        if (strncmp(name, TYPEDEF_PREFIX, strlen(TYPEDEF_PREFIX)) == 0)
            vec_push(catalogue->arena, &catalogue->tracepoints->known,
                     (struct tracepoint){name + strlen(TYPEDEF_PREFIX), module, {btf, id}});
    }
}

/* Tracepoint `index`, or NULL after the last. A module is read only when the walk gets to it. */
static const struct tracepoint *tracepoint_at(struct catalogue *catalogue, size_t index)
{
    if (!catalogue->tracepoints) {
        catalogue->tracepoints = arena_new(catalogue->arena, struct tracepoint_state);
        if (!catalogue_is_recorded(catalogue))
            read_subsystems(catalogue->arena, &catalogue->subsystems);
    }
    struct tracepoint_state *state = catalogue->tracepoints;
    const name_list *modules = type_library_modules(catalogue->types);
    while (index >= state->known.count && state->modules_read < modules->count)
        read_module(catalogue, modules->items[state->modules_read++]);
    return index < state->known.count ? &state->known.items[index] : NULL;
}

static const char *subsystem_of(const struct catalogue *catalogue, const struct tracepoint *point)
{
    const char *subsystem = dict_get(&catalogue->subsystems, point->name);
    return subsystem ? subsystem : point->module;
}

static void add_tracepoint(struct catalogue *catalogue, const struct tracepoint *point, bool named,
                           probe_list *found)
{
    struct probe model = {
        .module = subsystem_of(catalogue, point),
        .name = point->name,
        .hook = HOOK_TRACEPOINT,
        .symbol = point->name,
        .target = point->listener,
    };
    struct probe_entry *entry = catalogue_intern(catalogue, &tracepoint_provider, model);
    entry->detail = point->module;
    entry->probe.named |= named;
    vec_push(catalogue->arena, found, &entry->probe);
}

static int match(struct catalogue *catalogue, struct probe_pattern pattern, probe_list *found,
                 struct error *error)
{
    bool named = pattern_is_literal(pattern.name);
    if (!pattern_matches(pattern.function, "") || (named && strchr(pattern.name, '-')))
        return 0;
    bool is_recorded = catalogue_is_recorded(catalogue);
    if (!catalogue_btf(catalogue, is_recorded ? &(struct error){0} : error))
        return is_recorded ? 0 : -1;
    const struct tracepoint *point;
    for (size_t i = 0; (point = tracepoint_at(catalogue, i)); i++) {
        if (!pattern_matches(pattern.name, point->name) ||
            (is_recorded && !dict_get(&catalogue->subsystems, point->name)))
            continue;
        /* Unprivileged, a script is still checked: a tracepoint's name says which it is. */
        bool unverifiable = named && !catalogue->subsystems.count;
        if (unverifiable || pattern_matches(pattern.module, subsystem_of(catalogue, point)) ||
            pattern_matches(pattern.module, point->module))
            add_tracepoint(catalogue, point, named, found);
        if (named)
            break;
    }
    return 0;
}

/* The prototype that a function has, or that a typedef points to. */
static const struct btf_type *prototype_of(struct kernel_type type)
{
    const struct btf_type *record = btf__type_by_id(type.btf, type.id);
    while (!btf_is_func_proto(record))
        record = btf__type_by_id(type.btf, record->type);
    return record;
}

/* The typedef names no parameters, but the functions that are generated beside it do. */
static struct kernel_type find_namesake(struct catalogue *catalogue,
                                        const struct probe_entry *entry)
{
    static const char *const prefixes[] = {"__traceiter_", "__probestub_", "__bpf_trace_"};
    struct kernel_type function = {0};
    for (size_t i = 0; i < COUNT_OF(prefixes) && !function.id; i++) {
        const char *name = arena_printf(catalogue->arena, "%s%s", prefixes[i], entry->probe.name);
        function = type_library_find(catalogue->types, entry->detail, name, BTF_KIND_FUNC);
    }
    return function;
}

static void describe(struct catalogue *catalogue, const struct probe_entry *entry,
                     struct probe_signature *signature)
{
    struct kernel_type source = find_namesake(catalogue, entry);
    if (!source.id || btf_vlen(prototype_of(source)) != btf_vlen(prototype_of(entry->probe.target)))
        source = entry->probe.target;
    const struct btf_type *prototype = prototype_of(source);
    uint32_t count = btf_vlen(prototype) - 1;
    struct probe_arg *args = arena_array(catalogue->arena, struct probe_arg, count);
    for (uint32_t i = 0; i < count; i++) {
        const struct btf_param *parameter = &btf_params(prototype)[i + 1];
        const char *name = btf__name_by_offset(source.btf, parameter->name_off);
        args[i] = (struct probe_arg){
            name[0] ? name : NULL, kernel_type_at(source.btf, parameter->type), {AT_WORD, i}};
    }
    *signature = (struct probe_signature){.args = args, .arg_count = count};
}

static void explain(struct catalogue *catalogue, struct probe_pattern pattern, struct error *error)
{
    if (!pattern_matches(pattern.function, "") || catalogue_is_recorded(catalogue))
        return;
    struct near_names near = {.wanted = pattern.name};
    const struct tracepoint *point;
    for (size_t i = 0; (point = tracepoint_at(catalogue, i)); i++) {
        if (strcmp(pattern.name, point->name) == 0)
            error_hint(error, "did you mean rawtp:%s::%s?", subsystem_of(catalogue, point),
                       point->name);
        near_names_offer(&near, point->name);
    }
    near_names_hint(&near, error);
    if (!catalogue->subsystems.count && strcmp(pattern.module, "*") != 0)
        error_hint(error, "the subsystems of tracepoints are in tracefs; run sonde as root");
}

const struct provider tracepoint_provider = {
    .name = "rawtp",
    .match = match,
    .describe = describe,
    .explain = explain,
};
