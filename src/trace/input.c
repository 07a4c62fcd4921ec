#include "trace/input.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* Returns a descriptor for a copy of all that is left to read, or -1. */
static int spool(int fd)
{
    FILE *copy = tmpfile();
    char buffer[1 << 16];
    ssize_t got = -1;
    while (copy && (got = read(fd, buffer, sizeof(buffer))) > 0 && fwrite(buffer, got, 1, copy))
        continue;
    int result = got == 0 && fflush(copy) == 0 ? dup(fileno(copy)) : -1;
    if (copy)
        fclose(copy);
    close(fd);
    return result;
}

int input_open(struct input *input, const char *path, struct error *error)
{
    *input = (struct input){path, .bytes = ""};
    int fd = strcmp(path, "-") == 0 ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    struct stat file;
    if (fd >= 0 && fstat(fd, &file) == 0 && (S_ISFIFO(file.st_mode) || S_ISSOCK(file.st_mode)))
        fd = spool(fd);
    void *bytes = MAP_FAILED;
    if (fd >= 0 && fstat(fd, &file) == 0)
        bytes = file.st_size ? mmap(NULL, file.st_size, PROT_READ, MAP_PRIVATE, fd, 0) : NULL;
    if (bytes == MAP_FAILED)
        error_errno(error, "cannot read %s", path);
    else if (bytes)
        *input = (struct input){path, bytes, file.st_size, 0};
    if (fd >= 0)
        close(fd);
    return bytes == MAP_FAILED ? -1 : 0;
}

void input_close(struct input *input)
{
    if (input->size)
        munmap((void *)input->bytes, input->size);
}

void input_release_range(struct input *input, size_t *from, size_t to)
{
    size_t page = getpagesize();
    size_t start = *from / page * page;
    madvise((void *)(input->bytes + start), to / page * page - start, MADV_DONTNEED);
    input->released += to - *from;
    *from = to;
}

int input_damaged(const struct input *input, size_t offset, struct error *error, const char *format,
                  ...)
{
    char what[sizeof(error->message)];
    va_list args;
    va_start(args, format);
    vsnprintf(what, sizeof(what), format, args);
    va_end(args);
    return error_set(error, "%s is damaged at offset %zu: %s", input->path, offset, what);
}

struct cursor cursor_at(const struct input *input, uint64_t offset, uint64_t size)
{
    if (offset > input->size || size > input->size - offset)
        return (struct cursor){input->bytes + input->size, input->bytes + input->size, true};
    return (struct cursor){input->bytes + offset, input->bytes + offset + size, false};
}
