/* sonde record: writes a trace. */
#include <getopt.h>
#include <stdio.h>
#include <time.h>

#include "base/quantity.h"
#include "base/vec.h"
#include "cli/commands.h"
#include "record/record.h"

static const char USAGE[] =
    "usage: sonde record [OPTION...] [-p PID | -a] [-- COMMAND [ARG...]]\n\n"
    "Records system calls, scheduling, processes, page faults, interrupts and block I/O\n"
    "as a CTF trace, until the command or process ends, or Ctrl-C.\n\n"
    "  -o, --output DIR      a new or empty folder (default: sonde-DATE-TIME)\n"
    "  -p, --pid PID         this process and its descendants\n"
    "  -a, --all             the whole system, even with a command\n"
    "  -e, --event PATTERN   these probes too, as `sonde list` names them\n"
    "      --no-defaults     only those, and the births and ends of processes\n"
    "  -g, --stacks          kernel and user stacks, with their names and build ids\n"
    "  -b, --buffer SIZE     for each CPU (default: 16m)\n"
    "      --ring SIZE       keep only the latest SIZE in memory; write it on SIGUSR1 and at the "
    "end\n";

struct request {
    struct record_options options;
    VEC(char *) patterns;
    pid_t pid;
};

/* Returns a status, or -1 to go on. */
static int parse_options(struct request *request, int argc, char **argv)
{
    static const struct option OPTIONS[] = {
        {"output", required_argument, NULL, 'o'}, {"pid", required_argument, NULL, 'p'},
        {"all", no_argument, NULL, 'a'},          {"event", required_argument, NULL, 'e'},
        {"no-defaults", no_argument, NULL, 'N'},  {"stacks", no_argument, NULL, 'g'},
        {"buffer", required_argument, NULL, 'b'}, {"ring", required_argument, NULL, 'R'},
        {"help", no_argument, NULL, 'h'},         {0}};
    struct record_options *options = &request->options;
    for (int option; (option = getopt_long(argc, argv, "+o:p:ae:gb:h", OPTIONS, NULL)) != -1;) {
        int64_t number = 0;
        if (option == 'h' || option == '?')
            return cli_usage(option == 'h' ? "-h" : "", USAGE);
        if (option == 'p' && (!read_count(optarg, &number) || !number || number > INT32_MAX))
            return cli_bad_value(optarg, "a process id");
        if ((option == 'b' || option == 'R') && (!read_size(optarg, &number) || !number))
            return cli_bad_value(optarg, "a size, such as 512k or 64m");
        if (option == 'p')
            request->pid = (pid_t)number;
        else if (number)
            *(option == 'b' ? &options->buffer_size : &options->ring_size) = number;
        if (option == 'e')
            vec_push(NULL, &request->patterns, optarg);
        options->folder = option == 'o' ? optarg : options->folder;
        options->whole_system |= option == 'a';
        options->with_defaults &= option != 'N';
        options->with_stacks |= option == 'g';
    }
    options->patterns = request->patterns.items;
    options->pattern_count = request->patterns.count;
    bool has_command = optind < argc;
    return (request->pid && has_command) || !(request->pid || has_command || options->whole_system)
               ? cli_usage("", USAGE)
               : -1;
}

int cli_record(struct record_options options, pid_t pid, char *const *command)
{
    struct error error = {0};
    if (*command || pid)
        options.target = *command ? target_start(command, &error) : target_grab(pid, &error);
    uint64_t count = 0;
    if (!error.set && record_run(&options, &count, &error) == 0 && options.folder &&
        !options.ring_size)
        fprintf(stderr, "sonde: wrote %llu events to %s\n", (unsigned long long)count,
                options.folder);
    if (options.target)
        target_free(options.target);
    return error.set ? cli_fail(&error) : EXIT_SUCCESS;
}

int cmd_record(int argc, char **argv)
{
    char dated[64];
    strftime(dated, sizeof(dated), "sonde-%Y%m%d-%H%M%S", localtime(&(time_t){time(NULL)}));
    struct request request = {.options = {dated, .with_defaults = true}};
    int status = parse_options(&request, argc, argv);
    if (status < 0)
        status = cli_record(request.options, request.pid, argv + optind);
    vec_free(&request.patterns);
    return status;
}
