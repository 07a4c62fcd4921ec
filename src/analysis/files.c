/* From descriptors to names, across open, dup, close, fork and exec; and the bytes that pass. */
#include <fcntl.h>
#include <linux/close_range.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include "analysis/hooks.h"

enum {
    MAX_FD = 1 << 20,
    MAX_NUMBERED = 64, /* a process's nameless files are told apart up to here */
};

const struct resource *resource_named(struct system *system, const char *kind, const char *name)
{
    struct resource key = {intern(system, kind, strlen(kind)), name};
    void **known = dict_place(&system->arena, &system->resources, &key, sizeof(key));
    if (!*known)
        *known = arena_copy(&system->arena, &key, sizeof(key));
    return *known;
}

/* For a name from /proc, such as "socket:[123]". */
static const struct resource *resource_for_link(struct system *system, const char *name)
{
    const char *kind = strncmp(name, "pipe:", 5) == 0     ? "pipe"
                       : strncmp(name, "socket:", 7) == 0 ? "socket"
                                                          : "file";
    return resource_named(system, kind, name);
}

static const struct resource *nameless(struct system *system, struct process *process,
                                       const char *kind)
{
    process->unnamed_opens += process->unnamed_opens < MAX_NUMBERED;
    return resource_named(
        system, kind,
        intern_printf(system, "(%s %u%s of process %d)", kind, process->unnamed_opens,
                      process->unnamed_opens == MAX_NUMBERED ? " and later" : "", process->pid));
}

static void let_go(struct system *system, struct descriptor *descriptor)
{
    struct open_file *file = descriptor->file;
    *descriptor = (struct descriptor){0};
    if (file && --file->users == 0) {
        socket_stop_connecting(system, file);
        free(file);
    }
}

static struct descriptor *descriptor_at(struct process *process, int64_t fd)
{
    if (fd < 0 || fd >= MAX_FD)
        return NULL;
    while (process->descriptors.count <= (size_t)fd)
        vec_push(NULL, &process->descriptors, (struct descriptor){0});
    return &process->descriptors.items[fd];
}

static struct open_file *assign(struct system *system, struct descriptor *descriptor,
                                struct open_file *file, int64_t flags)
{
    file->users++;
    let_go(system, descriptor);
    *descriptor = (struct descriptor){file, flags & O_CLOEXEC};
    return file;
}

struct open_file *file_install(struct system *system, struct process *process, int64_t fd,
                               const struct resource *resource, int64_t flags)
{
    struct descriptor *descriptor = descriptor_at(process, fd);
    if (!descriptor)
        return NULL;
    struct open_file *file = xcalloc(1, sizeof(*file));
    file->resource = resource;
    return assign(system, descriptor, file, flags);
}

struct open_file *file_at(struct system *system, struct process *process, int64_t fd)
{
    const struct descriptor *descriptor = descriptor_at(process, fd);
    if (!descriptor || descriptor->file)
        return descriptor ? descriptor->file : NULL;
    const char *name =
        intern_printf(system, "(descriptor %d of process %d)", (int)fd, process->pid);
    return file_install(system, process, fd, resource_named(system, "descriptor", name), 0);
}

void files_inherit(struct process *child, const struct process *parent)
{
    vec_each(descriptor, &parent->descriptors) {
        vec_push(NULL, &child->descriptors, *descriptor);
        if (descriptor->file)
            descriptor->file->users++;
    }
}

void files_close(struct system *system, struct process *process, bool only_on_exec)
{
    vec_each(descriptor, &process->descriptors)
        if (descriptor->close_on_exec || !only_on_exec)
            let_go(system, descriptor);
    if (!only_on_exec)
        vec_free(&process->descriptors);
}

static struct traffic *traffic_of(struct system *system, struct thread *thread,
                                  const struct resource *resource)
{
    if (thread->last_traffic && thread->last_traffic->resource == resource)
        return thread->last_traffic;
    const void *key[] = {thread, resource};
    struct traffic **known =
        (struct traffic **)dict_place(&system->arena, &system->traffic_by_key, key, sizeof(key));
    if (!*known) {
        *known = arena_new(&system->arena, struct traffic);
        **known = (struct traffic){thread, .resource = resource};
        vec_push(&system->arena, &system->traffic, *known);
    }
    return thread->last_traffic = *known;
}

static void add_call(struct flow *flow, int64_t bytes)
{
    flow->calls++;
    flow->bytes += bytes < 0 ? 0 : bytes;
    flow->is_partial |= bytes < 0;
}

/* `bytes` is negative if it is not known. */
static void count_bytes(const struct moment *m, int64_t fd, enum effect effect, int64_t bytes)
{
    struct open_file *file = file_at(m->system, m->thread->process, fd);
    if (!file)
        return;
    struct traffic *traffic = traffic_of(m->system, m->thread, file->resource);
    add_call(effect == EFFECT_READ    ? &traffic->read
             : effect == EFFECT_WRITE ? &traffic->written
                                      : &traffic->mapped,
             bytes);
    if (file->service && effect != EFFECT_MAP)
        add_call(effect == EFFECT_READ ? &file->service->received : &file->service->sent, bytes);
    /* An answer has come, so the server was not in the trace. */
    if (file->connector && effect == EFFECT_READ)
        socket_stop_connecting(m->system, file);
}

static const struct resource *opened(struct system *system, struct process *process,
                                     const struct call *call)
{
    if (!call->name)
        return nameless(system, process, "file");
    int64_t folder_fd = call_argument(call, call->totals->meaning->fd, AT_FDCWD);
    const struct open_file *folder =
        call->name[0] == '/' ? NULL : file_at(system, process, folder_fd);
    return resource_named(
        system, "file",
        folder ? intern_printf(system, "%s/%s", folder->resource->name, call->name) : call->name);
}

static void duplicate(struct system *system, struct process *process, int64_t from, int64_t to,
                      int64_t flags)
{
    struct open_file *file = from == to ? NULL : file_at(system, process, from);
    struct descriptor *descriptor = descriptor_at(process, to);
    if (file && descriptor)
        assign(system, descriptor, file, flags);
}

static void control(struct system *system, struct process *process, const struct call *call,
                    int64_t result)
{
    int64_t fd = call_argument(call, 1, -1);
    int64_t command = call_argument(call, 2, -1);
    if (command == F_DUPFD || command == F_DUPFD_CLOEXEC)
        duplicate(system, process, fd, result, command == F_DUPFD ? 0 : O_CLOEXEC);
    else if (command == F_SETFD && file_at(system, process, fd))
        descriptor_at(process, fd)->close_on_exec = call->args[2] & FD_CLOEXEC;
}

static void close_between(struct system *system, struct process *process, uint32_t first,
                          uint32_t last, int64_t flags)
{
    for (size_t fd = first; fd <= last && fd < process->descriptors.count; fd++) {
        if (flags & CLOSE_RANGE_CLOEXEC)
            process->descriptors.items[fd].close_on_exec = true;
        else
            let_go(system, &process->descriptors.items[fd]);
    }
}

static void make_pair(const struct moment *m, const struct call *call, int64_t flags)
{
    struct value pair = field_of(m, SYSCALL_PAIR);
    if (pair.type->kind != FIELD_ARRAY || pair.count != 2)
        return;
    const struct resource *resource =
        nameless(m->system, m->thread->process, call->totals->name[0] == 'p' ? "pipe" : "socket");
    for (int end = 0; end < 2; end++)
        file_install(m->system, m->thread->process, value_item(pair, end).number, resource, flags);
}

void files_on_return(const struct moment *m, const struct call *call, int64_t result)
{
    struct system *system = m->system;
    struct process *process = m->thread->process;
    const struct syscall_meaning *meaning = call->totals->meaning;
    int64_t fd = call_argument(call, meaning->fd, -1);
    int64_t other = call_argument(call, meaning->other, -1);
    int64_t flags = call_argument(call, meaning->flags, 0);
    if (result < 0)
        return;
    switch (meaning->effect) {
    case EFFECT_TRANSFER:
        count_bytes(m, fd, EFFECT_READ, result);
        count_bytes(m, other, EFFECT_WRITE, result);
        break;
    case EFFECT_READ:
    case EFFECT_WRITE:
        if (flags == -1 || !(flags & MSG_PEEK))
            count_bytes(m, fd, meaning->effect,
                        meaning->returns_messages ? number_or(m, SYSCALL_BYTES, -1) : result);
        break;
    case EFFECT_MAP:
        count_bytes(m, flags & MAP_ANONYMOUS ? -1 : other, EFFECT_MAP, call->args[1]);
        break;
    case EFFECT_OPEN:
        file_install(system, process, result, opened(system, process, call), flags);
        break;
    case EFFECT_CREATE:
        file_install(system, process, result,
                     resource_named(system, "descriptor", call->totals->name), flags);
        break;
    case EFFECT_CLOSE:
    case EFFECT_CLOSE_RANGE:
        close_between(system, process, other,
                      meaning->effect == EFFECT_CLOSE ? other : call->args[1], flags);
        break;
    case EFFECT_DUP:
        duplicate(system, process, other, result, flags);
        break;
    case EFFECT_FCNTL:
        control(system, process, call, result);
        break;
    case EFFECT_PAIR:
        make_pair(m, call, flags);
        break;
    default:
        break;
    }
}

/* Since version 2.12, LTTng names the table of descriptors and not the process. */
static void on_dumped_descriptor(const struct moment *m)
{
    enum {
        PID,
        FILE_TABLE,
        FD,
        FLAGS,
        FILENAME
    };
    struct system *system = m->system;
    int64_t pid = number_or(m, PID, 0);
    int64_t table = number_or(m, FILE_TABLE, 0);
    struct process *process = pid > 0 ? process_by_id(system, (int32_t)pid)
                                      : dict_find(&system->by_file_table, &table, sizeof(table));
    const char *name = text_or_null(m, FILENAME);
    if (process && name)
        file_install(system, process, number_or(m, FD, -1), resource_for_link(system, name),
                     number_or(m, FLAGS, 0));
}

const struct hook file_hooks[] = {
    {"*.lttng_statedump_file_descriptor",
     on_dumped_descriptor,
     0,
     {"pid", "file_table_address", "fd", "flags", "filename"}},
    {0},
};
