/*
 * Programs that the host has the kernel run on each element of an array's map. Reading a map by
 * system call would keep probes on that CPU from firing meanwhile, and nothing would count them.
 */
#pragma once

#include "ebpf/runtime.h"

/* Writes out the key, then the value. */
void iterator_dump(struct lir *l, const struct storage *storage);
/* For a thread's array: deletes the element if its thread has exited. */
void iterator_sweep(struct lir *l, const struct storage *storage, const struct kernel_facts *facts);
