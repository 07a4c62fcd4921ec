/* sonde dump: prints the events of traces. */
#include <getopt.h>

#include "analysis/filter.h"
#include "base/quantity.h"
#include "cli/commands.h"
#include "cli/reading.h"
#include "report/dump.h"
#include "report/stats.h"

static const char USAGE[] =
    "usage: sonde dump [OPTION...] TRACE...\n\n"
    "Prints the events of CTF folders, perf.data and trace.dat files, merged by time.\n\n"
    "  -e, --event PATTERN    only events with such a name, as in sched_* or irq.*\n"
    "  -p, --pid ID[,ID...]   only those of these processes or threads\n"
    "  -C, --cpu N[,N...]     only those on these CPUs\n"
    "      --begin SECONDS    only those from this time on, as the dump prints it\n"
    "      --end SECONDS      only those up to this time\n"
    "      --json             a line of JSON for each event\n"
    "  -f, --dump-file FILE   write to FILE\n"
    "  -s, --syscall-stats    print counts of events and of system calls instead\n"
    "  -d, --ascii-dump       with -s, print the events too\n";

struct request {
    struct filter filter;
    const char *output;
    bool json, events, statistics;
};

static bool parse_ids(struct request *request, const char *text, bool are_cpus)
{
    for (char *end = NULL; !end || *end; text = end + 1) {
        long id = strtol(text, &end, 10);
        if (end == text || id < 0 || id > INT32_MAX || (*end && *end != ','))
            return false;
        if (are_cpus)
            vec_push(&request->filter.arena, &request->filter.cpus, (int32_t)id);
        else
            vec_push(&request->filter.arena, &request->filter.pids, (int32_t)id);
    }
    return true;
}

static bool take_option(struct request *request, int option)
{
    struct filter *filter = &request->filter;
    if (option == 'e')
        vec_push(&filter->arena, &filter->patterns, optarg);
    else if (option == 'p' || option == 'C')
        return parse_ids(request, optarg, option == 'C');
    else if (option == 'B' || option == 'E')
        return read_trace_time(optarg, option == 'B' ? &filter->begin_ns : &filter->end_ns);
    else if (option == 'f')
        request->output = path_is_stdout(optarg) ? NULL : optarg;
    else
        *(option == 'j'   ? &request->json
          : option == 's' ? &request->statistics
                          : &request->events) = true;
    return true;
}

static int dump(struct request *request, char *const *paths, size_t count)
{
    bool prints_events = request->events || !request->statistics;
    bool analyses = request->statistics || request->filter.pids.count;
    struct dumper dumper = {.json = request->json};
    struct system system = {0};
    struct reading reading;
    reading_open(&reading, paths, count, request->output, prints_events);
    for (const struct event *event; (event = reading_next(&reading));) {
        if (analyses)
            system_add(&system, event);
        if (prints_events && filter_passes(&request->filter, event, &system))
            dump_event(&dumper, &reading.out, event);
    }
    unsigned sections = 1 << STATS_LOSSES | 1 << STATS_EVENTS | 1 << STATS_SYSCALLS;
    if (request->statistics && request->json)
        stats_json(&reading.out, &system, sections, SIZE_MAX);
    else if (request->statistics)
        stats_print(&reading.out, &system, sections, SIZE_MAX);
    system_free(&system);
    dumper_free(&dumper);
    return reading_close(&reading);
}

int cmd_dump(int argc, char **argv)
{
    static const struct option OPTIONS[] = {
        {"event", required_argument, NULL, 'e'},
        {"pid", required_argument, NULL, 'p'},
        {"cpu", required_argument, NULL, 'C'},
        {"begin", required_argument, NULL, 'B'},
        {"end", required_argument, NULL, 'E'},
        {"json", no_argument, NULL, 'j'},
        {"dump-file", required_argument, NULL, 'f'},
        {"syscall-stats", no_argument, NULL, 's'},
        {"ascii-dump", no_argument, NULL, 'd'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    struct request request = {.filter = {.begin_ns = INT64_MIN, .end_ns = INT64_MAX}};
    int status = -1;
    bool has_filter = false;
    for (int option;
         status < 0 && (option = getopt_long(argc, argv, "e:p:C:f:sdh", OPTIONS, NULL)) != -1;) {
        has_filter |= strchr("epCBE", option) != NULL;
        if (option == 'h' || option == '?')
            status = cli_usage(option == 'h' ? "-h" : "", USAGE);
        else if (!take_option(&request, option))
            status = cli_bad_value(optarg, option == 'p' || option == 'C' ? "a list of numbers"
                                                                          : "a time in seconds");
    }
    if (status < 0 && has_filter && request.statistics && !request.events) {
        print_notice("-s counts the whole trace; a filter is only for the events that -d prints");
        status = EXIT_USAGE;
    }
    if (status < 0)
        status =
            optind == argc ? cli_usage("", USAGE) : dump(&request, argv + optind, argc - optind);
    arena_free(&request.filter.arena);
    return status;
}
