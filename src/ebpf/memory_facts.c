#include "ebpf/memory_facts.h"

#include <linux/btf.h>
#include <stdio.h>
#include <unistd.h>

#include "probe/kernel_type.h"

static int32_t offset_of(struct catalogue *catalogue, const char *type, const char *members,
                         struct error *error)
{
    char names[64];
    char *rest = names;
    snprintf(names, sizeof(names), "%s", members);
    for (const char *name; (name = strsep(&rest, " "));) {
        int64_t offset = kernel_offset_in(catalogue_type(catalogue, type, BTF_KIND_STRUCT), name);
        if (offset >= 0)
            return (int32_t)offset;
    }
    return error_set(error,
                     "this kernel's struct %s has no member %s, which user stacks and "
                     "symbols need",
                     type, names);
}

int memory_facts_find(struct memory_facts *facts, struct catalogue *catalogue, struct error *error)
{
    struct error ignored = {0};
#define X(name, type, member) facts->name = offset_of(catalogue, type, member, error);
    MEMORY_OFFSETS(X)
#undef X
#define X(name, type, member) facts->name = offset_of(catalogue, type, member, &ignored);
    UPROBE_OFFSETS(X)
#undef X
    facts->page_size = getpagesize();
    return error->set ? -1 : 0;
}
