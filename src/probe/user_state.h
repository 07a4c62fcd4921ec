/* What the providers of user probes share. Private to this folder. */
#pragma once

#include "probe/provider.h"
#include "probe/source_point.h"
#include "probe/user_function.h"

typedef VEC(uint64_t) address_list;

struct known_source {
    struct elf_file *file;
    struct source_info *info; /* NULL if it has no DWARF */
};

struct user_state {
    struct elf_cache files;
    struct dict sites;     /* those that probes have */
    struct dict loaded;    /* the held commands that have loaded their libraries */
    struct dict habits;    /* for each file, what it does with return addresses */
    struct dict unwinding; /* for each process, whether it has exceptions */
    struct dict callees;   /* for each function */
    struct dict targets;   /* for each segment, a bit for each byte that may be jumped to */
    VEC(struct known_source) sources;
    struct dict perls; /* for each file and process, the probes derived for it */
    module_list everywhere, running;
    bool knows_running;
    struct error refusal;

    VEC(struct await *) awaits;
    struct dict await_of; /* by pattern */
    bool awaits_perl, picks_processes;
    struct probe *linker;
    module_list scratch;
};

/* A pattern that a file which comes later may match. */
struct user_wish {
    struct probe_pattern pattern;
    pid_t pid; /* 0 for any process */
    void (*match)(struct catalogue *catalogue, struct probe_pattern pattern,
                  const struct user_module *module, probe_list *found);
    bool wants_entries, wants_returns;
    bool picks_processes; /* it has no pid, but the pattern says which: each gets its own probes */
    bool is_narrow;       /* it finds no more than a few probes in a file */
    const struct mark_declaration *declaration; /* if it names one USDT probe, and that is known */
};

struct user_state *user_state(struct catalogue *catalogue);
void user_state_free(struct user_state *state);

/* Adds the probe to `found`, unless it has no sites or another of them has put it there. */
void user_found(struct catalogue *catalogue, probe_list *found, const struct probe *probe);
/* Notes why something cannot be probed, for user_explain_refusal. Returns -1. */
int user_refuse(struct catalogue *catalogue, const char *format, ...) PRINTF_LIKE(2, 3);
/* Has the probe give that reason as a warning when it is attached. */
void user_leave_out(struct catalogue *catalogue, struct probe *probe, struct elf_file *file);
/* 0 unless it is all digits, and could be a process id. */
pid_t user_parse_pid(const char *text);

/* The dynamic linker among the modules of one process, or NULL. */
const struct user_module *user_linker_among(const module_list *modules);

/* Since glibc 2.34 some libraries are empty. For these: which of libc's functions were theirs. */
const char *user_moved_functions(const char *library);
/* Whether an instruction is known to start there. A probe inside one would wreck the program. */
bool user_starts_instruction(struct catalogue *catalogue, struct elf_file *file, uint64_t address);

/* source_point.c: the names and types that DWARF gives. */
void source_point_describe(struct catalogue *catalogue, const struct probe *probe,
                           struct probe_signature *signature);

/* user_late.c: adds its spare probes to `found`. It has been matched with what is `present`. */
void user_add_wish(struct catalogue *catalogue, struct user_wish wish, const module_list *present,
                   probe_list *found);

/* user_return.c */
bool user_function_is_go(struct catalogue *catalogue, const struct user_function *function);
int user_add_returns(struct catalogue *catalogue, struct probe *probe,
                     const struct user_function *function);
