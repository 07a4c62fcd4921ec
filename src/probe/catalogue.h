/*
 * Every probe, under the four-part name provider:module:function:name. Other spellings are mapped
 * to these by their front end. Nothing is read from the kernel until a pattern could match it, so a
 * script that names only BEGIN needs no BTF and no privilege.
 *
 *   dtrace:::BEGIN, END, ERROR       ids 1, 2 and 3
 *   profile:::tick-N, profile-N      made on demand; N may have a unit
 *   cpc:::EVENT-MODE-COUNT           the same
 *   syscall:vmlinux:NAME:entry, return
 *   rawtp:SUBSYSTEM::NAME            every kernel tracepoint; sdt has them too
 *   fbt:MODULE:FUNCTION:entry, return   and rawfbt
 *   proc:vmlinux::NAME and the like   see probe/stable.h
 *   pidPID:MODULE:FUNCTION:entry, return, OFFSET
 *   PROVIDERPID:MODULE:FUNCTION:NAME    USDT; PROVIDER* is for every process
 */
#pragma once

#include "base/error.h"
#include "base/vec.h"
#include "probe/probe.h"

enum {
    PROBE_BEGIN = 1,
    PROBE_END,
    PROBE_ERROR
};

/* Shell patterns. NULL or "" matches anything. */
struct probe_pattern {
    const char *provider, *module, *function, *name;
};

typedef VEC(const struct probe *) probe_list;

struct catalogue;

/* It allocates from `arena`, which must outlive it. */
struct catalogue *catalogue_new(struct arena *arena);
void catalogue_free(struct catalogue *catalogue);

/*
 * Adds the probes that match to `found`, which grows in the catalogue's arena. Finding none is no
 * error; not being able to look is.
 */
int catalogue_match(struct catalogue *catalogue, struct probe_pattern pattern, probe_list *found,
                    struct error *error);
/*
 * After a match: adds the probes that stand for files which are not mapped yet (see user_late.h).
 * Only with `is_patient`, as under -Z, does it wait for processes that have not started.
 */
int catalogue_await(struct catalogue *catalogue, struct probe_pattern pattern, bool is_patient,
                    probe_list *found, struct error *error);
/* After a match that found nothing: adds a hint to `error`, with near names or the known cause. */
void catalogue_explain(struct catalogue *catalogue, struct probe_pattern pattern,
                       struct error *error);
/* Whether this kernel lets its functions be probed at all. */
bool catalogue_has_functions(struct catalogue *catalogue);
/*
 * Makes the entry of a kernel function one that `overrides`, which may change its hook and its
 * signature. Returns false if it is another probe, or the kernel does not allow that of it.
 */
bool catalogue_let_override(struct catalogue *catalogue, const struct probe *probe);
/* From now on PROVIDER* matches a probe in each process that runs, and not one for them all. */
void catalogue_list_each_process(struct catalogue *catalogue);
/* The timer of this hook and interval. */
const struct probe *catalogue_timer(struct catalogue *catalogue, enum probe_hook hook,
                                    uint64_t interval_ns);
/* A timer that only its trigger fires. */
const struct probe *catalogue_triggered(struct catalogue *catalogue, struct probe_trigger *trigger);

const struct probe *catalogue_probe(const struct catalogue *catalogue, uint32_t id);
/* The highest id so far. */
uint32_t catalogue_count(const struct catalogue *catalogue);
/* Worked out when it is first asked for. */
const struct probe_signature *catalogue_signature(struct catalogue *catalogue,
                                                  const struct probe *probe);

/* The kernel's types, read when first asked for. */
const struct btf *catalogue_btf(struct catalogue *catalogue, struct error *error);
/* Like kernel_type_find, but indexed, and it looks in the modules of the probes matched so far. */
struct kernel_type catalogue_type(struct catalogue *catalogue, const char *name, uint32_t kind);
/* Has catalogue_type look in this module too, if it is loaded. */
void catalogue_open_module(struct catalogue *catalogue, const char *module);
/* The kernel's symbols, which may not have been read yet. */
struct kallsyms *catalogue_kallsyms(struct catalogue *catalogue);
/* The address and, if it is known, the type of a kernel symbol. Returns -1 if there is none. */
int catalogue_symbol(struct catalogue *catalogue, const char *name, uint64_t *address,
                     struct kernel_type *type, struct error *error);
