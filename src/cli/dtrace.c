/* sonde dtrace: D scripts, with the flags, messages and exit statuses of dtrace(8). */
#include <fcntl.h>
#include <getopt.h>
#include <stdio.h>
#include <unistd.h>

#include "base/quantity.h"
#include "cli/commands.h"
#include "cli/dtrace_build.h"
#include "cli/list.h"
#include "cli/script.h"
#include "lang/d/d.h"
#include "lang/source.h"
#include "live/session.h"

static const char USAGE[] =
    "usage: sonde dtrace [FLAG...] [ARG...]\n"
    "\n"
    "  -s FILE          run the script in a file\n"
    "  -n PROGRAM       run [[[provider:]module:]function:]name [/predicate/] [{actions}]\n"
    "  -P, -m, -f       the same, where the description ends with a provider, module or function\n"
    "  -c COMMAND       start a command, as $target, and trace until it ends\n"
    "  -p PID           trace until a running process, $target, ends\n"
    "  -l               list the probes instead; with -v, also their arguments\n"
    "  -q               print only what the script prints\n"
    "  -F               indent by function entries and returns\n"
    "  -o FILE          append the output to a file\n"
    "  -x NAME[=VALUE]  set an option\n"
    "  -b SIZE          set the size of each CPU's buffer\n"
    "  -w               allow destructive actions\n"
    "  -Z               allow descriptions that match no probe\n"
    "  -C               run the C preprocessor, with any -D, -U, -I and -H\n"
    "  -L FOLDER        read the D libraries in a folder\n"
    "  -h               write a C header for the providers that the script declares\n"
    "  -G               write an object file for them, to link with the objects given as ARGs\n"
    "  -e               stop after compiling\n"
    "  -S               show the compiled code\n"
    "  -V               show the version\n"
    "  --folded         print aggregations of stacks for flame graphs; implies -q\n" SCRIPT_USAGE;

static const char SHORT_FLAGS[] = "+3:6:ab:c:CD:ef:FGhHi:I:lL:m:n:o:p:P:qs:SU:vVwx:X:Z";

enum {
    FLAG_FOLDED = 256,
    FLAG_HELP
};

static const struct option LONG_FLAGS[] = {
    SCRIPT_LONG_FLAGS,
    {"folded", no_argument, NULL, FLAG_FOLDED},
    {"help", no_argument, NULL, FLAG_HELP},
    {0},
};

/* The flags that only set an option. */
static const struct {
    char flag;
    const char *option;
} SHORTHANDS[] = {
    {'b', "bufsize"}, {'C', "cpp"},    {'D', "define"}, {'F', "flowindent"},
    {'H', "cpphdrs"}, {'I', "incdir"}, {'L', "libdir"}, {'q', "quiet"},
    {'U', "undef"},   {'X', "stdc"},   {'Z', "zdefs"},  {'w', "destructive"},
};

/* A flag that is acted on once all of them have been read. */
struct deferred {
    int flag;
    const char *value;
};

struct dtrace {
    struct arena arena;
    struct error error;
    struct d_options options;
    struct script_flags shared;
    struct d_request request;
    struct session_options session;
    VEC(struct deferred) deferred;
    VEC(struct target *) targets;
    bool lists, is_verbose;
    int product; /* 'h' or 'G', to build a program with probes instead of tracing */
    const char *product_path;
    const char *reply; /* what to print instead of running */
};

static int misused(struct dtrace *d)
{
    error_hint(&d->error, "'sonde dtrace --help' lists the flags");
    cli_fail(&d->error);
    return EXIT_USAGE;
}

static int take_flag(struct dtrace *d, int flag, const char *spelling)
{
    if (is_script_flag(flag))
        return script_take_flag(&d->shared, flag, optarg, &d->error);
    if (flag == 'D' || flag == 'U' || flag == 'x')
        venue_identify(&d->shared.venue, optarg);
    for (size_t i = 0; i < COUNT_OF(SHORTHANDS); i++)
        if (flag == SHORTHANDS[i].flag)
            return d_option_set(&d->arena, &d->options, SHORTHANDS[i].option, optarg, D_AT_START,
                                &d->error);
    d->lists |= flag == 'l';
    d->product = flag == 'h' || flag == 'G' ? flag : d->product;
    d->is_verbose |= flag == 'v';
    d->session.compile_only |= flag == 'e';
    d->session.list_code |= flag == 'S';
    switch (flag) {
    case 'x':
        return d_option_assign(&d->arena, &d->options, optarg, D_AT_START, &d->error);
    case FLAG_FOLDED:
        d->options.folds_stacks = d->options.quiet = d->options.hides_ids = true;
        return 0;
    case FLAG_HELP:
    case 'V':
        d->reply = flag == 'V' ? "dtrace: sonde " SONDE_VERSION "\n" : USAGE;
        return 0;
    case 'i':
        error_set(&d->error, "-i cannot be used: a probe's ID holds for one run only");
        return error_hint(&d->error, "name the probe with -n provider:module:function:name");
    case '3':
    case 'a':
        return error_set(&d->error, "sonde does not support %s", flag == '3' ? "-32" : spelling);
    default:
        if (optarg && flag != '6')
            vec_push(&d->arena, &d->deferred, (struct deferred){flag, optarg});
        return 0;
    }
}

/* Flags and the script's arguments may be mixed. Returns an exit status. */
static int read_flags(struct dtrace *d, int argc, char **argv)
{
    vec_push(&d->arena, &d->request.arguments, argv[0]);
    opterr = 0;
    optind = 0;
    for (bool flags_go_on = true; optind < argc;) {
        int at = optind ? optind : 1;
        int flag = flags_go_on ? getopt_long(argc, argv, SHORT_FLAGS, LONG_FLAGS, NULL) : -1;
        if (flag == '?') {
            error_set(&d->error, "'%s' is not a flag, or lacks its value", argv[at]);
            return misused(d);
        }
        if (flag != -1 && take_flag(d, flag, argv[at]) < 0)
            return cli_fail(&d->error);
        flags_go_on &= flag != -1 || optind == at;
        if (flag == -1 && optind < argc)
            vec_push(&d->arena, &d->request.arguments, argv[optind++]);
    }
    return EXIT_SUCCESS;
}

static int add_script(struct dtrace *d, int flag, const char *value)
{
    static const char field_flags[] = "Pmfn";
    struct d_script script = {.is_inline = flag != 's', .last_field = D_NAME};
    if (script.is_inline) {
        script.last_field = strchr(field_flags, flag) - field_flags;
        script.source =
            source_from_text(&d->arena, "<command line>", value, strlen(value), &d->error);
    } else {
        script.source = script_read(&d->shared, value, &d->error);
        d->request.arguments.items[0] = value;
    }
    vec_push(&d->arena, &d->request.scripts, script);
    return script.source ? 0 : -1;
}

static int add_target(struct dtrace *d, int flag, const char *value)
{
    int64_t pid = 0;
    if (flag == 'p' && !read_positive(value, INT32_MAX, &pid))
        return error_set(&d->error, "'%s' is not a process id", value);
    if (flag == 'c' && venue_allow_command(&d->shared.venue, &d->error) < 0)
        return -1;
    if (d->shared.venue.from) {
        d->request.target = (pid_t)pid;
        return 0;
    }
    struct target *target =
        flag == 'p' ? target_grab((pid_t)pid, &d->error) : target_prepare_line(value, &d->error);
    if (!target)
        return -1;
    vec_push(&d->arena, &d->targets, target);
    d->request.target = target_pid(d->targets.items[0]);
    return 0;
}

static int open_output(struct dtrace *d, const char *path)
{
    d->product_path = path;
    if (script_allow_output(&d->shared, path, &d->error) < 0)
        return -1;
    if (d->product)
        return 0;
    int fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    if (fd < 0)
        return error_errno(&d->error, "cannot write to %s", path);
    if (d->request.output_fd != STDOUT_FILENO)
        close(d->request.output_fd);
    d->request.output_fd = fd;
    return 0;
}

static int act_on_flags(struct dtrace *d)
{
    if (script_refuse_with_json(&d->shared, d->lists, "-l", &d->error) < 0 ||
        script_refuse_with_json(&d->shared, d->options.folds_stacks, "--folded", &d->error) < 0)
        return -1;
    vec_each(deferred, &d->deferred)
        if (!strchr("ocp", deferred->flag))
            script_add_input(&d->shared, deferred->flag == 's' ? deferred->value : "A D script");
    vec_each(deferred, &d->deferred)
        if (deferred->flag == 'o' && open_output(d, deferred->value) < 0)
            return -1;
    d->request.output_fd = script_take_output(&d->shared, d->request.output_fd);
    vec_each(deferred, &d->deferred) {
        int flag = deferred->flag;
        if (flag != 'o' &&
            (flag == 'c' || flag == 'p' ? add_target : add_script)(d, flag, deferred->value) < 0)
            return -1;
    }
    return 0;
}

static int open_venue(struct dtrace *d, char **argv)
{
    struct venue *venue = &d->shared.venue;
    venue->has_unseen_text = d->options.preprocesses || d->options.library_folders.count;
    vec_each(script, &d->request.scripts)
        venue_identify(venue, script->source->text);
    for (size_t i = 1; i < d->request.arguments.count; i++)
        venue_identify(venue, d->request.arguments.items[i]);
    return venue_open(venue, d->request.catalogue, argv, &d->request.target, &d->error);
}

/* Until this, each command is held before its exec. */
static int parse_and_execute(struct dtrace *d, struct d_compiler *compiler)
{
    if (d_parse(compiler) < 0)
        return -1;
    if (d->options.command_start == D_FROM_EXEC && !d_looks_into_processes(compiler))
        return 0;
    vec_each(target, &d->targets)
        if (target_execute(*target, &d->error) < 0)
            return -1;
    return 0;
}

static int list(struct dtrace *d, struct d_compiler *compiler)
{
    probe_list probes = {0};
    catalogue_list_each_process(d->request.catalogue);
    int status =
        d->request.scripts.count
            ? d_list_probes(compiler, &probes)
            : catalogue_match(d->request.catalogue, (struct probe_pattern){0}, &probes, &d->error);
    if (status < 0 && !(d->error.tag && strcmp(d->error.tag, "D_PDESC_ZERO") == 0))
        return -1;
    dup2(d->request.output_fd, STDOUT_FILENO);
    list_dtrace_heading(stdout);
    vec_each(probe, &probes)
        list_dtrace_row(stdout, d->request.catalogue, *probe, d->is_verbose);
    fflush(stdout);
    return status;
}

static int build(struct dtrace *d, struct d_compiler *compiler)
{
    mark_declarations probes = {0};
    if (d_read_providers(compiler, &probes) < 0)
        return -1;
    return cli_build_for_probes(&d->request, &probes, d->product == 'h', d->product_path,
                                &d->error);
}

static int announce_matches(struct dtrace *d)
{
    uint32_t total = 0;
    vec_each(script, &d->request.scripts) {
        const char *text = script->source->text;
        total += script->matches;
        if (d->options.quiet || d->session.compile_only)
            continue;
        if (script->is_inline)
            fprintf(stderr, "dtrace: description '%.*s'", (int)strcspn(text, "{/;"), text);
        else
            fprintf(stderr, "dtrace: script '%s'", script->source->name);
        fprintf(stderr, " matched %u probe%s\n", script->matches, script->matches == 1 ? "" : "s");
    }
    vec_each(note, &d->request.notes)
        fprintf(stderr, "dtrace: note: %s\n", *note);
    if (!total && !d->options.allows_unmatched && !d->session.compile_only)
        return error_set(&d->error, "no probes matched");
    return 0;
}

/* Returns the exit status, or -1. */
static int trace(struct dtrace *d, struct d_compiler *compiler)
{
    struct ir_program *program = d_compile(compiler);
    struct session_result result;
    d->shared.venue.is_lenient = d->options.allows_unmatched;
    if (!program ||
        venue_complete(&d->shared.venue, program, d->request.catalogue, &d->error) < 0 ||
        announce_matches(d) < 0)
        return -1;
    if (d->options.command_start >= D_FROM_POSTINIT && !d->session.compile_only)
        vec_each(target, &d->targets)
            target_run_to_main(*target);
    d->session.targets = d->targets.items;
    d->session.target_count = d->targets.count;
    d->session.output_fd = d->request.output_fd;
    d->session.buffer_bytes = d_kernel_buffer_bytes(&d->options);
    d->session.drain_interval_ns = d->options.switch_interval_ns;
    if (script_run(&d->shared, program, d->request.catalogue, &d->session, &result, &d->error) < 0)
        return -1;
    if (!result.stopped && !result.interrupted && !d->session.compile_only && !d->options.quiet)
        vec_each(target, &d->targets)
            if (target_has_ended(*target))
                fprintf(stderr, "dtrace: pid %d has exited\n", target_pid(*target));
    return result.stopped ? (uint8_t)result.status : EXIT_SUCCESS;
}

/* Linux passes all the flags of a #! line as one argument, and those end with -s. */
static char **split_interpreter_flags(struct arena *arena, int *argc, char **argv)
{
    const char *last = *argc > 2 && *argv[1] == '-' ? strrchr(argv[1], ' ') : NULL;
    if (!last || last[1] != '-' || last[strlen(last) - 1] != 's')
        return argv;
    words split = {0};
    vec_push(arena, &split, argv[0]);
    words_add_split(arena, &split, argv[1]);
    for (int i = 2; i <= *argc; i++)
        vec_push(arena, &split, argv[i]);
    *argc = (int)split.count - 1;
    return (char **)split.items;
}

static int run(struct dtrace *d, int argc, char **argv)
{
    argv = split_interpreter_flags(&d->arena, &argc, argv);
    d->options.hides_ids = getenv("_DTRACE_TESTING");
    if (d_options_inherit(&d->arena, &d->options, environ, &d->error) < 0)
        return cli_fail(&d->error);
    int status = read_flags(d, argc, argv);
    if (status != EXIT_SUCCESS)
        return status;
    if (d->reply)
        return fputs(d->reply, stdout) < 0;
    if (act_on_flags(d) < 0 || open_venue(d, argv) < 0)
        return cli_fail(&d->error);
    if (!d->request.scripts.count && !d->lists) {
        error_set(&d->error, "nothing to run: give -n PROGRAM or -s FILE");
        return misused(d);
    }
    struct d_compiler *compiler = d_compiler_new(&d->request, &d->error);
    status = d->product ? build(d, compiler) : parse_and_execute(d, compiler);
    if (status == 0 && !d->product)
        status = (d->lists ? list : trace)(d, compiler);
    d_compiler_free(compiler);
    return status < 0 ? cli_fail_tagged(&d->error, d->options.shows_tags) : status;
}

int dtrace_for(int argc, char **argv, struct script_caller caller)
{
    struct dtrace d = {.options = d_default_options(),
                       .shared = {&d.arena, .venue = {&d.arena, .caller = caller}}};
    d.request = (struct d_request){.arena = &d.arena,
                                   .catalogue = catalogue_new(&d.arena),
                                   .map = &d.shared.map,
                                   .options = &d.options,
                                   .output_fd = STDOUT_FILENO};
    int status = run(&d, argc, argv);
    if (d.error.set)
        script_tell_failure(&d.shared, d.request.output_fd, &d.error);
    vec_each(target, &d.targets)
        target_free(*target);
    venue_close(&d.shared.venue);
    catalogue_free(d.request.catalogue);
    arena_free(&d.arena);
    return status;
}

int cmd_dtrace(int argc, char **argv)
{
    return dtrace_for(argc, argv, (struct script_caller){0});
}
