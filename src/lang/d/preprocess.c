/* dtrace -C: the system's C preprocessor, with its line markers turned into sources. */
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "lang/d/compiler.h"
#include "lang/source.h"

/* Without __GNUC__, the system's headers keep to the C that D can parse. */
static const char *const STANDARD_FLAGS[] = {
    "-U__GNUC__", "-D__SUNW_D=1", "-D__SUNW_D_64=1", "-D__SUNW_D_VERSION=0x02000000", "-D__sonde=1",
};

/* A descriptor to read the script from under its own name, without its #! line. */
static int open_input(const struct source *source)
{
    int fd = memfd_create("script", MFD_CLOEXEC);
    const char *text = source->text;
    const char *line = strncmp(text, "#!", 2) == 0 ? text : strstr(text, "\n#!");
    /* One that ends a comment is none. */
    if (line && memmem(line, strcspn(line + 1, "\n") + 1, "*/", 2))
        line = NULL;
    int before = line ? (int)(line - text) + (*line == '\n') : 0;
    dprintf(fd, "#line 1 \"%.*s\"\n%.*s%s\n", (int)strcspn(source->name, "\"\\\n"), source->name,
            before, text, line ? strchrnul(text + before, '\n') : text);
    lseek(fd, 0, SEEK_SET);
    return fd;
}

static pid_t start(struct d_compiler *c, int input, int output)
{
    words argv = {0};
    vec_push(c->arena, &argv, c->options->preprocessor);
    for (size_t i = 0; i < COUNT_OF(STANDARD_FLAGS); i++)
        vec_push(c->arena, &argv, STANDARD_FLAGS[i]);
    vec_each(flag, &c->options->preprocessor_flags)
        vec_push(c->arena, &argv, *flag);
    vec_push(c->arena, &argv, NULL);

    pid_t pid;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    errno = posix_spawnp(&pid, argv.items[0], &actions, NULL, (char **)argv.items, environ);
    if (errno) {
        error_errno(c->error, "cannot run the C preprocessor, %s", argv.items[0]);
        pid = error_hint(c->error, "install it (the package cpp), or leave out -C");
    }
    posix_spawn_file_actions_destroy(&actions);
    return pid;
}

static int run(struct d_compiler *c, const struct source *source, struct strbuf *text)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return error_errno(c->error, "cannot make a pipe");
    int input = open_input(source);
    pid_t pid = start(c, input, ends[1]);
    close(input);
    close(ends[1]);
    if (pid > 0 && file_read_fd(ends[0], SOURCE_MAX_BYTES, text) < 0)
        error_errno(c->error, "cannot read what the C preprocessor made of %s", source->name);
    close(ends[0]);
    int status;
    if (pid > 0 && (waitpid(pid, &status, 0) < 0 || status))
        error_set(c->error, "the C preprocessor failed on %s", source->name);
    return d_failed(c) ? -1 : 0;
}

/* Newlines before the text put each of its lines at the number that it had in its file. */
static void add_piece(struct d_compiler *c, const char *name, unsigned long line, const char *text,
                      size_t length, d_sources *pieces)
{
    if (strspn(text, " \t\n") >= length)
        return;
    struct strbuf padded = {0};
    strbuf_repeat(&padded, '\n', line && line < (1 << 17) ? line - 1 : 0);
    strbuf_add(&padded, text, length);
    vec_push(c->arena, pieces,
             source_from_text(c->arena, name, padded.data, padded.length, c->error));
    strbuf_free(&padded);
}

int d_preprocess(struct d_compiler *c, const struct source *source, d_sources *pieces)
{
    struct strbuf text = {0};
    strbuf_putc(&text, '\n');
    int status = run(c, source, &text);
    const char *name = source->name;
    unsigned long line = 1;
    for (const char *at = strbuf_text(&text); status == 0 && *at;) {
        const char *marker = strstr(at, "\n# ");
        const char *end = marker ? marker + 1 : at + strlen(at);
        add_piece(c, name, line, at + 1, end - at - 1, pieces);
        if (!marker)
            break;
        char *rest;
        line = strtoul(marker + 3, &rest, 10);
        rest += strspn(rest, " \"");
        name = arena_strndup(c->arena, rest, strcspn(rest, "\"\n"));
        at = strchrnul(rest, '\n');
    }
    strbuf_free(&text);
    return status;
}
