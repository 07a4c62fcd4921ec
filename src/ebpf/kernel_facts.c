#include "ebpf/kernel_facts.h"

#include <linux/btf.h>

#include "base/namespace.h"
#include "probe/catalogue.h"
#include "probe/kernel_type.h"

static int32_t offset_of(struct catalogue *catalogue, const char *type, const char *member,
                         struct error *error)
{
    int64_t offset = kernel_offset_in(catalogue_type(catalogue, type, BTF_KIND_STRUCT), member);
    if (offset < 0)
        error_set(error, "this kernel's struct %s has no member %s, which sonde needs", type,
                  member);
    return (int32_t)offset;
}

int kernel_facts_find(struct kernel_facts *facts, struct catalogue *catalogue, struct error *error)
{
#define X(name, type, member) facts->name = offset_of(catalogue, type, member, error);
    KERNEL_OFFSETS(X)
#undef X
    facts->pid_namespace = nested_pid_namespace();
    return error->set ? -1 : 0;
}
