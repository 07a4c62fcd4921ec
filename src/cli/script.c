#include "cli/script.h"

#include <unistd.h>

#include "base/file.h"
#include "base/quantity.h"
#include "cli/outputs.h"
#include "lang/source.h"
#include "publish/json.h"
#include "publish/publisher.h"
#include "report/html/page.h"

int script_take_flag(struct script_flags *flags, enum script_flag flag, const char *value,
                     struct error *error)
{
    switch (flag) {
    case SCRIPT_MAP:
        venue_identify(&flags->venue, value);
        return retarget_add(flags->arena, &flags->map, value, error);
    case SCRIPT_DURATION:
        if (!read_seconds(value, &flags->duration_ns))
            return error_set(error, "'%s' is not a number of seconds", value);
        break;
    case SCRIPT_HTML:
        flags->html = value;
        break;
    case SCRIPT_FROM:
        flags->venue.from = value;
        script_add_input(flags, value);
        break;
    case SCRIPT_KALLSYMS:
        flags->venue.kallsyms = value;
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

const struct source *script_read(struct script_flags *flags, const char *path, struct error *error)
{
    const struct source *read = flags->venue.caller.source;
    return read && strcmp(path, flags->venue.caller.path) == 0
               ? read
               : source_from_file(flags->arena, path, error);
}

int script_take_output(const struct script_flags *flags, int fd)
{
    return flags->json && fd == STDOUT_FILENO ? cli_take_stdout() : fd;
}

int script_allow_output(const struct script_flags *flags, const char *path, struct error *error)
{
    char *symbols = (char *)flags->venue.kallsyms;
    if (spare_inputs(path, &symbols, symbols != NULL, error) < 0)
        return -1;
    return spare_inputs(path, flags->inputs.items, flags->inputs.count, error);
}

int script_refuse_with_json(const struct script_flags *flags, bool is_given, const char *flag,
                            struct error *error)
{
    return flags->json && is_given ? error_set(error, "%s cannot be used with --json", flag) : 0;
}

static int run_published(struct script_flags *flags, struct page *page, struct ir_program *program,
                         struct catalogue *catalogue, struct session_options *session,
                         struct session_result *result, struct error *error)
{
    if (flags->metrics_address && flags->venue.from)
        return error_set(error,
                         "--metrics cannot be used with --from: it serves a run that goes on");
    struct publisher *publisher =
        publisher_new(program, catalogue, flags->json, flags->metrics_address, page, error);
    if (!publisher)
        return -1;
    if (flags->duration_ns)
        session->time_limit_ns = flags->duration_ns;
    session->watcher = publisher_watcher(publisher);
    int status = venue_run(&flags->venue, program, catalogue, session, result, error);
    publisher_free(publisher);
    return status;
}

int script_run(struct script_flags *flags, struct ir_program *program, struct catalogue *catalogue,
               struct session_options *session, struct session_result *result, struct error *error)
{
    if (!flags->html || session->compile_only)
        return run_published(flags, NULL, program, catalogue, session, result, error);
    if (paths_meet(flags->html, arena_printf(flags->arena, "/proc/self/fd/%d", session->output_fd)))
        return error_set(error, "%s is where the script's own output goes", flags->html);
    struct output output = {0};
    struct page page = {&output.buffer, 0};
    if (script_allow_output(flags, flags->html, error) < 0 ||
        output_open(&output, flags->html, error) < 0)
        return -1;
    page_begin(&page, "sonde run", flags->inputs.items, flags->inputs.count);
    run_published(flags, &page, program, catalogue, session, result, error);
    page_end(&page);
    return output_close(&output, error);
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
