#include "cli/stap_flags.h"

#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/quantity.h"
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

static int64_t number_option(struct stap_invocation *in, int flag, int64_t most)
{
    int64_t number;
    if (!read_positive(optarg, most, &number))
        return error_set(&in->error, "-%c takes a number from 1 to %ld, not '%s'", flag, most,
                         optarg);
    return number;
}

static void take_script_option(struct stap_invocation *in, int flag)
{
    struct stap_options *options = &in->options;
    if (flag == 'D' || flag == 'G' || flag == 'E')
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

static void take_option(struct stap_invocation *in, int flag)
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

int stap_take_flags(struct stap_invocation *in, int argc, char **argv)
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
