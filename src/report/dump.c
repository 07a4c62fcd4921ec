#include "report/dump.h"

#include <math.h>

#include "report/text.h"

/* A class has one before its time, and one before each value of its context and of its fields. */
struct phrase {
    const char *text;
    size_t length;
};

static void add_name(struct strbuf *out, const char *name, bool json)
{
    (json ? text_json : text_escaped)(out, name, strlen(name));
    strbuf_putc(out, json ? ':' : '=');
}

static void add_integer(struct strbuf *out, const struct field_type *type, int64_t number,
                        bool json)
{
    if (type->is_hex && !json)
        text_hex(out, number & UINT64_MAX >> (64 - type->bits));
    else if (type->is_signed)
        text_signed(out, number);
    else
        text_unsigned(out, number);
}

/* As NAME(3), or with no label as (3). */
static void add_enum(struct strbuf *out, struct value value, bool json)
{
    const struct field_type *type = value.type;
    bool first = true;
    strbuf_puts(out, json ? "{\"labels\":[" : "");
    for (const struct label *label = type->labels; label < type->labels + type->label_count;
         label++) {
        if (!label_covers(type, label, value.number))
            continue;
        strbuf_repeat(out, json ? ',' : '|', !first);
        (json ? text_json : text_escaped)(out, label->name, strlen(label->name));
        first = false;
    }
    strbuf_puts(out, json ? "],\"value\":" : "(");
    add_integer(out, type, value.number, json);
    strbuf_putc(out, json ? '}' : ')');
}

/* With as few digits as give the same number back. */
static void add_real(struct strbuf *out, struct value value, bool json)
{
    size_t start = out->length;
    strbuf_puts(out, json && !isfinite(value.real) ? "null" : "");
    for (int digits = 6; out->length == start; digits++) {
        strbuf_printf(out, "%.*g", digits, value.real);
        double back = strtod(strbuf_text(out) + start, NULL);
        if (digits < 17 && (value.type->bits == 32 ? (double)(float)back : back) != value.real)
            out->length = start;
    }
}

static void add_items(struct strbuf *out, struct value value, bool json)
{
    bool is_struct = value.type->kind == FIELD_STRUCT;
    strbuf_putc(out, is_struct ? '{' : '[');
    for (uint64_t i = 0; i < value.count; i++) {
        if (i)
            strbuf_putc(out, ',');
        if (is_struct)
            add_name(out, value.type->members[i].name, json);
        dump_value(out, value_item(value, i), json);
    }
    strbuf_putc(out, is_struct ? '}' : ']');
}

void dump_value(struct strbuf *out, struct value value, bool json)
{
    switch (value.type->kind) {
    case FIELD_INTEGER:
        if (value.type->label_count)
            add_enum(out, value, json);
        else
            add_integer(out, value.type, value.number, json);
        break;
    case FIELD_TEXT:
        strbuf_repeat(out, '"', !json);
        (json ? text_json : text_escaped)(out, value.bytes, value.count);
        strbuf_repeat(out, '"', !json);
        break;
    case FIELD_REAL:
        add_real(out, value, json);
        break;
    case FIELD_ABSENT:
        strbuf_puts(out, json ? "null" : "-");
        break;
    default:
        add_items(out, value, json);
    }
}

static struct phrase keep(struct arena *arena, struct strbuf *text)
{
    struct phrase phrase = {arena_copy(arena, text->data, text->length), text->length};
    text->length = 0;
    return phrase;
}

/* The last ends the line. */
static struct phrase *make_phrases(struct dumper *dumper, const struct event_class *class)
{
    bool json = dumper->json;
    uint32_t count = class->context_count + class->field_count;
    struct phrase *phrases = arena_array(&dumper->arena, struct phrase, count + 2);
    const char *name = arena_printf(&dumper->arena, "%s.%s", class->facility, class->name);
    struct strbuf text = {0};
    strbuf_puts(&text, json ? "{\"event\":" : "");
    (json ? text_json : text_escaped)(&text, name, strlen(name));
    strbuf_puts(&text, json ? ",\"time_ns\":" : " t=");
    phrases[0] = keep(&dumper->arena, &text);
    for (uint32_t i = 0; i <= count; i++) {
        bool in_context = i < class->context_count;
        strbuf_puts(&text, json && i == 0 ? ",\"context\":{" : "");
        strbuf_puts(&text, json && i == class->context_count ? "},\"fields\":{" : "");
        if (i == count) {
            strbuf_puts(&text, json ? "}}\n" : "\n");
        } else {
            strbuf_puts(&text, !json ? in_context ? " ctx." : " " : text.length ? "" : ",");
            add_name(&text,
                     in_context ? class->context[i].name
                                : class->fields[i - class->context_count].name,
                     json);
        }
        phrases[i + 1] = keep(&dumper->arena, &text);
    }
    strbuf_free(&text);
    return phrases;
}

static void add_phrase(struct strbuf *out, const struct phrase *phrase)
{
    strbuf_add(out, phrase->text, phrase->length);
}

void dump_event(struct dumper *dumper, struct strbuf *out, const struct event *event)
{
    const struct event_class *class = event->class;
    bool json = dumper->json;
    while (dumper->phrases.count <= class->index)
        vec_push(&dumper->arena, &dumper->phrases, NULL);
    if (!dumper->phrases.items[class->index])
        dumper->phrases.items[class->index] = make_phrases(dumper, class);
    const struct phrase *phrase = dumper->phrases.items[class->index];

    add_phrase(out, phrase++);
    (json ? text_signed : text_seconds)(out, event->time_ns);
    add_phrase(out, json ? &(struct phrase){",\"cpu\":", 7} : &(struct phrase){" CPU", 4});
    if (event->cpu == UNKNOWN_ID)
        strbuf_puts(out, json ? "null" : "-");
    else
        text_signed(out, event->cpu);
    for (uint32_t i = 0; i < class->context_count; i++) {
        add_phrase(out, phrase++);
        dump_value(out, event->context[i], json);
    }
    for (uint32_t i = 0; i < class->field_count; i++) {
        add_phrase(out, phrase++);
        dump_value(out, event_field(event, i), json);
    }
    add_phrase(out, phrase);
}

void dumper_free(struct dumper *dumper)
{
    arena_free(&dumper->arena);
}
