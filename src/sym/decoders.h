/* code_decode, for each architecture. That of x86-64 needs Zydis, and is built only there. */
#pragma once

#include "sym/code.h"

bool decode_aarch64(const struct elf_file *file, uint64_t address, struct instruction *instruction);
bool decode_x86_64(const struct elf_file *file, uint64_t address, struct instruction *instruction);
