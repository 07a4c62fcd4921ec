/* Where a value is when a program is at some instruction. Registers are words of struct pt_regs. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    NO_REGISTER = 0xff,
    C_ARGUMENT_COUNT = 10, /* how many a function with no prototype is taken to have */
#ifdef __x86_64__
    REGISTER_RESULT = 10,
    REGISTER_PC = 16,
    REGISTER_SP = 19,
    REGISTER_ARGUMENTS = 6,
    PUSHED_BY_CALL = 8, /* bytes: the return address */
#else
    REGISTER_RESULT = 0,
    REGISTER_PC = 32,
    REGISTER_SP = 31,
    REGISTER_ARGUMENTS = 8,
    PUSHED_BY_CALL = 0, /* the return address is in the link register, x30 */
#endif
};

enum location_form {
    LOCATION_UNKNOWN,
    LOCATION_VALUE, /* base + (index << scale) + offset */
    LOCATION_MEMORY /* what is at that address */
};

/* Kernel handlers read it too, so it has no padding. */
struct location {
    int64_t offset;
    uint8_t form;
    uint8_t base, index, scale;
    uint8_t size; /* the value has this many bytes, after `skip` bytes, as %ah has */
    uint8_t skip;
    uint8_t is_signed;
    uint8_t unused;
};

static inline struct location location_at(enum location_form form, uint8_t base, int64_t offset)
{
    return (struct location){offset, form, base, NO_REGISTER, .size = sizeof(uint64_t)};
}

/* The register, or the part of one, that the assembler calls by the first `length` characters. */
bool location_of_register(const char *name, size_t length, struct location *location);
/* Returns NO_REGISTER for any but a general register. */
uint8_t register_of_dwarf(unsigned number);

/* At the first instruction of a function: the first C_ARGUMENT_COUNT integer arguments. */
const struct location *location_of_arguments(bool is_go);
