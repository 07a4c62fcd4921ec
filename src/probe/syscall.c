/*
 * System calls. They all share two tracepoints, and a handler tells them apart by number and ABI:
 * the kernel's tracepoint for each call would miss 32-bit callers.
 */
#include "probe/pattern.h"
#include "probe/provider.h"
#include "probe/syscall_table.h"

enum {
    MAX_ARGS = 6,
    RESULT_WORD = 1, /* sys_exit(regs, result) */
};

static const struct syscall_row unknown_row = {
    "unknown", -1, -1, -1, -1, "long arg0, long arg1, long arg2, long arg3, long arg4, long arg5"};

static const struct probe directions[] = {
    {.module = "vmlinux", .name = "entry", .hook = HOOK_SYSCALL_ENTRY},
    {.module = "vmlinux", .name = "return", .hook = HOOK_SYSCALL_RETURN},
};

static void number(struct probe *probe, const struct syscall_row *row)
{
#ifdef __x86_64__
    probe->numbers[ABI_NATIVE] = row->x86_64;
    probe->numbers[ABI_COMPAT] = row->i386;
#else
    probe->numbers[ABI_NATIVE] = row->generic;
    probe->numbers[ABI_COMPAT] = row->arm;
#endif
}

static void add_call(struct catalogue *catalogue, const struct syscall_row *row, const char *name,
                     bool named, probe_list *found)
{
    for (size_t i = 0; i < COUNT_OF(directions); i++) {
        struct probe model = directions[i];
        model.function = row->name;
        number(&model, row);
        bool exists = model.numbers[ABI_NATIVE] >= 0 || model.numbers[ABI_COMPAT] >= 0;
        if ((!exists && row != &unknown_row) || !pattern_matches(name, model.name))
            continue;
        struct probe_entry *entry = catalogue_intern(catalogue, &syscall_provider, model);
        entry->detail = row;
        entry->probe.named |= named;
        vec_push(catalogue->arena, found, &entry->probe);
    }
}

static int match(struct catalogue *catalogue, struct probe_pattern pattern, probe_list *found,
                 struct error *error)
{
    (void)error;
    if (!pattern_matches(pattern.module, "vmlinux"))
        return 0;
    pattern.function = syscall_usual_name(pattern.function);
    /* The unknown numbers are those of no other probe, so the catalogue must then hold them all. */
    bool unknown = pattern_matches(pattern.function, unknown_row.name);
    probe_list others = {0};
    for (size_t i = 0; i < syscall_row_count; i++) {
        bool wanted = pattern_matches(pattern.function, syscall_rows[i].name);
        if (wanted || unknown)
            add_call(catalogue, &syscall_rows[i], pattern.name,
                     wanted && pattern_is_literal(pattern.function), wanted ? found : &others);
    }
    if (unknown)
        add_call(catalogue, &unknown_row, pattern.name, false, found);
    return 0;
}

static void describe(struct catalogue *catalogue, const struct probe_entry *entry,
                     struct probe_signature *signature)
{
    const struct syscall_row *row = entry->detail;
    struct probe_arg *args = arena_array(catalogue->arena, struct probe_arg, MAX_ARGS);
    struct syscall_parameter parameters[SYSCALL_MAX_PARAMETERS];
    uint32_t count = syscall_parameters(row, parameters);
    for (uint32_t i = 0; i < count; i++) {
        const char *type = parameters[i].type;
        args[i] = (struct probe_arg){arena_strdup(catalogue->arena, parameters[i].name),
                                     type_library_parse(catalogue->types, type, strlen(type)),
                                     {AT_SYSCALL, i}};
    }
    *signature = (struct probe_signature){.args = args, .arg_count = count};
    if (entry->probe.hook == HOOK_SYSCALL_RETURN)
        signature->result = (struct probe_arg){
            .type = type_library_parse(catalogue->types, "long", strlen("long")),
            .location = {AT_WORD, RESULT_WORD},
        };
}

static void explain(struct catalogue *catalogue, struct probe_pattern pattern, struct error *error)
{
    (void)catalogue;
    if (strcmp(pattern.provider, syscall_provider.name) != 0)
        return;
    if (!pattern_matches(pattern.name, "entry") && !pattern_matches(pattern.name, "return"))
        error_hint(error, "a system call has the probes entry and return: syscall::read:entry");
    if (!pattern_matches(pattern.module, "vmlinux"))
        error_hint(error, "the call's name is the third part: syscall::read:entry");
    struct near_names near = {.wanted = pattern.function};
    for (size_t i = 0; i < syscall_row_count; i++)
        near_names_offer(&near, syscall_rows[i].name);
    near_names_hint(&near, error);
}

const struct provider syscall_provider = {
    .name = "syscall",
    .match = match,
    .describe = describe,
    .explain = explain,
};
