/* Chooses the command: by the first argument, or by the name of the link that started sonde. */
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

#include "cli/commands.h"
#include "live/account.h"
#include "live/overload.h"

struct command {
    const char *name;
    int (*run)(int argc, char **argv);
    const char *arguments, *summary;
    bool by_link; /* a link to sonde with this name runs it */
};

static int cmd_help(int argc, char **argv);
static int cmd_version(int argc, char **argv);

static const struct command commands[] = {
    {"run", cmd_run, "[TOOL | FILE [ARG...]]", "Run a built-in tool, or a D or SystemTap script",
     false},
    {"dtrace", cmd_dtrace, "[FLAG...]", "Run D, with the flags of dtrace(8)", true},
    {"stap", cmd_stap, "[FLAG...] FILE [ARG...]", "Run SystemTap, with the flags of stap(1)", true},
    {"record", cmd_record, "[OPTION...] [-- CMD]", "Record a trace", false},
    {"dump", cmd_dump, "[OPTION...] TRACE...", "Print a trace's events", false},
    {"stats", cmd_stats, "[OPTION...] TRACE...", "Show where a trace's time and bytes went", false},
    {"export", cmd_export, "--html FILE TRACE...", "Write a page, or files for other viewers",
     false},
    {"lock", cmd_lock, "[record|report] [OPTION...]", "Show who waits for which lock", false},
    {"list", cmd_list, "[PATTERN...]", "List probes, with their typed arguments", false},
    {"doctor", cmd_doctor, "", "Show what this kernel and these privileges allow", false},
    {"help", cmd_help, "", "Show this text", false},
    {"version", cmd_version, "", "Show sonde's version", false},
};

static void print_usage(FILE *out)
{
    fputs("usage: sonde [OPTION...] COMMAND [ARG...]\n\n"
          "Runs DTrace and SystemTap scripts on Linux, and records and reads its traces.\n\n",
          out);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        fprintf(out, "  %-8s%-29s%s\n", commands[i].name, commands[i].arguments,
                commands[i].summary);
    fputs("\n"
          "  --user USER        run the command that is traced as this user\n"
          "  --as-caller        run it as the user who called sudo\n"
          "  --max-cpu PERCENT  stop if handlers take more of a CPU for 5 s (default: 90; 100 "
          "never)\n",
          out);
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
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (strcmp(name, commands[i].name) == 0)
            return &commands[i];
    return NULL;
}

/* These go into the environment, where a link such as `dtrace` can be given them too. */
static int take_option(int option, const char *spelling, struct error *error)
{
    const char *caller = getenv("SUDO_UID");
    switch (option) {
    case 'm':
        return overload_read_limit(optarg, error) < 0 ? -1 : setenv(OVERLOAD_VARIABLE, optarg, 1);
    case 'u':
        return setenv(ACCOUNT_VARIABLE, optarg, 1);
    case 'c':
        return caller ? setenv(ACCOUNT_VARIABLE, caller, 1) : 0;
    default:
        error_set(error, "'%s' is not an option of sonde itself, or lacks its value", spelling);
        return error_hint(error, "'sonde --help' lists them; a command's own come after it");
    }
}

static int run_named_command(int argc, char **argv)
{
    static const struct option OPTIONS[] = {
        {"max-cpu", required_argument, NULL, 'm'}, {"user", required_argument, NULL, 'u'},
        {"as-caller", no_argument, NULL, 'c'},     {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, 'V'},       {0}};
    struct error error = {0};
    opterr = 0;
    for (int option; !error.set && (option = getopt_long(argc, argv, "+hV", OPTIONS, NULL)) >= 0;) {
        if (option == 'h' || option == 'V')
            return (option == 'h' ? cmd_help : cmd_version)(argc, argv);
        take_option(option, argv[optind - 1], &error);
    }
    int first = optind;
    if (!error.set && first >= argc) {
        print_usage(stderr);
        return EXIT_USAGE;
    }
    const struct command *command = error.set ? NULL : find_command(argv[first]);
    if (command) {
        opterr = 1;
        optind = 0;
        return command->run(argc - first, argv + first);
    }
    if (!error.set) {
        error_set(&error, "'%s' is not a command", argv[first]);
        error_hint(&error, "'sonde --help' lists them");
    }
    cli_fail(&error);
    return EXIT_USAGE;
}

int main(int argc, char **argv)
{
    const struct command *link = argc ? find_command(basename(argv[0])) : NULL;
    int status = link && link->by_link ? link->run(argc, argv) : run_named_command(argc, argv);
    struct error error = {0};
    if (fflush(stdout) != 0 || ferror(stdout))
        error_errno(&error, "cannot write the output");
    return error.set && status == EXIT_SUCCESS ? cli_fail(&error) : status;
}
