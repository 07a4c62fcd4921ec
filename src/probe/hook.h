/*
 * The system calls that load a program for a hook and link it to a probe, and trials of them. A
 * link lives only as long as its descriptor, so nothing outlives sonde. Failures return -1 with
 * errno set; ENOSYS means that the kernel has no such hook.
 */
#pragma once

#include <linux/bpf.h>
#include <linux/perf_event.h>
#include <sys/types.h>

#include "probe/catalogue.h"

/* The kernel has this function for its own tests, and nothing else calls it. */
#define HOOK_TRIAL_FUNCTION "bpf_fentry_test1"

/* A program for the kernel. Its BTF and function table describe its subprograms. */
struct program_image {
    const struct bpf_insn *insns;
    uint32_t insn_count;
    int btf_fd;
    const struct bpf_func_info *functions;
    uint32_t function_count;
    int verified; /* its descriptor, if it has been loaded ahead of time; else 0 */
};

/* One of the places where a probe is linked: a CPU of a timer, or an address of a function. */
struct hook_site {
    const struct probe *probe;
    uint32_t index;
};

static inline bool hook_is_kprobe(enum probe_hook hook)
{
    return hook == HOOK_KPROBE || hook == HOOK_KRETPROBE;
}

/* `batched` is for hook_link_batch. If it fails and there is a `log`, adds the verifier's words. */
int hook_load(struct catalogue *catalogue, const struct probe *probe, bool batched,
              const struct program_image *image, struct strbuf *log);
/* The two halves of that. The second leaves the catalogue alone, so any thread may run it. */
struct kernel_type hook_target(struct catalogue *catalogue, const struct probe *probe);
int hook_load_for(struct kernel_type target, const struct probe *probe, bool batched,
                  const struct program_image *image, struct strbuf *log);
uint32_t hook_site_count(const struct probe *probe);
/* ENODEV means that the site is a CPU that is offline. */
int hook_link(int program, struct hook_site site);
/* Kprobes of one hook, at distinct addresses: all of them, or none. */
int hook_link_batch(int program, const struct hook_site *sites, size_t count);

/* Whether an empty program loads for the probe, and, with `link`, whether it can be linked too. */
bool hook_try(struct catalogue *catalogue, const struct probe *probe, bool link);

/* These are found by trying. SONDE_WITHOUT=fentry,batch in the environment rules either out. */
bool hook_has_fentry(struct catalogue *catalogue);
bool hook_has_batch(struct catalogue *catalogue);
bool hook_has_kprobes(void);

/*
 * A program may load through any number that it has cast to a kernel type with this function, and
 * a load that faults gives 0. Both ids are 0 where the kernel does not allow it, and before Linux
 * 6.9, which let such a load reach user memory on arm64 and the vsyscall page on x86-64.
 */
struct kernel_cast {
    uint32_t function, type;
};

struct kernel_cast hook_find_cast(struct catalogue *catalogue);

/* For hook_user.c. */
bool hook_is_ruled_out(const char *feature);
int hook_load_empty(struct catalogue *catalogue, const struct probe *probe, bool batched);
/* The type of the perf events that are "kprobe"s or "uprobe"s, or 0. */
uint32_t hook_event_type(const char *kind);
int hook_link_event(int program, struct perf_event_attr *attributes, pid_t pid, int cpu,
                    uint64_t cookie);
