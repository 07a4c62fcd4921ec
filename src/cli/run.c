/* sonde run: a tool, or a script in either language, handed to that language's own command. */
#include <getopt.h>
#include <stdio.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/script.h"
#include "lang/source.h"
#include "lang/toolbox.h"
#include "lang/words.h"

static const char USAGE[] =
    "usage: sonde run [OPTION...] TOOL\n"
    "       sonde run [OPTION...] FILE [--] [ARG...]    a script in D or SystemTap\n"
    "\n"
    "  -c COMMAND       start a command, and trace until it ends\n"
    "  -p PID           trace a running process\n"
    "  -o FILE          write the output to a file; D adds to it\n"
    "  --show           print the script instead, to start one's own from\n"
    "  --folded         print stacks for flame graphs\n" SCRIPT_USAGE "\n"
    "A tool watches the whole system, or the process of -c or -p and its descendants:\n"
    "\n";

struct language {
    const char *command, *extension;
    int (*run)(int argc, char **argv, struct script_caller caller);
    const char *process_flag;
    const char *file_flag; /* NULL if the file is just the first argument */
};

static const struct language LANGUAGES[] = {
    {"dtrace", ".d", dtrace_for, "-p", "-s"},
    {"stap", ".stp", stap_for, "-x", NULL},
};

static const struct option LONG_FLAGS[] = {
    SCRIPT_LONG_FLAGS,
    {"folded", no_argument, NULL, 'f'},
    {"show", no_argument, NULL, 's'},
    {"help", no_argument, NULL, 'h'},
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
    struct script_caller caller;
    bool shows, wants_help;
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
    return language->run((int)run->argv.count - 1, (char **)run->argv.items, run->caller);
}

static bool read_flags(struct invocation *run, int argc, char **argv)
{
    opterr = 0;
    for (int letter, index = -1;
         (letter = getopt_long(argc, argv, "c:p:o:h", LONG_FLAGS, &index)) != -1; index = -1) {
        if (letter == '?')
            return false;
        run->shows |= letter == 's';
        run->wants_help |= letter == 'h';
        vec_push(&run->arena, &run->flags,
                 (struct flag){letter, index < 0 ? NULL : LONG_FLAGS[index].name, optarg});
    }
    run->operands = (words){(const char **)argv + optind, argc - optind, 0};
    return run->operands.count && !run->wants_help;
}

static int print_usage(const struct invocation *run, bool is_asked_for)
{
    struct strbuf text = {0};
    strbuf_puts(&text, USAGE);
    toolbox_list(&text);
    int status = cli_usage(is_asked_for || run->wants_help ? "--help" : "", strbuf_text(&text));
    strbuf_free(&text);
    return status;
}

/* A tool goes before a file of its name, which whoever can write to the folder may have put there.
 */
static bool names_a_tool(const char *word)
{
    if (strpbrk(word, "/.:") || strcmp(word, "-") == 0)
        return false;
    return toolbox_source(word, &(struct error){0}) || access(word, F_OK) < 0;
}

static const char *spell_script(struct invocation *run)
{
    words line = {0};
    vec_each(operand, &run->operands)
        vec_push(&run->arena, &line, *operand);
    vec_each(flag, &run->flags) {
        if (flag->letter == SCRIPT_MAP) {
            vec_push(&run->arena, &line, "--map");
            vec_push(&run->arena, &line, flag->value);
        }
    }
    return words_quote(&run->arena, &line);
}

static int run_script(struct invocation *run, int argc, char **argv)
{
    struct error error = {0};
    if (!read_flags(run, argc, argv))
        return print_usage(run, argc == 1);
    run->caller.spelling = spell_script(run);
    if (names_a_tool(run->operands.items[0]))
        run->operands.items[0] =
            arena_printf(&run->arena, TOOLBOX_PREFIX "%s", run->operands.items[0]);
    const char *path = run->operands.items[0];
    const struct source *source = source_from_file(&run->arena, path, &error);
    if (!source)
        return cli_fail(&error);
    run->caller.path = path;
    run->caller.source = source;
    if (run->shows)
        return fputs(source->text, stdout) < 0;
    words line = interpreter_line(&run->arena, source);
    const struct language *language = choose(source->name, &line);
    if (language)
        return hand_over(run, language, &line);
    error_set(&error, "cannot tell which language %s is in", path);
    error_hint(&error, "name it *.d or *.stp, or use 'sonde dtrace -s' or 'sonde stap'");
    return cli_fail(&error);
}

int run_for(int argc, char **argv, struct script_caller caller)
{
    struct invocation run = {.caller = caller};
    int status = run_script(&run, argc, argv);
    arena_free(&run.arena);
    return status;
}

int cmd_run(int argc, char **argv)
{
    return run_for(argc, argv, (struct script_caller){0});
}
