/* Something beside the script that follows a run, and may look at its variables between handlers.
 */
#pragma once

#include "eval/host.h"

/* Brings the host's store up to this moment, and runs a function on it. */
typedef void watcher_look(struct host *host, const struct ir_function *function);

struct watcher {
    /* Comes before the first handler. */
    void (*begin)(struct watcher *watcher, struct host *host);
    /*
     * Unless `fd` is -1, this is called once the probes are live, whenever `fd` is readable, and
     * within as many nanoseconds as it returns.
     */
    uint64_t (*serve)(struct watcher *watcher, watcher_look *look);
    int fd;
    /* Comes once all losses have been counted. */
    void (*end)(struct watcher *watcher, struct host *host);
};
