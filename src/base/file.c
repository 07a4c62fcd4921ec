#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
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

int file_write_fd(int fd, const char *bytes, size_t length)
{
    for (size_t done = 0; done < length;) {
        ssize_t written = write(fd, bytes + done, length - done);
        if (written >= 0)
            done += written;
        else if (errno == EAGAIN)
            poll(&(struct pollfd){fd, POLLOUT, 0}, 1, -1);
        else if (errno != EINTR)
            return -1;
    }
    return 0;
}
