#include "lang/d/builtin/builtin.h"

#include "probe/pattern.h"

static const struct d_builtin *const TABLES[] = {
    d_context_builtins,    d_string_builtins, d_memory_builtins, d_aggregating_builtins,
    d_aggregation_actions, d_output_actions,  d_control_actions, d_speculation_builtins,
    d_kernel_builtins,     d_stack_builtins,  d_host_builtins,   d_name_builtins,
    d_provider_builtins,
};

/* What D has on other systems. */
static const struct {
    const char *name, *advice;
} ABSENT[] = {
    {"ipl", "Linux has no interrupt levels; stack() shows whether a probe is in an interrupt"},
    {"msgdsize", "Linux has no STREAMS; the length of a struct sk_buff is its member len"},
    {"msgsize", "Linux has no STREAMS; the size of a struct sk_buff is its member truesize"},
    {"ddi_pathname", "the io provider gives a disk's path as args[1]->dev_pathname"},
    {"getf", "fds[fd] describes an open file"},
    {"pidresume", "write system(\"kill -CONT %d\", pid)"},
};

const struct d_builtin *d_find_builtin(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(TABLES); i++)
        for (const struct d_builtin *row = TABLES[i]; row->name; row++)
            if (*row->name == *name && strcmp(row->name, name) == 0)
                return row;
    return NULL;
}

void d_suggest_builtin(const char *name, bool is_called, struct error *error)
{
    for (size_t i = 0; i < COUNT_OF(ABSENT); i++)
        if (strcmp(name, ABSENT[i].name) == 0)
            error_hint(error, "%s", ABSENT[i].advice);
    struct near_names near = {.wanted = name};
    for (size_t i = 0; i < COUNT_OF(TABLES); i++)
        for (const struct d_builtin *row = TABLES[i]; row->name; row++)
            if ((row->form == D_CALLED) == is_called && *row->name != '_')
                near_names_offer(&near, row->name);
    near_names_hint(&near, error);
}
