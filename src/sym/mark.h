/* USDT probes, as <sys/sdt.h> leaves them in a file's notes. */
#pragma once

#include "sym/elf.h"
#include "sym/location.h"

enum {
    MARK_MAX_ARGUMENTS = 12
};

/* One place where a probe was compiled in. */
struct mark {
    const char *provider, *name;
    const char *arguments; /* "-4@%edi 8@-16(%rbp)": a size and an assembler operand for each */
    uint64_t address;
    uint64_t semaphore; /* its offset in the file, or 0 */
};

typedef VEC(struct mark) mark_list;

void marks_read(struct arena *arena, const struct elf_file *file, mark_list *marks);
/*
 * Returns how many arguments it has. One that cannot be found is LOCATION_UNKNOWN, and `error`
 * names the first such operand.
 */
uint32_t mark_locate(struct elf_file *file, const struct mark *mark,
                     struct location locations[MARK_MAX_ARGUMENTS], struct error *error);
