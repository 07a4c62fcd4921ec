#include "base/span.h"

#include <stdbool.h>

#include "base/escape.h"

/* How much of a very long line is shown on each side of the caret. */
enum {
    CONTEXT_BYTES = 120
};

static bool starts_character(char c)
{
    return (c & 0xc0) != 0x80;
}

struct span span_join(struct span first, struct span last)
{
    if (first.source == last.source && last.end > first.end)
        first.end = last.end;
    return first;
}

struct position span_position(struct span span)
{
    struct position at = {1, 1};
    for (uint32_t i = 0; i < span.start; i++) {
        if (span.source->text[i] == '\n')
            at = (struct position){at.line + 1, 1};
        else
            at.column += starts_character(span.source->text[i]);
    }
    return at;
}

void span_add_location(struct strbuf *out, struct span span)
{
    struct position at = span_position(span);
    escape_controls(out, span.source->name, strlen(span.source->name));
    strbuf_printf(out, ":%u:%u", at.line, at.column);
}

/* Adds one `mark` for each column that the text takes when it is shown. */
static void add_marks(struct strbuf *out, const char *text, size_t length, char mark)
{
    struct strbuf shown = {0};
    escape_controls(&shown, text, length);
    for (size_t i = 0; i < shown.length; i++)
        if (starts_character(shown.data[i]))
            strbuf_putc(out, shown.data[i] == '\t' ? '\t' : mark);
    strbuf_free(&shown);
}

void span_add_excerpt(struct strbuf *out, struct span span)
{
    const char *text = span.source->text;
    uint32_t first = span.start;
    uint32_t last = span.start;
    while (first > 0 && text[first - 1] != '\n' && span.start - first < CONTEXT_BYTES)
        first--;
    while (text[last] && text[last] != '\n' && last - span.start < CONTEXT_BYTES)
        last++;
    strbuf_puts(out, "    ");
    escape_controls(out, text + first, last - first);
    strbuf_puts(out, "\n    ");
    add_marks(out, text + first, span.start - first, ' ');

    size_t caret = out->length;
    uint32_t end = span.end < last ? span.end : last;
    add_marks(out, text + span.start, end > span.start ? end - span.start : 0, '~');
    if (out->length == caret)
        strbuf_putc(out, '~');
    out->data[caret] = '^';
    strbuf_putc(out, '\n');
}
