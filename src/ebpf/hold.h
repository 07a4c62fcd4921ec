/*
 * The program that keeps a thread in its dynamic linker until the host has attached to the library
 * that was just mapped. It waits, and does not stop the process: the parent sees nothing, and the
 * thread goes on by itself if sonde is slow, or has been killed.
 */
#pragma once

#include "ebpf/layout.h"
#include "ebpf/lir.h"

/* `loop` is its FUNCTION_LOOP. */
void hold_build(struct lir *main, struct lir *loop, const struct layout *layout);
