/* sonde export: a trace as a page, or in the formats of other viewers. */
#include <getopt.h>
#include <stdio.h>

#include "analysis/graphs.h"
#include "analysis/lock_events.h"
#include "base/quantity.h"
#include "cli/commands.h"
#include "cli/reading.h"
#include "report/folded.h"
#include "report/locks.h"
#include "report/perfetto.h"
#include "report/stats.h"

static const char USAGE[] =
    "usage: sonde export [--html FILE] [--perfetto FILE] [--folded FILE] [OPTION...] TRACE...\n\n"
    "Writes one or more of these; - is the standard output:\n"
    "  --html FILE      one page that works offline: timeline, flame graphs and tables\n"
    "  --perfetto FILE  a trace for Perfetto's viewer and its trace processor\n"
    "  --folded FILE    folded stacks, for flamegraph.pl and speedscope\n\n"
    "  --begin SECONDS  the timeline and the Perfetto trace start here, as sonde dump prints it\n"
    "  --end SECONDS    and end here\n"
    "  --graph NAME     the stacks to fold: cpu, waits, locks, syscalls, time, or an event's name\n"
    "  --kallsyms FILE  the kernel's symbols, for a trace of perf's from another boot\n";

enum format {
    HTML,
    PERFETTO,
    FOLDED,
    FORMATS
};

struct request {
    const char *paths[FORMATS]; /* NULL for one that is not wanted */
    struct window window;
    const char *graph;
    char *kallsyms;
    char *const *traces;
    size_t trace_count;
};

/* All that is made in the one pass over the trace. */
struct export
{
    const struct request *request;
    struct reading reading;
    struct output outputs[FORMATS];
    struct kallsyms kallsyms;
    struct system system;
    struct locks locks;
    struct lock_reader lock_reader;
    struct graphs graphs;
    struct timeline timeline;
    struct perfetto perfetto;
    bool lacks_symbols;
};

static void open_outputs(struct export *e)
{
    const struct request *request = e->request;
    struct error *error = &e->reading.error;
    for (int i = 0; i < FORMATS; i++) {
        const char *path = request->paths[i];
        for (int j = 0; path && j < i; j++)
            if (request->paths[j] && paths_meet(path, request->paths[j]))
                error_set(error, "%s is named for two formats", path);
        if (path && !error->set &&
            spare_inputs(path, &request->kallsyms, request->kallsyms != NULL, error) == 0)
            cli_open_output(&e->outputs[i], path, request->traces, request->trace_count, error);
    }
}

static void read_trace(struct export *e)
{
    const char *const *wanted = e->request->paths;
    struct output *perfetto = &e->outputs[PERFETTO];
    bool has_graphs = wanted[HTML] || wanted[FOLDED];
    if (wanted[HTML])
        timeline_start(&e->timeline, &e->system, e->request->window, PAGE_TIMELINE_BYTES);
    if (wanted[PERFETTO])
        perfetto_start(&e->perfetto, &e->system, e->request->window, &perfetto->buffer);
    if (has_graphs)
        graphs_start(&e->graphs, &e->system, &e->kallsyms);
    for (const struct event *event; (event = reading_next(&e->reading));) {
        system_add(&e->system, event);
        if (has_graphs) {
            graphs_add(&e->graphs, event);
            lock_reader_add(&e->lock_reader, event);
        }
        if (wanted[PERFETTO]) {
            perfetto_add(&e->perfetto, event);
            output_spill(perfetto, &e->reading.error);
        }
    }
    system_finish(&e->system);
    if (has_graphs) {
        struct symbolizer *symbolizer = symbolizer_new(&e->kallsyms);
        e->lacks_symbols =
            !lock_reader_finish(&e->lock_reader, symbolizer) || e->graphs.frames.lacked_kernel;
        symbolizer_free(symbolizer);
        graphs_finish(&e->graphs, &e->locks);
    }
}

static void check_window(struct export *e)
{
    struct window window = e->request->window;
    if (window.begin_ns <= e->system.now_ns && window.end_ns >= e->system.start_ns)
        return;
    error_set(&e->reading.error, "the trace has nothing between --begin and --end");
    error_hint(&e->reading.error, "they are times on its own clock, as 'sonde stats' prints them");
}

static const char NO_SYMBOLS[] =
    "the kernel's addresses have no names: the trace has no stacks, or is from another boot";

static void write_page(struct export *e)
{
    struct page page = {&e->outputs[HTML].buffer, PAGE_TABLE_BYTES};
    struct window window = e->request->window;
    page_begin(&page, "sonde export", e->request->traces, e->request->trace_count);
    reading_warn(&e->reading, &page);
    if (e->lacks_symbols)
        page_warning(&page, "Some of %s.", NO_SYMBOLS);
    if (window.begin_ns > e->system.start_ns || window.end_ns < e->system.now_ns)
        page_warning(&page, "The timeline is of a part of the trace. All else is of the whole.");
    timeline_finish(&e->timeline);
    page_timeline(&page, &e->timeline);
    page_flames(&page, e->graphs.trees.items, e->graphs.trees.count, PAGE_FLAME_BYTES);
    if (e->lock_reader.has_lock_events)
        lock_report_tables(&page, &(struct lock_report){.most = SIZE_MAX}, &e->locks);
    stats_page(&page, &e->system, STATS_EVERYTHING, SIZE_MAX);
    page_end(&page);
}

static const struct call_tree *choose_graph(struct export *e)
{
    const char *wanted = e->request->graph;
    struct strbuf names = {0};
    vec_each(tree, &e->graphs.trees) {
        if (!wanted || strcmp((*tree)->name, wanted) == 0) {
            strbuf_free(&names);
            return *tree;
        }
        strbuf_printf(&names, "%s%s", names.length ? ", " : "", (*tree)->name);
    }
    if (names.length)
        error_set(&e->reading.error, "the trace has no graph '%s', only %s", wanted,
                  strbuf_text(&names));
    else
        error_set(&e->reading.error, "the trace has no stacks, and no thread's time");
    error_hint(&e->reading.error,
               "'sonde record -g' records stacks; add -e profile-997 for samples");
    strbuf_free(&names);
    return NULL;
}

static void write_folded(struct export *e)
{
    const struct call_tree *tree = choose_graph(e);
    if (!tree)
        return;
    if (!e->request->graph)
        fprintf(stderr, "sonde: folded the graph '%s', in %s\n", tree->name, tree->unit);
    if (tree->is_cut)
        fprintf(stderr, "sonde: there are over %d frames, so later stacks end in %s\n",
                CALL_TREE_NODES, CUT_NAME);
    folded_write_tree(&e->outputs[FOLDED], tree, &e->reading.error);
}

static int export(const struct request *request)
{
    struct export e = {request, .kallsyms.path = request->kallsyms};
    struct error *error = &e.reading.error;
    e.lock_reader.locks = &e.locks;
    reading_open(&e.reading, request->traces, request->trace_count, NULL, false);
    open_outputs(&e);
    if (request->kallsyms && !error->set)
        kallsyms_read(&e.kallsyms, error);
    if (!error->set)
        read_trace(&e);
    if (!error->set)
        check_window(&e);
    if (request->paths[HTML] && !error->set)
        write_page(&e);
    if (request->paths[FOLDED] && !error->set)
        write_folded(&e);
    if (e.lacks_symbols && !error->set)
        fprintf(stderr, "sonde: %s\n  hint: give that boot's /proc/kallsyms with --kallsyms\n",
                NO_SYMBOLS);
    for (int i = 0; i < FORMATS; i++)
        output_close(&e.outputs[i], error);
    perfetto_free(&e.perfetto);
    timeline_free(&e.timeline);
    graphs_free(&e.graphs);
    locks_free(&e.locks);
    system_free(&e.system);
    kallsyms_free(&e.kallsyms);
    return reading_close(&e.reading);
}

/* Returns a status, or -1 to go on. */
static int take_option(struct request *request, int option)
{
    if (option < FORMATS)
        request->paths[option] = optarg;
    else if (option == 'g')
        request->graph = optarg;
    else if (option == 'K')
        request->kallsyms = optarg;
    else if (option != 'B' && option != 'E')
        return cli_usage(option == 'h' ? "-h" : "", USAGE);
    else if (!read_trace_time(optarg,
                              option == 'B' ? &request->window.begin_ns : &request->window.end_ns))
        return cli_bad_value(optarg, "a time in seconds");
    return -1;
}

int cmd_export(int argc, char **argv)
{
    static const struct option OPTIONS[] = {
        {"html", required_argument, NULL, HTML},
        {"perfetto", required_argument, NULL, PERFETTO},
        {"folded", required_argument, NULL, FOLDED},
        {"begin", required_argument, NULL, 'B'},
        {"end", required_argument, NULL, 'E'},
        {"graph", required_argument, NULL, 'g'},
        {"kallsyms", required_argument, NULL, 'K'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    struct request request = {.window = {INT64_MIN, INT64_MAX}};
    for (int option, status; (option = getopt_long(argc, argv, "h", OPTIONS, NULL)) != -1;)
        if ((status = take_option(&request, option)) >= 0)
            return status;
    const char **paths = request.paths;
    if (optind == argc || !(paths[HTML] || paths[PERFETTO] || paths[FOLDED]) ||
        (request.graph && !paths[FOLDED]) || request.window.begin_ns >= request.window.end_ns)
        return cli_usage("", USAGE);
    request.traces = argv + optind;
    request.trace_count = argc - optind;
    return export(&request);
}
