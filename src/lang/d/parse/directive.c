/* Lines that start with #: pragmas, and what is left over from the C preprocessor. */
#include <ctype.h>

#include "lang/d/parse/lexer.h"

struct directive {
    struct d_compiler *c;
    struct span span;
    const char **items; /* those after the pragma's own name */
    size_t count;
    const char *text; /* the whole line */
};

static void malformed(const struct directive *d, const char *form)
{
    d_fail(d->c, d->span, "D_PRAGMA_MALFORM", "this pragma has the form: #pragma D %s", form);
}

static void obey_option(const struct directive *d)
{
    struct d_compiler *c = d->c;
    struct error why = {0};
    if (d->count != 1)
        malformed(d, "option NAME[=VALUE]");
    else if (d_option_assign(c->arena, c->options, d->items[0], D_IN_PRAGMA, &why) < 0)
        d_fail(c, d->span, "D_PRAGMA_OPTSET", "%s", why.message);
    else if (!d_resize_strings(c, c->options->string_bytes))
        d_fail(c, d->span, "D_DECL_ARRBIG", "this makes a type that holds strings too large");
}

static void obey_error(const struct directive *d)
{
    d_fail(d->c, d->span, "D_PRAGERR", "%s", strstr(d->text, "error"));
}

static void obey_depends_on(const struct directive *d)
{
    if (d->count != 2)
        malformed(d, "depends_on CLASS NAME");
    else if (strcmp(d->items[0], "library") == 0)
        d_library_require(d->c, d->items[1], d->span);
}

/* Stability and versions mean nothing to sonde, but the name that they are given to must exist. */
static void describe(const struct directive *d)
{
    struct d_node name = {.kind = N_NAME, .span = d->span, .text = d->items[1]};
    if (d->count == 2)
        vec_push(d->c->arena, &d->c->described, arena_copy(d->c->arena, &name, sizeof(name)));
}

static void obey_attributes(const struct directive *d)
{
    if (d->count < 2)
        malformed(d, "attributes NAME/DATA/CLASS IDENTIFIER");
    else if (strchr(d->items[0], '/') == strrchr(d->items[0], '/'))
        d_fail(d->c, d->span, "D_PRAGMA_INVAL", "attributes have the form Stable/Stable/Common");
    else
        describe(d);
}

static void obey_binding(const struct directive *d)
{
    if (d->count != 2)
        malformed(d, "binding \"VERSION\" IDENTIFIER");
    else
        describe(d);
}

static const struct {
    const char *name;
    void (*obey)(const struct directive *d);
} PRAGMAS[] = {
    {"option", obey_option},         {"error", obey_error},     {"depends_on", obey_depends_on},
    {"attributes", obey_attributes}, {"binding", obey_binding},
};

/* Takes the next word if it is this one. */
static bool accept(struct directive *d, const char *word)
{
    if (!d->count || strcmp(d->items[0], word) != 0)
        return false;
    d->items++;
    d->count--;
    return true;
}

static void obey_pragma(struct directive *d)
{
    bool is_for_d = accept(d, "D");
    for (size_t i = 0; i < COUNT_OF(PRAGMAS); i++) {
        if (accept(d, PRAGMAS[i].name)) {
            PRAGMAS[i].obey(d);
            return;
        }
    }
    if (is_for_d && !accept(d, "ident") && !accept(d, "line"))
        d_fail(d->c, d->span, "D_PRAGMA_INVAL", "D has no such pragma");
    else if (!is_for_d && !d->count)
        malformed(d, "NAME ...");
}

static size_t count_before_comment(const words *line)
{
    size_t count = 0;
    while (count < line->count && strncmp(line->items[count], "/*", 2) != 0 &&
           strncmp(line->items[count], "//", 2) != 0)
        count++;
    return count;
}

void d_obey_directive(struct d_compiler *c, struct span line)
{
    const char *text =
        arena_strndup(c->arena, line.source->text + line.start + 1, line.end - line.start - 1);
    words all = {0};
    words_add_split(c->arena, &all, text);
    struct directive d = {c, line, all.items, count_before_comment(&all), text};
    if (!d.count || *text == '!' || isdigit((unsigned char)*d.items[0]) || accept(&d, "ident") ||
        accept(&d, "line"))
        return;
    if (accept(&d, "pragma")) {
        obey_pragma(&d);
    } else if (accept(&d, "error")) {
        obey_error(&d);
    } else {
        d_fail(c, line, "D_PRAGCTL_INVAL", "invalid control directive: #%s", d.items[0]);
        if (!c->options->preprocesses)
            error_hint(c->error, "give -C to run the C preprocessor first");
    }
}
