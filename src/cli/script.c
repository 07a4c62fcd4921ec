#include "cli/script.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/file.h"
#include "base/quantity.h"
#include "publish/json.h"
#include "publish/publisher.h"

int script_take_flag(struct script_flags *flags, enum script_flag flag, const char *value,
                     struct error *error)
{
    switch (flag) {
    case SCRIPT_MAP:
        return retarget_add(flags->arena, &flags->map, value, error);
    case SCRIPT_DURATION:
        if (!read_seconds(value, &flags->duration_ns))
            return error_set(error, "'%s' is not a number of seconds", value);
        break;
    case SCRIPT_JSON:
        flags->json = true;
        break;
    case SCRIPT_METRICS:
        flags->metrics_address = value;
        break;
    }
    return 0;
}

int script_take_output(const struct script_flags *flags, int fd)
{
    if (!flags->json || fd != STDOUT_FILENO)
        return fd;
    fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    dup2(STDERR_FILENO, STDOUT_FILENO);
    return fd;
}

int script_refuse_with_json(const struct script_flags *flags, bool is_given, const char *flag,
                            struct error *error)
{
    return flags->json && is_given ? error_set(error, "%s cannot be used with --json", flag) : 0;
}

int script_run(struct script_flags *flags, struct ir_program *program, struct catalogue *catalogue,
               struct session_options *session, struct session_result *result, struct error *error)
{
    struct publisher *publisher =
        publisher_new(program, catalogue, flags->json, flags->metrics_address, error);
    if (!publisher)
        return -1;
    if (flags->duration_ns)
        session->time_limit_ns = flags->duration_ns;
    session->watcher = publisher_watcher(publisher);
    int status = session_run(program, catalogue, session, result, error);
    publisher_free(publisher);
    return status;
}

void script_tell_failure(const struct script_flags *flags, int fd, const struct error *error)
{
    if (!flags->json)
        return;
    struct strbuf line = {0};
    json_add_failure(&line, error);
    file_write_fd(fd, line.data, line.length);
    strbuf_free(&line);
}
