/* Recognising a build of Perl in an ELF file: how its data is laid out, and where to trap it. */
#pragma once

#include "probe/probe.h"
#include "sym/elf.h"

struct perl_trap {
    const char *name;
    uint64_t address;
};

struct perl_interpreter {
    prologue_constants layout;
    VEC(struct perl_trap) traps;
};

/* Whether the file holds an interpreter of any version: perl itself, or libperl. */
bool perl_is_in(struct elf_file *file);
/* Fails, naming the build, unless it is one whose layout is known. */
int perl_inspect(struct arena *arena, struct elf_file *file, struct perl_interpreter *perl,
                 struct error *error);
