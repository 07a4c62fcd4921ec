/* The values of $1, $target and their kind. */
#include <ctype.h>
#include <unistd.h>

#include "lang/d/parse/lexer.h"
#include "probe/recorded.h"

static const char *undefined(struct d_token *bad, const char *why)
{
    *bad = (struct d_token){.kind = T_BAD, .tag = "D_MACRO_UNDEF", .text = why};
    return NULL;
}

static const char *argument(struct d_compiler *c, const char *name, bool as_string,
                            struct d_token *bad)
{
    unsigned long index = strtoul(name, NULL, 10);
    if (index < c->request->arguments.count) {
        c->argument_used[index] = true;
        return c->request->arguments.items[index];
    }
    if (c->options->default_arguments)
        return as_string ? "" : "0";
    return undefined(bad, arena_printf(c->arena, "the script was given no argument $%s", name));
}

const char *d_macro_value(struct d_compiler *c, const char *name, bool as_string,
                          struct d_token *bad)
{
    if (isdigit((unsigned char)*name))
        return argument(c, name, as_string, bad);
    if (strcmp(name, "target") == 0 && !c->request->target && !c->options->default_arguments)
        return undefined(bad, "$target needs a process: give -c COMMAND or -p PID");
    const struct {
        const char *name;
        long value;
    } macros[] = {
        {"target", c->request->target},
        {"pid", catalogue_number(c->request->catalogue, "tracer", getpid())},
        {"ppid", getppid()},
        {"pgid", getpgrp()},
        {"sid", getsid(0)},
        {"uid", getuid()},
        {"euid", geteuid()},
        {"gid", getgid()},
        {"egid", getegid()},
    };
    for (size_t i = 0; i < COUNT_OF(macros); i++)
        if (strcmp(name, macros[i].name) == 0)
            return arena_printf(c->arena, "%ld", macros[i].value);
    return undefined(bad, arena_printf(c->arena, "there is no macro $%s", name));
}
