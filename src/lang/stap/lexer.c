#include "lang/stap/lexer.h"

#include <ctype.h>
#include <errno.h>

#include "lang/source.h"

/* Longer ones come first. */
static const char *const OPERATORS[] = {
    "<<<", "<<=", ">>=", "==", "!=", "<=", ">=", "=~", "!~", "+=", "-=", "*=", "/=", "%=", "&=",
    "^=",  "|=",  ".=",  "&&", "||", "++", "--", "->", "<<", ">>", "%(", "%?", "%:", "%)",
};

struct lexer {
    struct arena *arena;
    const struct source *source;
    const words *arguments; /* NULL within an argument */
    const char *at;
    token_list *tokens;
};

static bool is_name_byte(char c)
{
    return isalnum((unsigned char)c) || c == '_' || c == '$';
}

static struct token invalid(const char *why)
{
    return (struct token){.kind = TOKEN_INVALID, .text = why};
}

static struct token string_token(const char *text, size_t length)
{
    return (struct token){.kind = TOKEN_STRING, .text = text, .number = (int64_t)length};
}

/* Stops at a comment that is not closed. */
static void skip_space(struct lexer *l)
{
    for (;;) {
        const char *end;
        if (isspace((unsigned char)*l->at))
            l->at++;
        else if (*l->at == '#' || strncmp(l->at, "//", 2) == 0)
            l->at = strchrnul(l->at, '\n');
        else if (strncmp(l->at, "/*", 2) == 0 && (end = strstr(l->at + 2, "*/")))
            l->at = end + 2;
        else
            return;
    }
}

static const char *take_word(struct lexer *l)
{
    const char *start = l->at++;
    while (is_name_byte(*l->at))
        l->at++;
    return arena_strndup(l->arena, start, l->at - start);
}

static struct token lex_number(struct lexer *l)
{
    const char *text = take_word(l);
    char *end;
    errno = 0;
    uint64_t value = strtoull(text, &end, 0);
    if (errno || *end)
        return invalid("this number is invalid or does not fit in 64 bits");
    return (struct token){.kind = TOKEN_NUMBER, .text = text, .number = (int64_t)value};
}

static char take_code(struct lexer *l, int base, size_t most)
{
    char digits[4] = "";
    size_t count = strspn(l->at, base == 8 ? "01234567" : "0123456789abcdefABCDEF");
    count = count < most ? count : most;
    memcpy(digits, l->at, count);
    l->at += count;
    return (char)strtol(digits, NULL, base);
}

/* An unknown escape stands for the character after the backslash. */
static char take_escape(struct lexer *l)
{
    static const char LETTERS[] = "abfnrtve", MEANINGS[] = "\a\b\f\n\r\t\v\033";
    if (*l->at >= '0' && *l->at <= '7')
        return take_code(l, 8, 3);
    char c = *l->at++;
    if (c == 'x' && isxdigit((unsigned char)*l->at))
        return take_code(l, 16, 2);
    const char *letter = strchr(LETTERS, c);
    if (letter)
        return MEANINGS[letter - LETTERS];
    return c;
}

static struct token lex_string(struct lexer *l)
{
    const char *end = ++l->at;
    while (*end && *end != '"' && *end != '\n')
        end += end[0] == '\\' && end[1] ? 2 : 1;
    if (*end != '"') {
        l->at = end;
        return invalid("this string has no closing quote");
    }
    char *text = arena_alloc(l->arena, end - l->at + 1);
    size_t length = 0;
    while (l->at < end) {
        char c = *l->at++;
        if (c == '\\')
            c = take_escape(l);
        text[length++] = c;
    }
    l->at++;
    return string_token(text, length);
}

static struct token skip_past(struct lexer *l, const char *closer, const char *why)
{
    const char *end = strstr(l->at + 2, closer);
    l->at = end ? end + strlen(closer) : strchr(l->at, '\0');
    return invalid(why);
}

static struct token lex_operator(struct lexer *l)
{
    if (strncmp(l->at, "/*", 2) == 0)
        return skip_past(l, "*/", "this comment is not closed");
    if (strncmp(l->at, "%{", 2) == 0)
        return skip_past(l, "%}", "embedded C cannot run: sonde builds no kernel module");
    for (size_t i = 0; i < COUNT_OF(OPERATORS); i++) {
        const char *text = OPERATORS[i];
        if (*text == *l->at && strncmp(l->at, text, strlen(text)) == 0) {
            l->at += strlen(text);
            return (struct token){.kind = TOKEN_OPERATOR, .text = text};
        }
    }
    if (!strchr("+-*/%<>=!~&|^?:;,.()[]{}", *l->at++))
        return invalid(source_explain_stray(l->at - 1));
    return (struct token){.kind = TOKEN_OPERATOR, .text = arena_strndup(l->arena, l->at - 1, 1)};
}

static struct token lex_token(struct lexer *l)
{
    if (!*l->at)
        return (struct token){.kind = TOKEN_END, .text = ""};
    if (isdigit((unsigned char)*l->at))
        return lex_number(l);
    if (is_name_byte(*l->at) || *l->at == '@')
        return (struct token){.kind = TOKEN_NAME, .text = take_word(l)};
    return *l->at == '"' ? lex_string(l) : lex_operator(l);
}

static void add(struct lexer *l, struct token token, const char *start, bool glued)
{
    token.span = (struct span){l->source, start - l->source->text, l->at - l->source->text};
    token.glued = glued;
    vec_push(l->arena, l->tokens, token);
}

/* Takes $N, @N, $# or @#. Returns NULL if there is no such argument. */
static const char *take_argument(struct lexer *l)
{
    if (l->at[1] == '#') {
        l->at += 2;
        return arena_printf(l->arena, "%zu", l->arguments->count);
    }
    char *end;
    size_t index = strtoul(take_word(l) + 1, &end, 10) - 1;
    return !*end && index < l->arguments->count ? l->arguments->items[index] : NULL;
}

static void lex_argument(struct lexer *l, bool glued)
{
    const char *start = l->at;
    const char *text = take_argument(l);
    if (!text) {
        add(l, invalid("the command line has no such argument"), start, glued);
    } else if (*start == '@') {
        add(l, string_token(text, strlen(text)), start, glued);
    } else {
        struct source pasted = {"", text, .length = strlen(text)};
        token_list tokens = stap_lex(l->arena, &pasted, NULL);
        for (size_t i = 0; i + 1 < tokens.count; i++)
            add(l, tokens.items[i], start, i ? tokens.items[i].glued : glued);
    }
}

token_list stap_lex(struct arena *arena, const struct source *source, const words *arguments)
{
    token_list tokens = {0};
    struct lexer l = {arena, source, arguments, source->text, &tokens};
    while (!tokens.count || vec_last(&tokens).kind != TOKEN_END) {
        const char *before = l.at;
        skip_space(&l);
        const char *start = l.at;
        if (arguments && (*start == '$' || *start == '@') &&
            (start[1] == '#' || isdigit((unsigned char)start[1])))
            lex_argument(&l, start == before);
        else
            add(&l, lex_token(&l), start, start == before);
    }
    return tokens;
}

int stap_expected(const struct token *found, const char *what, struct error *error)
{
    if (found->kind == TOKEN_INVALID)
        return error_at(error, found->span, STAP_PARSE_ERROR, "%s", found->text);
    if (found->kind == TOKEN_END || found->kind == TOKEN_STRING)
        return error_at(error, found->span, STAP_PARSE_ERROR, "expected %s, found %s", what,
                        found->kind == TOKEN_END ? "the end of the script" : "a string");
    return error_at(error, found->span, STAP_PARSE_ERROR, "expected %s, found '%s'", what,
                    found->text);
}
