/* Where the arguments of a USDT probe are, from the assembler's operands in its note. */
#include "sym/mark.h"

#include <ctype.h>

#define NAME_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_.$"

struct operand {
    struct elf_file *file;
    const char *next;
    struct location location;
    bool has_symbol;
};

static bool take(struct operand *o, const char *text)
{
    bool found = strncmp(o->next, text, strlen(text)) == 0;
    o->next += found ? strlen(text) : 0;
    return found;
}

static bool take_register(struct operand *o, struct location *location)
{
    take(o, "%");
    size_t length = strspn(o->next, NAME_CHARACTERS);
    bool found = length && location_of_register(o->next, length, location);
    o->next += found ? length : 0;
    return found;
}

/* Statics in different source files may share a name, and the note does not say which it means. */
static bool take_symbol(struct operand *o, uint64_t *address)
{
    size_t length = strspn(o->next, NAME_CHARACTERS), count = 0;
    const elf_symbols *symbols = elf_file_symbols(o->file);
    vec_each(symbol, symbols) {
        if (strncmp(symbol->name, o->next, length) == 0 && !symbol->name[length] &&
            (!count || symbol->address != *address)) {
            *address = symbol->address;
            count++;
        }
    }
    o->next += length;
    o->has_symbol = true;
    return count == 1;
}

/* Numbers and a symbol with signs between them, as in "table+8" or "-16"; or nothing. */
static bool take_sum(struct operand *o)
{
    while (*o->next && strchr(NAME_CHARACTERS "+-", *o->next)) {
        bool negative = !take(o, "+") && take(o, "-");
        uint64_t term = 0;
        if (isdigit((unsigned char)*o->next))
            term = strtoull(o->next, (char **)&o->next, 0);
        else if (!take_symbol(o, &term))
            return false;
        o->location.offset = (int64_t)(o->location.offset + (negative ? -term : term));
    }
    return true;
}

static bool take_register_word(struct operand *o, uint8_t *word)
{
    struct location found = {0};
    *word = take_register(o, &found) ? found.base : NO_REGISTER;
    return found.size == sizeof(uint64_t);
}

/* x86: BASE,INDEX,SCALE) where any part may be missing. */
static bool take_x86_address(struct operand *o)
{
    struct location *location = &o->location;
    if (*o->next != ',' && !take_register_word(o, &location->base))
        return false;
    if (take(o, ",") && !take_register_word(o, &location->index))
        return false;
    if (take(o, ","))
        location->scale = take(o, "2") ? 1 : take(o, "4") ? 2 : take(o, "8") ? 3 : !take(o, "1");
    return take(o, ")");
}

/* arm64: BASE], BASE, OFFSET] or BASE, INDEX, lsl SCALE]. */
static bool take_arm_address(struct operand *o)
{
    if (!take_register_word(o, &o->location.base))
        return false;
    if (take(o, ", ") && !take_register_word(o, &o->location.index) && (take(o, "#"), !take_sum(o)))
        return false;
    if (take(o, ", lsl ") && (take(o, "#"), isdigit((unsigned char)*o->next)))
        o->location.scale = *o->next++ - '0';
    return take(o, "]");
}

static bool take_place(struct operand *o)
{
    bool is_x86 = o->file->header.e_machine == EM_X86_64;
    if ((!is_x86 || *o->next == '%') && take_register(o, &o->location))
        return true;
    bool is_constant = is_x86 ? take(o, "$") : *o->next != '[';
    o->location = location_at(is_constant ? LOCATION_VALUE : LOCATION_MEMORY, NO_REGISTER, 0);
    if (take(o, "["))
        return take_arm_address(o);
    return *o->next != '%' && take_sum(o) && (!take(o, "(") || take_x86_address(o));
}

static bool take_operand(struct operand *o, uint64_t site)
{
    char *end;
    long size = strtol(o->next, &end, 10);
    end += *end == 'f'; /* floating point, which is handed on as its bits */
    if (*end == '@')
        o->next = end + 1;
    else
        size = sizeof(uint64_t);
    bool is_signed = size < 0;
    size = is_signed && size >= -8 ? -size : size;
    if (!take_place(o) || (*o->next && *o->next != ' ') || size < 1 || size > 8)
        return false;
    o->location.size = size;
    o->location.is_signed = is_signed;
    /* Wherever the file is loaded, the symbol is as far from the site as it was. */
    if (o->location.base == REGISTER_PC)
        o->location.offset -= (int64_t)site;
    return o->location.base != REGISTER_PC || o->has_symbol;
}

/* Spaces divide operands, but for those inside brackets. */
static size_t operand_length(const char *text)
{
    size_t length = strcspn(text, " [");
    if (text[length] != '[')
        return length;
    length += strcspn(text + length, "]");
    return length + (text[length] == ']');
}

static const char *operands_of(const struct mark *mark)
{
    return strcmp(mark->arguments, ":") == 0 ? "" : mark->arguments;
}

uint32_t mark_passed_count(const struct mark *mark)
{
    uint32_t count = 0;
    for (const char *next = operands_of(mark); *(next += strspn(next, " ")); count++)
        next += operand_length(next);
    return count;
}

static uint32_t locate_passed(struct elf_file *file, const struct mark *mark,
                              struct location locations[MARK_MAX_ARGUMENTS], struct error *error)
{
    uint32_t count = 0;
    const char *next = operands_of(mark);
    for (; *(next += strspn(next, " ")) && count < MARK_MAX_ARGUMENTS; count++) {
        struct operand operand = {.file = file, .next = next};
        size_t length = operand_length(next);
        locations[count] = (struct location){0};
        if (take_operand(&operand, mark->address))
            locations[count] = operand.location;
        else
            error_set(error, "the operand %.*s of %s:%s in %s is of a kind that cannot be read",
                      (int)length, next, mark->provider, mark->name, file->name);
        next += length;
    }
    return count;
}

uint32_t mark_locate(struct elf_file *file, const struct mark *mark,
                     struct location locations[MARK_MAX_ARGUMENTS], struct error *error)
{
    if (!mark->declaration || mark->is_question)
        return locate_passed(file, mark, locations, error);
    struct location passed[MARK_MAX_ARGUMENTS] = {0};
    locate_passed(file, mark, passed, error);
    for (uint32_t i = 0; i < mark->declaration->arg_count; i++)
        locations[i] = passed[mark->declaration->args[i].source];
    return mark->declaration->arg_count;
}
