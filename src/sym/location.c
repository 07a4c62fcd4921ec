#include "sym/location.h"

#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"

// clang-format off
#define IN(word) {0, LOCATION_VALUE, word, NO_REGISTER, .size = 8}
#define ON_STACK(offset) {offset, LOCATION_MEMORY, REGISTER_SP, NO_REGISTER, .size = 8}
// clang-format on

#ifdef __x86_64__

/* In DWARF's order. The names are those of 8, 4, 2 and 1 bytes, and of the second byte. */
static const struct {
    uint8_t word;
    const char *names[5];
} registers[] = {
    {10, {"rax", "eax", "ax", "al", "ah"}},
    {12, {"rdx", "edx", "dx", "dl", "dh"}},
    {11, {"rcx", "ecx", "cx", "cl", "ch"}},
    {5, {"rbx", "ebx", "bx", "bl", "bh"}},
    {13, {"rsi", "esi", "si", "sil"}},
    {14, {"rdi", "edi", "di", "dil"}},
    {4, {"rbp", "ebp", "bp", "bpl"}},
    {19, {"rsp", "esp", "sp", "spl"}},
    {9, {"r8", "r8d", "r8w", "r8b"}},
    {8, {"r9", "r9d", "r9w", "r9b"}},
    {7, {"r10", "r10d", "r10w", "r10b"}},
    {6, {"r11", "r11d", "r11w", "r11b"}},
    {3, {"r12", "r12d", "r12w", "r12b"}},
    {2, {"r13", "r13d", "r13w", "r13b"}},
    {1, {"r14", "r14d", "r14w", "r14b"}},
    {0, {"r15", "r15d", "r15w", "r15b"}},
    {16, {"rip"}},
};

bool location_of_register(const char *name, size_t length, struct location *location)
{
    static const uint8_t sizes[] = {8, 4, 2, 1, 1};
    for (size_t i = 0; i < COUNT_OF(registers); i++) {
        for (size_t part = 0; part < COUNT_OF(sizes) && registers[i].names[part]; part++) {
            const char *known = registers[i].names[part];
            if (strncmp(known, name, length) != 0 || known[length])
                continue;
            *location = location_at(LOCATION_VALUE, registers[i].word, 0);
            location->size = sizes[part];
            location->skip = part == COUNT_OF(sizes) - 1;
            return true;
        }
    }
    return false;
}

uint8_t register_of_dwarf(unsigned number)
{
    return number < COUNT_OF(registers) ? registers[number].word : NO_REGISTER;
}

const struct location *location_of_arguments(bool is_go)
{
    static const struct location in_c[C_ARGUMENT_COUNT] = {
        IN(14), IN(13),      IN(12),       IN(11),       IN(9),
        IN(8),  ON_STACK(8), ON_STACK(16), ON_STACK(24), ON_STACK(32),
    };
    static const struct location in_go[C_ARGUMENT_COUNT] = {
        IN(10), IN(5), IN(11), IN(14), IN(13), IN(9), IN(8), IN(7), IN(6), ON_STACK(8),
    };
    return is_go ? in_go : in_c;
}

#else

bool location_of_register(const char *name, size_t length, struct location *location)
{
    char *end;
    bool is_sp = length == 2 && strncmp(name, "sp", 2) == 0;
    if (!is_sp && (length < 2 || !strchr("xw", name[0])))
        return false;
    unsigned long word = is_sp ? REGISTER_SP : strtoul(name + 1, &end, 10);
    if (!is_sp && (end != name + length || word >= REGISTER_SP))
        return false;
    *location = location_at(LOCATION_VALUE, word, 0);
    location->size = name[0] == 'w' ? 4 : 8;
    return true;
}

uint8_t register_of_dwarf(unsigned number)
{
    return number <= REGISTER_SP ? number : NO_REGISTER;
}

const struct location *location_of_arguments(bool is_go)
{
    static const struct location in_c[C_ARGUMENT_COUNT] = {
        IN(0), IN(1), IN(2), IN(3), IN(4), IN(5), IN(6), IN(7), ON_STACK(0), ON_STACK(8),
    };
    static const struct location in_go[C_ARGUMENT_COUNT] = {
        IN(0), IN(1), IN(2), IN(3), IN(4), IN(5), IN(6), IN(7), IN(8), IN(9),
    };
    return is_go ? in_go : in_c;
}

#endif
