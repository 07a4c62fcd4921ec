#include "sym/code.h"

bool code_decode_all(const struct elf_file *file, const struct elf_symbol *function,
                     instruction_list *instructions)
{
    struct instruction instruction = {.next = function->address};
    while (instruction.next < function->address + function->size) {
        if (!code_decode(file, instruction.next, &instruction))
            return false;
        vec_push(NULL, instructions, instruction);
    }
    return function->size;
}
