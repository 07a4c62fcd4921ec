#include "probe/source_point.h"

#include <inttypes.h>
#include <limits.h>

#include "probe/pattern.h"
#include "probe/recorded.h"
#include "probe/user_state.h"

struct request {
    struct catalogue *catalogue;
    const struct user_module *module;
    struct source_info *info;
    pid_t pid;
    const char *function, *file; /* patterns */
    int first_line, last_line;
    bool lines_are_relative;
    probe_list *found;
};

static struct source_info *source_of(struct catalogue *catalogue, struct elf_file *file)
{
    struct user_state *state = user_state(catalogue);
    vec_each(known, &state->sources)
        if (known->file == file)
            return known->info;
    vec_push(catalogue->arena, &state->sources, (struct known_source){file, source_open(file)});
    return vec_last(&state->sources).info;
}

const char *source_line_of(struct catalogue *catalogue, const char *path, uint64_t address,
                           int *line)
{
    struct elf_file *file = *path == '/' ? user_open(catalogue, path, &(struct error){0}) : NULL;
    struct source_info *info = file ? source_of(catalogue, file) : NULL;
    Dwarf_Die unit;
    if (!info || !dwarf_addrdie(info->dwarf, address, &unit))
        return NULL;
    Dwarf_Line *row = dwarf_getsrc_die(&unit, address);
    return dwarf_lineno(row, line) == 0 ? dwarf_linesrc(row, NULL, NULL) : NULL;
}

void source_point_describe(struct catalogue *catalogue, const struct probe *probe,
                           struct probe_signature *signature)
{
    struct source_point *point = probe->sites->point;
    struct source_info *info = point->info;
    if (probe->hook == HOOK_URETPROBE) {
        signature->result.type =
            (struct kernel_type){info->btf, source_type_of(info, &point->scope, false)};
        return;
    }
    struct probe_arg *args =
        arena_array(catalogue->arena, struct probe_arg, point->variables.count);
    *signature = (struct probe_signature){.args = args, .arg_count = point->variables.count};
    for (uint32_t i = 0; i < signature->arg_count; i++) {
        struct source_variable *variable = &point->variables.items[i];
        args[i] = (struct probe_arg){
            variable->name,
            {info->btf, source_type_of(info, &variable->die, variable->is_address)},
            {variable->location.form ? AT_SITE : AT_NOWHERE, C_ARGUMENT_COUNT + i},
        };
        signature->local_count += !variable->is_parameter;
    }
}

/* `at` says where in the source it is, and `address` tells it from others of that name. */
static struct probe *new_point(const struct request *r, struct source_function at, uint64_t address,
                               const char *name)
{
    struct arena *arena = r->catalogue->arena;
    struct probe *probe = user_probe(
        r->catalogue, (struct probe){
                          .provider = "process",
                          .module = r->module->file->name,
                          .function = at.name,
                          .symbol = arena_printf(arena, "%s:%d %d %d %" PRIx64, at.name, at.line,
                                                 r->module->file->fd, r->pid, address),
                          .name = name,
                          .hook = strcmp(name, "return") == 0 ? HOOK_URETPROBE : HOOK_UPROBE,
                          .named = pattern_is_literal(r->function),
                      });
    if (probe->sites->point)
        return probe;
    struct source_point *point = probe->sites->point = arena_new(arena, struct source_point);
    *point = (struct source_point){r->info, at.die, .text = at.name};
    if (at.die.addr)
        point->text = arena_printf(arena, "%s@%s:%d", at.name, at.file, at.line);
    if (at.die.addr && probe->hook != HOOK_URETPROBE)
        source_variables(r->info, &point->scope, address, &point->variables);
    return probe;
}

static struct user_site site_of(const struct request *r, const struct probe *probe,
                                uint64_t address)
{
    const variable_list *variables = &probe->sites->point->variables;
    struct user_site site = user_entry_site(r->module->file, address, r->pid);
    site.kind = SITE_EXACT;
    if (!variables->count)
        return site;
    struct location *values =
        arena_array(r->catalogue->arena, struct location, C_ARGUMENT_COUNT + variables->count);
    memcpy(values, site.values, C_ARGUMENT_COUNT * sizeof(*values));
    vec_each(variable, variables)
        values[site.value_count++] = variable->location;
    site.values = values;
    return site;
}

static void add_instruction(const struct request *r, struct source_function at, uint64_t address,
                            const char *name)
{
    struct probe *probe = new_point(r, at, address, name);
    if (user_add_instruction(r->catalogue, probe, site_of(r, probe, address)) < 0)
        user_leave_out(r->catalogue, probe, r->module->file);
    user_found(r->catalogue, r->found, probe);
}

/* A function has a line if some code of it comes from there. */
static bool is_in_file(const struct request *r, const struct source_function *function,
                       const line_list *lines)
{
    struct source_function around;
    if (!r->file)
        return true;
    if (!function || !r->last_line)
        return function && source_file_matches(r->file, function->file);
    vec_each(line, lines)
        if (source_function_around(&line->scope, &around) && around.die.addr == function->die.addr)
            return true;
    return function->line == r->first_line && source_file_matches(r->file, function->file);
}

static void add_function(const struct request *r, struct user_function *function,
                         const struct source_function *source, bool is_return)
{
    struct source_function at = source ? *source : (struct source_function){0};
    uint64_t address = function->body.address;
    at.name = function->name;
    function->module.pid = r->pid;
    struct probe *probe = new_point(r, at, address, "entry");
    struct user_site site = site_of(r, probe, address);
    if (user_add_function(r->catalogue, probe, function, source ? site.values : NULL,
                          site.value_count) < 0)
        return;
    if (is_return) {
        const struct probe *entry = probe;
        probe = new_point(r, at, address, "return");
        probe->sites->point->entry = entry;
        user_add_function(r->catalogue, probe, function, NULL, 0);
    }
    user_found(r->catalogue, r->found, probe);
}

static void match_functions(const struct request *r, unsigned kinds, const line_list *lines)
{
    function_list functions = {0};
    if (kinds & (POINT_CALL | POINT_RETURN))
        user_functions_match(r->catalogue, r->module, r->function, &functions);
    vec_each(function, &functions) {
        const struct source_function *source =
            r->info ? source_function_at(r->info, function->body.address) : NULL;
        if (is_in_file(r, source, lines) &&
            !(kinds & POINT_ONLY_EXPORTED && function->body.binding == STB_LOCAL))
            add_function(r, function, source, kinds & POINT_RETURN);
    }
    if (!r->info)
        return;
    vec_each(copy, &r->info->functions) {
        if (!copy->is_inlined || !pattern_matches(r->function, copy->name) ||
            !is_in_file(r, copy, lines))
            continue;
        if (kinds & POINT_INLINED)
            add_instruction(r, *copy, copy->entry, "inline");
        else
            user_refuse(r->catalogue, "%s has been inlined, so it has no call and no return",
                        copy->name);
    }
}

static void match_statements(const struct request *r, const line_list *lines)
{
    vec_each(line, lines) {
        struct source_function at;
        if (!source_function_around(&line->scope, &at) || !pattern_matches(r->function, at.name) ||
            (r->lines_are_relative && line->line - at.line != r->first_line))
            continue;
        add_instruction(
            r, (struct source_function){line->scope, at.name, line->file, .line = line->line},
            line->address, "statement");
    }
}

static int parse_pattern(struct request *r, const char *pattern, struct error *error)
{
    char *function = arena_strdup(r->catalogue->arena, pattern), *file = strchr(function, '@');
    r->function = file == function ? "*" : function;
    if (!file)
        return 0;
    *file++ = '\0';
    r->file = file;
    char *lines = strchr(file, ':'), *plus = strrchr(file, '+'), *end;
    if (!lines && plus && plus[1] && !plus[1 + strspn(plus + 1, "0123456789")])
        lines = plus;
    if (!lines)
        return 0;
    r->lines_are_relative = *lines == '+';
    *lines++ = '\0';
    r->last_line = INT_MAX;
    if (strcmp(lines, "*") == 0)
        return 0;
    r->first_line = (int)strtol(lines, &end, 10);
    if (!r->lines_are_relative)
        r->last_line = *end == '-' ? (int)strtol(end + 1, &end, 10) : r->first_line;
    if (*end || end == lines || r->first_line < 0 || r->last_line < 1)
        return error_set(error, "'%s' is no line number, range of lines or *", lines);
    return 0;
}

int source_points_match(struct catalogue *catalogue, const struct user_module *module,
                        bool everywhere, const char *pattern, unsigned kinds, probe_list *found,
                        struct error *error)
{
    struct request r = {catalogue, module, source_of(catalogue, module->file),
                        everywhere ? 0 : module->pid, .found = found};
    line_list lines = {0};
    if (parse_pattern(&r, pattern, error) < 0)
        return -1;
    if (r.file && !r.info)
        user_refuse(catalogue,
                    "%s has no DWARF to tell its source by; build it with -g, or install "
                    "its debug symbols",
                    module->file->name);
    if (r.info && r.last_line)
        source_find_lines(r.info, r.file, r.lines_are_relative ? 0 : r.first_line, r.last_line,
                          &lines);
    if (kinds & POINT_STATEMENT && r.last_line)
        match_statements(&r, &lines);
    else
        match_functions(&r, kinds & POINT_STATEMENT ? POINT_CALL | POINT_INLINED : kinds, &lines);
    return 0;
}

void source_point_at(struct catalogue *catalogue, const struct user_module *module, bool everywhere,
                     uint64_t address, probe_list *found)
{
    struct request r = {catalogue, module, NULL, everywhere ? 0 : module->pid, "", .found = found};
    const struct elf_symbol *symbol = elf_file_symbol_at(module->file, address);
    if (user_starts_instruction(catalogue, module->file, address))
        add_instruction(&r, (struct source_function){.name = symbol ? symbol->name : ""}, address,
                        "statement");
}

static bool find_global(struct catalogue *catalogue, const struct probe *probe, const char *name,
                        struct probe_arg *address)
{
    struct user_site *first = probe->sites->list.items;
    struct source_point *point = probe->sites->point;
    struct source_info *info = source_of(catalogue, first->file);
    const char *file = strchr(name, '@');
    Dwarf_Die die;
    uint64_t linked;
    name = arena_strndup(catalogue->arena, name, strcspn(name, "@"));
    if (!info || !source_global(info, name, file ? file + 1 : NULL, point ? &point->scope : NULL,
                                &die, &linked))
        return false;
    uint32_t index = 0;
    vec_each(site, &probe->sites->list)
        index = site->value_count > index ? site->value_count : index;
    vec_each(site, &probe->sites->list) {
        struct location *values = arena_array(catalogue->arena, struct location, index + 1);
        memcpy(values, site->values, site->value_count * sizeof(*values));
        if (site->file == first->file)
            values[index] =
                location_at(LOCATION_VALUE, REGISTER_PC, (int64_t)(linked - site->address));
        site->values = values;
        site->value_count = index + 1;
    }
    *address =
        (struct probe_arg){name, {info->btf, source_type_of(info, &die, false)}, {AT_SITE, index}};
    return true;
}

bool source_point_global(struct catalogue *catalogue, const struct probe *probe, const char *name,
                         struct probe_arg *address)
{
    const char *question = arena_printf(catalogue->arena, "global %s", name);
    const note_list *told = catalogue_recall(catalogue, question);
    for (size_t i = 0; told && i < told->count; i++) {
        if (told->items[i].probe == probe) {
            *address =
                (struct probe_arg){name, told->items[i].type, {AT_SITE, told->items[i].number}};
            return true;
        }
    }
    if (catalogue_is_recorded(catalogue) || !find_global(catalogue, probe, name, address))
        return false;
    catalogue_note(catalogue,
                   (struct note){question, probe, NULL, address->type, address->location.index});
    return true;
}

struct kernel_type source_type_in(struct catalogue *catalogue, struct elf_file *file,
                                  const char *name, const struct probe *probe)
{
    const char *question = arena_printf(catalogue->arena, "type %s in %s", name, file->path);
    const note_list *told = catalogue_recall(catalogue, question);
    if (told) {
        size_t i = told->count - 1;
        while (i && told->items[i].probe != probe)
            i--;
        return told->items[i].type;
    }
    struct source_info *info = catalogue_is_recorded(catalogue) ? NULL : source_of(catalogue, file);
    struct source_point *point = probe ? probe->sites->point : NULL;
    Dwarf_Die *scope = point && point->info == info ? &point->scope : NULL;
    struct kernel_type type = {info ? info->btf : NULL,
                               info ? source_type_named(info, name, scope) : 0};
    catalogue_note(catalogue, (struct note){question, probe, .type = type});
    return type;
}
