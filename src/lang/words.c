#include "lang/words.h"
#include "base/strbuf.h"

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

static void add_quoted(struct strbuf *out, const char *word)
{
    static const char PLAIN[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=/.,:@%";
    bool is_plain = *word && !word[strspn(word, PLAIN)];
    strbuf_repeat(out, '\'', !is_plain);
    for (; *word; word++) {
        if (*word == '\'')
            strbuf_puts(out, "'\\'");
        strbuf_putc(out, *word);
    }
    strbuf_repeat(out, '\'', !is_plain);
}

const char *words_quote(struct arena *arena, const words *list)
{
    struct strbuf line = {0};
    vec_each(word, list) {
        strbuf_repeat(&line, ' ', word > list->items);
        add_quoted(&line, *word);
    }
    const char *quoted = arena_strdup(arena, strbuf_text(&line));
    strbuf_free(&line);
    return quoted;
}
