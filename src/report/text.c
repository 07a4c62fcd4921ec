#include "report/text.h"

#include <stdbool.h>

#include "base/clock.h"

enum {
    MAX_DIGITS = 20
};

/* Writes backwards from `end`, two digits at a time, and returns where it got to. */
static char *digits_before(char *end, uint64_t number)
{
    static const char PAIRS[] = "000102030405060708091011121314151617181920212223242526272829303132"
                                "3334353637383940414243444546474849"
                                "505152535455565758596061626364656667686970717273747576777879808182"
                                "8384858687888990919293949596979899";
    for (; number >= 100; number /= 100)
        end = memcpy(end - 2, PAIRS + number % 100 * 2, 2);
    memcpy(end - 2, PAIRS + number * 2, 2);
    return end - 1 - (number >= 10);
}

void text_unsigned(struct strbuf *out, uint64_t number)
{
    char digits[2 * MAX_DIGITS + 4];
    char *end = digits + MAX_DIGITS + 2;
    const char *start = digits_before(end, number);
    memcpy(strbuf_room(out, MAX_DIGITS), start, MAX_DIGITS); /* a fixed size needs no call */
    out->length += end - start;
}

void text_signed(struct strbuf *out, int64_t number)
{
    if (number < 0)
        strbuf_putc(out, '-');
    text_unsigned(out, number < 0 ? -(uint64_t)number : (uint64_t)number);
}

void text_hex(struct strbuf *out, uint64_t number)
{
    int count = (64 - __builtin_clzll(number | 1) + 3) / 4;
    char *text = strbuf_room(out, 2 + count);
    text[0] = '0';
    text[1] = 'x';
    for (int i = count + 1; i >= 2; i--, number >>= 4)
        text[i] = "0123456789abcdef"[number & 15];
    out->length += 2 + count;
}

void text_hex_bytes(struct strbuf *out, const char *bytes, size_t length)
{
    for (size_t i = 0; i < length; i++)
        strbuf_printf(out, "%02x", (unsigned char)bytes[i]);
}

void text_seconds(struct strbuf *out, int64_t ns)
{
    uint64_t size = ns < 0 ? -(uint64_t)ns : (uint64_t)ns;
    if (ns < 0)
        strbuf_putc(out, '-');
    text_unsigned(out, size / NS_PER_SECOND);
    size_t point = out->length;
    text_unsigned(out, NS_PER_SECOND + size % NS_PER_SECOND);
    out->data[point] = '.';
}

/* The length of the character that starts here, if it is well-formed and no control; else 0. */
static size_t character_length(const unsigned char *c, size_t left)
{
    static const uint32_t LEAST[] = {0, 0, 0xa0, 0x800, 0x10000};
    size_t length = *c >= 0xf8 ? 0 : *c >= 0xf0 ? 4 : *c >= 0xe0 ? 3 : *c >= 0xc0 ? 2 : 0;
    if (!length || length > left)
        return 0;
    uint32_t code = *c & (0xff >> (length + 1));
    for (size_t i = 1; i < length; i++) {
        if ((c[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (c[i] & 0x3f);
    }
    return code >= LEAST[length] && code <= 0x10ffff && (code < 0xd800 || code > 0xdfff) ? length
                                                                                         : 0;
}

/* Those in `named` get their usual escapes, and the others `numbered`, and two digits. */
static void add_escaping(struct strbuf *out, const char *bytes, size_t length, const char *named,
                         const char *numbered)
{
    const unsigned char *text = (const unsigned char *)bytes;
    size_t start = 0;
    for (size_t i = 0; i < length;) {
        unsigned char c = text[i];
        size_t plain = c >= 0x80 ? character_length(text + i, length - i)
                                 : c >= ' ' && c != '"' && c != '\\' && c != 0x7f;
        i += plain;
        if (plain)
            continue;
        strbuf_add(out, bytes + start, i - start);
        if (c && strchr(named, c))
            strbuf_add(out, (char[]){'\\', (char)(c == '\n' ? 'n' : c == '\t' ? 't' : c)}, 2);
        else
            strbuf_printf(out, "%s%02x", numbered, c);
        start = ++i;
    }
    strbuf_add(out, bytes + start, length - start);
}

void text_escaped(struct strbuf *out, const char *bytes, size_t length)
{
    add_escaping(out, bytes, length, "\"\\\n\t", "\\x");
}

void text_json(struct strbuf *out, const char *bytes, size_t length)
{
    strbuf_putc(out, '"');
    add_escaping(out, bytes, length, "\"\\\n\t", "\\u00");
    strbuf_putc(out, '"');
}

void text_label(struct strbuf *out, const char *bytes, size_t length)
{
    strbuf_putc(out, '"');
    add_escaping(out, bytes, length, "\"\\\n", "\\\\x");
    strbuf_putc(out, '"');
}
