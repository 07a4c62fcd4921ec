/* What `run`, `dtrace` and `stap` share: the options that no language owns, and the run itself. */
#pragma once

#include <getopt.h>

#include "live/session.h"
#include "probe/retarget.h"

/* As getopt_long returns them. A command's own long options stay below these. */
enum script_flag {
    SCRIPT_MAP = 1024,
};

/* Rows for a table of `struct option`. */
// clang-format off
#define SCRIPT_LONG_FLAGS \
    {"map", required_argument, NULL, SCRIPT_MAP}
// clang-format on

#define SCRIPT_USAGE "  --map OLD=NEW    probe NEW wherever the script names OLD\n"

/* A zeroed one, with its arena, is the default. */
struct script_flags {
    struct arena *arena;
    struct retarget map;
};

static inline bool is_script_flag(int flag)
{
    return flag >= SCRIPT_MAP;
}

int script_take_flag(struct script_flags *flags, enum script_flag flag, const char *value,
                     struct error *error);
/* As session_run, with all that the flags ask for. */
int script_run(struct script_flags *flags, struct ir_program *program, struct catalogue *catalogue,
               struct session_options *session, struct session_result *result, struct error *error);
