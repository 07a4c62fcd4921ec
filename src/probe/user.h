/*
 * Probes in user programs. Such a probe is a name for any number of sites: the places where one
 * USDT probe was inlined, the RET instructions of a function, one library in several containers.
 * Each site says where the probe's values are when it fires, so one program serves them all.
 *
 * The kernel knows a site by its file, so one that is for any process also fires in processes that
 * start later. Everything here belongs to the catalogue.
 */
#pragma once

#include "probe/catalogue.h"
#include "sym/libraries.h"
#include "sym/mark.h"

enum user_site_kind {
    SITE_EXACT,     /* before this very instruction */
    SITE_ENTRY,     /* at the start of a function, from where it may move to a cheaper place */
    SITE_EARLY,     /* the same, but anywhere before its first branch will do */
    SITE_ON_RETURN, /* the return address is on top of the stack; it fires when that is used */
    SITE_QUESTION,  /* it does not fire, but sets the int that its one value points to */
    SITE_REFUSED, /* a wildcard has matched what cannot be probed; `flaw` is the warning to give */
};

struct user_site {
    struct elf_file *file;
    uint64_t address;
    pid_t pid; /* 0 for any process */
    enum user_site_kind kind;
    uint64_t semaphore;       /* its offset in the file, or 0 */
    uint64_t stray_semaphore; /* or where it is in the process, if the file has no room for it */
    const struct location *values; /* the arguments; for a return, the result */
    uint32_t value_count;
    const char *flaw; /* if a script that reads an unknown value is to be refused: why */
    uint32_t row;     /* set by ebpf/: where its struct site_row is in the shared memory */
};

struct user_sites {
    VEC(struct user_site) list;
    bool may_grow;                              /* while the script runs: see user_late.h */
    const struct mark *mark;                    /* for a USDT probe: one of its notes */
    const struct mark_declaration *declaration; /* of that probe, or of what a spare waits for */
    struct source_point *point;                 /* for one of source_point.h */

    /* Set by opt/: what the probe's handler reads. */
    uint64_t needed_values; /* user_value_bit of each */
    bool needs_registers;   /* or the stack */
    /* Set by ebpf/ for a handler's first probe: where its firings are counted, in a line a CPU. */
    uint32_t hits;
    /* Set by live/: how many sites it has attached. */
    size_t linked;
};

/* Whether a USDT probe is one for every process, whose provider's name then has no pid. */
static inline bool user_is_for_any_process(const struct probe *probe)
{
    const struct user_sites *sites = probe->sites;
    if (probe->hook != HOOK_UPROBE || !sites)
        return false;
    return sites->list.count ? !sites->list.items[0].pid : strchr(probe->provider, '\0')[-1] == '*';
}

/* The last bit stands for all values from there on. */
static inline uint64_t user_value_bit(uint32_t index)
{
    return UINT64_C(1) << (index < 63 ? index : 63);
}

/* A file as a process has it; with no pid, as any process may. */
struct user_module {
    struct elf_file *file;
    pid_t pid;
    bool is_program, is_linker;
    bool is_mapped; /* in that process, with this bias */
    uint64_t bias;
};

typedef VEC(struct user_module) module_list;

/*
 * Adds the files whose code a process has mapped. A command that is being held has only its program
 * and the dynamic linker, until `with_libraries` lets it run to where its libraries are loaded.
 */
int user_modules_of(struct catalogue *catalogue, pid_t pid, bool with_libraries,
                    module_list *modules, struct error *error);
/* The same for every process that can be looked at. One look serves this and the next. */
void user_modules_of_all(struct catalogue *catalogue, module_list *modules);
/* Adds each file that any process has mapped, once, with no pid. */
void user_modules_running(struct catalogue *catalogue, module_list *modules);
/* Adds the installed files of the runtimes whose provider matches, if they are not in the list. */
void user_modules_installed(struct catalogue *catalogue, const char *provider,
                            module_list *modules);
struct elf_file *user_open(struct catalogue *catalogue, const char *path, struct error *error);
/* As in sym/libraries.h, but only files that can be probed. */
void user_find_programs(struct catalogue *catalogue, const char *pattern, file_list *found);
void user_find_libraries(struct catalogue *catalogue, struct elf_file *program, const char *pattern,
                         file_list *found);
/* If the module is a stub whose functions have moved into libc, makes it libc and returns true. */
bool user_successor(struct catalogue *catalogue, struct user_module *module);
/* Whether a pattern names the module, as "libc.so.6", "libc.so" and "libc" do, or "a.out". */
bool user_module_matches(const struct user_module *module, const char *pattern);

/* The probe of the model's name and symbol, made with no sites if it is new. */
struct probe *user_probe(struct catalogue *catalogue, struct probe model);
/* Does nothing if the probe has that site already. */
void user_add_site(struct catalogue *catalogue, struct probe *probe, struct user_site site);

/* The site at the start of the function at `address`, whose values are its C arguments. */
struct user_site user_entry_site(struct elf_file *file, uint64_t address, pid_t pid);
