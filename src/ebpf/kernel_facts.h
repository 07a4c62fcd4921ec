/* What generated code must know about the running kernel. */
#pragma once

#include "base/error.h"
#include "ebpf/memory_facts.h"
#include "probe/hook.h"

// clang-format off
#define KERNEL_OFFSETS(X)                                                                          \
    X(task_pid, "task_struct", "pid")                                                              \
    X(task_tgid, "task_struct", "tgid")                                                            \
    X(task_comm, "task_struct", "comm")                                                            \
    X(task_real_parent, "task_struct", "real_parent")                                              \
    X(task_group_leader, "task_struct", "group_leader")                                            \
    X(task_thread_pid, "task_struct", "thread_pid")                                                \
    X(task_cred, "task_struct", "real_cred")                                                       \
    X(task_start_time, "task_struct", "start_time")                                                \
    X(task_exit_state, "task_struct", "exit_state")                                                \
    X(task_storage, "task_struct", "bpf_storage")                                                  \
    X(task_abi, "task_struct", ABI_FLAGS)                                                          \
    X(cred_uid, "cred", "uid")                                                                     \
    X(cred_gid, "cred", "gid")                                                                     \
    X(cred_euid, "cred", "euid")                                                                   \
    X(cred_egid, "cred", "egid")                                                                   \
    X(pid_level, "pid", "level")                                                                   \
    X(pid_numbers, "pid", "numbers")                                                               \
    X(namespace_inode, "pid_namespace", "ns.inum")
// clang-format on

struct kernel_facts {
#define X(name, type, member) int32_t name;
    KERNEL_OFFSETS(X)
#undef X
    uint32_t pid_namespace;     /* the inode of sonde's; 0 if it is the first */
    struct memory_facts memory; /* only if there is an unwinder */
    struct kernel_cast cast;    /* only if a handler reads the kernel's memory */
};

/* Words of struct pt_regs, and what marks a 32-bit system call. */
#ifdef __x86_64__
#define ABI_FLAGS "thread_info.status"
enum {
    ABI_COMPAT_FLAG = 0x2,
    REGS_SYSCALL = 15,
    REGS_PC = 16,
    REGS_SP = 19,
    REGS_WORDS = 21
};
#define REGS_SYSCALL_ARGS        \
    {                            \
        {14, 13, 12, 7, 9, 8},   \
        {                        \
            5, 11, 12, 13, 14, 4 \
        }                        \
    }
// clang-format off
#define REGS_FOR_UNWINDING {4, 5, REGS_SP, 14} /* by enum unwind_register */
// clang-format on
#else
#define ABI_FLAGS "thread_info.flags"
enum {
    ABI_COMPAT_FLAG = 1 << 22,
    REGS_SYSCALL = 35,
    REGS_PC = 32,
    REGS_SP = 31,
    REGS_WORDS = 34
};
#define REGS_SYSCALL_ARGS     \
    {                         \
        {34, 1, 2, 3, 4, 5},  \
        {                     \
            34, 1, 2, 3, 4, 5 \
        }                     \
    }
// clang-format off
#define REGS_FOR_UNWINDING {29, 30, REGS_SP, 0}
// clang-format on
#endif

int kernel_facts_find(struct kernel_facts *facts, struct catalogue *catalogue, struct error *error);
