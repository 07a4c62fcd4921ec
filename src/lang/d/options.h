/* The options of a run, as set by -x, the environment, #pragma D option and setopt(). */
#pragma once

#include "base/error.h"
#include "lang/words.h"

enum d_buffer_policy {
    D_SWITCH,
    D_FILL,
    D_RING,
};

/* From where a command is traced. */
enum d_start {
    D_FROM_EXEC,
    D_FROM_PREINIT,
    D_FROM_POSTINIT,
    D_FROM_MAIN,
};

enum {
    D_DEFAULT_BUFFER_BYTES = 4 << 20
};

/* A size that is 0 was not set, and sonde's default holds. */
struct d_options {
    bool quiet, flow_indent, raw_bytes, folds_stacks;
    bool hides_ids; /* leaves out the CPU and ID columns, which differ from run to run */
    bool destructive, allows_unmatched, allows_empty, shows_tags;
    bool default_arguments, allows_unused_arguments;
    bool sorts_by_key, sorts_in_reverse;
    int64_t sort_position, sort_key_position;

    int64_t string_bytes, buffer_bytes, aggregation_bytes, variable_bytes;
    int64_t scratch_bytes, speculation_bytes, print_bytes;
    int64_t buffer_policy, command_start, speculations;
    int64_t stack_frames, user_stack_frames, stack_indent;
    int64_t switch_interval_ns;
    int64_t cpu; /* the only one to trace, or -1 */

    bool preprocesses;
    const char *preprocessor;
    words preprocessor_flags, library_folders;
};

/* When an option is being set. Each can be set up to some point. */
enum d_moment {
    D_AT_START,
    D_IN_PRAGMA,
    D_WHILE_TRACING
};

struct d_options d_default_options(void);
/* For each CPU's buffer in the kernel; 0 for the default. */
size_t d_kernel_buffer_bytes(const struct d_options *options);
/* `value` is NULL if only the name was given. */
int d_option_set(struct arena *arena, struct d_options *options, const char *name,
                 const char *value, enum d_moment moment, struct error *error);
/* The same for "NAME" or "NAME=VALUE". */
int d_option_assign(struct arena *arena, struct d_options *options, const char *assignment,
                    enum d_moment moment, struct error *error);
/* Sets each option for which `environment` has a DTRACE_OPT_NAME. */
int d_options_inherit(struct arena *arena, struct d_options *options, char *const *environment,
                      struct error *error);
