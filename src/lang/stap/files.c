#include "lang/stap/files.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pwd.h>
#include <stdio.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"

#define UNNAMED ".new"

struct path {
    char text[PATH_MAX];
};

static void close_fd(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

/* With no `module`, the user's folder. */
static struct path folder_path(const char *module)
{
    struct path path;
    const struct passwd *user = getpwuid(geteuid());
    snprintf(path.text, sizeof(path.text), "/var/tmp/systemtap-%s/%s",
             user ? user->pw_name : "nobody", module);
    if (!*module)
        *strrchr(path.text, '/') = '\0';
    return path;
}

/* Anyone can write in /var/tmp, and so could have made it first. */
static int open_own_folder(const char *path, struct error *error)
{
    struct stat status;
    if (mkdir(path, 0755) < 0 && errno != EEXIST)
        return error_errno(error, "cannot make %s", path);
    int fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (fd >= 0 && fstat(fd, &status) == 0 && status.st_uid == geteuid() && !(status.st_mode & 022))
        return fd;
    close_fd(&fd);
    return error_set(error, "%s must be a folder that only this user can change", path);
}

/* One FIFO cannot go both ways. */
static struct path name_of(const struct script_file *file)
{
    struct path name;
    bool is_also_read = false;
    vec_each(other, &file->files->list)
        is_also_read |= *other != file && strcmp((*other)->name, file->name) == 0;
    snprintf(name.text, sizeof(name.text), "%s%s", file->name,
             is_also_read && file->kind == FILE_WRITTEN ? ".write" : "");
    return name;
}

static int watch_opens(const struct script_file *file, int pipe_fd)
{
    struct path path;
    snprintf(path.text, sizeof(path.text), "/proc/self/fd/%d", pipe_fd);
    return inotify_add_watch(file->trigger.fd, path.text, IN_OPEN | IN_ONESHOT);
}

/*
 * Puts a new FIFO in the file's place. Both its ends are held, so that a reader's open() succeeds,
 * which inotify reports, and so that the last writer's close() is no event.
 */
static int make_pipe(const struct script_file *file, struct error *error)
{
    int folder = file->folder_fd, fd = -1;
    unlinkat(folder, UNNAMED, 0);
    if (mkfifoat(folder, UNNAMED, 0600) == 0 &&
        (fd = openat(folder, UNNAMED, O_RDWR | O_NONBLOCK | O_CLOEXEC)) >= 0 &&
        (file->kind != FILE_READ || watch_opens(file, fd) >= 0) && fchmod(fd, file->mode) == 0 &&
        renameat(folder, UNNAMED, folder, name_of(file).text) == 0)
        return fd;
    error_errno(error, "cannot make %s/%s", folder_path(file->files->module).text, file->name);
    close_fd(&fd);
    return -1;
}

static int open_fifo(struct probe_trigger *trigger, struct error *error)
{
    struct script_file *file = (struct script_file *)trigger;
    int outer = open_own_folder(folder_path("").text, error);
    if (outer >= 0)
        file->folder_fd = open_own_folder(folder_path(file->files->module).text, error);
    close_fd(&outer);
    if (file->folder_fd < 0)
        return -1;
    if (file->kind == FILE_WRITTEN)
        return trigger->fd = make_pipe(file, error);
    trigger->fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    return file->pipe_fd = make_pipe(file, error);
}

static void close_fifo(struct probe_trigger *trigger)
{
    struct script_file *file = (struct script_file *)trigger;
    if (file->folder_fd >= 0) {
        unlinkat(file->folder_fd, name_of(file).text, 0);
        rmdir(folder_path(file->files->module).text); /* the last file succeeds */
    }
    close_fd(&file->folder_fd);
    close_fd(&file->pipe_fd);
    close_fd(&file->answer_fd);
    close_fd(&trigger->fd);
    strbuf_free(&file->value);
}

static struct script_file *begin_firing(struct probe_trigger *trigger)
{
    struct script_file *file = (struct script_file *)trigger;
    file->value.length = 0;
    return file->files->firing = file;
}

/* The reader keeps the FIFO that it has opened, and so gets an end of file after its answer. */
static bool take_reader(struct probe_trigger *trigger, struct error *error)
{
    struct inotify_event event = {0};
    if (read(trigger->fd, &event, sizeof(event)) < 0 || !(event.mask & IN_OPEN))
        return false;
    struct script_file *file = begin_firing(trigger);
    file->answer_fd = file->pipe_fd;
    file->pipe_fd = make_pipe(file, error);
    return true;
}

/* A FIFO joins writes together, so a line is taken for one. */
static bool take_written(struct probe_trigger *trigger, struct error *error)
{
    struct script_file *file = begin_firing(trigger);
    (void)error;
    for (char byte = 0; byte != '\n' && file->value.length < file->files->most_written &&
                        read(trigger->fd, &byte, 1) == 1;)
        strbuf_putc(&file->value, byte);
    return file->value.length;
}

static void finish(struct probe_trigger *trigger)
{
    struct script_file *file = (struct script_file *)trigger;
    ssize_t length = (ssize_t)file->value.length;
    file->files->firing = NULL;
    if (file->answer_fd < 0)
        return;
    /* All of it must fit, as a slow reader may not hold up the script. */
    if (length > fcntl(file->answer_fd, F_GETPIPE_SZ))
        fcntl(file->answer_fd, F_SETPIPE_SZ, length);
    if (write(file->answer_fd, strbuf_text(&file->value), length) != length)
        fprintf(stderr, "sonde: the %zd bytes of %s were cut short; raise fs.pipe-max-size\n",
                length, file->name);
    close_fd(&file->answer_fd);
}

static int open_input(struct probe_trigger *trigger, struct error *error)
{
    struct script_file *file = (struct script_file *)trigger;
    (void)error;
    if (file->wants_keys && tcgetattr(STDIN_FILENO, &file->terminal) == 0) {
        struct termios keys = file->terminal;
        keys.c_lflag &= ~(ICANON | ECHO);
        file->has_changed_terminal = tcsetattr(STDIN_FILENO, TCSANOW, &keys) == 0;
    }
    return trigger->fd = STDIN_FILENO;
}

static void close_input(struct probe_trigger *trigger)
{
    struct script_file *file = (struct script_file *)trigger;
    if (file->has_changed_terminal)
        tcsetattr(STDIN_FILENO, TCSANOW, &file->terminal);
    strbuf_free(&file->value);
    strbuf_free(&file->line);
}

static bool take_input(struct probe_trigger *trigger, struct error *error)
{
    char byte;
    (void)error;
    if (read(trigger->fd, &byte, 1) != 1) {
        trigger->fd = -1;
        return false;
    }
    struct script_file *file = begin_firing(trigger);
    strbuf_putc(&file->value, byte);
    if (file->line.length && file->line.data[file->line.length - 1] == '\n')
        file->line.length = 0;
    /* One byte too many is kept, for the line to count as cut. */
    if (file->line.length <= file->files->most_written || byte == '\n')
        strbuf_putc(&file->line, byte);
    return true;
}

struct script_file *script_file(struct arena *arena, struct script_files *files,
                                enum file_kind kind, const char *name)
{
    static const struct probe_trigger TRIGGERS[] = {
        [FILE_READ] = {-1, open_fifo, take_reader, finish, close_fifo},
        [FILE_WRITTEN] = {-1, open_fifo, take_written, finish, close_fifo},
        [FILE_INPUT] = {-1, open_input, take_input, finish, close_input},
    };
    vec_each(known, &files->list)
        if ((*known)->kind == kind && strcmp((*known)->name, name) == 0)
            return *known;
    struct script_file *file = arena_new(arena, struct script_file);
    *file = (struct script_file){
        TRIGGERS[kind],  files,         kind,           name, kind == FILE_READ ? 0400 : 0200,
        .folder_fd = -1, .pipe_fd = -1, .answer_fd = -1};
    vec_push(arena, &files->list, file);
    return file;
}
