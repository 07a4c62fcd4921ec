/* One of the running kernel's symbols, by name. */
#pragma once

#include "probe/catalogue.h"

/* A variable that every kernel has, and the remedy if it has no symbol. */
#define SYMBOL_OF_DATA "init_task"
#define SYMBOL_DATA_REMEDY "for variables, boot a kernel built with CONFIG_KALLSYMS_ALL=y"

/* Its address and, if that is known, its type. */
int symbol_find(struct catalogue *catalogue, const char *name, uint64_t *address,
                struct kernel_type *type, struct error *error);
/* It may have one whose address it hides. */
bool symbol_exists(struct catalogue *catalogue, const char *name);
