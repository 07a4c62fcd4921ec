/* The standard libraries: the scripts under lib/, which the build puts into the binary. */
#pragma once

#include <stddef.h>

#include "base/arena.h"
#include "base/span.h"

struct library {
    const struct source *files; /* named as in "lib/d/types.d" */
    size_t count;
};

extern const struct library d_library, stap_library, prologue_library, provider_library,
    toolbox_library;

/* The name of a file with no folder and no extension: "types". */
const char *library_name_of(struct arena *arena, const struct source *file);
