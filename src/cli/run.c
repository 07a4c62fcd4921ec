/* sonde run: a script in either language, handed to that language's own command. */
#include <getopt.h>

#include "cli/commands.h"
#include "cli/script.h"
#include "lang/source.h"
#include "lang/words.h"

struct language {
    const char *command, *extension;
    int (*run)(int argc, char **argv);
    const char *process_flag;
    const char *file_flag; /* NULL if the file is just the first argument */
};

static const struct language LANGUAGES[] = {
    {"dtrace", ".d", cmd_dtrace, "-p", "-s"},
    {"stap", ".stp", cmd_stap, "-x", NULL},
};

static const struct option LONG_FLAGS[] = {
    SCRIPT_LONG_FLAGS,
    {"folded", no_argument, NULL, 'f'},
    {0},
};

struct flag {
    int letter;
    const char *long_name; /* NULL for a short flag */
    char *value;
};

struct invocation {
    struct arena arena;
    VEC(struct flag) flags;
    words operands; /* the file, and its arguments */
    words argv;
};

static void add(struct invocation *run, const char *word)
{
    vec_push(&run->arena, &run->argv, word);
}

static words interpreter_line(struct arena *arena, const struct source *source)
{
    words line = {0};
    if (strncmp(source->text, "#!", 2) == 0)
        words_add_split(arena, &line, source->text + 2);
    return line;
}

/* Where the language's command stands in the #! line, or past its end. */
static size_t find_command(const words *line, const struct language *language)
{
    size_t i = 0;
    while (i < line->count && strcmp(basename(line->items[i]), language->command) != 0)
        i++;
    return i;
}

static const struct language *choose(const char *path, const words *line)
{
    const char *extension = strrchr(path, '.');
    for (size_t i = 0; extension && i < COUNT_OF(LANGUAGES); i++)
        if (strcmp(extension, LANGUAGES[i].extension) == 0)
            return &LANGUAGES[i];
    for (size_t i = 0; i < COUNT_OF(LANGUAGES); i++)
        if (find_command(line, &LANGUAGES[i]) < line->count)
            return &LANGUAGES[i];
    return NULL;
}

/* The kernel puts the file after a #! line's flags, so the last of them may be the one for it. */
static void add_interpreter_flags(struct invocation *run, const struct language *language,
                                  const words *line)
{
    for (size_t i = find_command(line, language) + 1; i < line->count; i++) {
        char *word = arena_strdup(&run->arena, line->items[i]);
        char *last = word + strlen(word) - 1;
        if (i + 1 == line->count && language->file_flag && *word == '-' &&
            *last == language->file_flag[1])
            *last = '\0';
        if (strcmp(word, "-") != 0)
            add(run, word);
    }
}

static int hand_over(struct invocation *run, const struct language *language, const words *line)
{
    add(run, language->command);
    add_interpreter_flags(run, language, line);
    vec_each(flag, &run->flags) {
        add(run, flag->long_name       ? arena_printf(&run->arena, "--%s", flag->long_name)
                 : flag->letter == 'p' ? language->process_flag
                                       : arena_printf(&run->arena, "-%c", flag->letter));
        if (flag->value)
            add(run, flag->value);
    }
    add(run, language->file_flag ? language->file_flag : "--");
    vec_each(operand, &run->operands) {
        add(run, *operand);
        if (operand == run->operands.items && language->file_flag)
            add(run, "--");
    }
    add(run, NULL);
    optind = 0;
    return language->run((int)run->argv.count - 1, (char **)run->argv.items);
}

static bool read_flags(struct invocation *run, int argc, char **argv)
{
    opterr = 0;
    for (int letter, index = -1;
         (letter = getopt_long(argc, argv, "c:p:o:", LONG_FLAGS, &index)) != -1; index = -1) {
        if (letter == '?')
            return false;
        vec_push(&run->arena, &run->flags,
                 (struct flag){letter, index < 0 ? NULL : LONG_FLAGS[index].name, optarg});
    }
    run->operands = (words){(const char **)argv + optind, argc - optind, 0};
    return run->operands.count;
}

static int run_script(struct invocation *run, int argc, char **argv)
{
    struct error error = {0};
    if (!read_flags(run, argc, argv)) {
        error_set(&error, "usage: sonde run [-c COMMAND] [-p PID] [-o FILE] [--map OLD=NEW] "
                          "[--folded] FILE [--] [ARG...]");
        cli_fail(&error);
        return EXIT_USAGE;
    }
    const char *path = run->operands.items[0];
    const struct source *source = source_from_file(&run->arena, path, &error);
    if (!source)
        return cli_fail(&error);
    words line = interpreter_line(&run->arena, source);
    const struct language *language = choose(path, &line);
    if (language)
        return hand_over(run, language, &line);
    error_set(&error, "cannot tell which language %s is in", path);
    error_hint(&error, "name it *.d or *.stp, or use 'sonde dtrace -s' or 'sonde stap'");
    return cli_fail(&error);
}

int cmd_run(int argc, char **argv)
{
    struct invocation run = {0};
    int status = run_script(&run, argc, argv);
    arena_free(&run.arena);
    return status;
}
