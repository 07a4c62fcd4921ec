/* What a provider does for the catalogue, and what it may use of it. Private to this folder. */
#pragma once

#include "base/dict.h"
#include "probe/catalogue.h"
#include "probe/type_library.h"
#include "sym/kallsyms.h"

struct probe_entry {
    struct probe probe;
    const struct provider *provider;
    const void *detail; /* the provider's own */
    struct probe_signature *signature;
};

struct catalogue {
    struct arena *arena;
    VEC(struct probe_entry *) entries; /* by id - 1 */
    struct dict by_key;
    struct type_library *types;
    struct kallsyms symbols;
    struct tracepoint_state *tracepoints;
    struct function_state *functions;
    struct user_state *user;
    bool lists_each_process;
    struct dict subsystems;          /* of tracepoints */
    struct recorded_state *recorded; /* NULL unless notes are kept */
    struct dict stable_providers;    /* by their files' names */
};

struct provider {
    const char *name;
    /* For one that stands for several, in place of `name`: whether any matches, and all of them. */
    bool (*has)(const char *provider);
    void (*list)(struct strbuf *out);
    /* No other provider has probes of the same names, so none need be asked after an exact hit. */
    bool owns_names;
    bool is_of_machine; /* it looks at the running kernel or its processes: see recorded.h */
    /* For one whose names vary: whether it answers to a pattern that no fixed name matches. */
    bool (*claims)(const char *provider);
    /* No part of the pattern is NULL or empty, and its provider part matches. */
    int (*match)(struct catalogue *catalogue, struct probe_pattern pattern, probe_list *found,
                 struct error *error);
    /* Optional: see catalogue_await. */
    int (*await)(struct catalogue *catalogue, struct probe_pattern pattern, bool is_patient,
                 probe_list *found, struct error *error);
    /* These two are optional. `explain` may leave the hint empty. */
    void (*describe)(struct catalogue *catalogue, const struct probe_entry *entry,
                     struct probe_signature *signature);
    void (*explain)(struct catalogue *catalogue, struct probe_pattern pattern, struct error *error);
};

extern const struct provider dtrace_provider, profile_provider, counter_provider, syscall_provider,
    tracepoint_provider, trace_event_provider, function_provider, raw_function_provider,
    pid_provider, perl_provider, usdt_provider, stable_providers;

/*
 * The probe of the model's name and symbol, which is made from the model if it is new. The strings
 * are not copied. A part of the name that is NULL becomes "", but the first `provider`'s name.
 */
struct probe_entry *catalogue_intern(struct catalogue *catalogue, const struct provider *provider,
                                     struct probe model);

/* recorded.c. The probes of `found` from `first` on are those that the pattern has found so far. */
void recorded_match(struct catalogue *catalogue, struct probe_pattern pattern, probe_list *found,
                    size_t first);
/* Returns whether the catalogue has been told what the pattern finds. */
bool recorded_recall_match(struct catalogue *catalogue, const char *prefix,
                           struct probe_pattern pattern, probe_list *found);
void recorded_note_match(struct catalogue *catalogue, const char *prefix,
                         struct probe_pattern pattern, const probe_list *found, size_t first);
