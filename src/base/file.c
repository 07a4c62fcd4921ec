#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <unistd.h>

enum {
    READ_BYTES = 64 * 1024
};

int file_read_fd(int fd, size_t limit, struct strbuf *out)
{
    for (size_t total = 0; total <= limit;) {
        ssize_t got = read(fd, strbuf_room(out, READ_BYTES), READ_BYTES);
        if (got == 0)
            return 0;
        if (got < 0 && errno != EINTR)
            return -1;
        if (got > 0) {
            out->length += got;
            total += got;
        }
    }
    errno = EFBIG;
    return -1;
}

int file_read(const char *path, size_t limit, struct strbuf *out)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return -1;
    int status = file_read_fd(fd, limit, out);
    int saved = errno;
    close(fd);
    errno = saved;
    return status;
}

size_t file_write_until_signal(int fd, const char *bytes, size_t length)
{
    size_t done = 0;
    while (done < length) {
        ssize_t written = write(fd, bytes + done, length - done);
        if (written >= 0)
            done += written;
        else if (errno != EAGAIN || poll(&(struct pollfd){fd, POLLOUT, 0}, 1, -1) < 0)
            break;
    }
    return done;
}

int file_write_fd(int fd, const char *bytes, size_t length)
{
    size_t done = 0;
    do
        done += file_write_until_signal(fd, bytes + done, length - done);
    while (done < length && errno == EINTR);
    return done < length ? -1 : 0;
}

int file_replace(const char *folder, const char *name, const char *bytes, size_t length)
{
    int parent = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (parent < 0)
        return -1;
    int fd = openat(parent, ".draft", O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    int status = fd < 0 || file_write_fd(fd, bytes, length) < 0
                     ? -1
                     : renameat(parent, ".draft", parent, name);
    if (fd >= 0)
        close(fd);
    close(parent);
    return status;
}
