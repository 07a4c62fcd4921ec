/*
 * A catalogue of the machine that a trace was recorded on, in place of this one. System calls and
 * timers are the same everywhere, and tracepoints follow from types. Kernel functions, probes in
 * programs and symbols are only those that the catalogue is told of.
 *
 * What a script has asked can be noted as it is compiled, and told to the catalogue of its replay.
 */
#pragma once

#include "probe/catalogue.h"

/* One answer to a question. A pattern has one for each probe, and one with none. */
struct note {
    const char *question;
    const struct probe *probe;
    const char *text;
    struct kernel_type type;
    uint64_t number;
};

typedef VEC(struct note) note_list;

struct recorded_machine {
    const char *types_folder; /* like /sys/kernel/btf; NULL to borrow this machine's types */
    const char *kallsyms;     /* a copy of its /proc/kallsyms, or NULL */
    const char *advice;       /* for whoever asks for what it was not told of */
};

/* Both come before the first match. The second implies the first. */
void catalogue_keep_notes(struct catalogue *catalogue);
void catalogue_use_recorded(struct catalogue *catalogue, struct recorded_machine machine);
bool catalogue_is_recorded(const struct catalogue *catalogue);

/* An argument, or the result, with its type as C spells it. A list ends with one of no name. */
struct spelled_arg {
    const char *name, *type;
    bool is_result;
};

/* Its `symbol` must tell it from all others. A user probe with no pid is for any process. */
struct probe *catalogue_add_recorded(struct catalogue *catalogue, struct probe model,
                                     const struct spelled_arg *args);
/* In place of spelled arguments. */
void catalogue_give_signature(struct catalogue *catalogue, const struct probe *probe,
                              struct probe_signature signature);
/* For a probe in a program: they only say which file it is of. */
struct user_sites *recorded_sites(struct arena *arena, const char *path);
void catalogue_mark_recorded(struct catalogue *catalogue, uint32_t id, bool is_recorded);
void catalogue_add_subsystem(struct catalogue *catalogue, const char *tracepoint,
                             const char *subsystem);
void catalogue_tell(struct catalogue *catalogue, struct note note);
/* Whether a replay has to be told of the probe. */
bool catalogue_is_of_machine(const struct catalogue *catalogue, const struct probe *probe);
/* The module whose types these are, as in /sys/kernel/btf; NULL if they are not the kernel's. */
const char *catalogue_module_of(const struct catalogue *catalogue, const struct btf *btf);
const struct btf *catalogue_module_btf(struct catalogue *catalogue, const char *module,
                                       struct error *error);

void catalogue_note(struct catalogue *catalogue, struct note note);
/* All that has been noted. The answers to one question are side by side. */
const note_list *catalogue_notes(const struct catalogue *catalogue);
/* What it has been told; NULL if nothing. */
const note_list *catalogue_recall(const struct catalogue *catalogue, const char *question);
/* A fact about the machine: what it has been told, or else `here`, which is then noted. */
const char *catalogue_fact(struct catalogue *catalogue, const char *question, const char *here);

int64_t catalogue_number(struct catalogue *catalogue, const char *question, int64_t here);

/* If the catalogue is of a recording, adds its advice as a hint. Returns -1. */
int recorded_advise(const struct catalogue *catalogue, struct error *error);

#define UNKNOWN_MODULE "?"
/* The question of a pattern that was awaited, as under -Z, starts with this. */
#define AWAITED "awaited "
