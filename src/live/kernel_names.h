/*
 * Asks the kernel what a few addresses are called. That takes microseconds each, where listing
 * /proc/kallsyms takes 35 to 100 ms. It needs the privilege to trace.
 */
#pragma once

#include "sym/kallsyms.h"

/*
 * Each of `symbols` comes with an address and `is_code`, and is made the symbol that holds that
 * address, or left nameless. They then serve in place of the whole list, for those addresses.
 * If the kernel refuses, `symbols` is left empty, as one that has not been read.
 */
void kernel_names_ask(struct kallsyms *symbols);
