#include "lang/d/parse/lexer.h"

#include <ctype.h>
#include <errno.h>
#include <strings.h>

#include "lang/source.h"

/* Longer ones first. */
static const char *const MARKS[] = {
    "<<=", ">>=", "...", "->", "++", "--", "<<", ">>", "<=", ">=", "==", "!=",
    "&&",  "||",  "^^",  "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "(",
    ")",   "[",   "]",   "{",  "}",  ",",  ";",  ":",  "?",  ".",  "+",  "-",
    "*",   "/",   "%",   "&",  "|",  "^",  "~",  "!",  "<",  ">",  "=",
};

static const char DIGITS[] = "0123456789";

static const char *here(const struct d_lexer *lexer)
{
    return lexer->rest.source->text + lexer->rest.start;
}

static struct span take(struct d_lexer *lexer, size_t length)
{
    struct span taken = {lexer->rest.source, lexer->rest.start, lexer->rest.start + length};
    lexer->rest.start = taken.end;
    return taken;
}

static struct d_token bad(const char *tag, const char *why)
{
    return (struct d_token){.kind = T_BAD, .tag = tag, .text = why};
}

static size_t word_length(const char *text)
{
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || text[length] == '_')
        length++;
    return length;
}

static bool is_first_on_line(const struct d_lexer *lexer)
{
    const char *at = here(lexer);
    while (at > lexer->rest.source->text && (at[-1] == ' ' || at[-1] == '\t'))
        at--;
    return at == lexer->rest.source->text || at[-1] == '\n';
}

/* Skips one run of white space, comment or directive. Returns false if there is none. */
static bool skip_one(struct d_lexer *lexer)
{
    const char *at = here(lexer);
    size_t blanks = at[0] == '\\' && at[1] == '\n' ? 2 : strspn(at, " \t\n\f\v");
    if (blanks) {
        take(lexer, blanks);
    } else if (at[0] == '/' && at[1] == '/') {
        take(lexer, strcspn(at, "\n"));
    } else if (at[0] == '/' && at[1] == '*') {
        const char *end = strstr(at + 2, "*/");
        struct span comment = take(lexer, end ? (size_t)(end + 2 - at) : strlen(at));
        if (!end)
            d_fail(lexer->c, comment, "D_SYNTAX", "this comment has no end");
    } else if (*at == '#' && is_first_on_line(lexer)) {
        struct span line = take(lexer, strcspn(at, "\n"));
        if (!lexer->is_looking_ahead)
            d_obey_directive(lexer->c, line);
    } else {
        return false;
    }
    return true;
}

/* Returns false at the end of the input. */
static bool skip_to_token(struct d_lexer *lexer)
{
    for (;;) {
        while (lexer->rest.start < lexer->rest.end)
            if (!skip_one(lexer))
                return true;
        if (!lexer->more_count)
            return false;
        lexer->rest = (struct span){*lexer->more, 0, (*lexer->more)->length};
        lexer->more++;
        lexer->more_count--;
    }
}

/* The first of C's types that the suffix allows and that holds the value. */
static const struct d_type *constant_type(uint64_t value, bool is_decimal, const char *suffix)
{
    bool is_unsigned = strpbrk(suffix, "uU");
    bool is_long = strpbrk(suffix, "lL");
    if (!is_long && !is_unsigned && value <= INT32_MAX)
        return &d_int;
    if (!is_long && (is_unsigned || !is_decimal) && value <= UINT32_MAX)
        return &d_uint;
    return !is_unsigned && value <= INT64_MAX ? &d_long : &d_ulong;
}

static bool is_integer_suffix(const char *suffix)
{
    static const char *const suffixes[] = {"", "u", "l", "ul", "lu", "ll", "ull", "llu"};
    for (size_t i = 0; i < COUNT_OF(suffixes); i++)
        if (strcasecmp(suffix, suffixes[i]) == 0)
            return true;
    return false;
}

/* A macro argument may bring a sign along. */
static struct d_token integer_token(const char *text)
{
    bool is_negative = *text == '-';
    text += is_negative || *text == '+';
    char *suffix;
    errno = 0;
    uint64_t value = strtoull(text, &suffix, 0);
    if (isdigit((unsigned char)*suffix))
        return bad("D_INT_DIGIT", "a constant that starts with 0 is octal, and has no 8 or 9");
    if (!is_integer_suffix(suffix))
        return bad("D_SYNTAX", "this is neither a number nor a name");
    if (errno)
        return bad("D_INT_OFLOW", "this constant does not fit in 64 bits");
    return (struct d_token){.kind = T_INTEGER,
                            .text = text,
                            .number = (int64_t)(is_negative ? -value : value),
                            .type = constant_type(value, *text != '0', suffix)};
}

static struct d_token lex_number(struct d_lexer *lexer)
{
    const char *at = here(lexer);
    size_t length = word_length(at);
    take(lexer, length);
    if (at[length] == '.' && isdigit((unsigned char)at[length + 1]))
        return bad("D_SYNTAX", "D has no floating-point constants");
    return integer_token(arena_strndup(lexer->c->arena, at, length));
}

/* `at` is just past a backslash. An escape that means nothing keeps its backslash. */
static const char *unescape(const char *at, char quote, struct strbuf *out)
{
    static const char letters[] = "abfnrtv\\\"";
    static const char meanings[] = "\a\b\f\n\r\t\v\\\"";
    const char *letter = *at ? strchr(letters, *at) : NULL;
    bool is_hex = *at == 'x';
    size_t digits = is_hex ? strspn(at + 1, "0123456789abcdefABCDEF") : strspn(at, "01234567");
    if (digits) {
        char number[4] = {0};
        size_t used = digits > 3 && !is_hex ? 3 : digits;
        memcpy(number, at + is_hex + (used > 3 ? used - 3 : 0), used > 3 ? 3 : used);
        strbuf_putc(out, (char)strtoul(number, NULL, is_hex ? 16 : 8));
        return at + is_hex + used;
    }
    if (letter || *at == quote) {
        strbuf_putc(out, (char)(letter ? meanings[letter - letters] : quote));
        return at + 1;
    }
    if (*at == '\n')
        return at + 1;
    strbuf_putc(out, '\\');
    return at;
}

static struct d_token character_token(const struct strbuf *bytes)
{
    if (!bytes->length)
        return bad("D_CHR_NULL", "this character constant is empty");
    if (bytes->length > 8)
        return bad("D_CHR_OFLOW", "a character constant has at most 8 characters");
    uint64_t value = 0;
    for (size_t i = 0; i < bytes->length; i++)
        value = value << 8 | (unsigned char)bytes->data[i];
    return (struct d_token){.kind = T_INTEGER,
                            .text = "",
                            .number = (int64_t)value,
                            .type = constant_type(value, true, "")};
}

static struct d_token lex_quoted(struct d_lexer *lexer)
{
    const char quote = *here(lexer);
    const char *at = here(lexer) + 1;
    struct strbuf bytes = {0};
    while (*at && *at != '\n' && *at != quote) {
        if (*at == '\\')
            at = unescape(at + 1, quote, &bytes);
        else
            strbuf_putc(&bytes, *at++);
    }
    take(lexer, at + (*at == quote) - here(lexer));
    struct d_token token = {.kind = T_STRING};
    if (*at != quote)
        token = bad(quote == '"' ? "D_STR_NL" : "D_CHR_NL", "this quote is not closed on its line");
    else if (quote == '"')
        token.text = arena_strdup(lexer->c->arena, strbuf_text(&bytes));
    else
        token = character_token(&bytes);
    strbuf_free(&bytes);
    return token;
}

/* Reads $name or $$name. In a probe description, letters may follow an argument's number. */
static const char *read_macro(struct d_lexer *lexer, struct d_token *why)
{
    const char *at = here(lexer);
    size_t dollars = at[1] == '$' ? 2 : 1;
    size_t length = strspn(at + dollars, DIGITS);
    if (!length)
        length = word_length(at + dollars);
    take(lexer, dollars + length);
    *why = bad("D_SYNTAX", "a number or a name must follow $");
    const char *name = arena_strndup(lexer->c->arena, at + dollars, length);
    return length ? d_macro_value(lexer->c, name, dollars == 2, why) : NULL;
}

static struct d_token lex_macro(struct d_lexer *lexer)
{
    bool as_string = here(lexer)[1] == '$';
    struct d_token token;
    const char *value = read_macro(lexer, &token);
    if (!value)
        return token;
    if (!as_string && isdigit((unsigned char)value[*value == '-' || *value == '+'])) {
        token = integer_token(value);
        if (token.kind == T_BAD && strcmp(token.tag, "D_INT_OFLOW") == 0)
            return bad("D_MACRO_OFLOW", "this argument does not fit in 64 bits");
        return token.kind == T_BAD ? (struct d_token){.kind = T_STRING, .text = value} : token;
    }
    bool is_word = !as_string && *value && !value[word_length(value)];
    return (struct d_token){.kind = is_word ? T_WORD : T_STRING, .text = value};
}

static struct d_token lex_word(struct d_lexer *lexer)
{
    const char *at = here(lexer);
    struct d_token token = {.kind = *at == '@' ? T_AGGREGATION : T_WORD};
    size_t length = *at == '@' ? 1 + word_length(at + 1) : word_length(at);
    while (*at != '@' && at[length] == '`') {
        token.kind = T_SYMBOL;
        token.module = arena_strndup(lexer->c->arena, at, length);
        take(lexer, length + 1);
        at = here(lexer);
        length = word_length(at);
    }
    take(lexer, length);
    token.text = arena_strndup(lexer->c->arena, at, length);
    return token;
}

static struct d_token lex_token(struct d_lexer *lexer)
{
    const char *at = here(lexer);
    if (isdigit((unsigned char)*at))
        return lex_number(lexer);
    if (word_length(at) || *at == '@' || *at == '`')
        return lex_word(lexer);
    if (*at == '"' || *at == '\'')
        return lex_quoted(lexer);
    if (*at == '$')
        return lex_macro(lexer);
    for (size_t i = 0; i < COUNT_OF(MARKS); i++) {
        if (*at == *MARKS[i] && strncmp(at, MARKS[i], strlen(MARKS[i])) == 0) {
            take(lexer, strlen(MARKS[i]));
            return (struct d_token){.kind = T_MARK, .text = MARKS[i]};
        }
    }
    take(lexer, 1);
    return bad("D_SYNTAX", source_explain_stray(at));
}

struct d_token d_lex(struct d_lexer *lexer)
{
    struct span after_last = take(lexer, 0);
    if (!skip_to_token(lexer))
        return (struct d_token){.kind = T_END, .span = after_last, .text = ""};
    struct span start = take(lexer, 0);
    struct d_token token = lex_token(lexer);
    token.span = span_join(start, take(lexer, 0));
    return token;
}

struct d_token d_lex_description(struct d_lexer *lexer, const struct d_token *token)
{
    struct d_token description = {.kind = T_WORD};
    struct strbuf text = {0};
    lexer->rest.start = token->span.start;
    while (description.kind == T_WORD && !strchr(" \t\n\f\v,{}()/;\"'", *here(lexer))) {
        struct d_token why;
        const char *value = NULL;
        if (*here(lexer) != '$')
            strbuf_putc(&text, lexer->rest.source->text[take(lexer, 1).start]);
        else if ((value = read_macro(lexer, &why)))
            strbuf_puts(&text, value);
        else
            description = why;
    }
    if (description.kind == T_WORD)
        description.text = arena_strdup(lexer->c->arena, strbuf_text(&text));
    description.span = (struct span){token->span.source, token->span.start, lexer->rest.start};
    strbuf_free(&text);
    return description;
}
