/* Finding programs and libraries by name, as a shell and the dynamic linker would. */
#pragma once

#include "sym/maps.h"

typedef VEC(struct elf_file *) file_list;

/* These add to a list in the cache's arena. `pattern` is a shell pattern. */

/* With no slash in the pattern, it looks along $PATH, as far as the first folder with a match. */
void programs_find(struct elf_cache *cache, const char *pattern, file_list *found);
/* Among what the program needs, directly or not; or else wherever it might load one from. */
void libraries_find(struct elf_cache *cache, struct elf_file *program, const char *pattern,
                    file_list *found);
