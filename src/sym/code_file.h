/*
 * A file that a traced process has mapped: its names and its table for unwinding. It is opened when
 * it is first seen and read when it is first needed. After that nothing is kept of it but copies,
 * so it may be deleted or rewritten.
 */
#pragma once

#include "sym/unwind.h"

/*
 * What tells files apart. Not the device, on which the kernel and stat disagree under overlayfs and
 * btrfs. The time and the size also tell a file from an earlier one with its inode.
 */
struct file_identity {
    uint32_t inode, nanoseconds;
    uint64_t seconds, size;
}; /* all zeros for the vDSO */

#define VDSO_NAME "[vdso]"

struct code_symbol {
    uint64_t offset, size;
    const char *name;
    bool is_demangled;
};

typedef VEC(struct code_symbol) code_symbols;

struct code_file {
    uint32_t number; /* in its places */
    struct file_identity identity;
    const char *path, *name, *root;
    int fd; /* -1 once it has been read, or while it has not been found */
    unsigned misses;

    bool is_read;
    const char *build_id;   /* in hexadecimal; NULL if it has none */
    uint64_t bias;          /* from an offset in its code to the address that it was linked for */
    code_symbols symbols;   /* by offset */
    code_symbols variables; /* with addresses for offsets, since those that start as 0 have none */
    unwind_table table;
    bool is_offered; /* for whoever puts tables in the kernel */
    struct arena arena;
};

/* Where a process had the file. */
struct file_sighting {
    pid_t pid;
    uint64_t start, end;
    const char *path;
};

/* Returns false if no file is there. */
bool file_identity_at(struct file_sighting sighting, struct file_identity *identity);

struct code_file *code_file_open(uint32_t number, struct file_identity identity,
                                 struct file_sighting sighting);
/* Looks again, if the file has not been found yet. */
void code_file_seek(struct code_file *file, struct file_sighting sighting);
void code_file_close(struct code_file *file);

/* Does nothing the second time, or while there is hope of finding it. Else it has no symbols. */
void code_file_read(struct code_file *file, bool with_table);
/* NULL if there is none. */
const struct code_symbol *code_file_symbol_at(struct code_file *file, code_symbols *among,
                                              uint64_t offset);
