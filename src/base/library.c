#include "base/library.h"

#include <string.h>

const char *library_name_of(struct arena *arena, const struct source *file)
{
    const char *name = basename(file->name);
    return arena_strndup(arena, name, strcspn(name, "."));
}
