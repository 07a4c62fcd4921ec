#include "ebpf/kernel_facts.h"

#include <sys/stat.h>

#include "probe/kernel_type.h"

#define FIRST_PID_NAMESPACE 0xeffffffcU /* PROC_PID_INIT_INO */

static int32_t offset_of(const struct btf *btf, const char *type, const char *member,
                         struct error *error)
{
    int64_t offset = kernel_offset_of(btf, type, member);
    if (offset < 0)
        error_set(error, "this kernel's struct %s has no member %s, which sonde needs", type,
                  member);
    return (int32_t)offset;
}

int kernel_facts_find(struct kernel_facts *facts, const struct btf *btf, struct error *error)
{
#define X(name, type, member) facts->name = offset_of(btf, type, member, error);
    KERNEL_OFFSETS(X)
#undef X
    struct stat namespace;
    bool nested =
        stat("/proc/self/ns/pid", &namespace) == 0 && namespace.st_ino != FIRST_PID_NAMESPACE;
    facts->pid_namespace = nested ? namespace.st_ino : 0;
    return error->set ? -1 : 0;
}
