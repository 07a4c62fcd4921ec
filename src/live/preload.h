/*
 * Most of a script's start is spent in the verifier, and a stable probe may take several programs.
 * So they are loaded side by side, ahead of their turn. What fails here is left to fail in its
 * turn, which explains it.
 */
#pragma once

#include "probe/hook.h"

struct preload {
    struct program_image *image; /* whose `verified` is set, and is then the caller's to close */
    const struct probe *probe;
    bool batched;
    struct kernel_type target;
};

void preload_all(const struct preload *programs, size_t count);
