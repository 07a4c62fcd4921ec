/* What a process has mapped, and the files behind it, wherever its mount namespace keeps them. */
#pragma once

#include "base/dict.h"
#include "sym/elf.h"

struct mapping {
    uint64_t start, end, offset;
    /* As the process knows it, without " (deleted)"; or "[vdso]" and the like; or "". */
    const char *path;
    dev_t device;
    ino_t inode; /* 0 if no file is behind it */
    bool executable;
};

typedef VEC(struct mapping) mapping_list;

/* Adds the mappings of a process, by address. They are kept in `arena`. */
int mappings_read(struct arena *arena, pid_t pid, mapping_list *mappings, struct error *error);
/* What to add to the addresses of `file` where it is mapped so. False if that is no segment of it.
 */
bool mapping_bias(const struct mapping *mapping, const struct elf_file *file, uint64_t *bias);

/* Files that are opened once each, however many processes map them. A zeroed one is empty. */
struct elf_cache {
    struct arena arena;
    struct dict by_inode;
    VEC(struct elf_file *) files;
};

/* The file behind a mapping. NULL if there is none, or it is not ELF, or it cannot be reached. */
struct elf_file *elf_cache_mapped(struct elf_cache *cache, pid_t pid,
                                  const struct mapping *mapping);
/* The file at a path of sonde's own. */
struct elf_file *elf_cache_open(struct elf_cache *cache, const char *path, struct error *error);
void elf_cache_free(struct elf_cache *cache);
