#include "probe/hook.h"
#include "probe/counter.h"
#include "probe/tracefs.h"

#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/file.h"
#include "probe/hook_user.h"

enum {
    LOG_BYTES = 16 << 20,
    KPROBE_CONFIG_RETURN = 1,
};

static const struct {
    enum bpf_prog_type type;
    enum bpf_attach_type attach_type;
    const char *name;   /* what bpftool shows */
    const char *target; /* the typedef of a tp_btf hook */
} kinds[] = {
    [HOOK_TICK] = {BPF_PROG_TYPE_PERF_EVENT, 0, "sonde_tick", NULL},
    [HOOK_PROFILE] = {BPF_PROG_TYPE_PERF_EVENT, 0, "sonde_profile", NULL},
    [HOOK_TRACEPOINT] = {BPF_PROG_TYPE_RAW_TRACEPOINT, 0, "sonde_rawtp", NULL},
    [HOOK_TRACE_EVENT] = {BPF_PROG_TYPE_TRACEPOINT, 0, "sonde_sdt", NULL},
    [HOOK_SYSCALL_ENTRY] = {BPF_PROG_TYPE_TRACING, BPF_TRACE_RAW_TP, "sonde_sys_enter",
                            "btf_trace_sys_enter"},
    [HOOK_SYSCALL_RETURN] = {BPF_PROG_TYPE_TRACING, BPF_TRACE_RAW_TP, "sonde_sys_exit",
                             "btf_trace_sys_exit"},
    [HOOK_FENTRY] = {BPF_PROG_TYPE_TRACING, BPF_TRACE_FENTRY, "sonde_fentry", NULL},
    [HOOK_FEXIT] = {BPF_PROG_TYPE_TRACING, BPF_TRACE_FEXIT, "sonde_fexit", NULL},
    [HOOK_KPROBE] = {BPF_PROG_TYPE_KPROBE, 0, "sonde_kprobe", NULL},
    [HOOK_KRETPROBE] = {BPF_PROG_TYPE_KPROBE, 0, "sonde_kretprobe", NULL},
    [HOOK_UPROBE] = {BPF_PROG_TYPE_KPROBE, 0, "sonde_uprobe", NULL},
    [HOOK_URETPROBE] = {BPF_PROG_TYPE_KPROBE, 0, "sonde_uretprobe", NULL},
};

static int fail_with(int number)
{
    errno = number;
    return -1;
}

/* Closes a descriptor that has served to make `result`, which may be a failure from libbpf. */
static int close_after(int fd, int result)
{
    int saved = errno;
    if (fd >= 0)
        close(fd);
    return result < 0 ? fail_with(saved) : result;
}

static int open_module_btf(const char *module)
{
    for (uint32_t id = 0; bpf_btf_get_next_id(id, &id) == 0;) {
        char name[64] = "";
        struct bpf_btf_info info = {.name = (uintptr_t)name, .name_len = sizeof(name)};
        int fd = bpf_btf_get_fd_by_id(id);
        if (fd >= 0 && bpf_obj_get_info_by_fd(fd, &info, &(uint32_t){sizeof(info)}) == 0 &&
            info.kernel_btf && strcmp(name, module) == 0)
            return fd;
        close_after(fd, 0);
    }
    return -1;
}

#define TOO_LARGE "the program is too large to verify\n"

static int load(enum probe_hook hook, const struct program_image *image,
                struct bpf_prog_load_opts *options, struct strbuf *log)
{
    int program = bpf_prog_load(kinds[hook].type, kinds[hook].name, "GPL", image->insns,
                                image->insn_count, options);
    if (program >= 0 || !log)
        return program;
    /* Writing a log makes the verifier several times slower, so only a failure pays for it. */
    int failure = errno;
    if (failure == E2BIG) {
        strbuf_puts(log, TOO_LARGE);
        return fail_with(failure);
    }
    options->log_level = 1;
    options->log_size = LOG_BYTES;
    options->log_buf = strbuf_room(log, LOG_BYTES);
    options->log_buf[0] = '\0';
    program = load(hook, image, options, NULL);
    if (program >= 0)
        return program;
    bool is_cut =
        errno == ENOSPC; /* before Linux 6.4 it is the end, with the reason, that is lost */
    log->length += strlen(options->log_buf);
    if (is_cut && failure == EFAULT)
        strbuf_puts(log, TOO_LARGE);
    return fail_with(failure);
}

static bool may_sleep(const struct program_image *image)
{
    for (const struct bpf_insn *insn = image->insns; insn < image->insns + image->insn_count;
         insn++)
        if (insn->code == (BPF_JMP | BPF_CALL) && !insn->src_reg &&
            (insn->imm == BPF_FUNC_copy_from_user || insn->imm == BPF_FUNC_copy_from_user_task))
            return true;
    return false;
}

struct kernel_type hook_target(struct catalogue *catalogue, const struct probe *probe)
{
    const char *name = kinds[probe->hook].target;
    return name ? catalogue_type(catalogue, name, BTF_KIND_TYPEDEF) : probe->target;
}

int hook_load_for(struct kernel_type target, const struct probe *probe, bool batched,
                  const struct program_image *image, struct strbuf *log)
{
    int batch_type = hook_is_user(probe->hook) ? ATTACH_UPROBE_BATCH : BPF_TRACE_KPROBE_MULTI;
    struct bpf_prog_load_opts options = {
        .sz = sizeof(options),
        .expected_attach_type = batched ? batch_type : (int)kinds[probe->hook].attach_type,
        .prog_flags = may_sleep(image) ? BPF_F_SLEEPABLE : 0,
    };
    if (probe->overrides)
        options.expected_attach_type = BPF_MODIFY_RETURN;
    if (image->function_count) {
        options.prog_btf_fd = image->btf_fd;
        options.func_info = image->functions;
        options.func_info_cnt = image->function_count;
        options.func_info_rec_size = sizeof(*image->functions);
    }
    int module_btf = -1;
    if (kinds[probe->hook].type == BPF_PROG_TYPE_TRACING) {
        if (!target.id)
            return fail_with(ENOSYS);
        options.attach_btf_id = target.id;
        if (btf__base_btf(target.btf)) {
            module_btf = open_module_btf(probe->module);
            if (module_btf < 0)
                return -1;
            options.attach_btf_obj_fd = module_btf;
        }
    }
    return close_after(module_btf, load(probe->hook, image, &options, log));
}

int hook_load(struct catalogue *catalogue, const struct probe *probe, bool batched,
              const struct program_image *image, struct strbuf *log)
{
    return hook_load_for(hook_target(catalogue, probe), probe, batched, image, log);
}

uint32_t hook_site_count(const struct probe *probe)
{
    if (probe->hook == HOOK_TICK || probe->hook == HOOK_PROFILE) {
        int count = libbpf_num_possible_cpus();
        return count > 0 ? count : 1;
    }
    return hook_is_kprobe(probe->hook) ? probe->address_count : 1;
}

int hook_link_event(int program, struct perf_event_attr *attributes, pid_t pid, int cpu,
                    uint64_t cookie)
{
    attributes->size = sizeof(*attributes);
    int event = (int)syscall(SYS_perf_event_open, attributes, pid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
    if (event < 0)
        return -1;
    /* That is how a pinned event says that the CPU has no counter left for it. */
    if (attributes->pinned && read(event, &(uint64_t){0}, sizeof(uint64_t)) == 0)
        return close_after(event, fail_with(ENOSPC));
    LIBBPF_OPTS(bpf_link_create_opts, options, .perf_event.bpf_cookie = cookie);
    return close_after(event, bpf_link_create(program, event, BPF_PERF_EVENT, &options));
}

static int link_timer(int program, struct hook_site site)
{
    struct perf_event_attr attributes = {
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_CPU_CLOCK,
        .sample_period = site.probe->interval_ns,
    };
    if (site.probe->counter)
        counter_describe(site.probe->counter, &attributes);
    return hook_link_event(program, &attributes, -1, (int)site.index, site.probe->id);
}

uint32_t hook_event_type(const char *kind)
{
    char path[64];
    struct strbuf text = {0};
    snprintf(path, sizeof(path), "/sys/bus/event_source/devices/%s/type", kind);
    file_read(path, 32, &text);
    uint32_t type = strtoul(strbuf_text(&text), NULL, 10);
    strbuf_free(&text);
    return type;
}

static int link_kprobe(int program, struct hook_site site)
{
    /* By address, since static functions share names; by name where addresses are hidden. */
    uint64_t address = site.probe->addresses ? site.probe->addresses[site.index] : 0;
    struct perf_event_attr attributes = {
        .type = hook_event_type("kprobe"),
        .config = site.probe->hook == HOOK_KRETPROBE ? KPROBE_CONFIG_RETURN : 0,
        .kprobe_func = address ? 0 : (uintptr_t)site.probe->symbol,
        .kprobe_addr = address,
    };
    if (!attributes.type)
        return fail_with(ENOSYS);
    return hook_link_event(program, &attributes, -1, 0, site.probe->id);
}

/* The program is the event's, on every CPU, though the perf event is of one. */
static int link_trace_event(int program, const struct probe *probe)
{
    struct strbuf path = {0}, id = {0};
    strbuf_printf(&path, "events/%s/%s/id", probe->module, probe->name);
    tracefs_read(strbuf_text(&path), &id);
    struct perf_event_attr attributes = {.type = PERF_TYPE_TRACEPOINT,
                                         .config = strtoul(strbuf_text(&id), NULL, 10)};
    strbuf_free(&path);
    strbuf_free(&id);
    return hook_link_event(program, &attributes, -1, 0, probe->id);
}

int hook_link(int program, struct hook_site site)
{
    switch (kinds[site.probe->hook].type) {
    case BPF_PROG_TYPE_PERF_EVENT:
        return link_timer(program, site);
    case BPF_PROG_TYPE_KPROBE:
        return link_kprobe(program, site);
    case BPF_PROG_TYPE_TRACEPOINT:
        return link_trace_event(program, site.probe);
    case BPF_PROG_TYPE_RAW_TRACEPOINT:
        return close_after(-1, bpf_raw_tracepoint_open(site.probe->symbol, program));
    default:
        return close_after(-1, bpf_raw_tracepoint_open(NULL, program));
    }
}

int hook_link_batch(int program, const struct hook_site *sites, size_t count)
{
    unsigned long *addresses = xcalloc(count + 1, sizeof(*addresses));
    __u64 *cookies = xcalloc(count + 1, sizeof(*cookies));
    for (size_t i = 0; i < count; i++) {
        addresses[i] = sites[i].probe->addresses[sites[i].index];
        cookies[i] = sites[i].probe->id;
    }
    bool returns = count && sites[0].probe->hook == HOOK_KRETPROBE;
    LIBBPF_OPTS(bpf_link_create_opts, options, .kprobe_multi.cnt = count,
                .kprobe_multi.addrs = addresses, .kprobe_multi.cookies = cookies,
                .kprobe_multi.flags = returns ? BPF_F_KPROBE_MULTI_RETURN : 0);
    int link = bpf_link_create(program, 0, BPF_TRACE_KPROBE_MULTI, &options);
    free(addresses);
    free(cookies);
    return close_after(-1, link);
}

int hook_load_empty(struct catalogue *catalogue, const struct probe *probe, bool batched)
{
    static const struct bpf_insn insns[] = {
        {.code = BPF_ALU64 | BPF_MOV | BPF_K, .dst_reg = BPF_REG_0},
        {.code = BPF_JMP | BPF_EXIT},
    };
    struct program_image image = {.insns = insns, .insn_count = COUNT_OF(insns)};
    return hook_load(catalogue, probe, batched, &image, NULL);
}

bool hook_try(struct catalogue *catalogue, const struct probe *probe, bool link)
{
    int fd = hook_load_empty(catalogue, probe, false);
    if (fd >= 0 && link)
        fd = close_after(fd, hook_link(fd, (struct hook_site){probe, 0}));
    return close_after(fd, fd) >= 0;
}

bool hook_is_ruled_out(const char *feature)
{
    const char *list = getenv("SONDE_WITHOUT");
    return list && strstr(list, feature) && fail_with(ENOSYS);
}

bool hook_has_fentry(struct catalogue *catalogue)
{
    if (hook_is_ruled_out("fentry"))
        return false;
    struct probe probe = {
        .module = "vmlinux",
        .hook = HOOK_FENTRY,
        .target = catalogue_type(catalogue, HOOK_TRIAL_FUNCTION, BTF_KIND_FUNC),
    };
    return hook_try(catalogue, &probe, true);
}

bool hook_has_batch(struct catalogue *catalogue)
{
    if (hook_is_ruled_out("batch"))
        return false;
    /* A kernel with batches finds an empty one invalid. One without finds it unsupported. */
    struct probe probe = {.module = "vmlinux", .hook = HOOK_KPROBE};
    int program = hook_load_empty(catalogue, &probe, true);
    return program >= 0 && close_after(program, hook_link_batch(program, NULL, 0)) < 0 &&
           errno == EINVAL;
}

/* No trial can show this, as on a kernel without the checks the trial is what would crash it. */
static bool checks_addresses_of_loads(void)
{
    struct utsname system;
    return uname(&system) == 0 && strverscmp(system.release, "6.9") >= 0;
}

struct kernel_cast hook_find_cast(struct catalogue *catalogue)
{
    if (!checks_addresses_of_loads() || hook_is_ruled_out("cast"))
        return (struct kernel_cast){0};
    /* Any struct will do that starts with a 64-bit number. */
    struct kernel_cast cast = {catalogue_type(catalogue, "bpf_rdonly_cast", BTF_KIND_FUNC).id,
                               catalogue_type(catalogue, "timespec64", BTF_KIND_STRUCT).id};
    const struct bpf_insn insns[] = {
        {BPF_ALU64 | BPF_MOV | BPF_K, .dst_reg = BPF_REG_1},
        {BPF_ALU64 | BPF_MOV | BPF_K, BPF_REG_2, .imm = (int32_t)cast.type},
        {BPF_JMP | BPF_CALL, .src_reg = BPF_PSEUDO_KFUNC_CALL, .imm = (int32_t)cast.function},
        {BPF_LDX | BPF_MEM | BPF_DW, .dst_reg = BPF_REG_0, .src_reg = BPF_REG_0},
        {.code = BPF_JMP | BPF_EXIT},
    };
    struct program_image image = {.insns = insns, .insn_count = COUNT_OF(insns)};
    struct probe probe = {.module = "vmlinux", .hook = HOOK_TRACEPOINT};
    int fd = hook_load(catalogue, &probe, false, &image, NULL);
    return close_after(fd, fd) < 0 ? (struct kernel_cast){0} : cast;
}

bool hook_has_kprobes(void)
{
    return hook_event_type("kprobe") != 0;
}
