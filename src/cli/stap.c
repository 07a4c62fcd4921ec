/* sonde stap: runs a SystemTap script, with the flags and exit statuses of stap(1). */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "cli/commands.h"
#include "cli/list.h"
#include "cli/stap_flags.h"
#include "lang/source.h"
#include "sym/task.h"

/* `words` are what is left of the command line. */
static const struct source *read_script(struct stap_invocation *in, char **words)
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
        return script_read(&in->shared, path, &in->error);
    error_set(&in->error, "stap needs a script: a file, -e SCRIPT, or - for standard input");
    return NULL;
}

static int open_venue(struct stap_invocation *in, const struct source *source, char **argv)
{
    struct venue *venue = &in->shared.venue;
    pid_t target = (pid_t)in->pid;
    venue->has_unseen_text = in->options.tapset_folders.count;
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
static bool end_pass(struct stap_invocation *in, enum pass pass, const char *what)
{
    uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);
    if (in->verbosity)
        fprintf(stderr, "Pass %d: %s in %.1f ms.\n", pass, what,
                (double)(now_ns - in->pass_start_ns) / NS_PER_MS);
    in->pass_start_ns = now_ns;
    return pass >= in->last_pass;
}

static int list(struct stap_invocation *in, struct script *script)
{
    struct strbuf lines = {0};
    int status = stap_list(script, in->list_variables, &lines);
    list_write(stdout, &lines);
    return status;
}

static int check(struct stap_invocation *in, struct script *script)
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
static int start_target(struct stap_invocation *in)
{
    in->options.target = in->pid;
    if (in->pid && !in->shared.venue.from)
        task_await_start((pid_t)in->pid);
    if (!in->command)
        return 0;
    if (!(in->target = target_start_line(in->command, &in->error)))
        return -1;
    in->options.target = target_pid(in->target);
    in->session.targets = &in->target;
    in->session.target_count = 1;
    return 0;
}

static int prepare_run(struct stap_invocation *in)
{
    in->session.compile_only = in->last_pass < PASS_RUN;
    in->session.list_code = in->verbosity >= 3;
    if (in->session.compile_only)
        return 0;
    if (in->pid && !in->shared.venue.from && !in->options.no_warnings &&
        kill((pid_t)in->pid, 0) < 0 && errno == ESRCH)
        fprintf(stderr, "WARNING: -x %ld: there is no such process\n", in->pid);
    if (in->options.output) {
        if (script_allow_output(&in->shared, in->options.output, &in->error) < 0)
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
static bool command_failed(struct stap_invocation *in, const struct session_result *result)
{
    if (!in->target || result->interrupted || !target_has_ended(in->target))
        return false;
    int status = target_wait(in->target);
    if (status && !in->options.no_warnings)
        fprintf(stderr, "WARNING: Child process exited with %s %d\n",
                WIFSIGNALED(status) ? "signal" : "status",
                WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status));
    return status != 0;
}

static int run(struct stap_invocation *in, struct script *script, struct ir_program *program)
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
static int make_passes(struct stap_invocation *in, const struct source *source)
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
    struct stap_invocation in = {.options = stap_default_options(),
                                 .session.output_fd = STDOUT_FILENO,
                                 .last_pass = PASS_RUN,
                                 .pass_start_ns = clock_ns(CLOCK_MONOTONIC)};
    in.shared = (struct script_flags){&in.arena, .venue = {&in.arena, .caller = caller}};
    in.options.module = arena_printf(&in.arena, "stap_%d", getpid());
    in.catalogue = catalogue_new(&in.arena);
    int status = stap_take_flags(&in, argc, argv);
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
