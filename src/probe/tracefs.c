#include "probe/tracefs.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mount.h>
#include <unistd.h>

#include "base/file.h"

enum {
    MAX_FILE_BYTES = 256 << 20
};

/* A mount that is attached to no namespace: nobody else sees it, and it goes with its descriptor.
 */
static int mount_detached(void)
{
    int context = fsopen("tracefs", FSOPEN_CLOEXEC);
    if (context < 0)
        return -1;
    int root = fsconfig(context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) < 0
                   ? -1
                   : fsmount(context, FSMOUNT_CLOEXEC, MOUNT_ATTR_RDONLY);
    close(context);
    return root;
}

/* Takes `root`. */
static int read_under(int root, const char *name, struct strbuf *out)
{
    if (root < 0)
        return -1;
    int file = openat(root, name, O_RDONLY | O_CLOEXEC);
    int status = file < 0 ? -1 : file_read_fd(file, MAX_FILE_BYTES, out);
    int saved = errno;
    if (file >= 0)
        close(file);
    close(root);
    errno = saved;
    return status;
}

int tracefs_read(const char *name, struct strbuf *out)
{
    if (read_under(open("/sys/kernel/tracing", O_PATH | O_CLOEXEC), name, out) == 0)
        return 0;
    return errno == ENOENT ? read_under(mount_detached(), name, out) : -1;
}
