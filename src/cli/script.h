/* What `run`, `dtrace` and `stap` share: the options that no language owns, and the run itself. */
#pragma once

#include <getopt.h>

#include "cli/venue.h"
#include "probe/retarget.h"

/* As getopt_long returns them. A command's own long options stay below these. */
enum script_flag {
    SCRIPT_MAP = 1024,
    SCRIPT_DURATION,
    SCRIPT_HTML,
    SCRIPT_FROM,
    SCRIPT_KALLSYMS,
    SCRIPT_JSON,
    SCRIPT_METRICS,
};

/* Rows for a table of `struct option`. */
// clang-format off
#define SCRIPT_LONG_FLAGS \
    {"map", required_argument, NULL, SCRIPT_MAP}, \
    {"duration", required_argument, NULL, SCRIPT_DURATION}, \
    {"html", required_argument, NULL, SCRIPT_HTML}, \
    {"from", required_argument, NULL, SCRIPT_FROM}, \
    {"kallsyms", required_argument, NULL, SCRIPT_KALLSYMS}, \
    {"json", no_argument, NULL, SCRIPT_JSON}, \
    {"metrics", required_argument, NULL, SCRIPT_METRICS}
// clang-format on

#define SCRIPT_USAGE                                                       \
    "  --map OLD=NEW    probe NEW wherever the script names OLD\n"         \
    "  --duration N     stop after N seconds\n"                            \
    "  --from TRACE     run on a CTF trace, a perf.data or a trace.dat\n"  \
    "  --kallsyms FILE  the kernel's symbols, for a trace that has none\n" \
    "  --json           print JSON Lines\n"                                \
    "  --html FILE      at the end, write the aggregations as a page\n"    \
    "  --metrics PORT   serve the aggregations to Prometheus; HOST:PORT, to other machines\n"

/* A zeroed one, with its arenas, is the default. */
struct script_flags {
    struct arena *arena;
    struct retarget map;
    struct venue venue;
    uint64_t duration_ns;
    VEC(char *) inputs; /* the names of the scripts, which no output may overwrite */
    bool json;
    const char *html;
    const char *metrics_address;
};

static inline bool is_script_flag(int flag)
{
    return flag >= SCRIPT_MAP;
}

static inline void script_add_input(struct script_flags *flags, const char *name)
{
    vec_push(flags->arena, &flags->inputs, arena_strdup(flags->arena, name));
}

int script_take_flag(struct script_flags *flags, enum script_flag flag, const char *value,
                     struct error *error);
const struct source *script_read(struct script_flags *flags, const char *path, struct error *error);
/* Fails if it is one of the inputs. */
int script_allow_output(const struct script_flags *flags, const char *path, struct error *error);
/* Fails if `flag`, which prints in a form of its own, is given together with --json. */
int script_refuse_with_json(const struct script_flags *flags, bool is_given, const char *flag,
                            struct error *error);
/* Returns where to write, in place of `fd`: JSON has the standard output to itself. */
int script_take_output(const struct script_flags *flags, int fd);
/* As session_run, with all that the flags ask for. */
int script_run(struct script_flags *flags, struct ir_program *program, struct catalogue *catalogue,
               struct session_options *session, struct session_result *result, struct error *error);
/* Adds the error to the output, if that is JSON. */
void script_tell_failure(const struct script_flags *flags, int fd, const struct error *error);
