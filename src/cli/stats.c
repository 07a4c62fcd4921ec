/* sonde stats: where the time and the bytes went. */
#include <ftw.h>
#include <getopt.h>
#include <stdio.h>

#include "base/quantity.h"
#include "cli/commands.h"
#include "cli/reading.h"
#include "record/record.h"
#include "report/stats.h"

static const char USAGE[] =
    "usage: sonde stats [OPTION...] TRACE...\n"
    "       sonde stats [OPTION...] -- COMMAND [ARG...]\n\n"
    "Says where the time went in a trace, or in a command that it records.\n"
    "Each of these prints one table in full, in place of the overview:\n\n"
    "  --events --cpus --processes --threads --syscalls --waits --files --sockets\n\n"
    "      --all       every table\n"
    "  -n, --top N     no more than N rows of each\n"
    "      --json      as JSON; every table, unless some are named\n"
    "      --html FILE as a page, with the same tables as JSON\n";

enum {
    OVERVIEW = 1 << STATS_SYSTEM | 1 << STATS_PROCESSES | 1 << STATS_SYSCALLS | 1 << STATS_WAITS,
    OVERVIEW_ROWS = 8,
    FIRST_SECTION_OPTION = 256,
};

struct request {
    unsigned sections;
    int64_t most; /* 0 if it is not given */
    bool json;
    const char *html;
    struct output page;
    char *const *subjects; /* the traces, or the command */
    size_t subject_count;
};

static void write_page(struct request *request, struct reading *reading,
                       const struct system *system)
{
    struct page page = {&request->page.buffer, PAGE_LARGE_TABLE_BYTES};
    unsigned sections = request->sections ? request->sections : STATS_EVERYTHING;
    if (!reading->error.set) {
        page_begin(&page, "sonde stats", request->subjects, request->subject_count);
        reading_warn(reading, &page);
        stats_page(&page, system, sections | 1 << STATS_LOSSES,
                   request->most ? (size_t)request->most : SIZE_MAX);
        page_end(&page);
    }
    output_close(&request->page, &reading->error);
}

static int report(struct request *request, struct reading *reading)
{
    struct system system = {0};
    for (const struct event *event; (event = reading_next(reading));)
        system_add(&system, event);
    system_finish(&system);

    unsigned sections = request->sections ? request->sections
                        : request->json   ? STATS_EVERYTHING
                                          : OVERVIEW;
    size_t most = request->most                        ? (size_t)request->most
                  : request->sections || request->json ? SIZE_MAX
                                                       : OVERVIEW_ROWS;
    if (request->html)
        write_page(request, reading, &system);
    if (request->json)
        stats_json(&reading->out, &system, sections | 1 << STATS_LOSSES, most);
    else if (!request->html)
        stats_print(&reading->out, &system, sections | 1 << STATS_LOSSES, most);
    system_free(&system);
    return reading_close(reading);
}

static int report_on_traces(struct request *request)
{
    struct reading reading;
    reading_open(&reading, request->subjects, request->subject_count, NULL, false);
    return report(request, &reading);
}

static int remove_entry(const char *path, const struct stat *file, int kind, struct FTW *place)
{
    (void)file, (void)kind, (void)place;
    return remove(path);
}

static int report_on_command(struct request *request, char *const *command)
{
    struct arena arena = {0};
    struct error error = {0};
    char *folder =
        arena_printf(&arena, "%s/sonde-XXXXXX", getenv("TMPDIR") ? getenv("TMPDIR") : "/var/tmp");
    struct record_options options = {mkdtemp(folder), .with_defaults = true};
    if (!options.folder)
        error_errno(&error, "cannot create %s", folder);
    else if ((options.target = cli_start_command(
                  command, request->json || path_is_stdout(request->html), &error))) {
        record_run(&options, &(uint64_t){0}, &error);
        target_free(options.target);
    }
    struct reading reading;
    if (!error.set)
        reading_open(&reading, &folder, 1, NULL, false);
    /* The files are mapped by now, so nothing is left behind however the report ends. */
    if (options.folder)
        nftw(folder, remove_entry, 2, FTW_DEPTH | FTW_PHYS);
    int status = error.set ? cli_fail(&error) : report(request, &reading);
    arena_free(&arena);
    return status;
}

/* Returns a status, or -1 to go on. */
static int parse_options(struct request *request, int argc, char **argv)
{
    struct option options[STATS_SECTIONS + 6] = {{"all", no_argument, NULL, 'a'},
                                                 {"top", required_argument, NULL, 'n'},
                                                 {"json", no_argument, NULL, 'j'},
                                                 {"html", required_argument, NULL, 'H'},
                                                 {"help", no_argument, NULL, 'h'}};
    for (int i = 0; i < STATS_SECTIONS; i++)
        options[5 + i] =
            (struct option){stats_section_name(i), no_argument, NULL, FIRST_SECTION_OPTION + i};
    for (int option; (option = getopt_long(argc, argv, "n:h", options, NULL)) != -1;) {
        if (option == 'h' || option == '?')
            return cli_usage(option == 'h' ? "-h" : "", USAGE);
        if (option == 'n' && !read_positive(optarg, INT64_MAX, &request->most))
            return cli_bad_value(optarg, "a number of rows");
        request->html = option == 'H' ? optarg : request->html;
        request->json |= option == 'j';
        request->sections |= option == 'a'                    ? STATS_EVERYTHING
                             : option >= FIRST_SECTION_OPTION ? 1 << (option - FIRST_SECTION_OPTION)
                                                              : 0;
    }
    return -1;
}

int cmd_stats(int argc, char **argv)
{
    int own = 1;
    while (own < argc && strcmp(argv[own], "--") != 0)
        own++;
    struct request request = {0};
    int status = parse_options(&request, own, argv);
    if (status >= 0)
        return status;
    if ((optind < own) == (own + 1 < argc))
        return cli_usage("", USAGE);
    size_t traces = own - optind;
    request.subjects = argv + (traces ? optind : own + 1);
    request.subject_count = traces ? traces : (size_t)(argc - own - 1);
    struct error error = {0};
    if (cli_open_output(&request.page, request.html, request.subjects, request.subject_count,
                        &error) < 0)
        return cli_fail(&error);
    status = traces ? report_on_traces(&request) : report_on_command(&request, request.subjects);
    output_abandon(&request.page);
    return status;
}
