#include "probe/hook_user.h"

#include <errno.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "probe/hook.h"

enum {
    UPROBE_RETURN = 1, /* in a perf event's config, and in a batch's flags */
    CONFIG_SEMAPHORE_SHIFT = 32,
};

/* union bpf_attr of Linux 6.6, as BPF_LINK_CREATE reads it for a batch. */
struct batch_attributes {
    uint32_t program, target, attach_type, link_flags;
    uint64_t path, offsets, semaphores, cookies;
    uint32_t count, flags, pid;
};

/* The kernel wants a path. This one holds even if the file is deleted, or in another namespace. */
struct descriptor_path {
    char text[sizeof("/proc/self/fd/2147483647")];
};

static struct descriptor_path path_of(const struct user_site *site)
{
    struct descriptor_path path;
    snprintf(path.text, sizeof(path.text), "/proc/self/fd/%d", site->file->fd);
    return path;
}

static uint64_t offset_of(const struct user_site *site)
{
    uint64_t offset = UINT64_MAX;
    elf_file_offset_of(site->file, site->address, &offset);
    return offset;
}

int hook_link_user(int program, const struct user_hook *hook)
{
    const struct user_site *site = &hook->site;
    struct descriptor_path path = path_of(site);
    struct perf_event_attr attributes = {
        .type = hook_event_type("uprobe"),
        .config = site->semaphore << CONFIG_SEMAPHORE_SHIFT |
                  (site->kind == SITE_ON_RETURN ? UPROBE_RETURN : 0),
        .uprobe_path = (uintptr_t)path.text,
        .probe_offset = offset_of(site),
    };
    if (!attributes.type) {
        errno = ENOSYS;
        return -1;
    }
    /* A pid stands for its address space here, and so for all its threads. */
    return site->pid ? hook_link_event(program, &attributes, site->pid, -1, hook->cookie)
                     : hook_link_event(program, &attributes, -1, 0, hook->cookie);
}

static int create_batch(struct batch_attributes attributes)
{
    attributes.attach_type = ATTACH_UPROBE_BATCH;
    size_t size = offsetof(struct batch_attributes, pid) + sizeof(attributes.pid);
    return (int)syscall(SYS_bpf, BPF_LINK_CREATE, &attributes, size);
}

int hook_link_user_batch(int program, const struct user_hook *hooks, size_t count)
{
    struct descriptor_path path = path_of(&hooks->site);
    uint64_t *offsets = xcalloc(3 * count, sizeof(uint64_t));
    uint64_t *semaphores = offsets + count, *cookies = semaphores + count;
    for (size_t i = 0; i < count; i++) {
        offsets[i] = offset_of(&hooks[i].site);
        semaphores[i] = hooks[i].site.semaphore;
        cookies[i] = hooks[i].cookie;
    }
    int link = create_batch((struct batch_attributes){
        .program = program,
        .path = (uintptr_t)path.text,
        .offsets = (uintptr_t)offsets,
        .semaphores = (uintptr_t)semaphores,
        .cookies = (uintptr_t)cookies,
        .count = count,
        .flags = hooks->site.kind == SITE_ON_RETURN ? UPROBE_RETURN : 0,
        .pid = hooks->site.pid,
    });
    free(offsets);
    return link;
}

/*
 * A kernel with batches gets as far as finding that "/" is no file. The first ones took a pid for
 * only one thread; the fix for that also made them refuse a negative pid before they look.
 */
bool hook_has_user_batch(void)
{
    if (hook_is_ruled_out("batch"))
        return false;
    int program = hook_load_empty(NULL, &(struct probe){.hook = HOOK_UPROBE}, true);
    uint64_t offset = 0;
    struct batch_attributes trial = {
        .program = program, .path = (uintptr_t) "/", .offsets = (uintptr_t)&offset, .count = 1};
    bool works = program >= 0 && create_batch(trial) < 0 && errno == EBADF;
    trial.pid = -1;
    works = works && create_batch(trial) < 0 && errno == EINVAL;
    if (program >= 0)
        close(program);
    return works;
}

int hook_load_answer(const struct user_hook *hook, bool batched)
{
    const struct bpf_insn insns[] = {
        {BPF_LDX | BPF_MEM | BPF_DW, BPF_REG_1, BPF_REG_1, (int16_t)(8 * hook->site.values[0].base),
         0},
        {BPF_ST | BPF_MEM | BPF_W, BPF_REG_10, .off = -8, .imm = 1},
        {BPF_ALU64 | BPF_MOV | BPF_X, BPF_REG_2, BPF_REG_10, 0, 0},
        {BPF_ALU64 | BPF_ADD, BPF_REG_2, .imm = -8},
        {BPF_ALU64 | BPF_MOV, BPF_REG_3, .imm = sizeof(int)},
        {BPF_JMP | BPF_CALL, .imm = BPF_FUNC_probe_write_user},
        {BPF_ALU64 | BPF_MOV, BPF_REG_0, .imm = 0},
        {.code = BPF_JMP | BPF_EXIT},
    };
    struct program_image image = {.insns = insns, .insn_count = COUNT_OF(insns)};
    return hook_load(NULL, hook->probe, batched, &image, NULL);
}
