#include "lang/words.h"

#include <string.h>

void words_add_split(struct arena *arena, words *list, const char *text)
{
    char *rest = arena_strndup(arena, text, strcspn(text, "\n"));
    for (const char *word; (word = strsep(&rest, " \t"));)
        if (*word)
            vec_push(arena, list, word);
}
