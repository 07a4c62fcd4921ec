/* The names of error numbers. */
#pragma once

enum {
    ERRNO_COUNT = 532
};

/* NULL if it has none. It knows the kernel's own, which a handler sees although no program does. */
const char *errno_name(int number);
