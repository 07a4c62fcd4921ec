/* The actions that do something on the host other than print. */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/shell.h"
#include "lang/d/output/format.h"

/* The quote that is open at the end of a shell command, or 0. A command within it starts afresh. */
static char open_quote(const struct strbuf *command)
{
    VEC(char) awaited = {0}; /* what closes each quote and bracket that is open */
    for (size_t i = 0; i < command->length; i++) {
        char c = command->data[i], closer = (char)(awaited.count ? vec_last(&awaited) : 0);
        bool is_substitution = c == '$' && i + 1 < command->length && command->data[i + 1] == '(';
        if (closer && c == closer)
            awaited.count--;
        else if (closer == '\'')
            continue;
        else if (c == '"' || c == '`' || (c == '\'' && closer != '"'))
            vec_push(NULL, &awaited, c);
        else if (is_substitution || (c == '(' && closer != '"'))
            vec_push(NULL, &awaited, ')');
        i += c == '\\' || is_substitution;
    }
    char closer = (char)(awaited.count ? vec_last(&awaited) : 0);
    vec_free(&awaited);
    return (char)(closer == '"' || closer == '\'' ? closer : 0);
}

/*
 * A traced program must not get to write shell code. So its text goes to the shell as a parameter,
 * and the command only refers to that.
 */
static void refer_to_parameter(struct strbuf *command, size_t number)
{
    char quote = open_quote(command);
    strbuf_printf(command,
                  !quote         ? "\"${%zu}\""
                  : quote == '"' ? "${%zu}"
                                 : "'\"${%zu}\"'",
                  number);
}

/* With `parameters`, what was traced is added to those, and the text refers to it. */
static const char *compose(struct d_console *console, const struct d_format *format,
                           const struct datum *args, struct arena *arena, words *parameters)
{
    struct host *host = console->host;
    struct strbuf *text = &host->out;
    bool escapes = host->escapes;
    host->escapes = false;
    size_t before = text->length;
    size_t count = 0;
    vec_each(conversion, &format->conversions) {
        strbuf_add(text, conversion->text, conversion->text_length);
        size_t start = text->length;
        if (conversion->letter)
            args = d_put_conversion(console, conversion, args);
        if (parameters && conversion->is_traced) {
            vec_push(arena, parameters, arena_strdup(arena, strbuf_text(text) + start));
            text->length = start;
            refer_to_parameter(text, ++count);
        }
    }
    const char *composed = arena_strdup(arena, strbuf_text(text) + before);
    text->length = before;
    host->escapes = escapes;
    return composed;
}

static void run_shell(struct d_console *console, char *const *argv)
{
    if (shell_run(argv) < 0)
        d_warn(console, "system() cannot run /bin/sh: %s", strerror(errno));
}

struct command {
    struct host_errand errand; /* first, to be cast from */
    struct d_console *console;
    char *const *argv;
};

static void run_command(struct host_errand *errand)
{
    const struct command *command = (const struct command *)errand;
    run_shell(command->console, command->argv);
}

/* A command of BEGIN's is there to be traced. JSON has no place in its lines for what it prints. */
static void put_off(struct d_console *console, char *const *argv)
{
    struct host *host = console->host;
    struct command *command = arena_new(console->arena, struct command);
    *command = (struct command){{host->json ? 0 : host->out.length, run_command}, console, argv};
    vec_push(console->arena, &host->errands, &command->errand);
}

int d_step_system(struct d_console *console, const void *detail, const struct datum *args)
{
    static const char *const start[] = {"sh", "-c", "the command", "sh"};
    struct host *host = console->host;
    struct arena scratch = {0}, *arena = host->is_beginning ? console->arena : &scratch;
    words argv = {0};
    for (size_t i = 0; i < COUNT_OF(start); i++)
        vec_push(arena, &argv, start[i]);
    const char *command = compose(console, detail, args, arena, &argv);
    argv.items[2] = command;
    vec_push(arena, &argv, NULL);
    if (host->is_beginning) {
        put_off(console, (char *const *)argv.items);
    } else {
        host->flush(host);
        run_shell(console, (char *const *)argv.items);
    }
    arena_free(&scratch);
    return 0;
}

/* No name at all goes back to where the output went at first. */
int d_step_reopen(struct d_console *console, const void *detail, const struct datum *args)
{
    const struct d_format *format = detail;
    struct arena arena = {0};
    console->host->flush(console->host);
    const char *path = compose(console, format, args, &arena, NULL);
    if (console->original_fd < 0)
        console->original_fd = fcntl(console->output_fd, F_DUPFD_CLOEXEC, 0);
    int fd = format->conversions.count ? open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666)
                                       : dup(console->original_fd);
    if (fd < 0) {
        d_warn(console, "couldn't freopen() \"%s\": %s", path, strerror(errno));
    } else {
        dup2(fd, console->output_fd);
        console->host->escapes = isatty(fd);
        close(fd);
    }
    arena_free(&arena);
    return 0;
}

/* A terminal or a pipe cannot be emptied, and that is no error. */
int d_step_truncate(struct d_console *console, const void *detail, const struct datum *args)
{
    (void)detail, (void)args;
    console->host->flush(console->host);
    if (ftruncate(console->output_fd, 0) == 0)
        lseek(console->output_fd, 0, SEEK_SET);
    return 0;
}

/* The values are a name and a setting, which is empty if none was given. */
int d_step_set_option(struct d_console *console, const void *detail, const struct datum *args)
{
    struct error why = {0};
    (void)detail;
    if (d_option_set(console->arena, console->options, args[0].bytes,
                     args[1].length ? args[1].bytes : NULL, D_WHILE_TRACING, &why) < 0)
        d_warn(console, "setopt(): %s", why.message);
    return 0;
}

/* The values are a process and a signal. */
int d_step_signal(struct d_console *console, const void *detail, const struct datum *args)
{
    (void)detail;
    if (args[0].number > 0 && kill((pid_t)args[0].number, (int)args[1].number) < 0)
        d_warn(console, "cannot send signal %ld to process %ld: %s", args[1].number, args[0].number,
               strerror(errno));
    return 0;
}
