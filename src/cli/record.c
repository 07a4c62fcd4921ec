/* sonde record: writes a trace. */
#include <getopt.h>
#include <stdio.h>
#include <time.h>

#include "base/quantity.h"
#include "base/vec.h"
#include "cli/commands.h"
#include "cli/outputs.h"
#include "record/record.h"

static const char USAGE[] =
    "usage: sonde record [OPTION...] [-p PID | -a] [-- COMMAND [ARG...]]\n"
    "       sonde record [OPTION...] --for SCRIPT [ARG...] [-- COMMAND [ARG...]]\n\n"
    "Records system calls, scheduling, processes, page faults, interrupts and block I/O\n"
    "as a CTF trace, until the command or process ends, or Ctrl-C.\n\n"
    "  -o, --output DIR      a new or empty folder (default: sonde-DATE-TIME)\n"
    "  -p, --pid PID         this process and its descendants\n"
    "  -a, --all             the whole system, even with a command\n"
    "  -e, --event PATTERN   these probes too, as `sonde list` names them\n"
    "      --no-defaults     only those, and the births and ends of processes\n"
    "  -g, --stacks          kernel and user stacks, with their names and build ids\n"
    "      --for SCRIPT      just what a script needs, to run it later with --from; SCRIPT is a\n"
    "                        file or a tool, or `dtrace` or `stap` and then that command's flags\n"
    "      --map OLD=NEW     with --for, probe NEW wherever the script names OLD\n"
    "  -b, --buffer SIZE     for each CPU (default: 16m)\n"
    "      --ring SIZE       keep only the latest SIZE in memory; write it on SIGUSR1 and at the "
    "end\n";

typedef VEC(char *) word_list;

struct request {
    struct record_options options;
    word_list patterns;
    pid_t pid;
    bool takes_stdout;
    word_list script, maps; /* the words of --for; the flags of --map */
};

static bool is_command(const char *script)
{
    return strcmp(script, "dtrace") == 0 || strcmp(script, "stap") == 0;
}

/* Up to "--", a script's command has all the words, and a file those that are not options. */
static void take_script_words(struct request *request, int argc, char **argv)
{
    while (request->script.count && optind < argc && strcmp(argv[optind], "--") != 0 &&
           (is_command(request->script.items[0]) || *argv[optind] != '-'))
        vec_push(NULL, &request->script, argv[optind++]);
}

static int check_request(const struct request *request, bool has_command)
{
    const struct record_options *options = &request->options;
    bool has_script = request->script.count;
    bool has_scope = request->pid || has_command || options->whole_system || has_script;
    bool is_mixed = has_script
                        ? options->pattern_count || options->with_stacks || !options->with_defaults
                        : request->maps.count;
    return (request->pid && has_command) || !has_scope || is_mixed ? cli_usage("", USAGE) : -1;
}

/* These return a status, or -1 to go on. */
static int take_size(size_t *size)
{
    int64_t bytes;
    if (!read_size(optarg, &bytes) || !bytes)
        return cli_bad_value(optarg, "a size, such as 512k or 64m");
    *size = bytes;
    return -1;
}

static int take_option(struct request *request, int option)
{
    struct record_options *options = &request->options;
    int64_t pid;
    switch (option) {
    case 'b':
        return take_size(&options->buffer_size);
    case 'R':
        return take_size(&options->ring_size);
    case 'p':
        if (!read_positive(optarg, INT32_MAX, &pid))
            return cli_bad_value(optarg, "a process id");
        request->pid = (pid_t)pid;
        break;
    case 'e':
        vec_push(NULL, &request->patterns, optarg);
        break;
    case 'F':
        vec_push(NULL, &request->script, optarg);
        break;
    case 'M':
        vec_push(NULL, &request->maps, optarg);
        break;
    case 'o':
        options->folder = optarg;
        break;
    case 'a':
        options->whole_system = true;
        break;
    case 'N':
        options->with_defaults = false;
        break;
    case 'g':
        options->with_stacks = true;
        break;
    default:
        return cli_usage(option == 'h' ? "-h" : "", USAGE);
    }
    return -1;
}

static int parse_options(struct request *request, int argc, char **argv)
{
    static const struct option OPTIONS[] = {
        {"output", required_argument, NULL, 'o'}, {"pid", required_argument, NULL, 'p'},
        {"all", no_argument, NULL, 'a'},          {"event", required_argument, NULL, 'e'},
        {"no-defaults", no_argument, NULL, 'N'},  {"stacks", no_argument, NULL, 'g'},
        {"buffer", required_argument, NULL, 'b'}, {"ring", required_argument, NULL, 'R'},
        {"for", required_argument, NULL, 'F'},    {"map", required_argument, NULL, 'M'},
        {"help", no_argument, NULL, 'h'},         {0}};
    struct record_options *options = &request->options;
    for (int option; (option = getopt_long(argc, argv, "+o:p:ae:gb:h", OPTIONS, NULL)) != -1;) {
        int status = take_option(request, option);
        if (status >= 0)
            return status;
        take_script_words(request, argc, argv);
    }
    options->patterns = request->patterns.items;
    options->pattern_count = request->patterns.count;
    return check_request(request, optind < argc);
}

int cli_write_trace(const struct record_options *options, struct error *error)
{
    uint64_t count = 0;
    if (record_run(options, &count, error) < 0)
        return -1;
    if (options->folder && !options->ring_size)
        fprintf(stderr, "sonde: wrote %llu events to %s\n", (unsigned long long)count,
                options->folder);
    return 0;
}

/* The script's own command compiles it, and then records in place of running it. */
static int record_for_script(const struct request *request)
{
    const word_list *script = &request->script;
    bool has_command = is_command(script->items[0]);
    word_list argv = {0};
    vec_push(NULL, &argv, has_command ? script->items[0] : "run");
    vec_each(map, &request->maps) {
        vec_push(NULL, &argv, "--map");
        vec_push(NULL, &argv, *map);
    }
    if (!has_command)
        vec_push(NULL, &argv, "--");
    for (size_t i = has_command; i < script->count; i++)
        vec_push(NULL, &argv, script->items[i]);
    vec_push(NULL, &argv, NULL);
    optind = 0;
    int status = (!has_command                         ? run_for
                  : strcmp(argv.items[0], "stap") == 0 ? stap_for
                                                       : dtrace_for)(
        (int)argv.count - 1, argv.items, (struct script_caller){.recording = &request->options});
    vec_free(&argv);
    return status;
}

static int record(struct request *request, char *const *command)
{
    struct error error = {0};
    struct record_options *options = &request->options;
    int status = EXIT_SUCCESS;
    if (*command || request->pid)
        options->target = *command ? cli_start_command(command, request->takes_stdout, &error)
                                   : target_grab(request->pid, &error);
    if (!error.set && request->script.count)
        status = record_for_script(request);
    else if (!error.set)
        cli_write_trace(options, &error);
    if (options->target)
        target_free(options->target);
    return error.set ? cli_fail(&error) : status;
}

int cli_record(struct record_options options, pid_t pid, char *const *command, bool takes_stdout)
{
    return record(&(struct request){options, .pid = pid, takes_stdout}, command);
}

int cmd_record(int argc, char **argv)
{
    char dated[64];
    strftime(dated, sizeof(dated), "sonde-%Y%m%d-%H%M%S", localtime(&(time_t){time(NULL)}));
    struct request request = {.options = {dated, .with_defaults = true}};
    int status = parse_options(&request, argc, argv);
    if (status < 0)
        status = record(&request, argv + optind);
    vec_free(&request.patterns);
    vec_free(&request.script);
    vec_free(&request.maps);
    return status;
}
