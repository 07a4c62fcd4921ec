/* What the unwinder must know about the running kernel: how it keeps mappings, files and probes. */
#pragma once

#include "probe/catalogue.h"

// clang-format off
/* Where a member has had several names, they are separated by spaces. */
#define MEMORY_OFFSETS(X)                                                                          \
    X(task_mm, "task_struct", "mm")                                                                \
    X(mm_root, "mm_struct", "mm_mt.ma_root")                                                       \
    X(mm_vdso, "mm_struct", "context.vdso")                                                        \
    X(node_slots, "maple_range_64", "slot")                                                        \
    X(gap_node_slots, "maple_arange_64", "slot")                                                   \
    X(area_start, "vm_area_struct", "vm_start")                                                    \
    X(area_end, "vm_area_struct", "vm_end")                                                        \
    X(area_flags, "vm_area_struct", "vm_flags")                                                    \
    X(area_page, "vm_area_struct", "vm_pgoff")                                                     \
    X(area_file, "vm_area_struct", "vm_file")                                                      \
    X(file_inode, "file", "f_inode")                                                               \
    X(file_dentry, "file", "f_path.dentry")                                                        \
    X(file_mount, "file", "f_path.mnt")                                                            \
    X(inode_number, "inode", "i_ino")                                                              \
    X(inode_size, "inode", "i_size")                                                               \
    X(inode_seconds, "inode", "i_mtime_sec __i_mtime.tv_sec i_mtime.tv_sec")                       \
    X(inode_nanoseconds, "inode", "i_mtime_nsec __i_mtime.tv_nsec i_mtime.tv_nsec")                \
    X(dentry_name, "dentry", "d_name.name")                                                        \
    X(dentry_parent, "dentry", "d_parent")                                                         \
    X(mount, "mount", "mnt")                                                                       \
    X(mount_root, "mount", "mnt.mnt_root")                                                         \
    X(mount_parent, "mount", "mnt_parent")                                                         \
    X(mount_point, "mount", "mnt_mountpoint")

/* These are -1 in a kernel without uprobes. */
#define UPROBE_OFFSETS(X)                                                                          \
    X(task_uprobes, "task_struct", "utask")                                                        \
    X(uprobes_returns, "uprobe_task", "return_instances")                                          \
    X(return_slot, "return_instance", "stack")                                                     \
    X(return_address, "return_instance", "orig_ret_vaddr")                                         \
    X(return_next, "return_instance", "next")
// clang-format on

struct memory_facts {
#define X(name, type, member) int32_t name;
    MEMORY_OFFSETS(X)
    UPROBE_OFFSETS(X)
#undef X
    uint32_t page_size;
};

int memory_facts_find(struct memory_facts *facts, struct catalogue *catalogue, struct error *error);
