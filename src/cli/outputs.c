#include "cli/outputs.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Every file beside a CTF trace's metadata is taken for one of its streams. */
static bool is_in_trace(const char *path, const char *input)
{
    struct strbuf folder = {0};
    struct strbuf top = {0};
    bool is_in = path_resolve(path, &folder) && path_resolve(input, &top);
    if (is_in) {
        folder.length = strrchr(strbuf_text(&folder), '/') + 1 - folder.data;
        strbuf_puts(&folder, "metadata");
        strbuf_putc(&top, '/');
        is_in = strncmp(strbuf_text(&folder), top.data, top.length) == 0 &&
                access(folder.data, F_OK) == 0;
    }
    strbuf_free(&folder);
    strbuf_free(&top);
    return is_in;
}

int spare_inputs(const char *path, char *const *inputs, size_t count, struct error *error)
{
    struct stat file;
    /* A terminal can be both. */
    if (strcmp(path, "-") == 0 || (stat(path, &file) == 0 && S_ISCHR(file.st_mode)))
        return 0;
    for (size_t i = 0; i < count; i++) {
        if (paths_meet(path, strcmp(inputs[i], "-") == 0 ? "/dev/stdin" : inputs[i]))
            return error_set(error, "%s is the input itself, and would be overwritten", path);
        if (is_in_trace(path, inputs[i]))
            return error_set(error, "%s is among the trace's own files, and would damage it", path);
    }
    return 0;
}

int cli_open_output(struct output *output, const char *path, char *const *inputs, size_t count,
                    struct error *error)
{
    if (path && !error->set && spare_inputs(path, inputs, count, error) == 0)
        output_open(output, path, error);
    return error->set ? -1 : 0;
}

int cli_take_stdout(void)
{
    int fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    dup2(STDERR_FILENO, STDOUT_FILENO);
    return fd;
}

struct target *cli_start_command(char *const *command, bool is_taken, struct error *error)
{
    int ours = is_taken ? cli_take_stdout() : -1;
    struct target *target = target_start(command, error);
    if (ours >= 0) {
        dup2(ours, STDOUT_FILENO);
        close(ours);
    }
    return target;
}
