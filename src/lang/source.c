#include "lang/source.h"

#include <errno.h>
#include <unistd.h>

#include "base/file.h"
#include "lang/toolbox.h"

static const struct {
    const char *saved, *meant;
} RESPELLINGS[] = {
    {"\r\n", "\n"},        {"\r", "\n"}, {"\xc2\xa0", " "}, /* no-break space */
    {"\xe2\x80\xaf", " "},                                  /* narrow no-break space */
    {"\xef\xbb\xbf", ""},                                   /* byte-order mark */
    {"\xe2\x80\x8b", ""},                                   /* zero-width space */
};

/* Adds what the start of `text` means, and returns how many bytes said it. */
static size_t respell(char **out, const char *text, size_t length)
{
    for (size_t i = 0; (*text == '\r' || (*text & 0x80)) && i < COUNT_OF(RESPELLINGS); i++) {
        size_t saved = strlen(RESPELLINGS[i].saved);
        if (saved <= length && memcmp(text, RESPELLINGS[i].saved, saved) == 0) {
            *out = stpcpy(*out, RESPELLINGS[i].meant);
            return saved;
        }
    }
    *(*out)++ = *text;
    return 1;
}

const struct source *source_from_text(struct arena *arena, const char *name, const char *text,
                                      size_t length, struct error *error)
{
    if (length && memchr(text, '\0', length)) {
        error_set(error, "%s is not UTF-8 text: it has NUL bytes", name);
        error_hint(error, "if it is UTF-16, save it as UTF-8");
        return NULL;
    }
    char *clean = arena_alloc(arena, length + 1);
    char *end = clean;
    for (size_t i = 0; i < length;)
        i += respell(&end, text + i, length - i);

    struct source *source = arena_new(arena, struct source);
    *source = (struct source){arena_strdup(arena, name), clean, .length = (uint32_t)(end - clean)};
    return source;
}

const struct source *source_from_file(struct arena *arena, const char *path, struct error *error)
{
    if (strncmp(path, TOOLBOX_PREFIX, strlen(TOOLBOX_PREFIX)) == 0)
        return toolbox_source(path + strlen(TOOLBOX_PREFIX), error);
    bool is_stdin = strcmp(path, "-") == 0;
    const char *name = is_stdin ? "<input>" : path;
    const struct source *source = NULL;
    struct strbuf bytes = {0};
    int status = is_stdin ? file_read_fd(STDIN_FILENO, SOURCE_MAX_BYTES, &bytes)
                          : file_read(path, SOURCE_MAX_BYTES, &bytes);
    if (status == 0)
        source = source_from_text(arena, name, bytes.data, bytes.length, error);
    else if (errno == EFBIG)
        error_set(error, "%s is larger than a script may be (%d MiB)", name,
                  SOURCE_MAX_BYTES >> 20);
    else
        error_errno(error, "cannot read %s", name);
    strbuf_free(&bytes);
    return source;
}

/* Web pages and word processors put these in place of what was typed. */
const char *source_explain_stray(const char *at)
{
    if (strncmp(at, "\xe2\x80", 2) == 0 && at[2] && strchr("\x98\x99\x9c\x9d", at[2]))
        return "this is a typographic quote; type a straight one";
    if (strncmp(at, "\xe2\x80", 2) == 0 && at[2] && strchr("\x93\x94", at[2]))
        return "this is a dash; type - or --";
    return "this character has no meaning here";
}
