#include "live/attach.h"

#include <errno.h>
#include <linux/capability.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/dict.h"
#include "live/attach_missed.h"
#include "live/attach_user.h"
#include "live/detach.h"
#include "live/preload.h"
#include "live/signals.h"

enum {
    MIN_BATCH = 8, /* sites; the return probes of a smaller batch would share too small a pool */
};

typedef VEC(struct hook_site) site_list;

/* The site's index is its CPU. */
struct cpu_link {
    struct hook_site site;
    int program, link; /* the link is -1 while there is none */
};

struct attachments {
    struct catalogue *catalogue;
    fd_list programs;
    fd_list links, kprobe_links, batch_links;
    VEC(struct cpu_link) cpu_links;
    VEC(struct user_program) user_programs;
    semaphore_list semaphores;
};

static const struct probe on_request = {
    .provider = "rawtp", .module = "", .function = "", .name = "", .hook = HOOK_TRACEPOINT};

static bool has_capability(int capability)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {0};
    syscall(SYS_capget, &header, sets);
    return sets[CAP_TO_INDEX(capability)].effective & CAP_TO_MASK(capability);
}

static const char *remedy_for_denial(enum probe_hook hook)
{
    if (has_capability(CAP_SYS_ADMIN))
        return "run sonde as root, on a kernel that is not in lockdown";
    if (hook == HOOK_TICK || hook == HOOK_PROFILE)
        return "set kernel.perf_event_paranoid to 2 or less, or run sonde as root";
    return "on this kernel that probe takes CAP_SYS_ADMIN; give sonde that too, or run it as root";
}

int attach_check_privilege(struct error *error)
{
    if (hook_try(NULL, &(struct probe){.hook = HOOK_TRACEPOINT}, false))
        return 0;
    if (errno != EPERM && errno != EACCES) {
        error_errno(error, "this kernel cannot run tracing programs");
        return error_hint(error,
                          "boot one built with CONFIG_BPF_SYSCALL=y and CONFIG_BPF_EVENTS=y");
    }
    error_set(error, "tracing the kernel needs privilege");
    if (has_capability(CAP_BPF) != has_capability(CAP_PERFMON))
        return error_hint(error, "sonde lacks %s; give it that too, or run it as root",
                          has_capability(CAP_BPF) ? "CAP_PERFMON" : "CAP_BPF");
    if (has_capability(CAP_BPF))
        return error_hint(error,
                          "a user namespace, seccomp or a security module stands in the way; "
                          "start a container with --privileged");
    return error_hint(error, geteuid() ? "run sonde as root (sudo), or with CAP_BPF and CAP_PERFMON"
                                       : "this root lacks CAP_BPF and CAP_PERFMON; in a container, "
                                         "start it with --privileged");
}

struct attachments *attachments_new(struct catalogue *catalogue)
{
    /* Each probe holds a descriptor or two, and a wildcard may match thousands. */
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
    struct attachments *attachments = xcalloc(1, sizeof(*attachments));
    attachments->catalogue = catalogue;
    return attachments;
}

const char *attach_remedy(enum probe_hook hook, int failure)
{
    if (failure == EMFILE)
        return "raise the limit on open files (ulimit -Hn), or name fewer probes";
    if (failure == EPERM || failure == EACCES)
        return remedy_for_denial(hook);
    if (failure != ENOSYS)
        return NULL;
    if (hook_is_kprobe(hook))
        return "boot a kernel built with CONFIG_KPROBE_EVENTS=y, or use tracepoints (rawtp)";
    return "boot a kernel built with CONFIG_DEBUG_INFO_BTF=y and CONFIG_FTRACE_SYSCALLS=y";
}

/* Goes by errno. */
static int explain_failure(const struct probe *probe, struct error *error)
{
    int failure = errno;
    const char *remedy = attach_remedy(probe->hook, failure);
    const char *reason = strerror(failure);
    if (failure == ENOSYS && hook_is_kprobe(probe->hook))
        reason = "this kernel has no kprobes, and fentry cannot be used instead";
    else if (probe->counter && failure == ENOSPC)
        reason = "the CPU has no counter or watchpoint left";
    else if (probe->addresses && (failure == EINVAL || failure == ENOENT || failure == EBUSY))
        reason = "the kernel allows no probe on this function";
    error_set(error, "cannot attach to %s:%s:%s:%s: %s", probe->provider, probe->module,
              probe->addresses ? probe->symbol : probe->function, probe->name, reason);
    return remedy ? error_hint(error, "%s", remedy) : -1;
}

int attach_try(struct catalogue *catalogue, const struct probe *probe, struct error *error)
{
    return hook_try(catalogue, probe, true) ? 0 : explain_failure(probe, error);
}

/* Goes by errno. A wildcard's probe that is itself at fault is left out, with a warning. */
static int refuse(const struct probe *probe, struct error *error)
{
    bool general = errno != ENOSYS && attach_remedy(probe->hook, errno);
    if (general || probe->named || !probe->symbol)
        return explain_failure(probe, error);
    struct error warning = {0};
    explain_failure(probe, &warning);
    fprintf(stderr, "sonde: warning: %s\n", warning.message);
    return 0;
}

static bool is_ticking(const struct attachments *attachments, const struct probe *probe)
{
    vec_each(each, &attachments->cpu_links)
        if (each->site.probe == probe && each->link >= 0)
            return true;
    return false;
}

/* Makes the links that are lacking, where their CPU is online. A tick takes only one CPU. */
static int link_on_cpus(struct attachments *attachments, struct error *error)
{
    vec_each(each, &attachments->cpu_links) {
        const struct probe *probe = each->site.probe;
        if (each->link >= 0 || (probe->hook == HOOK_TICK && is_ticking(attachments, probe)))
            continue;
        each->link = hook_link(each->program, each->site);
        if (each->link < 0 && errno != ENODEV && refuse(probe, error) < 0)
            return -1;
    }
    return 0;
}

bool attachments_are_on_cpus(const struct attachments *attachments)
{
    return attachments->cpu_links.count;
}

int attachments_renew_on(struct attachments *attachments, uint32_t cpu, struct error *error)
{
    vec_each(each, &attachments->cpu_links) {
        if (each->site.index == cpu && each->link >= 0) {
            close(each->link);
            each->link = -1;
        }
    }
    return link_on_cpus(attachments, error);
}

static int link_singly(struct attachments *attachments, int program, const site_list *sites,
                       struct error *error)
{
    vec_each(site, sites) {
        if (signals_came())
            return error_set(error, "interrupted while attaching");
        enum probe_hook hook = site->probe->hook;
        if (hook == HOOK_TICK || hook == HOOK_PROFILE) {
            vec_push(NULL, &attachments->cpu_links, (struct cpu_link){*site, program, -1});
            continue;
        }
        fd_list *links = hook_is_kprobe(hook) ? &attachments->kprobe_links : &attachments->links;
        int link = hook_link(program, *site);
        if (link >= 0)
            vec_push(NULL, links, link);
        else if (refuse(site->probe, error) < 0)
            return -1;
    }
    return link_on_cpus(attachments, error);
}

/* The kernel does not say which site spoils a batch, so the halves are tried in turn. */
static int link_batch(struct attachments *attachments, int program, const struct hook_site *sites,
                      size_t count, struct error *error)
{
    if (signals_came())
        return error_set(error, "interrupted while attaching");
    int link = hook_link_batch(program, sites, count);
    if (link >= 0) {
        vec_push(NULL, &attachments->batch_links, link);
        return 0;
    }
    if (count == 1)
        return refuse(sites->probe, error);
    if (link_batch(attachments, program, sites, count / 2, error) < 0)
        return -1;
    return link_batch(attachments, program, sites + count / 2, count - count / 2, error);
}

/* A batch knows a probe by its address, so the other names of a function go into further ones. */
static int link_batches(struct attachments *attachments, int program, site_list *sites,
                        struct error *error)
{
    int status = 0;
    while (sites->count && status == 0) {
        struct arena scratch = {0};
        struct dict taken = {0};
        site_list batch = {0};
        size_t left = 0;
        vec_each(site, sites) {
            void **place = dict_place(&scratch, &taken, &site->probe->addresses[site->index],
                                      sizeof(uint64_t));
            if (*place)
                sites->items[left++] = *site;
            else
                vec_push(&scratch, &batch, *site);
            *place = site;
        }
        sites->count = left;
        status = link_batch(attachments, program, batch.items, batch.count, error);
        arena_free(&scratch);
    }
    return status;
}

static site_list sites_of(const struct probe *const *probes, size_t probe_count)
{
    /* One link serves all system calls. */
    if (probes[0]->hook == HOOK_SYSCALL_ENTRY || probes[0]->hook == HOOK_SYSCALL_RETURN)
        probe_count = 1;
    site_list sites = {0};
    for (size_t i = 0; i < probe_count; i++)
        for (uint32_t index = 0, count = hook_site_count(probes[i]); index < count; index++)
            vec_push(NULL, &sites, (struct hook_site){probes[i], index});
    return sites;
}

static bool is_batched(struct attachments *attachments, const struct probe *const *probes,
                       size_t probe_count)
{
    if (hook_is_user(probes[0]->hook))
        return hook_has_user_batch();
    if (!hook_is_kprobe(probes[0]->hook) || !probes[0]->addresses || !probes[0]->addresses[0])
        return false;
    size_t site_count = 0;
    for (size_t i = 0; i < probe_count; i++)
        site_count += hook_site_count(probes[i]);
    return site_count >= MIN_BATCH && hook_has_batch(attachments->catalogue);
}

void attachments_prepare(struct attachments *attachments, struct attachment *each, size_t count)
{
    if (count < 2)
        return;
    struct preload *programs = xcalloc(count, sizeof(*programs));
    for (size_t i = 0; i < count; i++) {
        size_t probe_count = each[i].probe_count;
        const struct probe *probe = probe_count ? each[i].probes[0] : &on_request;
        programs[i] =
            (struct preload){&each[i].image, probe,
                             probe_count && is_batched(attachments, each[i].probes, probe_count),
                             hook_target(attachments->catalogue, probe)};
    }
    preload_all(programs, count);
    for (size_t i = 0; i < count; i++)
        if (each[i].image.verified)
            vec_push(NULL, &attachments->programs, each[i].image.verified);
    free(programs);
}

static int load(struct attachments *attachments, const struct probe *probe, bool batched,
                const struct program_image *image, struct strbuf *log)
{
    if (image->verified)
        return image->verified;
    int program = hook_load(attachments->catalogue, probe, batched, image, log);
    if (program >= 0)
        vec_push(NULL, &attachments->programs, program);
    return program;
}

/* If even an empty program fails to load, the fault is the probe's and not the program's. */
static int refuse_load(struct attachments *attachments, const struct probe *probe,
                       struct strbuf *log, struct error *error)
{
    int failure = errno;
    if (hook_try(attachments->catalogue, probe, false)) {
        errno = failure;
        return error_errno(error, "the kernel refused the program");
    }
    log->length = 0;
    failure = errno;
    if (attach_check_privilege(error) < 0 || !catalogue_btf(attachments->catalogue, error))
        return -1;
    errno = failure;
    return refuse(probe, error);
}

static int add_in_user_programs(struct attachments *attachments, const struct program_image *image,
                                const struct probe *const *probes, size_t probe_count,
                                struct strbuf *log, struct error *error)
{
    bool batched = is_batched(attachments, probes, probe_count);
    int program = load(attachments, probes[0], batched, image, log);
    if (program < 0)
        return refuse_load(attachments, probes[0], log, error);
    vec_push(NULL, &attachments->user_programs,
             (struct user_program){program, batched, probes, probe_count});
    return attach_user_sites(&vec_last(&attachments->user_programs), &attachments->links,
                             &attachments->semaphores, error);
}

int attachments_add_sites(struct attachments *attachments, struct error *error)
{
    vec_each(program, &attachments->user_programs)
        if (attach_user_sites(program, &attachments->links, &attachments->semaphores, error) < 0)
            return -1;
    return 0;
}

int attachments_add(struct attachments *attachments, const struct program_image *image,
                    const struct probe *const *probes, size_t probe_count, struct strbuf *log,
                    struct error *error)
{
    if (!probe_count)
        return 0;
    if (hook_is_kprobe(probes[0]->hook) && !hook_has_kprobes() &&
        !hook_has_fentry(attachments->catalogue)) {
        errno = ENOSYS;
        return explain_failure(probes[0], error);
    }
    if (hook_is_user(probes[0]->hook))
        return add_in_user_programs(attachments, image, probes, probe_count, log, error);
    site_list sites = sites_of(probes, probe_count);
    bool batched = is_batched(attachments, probes, probe_count);
    int program = load(attachments, probes[0], batched, image, log);
    int status;
    if (program < 0)
        status = refuse_load(attachments, probes[0], log, error);
    else if (batched)
        status = link_batches(attachments, program, &sites, error);
    else
        status = link_singly(attachments, program, &sites, error);
    vec_free(&sites);
    return status;
}

int attachments_add_service(struct attachments *attachments, const struct program_image *image,
                            struct strbuf *log, struct error *error)
{
    int program = load(attachments, &on_request, false, image, log);
    return program < 0 ? refuse_load(attachments, &on_request, log, error) : program;
}

uint64_t attachments_missed(struct attachments *attachments)
{
    const fd_list *singles = &attachments->kprobe_links;
    const fd_list *batches = &attachments->batch_links;
    uint64_t total =
        missed_by_kprobes(attachments->catalogue, singles->items, singles->count, false) +
        missed_by_kprobes(attachments->catalogue, batches->items, batches->count, true);
    vec_each(program, &attachments->programs)
        total += missed_by_program(*program);
    return total;
}

void attachments_free(struct attachments *attachments)
{
    if (!attachments)
        return;
    vec_each(link, &attachments->kprobe_links)
        vec_push(NULL, &attachments->links, *link);
    vec_each(link, &attachments->batch_links)
        vec_push(NULL, &attachments->links, *link);
    vec_each(each, &attachments->cpu_links)
        if (each->link >= 0)
            vec_push(NULL, &attachments->links, each->link);
    semaphores_lower(&attachments->semaphores);
    detach_links(&attachments->links);
    vec_free(&attachments->cpu_links);
    vec_each(program, &attachments->programs)
        close(*program);
    vec_free(&attachments->programs);
    vec_free(&attachments->user_programs);
    vec_free(&attachments->links);
    vec_free(&attachments->kprobe_links);
    vec_free(&attachments->batch_links);
    free(attachments);
}
