#include "sym/dwarf.h"

#include <bpf/btf.h>
#include <dwarf.h>
#include <fnmatch.h>

enum {
    MAX_NESTING = 200
};

static bool describe_function(Dwarf_Die *die, struct source_function *function)
{
    Dwarf_Addr base, end;
    const char *name = dwarf_diename(die), *file = dwarf_decl_file(die);
    *function = (struct source_function){*die, name ? name : "", file ? file : "",
                                         .is_inlined = dwarf_tag(die) == DW_TAG_inlined_subroutine};
    dwarf_decl_line(die, &function->line);
    /* The linker leaves the address 0 for code that it drops. */
    return (dwarf_entrypc(die, &function->entry) == 0 ||
            dwarf_ranges(die, 0, &base, &function->entry, &end) > 0) &&
           function->entry;
}

static void add_function(struct source_info *info, Dwarf_Die *die)
{
    struct source_function function;
    if (!(dwarf_hasattr(die, DW_AT_low_pc) || dwarf_hasattr(die, DW_AT_ranges)) ||
        !describe_function(die, &function))
        return;
    vec_push(&info->arena, &info->functions, function);
    if (!function.is_inlined)
        *dict_place(&info->arena, &info->entries, &function.entry, sizeof(function.entry)) =
            arena_copy(&info->arena, &function, sizeof(function));
}

static void add_name(struct source_info *info, struct dict *names, Dwarf_Die *die, bool all)
{
    const char *name = dwarf_diename(die);
    struct source_name *known = name ? dict_get(names, name) : NULL;
    /* Each unit repeats the types that it uses. */
    for (struct source_name *each = known; each && !all; each = each->next)
        if (dwarf_tag(&each->die) == dwarf_tag(die))
            return;
    if (name)
        dict_set(&info->arena, names, name,
                 arena_copy(&info->arena, &(struct source_name){*die, known}, sizeof(*known)));
}

static void index_children(struct source_info *info, Dwarf_Die *parent, bool in_code, int depth)
{
    Dwarf_Die die;
    for (int last = dwarf_child(parent, &die); !last && depth < MAX_NESTING;
         last = dwarf_siblingof(&die, &die)) {
        switch (dwarf_tag(&die)) {
        case DW_TAG_subprogram:
        case DW_TAG_inlined_subroutine:
            add_function(info, &die);
            /* fall through */
        case DW_TAG_lexical_block:
            index_children(info, &die, true, depth + 1);
            break;
        case DW_TAG_variable:
            if (!in_code && dwarf_hasattr(&die, DW_AT_location))
                add_name(info, &info->globals, &die, true);
            break;
        case DW_TAG_structure_type:
        case DW_TAG_class_type:
        case DW_TAG_union_type:
        case DW_TAG_typedef:
        case DW_TAG_base_type:
            if (!dwarf_hasattr(&die, DW_AT_declaration))
                add_name(info, &info->types, &die, false);
            /* fall through */
        case DW_TAG_namespace:
            index_children(info, &die, in_code, depth + 1);
            break;
        default:
            break;
        }
    }
}

/* With -gsplit-dwarf a unit is only a skeleton, and its entries are in a file of their own. */
static Dwarf_Die *whole_unit(Dwarf_Die *unit, Dwarf_Die *split)
{
    /* libdw 0.188 aborts in dwarf_decl_file unless the files have been asked for. */
    return split->addr && dwarf_getsrcfiles(split, &(Dwarf_Files *){0}, NULL) == 0 ? split : unit;
}

static void index_units(struct source_info *info, Dwarf *dwarf)
{
    Dwarf_Die unit, split;
    for (Dwarf_CU *at = NULL; dwarf_get_units(dwarf, at, &at, NULL, NULL, &unit, &split) == 0;)
        index_children(info, whole_unit(&unit, &split), false, 0);
}

struct source_info *source_open(struct elf_file *file)
{
    bool has_own = elf_file_section(file, ".debug_info", &(GElf_Shdr){0});
    struct elf_file *debug = has_own ? file : elf_file_debug(file);
    Dwarf *dwarf = debug ? dwarf_begin(debug->fd, DWARF_C_READ) : NULL;
    if (!dwarf)
        return NULL;
    struct source_info *info = xcalloc(1, sizeof(*info));
    info->dwarf = dwarf;
    info->frames = dwarf_getcfi_elf(file->elf);
    info->btf = btf__new_empty();
    index_units(info, dwarf);
    index_units(info, dwarf_getalt(dwarf)); /* what dwz has moved out, to share between files */
    return info;
}

void source_close(struct source_info *info)
{
    if (!info)
        return;
    btf__free(info->btf);
    dwarf_cfi_end(info->frames);
    dwarf_end(info->dwarf);
    arena_free(&info->arena);
    free(info);
}

const struct source_function *source_function_at(const struct source_info *info, uint64_t entry)
{
    return dict_find(&info->entries, &entry, sizeof(entry));
}

bool source_function_around(Dwarf_Die *scope, struct source_function *function)
{
    Dwarf_Die *scopes = NULL;
    int count = dwarf_getscopes_die(scope, &scopes), i = 0;
    while (i < count && dwarf_tag(&scopes[i]) != DW_TAG_subprogram &&
           dwarf_tag(&scopes[i]) != DW_TAG_inlined_subroutine)
        i++;
    bool found = i < count && describe_function(&scopes[i], function);
    free(scopes);
    return found;
}

bool source_file_matches(const char *pattern, const char *path)
{
    for (size_t i = 0; path[i]; i++)
        if ((!i || path[i - 1] == '/') && fnmatch(pattern, path + i, 0) == 0)
            return true;
    /* The path may be from the folder that the compiler ran in, and the pattern from the root. */
    path += path[0] == '/' ? strlen(path) : strspn(path, "./");
    size_t length = strlen(path), skipped = strlen(pattern) - length;
    return length && strlen(pattern) > length && pattern[0] == '/' && pattern[skipped - 1] == '/' &&
           strcmp(pattern + skipped, path) == 0;
}

static void add_line(struct source_info *info, Dwarf_Die *unit, struct source_line line,
                     struct dict *taken, line_list *lines)
{
    Dwarf_Die *scopes = NULL;
    struct source_function function;
    if (dwarf_getscopes(unit, line.address, &scopes) > 0 &&
        source_function_around(scopes, &function)) {
        uintptr_t key[] = {(uintptr_t)function.die.addr, (uintptr_t)line.line};
        void **place = dict_place(&info->arena, taken, key, sizeof(key));
        line.scope = scopes[0];
        if (!*place)
            vec_push(&info->arena, lines, line);
        *place = info;
    }
    free(scopes);
}

static bool has_file(Dwarf_Die *unit, const char *pattern)
{
    Dwarf_Files *files;
    size_t count = 0;
    dwarf_getsrcfiles(unit, &files, &count);
    while (count && !source_file_matches(pattern, dwarf_filesrc(files, count - 1, NULL, NULL)))
        count--;
    return count;
}

void source_find_lines(struct source_info *info, const char *file_pattern, int first, int last,
                       line_list *lines)
{
    struct dict taken = {0};
    Dwarf_Die unit, split;
    for (Dwarf_CU *at = NULL;
         dwarf_get_units(info->dwarf, at, &at, NULL, NULL, &unit, &split) == 0;) {
        Dwarf_Lines *table;
        size_t count = 0;
        if (has_file(&unit, file_pattern))
            dwarf_getsrclines(&unit, &table, &count);
        for (size_t i = 0; i < count; i++) {
            Dwarf_Line *row = dwarf_onesrcline(table, i);
            struct source_line line = {.file = dwarf_linesrc(row, NULL, NULL)};
            bool begins, ends;
            dwarf_lineno(row, &line.line);
            dwarf_lineaddr(row, &line.address);
            dwarf_linebeginstatement(row, &begins);
            dwarf_lineendsequence(row, &ends);
            if (begins && !ends && line.line >= first && line.line <= last && line.file &&
                source_file_matches(file_pattern, line.file))
                add_line(info, whole_unit(&unit, &split), line, &taken, lines);
        }
    }
}
