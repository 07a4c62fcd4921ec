/* What other systems, and older runtimes, call the probes that Linux has. */
#include "lang/d/foreign.h"

#include "base/quantity.h"
#include "probe/pattern.h"
#include "probe/syscall_table.h"

struct synonym {
    const char *provider, *foreign;
    const char *names; /* what stands for it here */
};

/* Where Linux has a call of the foreign name too, these are what libc calls in its place. */
static const struct synonym FUNCTIONS[] = {
    {"syscall", "open", "openat"},
    {"syscall", "open64", "openat"},
    {"syscall", "openat64", "openat"},
    {"syscall", "creat64", "creat"},
    {"syscall", "stat", "newfstatat statx"},
    {"syscall", "lstat", "newfstatat statx"},
    {"syscall", "stat64", "newfstatat statx"},
    {"syscall", "lstat64", "lstat"},
    {"syscall", "fstat64", "fstat"},
    {"syscall", "xstat", "newfstatat statx"},
    {"syscall", "lxstat", "lstat"},
    {"syscall", "fxstat", "fstat"},
    {"syscall", "fstatat", "newfstatat"},
    {"syscall", "statvfs", "statfs"},
    {"syscall", "getdents", "getdents64"},
    {"syscall", "getdirentries", "getdents64"},
    {"syscall", "getdirentries64", "getdents64"},
    {"syscall", "resolvepath", "readlink"},
    {"syscall", "pread", "pread64"},
    {"syscall", "pwrite", "pwrite64"},
    {"syscall", "llseek", "lseek"},
    {"syscall", "fdsync", "fsync fdatasync"},
    {"syscall", "mmap64", "mmap"},
    {"syscall", "pipe", "pipe2"},
    {"syscall", "select", "pselect6"},
    {"syscall", "pollsys", "poll ppoll"},
    {"syscall", "so_socket", "socket"},
    {"syscall", "send", "sendto"},
    {"syscall", "recv", "recvfrom"},
    {"syscall", "fork", "clone clone3"},
    {"syscall", "fork1", "clone"},
    {"syscall", "forkall", "fork"},
    {"syscall", "forksys", "clone fork vfork"},
    {"syscall", "exec", "execve"},
    {"syscall", "exece", "execve"},
    {"syscall", "posix_spawn", "execve"},
    {"syscall", "exit", "exit_group"},
    {"syscall", "rexit", "exit_group"},
    {"syscall", "lwp_exit", "exit"},
    {"syscall", "waitpid", "wait4"},
    {"syscall", "waitsys", "wait4 waitid"},
    {"syscall", "sigaction", "rt_sigaction"},
    {"syscall", "sigprocmask", "rt_sigprocmask"},
    {"syscall", "lwp_sigmask", "rt_sigprocmask"},
    {"syscall", "lwp_kill", "tgkill"},
    {"syscall", "yield", "sched_yield"},
    {"syscall", "nanosleep", "clock_nanosleep"},
    {"syscall", "gtime", "time"},
    {"syscall", "getrlimit", "prlimit64"},
    {"syscall", "setrlimit", "prlimit64"},
    {"fbt", "fop_read", "vfs_read"},
    {"fbt", "fop_write", "vfs_write"},
};

/* The probes of the patched Ruby 1.8, which had them before Ruby itself. */
static const struct synonym NAMES[] = {
    {"ruby*", "function-entry", "method-entry cmethod-entry"},
    {"ruby*", "function-return", "method-return cmethod-return"},
    {"ruby*", "object-create-start", "object-create"},
    {"ruby*", "gc-begin", "gc-mark-begin"},
    {"ruby*", "gc-end", "gc-sweep-end"},
};

/* This counts the objects, but would time them at nothing. */
static const struct synonym OBJECT_MADE = {"ruby*", "object-create-done", "object-create"};

static const struct {
    struct probe_pattern pattern;
    const char *advice;
} ABSENT[] = {
    {{"ruby*", "*", "*", "line"},
     "Ruby has no probe for lines; method-entry gives a file and line"},
    {{"ruby*", "*", "*", "object-create-done"},
     "Ruby has no probe after it has made an object; object-create fires before"},
    {{"ruby*", "*", "*", "object-free"}, "Ruby has no probe for freeing an object"},
    {{"ruby*", "*", "*", "rescue"}, "Ruby has no probe for rescue, but one for raise"},
    {{"syscall", "*", "lwp_*", "*"}, "threads start with clone3, and wait and wake with futex"},
    {{"io", "nfs*", "*", "*"}, "io is for block devices; see 'sonde list rawtp:nfs::'"},
    {{"fbt", "*", "fop_*", "*"}, "Linux's file operations are the functions vfs_*"},
    {{"plockstat*", "*", "*", "*"}, "'sonde lock' reports on pthread locks"},
};

static const char KERNELS[] = "unix genunix mach_kernel kernel freebsd";
/* Their modules and functions are each kernel's own affair. */
static const char STABLE_PROVIDERS[] = "io proc sched sysinfo vminfo lockstat mib sdt ip tcp udp";

static const struct synonym *find(const struct synonym *rows, size_t count, const char *provider,
                                  const char *name)
{
    for (const struct synonym *row = rows; row < rows + count; row++)
        if (strcmp(row->foreign, name) == 0 && pattern_matches(row->provider, provider))
            return row;
    return NULL;
}

static bool is_native_call(const char *name)
{
    const struct syscall_row *row = syscall_row_named(name);
    return row && syscall_is_native(row);
}

static int add(struct d_compiler *c, struct d_clause *clause, struct probe_pattern pattern)
{
    struct catalogue *catalogue = c->request->catalogue;
    if (catalogue_match(catalogue, pattern, &clause->probes, c->error) < 0)
        return -1;
    return catalogue_await(catalogue, pattern, c->options->allows_unmatched, &clause->probes,
                           c->error);
}

/* `part` is the part of `pattern` that the synonym is for. */
static int add_synonym(struct d_compiler *c, struct d_clause *clause, struct probe_pattern *pattern,
                       const char **part, const struct synonym *synonym)
{
    size_t before = clause->probes.count;
    words names = {0};
    words_add_split(c->arena, &names, synonym->names);
    vec_each(name, &names) {
        *part = *name;
        if (add(c, clause, *pattern) < 0)
            return -1;
    }
    if (clause->probes.count == before)
        return 0;
    d_note(c, "for %s, tracing: %s", synonym->foreign,
           *synonym->names == '*' ? "any function" : synonym->names);
    return 1;
}

/* macOS has a second call beside many, and scripts name both. */
static bool is_twin_call(struct probe_pattern pattern)
{
    return strcmp(pattern.provider, "syscall") == 0 &&
           (ends_with(pattern.function, "_nocancel") || ends_with(pattern.function, "_extended"));
}

static const char *advice_for(struct probe_pattern pattern)
{
    for (size_t i = 0; i < COUNT_OF(ABSENT); i++) {
        struct probe_pattern absent = ABSENT[i].pattern;
        if (pattern_matches(absent.provider, pattern.provider) &&
            pattern_matches(absent.module, pattern.module) &&
            pattern_matches(absent.function, pattern.function) &&
            pattern_matches(absent.name, pattern.name))
            return ABSENT[i].advice;
    }
    return NULL;
}

static const struct synonym *find_name(const struct d_compiler *c, struct probe_pattern pattern)
{
    const struct synonym *made = find(&OBJECT_MADE, 1, pattern.provider, pattern.name);
    vec_each(clause, &c->clauses)
        if (made && d_clause_spells(*clause, "object-create-start"))
            return NULL;
    return made ? made : find(NAMES, COUNT_OF(NAMES), pattern.provider, pattern.name);
}

/* A script for x86-64 may name both open and openat. On arm64 it must not see each call twice. */
static bool is_traced_apart(const struct d_compiler *c, const struct synonym *synonym)
{
    const struct syscall_row *row = syscall_row_named(synonym->foreign);
    const char *call = arena_strndup(c->arena, synonym->names, strcspn(synonym->names, " "));
    vec_each(clause, &c->clauses)
        if (row && row->x86_64 >= 0 && d_clause_spells(*clause, call))
            return true;
    return false;
}

int d_match_foreign(struct d_compiler *c, struct d_clause *clause, struct probe_pattern pattern,
                    bool has_matched)
{
    bool is_moved = is_among(pattern.module, KERNELS);
    if (is_moved)
        pattern.module = "";
    const struct synonym *synonym =
        find(FUNCTIONS, COUNT_OF(FUNCTIONS), pattern.provider, pattern.function);
    if (synonym && !is_native_call(pattern.function) && is_traced_apart(c, synonym))
        return 1;
    if (synonym && !is_native_call(pattern.function))
        return add_synonym(c, clause, &pattern, &pattern.function, synonym);
    if (has_matched)
        return 0;
    if ((synonym = find_name(c, pattern)))
        return add_synonym(c, clause, &pattern, &pattern.name, synonym);
    if (is_twin_call(pattern)) {
        d_note(c, "Linux has no %s: the call without that suffix does its work", pattern.function);
        return 1;
    }
    if (advice_for(pattern) && c->options->allows_unmatched)
        d_note(c, "%s", advice_for(pattern));
    if (is_among(pattern.provider, STABLE_PROVIDERS) && *pattern.function && *pattern.name) {
        struct synonym anywhere = {.foreign = pattern.function, .names = "*"};
        return add_synonym(c, clause, &pattern, &pattern.function, &anywhere);
    }
    size_t before = clause->probes.count;
    return is_moved && add(c, clause, pattern) < 0 ? -1 : clause->probes.count > before;
}

void d_explain_foreign(struct probe_pattern pattern, struct error *error)
{
    if (advice_for(pattern))
        error_hint(error, "%s", advice_for(pattern));
}

const char *d_foreign_arguments(const struct d_clause *clause, const struct probe *probe)
{
    if (!probe || (probe->hook != HOOK_FENTRY && probe->hook != HOOK_KPROBE))
        return NULL;
    for (const struct synonym *row = FUNCTIONS; row < FUNCTIONS + COUNT_OF(FUNCTIONS); row++)
        if (strcmp(row->provider, "fbt") == 0 && is_among(probe->function, row->names) &&
            d_clause_spells(clause, row->foreign))
            return "__fop_argument";
    return NULL;
}

static bool traces_call(const struct d_compiler *c, const char *names)
{
    vec_each(clause, &c->clauses)
        vec_each(probe, &(*clause)->probes)
            if (strcmp((*probe)->provider, "syscall") == 0 && is_among((*probe)->function, names))
                return true;
    return false;
}

void d_note_unused_calls(struct d_compiler *c)
{
    for (const struct synonym *row = FUNCTIONS; row < FUNCTIONS + COUNT_OF(FUNCTIONS); row++) {
        const char *call = arena_strndup(c->arena, row->names, strcspn(row->names, " "));
        if (is_native_call(row->foreign) && traces_call(c, row->foreign) && !traces_call(c, call))
            d_note(c, "libc's %s() makes the system call %s, which this script does not trace",
                   row->foreign, call);
    }
}
