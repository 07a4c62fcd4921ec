/* Asking the kernel how many firings it ran no handler for. */
#pragma once

#include "probe/catalogue.h"

/* Those that came while the program was already running on their CPU. */
uint64_t missed_by_program(int program);
/* Those of kprobes that nested, and the returns for which a return probe had no room. */
uint64_t missed_by_kprobes(struct catalogue *catalogue, const int *links, size_t count,
                           bool batched);
