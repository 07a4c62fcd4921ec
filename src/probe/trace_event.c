/*
 * sdt:SUBSYSTEM::NAME: the kernel's tracepoints, with the fields of the record that ftrace makes of
 * each. tracefs describes those. The kernel fills in the whole record, so rawtp costs less.
 */
#include <stdio.h>

#include "probe/pattern.h"
#include "probe/provider.h"
#include "probe/tracefs.h"

#define FIELD "\tfield:"

/* A pattern that could mean either provider means rawtp, or each event would fire twice. */
static bool is_meant(const char *provider)
{
    return pattern_matches(provider, trace_event_provider.name) &&
           !pattern_matches(provider, tracepoint_provider.name);
}

/* Each line of available_events is "SUBSYSTEM:NAME". */
static int match(struct catalogue *catalogue, struct probe_pattern pattern, probe_list *found,
                 struct error *error)
{
    (void)error;
    bool named = pattern_is_literal(pattern.name);
    if (!pattern_matches(pattern.function, "") || (named && strchr(pattern.name, '-')))
        return 0;
    struct strbuf events = {0};
    tracefs_read("available_events", &events);
    for (char *rest = arena_strdup(catalogue->arena, strbuf_text(&events)); rest;) {
        char *name = strsep(&rest, "\n");
        const char *subsystem = strsep(&name, ":");
        if (!name || !pattern_matches(pattern.module, subsystem) ||
            !pattern_matches(pattern.name, name))
            continue;
        struct probe model = {.module = subsystem, .name = name, .hook = HOOK_TRACE_EVENT};
        struct probe *probe = &catalogue_intern(catalogue, &trace_event_provider, model)->probe;
        probe->named |= named;
        vec_push(catalogue->arena, found, probe);
    }
    strbuf_free(&events);
    return 0;
}

struct field {
    char declaration[256];
    uint32_t offset, size, is_signed;
};

static bool is_array(const struct field *field)
{
    return strchr(field->declaration, '[') || field->size > sizeof(uint64_t) ||
           strstr(field->declaration, "_loc ");
}

/* An array stands as a pointer. The kernel's names for integers need not be in its BTF. */
static const char *type_of(struct arena *arena, const struct field *field)
{
    const char *text = field->declaration, *star = strrchr(text, '*');
    if (is_array(field) && !star)
        return strstr(text, "char") ? "char *" : "void *";
    if (star)
        return is_array(field) ? "void *" : arena_strndup(arena, text, star + 1 - text);
    return arena_printf(arena, "%sint%u_t", field->is_signed ? "" : "u", 8 * field->size);
}

static struct probe_location location_of(const struct field *field)
{
    if (strstr(field->declaration, "__data_loc"))
        return (struct probe_location){AT_FIELD_LINK, field->offset};
    if (is_array(field))
        return (struct probe_location){AT_FIELD_ARRAY, field->offset};
    return (struct probe_location){field->is_signed ? AT_FIELD_SIGNED : AT_FIELD,
                                   field->size << PROBE_FIELD_SIZE_SHIFT | field->offset};
}

static void describe(struct catalogue *catalogue, const struct probe_entry *entry,
                     struct probe_signature *signature)
{
    struct arena *arena = catalogue->arena;
    VEC(struct probe_arg) args = {0};
    VEC(struct declared_arg) declared = {0};
    struct strbuf text = {0};
    tracefs_read(arena_printf(arena, "events/%s/%s/format", entry->probe.module, entry->probe.name),
                 &text);
    for (const char *line = strbuf_text(&text); (line = strstr(line, FIELD)); line++) {
        struct field field;
        if (sscanf(line, FIELD "%255[^;]; offset:%u; size:%u; signed:%u", field.declaration,
                   &field.offset, &field.size, &field.is_signed) != 4 ||
            field.offset < sizeof(uint64_t)) /* those that all records have */
            continue;
        vec_push(arena, &args, (struct probe_arg){.location = location_of(&field)});
        vec_push(arena, &declared, (struct declared_arg){type_of(arena, &field), ""});
    }
    strbuf_free(&text);
    *signature = (struct probe_signature){args.items, args.count, .declared = declared.items};
}

static void explain(struct catalogue *catalogue, struct probe_pattern pattern, struct error *error)
{
    struct strbuf events = {0};
    if (tracefs_read("available_events", &events) < 0)
        error_hint(error, "these probes are described in tracefs; run sonde as root");
    strbuf_free(&events);
    (void)catalogue, (void)pattern;
    error_hint(error, "'sonde list sdt:::' shows the probes");
}

const struct provider trace_event_provider = {
    .name = "sdt",
    .has = is_meant,
    .match = match,
    .describe = describe,
    .explain = explain,
};
