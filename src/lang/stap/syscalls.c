/*
 * The variables of syscall.NAME, worked out from the call's prototype. For an argument x there is
 * x, with x_uaddr for a pointer, x_unquoted for a string, and x_str for its text in argstr. The
 * library can give that text, by a function __show_CALL_x or __show_x.
 */
#include "lang/stap/bind.h"
#include "lang/words.h"
#include "probe/kernel_type.h"

/* SystemTap's name for an argument, and the kernel's. */
static const char *const SYNONYMS[][2] = {
    {"filename", "pathname"}, {"filename", "path"},
    {"pathname", "filename"}, {"pathname", "path"},
    {"path", "filename"},     {"path", "pathname"},
    {"oldpath", "oldname"},   {"newpath", "newname"},
    {"offset", "pos"},        {"offset", "off"},
    {"length", "len"},        {"sockfd", "fd"},
    {"buf", "buff"},          {"buf", "ubuf"},
    {"buf", "statbuf"},       {"status", "error_code"},
    {"request", "cmd"},       {"argp", "arg"},
    {"pid", "upid"},          {"dirfd", "dfd"},
    {"req", "rqtp"},          {"rem", "rmtp"},
    {"start", "addr"},        {"addr", "start"},
    {"oldfd", "fildes"},      {"serv_addr", "uservaddr"},
    {"futex", "uaddr"},       {"utime", "timeout"},
    {"vector", "vec"},        {"count", "vlen"},
};

enum sort {
    PLAIN,
    UNSIGNED_WORD,
    POINTER,
    STRING,
};

static enum sort sort_of(const struct probe_arg *argument)
{
    struct strbuf spelling = {0};
    kernel_type_declare(&spelling, argument->type, "");
    const char *type = strbuf_text(&spelling), *name = argument->name;
    enum sort sort = PLAIN;
    if (strncmp(type, "const char *", strlen("const char *")) == 0 &&
        !strchr(strchr(type, '*') + 1, '*'))
        sort = ends_with(name, "buf") || ends_with(name, "ptr") ? POINTER : STRING;
    else if (strchr(type, '*'))
        sort = POINTER;
    else if (strstr(type, "long") && strstr(type, "unsigned"))
        sort = UNSIGNED_WORD;
    strbuf_free(&spelling);
    return sort;
}

/* The kernel declares most descriptors unsigned, yet -1 is -1. */
static const char *value_of(struct script *s, const struct probe_arg *argument)
{
    const char *name = argument->name;
    if (sort_of(argument) == STRING)
        return arena_printf(s->arena, "user_string_quoted($%s)", name);
    return arena_printf(s->arena, ends_with(name, "fd") ? "__int32($%s)" : "$%s", name);
}

/* NULL if the library has none. */
static const char *decoded(struct script *s, const struct site *site, const char *name)
{
    const char *functions[] = {
        arena_printf(s->arena, "__show_%s_%s", site->probe->function, name),
        arena_printf(s->arena, "__show_%s", name),
    };
    for (size_t i = 0; i < COUNT_OF(functions); i++)
        if (stap_find_functions(s, &s->generated, functions[i], 1).count)
            return arena_printf(s->arena, "%s($%s)", functions[i], name);
    return NULL;
}

static const char *text_of(struct script *s, const struct site *site, const struct probe_arg *args,
                           size_t count)
{
    static const char *const CONVERSIONS[] = {"%d", "%#x", "%p", "%s"};
    const char *format = "", *values = "";
    for (size_t i = 0; i < count; i++) {
        const char *text = decoded(s, site, args[i].name);
        enum sort sort = text ? STRING : sort_of(&args[i]);
        if (sort == UNSIGNED_WORD && (strstr(args[i].name, "len") || ends_with(args[i].name, "fd")))
            sort = PLAIN;
        format = arena_printf(s->arena, "%s%s%s", format, i ? ", " : "", CONVERSIONS[sort]);
        values = arena_printf(s->arena, "%s, %s", values, text ? text : value_of(s, &args[i]));
    }
    return arena_printf(s->arena, "sprintf(\"%s\"%s)", format, values);
}

static const struct probe_arg *named(const struct probe_signature *signature, const char *name)
{
    for (uint32_t i = 0; i < signature->arg_count; i++)
        if (strcmp(signature->args[i].name, name) == 0)
            return &signature->args[i];
    return NULL;
}

/* The argument that `name` is about, if it ends with `suffix`. */
static const struct probe_arg *argument_of(struct script *s, const struct site *site,
                                           const char *name, const char *suffix)
{
    if (!ends_with(name, suffix))
        return NULL;
    const struct probe_signature *signature = stap_arguments_of(s, site);
    const char *stem = arena_strndup(s->arena, name, strlen(name) - strlen(suffix));
    const struct probe_arg *argument = named(signature, stem);
    for (size_t i = 0; !argument && i < COUNT_OF(SYNONYMS); i++)
        if (strcmp(SYNONYMS[i][0], stem) == 0)
            argument = named(signature, SYNONYMS[i][1]);
    return argument;
}

static const char *entry_variable(struct script *s, const struct site *site, const char *name)
{
    const struct probe_arg *argument;
    if (strcmp(name, "argstr") == 0) {
        const struct probe_signature *signature = stap_arguments_of(s, site);
        return text_of(s, site, signature->args, signature->arg_count);
    }
    if (strcmp(name, "args") == 0 && (argument = argument_of(s, site, "argv", "")))
        return text_of(s, site, argument, 1);
    if ((argument = argument_of(s, site, name, "")))
        return value_of(s, argument);
    if ((argument = argument_of(s, site, name, "_uaddr")))
        return arena_printf(s->arena, "$%s", argument->name);
    if ((argument = argument_of(s, site, name, "_unquoted")))
        return arena_printf(s->arena, "user_string_nofault($%s)", argument->name);
    if ((argument = argument_of(s, site, name, "_str")))
        return text_of(s, site, argument, 1);
    return NULL;
}

static bool is_syscall(const struct site *site)
{
    return site->probe && strcmp(site->probe->provider, "syscall") == 0;
}

const char *stap_syscall_variable(struct script *s, const struct site *site, const char *name)
{
    if (!is_syscall(site))
        return NULL;
    if (strcmp(name, "name") == 0)
        return "ppfunc()";
    if (!stap_is_return(site))
        return entry_variable(s, site, name);
    if (strcmp(name, "retval") == 0)
        return "returnval()";
    if (strcmp(name, "retstr") != 0)
        return NULL;
    const char *text = decoded(s, site, "return");
    return text ? text : "return_str(1, returnval())";
}

stap_words stap_syscall_variables(struct script *s, const struct site *site)
{
    stap_words names = {0};
    if (!is_syscall(site))
        return names;
    vec_push(s->arena, &names, "name");
    const struct probe_signature *signature = stap_arguments_of(s, site);
    for (uint32_t i = 0; i < signature->arg_count && !stap_is_return(site); i++) {
        const struct probe_arg *argument = &signature->args[i];
        const char *suffix = sort_of(argument) == POINTER ? "_uaddr" : "";
        if (!*suffix && strcmp(argument->name, "name") == 0)
            suffix = "_str";
        vec_push(s->arena, &names, arena_printf(s->arena, "%s%s", argument->name, suffix));
    }
    if (stap_is_return(site))
        vec_push(s->arena, &names, "retval");
    vec_push(s->arena, &names, stap_is_return(site) ? "retstr" : "argstr");
    return names;
}
