/*
 * What the files of this folder share. A recording is a program in the IR like any script's: each
 * clause emits a record, whose action writes an event.
 */
#pragma once

#include "eval/host.h"
#include "ir/build.h"
#include "probe/catalogue.h"
#include "record/record.h"
#include "trace/ctf/writer.h"

enum {
    PATH_SIZE = 4096,
    MAX_FIELDS = 24
};

struct recorder {
    const struct record_options *options;
    struct arena *arena;
    struct catalogue *catalogue;
    struct ir_program *program;
    struct ctf_writer *writer;
    struct error *error;
    struct ir_var *followed;        /* by process id */
    struct dict described;          /* the places, files and sites that the trace has names for */
    struct script_recorder *script; /* NULL unless it is for one */
    struct written_class place_class, file_class, ledger_class;
};

/* Each record starts with these. With stacks, a kernel and a user stack may end it. */
enum {
    ARG_TIME,
    ARG_PID,
    ARG_TID,
    ARG_FIRST_OWN
};

/* A clause under construction. */
struct clause {
    struct recorder *r;
    struct ir_builder b;
    ir_label done;
    struct ir_value args[ARG_FIRST_OWN + MAX_FIELDS + 2];
    uint32_t arg_count;
};

typedef VEC(struct written_field) field_list;

/* clang-format off */
#define HEX_FIELD(name) {name, WRITTEN_INTEGER, 8, false, true}
#define TEXT_FIELD(name) {name, .form = WRITTEN_TEXT}
/* clang-format on */

/* clause.c */
struct clause clause_begin(struct recorder *r, const char *name);
void clause_end(struct clause *c, const struct probe *const *probes, size_t count);
/* Jumps if the process of this id is being recorded. */
void clause_if_followed(struct clause *c, struct ir_value pid, ir_label target);
/* Leaves the clause unless the running thread is being recorded. */
void clause_require_followed(struct clause *c);
void clause_add(struct clause *c, struct ir_value value);
/* Emits what has been added since the last time. */
void clause_emit(struct clause *c, const struct ir_action *action, bool with_stacks);
/* A clause that only has the host run an action. */
void add_host_clause(struct recorder *r, const struct probe *probe, const struct ir_action *action);
/* True the first time for each key. */
bool recorder_is_new(struct recorder *r, const void *key, size_t size);
/* What an action returns: -1, with the error passed to the host, if writing has failed. */
int recorder_status(const struct recorder *r, struct host *host);
/* Writes an event whose record starts at `args`, and has any stacks at `stacks`. */
int write_record(struct recorder *r, struct host *host, struct written_class *class,
                 const struct datum *args, struct written_value *values,
                 const struct datum *stacks);
/* An action for records whose arguments are just their fields. */
const struct ir_action *plain_action(struct recorder *r, const char *name, field_list fields,
                                     bool with_stacks);

/* stacks.c */
void stacks_add_fields(struct recorder *r, field_list *fields);
void stacks_take(struct clause *c);
/* Writes the name of a place, unless the trace has it, at the time of the event. */
void stacks_name_place(struct recorder *r, struct host *host, const struct written_event *event,
                       uint64_t place);
/* Sets the last two values, and writes the names that the trace does not have yet. */
void stacks_to_values(struct recorder *r, struct host *host, const struct written_event *event,
                      const struct datum *stacks, struct written_value *values);

/* Each adds clauses to the program. */
void add_syscalls(struct recorder *r);
void add_tracepoints(struct recorder *r);
void add_named_probes(struct recorder *r, const char *pattern);
void add_locks(struct recorder *r);

/* script.c: turns the recorder's program, which is a script's, into one that records it. */
struct script_recorder *script_prepare(struct recorder *r);
/* firings.c */
void script_begin(struct script_recorder *s, struct host *host);
/* Brings the manifest up to date; or, with a folder, writes that of a snapshot. */
void script_save(struct script_recorder *s, const char *snapshot);
void script_end(struct script_recorder *s);

/* named.c: the first that matches; NULL, with an error, if none does. */
const struct probe *probe_named(struct recorder *r, const char *pattern);

/* statedump.c: starts following the threads that there are, and writes them and their files. */
void dump_state(struct recorder *r, struct host *host);
