/* Running records: the heading, each probe's line, and the output that is only speculative. */
#include <stdio.h>
#include <unistd.h>

#include "base/escape.h"
#include "lang/d/output/console.h"
#include "publish/json.h"

enum {
    RECORD_HEADER_BYTES = 16,
    DEFAULT_SPECULATION_BYTES = 16 << 20,
    NAME_WIDTH = 32,
    FLOW_WIDTH = 41,
};

void d_say(struct d_console *console, const char *severity, const char *format, ...)
{
    struct strbuf text = {0};
    struct strbuf line = {0};
    va_list args;
    va_start(args, format);
    strbuf_vprintf(&text, format, args);
    va_end(args);
    escape_controls(&line, text.data, text.length);
    if (console->host->json)
        json_put_message(console->host, severity, strbuf_text(&text), text.length);
    console->host->flush(console->host);
    fprintf(stderr, "dtrace: %s\n", strbuf_text(&line));
    strbuf_free(&text);
    strbuf_free(&line);
}

void d_end_line(struct d_console *console)
{
    if (!console->host->json)
        strbuf_putc(&console->host->out, '\n');
}

static void put_heading(struct d_console *console)
{
    const struct d_options *options = console->options;
    struct strbuf *out = &console->host->out;
    if (console->has_heading)
        return;
    console->has_heading = true;
    if (!options->hides_ids)
        strbuf_puts(out, options->flow_indent ? "CPU " : "CPU     ID ");
    if (options->flow_indent)
        strbuf_printf(out, "%-*s\n", FLOW_WIDTH, "FUNCTION");
    else
        strbuf_printf(out, "%*s\n", NAME_WIDTH, "FUNCTION:NAME");
}

static void put_flow(struct d_console *console, const struct probe *probe)
{
    struct strbuf *out = &console->host->out;
    bool is_syscall = strcmp(probe->provider, "syscall") == 0;
    size_t start = out->length;
    if (ends_with(probe->name, "return")) {
        console->indent -= console->indent ? 2 : 0;
        strbuf_printf(out, "%*s %s %s", console->indent, "", is_syscall ? "<=" : "<-",
                      probe->function);
    } else if (ends_with(probe->name, "entry")) {
        strbuf_printf(out, "%*s %s %s", console->indent, "", is_syscall ? "=>" : "->",
                      probe->function);
        console->indent += 2;
    } else {
        strbuf_printf(out, "%*s| %s:%s", console->indent, "", probe->function, probe->name);
    }
    size_t width = out->length - start;
    strbuf_repeat(out, ' ', 1 + (width < FLOW_WIDTH ? FLOW_WIDTH - width : 0));
}

static void put_probe(struct d_console *console, uint32_t id)
{
    const struct probe *probe = catalogue_probe(console->catalogue, id);
    struct strbuf *out = &console->host->out;
    if (!console->options->hides_ids) {
        d_put_number(out, console->host->event.cpu, false, 3);
        if (!console->options->flow_indent)
            strbuf_printf(out, " %6u", id);
        strbuf_putc(out, ' ');
    }
    if (console->options->flow_indent) {
        put_flow(console, probe);
        return;
    }
    size_t width = strlen(probe->function) + 1 + strlen(probe->name);
    strbuf_repeat(out, ' ', width < NAME_WIDTH ? NAME_WIDTH - width : 0);
    strbuf_printf(out, "%s:%s ", probe->function, probe->name);
}

static bool shows_probes(const struct d_console *console)
{
    return !console->host->json && (!console->options->quiet || console->options->flow_indent);
}

static int run_steps(const struct d_record *record, const struct datum *args)
{
    struct d_console *console = record->console;
    struct host *host = console->host;
    uint32_t probe = record->is_error     ? PROBE_ERROR
                     : record->is_derived ? args[record->probe_index].number
                                          : host->event.probe;
    if (record->shows_probe && shows_probes(console)) {
        if (!record->is_speculative)
            put_heading(console);
        put_probe(console, probe);
    }
    vec_each(step, &record->steps) {
        const struct datum *values = step->first ? &args[step->first] : args;
        if ((!step->is_guarded || values[-1].number) &&
            step->run(console, step->detail, values) < 0)
            return -1;
    }
    bool has_line = record->shows_probe && !console->options->quiet;
    if (host->json && (json_has_record(host) || (has_line && !record->steps.count)))
        json_put_record(host, probe);
    else if (has_line)
        d_end_line(console);
    return 0;
}

static struct d_speculation *speculation_of(struct d_console *console, int64_t id)
{
    while (console->speculations.count <= (size_t)id)
        vec_push(NULL, &console->speculations, (struct d_speculation){0});
    return &console->speculations.items[id];
}

static void keep_output(struct host *host)
{
    (void)host;
}

/* Adds the record's output to `text`, and prints nothing. */
static int run_into(const struct d_record *record, const struct datum *args, struct strbuf *text)
{
    struct host *host = record->console->host;
    struct strbuf *output = finished_output(host);
    struct strbuf real_output = *output;
    void (*real_flush)(struct host *) = host->flush;
    *output = *text;
    host->flush = keep_output;
    int status = run_steps(record, args);
    *text = *output;
    *output = real_output;
    host->flush = real_flush;
    return status;
}

static int run_into_ring(const struct d_record *record, const struct datum *args)
{
    struct strbuf text = {0};
    if (shows_probes(record->console))
        put_heading(record->console);
    int status = run_into(record, args, &text);
    if (text.length)
        d_ring_add(record->console, record->bytes, &text);
    strbuf_free(&text);
    return status;
}

static int run_speculatively(const struct d_record *record, const struct datum *args)
{
    struct d_console *console = record->console;
    struct host *host = console->host;
    struct d_speculation *speculation = speculation_of(console, args[0].number);
    uint64_t room = console->options->speculation_bytes;
    if (speculation->bytes + record->bytes > (room ? room : DEFAULT_SPECULATION_BYTES)) {
        host->losses[console->speculation_loss]++;
        return 0;
    }
    speculation->bytes += record->bytes;
    struct strbuf text = speculation->text; /* a step may move the speculations */
    int status = run_into(record, args, &text);
    speculation_of(console, args[0].number)->text = text;
    return status;
}

static int run_record(const struct ir_action *action, struct host *host, const struct datum *args,
                      struct datum *result)
{
    const struct d_record *record = (const struct d_record *)action;
    (void)result;
    record->console->host = host;
    if (record->is_speculative)
        return run_speculatively(record, args);
    int64_t policy = host->ending ? D_SWITCH : record->console->options->buffer_policy;
    if (policy == D_FILL && !d_fill_admits(record->console, record->bytes))
        return 0;
    return (policy == D_RING ? run_into_ring : run_steps)(record, args);
}

struct d_record *d_record_new(struct d_console *console)
{
    struct d_record *record = arena_new(console->arena, struct d_record);
    *record = (struct d_record){.action = {.run = run_record, .name = "record"},
                                .console = console,
                                .bytes = RECORD_HEADER_BYTES};
    return record;
}

int d_step_discard(struct d_console *console, const void *detail, const struct datum *args)
{
    struct d_speculation *speculation = speculation_of(console, args[0].number);
    (void)detail;
    speculation->text.length = 0;
    speculation->bytes = 0;
    return 0;
}

int d_step_commit(struct d_console *console, const void *detail, const struct datum *args)
{
    const struct strbuf *text = &speculation_of(console, args[0].number)->text;
    if (text->length && shows_probes(console))
        put_heading(console);
    strbuf_add(finished_output(console->host), text->data, text->length);
    return d_step_discard(console, detail, args);
}

/* Ends the line on which a terminal echoed ^C, and prints what a ring has kept. */
int d_step_before_end(struct d_console *console, const void *detail, const struct datum *args)
{
    (void)detail, (void)args;
    if (console->host->signalled && !console->options->hides_ids)
        d_end_line(console);
    d_ring_print(console);
    return 0;
}

void d_console_close(struct d_console *console)
{
    vec_each(speculation, &console->speculations)
        strbuf_free(&speculation->text);
    vec_free(&console->speculations);
    strbuf_free(&console->buffer.ring);
    strbuf_free(&console->spare);
    if (console->original_fd >= 0)
        close(console->original_fd);
}
