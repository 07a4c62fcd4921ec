/* Every system call of Linux 7.2, by the name that <asm/unistd.h> gives it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct syscall_row {
    const char *name;
    int16_t x86_64, i386, generic, arm; /* its numbers, or -1; arm64 has the generic ones */
    const char *parameters;             /* as the kernel's SYSCALL_DEFINE declares them */
};

extern const struct syscall_row syscall_rows[];
extern const size_t syscall_row_count;

enum {
    SYSCALL_MAX_PARAMETERS = 6
};

struct syscall_parameter {
    char type[48], name[24];
};

/* stat for newstat, and the like; any other name as it is. */
const char *syscall_usual_name(const char *name);
/* NULL if there is no such call. */
const struct syscall_row *syscall_row_named(const char *name);
/* Whether this machine's own programs can make the call. */
bool syscall_is_native(const struct syscall_row *row);
/* Returns how many there are. */
size_t syscall_parameters(const struct syscall_row *row, struct syscall_parameter *parameters);
