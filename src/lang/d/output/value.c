/* Values with no format: as trace() shows them, and as the keys of aggregations. */
#include <ctype.h>

#include "base/escape.h"
#include "lang/d/output/console.h"
#include "publish/json.h"
#include "report/text.h"

enum {
    TRACE_WIDTH = 33,
    KEY_WIDTH = 50,
    DUMP_ROW = 16,
};

void d_put_text(struct d_console *console, const char *text, size_t length)
{
    if (console->host->escapes)
        escape_controls(&console->host->out, text, length);
    else
        strbuf_add(&console->host->out, text, length);
}

void d_put_number(struct strbuf *out, uint64_t number, bool is_signed, size_t width)
{
    size_t start = out->length;
    if (is_signed)
        text_signed(out, (int64_t)number);
    else
        text_unsigned(out, number);
    size_t length = out->length - start;
    if (width <= length)
        return;
    strbuf_repeat(out, ' ', width - length);
    memmove(out->data + start + width - length, out->data + start, length);
    memset(out->data + start, ' ', width - length);
}

static void put_hex_dump(struct strbuf *out, const char *bytes, size_t length)
{
    strbuf_puts(out, "\n           ");
    for (int i = 0; i < DUMP_ROW; i++)
        strbuf_printf(out, "%3x", i);
    strbuf_puts(out, "  0123456789abcdef\n");
    for (size_t row = 0; row < length; row += DUMP_ROW) {
        size_t count = length - row < DUMP_ROW ? length - row : DUMP_ROW;
        strbuf_printf(out, "%10zx:", row);
        for (size_t i = 0; i < count; i++)
            strbuf_printf(out, " %02x", (unsigned char)bytes[row + i]);
        strbuf_repeat(out, ' ', 3 * (DUMP_ROW - count) + 2);
        for (size_t i = 0; i < count; i++)
            strbuf_putc(out, (char)(isprint((unsigned char)bytes[row + i]) ? bytes[row + i] : '.'));
        strbuf_putc(out, '\n');
    }
}

/* Printable characters, and then nothing but zeros. */
static bool looks_like_text(struct datum value)
{
    size_t i = 0;
    while (i < value.length && value.bytes[i] &&
           (isprint((unsigned char)value.bytes[i]) || strchr("\a\b\t\n\v\f\r", value.bytes[i])))
        i++;
    bool has_text = i > 0;
    while (i < value.length && !value.bytes[i])
        i++;
    return has_text && i == value.length;
}

/* A width of 0 asks for the bare text. */
static void put_column(struct d_console *console, const char *text, size_t length, size_t width)
{
    if (width)
        strbuf_puts(&console->host->out, "  ");
    d_put_text(console, text, length);
    strbuf_repeat(&console->host->out, ' ', length < width ? width - length : 0);
}

static void put_bytes(struct d_console *console, const struct d_type *type, struct datum value,
                      size_t width)
{
    struct strbuf *spare = &console->spare;
    spare->length = 0;
    if (type->show) {
        type->show(console, type, value, spare);
        put_column(console, spare->data, spare->length, type->kind == D_STACK ? 0 : width);
    } else if (!console->options->raw_bytes && (type->kind == D_STRING || looks_like_text(value))) {
        put_column(console, value.bytes, strnlen(value.bytes, value.length), width);
    } else {
        strbuf_add(spare, value.bytes, value.length);
        strbuf_repeat(spare, '\0', value.length < type->size ? type->size - value.length : 0);
        put_hex_dump(&console->host->out, spare->data, spare->length);
    }
}

void d_note_value(struct d_console *console, const struct d_type *type, struct datum value)
{
    if (console->host->json)
        json_add_value(console->host, d_ir_type(type), type->kind == D_SYMBOL, value);
}

int d_step_trace(struct d_console *console, const void *detail, const struct datum *args)
{
    static const uint8_t widths[] = {[1] = 3, [2] = 5, [4] = 10, [8] = 20};
    const struct d_type *type = detail;
    struct strbuf *out = &console->host->out;
    bool is_bare = console->options->quiet;
    d_note_value(console, type, args[0]);
    if (!d_is_scalar(type)) {
        put_bytes(console, type, args[0],
                  type->kind == D_SYMBOL ? KEY_WIDTH
                  : is_bare              ? 0
                                         : TRACE_WIDTH);
        return 0;
    }
    if (!is_bare)
        strbuf_putc(out, ' ');
    d_put_number(out, ir_extended(args[0].number, type->size, type->is_signed), type->is_signed,
                 is_bare ? 0 : widths[type->size] - (type->size == 8 && type->is_signed));
    return 0;
}

int d_step_trace_memory(struct d_console *console, const void *detail, const struct datum *args)
{
    (void)detail;
    uint64_t count = args[1].number;
    struct datum read = {0, args[0].bytes, count < args[0].length ? count : args[0].length};
    if (console->host->json)
        json_add_bytes(console->host, read.bytes, read.length);
    put_hex_dump(&console->host->out, read.bytes, read.length);
    return 0;
}

/* DTrace goes by a key's size alone: the narrow ones show as unsigned, and the others as signed. */
void d_put_key(struct d_console *console, const struct d_type *type, struct datum key)
{
    static const uint8_t widths[] = {[1] = 3, [2] = 5, [4] = 8, [8] = 16};
    if (!d_is_scalar(type)) {
        put_bytes(console, type, key, KEY_WIDTH);
        return;
    }
    strbuf_putc(&console->host->out, ' ');
    d_put_number(&console->host->out, ir_extended(key.number, type->size, type->size >= 4), true,
                 widths[type->size]);
}
