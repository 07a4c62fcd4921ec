/* Chooses the command: by the first argument, or by the name of the link that started sonde. */
#include <stdio.h>
#include <stdlib.h>

#include "cli/commands.h"

struct command {
    const char *name;
    int (*run)(int argc, char **argv);
    const char *arguments, *summary;
    bool by_link; /* a link to sonde with this name runs it */
};

static int cmd_help(int argc, char **argv);
static int cmd_version(int argc, char **argv);

static const struct command commands[] = {
    {"run", cmd_run, "FILE [ARG...]", "Run a D or SystemTap script", false},
    {"dtrace", cmd_dtrace, "[FLAG...]", "Run D, with the flags of dtrace(8)", true},
    {"stap", cmd_stap, "[FLAG...] FILE [ARG...]", "Run SystemTap, with the flags of stap(1)", true},
    {"record", cmd_record, "[OPTION...] [-- CMD]", "Record a trace", false},
    {"dump", cmd_dump, "[OPTION...] TRACE...", "Print a trace's events", false},
    {"stats", cmd_stats, "[OPTION...] TRACE...", "Show where a trace's time and bytes went", false},
    {"lock", cmd_lock, "[record|report] [OPTION...]", "Show who waits for which lock", false},
    {"list", cmd_list, "[PATTERN...]", "List probes, with their typed arguments", false},
    {"doctor", cmd_doctor, "", "Show what this kernel and these privileges allow", false},
    {"help", cmd_help, "", "Show this text", false},
    {"version", cmd_version, "", "Show sonde's version", false},
};

int cli_fail_tagged(const struct error *error, bool with_tag)
{
    struct strbuf report = {0};
    error_render(&report, error, "error", with_tag);
    fflush(stdout);
    fputs(strbuf_text(&report), stderr);
    strbuf_free(&report);
    return EXIT_FAILURE;
}

int cli_fail(const struct error *error)
{
    return cli_fail_tagged(error, false);
}

int cli_usage(const char *argument, const char *usage)
{
    bool asked = strcmp(argument, "--help") == 0 || strcmp(argument, "-h") == 0;
    fputs(usage, asked ? stdout : stderr);
    return asked ? EXIT_SUCCESS : EXIT_USAGE;
}

int cli_bad_value(const char *value, const char *expected)
{
    struct error error = {0};
    error_set(&error, "'%s' is not %s", value, expected);
    cli_fail(&error);
    return EXIT_USAGE;
}

static void print_usage(FILE *out)
{
    fputs("usage: sonde COMMAND [ARG...]\n\n"
          "Runs DTrace and SystemTap scripts on Linux, and records and reads its traces.\n\n",
          out);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        fprintf(out, "  %-8s%-29s%s\n", commands[i].name, commands[i].arguments,
                commands[i].summary);
}

static int cmd_help(int argc, char **argv)
{
    (void)argc, (void)argv;
    print_usage(stdout);
    return EXIT_SUCCESS;
}

static int cmd_version(int argc, char **argv)
{
    (void)argc, (void)argv;
    puts("sonde " SONDE_VERSION);
    return EXIT_SUCCESS;
}

static const struct command *find_command(const char *name)
{
    if (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0)
        name = "help";
    else if (strcmp(name, "--version") == 0 || strcmp(name, "-V") == 0)
        name = "version";
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (strcmp(name, commands[i].name) == 0)
            return &commands[i];
    return NULL;
}

int main(int argc, char **argv)
{
    const struct command *command = argc ? find_command(basename(argv[0])) : NULL;
    if (command && command->by_link)
        return command->run(argc, argv);
    if (argc < 2) {
        print_usage(stderr);
        return EXIT_USAGE;
    }
    command = find_command(argv[1]);
    if (command)
        return command->run(argc - 1, argv + 1);

    struct error error = {0};
    error_set(&error, "'%s' is not a command", argv[1]);
    error_hint(&error, "'sonde --help' lists them");
    cli_fail(&error);
    return EXIT_USAGE;
}
