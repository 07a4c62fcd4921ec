/*
 * The script, the tapsets of -I, and sonde's library. A name is looked for in the file that uses
 * it, then in the script and the tapsets, then in the library; the library sees only itself.
 *
 * The library is indexed without being parsed: in its files, each public declaration starts a line.
 */
#include <fnmatch.h>
#include <glob.h>

#include "base/library.h"
#include "lang/source.h"
#include "lang/stap/parser.h"
#include "lang/stap/preprocess.h"
#include "lang/stap/script.h"

struct library_file {
    const struct source *source;
    words alias_heads; /* the first components of its aliases */
    bool is_loaded;
    struct unit unit;
    struct dict macros;
};

struct tapsets {
    struct macro_library macro_library; /* first, to be cast from */
    struct script *script;
    VEC(struct unit *) units; /* the script, and then the tapsets */
    struct dict macros;       /* of the tapsets' .stpm files */
    struct library_file *files;
    struct dict index; /* from "function NAME", "global NAME" and "@define NAME" to a file */
};

static void index_line(struct script *s, struct library_file *file, const char *line)
{
    size_t keyword = strcspn(line, " \n");
    if (line[keyword] != ' ')
        return;
    const char *name = line + keyword + 1;
    size_t length = strcspn(name, " \n.,:([=%");
    if (strncmp(line, "probe ", keyword + 1) != 0)
        *dict_place(s->arena, &s->tapsets->index, line, keyword + 1 + length) = file;
    else if (line[strcspn(line, "={")] == '=')
        vec_push(s->arena, &file->alias_heads, arena_strndup(s->arena, name, length));
}

static void index_library(struct script *s)
{
    s->tapsets->files = arena_array(s->arena, struct library_file, stap_library.count);
    for (size_t i = 0; i < stap_library.count; i++) {
        struct library_file *file = &s->tapsets->files[i];
        file->source = &stap_library.files[i];
        file->unit.origin = UNIT_LIBRARY;
        for (const char *line = file->source->text; line; line = strchr(line, '\n')) {
            line += *line == '\n';
            if (*line && strchr("fgp@", *line))
                index_line(s, file, line);
        }
    }
}

static int preprocess(struct script *s, const struct source *source, struct dict *macros,
                      token_list *tokens)
{
    *tokens = stap_lex(s->arena, source, &s->options->arguments);
    if (stap_expand_macros(s->arena, tokens, macros, &s->tapsets->macro_library, s->error))
        return -1;
    return stap_choose_branches(s->arena, tokens, s->options, s->catalogue, s->error);
}

static int load(struct script *s, const struct source *source, struct dict *macros,
                struct unit *unit)
{
    token_list tokens;
    if (preprocess(s, source, macros, &tokens))
        return -1;
    struct parser p = stap_parser(s->arena, &tokens, unit, s->error);
    p.is_before_4 = unit->origin != UNIT_LIBRARY && stap_is_before(s->options, "4.0");
    stap_parse_unit(&p);
    return s->error->set ? -1 : 0;
}

static struct library_file *loaded(struct script *s, struct library_file *file)
{
    if (file && !file->is_loaded) {
        file->is_loaded = true;
        load(s, file->source, &file->macros, &file->unit);
    }
    return file;
}

static struct library_file *library_file_of(struct script *s, const char *keyword, const char *name)
{
    return loaded(s, dict_get(&s->tapsets->index, arena_printf(s->arena, "%s %s", keyword, name)));
}

static const struct macro *find_macro(struct macro_library *library, const char *name)
{
    struct tapsets *tapsets = (struct tapsets *)library;
    const struct macro *macro = dict_get(&tapsets->macros, name);
    if (macro)
        return macro;
    struct library_file *file = library_file_of(tapsets->script, "@define", name + 1);
    return file ? dict_get(&file->macros, name) : NULL;
}

static int add_unit(struct script *s, const struct source *source, struct dict *macros, int origin)
{
    struct unit *unit = arena_new(s->arena, struct unit);
    unit->origin = origin;
    vec_push(s->arena, &s->tapsets->units, unit);
    return source ? load(s, source, macros ? macros : arena_new(s->arena, struct dict), unit) : -1;
}

static int load_tapsets(struct script *s, const char *pattern, struct dict *macros)
{
    int status = 0;
    vec_each(folder, &s->options->tapset_folders) {
        glob_t found;
        glob(arena_printf(s->arena, "%s/%s", *folder, pattern), 0, NULL, &found);
        for (size_t i = 0; status == 0 && i < found.gl_pathc; i++)
            status = add_unit(s, source_from_file(s->arena, found.gl_pathv[i], s->error), macros,
                              UNIT_TAPSET);
        globfree(&found);
    }
    return status;
}

int stap_load(struct script *s, const struct source *main)
{
    s->tapsets = arena_new(s->arena, struct tapsets);
    s->tapsets->macro_library.find = find_macro;
    s->tapsets->script = s;
    index_library(s);
    if (load_tapsets(s, "*.stpm", &s->tapsets->macros) ||
        add_unit(s, main, NULL, s->prologue ? UNIT_LIBRARY : UNIT_SCRIPT))
        return -1;
    s->main = vec_last(&s->tapsets->units);
    stap_use(s, s->main);
    vec_each(text, &s->options->more_scripts) {
        if (add_unit(s, source_from_text(s->arena, "<-E>", *text, strlen(*text), s->error), NULL,
                     UNIT_SCRIPT))
            return -1;
        stap_use(s, vec_last(&s->tapsets->units));
    }
    return load_tapsets(s, "*.stp", NULL);
}

void stap_use(struct script *s, struct unit *unit)
{
    if (!unit->in_use)
        vec_push(s->arena, &s->in_use, unit);
    unit->in_use = true;
}

/* argv_1, argv_2 and on are made when they are asked for. */
static struct global_decl *argument_global(struct script *s, const char *name)
{
    const words *arguments = &s->options->arguments;
    if (fnmatch("argv_[1-9]", name, 0) != 0 && fnmatch("argv_[1-9][0-9]", name, 0) != 0)
        return NULL;
    struct global_decl *decl = dict_get(&s->generated.globals_by_name, name);
    if (decl)
        return decl;
    size_t index = strtoul(name + strlen("argv_"), NULL, 10) - 1;
    decl = arena_new(s->arena, struct global_decl);
    *decl = (struct global_decl){.name = name, .unit = &s->generated};
    decl->initial =
        stap_string(s->arena, decl->span, index < arguments->count ? arguments->items[index] : "");
    dict_set(s->arena, &s->generated.globals_by_name, name, decl);
    return decl;
}

struct global_decl *stap_find_global(struct script *s, struct unit *from, const char *name)
{
    struct global_decl *decl = dict_get(&from->globals_by_name, name);
    if (decl)
        return decl;
    if (from->origin != UNIT_LIBRARY)
        vec_each(unit, &s->tapsets->units)
            if ((decl = dict_get(&(*unit)->globals_by_name, name)) && !decl->is_private)
                return decl;
    struct library_file *file = library_file_of(s, "global", name);
    return file ? dict_get(&file->unit.globals_by_name, name) : argument_global(s, name);
}

static function_decl_list functions_in(struct script *s, const struct unit *unit,
                                       const struct unit *from, const char *name, int count)
{
    function_decl_list found = {0};
    for (const struct function_decl *decl = dict_get(&unit->functions, name); decl;
         decl = decl->namesake)
        if ((unit == from || !decl->is_private) &&
            (count < 0 || decl->parameters.count == (size_t)count))
            vec_push(s->arena, &found, decl);
    return found;
}

function_decl_list stap_find_functions(struct script *s, struct unit *from, const char *name,
                                       int parameter_count)
{
    function_decl_list found = functions_in(s, from, from, name, parameter_count);
    bool yields = found.count && found.items[0]->is_replaceable;
    found.count *= !yields;
    if (from->origin != UNIT_LIBRARY || yields)
        vec_each(unit, &s->tapsets->units)
            if (!found.count)
                found = functions_in(s, *unit, from, name, parameter_count);
    struct library_file *file = found.count ? NULL : library_file_of(s, "function", name);
    return file ? functions_in(s, &file->unit, from, name, parameter_count) : found;
}

static void add_aliases(struct script *s, probe_decl_list *list, const struct unit *unit,
                        const char *pattern)
{
    const probe_decl_list *aliases =
        strpbrk(pattern, "*?[") ? &unit->aliases : dict_get(&unit->aliases_by_head, pattern);
    if (aliases)
        vec_each(alias, aliases)
            vec_push(s->arena, list, *alias);
}

probe_decl_list stap_find_aliases(struct script *s, const char *pattern)
{
    probe_decl_list list = {0};
    vec_each(unit, &s->tapsets->units)
        add_aliases(s, &list, *unit, pattern);
    for (size_t i = 0; i < stap_library.count; i++) {
        struct library_file *file = &s->tapsets->files[i];
        vec_each(head, &file->alias_heads)
            if (fnmatch(pattern, *head, 0) == 0) {
                add_aliases(s, &list, &loaded(s, file)->unit, pattern);
                break;
            }
    }
    return list;
}

struct parser stap_parser_of(struct script *s, const char *name, const char *text)
{
    struct source *source = arena_new(s->arena, struct source);
    *source = (struct source){name, text, .length = strlen(text)};
    token_list tokens;
    preprocess(s, source, arena_new(s->arena, struct dict), &tokens);
    return stap_parser(s->arena, &tokens, &s->generated, s->error);
}

struct fragment stap_fragment_of(struct script *s, const char *name, const char *text)
{
    struct node *code = dict_get(&s->statements, text);
    if (!code) {
        struct parser p = stap_parser_of(s, name, text);
        code = stap_parse_expression(&p);
        dict_set(s->arena, &s->statements, text, code);
    }
    return (struct fragment){code, &s->generated};
}
