#include "report/folded.h"

#include <inttypes.h>

#include "base/escape.h"

struct folded_line {
    const char *text;
    int64_t value;
};

static void add_name(struct strbuf *line, const char *text, size_t length)
{
    if (line->length)
        strbuf_putc(line, ';');
    size_t start = line->length;
    escape_controls(line, text, length);
    for (size_t i = start; i < line->length; i++)
        if (strchr(";\n\t", line->data[i]))
            line->data[i] = line->data[i] == ';' ? ':' : ' ';
}

void folded_add_key(struct folded *folded, const char *text, size_t length)
{
    add_name(&folded->parts[0], text, length);
}

static void add_place(struct strbuf *line, struct symbolizer *symbolizer, uint64_t place)
{
    char room[FRAME_NAME_ROOM];
    const char *text = flame_name(symbolizer_name(symbolizer, place), room);
    add_name(line, text, strlen(text));
}

void folded_add_stack(struct strbuf *line, struct symbolizer *symbolizer, struct frames frames)
{
    if (frames.incomplete)
        add_name(line, INCOMPLETE_NAME, strlen(INCOMPLETE_NAME));
    for (size_t i = frames.count; i-- > 0;)
        add_place(line, symbolizer, frames.words[i * frames.stride]);
}

void folded_add_frames(struct folded *folded, struct symbolizer *symbolizer, struct frames frames)
{
    bool in_kernel = frames.count && place_file(frames.words[0]) == PLACE_KERNEL;
    struct strbuf *line = &folded->parts[1 + in_kernel];
    folded->has_frames = true;
    folded_add_stack(line, symbolizer, frames);
}

void folded_end_line(struct folded *folded, int64_t value, bool adds_up)
{
    struct strbuf *whole = &folded->parts[0];
    for (struct strbuf *part = whole + 1; part < whole + COUNT_OF(folded->parts); part++) {
        strbuf_repeat(whole, ';', whole->length && part->length);
        strbuf_add(whole, part->data, part->length);
        part->length = 0;
    }
    const char *text = whole->length ? strbuf_text(whole) : "[no stack]";
    struct folded_line *line = adds_up ? dict_get(&folded->known, text) : NULL;
    if (!line) {
        line = arena_new(&folded->arena, struct folded_line);
        line->text = arena_strdup(&folded->arena, text);
        dict_set(&folded->arena, &folded->known, text, line);
        vec_push(&folded->arena, &folded->lines, line);
    }
    line->value = (int64_t)((uint64_t)line->value + (uint64_t)value);
    whole->length = 0;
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
        if (out)
            strbuf_printf(out, "%s %" PRId64 "\n", (*line)->text, (*line)->value);
    for (size_t i = 0; i < COUNT_OF(folded->parts); i++)
        strbuf_free(&folded->parts[i]);
    arena_free(&folded->arena);
    *folded = (struct folded){0};
}

struct tree_writer {
    struct output *output;
    struct error *error;
    struct strbuf line;
    VEC(size_t) ends; /* of the line's part for each depth */
};

static bool write_node(void *data, const struct call_node *node, uint32_t depth)
{
    struct tree_writer *w = data;
    w->line.length = depth ? w->ends.items[depth - 1] : 0;
    add_name(&w->line, node->name, strlen(node->name));
    w->ends.count = depth;
    vec_push(NULL, &w->ends, w->line.length);
    if (node->self)
        strbuf_printf(&w->output->buffer, "%s %" PRId64 "\n", strbuf_text(&w->line), node->self);
    return output_spill(w->output, w->error) == 0;
}

void folded_write_tree(struct output *output, const struct call_tree *tree, struct error *error)
{
    struct tree_writer writer = {output, .error = error};
    call_tree_walk(tree, write_node, &writer);
    strbuf_free(&writer.line);
    vec_free(&writer.ends);
}
