#include "lang/stap/format.h"

#include <ctype.h>

#include "base/escape.h"

static const char FLAGS[] = "-+ #0"; /* in the order of enum format_flag */

bool stap_is_print(const char *name)
{
    static const char *const NAMES[] = {"print", "println", "printd", "printdln", "printf"};
    for (size_t i = 0; i < COUNT_OF(NAMES); i++)
        if (strcmp(name + (*name == 's'), NAMES[i]) == 0)
            return true;
    return false;
}

static int clamped(int64_t width)
{
    return (int)(width < 0 ? 0 : width > FORMAT_MAX_WIDTH ? FORMAT_MAX_WIDTH : width);
}

static int take_width(const char **at, int otherwise)
{
    if (**at == '*') {
        ++*at;
        return FORMAT_STAR;
    }
    return isdigit((unsigned char)**at) ? clamped(strtoll(*at, (char **)at, 10)) : otherwise;
}

/* Reads what follows a %. Returns where it ends, or NULL if it is no conversion. */
static const char *parse_conversion(const char *at, struct format_piece *piece)
{
    for (const char *flag; *at && (flag = strchr(FLAGS, *at)); at++)
        piece->flags |= 1U << (flag - FLAGS);
    piece->width = take_width(&at, FORMAT_UNSET);
    piece->precision = FORMAT_UNSET;
    if (*at == '.') {
        at++;
        piece->precision = take_width(&at, 0);
    }
    at += strspn(at, "l");
    if (!*at || !strchr("diuoxXpscbmM", *at))
        return NULL;
    piece->conversion = *at == 'i' ? 'd' : *at;
    return at + 1;
}

static void add_piece(struct arena *arena, struct stap_format *format, const char *text,
                      size_t length, char conversion)
{
    vec_push(arena, &format->pieces,
             (struct format_piece){text, length, conversion, 0, FORMAT_UNSET, FORMAT_UNSET});
}

/* Returns how many values it takes. A % that starts no conversion stands for itself. */
static size_t parse_format(struct arena *arena, struct stap_format *format, const char *at)
{
    size_t values = 0;
    while (*at) {
        const char *percent = strchrnul(at, '%');
        struct format_piece piece = {.text = at, .length = percent - at};
        const char *next = *percent ? parse_conversion(percent + 1, &piece) : NULL;
        if (next) {
            values += 1 + (piece.width == FORMAT_STAR) + (piece.precision == FORMAT_STAR);
            vec_push(arena, &format->pieces, piece);
        } else {
            next = percent + (*percent != '\0');
            add_piece(arena, format, at, next - at, 0);
            next += *next == '%';
        }
        at = next;
    }
    return values;
}

int stap_make_print(struct arena *arena, struct node *call, struct error *error)
{
    struct stap_format *format = arena_new(arena, struct stap_format);
    format->to_string = call->text[0] == 's';
    const char *style = call->text + format->to_string + strlen("print");
    const char *literal = "";
    if (*style == 'f' || *style == 'd') {
        const struct node *first = child_of(call, 0);
        if (!first || first->kind != NODE_STRING)
            return error_at(error, call->span, STAP_PARSE_ERROR,
                            "the first argument of %s must be a literal string", call->text);
        literal = first->text;
        call->children.items++;
        call->children.capacity = --call->children.count;
    }
    size_t count = call->children.count;
    bool ends_line = strstr(style, "ln");
    call->kind = NODE_PRINT;
    call->format = format;
    if (*style == 'f') {
        call->number = (int64_t)parse_format(arena, format, literal);
        return 0;
    }
    if (count < (*style == 'd' ? 2 : !ends_line))
        return error_at(error, call->span, STAP_PARSE_ERROR, "%s needs more values", call->text);
    for (size_t i = 0; i < count; i++)
        add_piece(arena, format, literal, i ? strlen(literal) : 0, FORMAT_ANY);
    add_piece(arena, format, "\n", ends_line, 0);
    call->number = (int64_t)count;
    return 0;
}

unsigned stap_format_base(char conversion)
{
    return strchr("du", conversion)    ? 10
           : strchr("xXp", conversion) ? 16
           : conversion == 'o'         ? 8
                                       : 0;
}

const char *stap_format_prefix(const struct format_piece *piece)
{
    bool alternate = piece->flags & FORMAT_ALTERNATE;
    switch (piece->conversion) {
    case 'd':
        return piece->flags & FORMAT_PLUS ? "+" : piece->flags & FORMAT_SPACE ? " " : "";
    case 'o':
        return alternate ? "0" : "";
    case 'x':
        return alternate ? "0x" : "";
    case 'X':
        return alternate ? "0X" : "";
    default:
        return piece->conversion == 'p' ? "0x" : "";
    }
}

static void pad(struct strbuf *out, const struct format_piece *piece, bool after, size_t length,
                char filler)
{
    if (after == !!(piece->flags & FORMAT_LEFT) && piece->width > (int)length)
        strbuf_repeat(out, filler, piece->width - length);
}

static void fill_number(struct strbuf *out, const struct format_piece *piece, int64_t number)
{
    const char *alphabet = piece->conversion == 'X' ? "0123456789ABCDEF" : "0123456789abcdef";
    bool negative = piece->conversion == 'd' && number < 0;
    const char *prefix = negative ? "-" : stap_format_prefix(piece);
    unsigned base = stap_format_base(piece->conversion);
    char buffer[24], *end = buffer + sizeof(buffer), *digits = end;
    uint64_t rest = negative ? -(uint64_t)number : (uint64_t)number;
    do {
        uint64_t higher = base == 10 ? rest / 10 : rest >> (base == 16 ? 4 : 3);
        *--digits = alphabet[rest - higher * base];
        rest = higher;
    } while (rest);

    int count = (int)(end - digits), prefix_length = (int)strlen(prefix);
    int least = piece->precision;
    if ((piece->flags & (FORMAT_ZEROS | FORMAT_LEFT)) == FORMAT_ZEROS &&
        piece->width - prefix_length > least)
        least = piece->width - prefix_length;
    int zeros = least > count ? least - count : 0;
    pad(out, piece, false, prefix_length + zeros + count, ' ');
    strbuf_add(out, prefix, prefix_length);
    strbuf_repeat(out, '0', zeros);
    strbuf_add(out, digits, count);
    pad(out, piece, true, prefix_length + zeros + count, ' ');
}

static void add_text(struct strbuf *out, const char *text, size_t length, bool escapes)
{
    if (escapes)
        escape_controls(out, text, length);
    else
        strbuf_add(out, text, length);
}

static void fill_text(struct strbuf *out, const struct format_piece *piece, const char *text,
                      size_t length, bool escapes)
{
    pad(out, piece, false, length, ' ');
    add_text(out, text, length, escapes);
    pad(out, piece, true, length, ' ');
}

static void fill_character(struct strbuf *out, const struct format_piece *piece, unsigned char c,
                           bool escapes)
{
    static const char SPECIAL[] = "\a\b\f\n\r\t\v'\\", LETTERS[] = "abfnrtv'\\";
    const char *special = c ? strchr(SPECIAL, c) : NULL;
    if (!(piece->flags & FORMAT_ALTERNATE) || (!special && c >= ' ' && c <= '~'))
        fill_text(out, piece, (const char *)&c, 1, escapes);
    else if (special)
        fill_text(out, piece, (char[]){'\\', LETTERS[special - SPECIAL]}, 2, false);
    else
        fill_text(out, piece,
                  (char[]){'\\', (char)('0' + (c >> 6)), (char)('0' + (c >> 3 & 7)),
                           (char)('0' + (c & 7))},
                  4, false);
}

static bool is_word_size(int size)
{
    return size == 1 || size == 2 || size == 4 || size == 8;
}

static void fill_binary(struct strbuf *out, const struct format_piece *piece, int64_t number,
                        bool escapes)
{
    int size = is_word_size(piece->precision) ? piece->precision
               : is_word_size(piece->width)   ? piece->width
                                              : 8;
    pad(out, piece, false, size, '\0');
    add_text(out, (const char *)&number, size,
             escapes); /* every supported machine is little-endian */
    pad(out, piece, true, size, '\0');
}

static void fill_memory(struct strbuf *out, const struct format_piece *piece,
                        const struct datum *memory, bool escapes)
{
    size_t length = piece->precision == FORMAT_UNSET ? 1 : piece->precision;
    length = length < memory->length ? length : memory->length;
    if (piece->conversion == 'm') {
        fill_text(out, piece, memory->bytes, length, escapes);
        return;
    }
    pad(out, piece, false, 2 * length, ' ');
    for (size_t i = 0; i < length; i++)
        strbuf_printf(out, "%02x", (unsigned char)memory->bytes[i]);
    pad(out, piece, true, 2 * length, ' ');
}

static void fill_value(struct strbuf *out, const struct format_piece *piece,
                       const struct datum *value, bool escapes)
{
    switch (piece->conversion) {
    case 's':
        fill_text(out, piece, value->bytes,
                  (uint32_t)piece->precision < value->length ? (uint32_t)piece->precision
                                                             : value->length,
                  escapes);
        break;
    case 'c':
        fill_character(out, piece, value->number, escapes);
        break;
    case 'b':
        fill_binary(out, piece, value->number, escapes);
        break;
    case 'm':
    case 'M':
        fill_memory(out, piece, value, escapes);
        break;
    default:
        fill_number(out, piece, value->number);
    }
}

void stap_format_fill(struct strbuf *out, const struct stap_format *format,
                      const struct datum *args, bool escapes)
{
    vec_each(written, &format->pieces) {
        strbuf_add(out, written->text, written->length);
        if (!written->conversion)
            continue;
        struct format_piece piece = *written;
        if (piece.width == FORMAT_STAR)
            piece.width = clamped(args++->number);
        if (piece.precision == FORMAT_STAR)
            piece.precision = clamped(args++->number);
        fill_value(out, &piece, args++, escapes);
    }
}
