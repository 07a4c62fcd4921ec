#include "cli/reading.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "cli/failure.h"

#define PROGRESS_INTERVAL_NS (500 * NS_PER_MS)

enum {
    EVENTS_BETWEEN_CHECKS = 1024
};

void reading_open(struct reading *reading, char *const *paths, size_t count, const char *output,
                  bool prints_as_it_goes)
{
    *reading = (struct reading){.output_fd = STDOUT_FILENO};
    if (!output || spare_inputs(output, paths, count, &reading->error) == 0)
        reading->trace = trace_open(paths, count, &reading->error);
    if (reading->trace && output &&
        (reading->output_fd = open(output, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666)) < 0)
        error_errno(&reading->error, "cannot write %s", output);
    reading->shows_progress = isatty(STDERR_FILENO) && !(prints_as_it_goes && !output);
    reading->next_progress_ns = clock_ns(CLOCK_MONOTONIC) + PROGRESS_INTERVAL_NS;
}

static void flush(struct reading *reading)
{
    if (!reading->error.set &&
        file_write_fd(reading->output_fd, reading->out.data, reading->out.length) < 0)
        error_errno(&reading->error, "cannot write the output");
    reading->out.length = 0;
}

bool reading_check(struct reading *reading)
{
    flush(reading);
    reading->until_check = EVENTS_BETWEEN_CHECKS;
    if (reading->shows_progress && !reading->error.set &&
        clock_ns(CLOCK_MONOTONIC) > reading->next_progress_ns) {
        fprintf(stderr, "\rreading: %2.0f%%", 100 * trace_progress(reading->trace));
        reading->next_progress_ns += PROGRESS_INTERVAL_NS;
        reading->showed_progress = true;
    }
    return !reading->error.set;
}

void reading_warn(const struct reading *reading, struct page *page)
{
    const struct error *damage = trace_damage(reading->trace);
    if (damage->set)
        page_warning(page, "The trace is damaged, so this ends early: %s.", damage->message);
}

int reading_close(struct reading *reading)
{
    if (reading->showed_progress)
        fputs("\r\033[K", stderr);
    flush(reading);
    if (reading->output_fd > STDERR_FILENO && close(reading->output_fd) < 0)
        error_errno(&reading->error, "cannot write the output");
    if (reading->trace && !reading->error.set)
        reading->error = *trace_damage(reading->trace);
    int status = reading->error.set ? cli_fail(&reading->error) : EXIT_SUCCESS;
    if (reading->trace)
        trace_close(reading->trace);
    strbuf_free(&reading->out);
    return status;
}
