#include "live/outlet.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/file.h"
#include "live/signals.h"

enum {
    PATIENCE_SECONDS = 2 /* a signal that insists interrupts a write once in each */
};

/* The errors may go to the same reader, and the last of them must not hold sonde up either. */
static void abandon_stalled_stderr(void)
{
    if (poll(&(struct pollfd){STDERR_FILENO, POLLOUT, 0}, 1, 0) != 0)
        return;
    int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
    dup2(nowhere, STDERR_FILENO);
    close(nowhere);
}

bool outlet_write(int fd, const char *bytes, size_t length, struct error *error)
{
    for (int interruptions = 0; interruptions < PATIENCE_SECONDS;) {
        size_t written = file_write_until_signal(fd, bytes, length);
        if (written == length)
            return true;
        if (errno != EINTR) {
            if (errno != EPIPE)
                error_errno(error, "cannot write the output");
            return false;
        }
        bytes += written;
        length -= written;
        interruptions = (written ? 0 : interruptions) + signals_insist();
    }
    abandon_stalled_stderr();
    error_set(error, "the rest of the output is lost: its reader has stopped taking it");
    return false;
}
