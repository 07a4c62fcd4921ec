/*
 * The ./server of the manual's examples: it does a little of all that they look for.
 * With an argument, it first says "ready" and waits for a line.
 */
#include <fcntl.h>
#include <signal.h>
#include <time.h>

#include "workload.h"

enum {
    MEMORY_BYTES = 4 << 20,
    BUSY_CLOCKS = CLOCKS_PER_SEC / 20
};

int parse(const char *path);

__attribute__((noinline)) int parse(const char *path)
{
    char text[64];
    int fd = open(path, O_RDONLY);
    int length = (int)read(fd, text, sizeof(text));
    close(fd);
    return length;
}

static void write_to_disk(void)
{
    int fd = open("server.log", O_WRONLY | O_CREAT | O_TRUNC, 0666);
    if (fd >= 0 && write(fd, "up\n", 3) > 0)
        fsync(fd);
    unlink("server.log");
}

static void on_signal(int number)
{
    (void)number;
}

int main(int argc, char **argv)
{
    (void)argv;
    if (argc > 1 && dprintf(STDOUT_FILENO, "ready\n") > 0)
        await_line();
    parse("server.conf");
    write_to_disk();
    signal(SIGUSR1, on_signal);
    raise(SIGUSR1);
    char *volatile memory = malloc(MEMORY_BYTES);
    for (long i = 0; i < MEMORY_BYTES; i += 4096)
        memory[i] = 1;
    free(memory);
    for (clock_t start = clock(); clock() - start < BUSY_CLOCKS;)
        for (volatile int i = 0; i < 100000; i++)
            continue;
    return 0;
}
