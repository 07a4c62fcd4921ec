/*
 * Passes paths to openat, with a folder descriptor of -77 by which a script can know the calls.
 *   paths plain PATH
 *   paths untouched FILE   the path that FILE holds, from a mapping that nothing has touched
 *   paths tails PATH       100 times, each with other bytes after the terminator
 */
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>

#include "workload.h"

static void try_open(const char *path)
{
    syscall(SYS_openat, -77L, path, O_RDONLY, 0);
}

static void open_untouched(const char *file)
{
    const char *page = mmap(NULL, 1, PROT_READ, MAP_PRIVATE, open(file, O_RDONLY), 0);
    if (page == MAP_FAILED)
        err(1, "%s", file);
    try_open(page);
}

static void open_with_tails(const char *path)
{
    char buffer[512];
    for (int tail = 1; tail <= 100; tail++) {
        memset(buffer, tail, sizeof buffer);
        snprintf(buffer, sizeof buffer, "%s", path);
        try_open(buffer);
    }
}

int main(int argc, char **argv)
{
    if (argc != 3)
        errx(2, "usage: paths plain|untouched|tails PATH");
    if (strcmp(argv[1], "untouched") == 0)
        open_untouched(argv[2]);
    else if (strcmp(argv[1], "tails") == 0)
        open_with_tails(argv[2]);
    else
        try_open(argv[2]);
    return 0;
}
