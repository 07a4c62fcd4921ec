#include "trace/calls.h"

#include <fnmatch.h>
#include <stdio.h>

#include "base/alloc.h"

#define COMPAT_PREFIX "compat_"

static bool is_compat(const struct event_class *class)
{
    return strncmp(class->name, COMPAT_PREFIX, strlen(COMPAT_PREFIX)) == 0;
}

/* As `sonde record -e` names them: NAME_entry and NAME_return. */
static struct call_kind kind_of_named(const struct event_class *class)
{
    char name[64];
    const char *last = strrchr(class->name, '_');
    snprintf(name, sizeof(name), "%.*s", last ? (int)(last - class->name) : 0, class->name);
    const struct syscall_row *row = syscall_row_named(name);
    if (!row || !last)
        return (struct call_kind){0};
    return (struct call_kind){strcmp(last, "_entry") == 0 ? CALL_ENTRY : CALL_RETURN, row->name,
                              false};
}

struct call_kind call_kind_of(const struct event_class *class)
{
    static const char *const STEMS[] = {"syscall_entry", "syscall_exit", "sys_enter", "sys_exit"};
    if (class->trace->is_own && strcmp(class->facility, "syscall") == 0)
        return kind_of_named(class);
    const char *name = class->name + (is_compat(class) ? strlen(COMPAT_PREFIX) : 0);
    for (size_t i = 0; i < COUNT_OF(STEMS); i++) {
        size_t length = strlen(STEMS[i]);
        if (strncmp(name, STEMS[i], length) != 0 || (name[length] && name[length] != '_'))
            continue;
        bool is_named = name[length] && strcmp(name + length, "_unknown") != 0;
        return (struct call_kind){i % 2 ? CALL_RETURN : CALL_ENTRY,
                                  is_named ? syscall_usual_name(name + length + 1) : NULL,
                                  is_compat(class)};
    }
    return (struct call_kind){0};
}

/* A trace that does not name its machine is taken to be of one like this. */
const struct syscall_row *call_numbered(const struct event_class *class, int64_t number)
{
#ifdef __x86_64__
    const char *machine = class->trace->machine ? class->trace->machine : "x86_64";
#else
    const char *machine = class->trace->machine ? class->trace->machine : "aarch64";
#endif
    bool is_32_bit = is_compat(class) || fnmatch("@(i?86|armv*)", machine, FNM_EXTMATCH) == 0;
    bool is_x86 = strstr(machine, "86");
    if (!is_x86 && fnmatch("@(aarch64|arm*|riscv64|loongarch64)", machine, FNM_EXTMATCH) != 0)
        return NULL;
    for (const struct syscall_row *row = syscall_rows; row < syscall_rows + syscall_row_count;
         row++)
        if (number >= 0 && number == (is_x86 ? (is_32_bit ? row->i386 : row->x86_64)
                                             : (is_32_bit ? row->arm : row->generic)))
            return row;
    return NULL;
}

void call_argument_fields(const struct event_class *class, const char *name,
                          int fields[SYSCALL_MAX_PARAMETERS])
{
    struct syscall_parameter parameters[SYSCALL_MAX_PARAMETERS];
    const struct syscall_row *row = syscall_row_named(name);
    size_t count = row ? syscall_parameters(row, parameters) : 0;
    for (size_t i = 0; i < SYSCALL_MAX_PARAMETERS; i++)
        fields[i] = i < count ? field_by_names(class, parameters[i].name) : NO_FIELD;
    if (strcmp(name, "clone") == 0)
        fields[0] = field_by_names(class, "clone_flags|flags");
}
