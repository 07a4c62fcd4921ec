/* The namespaces that sonde runs in. */
#pragma once

#include <stdint.h>
#include <sys/stat.h>

#define FIRST_PID_NAMESPACE 0xeffffffcU /* PROC_PID_INIT_INO */

/* The inode of the pid namespace, or 0 for the machine's first. */
static inline uint32_t nested_pid_namespace(void)
{
    struct stat status;
    return stat("/proc/self/ns/pid", &status) == 0 && status.st_ino != FIRST_PID_NAMESPACE
               ? status.st_ino
               : 0;
}
