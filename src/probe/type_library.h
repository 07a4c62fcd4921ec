/* The BTF of the kernel and its modules, read on first use, with an index by name. */
#pragma once

#include "base/error.h"
#include "base/vec.h"
#include "probe/probe.h"

struct type_library;

typedef VEC(const char *) name_list;

struct type_library *type_library_new(struct arena *arena);
void type_library_free(struct type_library *library);

/* In place of /sys/kernel/btf. */
void type_library_use_folder(struct type_library *library, const char *folder);
/* NULL unless the library has read these types from a file. */
const char *type_library_module_of(const struct type_library *library, const struct btf *btf);

/* `module` is "vmlinux" for the kernel itself. */
const struct btf *type_library_open(struct type_library *library, const char *module,
                                    struct error *error);
/* "vmlinux", and then each loaded module that has BTF. */
const name_list *type_library_modules(struct type_library *library);

/* A type of this BTF_KIND_* that the module itself defines. The id is 0 if there is none. */
struct kernel_type type_library_find(struct type_library *library, const char *module,
                                     const char *name, uint32_t kind);
/* The same, in the kernel and then in each module that has been opened. */
struct kernel_type type_library_search(struct type_library *library, const char *name,
                                       uint32_t kind);
/*
 * The type of a C spelling such as "const struct iovec *" or "int[3]", which the kernel need not
 * use. A name that the kernel does not know stands for void behind a pointer, and otherwise for
 * long.
 */
struct kernel_type type_library_parse(struct type_library *library, const char *spelling,
                                      size_t length);
