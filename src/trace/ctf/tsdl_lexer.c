#include "trace/ctf/tsdl_lexer.h"

#include <ctype.h>
#include <stdlib.h>

void tsdl_fail(struct tsdl_lexer *lexer, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    error_vat(lexer->error, lexer->token.span, NULL, format, args);
    va_end(args);
    lexer->token.kind = TSDL_END;
}

static const char *skip_space(const char *c)
{
    for (;;) {
        const char *end = c[0] == '/' && c[1] == '*' ? strstr(c + 2, "*/") : NULL;
        if (end)
            c = end + 2;
        else if (c[0] == '/' && c[1] == '/')
            c += strcspn(c, "\n");
        else if (isspace((unsigned char)*c))
            c++;
        else
            return c;
    }
}

static const char *scan_string(struct tsdl_lexer *lexer, const char *c)
{
    static const char ESCAPES[] = "a\ab\bf\fn\nr\rt\tv\v";
    struct strbuf text = {0};
    for (char quote = *c++; *c && *c != quote; c++) {
        const char *escape =
            *c == '\\' && c[1] && isalpha((unsigned char)*++c) ? strchr(ESCAPES, *c) : NULL;
        strbuf_putc(&text, *(escape ? escape + 1 : c));
    }
    lexer->token.text = arena_strndup(lexer->arena, text.data, text.length);
    strbuf_free(&text);
    if (!*c)
        tsdl_fail(lexer, "this string has no end");
    return *c ? c + 1 : c;
}

static const char *scan(struct tsdl_lexer *lexer, const char *start)
{
    struct tsdl_token *token = &lexer->token;
    char *end = (char *)start;
    if (*start == '"' || *start == '\'') {
        token->kind = TSDL_STRING;
        return scan_string(lexer, start);
    }
    if (isdigit((unsigned char)*start)) {
        token->kind = TSDL_NUMBER;
        token->number = strtoull(start, &end, 0);
        end += strspn(end, "uUlL");
    } else if (isalpha((unsigned char)*start) || *start == '_') {
        token->kind = TSDL_WORD;
        while (isalnum((unsigned char)*end) || *end == '_')
            end++;
    } else if (*start) {
        token->kind = TSDL_MARK;
        end += strncmp(start, "...", 3) == 0 ? 3 : strncmp(start, ":=", 2) == 0 ? 2 : 1;
    }
    token->text = arena_strndup(lexer->arena, start, end - start);
    return end;
}

struct tsdl_token tsdl_next(struct tsdl_lexer *lexer)
{
    struct tsdl_token last = lexer->token;
    const char *text = last.span.source->text;
    const char *start = skip_space(text + last.span.end);
    lexer->token =
        (struct tsdl_token){TSDL_END, "", 0, {last.span.source, start - text, start - text}};
    if (!lexer->error->set)
        lexer->token.span.end = scan(lexer, start) - text;
    return last;
}

bool tsdl_is(const struct tsdl_lexer *lexer, const char *text)
{
    const struct tsdl_token *token = &lexer->token;
    return (token->kind == TSDL_WORD || token->kind == TSDL_MARK) && strcmp(token->text, text) == 0;
}

bool tsdl_accept(struct tsdl_lexer *lexer, const char *text)
{
    bool is = tsdl_is(lexer, text);
    if (is)
        tsdl_next(lexer);
    return is;
}

void tsdl_expect(struct tsdl_lexer *lexer, const char *text)
{
    if (!tsdl_accept(lexer, text))
        tsdl_fail(lexer, "the trace's metadata should have '%s' here", text);
}
