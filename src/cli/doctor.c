/* sonde doctor: what this kernel and these privileges allow. Each thing is found by trying it. */
#include <errno.h>
#include <stdio.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>

#ifdef __x86_64__
#include <cpuid.h>
#endif

#include "base/file.h"
#include "cli/commands.h"
#include "live/attach.h"
#include "live/target.h"
#include "probe/hook_user.h"
#include "probe/symbol.h"
#include "probe/tracefs.h"

/* Links an empty program to the first probe that matches. */
static int try_probe(struct catalogue *catalogue, struct probe_pattern pattern, struct error *error)
{
    probe_list found = {0};
    if (catalogue_match(catalogue, pattern, &found, error) < 0)
        return -1;
    if (!found.count)
        return error_set(error, "this kernel has no probe %s", pattern.name);
    return attach_try(catalogue, found.items[0], error);
}

static int check_privilege(struct catalogue *catalogue, struct error *error)
{
    (void)catalogue;
    return attach_check_privilege(error);
}

static int check_types(struct catalogue *catalogue, struct error *error)
{
    return catalogue_btf(catalogue, error) ? 0 : -1;
}

static int check_command(struct catalogue *catalogue, struct error *error)
{
    (void)catalogue;
    struct target *target = target_start((char *[]){"/proc/self/exe", "version", NULL}, error);
    target_free(target);
    return error->set ? -1 : 0;
}

static int check_timers(struct catalogue *catalogue, struct error *error)
{
    return try_probe(catalogue, (struct probe_pattern){.name = "tick-1"}, error);
}

static int check_syscalls(struct catalogue *catalogue, struct error *error)
{
    return try_probe(catalogue, (struct probe_pattern){"syscall", "", "read", "entry"}, error);
}

static int check_tracepoints(struct catalogue *catalogue, struct error *error)
{
    return try_probe(catalogue, (struct probe_pattern){"rawtp", "", "", "task_rename"}, error);
}

static int check_subsystems(struct catalogue *catalogue, struct error *error)
{
    (void)catalogue;
    struct strbuf events = {0};
    if (tracefs_read("available_events", &events) < 0) {
        error_errno(error, "cannot read tracefs");
        error_hint(error, "run sonde as root, or name tracepoints without their subsystems");
    }
    strbuf_free(&events);
    return error->set ? -1 : 0;
}

static int check_symbols(struct catalogue *catalogue, struct error *error)
{
    if (symbol_exists(catalogue, SYMBOL_OF_DATA))
        return symbol_find(catalogue, SYMBOL_OF_DATA, &(uint64_t){0}, &(struct kernel_type){0},
                           error);
    error_set(error, "this kernel has symbols only for its code");
    return error_hint(error, SYMBOL_DATA_REMEDY);
}

static int check_fentry(struct catalogue *catalogue, struct error *error)
{
    if (hook_has_fentry(catalogue))
        return 0;
    error_errno(error, "the kernel refuses it");
    return error_hint(error, "boot a kernel that allows ftrace and is built with "
                             "CONFIG_DYNAMIC_FTRACE_WITH_DIRECT_CALLS=y");
}

static int check_kprobes(struct catalogue *catalogue, struct error *error)
{
    /* With no address it is found by name. */
    struct probe probe = {
        .provider = "fbt",
        .module = "vmlinux",
        .name = "entry",
        .hook = HOOK_KPROBE,
        .symbol = HOOK_TRIAL_FUNCTION,
        .addresses = &(uint64_t){0},
        .address_count = 1,
    };
    if (hook_has_kprobes())
        return attach_try(catalogue, &probe, error);
    error_set(error, "this kernel has none");
    return error_hint(error, "%s", attach_remedy(HOOK_KPROBE, ENOSYS));
}

static int check_batches(struct catalogue *catalogue, struct error *error)
{
    if (hook_has_batch(catalogue))
        return 0;
    error_set(error, "big wildcards attach and detach slowly");
    return error_hint(error, "boot a kernel built with CONFIG_FPROBE=y");
}

static int check_uprobes(struct catalogue *catalogue, struct error *error)
{
    (void)catalogue;
    if (hook_event_type("uprobe"))
        return 0;
    error_set(error, "this kernel has no uprobes");
    return error_hint(error, "boot a kernel built with CONFIG_UPROBE_EVENTS=y");
}

static int check_uprobe_batches(struct catalogue *catalogue, struct error *error)
{
    (void)catalogue;
    if (hook_has_user_batch())
        return 0;
    error_set(error, "many probes in a user program attach and detach slowly");
    return error_hint(error, "boot a newer kernel, such as Linux 6.12");
}

/*
 * A kernel that can put a virtual CPU to sleep tells of every wait. Under another hypervisor,
 * x86-64's falls back on a simpler spinlock, which has no tracepoints. The usual spinlock tells of
 * all but its first waiter.
 */
static int check_spinlocks(struct catalogue *catalogue, struct error *error)
{
#ifdef __x86_64__
    enum {
        KVM_SLEEPS = 1 << 7
    };
    struct strbuf cpus = {0};
    file_read("/proc/cpuinfo", SIZE_MAX, &cpus);
    bool is_guest = strstr(strbuf_text(&cpus), " hypervisor");
    strbuf_free(&cpus);
    unsigned features;
    unsigned words[4] = {0};
    __cpuid(0x40000001, features, words[0], words[1], words[2]);
    __cpuid(0x40000000, words[3], words[0], words[1], words[2]);
    bool is_offered = memcmp(words, "KVMK", 4) == 0
                          ? features & KVM_SLEEPS
                          : memcmp(words, "XenV", 4) == 0 || memcmp(words, "Micr", 4) == 0;
    if (is_guest && is_offered && symbol_exists(catalogue, "__pv_queued_spin_lock_slowpath"))
        return 0;
    if (is_guest) {
        error_set(error, "this virtual machine hides them");
        return error_hint(error, "boot a kernel built with CONFIG_PARAVIRT_SPINLOCKS=y under a "
                                 "hypervisor that supports it");
    }
#endif
    (void)catalogue;
    if (get_nprocs() >= 3)
        return 0;
    error_set(error, "the kernel tells only of a wait behind another, which few CPUs seldom make");
    return error_hint(error, "use three CPUs or more");
}

static const struct check {
    const char *subject;
    int (*run)(struct catalogue *catalogue, struct error *error);
    bool essential, needs_privilege;
} checks[] = {
    {"privilege", check_privilege, true, false},
    {"kernel types (BTF)", check_types, true, false},
    {"starting a command", check_command, true, false},
    {"timers", check_timers, true, true},
    {"system calls", check_syscalls, true, true},
    {"tracepoints", check_tracepoints, true, true},
    {"tracepoint subsystems", check_subsystems, false, true},
    {"kernel variables", check_symbols, false, true},
    {"functions by fentry", check_fentry, false, true},
    {"functions by kprobes", check_kprobes, false, true},
    {"kprobes in batches", check_batches, false, true},
    {"user programs", check_uprobes, false, true},
    {"uprobes in batches", check_uprobe_batches, false, true},
    {"waits for spinlocks", check_spinlocks, false, true},
};

/* Returns whether all is well, or at least nothing essential is missing. */
static bool report(const struct check *check, struct catalogue *catalogue, bool privileged)
{
    struct error error = {0};
    printf("%-23s", check->subject);
    if (check->needs_privilege && !privileged) {
        puts("not tried without privilege");
    } else if (check->run(catalogue, &error) == 0) {
        puts("yes");
    } else {
        printf("no: %s\n", error.message);
        if (error.hint[0])
            printf("%-23sremedy: %s\n", "", error.hint);
    }
    return !error.set || !check->essential;
}

int cmd_doctor(int argc, char **argv)
{
    if (argc > 1)
        return cli_usage(argv[1], "usage: sonde doctor\n");
    struct utsname system;
    uname(&system);
    printf("sonde " SONDE_VERSION " on Linux %s, %s\n\n", system.release, system.machine);

    struct arena arena = {0};
    struct catalogue *catalogue = catalogue_new(&arena);
    bool privileged = attach_check_privilege(&(struct error){0}) == 0;
    bool well = true;
    for (size_t i = 0; i < COUNT_OF(checks); i++)
        well &= report(&checks[i], catalogue, privileged);
    catalogue_free(catalogue);
    arena_free(&arena);
    return well ? EXIT_SUCCESS : EXIT_FAILURE;
}
