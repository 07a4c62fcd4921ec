/* Lists of words, as in a #! line, a pragma or a command's arguments. */
#pragma once

#include <stdbool.h>

#include "base/vec.h"

typedef VEC(const char *) words;

/* Adds a copy of each word of the text's first line. Spaces and tabs part them. */
void words_add_split(struct arena *arena, words *list, const char *text);
/* One line, as a shell would need them. */
const char *words_quote(struct arena *arena, const words *list);

bool ends_with(const char *text, const char *end);
