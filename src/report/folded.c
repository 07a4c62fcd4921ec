#include "report/folded.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/escape.h"

struct folded_line {
    const char *text;
    int64_t value;
};

void folded_add_text(struct folded *folded, const char *text, size_t length)
{
    struct strbuf *line = &folded->line;
    if (line->length)
        strbuf_putc(line, ';');
    size_t start = line->length;
    escape_controls(line, text, length);
    for (size_t i = start; i < line->length; i++)
        if (strchr(";\n\t", line->data[i]))
            line->data[i] = line->data[i] == ';' ? ':' : ' ';
}

void folded_add_place(struct folded *folded, struct symbolizer *symbolizer, uint64_t place)
{
    struct place_name name = symbolizer_name(symbolizer, place);
    char module[300];
    snprintf(module, sizeof(module), name.module && *name.module == '[' ? "%s" : "[%s]",
             name.module ? name.module : "unknown");
    const char *text = name.function ? name.function : module;
    folded_add_text(folded, text, strlen(text));
}

void folded_add_frames(struct folded *folded, struct symbolizer *symbolizer, struct frames frames)
{
    if (frames.incomplete)
        folded_add_text(folded, INCOMPLETE_NAME, strlen(INCOMPLETE_NAME));
    for (size_t i = frames.count; i-- > 0;)
        folded_add_place(folded, symbolizer, frames.words[i * frames.stride]);
}

void folded_end_line(struct folded *folded, int64_t value, bool adds_up)
{
    const char *text = folded->line.length ? strbuf_text(&folded->line) : "[no stack]";
    struct folded_line *line = adds_up ? dict_get(&folded->known, text) : NULL;
    if (!line) {
        line = arena_new(&folded->arena, struct folded_line);
        line->text = arena_strdup(&folded->arena, text);
        dict_set(&folded->arena, &folded->known, text, line);
        vec_push(&folded->arena, &folded->lines, line);
    }
    line->value = (int64_t)((uint64_t)line->value + (uint64_t)value);
    folded->line.length = 0;
}

static int by_text(const void *left, const void *right)
{
    const struct folded_line *a = *(struct folded_line *const *)left;
    const struct folded_line *b = *(struct folded_line *const *)right;
    int order = strcmp(a->text, b->text);
    return order ? order : (a->value > b->value) - (a->value < b->value);
}

void folded_finish(struct folded *folded, struct strbuf *out)
{
    if (folded->lines.count)
        qsort(folded->lines.items, folded->lines.count, sizeof(void *), by_text);
    vec_each(line, &folded->lines)
        strbuf_printf(out, "%s %" PRId64 "\n", (*line)->text, (*line)->value);
    strbuf_free(&folded->line);
    arena_free(&folded->arena);
    *folded = (struct folded){0};
}
