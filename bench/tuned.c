/*
 * tuned OBJECT PREFIX PID: attaches the programs of tuned.bpf.c whose names start with PREFIX,
 * prints "ready", and when the process has ended prints how many events they counted.
 */
#include <bpf/libbpf.h>
#include <err.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static unsigned long long total_of(const struct bpf_map *buckets)
{
    int cpus = libbpf_num_possible_cpus();
    unsigned long long counts[cpus];
    unsigned long long total = 0;
    for (unsigned key = 0; key < bpf_map__max_entries(buckets); key++) {
        if (bpf_map__lookup_elem(buckets, &key, sizeof key, counts, sizeof counts, 0))
            err(1, "cannot read the counts");
        for (int cpu = 0; cpu < cpus; cpu++)
            total += counts[cpu];
    }
    return total;
}

int main(int argc, char **argv)
{
    if (argc != 4)
        errx(2, "usage: tuned OBJECT PREFIX PID");
    int pid = atoi(argv[3]);
    struct bpf_object *object = bpf_object__open(argv[1]);
    if (!object)
        err(1, "cannot open %s", argv[1]);
    struct bpf_map *constants = bpf_object__find_map_by_name(object, ".rodata");
    if (bpf_map__set_initial_value(constants, &pid, sizeof pid) || bpf_object__load(object))
        err(1, "cannot load %s", argv[1]);

    for (struct bpf_program *program = NULL; (program = bpf_object__next_program(object, program));)
        if (strncmp(bpf_program__name(program), argv[2], strlen(argv[2])) == 0 &&
            !bpf_program__attach(program))
            err(1, "cannot attach %s", bpf_program__name(program));
    puts("ready");
    fflush(stdout);

    poll(&(struct pollfd){syscall(SYS_pidfd_open, pid, 0), POLLIN, 0}, 1, -1);
    printf("%llu\n", total_of(bpf_object__find_map_by_name(object, "buckets")));
    return 0;
}
