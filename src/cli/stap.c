/* sonde stap: runs a SystemTap script, with the flags and exit statuses of stap(1). */
#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "cli/commands.h"
#include "cli/script.h"
#include "lang/source.h"
#include "lang/stap/stap.h"
#include "live/session.h"
#include "probe/pattern.h"

static const char USAGE[] =
    "usage: sonde stap [OPTION...] FILE [ARG...]    or -, for standard input\n"
    "       sonde stap [OPTION...] -e SCRIPT [ARG...]\n"
    "       sonde stap -l POINT, or -L POINT to see its variables too\n"
    "\n"
    "  -E SCRIPT        run this script too\n"
    "  -c CMD           run a command, and trace until it ends; it is target()\n"
    "  -x PID           make a running process target()\n"
    "  -o FILE          write the output to a file\n"
    "  -T SECONDS       stop after this long\n"
    "  -G NAME=VALUE    set a global variable\n"
    "  -D NAME=VALUE    set a limit, such as MAXSTRINGLEN or MAXMAPENTRIES\n"
    "  -I FOLDER        use the tapsets in a folder\n"
    "  -s MEGABYTES     the size of each CPU's buffer\n"
    "  -m NAME          keep the files of procfs probes in /var/tmp/systemtap-USER/NAME\n"
    "  -p PASS          stop after 1 parsing, 2 checking, 3 lowering or 4 generating code\n"
    "  -v               say how long each pass took; -vvv also lists the code\n"
    "  -w               leave out warnings\n"
    "  -W               refuse a script that gets a warning\n"
    "  -g               allow what does more than observe\n"
    "  --folded         at the end, print arrays of backtraces for flame graphs\n" SCRIPT_USAGE
    "  --skip-badvars   take a $variable that is not there, or cannot be read, as 0\n"
    "  --compatible VERSION, --suppress-handler-errors, --suppress-time-limits\n";

enum {
    FOLDED_STRING_SIZE = 2048 /* a flame graph is drawn from the outermost frame */
};

enum pass {
    PASS_PARSE = 1,
    PASS_CHECK,
    PASS_LOWER,
    PASS_GENERATE,
    PASS_RUN,
};

enum {
    OPTION_FOLDED = 256,
    OPTION_COMPATIBLE,
    OPTION_QUIET_ERRORS,
    OPTION_NO_LIMITS,
    OPTION_SKIP_BAD,
    OPTION_HIDE_GLOBALS,
    OPTION_MOOT, /* about building a kernel module, so there is nothing to do */
};

static const struct option LONG_OPTIONS[] = {
    {"help", no_argument, NULL, 'h'},
    {"version", no_argument, NULL, 'V'},
    {"verbose", no_argument, NULL, 'v'},
    SCRIPT_LONG_FLAGS,
    {"folded", no_argument, NULL, OPTION_FOLDED},
    {"compatible", required_argument, NULL, OPTION_COMPATIBLE},
    {"suppress-handler-errors", no_argument, NULL, OPTION_QUIET_ERRORS},
    {"suppress-time-limits", no_argument, NULL, OPTION_NO_LIMITS},
    {"skip-badvars", no_argument, NULL, OPTION_SKIP_BAD},
    {"no-global-var-display", no_argument, NULL, OPTION_HIDE_GLOBALS},
    {"all-modules", no_argument, NULL, OPTION_MOOT},
    {"bpf", no_argument, NULL, OPTION_MOOT},
    {"color", optional_argument, NULL, OPTION_MOOT},
    {"disable-cache", no_argument, NULL, OPTION_MOOT},
    {"ldd", no_argument, NULL, OPTION_MOOT},
    {"poison-cache", no_argument, NULL, OPTION_MOOT},
    {"privilege", optional_argument, NULL, OPTION_MOOT},
    {"prologue-searching", optional_argument, NULL, OPTION_MOOT},
    {"runtime", required_argument, NULL, OPTION_MOOT},
    {"vp", required_argument, NULL, OPTION_MOOT},
    {0},
};

struct invocation {
    struct arena arena;
    struct stap_options options;
    struct script_flags shared;
    struct session_options session;
    const char *script, *listed, *command;
    bool list_variables, refuses_warnings, done;
    int64_t last_pass, pid;
    int verbosity;
    uint64_t pass_start_ns;

    struct catalogue *catalogue;
    struct target *target;
    struct error error;
};

static int64_t number_option(struct invocation *in, int flag, int64_t most)
{
    char *end;
    int64_t number = strtoll(optarg, &end, 10);
    if (*end || number < 1 || number > most)
        return error_set(&in->error, "-%c takes a number from 1 to %ld, not '%s'", flag, most,
                         optarg);
    return number;
}

static void take_script_option(struct invocation *in, int flag)
{
    struct stap_options *options = &in->options;
    if (flag == 'D' || flag == 'G')
        venue_identify(&in->shared.venue, optarg);
    switch (flag) {
    case 'D':
        in->session.may_overload |= pattern_matches("STP_NO_OVERLOAD*", optarg);
        stap_define(options, optarg, &in->error);
        break;
    case 'G':
        vec_push(&in->arena, &options->globals, optarg);
        break;
    case 'I':
        vec_push(&in->arena, &options->tapset_folders, optarg);
        break;
    case 'E':
        vec_push(&in->arena, &options->more_scripts, optarg);
        break;
    case 'm':
        if (!*optarg || *optarg == '.' || strchr(optarg, '/') || strlen(optarg) > NAME_MAX)
            error_set(&in->error, "-m takes a name for a folder, not '%s'", optarg);
        options->module = optarg;
        break;
    case OPTION_SKIP_BAD:
        options->skips_bad_variables = true;
        break;
    case OPTION_HIDE_GLOBALS:
        options->hides_unread_globals = true;
        break;
    case 'g':
        options->guru = true;
        break;
    case 'w':
        options->no_warnings = true;
        break;
    case OPTION_FOLDED:
        options->folds_stacks = true;
        if (options->limits.string_size < FOLDED_STRING_SIZE)
            options->limits.string_size = FOLDED_STRING_SIZE;
        break;
    case OPTION_COMPATIBLE:
        options->version = optarg;
        break;
    case OPTION_NO_LIMITS:
        options->limits.actions = INT64_MAX / 10;
        in->session.may_overload = true;
        break;
    case OPTION_QUIET_ERRORS:
        options->quiet_errors = true;
        break;
    default:
        if (flag == SCRIPT_MAP)
            options->map = &in->shared.map;
        if (is_script_flag(flag))
            script_take_flag(&in->shared, flag, optarg, &in->error);
    }
}

static void take_option(struct invocation *in, int flag)
{
    switch (flag) {
    case 'e':
        if (in->script)
            error_set(&in->error, "only one script can be given with -e");
        in->script = optarg;
        break;
    case 'l':
    case 'L':
        in->listed = optarg;
        in->list_variables = flag == 'L';
        break;
    case 'c':
        in->command = optarg;
        break;
    case 'o':
        in->options.output = optarg;
        break;
    case 'x':
        in->pid = number_option(in, flag, INT32_MAX);
        break;
    case 'p':
        in->last_pass = number_option(in, flag, PASS_RUN);
        break;
    case 'T':
        in->session.time_limit_ns = number_option(in, flag, INT32_MAX) * NS_PER_SECOND;
        break;
    case 's':
        in->session.buffer_bytes = (size_t)number_option(in, flag, 1024) << 20;
        break;
    case 'W':
        in->refuses_warnings = true;
        break;
    case 'v':
        in->verbosity++;
        break;
    case 'h':
    case 'V':
        fputs(flag == 'h' ? USAGE : "sonde " SONDE_VERSION ", for the language of SystemTap 5.6\n",
              stdout);
        in->done = true;
        break;
    default:
        take_script_option(in, flag);
    }
}

static int take_options(struct invocation *in, int argc, char **argv)
{
    static const char FLAGS[] = ":e:E:l:L:c:o:x:p:T:s:D:G:I:d:m:B:vgwWkuPhV";
    for (int flag; (flag = getopt_long(argc, argv, FLAGS, LONG_OPTIONS, NULL)) >= 0;) {
        const char *name = optopt > 0 && optopt < OPTION_FOLDED
                               ? arena_printf(&in->arena, "-%c", optopt)
                               : argv[optind - 1];
        if (flag == '?' || flag == ':') {
            error_set(&in->error, flag == '?' ? "stap has no option %s" : "%s needs a value", name);
            return error_hint(&in->error, "'sonde stap --help' lists the options");
        }
        take_option(in, flag);
    }
    if (in->command && in->pid)
        error_set(&in->error, "-c and -x each name the target: give only one");
    script_refuse_with_json(&in->shared, in->listed, "-l", &in->error);
    script_refuse_with_json(&in->shared, in->options.folds_stacks, "--folded", &in->error);
    if (!in->options.output && !in->done)
        in->session.output_fd = script_take_output(&in->shared, STDOUT_FILENO);
    return in->error.set ? -1 : 0;
}

/* `words` are what is left of the command line. */
static const struct source *read_script(struct invocation *in, char **words)
{
    const char *text =
        in->listed ? arena_printf(&in->arena, "probe %s {}", in->listed) : in->script;
    const char *path = text || !*words ? NULL : *words++;
    while (*words)
        vec_push(&in->arena, &in->options.arguments, *words++);
    script_add_input(&in->shared, path ? path : "A SystemTap script");
    if (text)
        return source_from_text(&in->arena, "<input>", text, strlen(text), &in->error);
    if (path)
        return source_from_file(&in->arena, path, &in->error);
    error_set(&in->error, "stap needs a script: a file, -e SCRIPT, or - for standard input");
    return NULL;
}

static int open_venue(struct invocation *in, const struct source *source, char **argv)
{
    struct venue *venue = &in->shared.venue;
    pid_t target = (pid_t)in->pid;
    venue_identify(venue, source->text);
    vec_each(argument, &in->options.arguments)
        venue_identify(venue, *argument);
    if ((in->command && venue_allow_command(venue, &in->error) < 0) ||
        venue_open(venue, in->catalogue, argv, &target, &in->error) < 0)
        return -1;
    in->pid = target;
    return 0;
}

/* Returns whether that was the last pass to make. */
static bool end_pass(struct invocation *in, enum pass pass, const char *what)
{
    uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);
    if (in->verbosity)
        fprintf(stderr, "Pass %d: %s in %.1f ms.\n", pass, what,
                (double)(now_ns - in->pass_start_ns) / NS_PER_MS);
    in->pass_start_ns = now_ns;
    return pass >= in->last_pass;
}

static int list(struct invocation *in, struct script *script)
{
    struct strbuf lines = {0};
    int status = stap_list(script, in->list_variables, &lines);
    fputs(strbuf_text(&lines), stdout);
    strbuf_free(&lines);
    return status;
}

static int check(struct invocation *in, struct script *script)
{
    struct strbuf warnings = {0};
    int status = stap_check(script, &warnings);
    fputs(strbuf_text(&warnings), stderr);
    if (status == 0 && warnings.length && in->refuses_warnings)
        status = error_set(&in->error, "-W makes a warning an error");
    strbuf_free(&warnings);
    return status;
}

/*
 * Process probes need it to be matched; it runs only once they are attached. A process of -x only
 * gives target() its value: the run outlasts it.
 */
static int start_target(struct invocation *in)
{
    in->options.target = in->pid;
    if (!in->command)
        return 0;
    if (!(in->target = target_start_line(in->command, &in->error)))
        return -1;
    in->options.target = target_pid(in->target);
    in->session.targets = &in->target;
    in->session.target_count = 1;
    return 0;
}

static int prepare_run(struct invocation *in)
{
    in->session.compile_only = in->last_pass < PASS_RUN;
    in->session.list_code = in->verbosity >= 3;
    if (in->session.compile_only)
        return 0;
    if (in->pid && !in->shared.venue.from && !in->options.no_warnings &&
        kill((pid_t)in->pid, 0) < 0 && errno == ESRCH)
        fprintf(stderr, "WARNING: -x %ld: there is no such process\n", in->pid);
    if (in->options.output) {
        if (venue_allow_output(&in->shared.venue, in->options.output, &in->error) < 0)
            return -1;
        in->session.output_fd =
            open(in->options.output, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
        in->options.output_fd = in->session.output_fd;
        if (in->session.output_fd < 0)
            return error_errno(&in->error, "cannot write %s", in->options.output);
    }
    return 0;
}

/* Returns whether the command of -c ended by itself, and badly. */
static bool command_failed(struct invocation *in, const struct session_result *result)
{
    if (!in->target || result->interrupted ||
        poll(&(struct pollfd){target_fd(in->target), POLLIN, 0}, 1, 0) != 1)
        return false;
    int status = target_wait(in->target);
    if (status && !in->options.no_warnings)
        fprintf(stderr, "WARNING: Child process exited with %s %d\n",
                WIFSIGNALED(status) ? "signal" : "status",
                WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status));
    return status != 0;
}

static int run(struct invocation *in, struct script *script, struct ir_program *program)
{
    struct session_result result;
    if (in->verbosity && in->last_pass == PASS_RUN)
        fputs("Pass 5: starting run.\n", stderr);
    if (script_run(&in->shared, program, in->catalogue, &in->session, &result, &in->error))
        return -1;
    int64_t errors = stap_error_count(script);
    if (errors && !in->options.no_warnings)
        fprintf(stderr, "WARNING: Number of errors: %ld\n", errors);
    bool failed =
        command_failed(in, &result) || result.status || (errors && !in->options.quiet_errors);
    end_pass(in, in->last_pass, in->last_pass == PASS_RUN ? "run completed" : "generated code");
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

/* Returns the exit status, or -1 with an error. */
static int make_passes(struct invocation *in, const struct source *source)
{
    struct script *script = stap_parse(&in->arena, source, &in->options, in->catalogue, &in->error);
    if (!script || end_pass(in, PASS_PARSE, "parsed the script"))
        return script ? 0 : -1;
    if (start_target(in))
        return -1;
    if (in->listed)
        return list(in, script);
    if (check(in, script))
        return -1;
    if (end_pass(in, PASS_CHECK, "found its probes and types"))
        return 0;
    struct ir_program *program = prepare_run(in) ? NULL : stap_lower(script);
    if (program && venue_complete(&in->shared.venue, program, in->catalogue, &in->error))
        return -1;
    if (!program || end_pass(in, PASS_LOWER, "lowered it"))
        return program ? 0 : -1;
    return run(in, script, program);
}

static void report(const struct error *error)
{
    struct strbuf text = {0};
    error_render(&text, error, error->tag ? error->tag : "error", false);
    fputs(strbuf_text(&text), stderr);
    strbuf_free(&text);
}

int stap_for(int argc, char **argv, struct script_caller caller)
{
    struct invocation in = {.options = stap_default_options(),
                            .session.output_fd = STDOUT_FILENO,
                            .last_pass = PASS_RUN,
                            .pass_start_ns = clock_ns(CLOCK_MONOTONIC)};
    in.shared = (struct script_flags){&in.arena, .venue = {&in.arena, .caller = caller}};
    in.options.module = arena_printf(&in.arena, "stap_%d", getpid());
    in.catalogue = catalogue_new(&in.arena);
    int status = take_options(&in, argc, argv);
    if (status == 0 && !in.done) {
        const struct source *source = read_script(&in, argv + optind);
        status = source && open_venue(&in, source, argv) == 0 ? make_passes(&in, source) : -1;
    }
    if (status < 0) {
        script_tell_failure(&in.shared, in.session.output_fd, &in.error);
        report(&in.error);
    }
    if (in.target)
        target_free(in.target);
    if (in.options.output && in.session.output_fd > STDERR_FILENO)
        close(in.session.output_fd);
    venue_close(&in.shared.venue);
    catalogue_free(in.catalogue);
    arena_free(&in.arena);
    return status < 0 ? EXIT_FAILURE : status;
}

int cmd_stap(int argc, char **argv)
{
    return stap_for(argc, argv, (struct script_caller){0});
}
