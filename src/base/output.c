#include "base/output.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"

enum {
    SPILL_BYTES = 256 * 1024
};

/* The folder of a path, in `room`. */
static const char *folder_of(const char *path, char room[PATH_MAX])
{
    snprintf(room, PATH_MAX, "%s", path);
    return dirname(room);
}

bool path_resolve(const char *path, struct strbuf *out)
{
    char room[PATH_MAX];
    char real[PATH_MAX];
    const char *slash = strrchr(path, '/');
    if (realpath(path, real))
        strbuf_puts(out, real);
    else if (errno == ENOENT && *path && realpath(folder_of(path, room), real))
        strbuf_printf(out, "%s/%s", real, slash ? slash + 1 : path);
    return out->length;
}

bool paths_meet(const char *path, const char *other)
{
    struct stat files[2];
    if (stat(path, &files[0]) == 0 && stat(other, &files[1]) == 0)
        return files[0].st_dev == files[1].st_dev && files[0].st_ino == files[1].st_ino;
    struct strbuf names[2] = {0};
    bool meet = path_resolve(path, &names[0]) && path_resolve(other, &names[1]) &&
                strcmp(strbuf_text(&names[0]), strbuf_text(&names[1])) == 0;
    strbuf_free(&names[0]);
    strbuf_free(&names[1]);
    return meet;
}

static const char *name_draft(struct output *output)
{
    char room[PATH_MAX];
    unsigned long long number = getpid();
    (void)!getrandom(&number, sizeof(number), 0);
    strbuf_printf(&output->draft, "%s/.sonde-%016llx",
                  folder_of(strbuf_text(&output->target), room), number);
    return strbuf_text(&output->draft);
}

/* A file with no name leaves nothing behind if sonde is killed. NFS and 9p cannot make one. */
static int open_draft(struct output *output, mode_t mode)
{
    char room[PATH_MAX];
    if (!path_resolve(output->path, &output->target))
        return -1;
    int fd =
        open(folder_of(strbuf_text(&output->target), room), O_TMPFILE | O_WRONLY | O_CLOEXEC, mode);
    return fd >= 0 || errno != EOPNOTSUPP
               ? fd
               : open(name_draft(output), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, mode);
}

int output_open(struct output *output, const char *path, struct error *error)
{
    struct stat file;
    bool exists = stat(path, &file) == 0;
    *output = (struct output){path, .fd = -1};
    if (path_is_stdout(path))
        output->fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    else if (exists && !S_ISREG(file.st_mode))
        output->fd = open(path, O_WRONLY | O_CLOEXEC);
    else if (!exists || faccessat(AT_FDCWD, path, W_OK, AT_EACCESS) == 0)
        output->fd = open_draft(output, exists ? file.st_mode & 0666 : 0666);
    if (output->fd >= 0)
        return 0;
    error_errno(error, "cannot write %s", path);
    return output_close(output, error);
}

static int flush(struct output *output, struct error *error)
{
    if (!error->set && file_write_fd(output->fd, output->buffer.data, output->buffer.length) < 0)
        error_errno(error, "cannot write %s", output->path);
    output->buffer.length = 0;
    return error->set ? -1 : 0;
}

int output_spill(struct output *output, struct error *error)
{
    return output->buffer.length < SPILL_BYTES && !error->set ? 0 : flush(output, error);
}

/* Some file systems find out that the disk is full only when they are made to write. */
static int publish(struct output *output)
{
    char handle[32];
    snprintf(handle, sizeof(handle), "/proc/self/fd/%d", output->fd);
    if (fdatasync(output->fd) < 0 ||
        (!output->draft.length &&
         linkat(AT_FDCWD, handle, AT_FDCWD, name_draft(output), AT_SYMLINK_FOLLOW) < 0))
        return -1;
    return rename(strbuf_text(&output->draft), strbuf_text(&output->target));
}

int output_close(struct output *output, struct error *error)
{
    if (output->path && output->fd >= 0) {
        if (flush(output, error) == 0 && output->target.length && publish(output) < 0)
            error_errno(error, "cannot write %s", output->path);
        if (error->set && output->draft.length)
            unlink(strbuf_text(&output->draft));
        close(output->fd);
    }
    strbuf_free(&output->buffer);
    strbuf_free(&output->target);
    strbuf_free(&output->draft);
    *output = (struct output){0};
    return error->set ? -1 : 0;
}

void output_abandon(struct output *output)
{
    output_close(output, &(struct error){.set = true});
}

bool path_is_stdout(const char *path)
{
    return path && (strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0);
}
