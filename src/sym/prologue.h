/*
 * Rows for code that has no call frame information. It is taken to keep a frame pointer, but until
 * a function has set its own, following that would skip its caller.
 */
#pragma once

#include "sym/unwind.h"

/* Adds those that differ from UNWIND_GUESS, for a function at `offset` in its file. */
void prologue_add_rows(struct bytes function, uint64_t offset, unwind_table *table);
