#include "live/attach_user.h"

#include <errno.h>
#include <unistd.h>

#include "ebpf/site_row.h"
#include "live/attach.h"
#include "live/signals.h"

enum {
    MAX_BATCH = 4096, /* a batch cannot be interrupted */
    ENOTSUPP = 524,   /* the kernel's own, which it lets out for an instruction that it refuses */
};

struct linker {
    int program;
    bool batched;
    fd_list *links;
    struct error *error;
};

static void warn(const struct probe *probe, const char *what, const char *reason)
{
    print_notice("warning: %s:%s:%s:%s %s: %s", probe->provider, probe->module, probe->function,
                 probe->name, what, reason);
}

static void leave_out(const struct probe *probe, const char *reason)
{
    warn(probe, "is left out", reason);
}

/* Goes by errno. */
static int refuse(const struct probe *probe, struct error *error)
{
    int failure = errno;
    if (failure == ESRCH)
        return 0; /* the process has ended, and nothing is missed */
    const char *remedy = failure == ENOSYS ? "boot a kernel built with CONFIG_UPROBE_EVENTS=y"
                                           : attach_remedy(probe->hook, failure);
    const char *reason =
        failure == ENOTSUPP ? "the kernel cannot probe that instruction" : strerror(failure);
    if (!remedy && !probe->named) {
        leave_out(probe, reason);
        return 0;
    }
    error_set(error, "cannot attach to %s:%s:%s:%s: %s", probe->provider, probe->module,
              probe->function, probe->name, reason);
    return remedy ? error_hint(error, "%s", remedy) : -1;
}

/* The kernel does not say which site spoils a batch, so the halves are tried in turn. */
static int link_group(const struct linker *linker, const struct user_hook *hooks, size_t count)
{
    if (signals_came())
        return error_set(linker->error, "interrupted while attaching");
    int link = -1;
    if (linker->batched && count <= MAX_BATCH)
        link = hook_link_user_batch(linker->program, hooks, count);
    else if (count == 1)
        link = hook_link_user(linker->program, hooks);
    if (link >= 0) {
        vec_push(NULL, linker->links, link);
        return 0;
    }
    if (count == 1)
        return refuse(hooks->probe, linker->error);
    if (link_group(linker, hooks, count / 2) < 0)
        return -1;
    return link_group(linker, hooks + count / 2, count - count / 2);
}

/* Only these sites get a program that can write to a process, and it can do nothing else. */
static int link_answer(struct linker linker, const struct user_hook *hook)
{
    linker.program = hook_load_answer(hook, linker.batched);
    if (linker.program < 0) {
        warn(hook->probe, "will not fire where the program first asks whether it is enabled",
             "this kernel does not let sonde write the answer");
        return 0;
    }
    int status = link_group(&linker, hook, 1);
    close(linker.program);
    return status;
}

/* 0 if one batch can hold both. Answers go first, so that a probe is enabled by when it fires. */
static int compare_groups(const void *left, const void *right)
{
    const struct user_site *a = &((const struct user_hook *)left)->site;
    const struct user_site *b = &((const struct user_hook *)right)->site;
    if ((a->kind == SITE_QUESTION) != (b->kind == SITE_QUESTION))
        return a->kind == SITE_QUESTION ? -1 : 1;
    if (a->file != b->file)
        return a->file->fd - b->file->fd;
    if (a->pid != b->pid)
        return a->pid - b->pid;
    return (a->kind == SITE_ON_RETURN) - (b->kind == SITE_ON_RETURN);
}

/* The kernel raises only a semaphore that is in the file, and not one in .bss. */
static void raise_stray_semaphore(const struct user_hook *hook, semaphore_list *raised)
{
    const struct user_site *site = &hook->site;
    const struct mark *mark = hook->probe->sites->mark;
    if (!mark || !mark->stray_semaphore ||
        (site->stray_semaphore && semaphore_raise(raised, site->pid, site->stray_semaphore)))
        return;
    if (site->address == mark->address)
        warn(hook->probe, "may not fire",
             "the kernel cannot raise its semaphore, which should be in the section .probes");
}

int attach_user_sites(const struct user_program *program, fd_list *links, semaphore_list *raised,
                      struct error *error)
{
    struct linker linker = {program->fd, program->batched, links, error};
    const struct probe *const *probes = program->probes;
    VEC(struct user_hook) hooks = {0};
    for (size_t i = 0; i < program->probe_count; i++) {
        struct user_sites *sites = probes[i]->sites;
        for (; sites->linked < sites->list.count; sites->linked++) {
            const struct user_site *site = &sites->list.items[sites->linked];
            if (site->kind == SITE_REFUSED)
                leave_out(probes[i], site->flaw);
            else
                vec_push(NULL, &hooks,
                         (struct user_hook){probes[i], *site, site_cookie(probes[i], site)});
        }
    }
    if (hooks.count)
        qsort(hooks.items, hooks.count, sizeof(hooks.items[0]), compare_groups);
    int status = 0;
    for (size_t first = 0, end = 0; first < hooks.count && status == 0; first = end) {
        if (hooks.items[first].site.kind == SITE_QUESTION) {
            status = link_answer(linker, &hooks.items[end++]);
            continue;
        }
        while (end < hooks.count && compare_groups(&hooks.items[first], &hooks.items[end]) == 0)
            end++;
        status = link_group(&linker, hooks.items + first, end - first);
    }
    for (size_t i = 0; i < hooks.count && status == 0; i++)
        raise_stray_semaphore(&hooks.items[i], raised);
    vec_free(&hooks);
    return status;
}
