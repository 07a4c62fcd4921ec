#include "lang/d/output/format.h"

#include <ctype.h>
#include <stdio.h>
#include <time.h>

#include "base/clock.h"
#include "lang/d/output/stack.h"

/* In the order of enum d_format_flag. */
static const char FLAGS[] = "#0-+ '@";

enum {
    MAX_WIDTH = 100000000,
    POINTER_DIGITS = 16,
};

static const char *parse_size(const char *at, int *size, unsigned *flags, unsigned given)
{
    if (*at == '*') {
        *flags |= given;
        return at + 1;
    }
    char *end = (char *)at;
    long number = isdigit((unsigned char)*at) ? strtol(at, &end, 10) : 0;
    if (end != at)
        *size = number < MAX_WIDTH ? (int)number : MAX_WIDTH;
    return end;
}

/* DTrace takes a flag on either side of the width: %-8@d is %@-8d. */
static const char *parse_flags(const char *at, struct d_conversion *conversion)
{
    for (const char *flag; *at && (flag = strchr(FLAGS, *at)); at++)
        conversion->flags |= 1U << (flag - FLAGS);
    return at;
}

/* `at` is just past the %. Returns past the letter, or NULL. */
static const char *parse_conversion(const char *at, struct d_conversion *conversion,
                                    struct error *error)
{
    const char *start = at;
    at = parse_flags(at, conversion);
    if (*at == '?') {
        conversion->width = POINTER_DIGITS;
        at++;
    }
    at = parse_flags(parse_size(at, &conversion->width, &conversion->flags, D_GIVEN_WIDTH),
                     conversion);
    if (*at == '.')
        at = parse_size(at + 1, &conversion->precision, &conversion->flags, D_GIVEN_PRECISION);
    at = parse_flags(at, conversion);
    size_t halves = strspn(at, "h");
    conversion->size = halves == 1 ? 2 : halves == 2;
    at += strspn(at, "hlLwjzt");
    conversion->letter = *at;
    if (*at && strchr("aAcCdeEfgGikopsSTuxXY", *at))
        return at + 1;
    error_set(error, "%%%.*s is not a conversion", (int)(at - start + (*at != 0)), start);
    return NULL;
}

struct d_format *d_format_parse(struct arena *arena, const char *text, struct error *error)
{
    struct d_format *format = arena_new(arena, struct d_format);
    while (text && *text) {
        struct d_conversion conversion = {.text = text, .text_length = strcspn(text, "%")};
        text += conversion.text_length;
        if (*text && text[1] == '%') {
            conversion.text_length++;
            text += 2;
        } else if (*text) {
            text = parse_conversion(text + 1, &conversion, error);
        }
        vec_push(arena, &format->conversions, conversion);
    }
    return text ? format : NULL;
}

const char *d_conversion_wants(const struct d_conversion *conversion, const struct d_type *type)
{
    char letter = conversion->letter;
    if (strchr("sS", letter))
        return d_is_text(type) ? NULL : "a string";
    if (strchr("eEfgG", letter))
        return type->kind == D_FLOAT ? NULL : "a floating-point number";
    if (letter == 'k')
        return type->kind == D_STACK ? NULL : "a stack";
    if (strchr("aA", letter))
        return type->kind == D_SYMBOL || d_is_scalar(type) ? NULL : "an address";
    return d_is_scalar(type) ? NULL : "an integer or a pointer";
}

static void put_padded(struct d_console *console, const struct d_conversion *conversion,
                       const char *text, size_t length)
{
    struct strbuf *out = &console->host->out;
    if (conversion->precision > 0 && length > (size_t)conversion->precision)
        length = conversion->precision;
    size_t padding = (size_t)conversion->width > length ? conversion->width - length : 0;
    if (padding && !(conversion->flags & D_LEFT))
        strbuf_repeat(out, ' ', padding);
    if (conversion->is_traced)
        d_put_text(console, text, length);
    else
        strbuf_add(out, text, length);
    if (padding && (conversion->flags & D_LEFT))
        strbuf_repeat(out, ' ', padding);
}

/* The format for the C library, which takes the width and the precision as arguments. */
static const char *c_format(char spelling[static 16], const struct d_conversion *conversion,
                            char size, char letter)
{
    char *end = spelling;
    *end++ = '%';
    for (unsigned i = 0; 1U << i < D_OF_AGGREGATION; i++)
        if (conversion->flags & 1U << i)
            *end++ = FLAGS[i];
    memcpy(end, (char[]){'*', '.', '*', size, letter, '\0'}, 6);
    return spelling;
}

/* The value's own type decides how wide it is, and for %d whether it has a sign. */
static void put_integer(struct strbuf *out, const struct d_conversion *conversion, int64_t value)
{
    char letter = conversion->letter;
    bool is_signed = (letter == 'd' || letter == 'i') && conversion->type->is_signed;
    bool is_decimal = letter == 'd' || letter == 'i' || letter == 'u';
    value =
        ir_extended(value, conversion->size ? conversion->size : conversion->type->size, is_signed);
    if (is_decimal && !conversion->precision &&
        !(conversion->flags & (D_ZERO_PADDED | D_PLUS | D_SPACE))) {
        size_t end = out->length + conversion->width;
        d_put_number(out, value, is_signed, conversion->flags & D_LEFT ? 0 : conversion->width);
        if (out->length < end)
            strbuf_repeat(out, ' ', end - out->length);
        return;
    }
    char spelling[16];
    letter = (char)(is_signed ? 'd' : is_decimal ? 'u' : letter == 'p' ? 'x' : letter);
    strbuf_printf(out, c_format(spelling, conversion, 'l', letter), conversion->width,
                  conversion->precision > 0 ? conversion->precision : -1, value);
}

static void put_float(struct strbuf *out, const struct d_conversion *conversion, struct datum value)
{
    union {
        float single;
        double twice;
        long double extended;
    } number = {0};
    char spelling[16];
    memcpy(&number, value.bytes, value.length < sizeof(number) ? value.length : sizeof(number));
    strbuf_printf(out, c_format(spelling, conversion, 'L', conversion->letter), conversion->width,
                  conversion->precision > 0 ? conversion->precision : -1,
                  value.length == 4   ? number.single
                  : value.length == 8 ? number.twice
                                      : number.extended);
}

static void add_escaped(struct strbuf *out, const char *text, size_t length)
{
    static const char special[] = "\a\b\f\n\r\t\v\\\"";
    for (size_t i = 0; i < length; i++) {
        const char *found = memchr(special, text[i], sizeof(special));
        if (found)
            strbuf_printf(out, "\\%c", "abfnrtv\\\"0"[found - special]);
        else
            strbuf_printf(out, isprint((unsigned char)text[i]) ? "%c" : "\\%03o",
                          (unsigned char)text[i]);
    }
}

static void add_date(struct strbuf *out, const char *format, int64_t ns)
{
    enum {
        ROOM = 64
    };
    struct tm date;
    localtime_r(&(time_t){ns / NS_PER_SECOND}, &date);
    out->length += strftime(strbuf_room(out, ROOM), ROOM, format, &date);
}

/* For the conversions whose text has to be made before it can be padded. */
static void add_text(struct d_console *console, const struct d_conversion *conversion,
                     struct datum value, struct strbuf *text)
{
    char letter = conversion->letter;
    if (letter == 'k')
        d_add_stack(console, value, conversion->flags & D_LEFT ? conversion->width : 0, text);
    else if (conversion->type->show)
        conversion->type->show(console, conversion->type, value, text);
    else if (letter == 'c')
        strbuf_putc(text, (char)value.number);
    else if (letter == 'C')
        add_escaped(text, &(char){(char)value.number}, 1);
    else if (letter == 'S')
        add_escaped(text, value.bytes, strnlen(value.bytes, value.length));
    else if (letter == 'Y' || letter == 'T')
        add_date(text, letter == 'Y' ? "%Y %b %e %T" : "%a, %d %b %Y %T %Z", value.number);
    else
        d_add_place(console, value.number, text);
}

static int bounded(int64_t size)
{
    return size > MAX_WIDTH || size < -MAX_WIDTH ? MAX_WIDTH : (int)labs(size);
}

const struct datum *d_put_conversion(struct d_console *console,
                                     const struct d_conversion *conversion,
                                     const struct datum *args)
{
    struct d_conversion sized;
    if (conversion->flags & (D_GIVEN_WIDTH | D_GIVEN_PRECISION)) {
        sized = *conversion;
        if (sized.flags & D_GIVEN_WIDTH) {
            sized.flags |= args->number < 0 ? D_LEFT : 0;
            sized.width = bounded(args++->number);
        }
        if (sized.flags & D_GIVEN_PRECISION) {
            sized.precision = args->number < 0 ? 0 : bounded(args->number);
            args++;
        }
        conversion = &sized;
    }
    if (conversion->letter == 's') {
        put_padded(console, conversion, args->bytes, strnlen(args->bytes, args->length));
    } else if (strchr("duxiXop", conversion->letter)) {
        put_integer(&console->host->out, conversion, args->number);
    } else if (conversion->type->kind == D_FLOAT) {
        put_float(&console->host->out, conversion, *args);
    } else {
        console->spare.length = 0;
        add_text(console, conversion, *args, &console->spare);
        put_padded(console, conversion, console->spare.data, console->spare.length);
    }
    return args + 1;
}

int d_step_printf(struct d_console *console, const void *detail, const struct datum *args)
{
    const struct d_format *format = detail;
    vec_each(conversion, &format->conversions) {
        strbuf_add(&console->host->out, conversion->text, conversion->text_length);
        if (!conversion->letter)
            continue;
        args = d_put_conversion(console, conversion, args);
        d_note_value(console, conversion->type, args[-1]);
    }
    return 0;
}
