/*
 * The libraries written in D. The built-in one is only skimmed, for where each declaration starts
 * and ends and what it is called; a script pays for parsing just the ones that it uses.
 */
#include <ctype.h>
#include <glob.h>
#include <unistd.h>

#include "base/library.h"
#include "lang/d/compiler.h"
#include "lang/source.h"

struct entry {
    struct span span;
    struct entry *next; /* a type's translators follow it, under the same name */
};

static bool is_word_byte(char byte)
{
    return isalnum((unsigned char)byte) || byte == '_';
}

/* Past one comment, literal, word or other byte. */
static const char *skim(const char *at)
{
    if (at[0] == '/' && at[1] == '*')
        return strstr(at, "*/") + 2;
    if (*at == '"' || *at == '\'')
        return strchr(at + 1, *at) + 1;
    if (!is_word_byte(*at))
        return at + 1;
    while (is_word_byte(*at))
        at++;
    return at;
}

static void add_entry(struct d_compiler *c, const char *name, struct span span)
{
    struct entry **last =
        (struct entry **)dict_place(c->arena, &c->library_index, name, skim(name) - name);
    while (*last)
        last = &(*last)->next;
    *last = arena_new(c->arena, struct entry);
    (*last)->span = span;
}

/*
 * A declaration is named by its last word outside braces that comes before any of = ( [ < ;.
 * A clause, which ends with ; here, keeps up the variable before it, and is loaded with that.
 */
static void index_file(struct d_compiler *c, const struct source *file)
{
    const char *name = file->text;
    const char *previous = name;
    bool is_named = false;
    uint32_t start = 0;
    int depth = 0;
    for (const char *at = file->text; *at; at = skim(at)) {
        depth += (*at == '{') - (*at == '}');
        if (depth)
            continue;
        if (is_word_byte(*at) && !is_named)
            name = at;
        if (*at == ':' && !is_named)
            name = previous;
        is_named |= strchr("=([<:", *at) != NULL;
        if (*at == ';') {
            uint32_t end = at + 1 - file->text;
            add_entry(c, name, (struct span){file, start, end});
            start = end;
            previous = name;
            is_named = false;
        }
    }
}

void d_library_load(struct d_compiler *c, const char *name)
{
    if (!c->library_index.count)
        for (size_t i = 0; i < d_library.count; i++)
            index_file(c, &d_library.files[i]);
    const struct entry *entry = dict_get(&c->library_index, name);
    if (entry)
        dict_set(c->arena, &c->library_index, name, NULL);
    for (; entry; entry = entry->next)
        d_parse_library(c, entry->span);
}

static void read_file(struct d_compiler *c, const char *path, struct span from)
{
    const bool *is_read = dict_get(&c->library_files, path);
    if (is_read) {
        if (!*is_read)
            d_fail(c, from, "D_PRAGMA_DEPEND", "%s depends on itself", path);
        return;
    }
    bool *finished = arena_new(c->arena, bool);
    dict_set(c->arena, &c->library_files, path, finished);
    const struct source *source = source_from_file(c->arena, path, c->error);
    if (source)
        d_parse_declarations(c, source);
    *finished = true;
}

void d_library_read_folders(struct d_compiler *c)
{
    vec_each(folder, &c->options->library_folders) {
        glob_t found;
        if (glob(arena_printf(c->arena, "%s/*.d", *folder), 0, NULL, &found) == 0)
            for (size_t i = 0; i < found.gl_pathc; i++)
                read_file(c, found.gl_pathv[i], (struct span){0});
        globfree(&found);
    }
}

void d_library_require(struct d_compiler *c, const char *name, struct span from)
{
    if (!dict_get(&c->library_files, from.source->name)) {
        d_fail(c, from, "D_PRAGMA_DEPEND", "only a library can depend on a library");
        return;
    }
    vec_each(folder, &c->options->library_folders) {
        const char *path = arena_printf(c->arena, "%s/%s", *folder, name);
        if (access(path, F_OK) == 0) {
            read_file(c, path, from);
            return;
        }
    }
    for (size_t i = 0; i < d_library.count; i++)
        if (strcmp(basename(d_library.files[i].name), name) == 0)
            return;
    d_fail(c, from, "D_PRAGMA_DEPEND", "there is no library %s", name);
}
