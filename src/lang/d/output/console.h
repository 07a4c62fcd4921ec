/*
 * The host's side of a running D program. A clause sends one record; the host runs its steps in
 * order, each on its share of the record's values, between the probe's line and a newline.
 */
#pragma once

#include "eval/host.h"
#include "lang/d/options.h"
#include "lang/d/type.h"
#include "probe/catalogue.h"

struct d_speculation {
    struct strbuf text;
    uint64_t bytes; /* of its records, as specsize counts them */
};

/* What bufpolicy=ring or fill has taken in. */
struct d_buffer {
    uint64_t used; /* as bufsize counts */
    struct strbuf ring;
    size_t oldest; /* where the ring's first record starts */
    uint64_t overwritten;
};

struct d_console {
    struct arena *arena;
    struct d_options *options;
    struct catalogue *catalogue;
    struct host *host; /* while a record runs */
    bool has_heading;
    int indent; /* for flowindent */

    int output_fd;
    int original_fd; /* a copy of it, once freopen() has replaced it; else -1 */
    VEC(struct d_speculation) speculations; /* by id; on the heap */
    uint32_t speculation_loss;
    struct d_buffer buffer;
    struct strbuf spare; /* for a step's own use */
};

/* Returns -1, with host->error, to end the run. */
typedef int d_step_function(struct d_console *console, const void *detail,
                            const struct datum *args);

struct d_step {
    d_step_function *run;
    const void *detail;
    uint32_t first;  /* of its values */
    bool is_guarded; /* the value before those says whether the clause got to it */
};

struct d_record {
    struct ir_action action;
    struct d_console *console;
    VEC(struct d_step) steps;
    uint64_t bytes;
    bool shows_probe;
    bool is_error;       /* it is ERROR's, whichever probe was firing */
    bool is_speculative; /* its first value is the id of the speculation that takes its output */
    bool is_derived;     /* the event is the real probe's, so its own is the value at this index */
    uint32_t probe_index;
};

/* record.c */

struct d_record *d_record_new(struct d_console *console);
void d_console_close(struct d_console *console);
/* Writes a line to stderr, after the output so far. */
void d_say(struct d_console *console, const char *severity, const char *format, ...)
    PRINTF_LIKE(3, 4);
#define d_warn(console, ...) d_say(console, "warning", __VA_ARGS__)
/* For the blank lines between things, which JSON does without. */
void d_end_line(struct d_console *console);
d_step_function d_step_before_end, d_step_commit, d_step_discard;

/* policy.c. `bytes` is the size of a record. */

void d_ring_add(struct d_console *console, uint64_t bytes, const struct strbuf *text);
void d_ring_print(struct d_console *console);
/* Ends the run at the first record that does not fit. */
bool d_fill_admits(struct d_console *console, uint64_t bytes);

/* fault.c */

/* As ERROR's arg4 has them. */
enum d_fault {
    D_FAULT_ADDRESS = 1,
    D_FAULT_ILLEGAL = 3,
    D_FAULT_DIVISION = 4,
    D_FAULT_SCRATCH = 5,
    D_FAULT_SIZE = 10,
    D_FAULT_INDEX = 11,
};

struct d_fault_site {
    struct span span;
    const char *hint; /* given with the first fault there */
    const char *location;
};

/* Its values are ERROR's arguments from arg1 on, where arg3 is the index of a site. */
struct d_fault_report {
    struct ir_action action;
    struct d_console *console;
    VEC(struct d_fault_site) sites;
};

struct d_fault_report *d_fault_report_new(struct d_console *console);

/* value.c */

/* Text that may have been traced. */
void d_put_text(struct d_console *console, const char *text, size_t length);
/* In decimal, after the spaces that fill `width`. */
void d_put_number(struct strbuf *out, uint64_t number, bool is_signed, size_t width);
/* Adds to the values of the record, if the output is JSON. */
void d_note_value(struct d_console *console, const struct d_type *type, struct datum value);
/* A key as printa() shows it when it has no format. */
void d_put_key(struct d_console *console, const struct d_type *type, struct datum key);
/* The detail of trace() is the value's type. tracemem() has bytes, and how many of them count. */
d_step_function d_step_trace, d_step_trace_memory;

/* structure.c: print(). The detail is a type, and the values are an address and the bytes there. */
d_step_function d_step_print;

/* commands.c. The detail of the first two is a format. */
d_step_function d_step_system, d_step_reopen, d_step_truncate, d_step_set_option, d_step_signal;
