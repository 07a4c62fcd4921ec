/* Questions about the kernel's types. */
#pragma once

#include "base/strbuf.h"
#include "probe/probe.h"

struct kernel_member {
    struct kernel_type type;
    uint32_t bit_offset;
    uint32_t bit_size; /* 0 unless it is a bit-field */
};

/* Type `id` as `btf` sees it. The kernel's own types compare equal, whoever refers to them. */
struct kernel_type kernel_type_at(const struct btf *btf, uint32_t id);
/*
 * `kind` is a BTF_KIND_*. The id is 0 if there is no such type. This reads through all the types,
 * which takes most of a millisecond: for more than a few names, use catalogue_type.
 */
struct kernel_type kernel_type_find(const struct btf *btf, const char *name, uint32_t kind);
/* Without typedefs and qualifiers. */
struct kernel_type kernel_type_strip(struct kernel_type type);
/* What a pointer points to, or what an array holds. A zeroed type for any other. */
struct kernel_type kernel_type_inside(struct kernel_type type);
/* Looks inside anonymous members too. */
bool kernel_member_find(struct kernel_type type, const char *name, struct kernel_member *member);
/* The offset in bytes of a member of a struct, as in ("task_struct", "thread_info.flags"), or -1.
 */
int64_t kernel_offset_of(const struct btf *btf, const char *struct_name, const char *path);
int64_t kernel_offset_in(struct kernel_type type, const char *path);
/* Adds the declaration of `name`, which may be "", in C: "const char *name". */
void kernel_type_declare(struct strbuf *out, struct kernel_type type, const char *name);
