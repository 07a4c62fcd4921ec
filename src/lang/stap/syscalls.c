/*
 * The variables of syscall.NAME, worked out from the call's prototype. For an argument x there is
 * x, with x_uaddr for a pointer, x_unquoted for a string, and x_str for its text in argstr; a
 * socket's address also has x_af, x_ip and x_ip_port. The
 * library can give that text, by a function __show_CALL_x or __show_x.
 */
#include "lang/stap/bind.h"
#include "lang/stap/parser.h"
#include "lang/words.h"
#include "probe/kernel_type.h"

/* SystemTap's name for an argument, and the kernel's. */
static const char *const SYNONYMS[][2] = {
    {"filename", "pathname"},
    {"filename", "path"},
    {"pathname", "filename"},
    {"pathname", "path"},
    {"path", "filename"},
    {"path", "pathname"},
    {"oldpath", "oldname"},
    {"newpath", "newname"},
    {"offset", "pos"},
    {"offset", "off"},
    {"length", "len"},
    {"sockfd", "fd"},
    {"buf", "buff"},
    {"buf", "ubuf"},
    {"buf", "statbuf"},
    {"status", "error_code"},
    {"request", "cmd"},
    {"argp", "arg"},
    {"pid", "upid"},
    {"dirfd", "dfd"},
    {"req", "rqtp"},
    {"rem", "rmtp"},
    {"start", "addr"},
    {"addr", "start"},
    {"oldfd", "fildes"},
    {"serv_addr", "uservaddr"},
    {"futex", "uaddr"},
    {"utime", "timeout"},
    {"vector", "vec"},
    {"count", "vlen"},
    {"s", "fd"},
    {"uaddr", "uservaddr"},
    {"uaddr", "umyaddr"},
    {"uaddr", "addr"},
    {"my_addr", "umyaddr"},
    {"to", "addr"},
    {"timeout", "timeout_msecs"},
    {"timeout", "tvp"},
    {"sops", "tsops"},
    {"len", "size"},
    {"flags", "clone_flags"},
    {"status", "stat_addr"},
    {"owner", "user"},
    {"clk_id", "which_clock"},
    {"addr", "upeer_sockaddr"},
    {"offset", "pgoff"},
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
static const char *value_of(struct script *s, const struct probe_arg *argument, const char *word)
{
    if (sort_of(argument) == STRING)
        return arena_printf(s->arena, "user_string_quoted(%s)", word);
    return ends_with(argument->name, "fd") ? arena_printf(s->arena, "__int32(%s)", word) : word;
}

static const char *variable_of(struct script *s, const struct probe_arg *argument)
{
    return arena_printf(s->arena, "$%s", argument->name);
}

/* A call of the library's function for that argument, or NULL if it has none. */
static const char *decoded(struct script *s, const struct probe *probe, const char *name,
                           const char *word, const char *next_word)
{
    const char *functions[] = {
        arena_printf(s->arena, "__show_%s_%s", probe->function, name),
        arena_printf(s->arena, "__show_%s", name),
    };
    for (size_t i = 0; i < COUNT_OF(functions); i++) {
        function_decl_list found = stap_find_functions(s, &s->generated, functions[i], -1);
        if (found.count && found.items[0]->parameters.count == 2)
            return arena_printf(s->arena, "%s(%s, %s)", functions[i], word, next_word);
        if (found.count)
            return arena_printf(s->arena, "%s(%s)", functions[i], word);
    }
    return NULL;
}

/* Two arguments for sprintf. */
struct style {
    const char *conversion, *value;
};

/* `word` and `next_word` are expressions for the argument and the one after it. */
static struct style style_of(struct script *s, const struct probe *probe,
                             const struct probe_arg *argument, const char *word,
                             const char *next_word)
{
    static const char *const CONVERSIONS[] = {"%d", "%#x", "%p", "%s"};
    const char *name = argument->name, *text = decoded(s, probe, name, word, next_word);
    enum sort sort = text ? STRING : sort_of(argument);
    if (sort == UNSIGNED_WORD && (strstr(name, "len") || ends_with(name, "fd")))
        sort = PLAIN;
    return (struct style){CONVERSIONS[sort], text ? text : value_of(s, argument, word)};
}

static const char *text_of(struct script *s, const struct site *site, const struct probe_arg *args,
                           size_t count)
{
    const struct probe_signature *signature = stap_arguments_of(s, site);
    const char *format = "", *values = "";
    for (size_t i = 0; i < count; i++) {
        bool is_last = &args[i] == &signature->args[signature->arg_count - 1];
        struct style style = style_of(s, site->probe, &args[i], variable_of(s, &args[i]),
                                      is_last ? "0" : variable_of(s, &args[i + 1]));
        format = arena_printf(s->arena, "%s%s%s", format, i ? ", " : "", style.conversion);
        values = arena_printf(s->arena, "%s, %s", values, style.value);
    }
    return arena_printf(s->arena, "sprintf(\"%s\"%s)", format, values);
}

/*
 * The argstr of hundreds of calls, each written out, is a million instructions. So they share one
 * function, which is told the number of each argument's style, a byte for each.
 */
static const char SHARED_ARGSTR[] =
    "function __argstr:string() {\n"
    "    for (styles = __syscall_styles(); style = styles & 255; styles >>= 8) {\n"
    "        word = __argument(++i); next_word = i < 6 ? __argument(i + 1) : 0\n"
    "        if (style == 0) ;\n%s"
    "        if (i > 1) text .= \", \"\n"
    "        text .= piece\n"
    "    }\n"
    "    return text\n"
    "}";

/* What $name would be, from the raw `word`. */
static const char *narrowed_word(const struct probe_arg *argument)
{
    struct ir_type width = stap_c_width(argument->type);
    return width.size == 2   ? "(word & 0xffff)"
           : width.size == 8 ? "word"
           : width.is_signed ? "__int32(word)"
                             : "__uint32(word)";
}

/* Adds the branches of styles that are new. */
static int64_t styles_of(struct script *s, const struct probe *probe, struct dict *numbers,
                         struct strbuf *branches)
{
    const struct probe_signature *signature = catalogue_signature(s->catalogue, probe);
    int64_t styles = 0;
    for (uint32_t i = signature->arg_count; i--;) {
        const struct probe_arg *argument = &signature->args[i];
        struct style style = style_of(s, probe, argument, narrowed_word(argument), "next_word");
        const char *piece =
            style.conversion[1] == 's'
                ? style.value
                : arena_printf(s->arena, "sprintf(\"%s\", %s)", style.conversion, style.value);
        int64_t *number = dict_get(numbers, piece);
        if (!number) {
            number = arena_new(s->arena, int64_t);
            dict_set(s->arena, numbers, piece, number);
            *number = (int64_t)numbers->count;
            strbuf_printf(branches, "        else if (style == %ld) piece = %s\n", *number, piece);
        }
        styles = styles << 8 | *number;
    }
    return styles;
}

static const char *shared_argstr(struct script *s)
{
    if (s->syscall_styles)
        return "__argstr()";
    probe_list probes = {0};
    struct dict numbers = {0};
    struct strbuf branches = {0};
    catalogue_match(s->catalogue, (struct probe_pattern){.provider = "syscall", .name = "entry"},
                    &probes, s->error);
    size_t count = catalogue_count(s->catalogue) + 1;
    struct datum *styles = arena_array(s->arena, struct datum, count);
    vec_each(probe, &probes)
        styles[(*probe)->id].number = styles_of(s, *probe, &numbers, &branches);
    s->syscall_styles = arena_copy(s->arena, &(struct ir_table){IR_I64, count, .items = styles},
                                   sizeof(struct ir_table));
    struct parser p = stap_parser_of(s, "<argstr>",
                                     arena_printf(s->arena, SHARED_ARGSTR, strbuf_text(&branches)));
    stap_parse_unit(&p);
    strbuf_free(&branches);
    return "__argstr()";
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
        return site->is_one_of_many ? shared_argstr(s)
                                    : text_of(s, site, signature->args, signature->arg_count);
    }
    if (strcmp(name, "args") == 0 && (argument = argument_of(s, site, "argv", "")))
        return text_of(s, site, argument, 1);
    if ((argument = argument_of(s, site, name, "")))
        return value_of(s, argument, variable_of(s, argument));
    if ((argument = argument_of(s, site, name, "_uaddr")))
        return variable_of(s, argument);
    if ((argument = argument_of(s, site, name, "_unquoted")))
        return arena_printf(s->arena, "user_string_nofault($%s)", argument->name);
    if ((argument = argument_of(s, site, name, "_str")))
        return text_of(s, site, argument, 1);
    static const char *const ADDRESS_PARTS[] = {"_af", "_ip", "_ip_port"};
    for (size_t i = 0; i < COUNT_OF(ADDRESS_PARTS); i++)
        if ((argument = argument_of(s, site, name, ADDRESS_PARTS[i])))
            return arena_printf(s->arena, "__address%s($%s)", ADDRESS_PARTS[i], argument->name);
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
    const char *text = decoded(s, site->probe, "return", "$return", NULL);
    return text ? text : "return_str(1, returnval())";
}

words stap_syscall_variables(struct script *s, const struct site *site)
{
    words names = {0};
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
