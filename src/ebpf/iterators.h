/*
 * Services that go through the elements of an array's map. Reading a map by system call would keep
 * probes on that CPU from firing meanwhile, and nothing would count them.
 */
#pragma once

#include "ebpf/runtime.h"

/* Calls FUNCTION_LOOP, which is one of the two below, on each element. */
void iterator_main(struct lir *l, const struct storage *storage);

/*
 * Its MAP_MEMORY is one of its own, of `size` bytes: a word that counts bytes, then each key and
 * value. The count goes on when there is no more room.
 */
void iterator_dump(struct lir *l, const struct storage *storage, uint32_t size);
/* For a thread's array: deletes the element if its thread has exited. */
void iterator_sweep(struct lir *l, const struct storage *storage, const struct kernel_facts *facts);
