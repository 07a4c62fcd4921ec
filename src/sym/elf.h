/*
 * A program or library on disk: its segments, sections, notes and symbols. An address here is one
 * that the file was linked for; add a mapping's bias to get the address in a process.
 *
 * Opening reads only the headers. The file stays open and mapped, so it can be read and probed even
 * once it has been deleted or its processes are gone. What is returned lives as long as the file.
 */
#pragma once

#include <gelf.h>
#include <sys/types.h>

#include "base/error.h"
#include "base/vec.h"

#ifdef __x86_64__
#define ELF_OWN_MACHINE EM_X86_64
#else
#define ELF_OWN_MACHINE EM_AARCH64
#endif

struct elf_symbol {
    const char *name; /* as linked: mangled, but without a version */
    uint64_t address, size;
    uint8_t type;    /* STT_FUNC, STT_GNU_IFUNC or STT_OBJECT */
    uint8_t binding; /* STB_* */
};

typedef VEC(struct elf_symbol) elf_symbols;

struct bytes {
    const uint8_t *data; /* NULL if there are none */
    size_t size;
};

struct elf_file {
    const char *path; /* as its processes know it */
    const char *name; /* the last part of that */
    const char *root; /* where their root directory can be found, or "" */
    int fd;
    dev_t device;
    ino_t inode;
    Elf *elf;
    GElf_Ehdr header;
    VEC(GElf_Phdr) segments;

    /* Private. */
    struct arena arena;
    struct bytes contents;
    elf_symbols symbols;
    struct elf_file *debug;
    bool has_read_symbols, has_sought_debug;
};

/* Opens `root` + `path`. */
struct elf_file *elf_file_open(const char *root, const char *path, struct error *error);
/* The same for a descriptor, which it takes over even if it fails. */
struct elf_file *elf_file_adopt(int fd, const char *root, const char *path, struct error *error);
void elf_file_close(struct elf_file *file);

/* The separate file with its symbols and DWARF, found by build id or debug link; or NULL. */
struct elf_file *elf_file_debug(struct elf_file *file);
struct bytes elf_file_build_id(const struct elf_file *file);

/* Returns false for what no loaded segment has from the file. */
bool elf_file_offset_of(const struct elf_file *file, uint64_t address, uint64_t *offset);
/* What the file holds from an address to the end of its segment, before relocation. */
struct bytes elf_file_bytes(const struct elf_file *file, uint64_t address);
/* The first segment of a type (PT_*), or NULL. */
const GElf_Phdr *elf_file_segment(const struct elf_file *file, uint32_t type);
/* Returns NULL if there is no such section. */
Elf_Scn *elf_file_section(const struct elf_file *file, const char *name, GElf_Shdr *header);

/* Set `owner` and `type` and leave the rest zero, then call elf_file_next_note until it fails. */
struct elf_note {
    const char *owner;
    uint32_t type;
    struct bytes contents;
    Elf_Scn *section;
    size_t next;
};

bool elf_file_next_note(const struct elf_file *file, struct elf_note *note);

/*
 * The functions and variables that it or its debug file defines, by address. Of several names for
 * one address the best known comes first: "malloc" before "__libc_malloc".
 */
const elf_symbols *elf_file_symbols(struct elf_file *file);
/* Whether it names only what it exports. */
bool elf_file_is_stripped(struct elf_file *file);
/* These return NULL if there is none. */
const struct elf_symbol *elf_file_find(struct elf_file *file, const char *name);
const struct elf_symbol *elf_file_symbol_at(struct elf_file *file, uint64_t address);

/* The C++ or Rust name behind a mangled one, in `arena`. Any other name is returned as it is. */
const char *elf_demangle(struct arena *arena, const char *name, bool with_parameters);
