#include "lang/d/options.h"

#include <strings.h>
#include <sys/sysinfo.h>

#include "base/quantity.h"
#include "ir/type.h"

enum {
    MAX_FRAMES = 127, /* what the kernel will unwind */
    MAX_SPECULATIONS = 1 << 16,
};

enum form {
    SWITCH,
    NUMBER,
    SIZE,     /* a number that may end in k, m, g or t */
    INTERVAL, /* a time with its unit, or a rate in hertz */
    CHOICE,   /* one of the words in `text`, kept as its index */
    TEXT,
    WORDS,    /* adds the value, after `text`, to a list */
    CPP_LINE, /* adds each word of the value */
    VERSION,
    CPU,
};

struct option {
    const char *name;
    enum form form;
    enum d_moment latest;
    size_t place;        /* 1 + its offset in struct d_options; 0 if it changes nothing in sonde */
    int64_t least, most; /* `most` is 0 for no bound */
    const char *text;
};

#define IN(field) .place = (1 + offsetof(struct d_options, field))
#define IGNORED .place = 0

static const struct option OPTIONS[] = {
    {"aggrate", INTERVAL, D_WHILE_TRACING, IGNORED},
    {"aggsize", SIZE, D_IN_PRAGMA, IN(aggregation_bytes), .least = 16},
    {"aggsortkey", SWITCH, D_WHILE_TRACING, IN(sorts_by_key)},
    {"aggsortkeypos", NUMBER, D_WHILE_TRACING, IN(sort_key_position)},
    {"aggsortpos", NUMBER, D_WHILE_TRACING, IN(sort_position)},
    {"aggsortrev", SWITCH, D_WHILE_TRACING, IN(sorts_in_reverse)},
    {"amin", TEXT, D_IN_PRAGMA, IGNORED},
    {"argref", SWITCH, D_IN_PRAGMA, IN(allows_unused_arguments)},
    {"bufpolicy", CHOICE, D_IN_PRAGMA, IN(buffer_policy), .text = "switch fill ring"},
    {"bufresize", CHOICE, D_IN_PRAGMA, IGNORED, .text = "auto manual"},
    {"bufsize", SIZE, D_IN_PRAGMA, IN(buffer_bytes), .least = 64},
    {"cleanrate", INTERVAL, D_IN_PRAGMA, IGNORED},
    {"cpp", SWITCH, D_AT_START, IN(preprocesses)},
    {"cppargs", CPP_LINE, D_AT_START, IN(preprocessor_flags)},
    {"cpphdrs", CPP_LINE, D_AT_START, IN(preprocessor_flags), .text = "-H"},
    {"cpppath", TEXT, D_AT_START, IN(preprocessor)},
    {"cpu", CPU, D_IN_PRAGMA, IN(cpu)},
    {"debugassert", TEXT, D_AT_START, IGNORED},
    {"defaultargs", SWITCH, D_IN_PRAGMA, IN(default_arguments)},
    {"define", WORDS, D_AT_START, IN(preprocessor_flags), .text = "-D"},
    {"destructive", SWITCH, D_IN_PRAGMA, IN(destructive)},
    {"droptags", SWITCH, D_IN_PRAGMA, IGNORED},
    {"dynvarsize", SIZE, D_IN_PRAGMA, IN(variable_bytes), .least = 1},
    {"empty", SWITCH, D_IN_PRAGMA, IN(allows_empty)},
    {"encoding", CHOICE, D_IN_PRAGMA, IGNORED, .text = "ascii utf8"},
    {"errtags", SWITCH, D_IN_PRAGMA, IN(shows_tags)},
    {"evaltime", CHOICE, D_IN_PRAGMA, IN(command_start), .text = "exec preinit postinit main"},
    {"flowindent", SWITCH, D_WHILE_TRACING, IN(flow_indent)},
    {"incdir", WORDS, D_AT_START, IN(preprocessor_flags), .text = "-I"},
    {"jstackframes", NUMBER, D_IN_PRAGMA, IGNORED, .most = MAX_FRAMES},
    {"jstackstrsize", SIZE, D_IN_PRAGMA, IGNORED},
    {"ldpath", TEXT, D_AT_START, IGNORED},
    {"libdir", WORDS, D_AT_START, IN(library_folders), .text = ""},
    {"maxframes", NUMBER, D_IN_PRAGMA, IGNORED, .most = MAX_FRAMES},
    {"modpath", TEXT, D_AT_START, IGNORED},
    {"nolibs", SWITCH, D_IN_PRAGMA, IGNORED},
    {"nspec", NUMBER, D_IN_PRAGMA, IN(speculations), .most = MAX_SPECULATIONS},
    {"printsize", SIZE, D_WHILE_TRACING, IN(print_bytes)},
    {"pspec", SWITCH, D_IN_PRAGMA, IGNORED},
    {"quiet", SWITCH, D_WHILE_TRACING, IN(quiet)},
    {"quietresize", SWITCH, D_WHILE_TRACING, IGNORED},
    {"rawbytes", SWITCH, D_WHILE_TRACING, IN(raw_bytes)},
    {"scratchsize", SIZE, D_IN_PRAGMA, IN(scratch_bytes), .least = 1, .most = IR_MAX_BYTES_SIZE},
    {"specsize", SIZE, D_IN_PRAGMA, IN(speculation_bytes), .least = 1},
    {"stackframes", NUMBER, D_IN_PRAGMA, IN(stack_frames), .least = 1, .most = MAX_FRAMES},
    {"stackindent", NUMBER, D_WHILE_TRACING, IN(stack_indent), .most = 1000},
    {"statusrate", INTERVAL, D_WHILE_TRACING, IGNORED},
    {"stdc", CHOICE, D_AT_START, IGNORED, .text = "a c s t"},
    {"strsize", SIZE, D_IN_PRAGMA, IN(string_bytes), .least = 2, .most = IR_MAX_STRING_SIZE},
    {"switchrate", INTERVAL, D_WHILE_TRACING, IN(switch_interval_ns)},
    {"temporal", SWITCH, D_IN_PRAGMA, IGNORED},
    {"undef", WORDS, D_AT_START, IN(preprocessor_flags), .text = "-U"},
    {"ustackframes", NUMBER, D_IN_PRAGMA, IN(user_stack_frames), .least = 1, .most = MAX_FRAMES},
    {"version", VERSION, D_IN_PRAGMA, IGNORED},
    {"zdefs", SWITCH, D_IN_PRAGMA, IN(allows_unmatched)},
};

struct d_options d_default_options(void)
{
    return (struct d_options){
        .string_bytes = 256,
        .command_start = D_FROM_PREINIT,
        .speculations = 1,
        .stack_indent = 14,
        .cpu = -1,
        .preprocessor = "cpp",
    };
}

/* A small ring or a small buffer to fill is no reason to drop records on their way to it. */
size_t d_kernel_buffer_bytes(const struct d_options *options)
{
    bool is_small = options->buffer_bytes < D_DEFAULT_BUFFER_BYTES;
    return options->buffer_policy != D_SWITCH && is_small ? 0 : options->buffer_bytes;
}

static int set_switch(bool *place, const char *value, struct error *error)
{
    *place = !value || is_among(value, "yes true enable enabled on set 1");
    if (!*place && !is_among(value, "no false disable disabled off unset 0"))
        return error_set(error, "it can only be on or off");
    return 0;
}

static int set_number(const struct option *option, int64_t *place, const char *value,
                      struct error *error)
{
    int64_t number;
    if (option->form == INTERVAL && !read_interval(value, &number))
        return error_set(error, "it must be a rate or a time, such as 10hz or 100ms");
    if (option->form != INTERVAL &&
        !(option->form == SIZE ? read_size : read_count)(value, &number))
        return error_set(error, "it must be %s",
                         option->form == SIZE ? "a size, such as 512 or 4m" : "a number from 0 up");
    if (number < option->least)
        return error_set(error, "it must be at least %ld", option->least);
    int64_t most = option->form == CPU ? get_nprocs_conf() - 1 : option->most;
    if ((most || option->form == CPU) && number > most)
        return error_set(error, "it must be at most %ld", most);
    *place = number;
    return 0;
}

static int set_value(struct arena *arena, const struct option *option, void *place,
                     const char *value, struct error *error)
{
    if (option->form == SWITCH)
        return set_switch(place, value, error);
    if (option->form == CPP_LINE && option->text)
        value = option->text;
    if (!value)
        return error_set(error, "it needs a value");
    switch (option->form) {
    case CHOICE:
        *(int64_t *)place = index_among(value, option->text);
        return *(int64_t *)place < 0 ? error_set(error, "it must be one of: %s", option->text) : 0;
    case TEXT:
        *(const char **)place = arena_strdup(arena, value);
        return 0;
    case WORDS:
        vec_push(arena, (words *)place, arena_printf(arena, "%s%s", option->text, value));
        return 0;
    case CPP_LINE:
        words_add_split(arena, place, value);
        return 0;
    case VERSION:
        return is_among(arena_strndup(arena, value, strcspn(value, ".")), "1 2")
                   ? 0
                   : error_set(error, "sonde speaks versions 1 and 2 of D");
    default:
        return set_number(option, place, value, error);
    }
}

static const struct option *find_option(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(OPTIONS); i++)
        if (strcasecmp(name, OPTIONS[i].name) == 0)
            return &OPTIONS[i];
    return NULL;
}

int d_option_set(struct arena *arena, struct d_options *options, const char *name,
                 const char *value, enum d_moment moment, struct error *error)
{
    const struct option *option = find_option(name);
    struct error why = {0};
    words nowhere = {0}; /* as large as any option */
    if (!option)
        error_set(&why, "there is no such option");
    else if (moment > option->latest)
        error_set(&why, "it can only be set %s",
                  option->latest == D_AT_START ? "on the command line" : "before tracing starts");
    else
        set_value(arena, option,
                  option->place ? (char *)options + option->place - 1 : (char *)&nowhere, value,
                  &why);
    if (why.set)
        return error_set(error, "cannot set option %s%s%s: %s", name, value ? "=" : "",
                         value ? value : "", why.message);
    /* stdc=s asks for the C of before the standard. */
    if (strcmp(name, "stdc") == 0 && value && is_among(value, "s"))
        words_add_split(arena, &options->preprocessor_flags, "-traditional-cpp");
    return 0;
}

int d_option_assign(struct arena *arena, struct d_options *options, const char *assignment,
                    enum d_moment moment, struct error *error)
{
    char *value = arena_strdup(arena, assignment);
    const char *name = strsep(&value, "=");
    return d_option_set(arena, options, name, value, moment, error);
}

int d_options_inherit(struct arena *arena, struct d_options *options, char *const *environment,
                      struct error *error)
{
    static const char prefix[] = "DTRACE_OPT_";
    for (; *environment; environment++) {
        if (strncmp(*environment, prefix, strlen(prefix)) != 0)
            continue;
        char *value = arena_strdup(arena, *environment + strlen(prefix));
        const char *name = strsep(&value, "=");
        if (find_option(name) && d_option_set(arena, options, name, value && *value ? value : NULL,
                                              D_AT_START, error) < 0)
            return -1;
    }
    return 0;
}
