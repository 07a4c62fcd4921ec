/* The files are only skimmed here, for the names and types of their probes. */
#include "probe/stable.h"

#include <assert.h>
#include <ctype.h>

#include "base/library.h"
#include "probe/pattern.h"
#include "probe/provider.h"

#define PROVIDE "\nprovide "
#define REFUSE "\nrefuse "

static const char *trimmed(struct arena *arena, const char *start, const char *end)
{
    start += strspn(start, " \n");
    while (end > start && isspace((unsigned char)end[-1]))
        end--;
    return arena_strndup(arena, start, end - start);
}

static const char *last_word(const char *text, const char *end)
{
    while (end > text && (isalnum((unsigned char)end[-1]) || end[-1] == '_'))
        end--;
    return end;
}

static const char *end_of_argument(const char *at)
{
    for (int depth = 0; depth || !strchr(",)", *at); at++)
        depth += (*at == '(') - (*at == ')');
    return at;
}

/* Turns "f(a, b)" into "f(arg1, arg4)". All variables but the first come after those of args[]. */
static const char *read_call(struct arena *arena, struct stable_declaration *declaration,
                             size_t index, const char *call)
{
    const char *at = strchr(call, '(');
    const char *text = arena_printf(arena, "%.*s(arg%zu", (int)(at - call), call, index);
    for (const char *end; *at != ')'; at = end) {
        end = end_of_argument(at + 1);
        const char *variable = trimmed(arena, at + 1, end);
        if (*at == '(') {
            declaration->variables.items[index] = variable;
            continue;
        }
        text = arena_printf(arena, "%s, arg%zu", text, declaration->variables.count);
        vec_push(arena, &declaration->variables, variable);
    }
    return arena_printf(arena, "%s)", text);
}

/* `at` is at the opening parenthesis. */
static void read_arguments(struct arena *arena, struct stable_declaration *declaration,
                           const char *at)
{
    for (const char *end; *at != ')' && at[1] != ')'; at = end) {
        end = end_of_argument(at + 1);
        vec_push(arena, &declaration->variables, trimmed(arena, at + 1, end));
    }
    for (size_t i = 0, count = declaration->variables.count; i < count; i++) {
        const char *text = declaration->variables.items[i], *open = strchrnul(text, '(');
        const char *word = last_word(text, open);
        declaration->variables.items[i] = word;
        const char *value =
            *open ? read_call(arena, declaration, i, word) : arena_printf(arena, "arg%zu", i);
        vec_push(arena, &declaration->args,
                 (struct declared_arg){trimmed(arena, text, word), value});
    }
    assert(declaration->variables.count <= STABLE_DECLARED_VARIABLES);
}

/* `line` is at the newline before it. */
static struct stable_declaration skim(struct arena *arena, const struct source *file,
                                      const char *line)
{
    const char *name = strchr(line, ' ') + 1, *rest = name + strcspn(name, "( \n");
    const char *colon = memchr(name, ':', rest - name), *end = strchr(rest, '=');
    struct stable_declaration declaration = {
        .function = colon ? trimmed(arena, name, colon) : "",
        .name = trimmed(arena, colon ? colon + 1 : name, rest),
    };
    if (*rest != '(') {
        const char *text = strchr(rest, '"') + 1;
        end = strchr(text, '"') + 1;
        declaration.refusal = trimmed(arena, text, end - 1);
    }
    declaration.head = (struct span){file, line + 1 - file->text, end - file->text};
    return declaration;
}

static struct stable_provider *provider_in(struct catalogue *catalogue, const struct source *file)
{
    struct stable_provider *provider = dict_get(&catalogue->stable_providers, file->name);
    if (provider)
        return provider;
    provider = arena_new(catalogue->arena, struct stable_provider);
    provider->prologue = (struct prologue){.file = file->name, .is_stable = true};
    dict_set(catalogue->arena, &catalogue->stable_providers, file->name, provider);
    for (const char *line = file->text; (line = strchr(line, '\n')); line++)
        if (strncmp(line, PROVIDE, strlen(PROVIDE)) == 0 ||
            strncmp(line, REFUSE, strlen(REFUSE)) == 0)
            vec_push(catalogue->arena, &provider->declarations, skim(catalogue->arena, file, line));
    return provider;
}

const struct stable_provider *stable_provider_of(const struct prologue *prologue)
{
    return prologue->is_stable ? (const struct stable_provider *)prologue : NULL;
}

int stable_variable(struct catalogue *catalogue, const struct probe *probe, const char *name)
{
    if (!probe->prologue || !probe->prologue->is_stable)
        return -1;
    struct stable_provider *provider = (struct stable_provider *)probe->prologue;
    size_t index = 0;
    while (index < provider->asked.count && strcmp(provider->asked.items[index], name) != 0)
        index++;
    if (STABLE_DECLARED_VARIABLES + index == STABLE_MAX_VARIABLES)
        return -1;
    if (index == provider->asked.count)
        vec_push(catalogue->arena, &provider->asked, arena_strdup(catalogue->arena, name));
    return (int)(STABLE_DECLARED_VARIABLES + index);
}

const char *stable_variable_at(const struct stable_provider *provider,
                               const struct stable_declaration *declaration, size_t index)
{
    if (index < declaration->variables.count)
        return declaration->variables.items[index];
    index -= STABLE_DECLARED_VARIABLES;
    return index < provider->asked.count ? provider->asked.items[index] : NULL;
}

static bool has_provider(const char *pattern)
{
    struct arena scratch = {0};
    bool has = false;
    for (size_t i = 0; i < provider_library.count && !has; i++)
        has = pattern_matches(pattern, library_name_of(&scratch, &provider_library.files[i]));
    arena_free(&scratch);
    return has;
}

static void list_providers(struct strbuf *out)
{
    struct arena scratch = {0};
    for (size_t i = 0; i < provider_library.count; i++)
        strbuf_printf(out, "%s%s", i ? ", " : "",
                      library_name_of(&scratch, &provider_library.files[i]));
    arena_free(&scratch);
}

/* Solaris and macOS have other names for the kernel proper. */
static bool is_kernel(const char *module)
{
    return pattern_matches(module, "vmlinux") || strcmp(module, "genunix") == 0 ||
           strcmp(module, "unix") == 0 || strcmp(module, "mach_kernel") == 0;
}

static void add_probe(struct catalogue *catalogue, struct probe model,
                      struct stable_declaration *declaration, probe_list *found)
{
    model.function = declaration->function;
    model.name = declaration->name;
    struct probe_entry *entry = catalogue_intern(catalogue, &stable_providers, model);
    entry->detail = declaration;
    entry->probe.named |= model.named;
    declaration->probe = &entry->probe;
    vec_push(catalogue->arena, found, &entry->probe);
}

static int match(struct catalogue *catalogue, struct probe_pattern pattern, probe_list *found,
                 struct error *error)
{
    (void)error;
    for (size_t i = 0; i < provider_library.count && is_kernel(pattern.module); i++) {
        const char *name = library_name_of(catalogue->arena, &provider_library.files[i]);
        if (!pattern_matches(pattern.provider, name))
            continue;
        struct stable_provider *provider = provider_in(catalogue, &provider_library.files[i]);
        struct probe model = {.provider = name,
                              .module = "vmlinux",
                              .hook = HOOK_DERIVED,
                              .prologue = &provider->prologue,
                              .named = pattern_is_literal(pattern.name)};
        vec_each(declaration, &provider->declarations)
            if (!declaration->refusal && pattern_matches(pattern.name, declaration->name) &&
                pattern_matches(pattern.function, declaration->function))
                add_probe(catalogue, model, declaration, found);
    }
    return 0;
}

static void describe(struct catalogue *catalogue, const struct probe_entry *entry,
                     struct probe_signature *signature)
{
    struct stable_declaration *declaration = (struct stable_declaration *)entry->detail;
    struct span head = declaration->head;
    read_arguments(catalogue->arena, declaration, strchr(head.source->text + head.start, '('));
    size_t count = declaration->args.count;
    *signature = (struct probe_signature){arena_array(catalogue->arena, struct probe_arg, count),
                                          count, .declared = declaration->args.items};
}

static void explain_in(const struct stable_provider *provider, const char *name,
                       struct probe_pattern pattern, struct error *error)
{
    struct near_names near = {.wanted = pattern.name};
    vec_each(declaration, &provider->declarations) {
        if (declaration->refusal && pattern_matches(declaration->name, pattern.name))
            error_hint(error, "%s", declaration->refusal);
        else if (!declaration->refusal && pattern_matches(pattern.name, declaration->name))
            error_hint(error, "Linux has other modules and functions: write %s:::%s", name,
                       pattern.name);
        else if (!declaration->refusal)
            near_names_offer(&near, declaration->name);
    }
    near_names_hint(&near, error);
}

static void explain(struct catalogue *catalogue, struct probe_pattern pattern, struct error *error)
{
    for (size_t i = 0; i < provider_library.count; i++) {
        const struct source *file = &provider_library.files[i];
        if (strcmp(pattern.provider, library_name_of(catalogue->arena, file)) == 0)
            explain_in(provider_in(catalogue, file), pattern.provider, pattern, error);
    }
}

const struct provider stable_providers = {
    .has = has_provider,
    .list = list_providers,
    .match = match,
    .describe = describe,
    .explain = explain,
};
