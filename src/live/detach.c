#include "live/detach.h"

#include <errno.h>
#include <stdatomic.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/thread.h"
#include "live/signals.h"

#define PATIENCE_NS NS_PER_SECOND

enum {
    MAX_CLOSERS = 32,
    MANY_LINKS = 2 * MAX_CLOSERS, /* fewer are always waited for */
};

struct closing {
    const fd_list *links;
    atomic_size_t next;
    uint64_t start_ns;
    atomic_flag has_told;
};

static bool goes_on(struct closing *closing)
{
    size_t taken = closing->next, count = closing->links->count;
    if (taken + MANY_LINKS > count || clock_ns(CLOCK_MONOTONIC) < closing->start_ns + PATIENCE_NS)
        return true;
    if (signals_came())
        return false;
    if (!atomic_flag_test_and_set(&closing->has_told))
        print_notice("removing %zu probes, which this kernel does one at a time", count);
    return true;
}

static void *close_some(void *argument)
{
    struct closing *closing = argument;
    for (size_t i; goes_on(closing) && (i = closing->next++) < closing->links->count;)
        close(closing->links->items[i]);
    return NULL;
}

static int by_number(const void *left, const void *right)
{
    return *(const int *)left - *(const int *)right;
}

/* It keeps nothing else open, or a reader of sonde's output would wait for it. */
static _Noreturn void close_in_background(int *links, size_t count, int parent_done)
{
    char nothing;
    setsid();
    prctl(PR_SET_NAME, "sonde-detach");
    TEMP_FAILURE_RETRY(read(parent_done, &nothing, 1));
    qsort(links, count, sizeof(int), by_number);
    unsigned first = 0;
    for (size_t i = 0; i < count; first = links[i++] + 1)
        if (first < (unsigned)links[i])
            close_range(first, links[i] - 1, 0);
    close_range(first, ~0U, 0);
    _exit(0);
}

/* Only the last close of a link is slow, so the child waits until this process has closed its own.
 */
static void hand_over(int *links, size_t count)
{
    int done[2] = {-1, -1};
    pid_t child = pipe(done) == 0 ? fork() : -1;
    if (child == 0) {
        close(done[1]);
        close_in_background(links, count, done[0]);
    }
    for (size_t i = 0; i < count; i++)
        close(links[i]);
    close(done[0]);
    close(done[1]);
    if (child > 0)
        print_notice("this kernel removes probes one at a time; process %d is removing the last "
                     "%zu, whose handlers no longer run",
                     child, count);
}

void detach_links(const fd_list *links)
{
    struct closing closing = {links, 0, clock_ns(CLOCK_MONOTONIC), ATOMIC_FLAG_INIT};
    thread_crowd(links->count < MAX_CLOSERS ? links->count : MAX_CLOSERS, close_some, &closing);
    if (closing.next < links->count)
        hand_over(links->items + closing.next, links->count - closing.next);
}
