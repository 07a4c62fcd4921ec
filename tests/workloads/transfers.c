/* Known block I/O. Each pair of arguments is a kind of work and a path. */
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>

#include "workload.h"

enum {
    PAGE = 4096,
    LARGE = 1024 * PAGE,
};

static char *pages(size_t size)
{
    char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(memory, size, MADV_NOHUGEPAGE);
    return memset(memory, 1, size);
}

static void must(int has_worked, const char *what)
{
    if (!has_worked)
        err(1, "%s", what);
}

/* Writes a page at sectors 80, 160 and 240, and reads two at sector 800. */
static void go_direct(const char *device)
{
    int fd = open(device, O_RDWR | O_DIRECT);
    char *buffer = pages(2L * PAGE);
    for (long i = 1; i <= 3; i++)
        must(pwrite(fd, buffer, PAGE, i * 10 * PAGE) == PAGE, device);
    must(pread(fd, buffer, 2L * PAGE, 100L * PAGE) == 2L * PAGE, device);
}

/* More than a device takes at once, and then a flush, from sector 8192. */
static void write_much(const char *device)
{
    int fd = open(device, O_RDWR | O_DIRECT | O_DSYNC);
    must(pwrite(fd, pages(LARGE), LARGE, LARGE) == LARGE, device);
}

/* Writes the file's page 5, has it dropped from the cache, and faults it in. */
static void page_file(const char *path)
{
    int fd = open(path, O_RDWR | O_CREAT, 0600);
    must(pwrite(fd, pages(PAGE), PAGE, 5L * PAGE) == PAGE && fsync(fd) == 0, path);
    posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
    volatile char *mapped = mmap(NULL, PAGE, PROT_READ, MAP_SHARED, fd, 5L * PAGE);
    madvise((void *)mapped, PAGE, MADV_RANDOM);
    mark(1, 0);
    must(*mapped == 1, path);
    mark(0, 0);
    munmap((void *)mapped, PAGE);
}

/* Has the pages 10, 20 and 30 read into the cache, one at a time, and dropped again. */
static void read_ahead(const char *device)
{
    int fd = open(device, O_RDONLY);
    posix_fadvise(fd, 0, 0, POSIX_FADV_RANDOM);
    for (long page = 10; page <= 30; page += 10) {
        posix_fadvise(fd, page * PAGE, PAGE, POSIX_FADV_WILLNEED);
        must(pread(fd, pages(PAGE), PAGE, page * PAGE) == PAGE, device);
    }
    posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
}

static void put(const char *folder, const char *name, const char *text)
{
    int fd = openat(open(folder, O_PATH), name, O_WRONLY);
    /* Reclaim fails where it frees less than it was asked to. */
    must(fd >= 0 && (write(fd, text, strlen(text)) >= 0 || strstr(name, "reclaim")), name);
}

static void join_group(const char *group)
{
    put(group, "cgroup.procs", "0");
}

/* Has all the group's memory freed, and then reads 64 pages of it again. */
static void be_reclaimed(const char *group)
{
    volatile char *memory = pages(64L * PAGE);
    put(group, "memory.reclaim", "1G");
    for (long page = 0; page < 64; page++)
        must(memory[page * PAGE] == 1, "swap");
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(const char *path);
    } kinds[] = {
        {"direct", go_direct}, {"much", write_much},      {"file", page_file},
        {"join", join_group},  {"reclaim", be_reclaimed}, {"ahead", read_ahead},
    };
    for (int word = 1; word + 1 < argc; word += 2)
        for (size_t i = 0; i < sizeof(kinds) / sizeof(*kinds); i++)
            if (strcmp(argv[word], kinds[i].name) == 0)
                kinds[i].run(argv[word + 1]);
    return 0;
}
