#include "base/error.h"

#include <errno.h>
#include <stdio.h>

#include "base/escape.h"

int error_vat(struct error *error, struct span span, const char *tag, const char *format,
              va_list args)
{
    if (!error->set) {
        *error = (struct error){.set = true, .span = span, .tag = tag};
        vsnprintf(error->message, sizeof(error->message), format, args);
    }
    return -1;
}

int error_at(struct error *error, struct span span, const char *tag, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    error_vat(error, span, tag, format, args);
    va_end(args);
    return -1;
}

int error_set(struct error *error, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    error_vat(error, (struct span){0}, NULL, format, args);
    va_end(args);
    return -1;
}

int error_errno(struct error *error, const char *format, ...)
{
    const char *reason = strerror(errno);
    char what[sizeof(error->message)];
    va_list args;
    va_start(args, format);
    vsnprintf(what, sizeof(what), format, args);
    va_end(args);
    return error_set(error, "%s: %s", what, reason);
}

int error_hint(struct error *error, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    if (!error->hint[0])
        vsnprintf(error->hint, sizeof(error->hint), format, args);
    va_end(args);
    return -1;
}

void error_render(struct strbuf *out, const struct error *error, const char *severity,
                  bool with_tag)
{
    if (error->span.source)
        span_add_location(out, error->span);
    else
        strbuf_puts(out, "sonde");
    strbuf_printf(out, ": %s: ", severity);
    if (with_tag && error->tag)
        strbuf_printf(out, "[%s] ", error->tag);
    escape_controls(out, error->message, strlen(error->message));
    if (error->span.source) {
        strbuf_putc(out, '\n');
        span_add_excerpt(out, error->span);
    }
    if (error->hint[0]) {
        strbuf_puts(out, error->span.source ? "hint: " : "; ");
        escape_controls(out, error->hint, strlen(error->hint));
    }
    if (error->hint[0] || !error->span.source)
        strbuf_putc(out, '\n');
}

void print_notice(const char *format, ...)
{
    struct error notice = {0};
    struct strbuf line = {0};
    va_list args;
    va_start(args, format);
    error_vat(&notice, (struct span){0}, NULL, format, args);
    va_end(args);
    escape_controls(&line, notice.message, strlen(notice.message));
    fprintf(stderr, "sonde: %s\n", strbuf_text(&line));
    strbuf_free(&line);
}
