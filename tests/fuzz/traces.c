#include <fcntl.h>
#include <unistd.h>

#include "analysis/lock_events.h"
#include "base/file.h"
#include "fuzz.h"
#include "report/dump.h"
#include "report/locks.h"
#include "report/stats.h"
#include "trace/trace.h"

void fuzz_write(const char *path, const void *data, size_t size)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    if (fd < 0 || file_write_fd(fd, data, size) < 0)
        abort();
    close(fd);
}

void fuzz_remove_files(void)
{
    unlink("input");
    unlink(FUZZ_METADATA);
    unlink(FUZZ_STREAM);
    rmdir("trace");
}

void fuzz_read_trace(char *path)
{
    struct trace *trace = trace_open(&path, 1, &(struct error){0});
    if (!trace)
        return;
    struct dumper text = {0};
    struct dumper json = {.json = true};
    struct system system = {0};
    struct locks locks = {0};
    struct lock_reader reader = {.locks = &locks};
    struct strbuf out = {0};
    for (const struct event *event; (event = trace_next(trace)); out.length = 0) {
        dump_event(&text, &out, event);
        dump_event(&json, &out, event);
        system_add(&system, event);
        lock_reader_add(&reader, event);
    }
    system_finish(&system);
    stats_print(&out, &system, (1 << STATS_SECTIONS) - 1, SIZE_MAX);
    stats_json(&out, &system, (1 << STATS_SECTIONS) - 1, SIZE_MAX);

    struct kallsyms none = {.path = "/dev/null"};
    struct symbolizer *symbolizer = symbolizer_new(&none);
    lock_reader_finish(&reader, symbolizer);
    lock_report_print(&out, &(struct lock_report){.most = SIZE_MAX}, &locks);

    symbolizer_free(symbolizer);
    strbuf_free(&out);
    locks_free(&locks);
    system_free(&system);
    dumper_free(&json);
    dumper_free(&text);
    trace_close(trace);
}
