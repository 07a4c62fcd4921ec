/* Looking things up in the table of system calls. */
#include <stdio.h>
#include <string.h>

#include "base/alloc.h"
#include "probe/syscall_table.h"

/* The kernel's inner names, under which Oracle's DTrace and LTTng list these calls. */
static const char *const aliases[][2] = {
    {"newstat", "stat"},   {"newlstat", "lstat"}, {"newfstat", "fstat"},
    {"newuname", "uname"}, {"umount", "umount2"}, {"sendfile64", "sendfile"},
};

const char *syscall_usual_name(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(aliases); i++)
        if (strcmp(name, aliases[i][0]) == 0)
            return aliases[i][1];
    return name;
}

const struct syscall_row *syscall_row_named(const char *name)
{
    for (size_t i = 0; i < syscall_row_count; i++)
        if (strcmp(syscall_rows[i].name, name) == 0)
            return &syscall_rows[i];
    return NULL;
}

bool syscall_is_native(const struct syscall_row *row)
{
#ifdef __x86_64__
    return row->x86_64 >= 0;
#else
    return row->generic >= 0;
#endif
}

size_t syscall_parameters(const struct syscall_row *row, struct syscall_parameter *parameters)
{
    size_t count = 0;
    for (const char *text = row->parameters; *text; count++) {
        int length = (int)strcspn(text, ",");
        int name = length;
        while (!strchr("* ", text[name - 1]))
            name--;
        struct syscall_parameter *parameter = &parameters[count];
        snprintf(parameter->type, sizeof(parameter->type), "%.*s", name - (text[name - 1] == ' '),
                 text);
        snprintf(parameter->name, sizeof(parameter->name), "%.*s", length - name, text + name);
        text += length + strspn(text + length, ", ");
    }
    return count;
}
