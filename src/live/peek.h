/* Lets a handler on the host read the kernel's memory, through a service of its own. */
#pragma once

#include "probe/catalogue.h"

struct peek;

struct peek *peek_open(struct catalogue *catalogue, struct error *error);
void peek_close(struct peek *peek);

/* Returns -1 unless all the bytes could be read; `error` is set only if it could not try. */
int peek_read(struct peek *peek, uint64_t address, void *bytes, size_t length, struct error *error);
/* The address of the calling thread's task_struct. */
uint64_t peek_task(struct peek *peek, struct error *error);
