/* sonde lock: who waits for which lock. */
#include <getopt.h>
#include <stdio.h>
#include <unistd.h>

#include "analysis/lock_events.h"
#include "base/file.h"
#include "base/quantity.h"
#include "cli/commands.h"
#include "cli/reading.h"
#include "live/kernel_names.h"
#include "record/record.h"
#include "report/locks.h"

#define DEFAULT_TRACE "sonde-locks"

static const char USAGE[] =
    "usage: sonde lock [OPTION...] [-a | -p PID] [-- COMMAND [ARG...]]\n"
    "       sonde lock record [-o DIR] [OPTION...] [-a | -p PID] [-- COMMAND [ARG...]]\n"
    "       sonde lock report [-i TRACE] [OPTION...]\n\n"
    "Reports waits for kernel and pthread locks: live, or from a trace of sonde's or perf's.\n\n"
    "What to trace, until it ends or Ctrl-C:\n"
    "  -a, --all               the whole system, even with a command\n"
    "  -p, --pid PID           this process and its descendants\n"
    "  -d, --duration SECONDS  for no longer than this\n"
    "      --hold              also count and time each use of a pthread lock, which is costly\n"
    "  -o, --output DIR        a new or empty folder (default: " DEFAULT_TRACE ")\n"
    "  -i, --input TRACE       (default: " DEFAULT_TRACE ", or else perf.data)\n"
    "      --kallsyms FILE     the kernel's symbols, for a trace of perf's from another boot\n\n"
    "A row for each lock, or for each:\n"
    "  -c, --combine-locks     class of locks\n"
    "  -t, --threads           thread\n"
    "      --callers           class and caller\n"
    "  -g, --stacks            class and stack\n\n"
    "  -L, --name PATTERNS     only locks of these names\n"
    "  -Y, --type PATTERNS     only locks of these types, such as spinlock,rwsem:W\n"
    "  -k, --key FIELDS        sort by these\n"
    "  -F, --field FIELDS      show these\n"
    "  -E, --entries N         no more than N rows\n"
    "      --json              as JSON, with times in nanoseconds\n"
    "      --html FILE         as a page, with a flame graph of the waits\n\n"
    "Fields: acquired contended avg_wait wait_total wait_max wait_min wait_p50 wait_p90 wait_p99\n"
    "        avg_hold hold_total hold_max type address tid owner owner_tid caller stack\n";

enum job {
    LIVE,
    RECORD,
    REPORT
};

struct request {
    enum job job;
    struct record_options options;
    struct lock_report report;
    pid_t pid;
    char *input, *kallsyms, *html;
    struct output page;
};

static const struct option OPTIONS[] = {{"all", no_argument, NULL, 'a'},
                                        {"pid", required_argument, NULL, 'p'},
                                        {"duration", required_argument, NULL, 'd'},
                                        {"hold", no_argument, NULL, 'H'},
                                        {"output", required_argument, NULL, 'o'},
                                        {"input", required_argument, NULL, 'i'},
                                        {"kallsyms", required_argument, NULL, 'K'},
                                        {"combine-locks", no_argument, NULL, 'c'},
                                        {"threads", no_argument, NULL, 't'},
                                        {"callers", no_argument, NULL, 'C'},
                                        {"stacks", no_argument, NULL, 'g'},
                                        {"name", required_argument, NULL, 'L'},
                                        {"type", required_argument, NULL, 'Y'},
                                        {"key", required_argument, NULL, 'k'},
                                        {"field", required_argument, NULL, 'F'},
                                        {"entries", required_argument, NULL, 'E'},
                                        {"json", no_argument, NULL, 'j'},
                                        {"html", required_argument, NULL, 'W'},
                                        {"help", no_argument, NULL, 'h'},
                                        {0}};

/* These two return a status, or -1 to go on. */
static int take_report_option(struct lock_report *report, int option)
{
    static const char VIEWS[] = " ctCg"; /* in the order of enum lock_view */
    int64_t number;
    switch (option) {
    case 'E':
        if (!read_positive(optarg, INT32_MAX, &number))
            return cli_bad_value(optarg, "a number of rows");
        report->most = (size_t)number;
        break;
    case 'j':
        report->json = true;
        break;
    case 'L':
        report->names = optarg;
        break;
    case 'Y':
        report->types = optarg;
        break;
    case 'k':
        report->keys = optarg;
        break;
    case 'F':
        report->fields = optarg;
        break;
    default:
        /* Every other view combines instances too, so -c adds nothing to it. */
        if (option != 'c' || !report->view)
            report->view = strchr(VIEWS, option) - VIEWS;
    }
    return -1;
}

static int take_option(struct request *request, int option)
{
    int64_t number;
    switch (option) {
    case 'a':
        request->options.whole_system = true;
        break;
    case 'p':
        if (!read_positive(optarg, INT32_MAX, &number))
            return cli_bad_value(optarg, "a process id");
        request->pid = (pid_t)number;
        break;
    case 'd':
        if (!read_seconds(optarg, &request->options.time_limit_ns))
            return cli_bad_value(optarg, "a number of seconds");
        break;
    case 'H':
        request->options.with_holds = true;
        break;
    case 'o':
        request->options.folder = optarg;
        break;
    case 'i':
        request->input = optarg;
        break;
    case 'K':
        request->kallsyms = optarg;
        break;
    case 'W':
        request->html = optarg;
        break;
    default:
        return take_report_option(&request->report, option);
    }
    return -1;
}

/* Returns a status, or -1 to go on. */
static int parse_options(struct request *request, int argc, char **argv)
{
    static const char *const TAKEN[] = {"apdHctCgLYkFEjW", "apdHo", "iKctCgLYkFEjW"};
    int status = -1;
    for (int option; status < 0 && (option = getopt_long(argc, argv, "+ap:d:o:i:ctgL:Y:k:F:E:h",
                                                         OPTIONS, NULL)) != -1;)
        status = strchr(TAKEN[request->job], option) ? take_option(request, option)
                                                     : cli_usage(option == 'h' ? "-h" : "", USAGE);
    if (status >= 0)
        return status;
    if (request->job == REPORT && !request->input && optind < argc)
        request->input = argv[optind++];
    if (request->job == REPORT && !request->input)
        request->input = access(DEFAULT_TRACE, F_OK) == 0 ? DEFAULT_TRACE : "perf.data";
    bool has_command = optind < argc;
    bool has_target = has_command || request->pid;
    if (request->job == REPORT
            ? has_command
            : (has_command && request->pid) || !(has_target || request->options.whole_system))
        return cli_usage("", USAGE);
    struct error error = {0};
    if (request->options.with_holds && !has_target)
        error_set(&error, "--hold needs a command or -p");
    else if (lock_report_check(&request->report, &error) == 0)
        return -1;
    cli_fail(&error);
    return EXIT_USAGE;
}

/* `subjects` ends with NULL. `reading` is NULL for a live run. */
static void write_page(struct request *request, struct locks *locks, char *const *subjects,
                       const struct reading *reading, struct error *error)
{
    struct page page = {&request->page.buffer, PAGE_LARGE_TABLE_BYTES};
    size_t count = 0;
    while (subjects[count])
        count++;
    page_begin(&page, "sonde lock", subjects, count);
    if (reading)
        reading_warn(reading, &page);
    lock_report_page(&page, &request->report, locks);
    page_end(&page);
    output_close(&request->page, error);
}

static int report_on_trace(struct request *request, struct locks *locks)
{
    char *path = request->input;
    struct kallsyms kallsyms = {.path = request->kallsyms};
    struct symbolizer *symbolizer = symbolizer_new(&kallsyms);
    struct lock_reader reader = {.locks = locks};
    struct reading reading;
    reading_open(&reading, &path, 1, NULL, false);
    if (request->kallsyms && !reading.error.set)
        kallsyms_read(&kallsyms, &reading.error);
    for (const struct event *event; (event = reading_next(&reading));)
        lock_reader_add(&reader, event);
    if (!request->kallsyms && lock_reader_list_addresses(&reader, &kallsyms.all))
        kernel_names_ask(&kallsyms);
    bool is_named = lock_reader_finish(&reader, symbolizer);
    if (!reading.error.set && request->html)
        write_page(request, locks, (char *[]){path, NULL}, &reading, &reading.error);
    if (!reading.error.set && (!request->html || request->report.json))
        lock_report_print(&reading.out, &request->report, locks);
    if (!reading.error.set && !reader.has_lock_events)
        fprintf(stderr, "sonde: %s has no events of locks; 'sonde lock record' records them\n",
                path);
    if (!is_named)
        fputs(
            "sonde: locks are named by address: the trace has no stacks, or is from another boot\n"
            "  hint: give that boot's /proc/kallsyms with --kallsyms\n",
            stderr);
    symbolizer_free(symbolizer);
    kallsyms_free(&kallsyms);
    return reading_close(&reading);
}

static int trace(struct request *request, struct locks *locks, char *const *command)
{
    struct record_options options = request->options;
    options.locks = locks;
    options.with_lock_stacks =
        request->job == RECORD || request->html || lock_report_has_stacks(&request->report);
    if (request->job == RECORD && !options.folder)
        options.folder = DEFAULT_TRACE;
    int status = cli_record(options, request->pid, command,
                            request->report.json || path_is_stdout(request->html));
    if (status != EXIT_SUCCESS || request->job == RECORD)
        return status;
    struct strbuf out = {0};
    struct error error = {0};
    char process[32];
    snprintf(process, sizeof(process), "Process %d", request->pid);
    char *scope[] = {options.whole_system ? "The whole system" : process, NULL};
    if (request->html)
        write_page(request, locks, *command && !options.whole_system ? command : scope, NULL,
                   &error);
    if (!request->html || request->report.json)
        lock_report_print(&out, &request->report, locks);
    if (file_write_fd(STDOUT_FILENO, out.data, out.length) < 0)
        error_errno(&error, "cannot write the output");
    strbuf_free(&out);
    return error.set ? cli_fail(&error) : EXIT_SUCCESS;
}

int cmd_lock(int argc, char **argv)
{
    struct request request = {argc > 1 ? index_among(argv[1], "record report") + 1 : LIVE,
                              .report.most = SIZE_MAX};
    if (request.job != LIVE)
        argc--, argv++;
    int status = parse_options(&request, argc, argv);
    struct locks locks = {0};
    struct error error = {0};
    char *inputs[] = {request.input, request.kallsyms};
    if (status < 0 &&
        cli_open_output(&request.page, request.html, inputs, !!inputs[0] + !!inputs[1], &error) < 0)
        status = cli_fail(&error);
    if (status < 0)
        status = request.job == REPORT ? report_on_trace(&request, &locks)
                                       : trace(&request, &locks, argv + optind);
    output_abandon(&request.page);
    locks_free(&locks);
    return status;
}
