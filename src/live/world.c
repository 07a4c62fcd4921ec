#include "live/world.h"

#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/clock.h"
#include "live/peek.h"

struct world {
    struct host_world operations;
    struct catalogue *catalogue;
    struct error *error;
    char comm[IR_COMM_SIZE];
    struct peek *peek; /* NULL until it is needed, as it takes privilege */
};

static bool can_peek(struct world *world)
{
    if (!world->peek && !world->error->set)
        world->peek = peek_open(world->catalogue, world->error);
    return world->peek;
}

static int64_t number_of(struct world *world, enum ir_context context)
{
    uint32_t random_bits = 0;
    switch (context) {
    case IR_CTX_TASK:
        return can_peek(world) ? (int64_t)peek_task(world->peek, world->error) : 0;
    case IR_CTX_PID:
        return getpid();
    case IR_CTX_TID:
        return gettid();
    case IR_CTX_PPID:
        return getppid();
    case IR_CTX_UID:
        return getuid();
    case IR_CTX_GID:
        return getgid();
    case IR_CTX_EUID:
        return geteuid();
    case IR_CTX_EGID:
        return getegid();
    case IR_CTX_CLOCK:
        return (int64_t)clock_ns(CLOCK_MONOTONIC);
    case IR_CTX_WALL_CLOCK:
        return (int64_t)clock_ns(CLOCK_REALTIME);
    case IR_CTX_RANDOM:
        return getrandom(&random_bits, sizeof(random_bits), 0) < 0 ? 0 : random_bits;
    default:
        return 0;
    }
}

static void answer(struct host_world *operations, enum ir_context context, uint32_t number,
                   struct datum *out)
{
    struct world *world = (struct world *)operations;
    (void)number;
    if (context == IR_CTX_COMM)
        *out = (struct datum){.bytes = world->comm, .length = strlen(world->comm)};
    else
        *out = (struct datum){.number = number_of(world, context), .bytes = ""};
}

static int read_memory(struct host_world *operations, enum ir_space space, uint64_t address,
                       void *bytes, size_t length)
{
    struct world *world = (struct world *)operations;
    /* The kernel has the upper half of the address space. */
    if (space == IR_KERNEL)
        return (int64_t)address < 0 && can_peek(world)
                   ? peek_read(world->peek, address, bytes, length, world->error)
                   : -1;
    struct iovec to = {bytes, length};
    struct iovec from = {(void *)address, length}; // NOLINT(performance-no-int-to-ptr)
    return process_vm_readv(getpid(), &to, 1, &from, 1, 0) == (ssize_t)length ? 0 : -1;
}

struct host_world *world_new(struct catalogue *catalogue, struct error *error)
{
    struct world *world = xcalloc(1, sizeof(*world));
    *world = (struct world){{answer, read_memory, NULL}, catalogue, error, .comm = ""};
    prctl(PR_GET_NAME, world->comm);
    return &world->operations;
}

void world_free(struct host_world *operations)
{
    struct world *world = (struct world *)operations;
    if (world->peek)
        peek_close(world->peek);
    free(world);
}
