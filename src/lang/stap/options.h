/* What the command line says about how a SystemTap script is to be compiled. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "lang/words.h"
#include "probe/retarget.h"

/* Zero is "not given". */
struct stap_limits {
    int64_t string_size;           /* MAXSTRINGLEN */
    int64_t map_entries;           /* MAXMAPENTRIES */
    int64_t actions, host_actions; /* MAXACTION, MAXACTION_INTERRUPTIBLE */
    int64_t nesting;               /* MAXNESTING */
    int64_t errors;                /* MAXERRORS */
    int64_t bar_width, empty_rows; /* HIST_WIDTH, HIST_ELISION */
};

struct stap_options {
    words arguments; /* $1, @1 and on */
    words globals;   /* NAME=VALUE */
    words tapset_folders;
    words more_scripts; /* the texts of -E */
    const char *module; /* names the folder of procfs probes */
    const char *output; /* the file of -o, and where it is open */
    int output_fd;
    struct retarget *map;
    struct stap_limits limits;
    const char *version; /* of SystemTap, to behave as */
    int64_t target;      /* the pid that target() gives */
    bool guru;
    bool quiet_errors; /* a handler's error is counted, and neither shown nor fatal */
    bool no_warnings;
    bool skips_bad_variables, hides_unread_globals;
    bool folds_stacks; /* arrays of backtraces are printed at the end, and no other global is */
};

struct stap_options stap_default_options(void);
/* Takes a NAME=VALUE of -D. Names that tune SystemTap's kernel module mean nothing here. */
int stap_define(struct stap_options *options, const char *definition, struct error *error);
bool stap_is_before(const struct stap_options *options, const char *version);
