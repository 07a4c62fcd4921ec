/* A probe: an event that a script can name, how the kernel offers it, and where its arguments are.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/span.h"
#include "base/vec.h"

enum probe_hook {
    HOOK_NEVER, /* it exists, but nothing fires it: D's ERROR, which its front end calls itself */
    HOOK_BEGIN,
    HOOK_END,
    HOOK_DERIVED,        /* the FIRE instructions of its prologue */
    HOOK_TICK,           /* a timer on one CPU; the context is struct pt_regs */
    HOOK_PROFILE,        /* a timer on every CPU; the same */
    HOOK_TRACEPOINT,     /* raw; the context is a word for each argument */
    HOOK_TRACE_EVENT,    /* a tracepoint; the context is ftrace's record of it */
    HOOK_SYSCALL_ENTRY,  /* tp_btf/sys_enter, which all system calls share */
    HOOK_SYSCALL_RETURN, /* tp_btf/sys_exit */
    HOOK_FENTRY,         /* the context is a word for each argument */
    HOOK_FEXIT,          /* the same, and then the result */
    HOOK_KPROBE,         /* the context is struct pt_regs; the attach cookie is the probe's id */
    HOOK_KRETPROBE,      /* the same */
    HOOK_UPROBE,         /* the same, at the sites of probe/user.h */
    HOOK_URETPROBE,      /* the same, at sites where a function returns */
};

static inline bool hook_is_user(enum probe_hook hook)
{
    return hook == HOOK_UPROBE || hook == HOOK_URETPROBE;
}

struct probe_location {
    enum {
        AT_NOWHERE,   /* it reads as 0 */
        AT_WORD,      /* word `index` of the context */
        AT_STACK,     /* the kernel stack, `index` words above the context's stack pointer */
        AT_SYSCALL,   /* argument `index` of the system call, by the caller's ABI */
        AT_KERNEL_PC, /* the interrupted instruction if it was the kernel's, else 0 */
        AT_USER_PC,
        AT_SITE, /* value `index` of the site in a user program that fired */
        /* These are `index` bytes into a trace event's record. */
        AT_FIELD, /* an integer, whose size is in the high bits of `index` */
        AT_FIELD_SIGNED,
        AT_FIELD_ARRAY, /* it reads as its address */
        AT_FIELD_LINK,  /* 16 bits that say where in the record an array is; the same */
    } place;
    uint32_t index;
};

enum {
    PROBE_FIELD_SIZE_SHIFT = 16
};

struct btf;

/* A type in the kernel's BTF, or in a module's, which includes the kernel's. */
struct kernel_type {
    const struct btf *btf;
    uint32_t id; /* 0 is void, or unknown */
};

struct probe_arg {
    const char *name; /* NULL if it is not known */
    struct kernel_type type;
    struct probe_location location;
};

/* An argument in D's terms: its type, and what is converted to that, or "" for its raw word. */
struct declared_arg {
    const char *type, *value;
};

/*
 * Arguments are raw words: narrow them to their type. A return has the arguments of its entry, but
 * under HOOK_KRETPROBE, where they are gone, it has none. A kernel function whose prototype cannot
 * be trusted has its argument registers and its result, with neither names nor types.
 */
struct probe_signature {
    const struct probe_arg *args;
    uint32_t arg_count;
    uint32_t local_count; /* in a user program: how many of the last of them are local variables */
    struct probe_arg result;             /* for a return */
    const struct declared_arg *declared; /* NULL, or one for each of `args` */
};

enum syscall_abi {
    ABI_NATIVE,
    ABI_COMPAT,
    ABI_COUNT
};

struct prologue_constant {
    const char *name;
    int64_t value;
};

typedef VEC(struct prologue_constant) prologue_constants;

/*
 * A script in lib/prologues, whose handlers sit on real probes and fire derived ones. It knows each
 * constant as @NAME, and the probes of both kinds by ids among the constants. It is compiled once,
 * however many of its derived probes are used. lang/stap/prologue.h has the rules for writing one.
 */
struct prologue {
    const char *file;
    prologue_constants constants;
    bool is_stable; /* the file is in lib/providers: see probe/stable.h */
};

struct error;

/* What fires a HOOK_TICK on the host in place of the clock: a descriptor with something to read. */
struct probe_trigger {
    int fd; /* -1 while there is nothing to wait for */
    int (*open)(struct probe_trigger *trigger, struct error *error);
    /* Returns whether the probe fires. If so, `finish` follows its handler. */
    bool (*take)(struct probe_trigger *trigger, struct error *error);
    void (*finish)(struct probe_trigger *trigger);
    void (*close)(struct probe_trigger *trigger); /* also if it has not been opened */
};

struct probe {
    uint32_t id; /* from 1, in the order in which the catalogue came to know them */
    const char *provider, *module, *function, *name;
    enum probe_hook hook;

    uint64_t interval_ns;          /* timers */
    const struct counter *counter; /* for a HOOK_PROFILE that is no timer: see counter.h */
    struct probe_trigger *trigger;
    /* System calls: the number in each ABI, or -1. One probe, with neither, takes unknown calls. */
    int32_t numbers[ABI_COUNT];
    const struct prologue *prologue; /* derived probes: what fires them */

    /* Tracepoints and kernel functions: the name that the kernel knows, as in "f.isra.0". */
    const char *symbol;
    const uint64_t *addresses; /* of every function of that name */
    uint32_t address_count;
    struct kernel_type target; /* what a program on a tp_btf, fentry or fexit hook is loaded for */
    bool named;                /* a pattern has asked for it without a wildcard */
    bool overrides;            /* a HOOK_FENTRY whose handler may return in its function's place */

    bool is_recorded; /* its firings are in a trace, so no prologue has to derive them */

    struct user_sites *sites; /* for a probe in user programs */
};

/* From 0: the provider, the module, the function or the name. */
static inline const char *probe_name_part(const struct probe *probe, uint32_t part)
{
    return (const char *[]){probe->provider, probe->module, probe->function, probe->name}[part];
}
