#include "sym/code.h"

#include "sym/decoders.h"

bool code_decode(const struct elf_file *file, uint64_t address, struct instruction *instruction)
{
#ifdef __x86_64__
    if (file->header.e_machine == EM_X86_64)
        return decode_x86_64(file, address, instruction);
#endif
    return file->header.e_machine == EM_AARCH64 && decode_aarch64(file, address, instruction);
}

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
