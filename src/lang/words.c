#include "lang/words.h"

#include <string.h>

void words_add_split(struct arena *arena, words *list, const char *text)
{
    char *rest = arena_strndup(arena, text, strcspn(text, "\n"));
    for (const char *word; (word = strsep(&rest, " \t"));)
        if (*word)
            vec_push(arena, list, word);
}

bool ends_with(const char *text, const char *end)
{
    return strlen(text) >= strlen(end) && strcmp(text + strlen(text) - strlen(end), end) == 0;
}
