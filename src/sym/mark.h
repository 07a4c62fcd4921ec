/* USDT probes, from the notes that SystemTap's <sys/sdt.h>, or Oracle DTrace's, leaves in a file.
 */
#pragma once

#include "sym/elf.h"
#include "sym/location.h"

enum {
    MARK_MAX_ARGUMENTS = 12
};

/* A probe as a `provider` block declares it. A script sees `args`, which may be in another order.
 */
struct mark_declaration {
    const char *provider, *name;
    const char *passed_types[MARK_MAX_ARGUMENTS];
    struct {
        const char *type;
        uint8_t source; /* among those that the program passes */
    } args[MARK_MAX_ARGUMENTS];
    uint8_t passed_count, arg_count;
};

typedef VEC(struct mark_declaration) mark_declarations;

/* One place where a probe was compiled in. */
struct mark {
    const char *provider, *name;
    const char *arguments; /* "-4@%edi 8@-16(%rbp)": a size and an assembler operand for each */
    uint64_t address;
    uint64_t semaphore;       /* its offset in the file, or 0 */
    uint64_t stray_semaphore; /* the address of one that is not in the file, or 0 */
    /* It is not the probe, but asks whether that is enabled: its argument points to an int. */
    bool is_question;
    const struct mark_declaration *declaration; /* NULL if the file has none */
};

typedef VEC(struct mark) mark_list;

void marks_read(struct arena *arena, const struct elf_file *file, mark_list *marks);
/* How many arguments the program passes. */
uint32_t mark_passed_count(const struct mark *mark);
/*
 * Returns how many arguments a script sees. One that cannot be found is LOCATION_UNKNOWN, and
 * `error` names the first such operand.
 */
uint32_t mark_locate(struct elf_file *file, const struct mark *mark,
                     struct location locations[MARK_MAX_ARGUMENTS], struct error *error);
