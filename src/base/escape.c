#include "base/escape.h"

#include <stdbool.h>

void escape_controls(struct strbuf *out, const char *text, size_t length)
{
    const unsigned char *bytes = (const unsigned char *)text;
    for (size_t i = 0; i < length; i++) {
        unsigned char c = bytes[i];
        /* U+0080 to U+009F: terminals take these for the start of a control sequence too. */
        bool wide_control = c == 0xc2 && i + 1 < length && (bytes[i + 1] & 0xe0) == 0x80;
        if (wide_control)
            strbuf_printf(out, "\\xc2\\x%02x", bytes[++i]);
        else if ((c < ' ' && c != '\t' && c != '\n') || c == 0x7f)
            strbuf_printf(out, "\\x%02x", c);
        else
            strbuf_putc(out, (char)c);
    }
}
