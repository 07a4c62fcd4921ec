/* What there is when a recording starts, from /proc, as LTTng's lttng_statedump_* events. */
#include <dirent.h>
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "record/recorder.h"
#include "sym/task.h"

enum {
    MAX_PROC_FILE = 1 << 16
};
/* LTTng's numbers for a thread's mode and status. */
enum {
    MODE_UNKNOWN = 5,
    STATUS_RUNNABLE = 2,
    STATUS_ZOMBIE = 4,
    STATUS_WAITING = 5
};

#define NUMBER(name)                                \
    {                                               \
        name, WRITTEN_INTEGER, 4, .is_signed = true \
    }

static const struct written_field THREAD_FIELDS[] = {
    NUMBER("tid"),  NUMBER("pid"),  NUMBER("ppid"),    TEXT_FIELD("name"),
    NUMBER("type"), NUMBER("mode"), NUMBER("submode"), NUMBER("status")};
static const struct written_field DESCRIPTOR_FIELDS[] = {NUMBER("pid"), NUMBER("fd"),
                                                         NUMBER("flags"), TEXT_FIELD("filename")};

struct dumper {
    struct recorder *r;
    struct arena scratch;
    struct strbuf text;
    struct written_class start, thread, descriptor, end;
};

typedef VEC(int) id_list;

/* The entries of a folder that are numbers. One that has just gone has none. */
static id_list numbers_in(struct dumper *d, const char *folder)
{
    id_list ids = {0};
    DIR *listing = opendir(folder);
    for (const struct dirent *entry; listing && (entry = readdir(listing));)
        if (entry->d_name[0] >= '0' && entry->d_name[0] <= '9')
            vec_push(&d->scratch, &ids, (int)strtol(entry->d_name, NULL, 10));
    if (listing)
        closedir(listing);
    return ids;
}

static const char *contents(struct dumper *d, const char *path)
{
    d->text.length = 0;
    file_read(path, MAX_PROC_FILE, &d->text);
    return strbuf_text(&d->text);
}

/* It happens in no thread of the trace. */
static void write_state(struct dumper *d, struct written_class *class,
                        const struct written_value *values)
{
    ctf_write_event(d->r->writer, &(struct written_event){class, 0, clock_ns(CLOCK_MONOTONIC),
                                                          UNKNOWN_ID, UNKNOWN_ID, values});
}

static void dump_thread(struct dumper *d, pid_t pid, pid_t tid)
{
    struct task_stat stat = task_stat(pid, tid);
    if (!stat.state)
        return;
    /* A command that is being held is about to run. */
    int status = strchr("Rt", stat.state) ? STATUS_RUNNABLE
                 : stat.state == 'Z'      ? STATUS_ZOMBIE
                                          : STATUS_WAITING;
    struct written_value values[] = {{.number = tid},
                                     {.number = pid},
                                     {.number = stat.parent},
                                     {0, stat.name, strlen(stat.name)},
                                     {.number = stat.in_kernel},
                                     {.number = MODE_UNKNOWN},
                                     {0},
                                     {.number = status}};
    write_state(d, &d->thread, values);
}

static void dump_descriptor(struct dumper *d, pid_t pid, int fd)
{
    char name[PATH_SIZE];
    ssize_t length =
        readlink(arena_printf(&d->scratch, "/proc/%d/fd/%d", pid, fd), name, sizeof(name));
    const char *flags =
        strstr(contents(d, arena_printf(&d->scratch, "/proc/%d/fdinfo/%d", pid, fd)), "flags:");
    if (length < 0 || !flags)
        return;
    struct written_value values[] = {{.number = pid},
                                     {.number = fd},
                                     {.number = strtol(flags + strlen("flags:"), NULL, 8)},
                                     {0, name, length}};
    write_state(d, &d->descriptor, values);
}

static void dump_process(struct dumper *d, pid_t pid)
{
    id_list threads = numbers_in(d, arena_printf(&d->scratch, "/proc/%d/task", pid));
    id_list descriptors = numbers_in(d, arena_printf(&d->scratch, "/proc/%d/fd", pid));
    vec_each(tid, &threads)
        dump_thread(d, pid, *tid);
    vec_each(fd, &descriptors)
        dump_descriptor(d, pid, *fd);
}

/* The target, and each process whose parent is among them. */
static id_list family_of(struct dumper *d, pid_t target)
{
    id_list all = numbers_in(d, "/proc");
    struct dict children = {0};
    vec_each(pid, &all) {
        struct task_stat stat = task_stat(*pid, *pid);
        if (!stat.state)
            continue;
        id_list **list =
            (id_list **)dict_place(&d->scratch, &children, &stat.parent, sizeof(stat.parent));
        *list = *list ? *list : arena_new(&d->scratch, id_list);
        vec_push(&d->scratch, *list, *pid);
    }
    id_list family = {0};
    vec_push(&d->scratch, &family, target);
    for (size_t i = 0; i < family.count && family.count <= all.count; i++) {
        const id_list *list = dict_find(&children, &family.items[i], sizeof(pid_t));
        for (size_t j = 0; list && j < list->count; j++)
            vec_push(&d->scratch, &family, list->items[j]);
    }
    return family;
}

void dump_state(struct recorder *r, struct host *host)
{
    struct dumper d = {
        r, .start = {.name = "lttng_statedump_start"},
        .thread = {"lttng_statedump_process_state", THREAD_FIELDS, COUNT_OF(THREAD_FIELDS), 0},
        .descriptor = {"lttng_statedump_file_descriptor", DESCRIPTOR_FIELDS,
                       COUNT_OF(DESCRIPTOR_FIELDS), 0},
        .end = {.name = "lttng_statedump_end"}};
    id_list pids = r->options->whole_system ? numbers_in(&d, "/proc")
                                            : family_of(&d, target_pid(r->options->target));
    struct agg_table *followed = agg_table_of(host->store, r->followed);
    for (size_t i = 0; i < pids.count && !r->options->whole_system; i++) {
        struct agg_row *row = agg_insert(followed, &(struct datum){.number = pids.items[i]});
        if (row)
            agg_set(followed, row, (struct datum){.number = 1});
    }
    if (!r->options->locks) {
        write_state(&d, &d.start, NULL);
        vec_each(pid, &pids)
            dump_process(&d, *pid);
        write_state(&d, &d.end, NULL);
    }
    strbuf_free(&d.text);
    arena_free(&d.scratch);
}
