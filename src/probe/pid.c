/*
 * pidN:MODULE:FUNCTION:entry, return, or the offset of an instruction in hexadecimal. With "-" for
 * the function, the name is an address in the process, which serves where there are no symbols.
 */
#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

#include "base/quantity.h"
#include "probe/pattern.h"
#include "probe/user_state.h"
#include "sym/code.h"

enum {
    MAX_PROBES = 250000
};

struct request {
    struct catalogue *catalogue;
    struct probe_pattern pattern;
    probe_list *found;
};

static const char *digits_at_end(const char *provider)
{
    const char *digits = strchr(provider, '\0');
    while (digits > provider && isdigit((unsigned char)digits[-1]))
        digits--;
    return digits;
}

static pid_t pid_of(const char *provider)
{
    return user_parse_pid(digits_at_end(provider));
}

/* What comes before the pid may be a pattern. */
static bool claims(const char *provider)
{
    char name[32];
    snprintf(name, sizeof(name), "pid%s", digits_at_end(provider));
    return *digits_at_end(provider) && pattern_matches(provider, name);
}

static struct probe *probe_of(const struct request *r, const struct user_function *function,
                              const char *name)
{
    struct arena *arena = r->catalogue->arena;
    return user_probe(r->catalogue,
                      (struct probe){
                          .provider = arena_printf(arena, "pid%d", function->module.pid),
                          .module = function->module.file->name,
                          .function = function->name,
                          .symbol = function->linked,
                          .name = arena_strdup(arena, name),
                          .hook = strcmp(name, "return") == 0 ? HOOK_URETPROBE : HOOK_UPROBE,
                          .named = pattern_is_literal(r->pattern.function),
                      });
}

static void match_edge(const struct request *r, const struct user_function *function,
                       const char *name)
{
    if (!pattern_matches(r->pattern.name, name))
        return;
    struct probe *probe = probe_of(r, function, name);
    if (user_add_function(r->catalogue, probe, function, NULL, 0) == 0)
        user_found(r->catalogue, r->found, probe);
}

static void add_instruction(const struct request *r, const struct user_function *function,
                            const char *name, uint64_t address)
{
    struct user_site site = user_entry_site(function->module.file, address, function->module.pid);
    struct probe *probe = probe_of(r, function, name);
    site.kind = SITE_EXACT;
    if (user_add_instruction(r->catalogue, probe, site) < 0 && !pattern_is_literal(r->pattern.name))
        user_leave_out(r->catalogue, probe, site.file);
    user_found(r->catalogue, r->found, probe);
}

static void match_offsets(const struct request *r, const struct user_function *function)
{
    instruction_list code = {0};
    char name[2 * sizeof(uint64_t) + 1], *end;
    uint64_t wanted = strtoull(r->pattern.name, &end, 16);
    if (*end && pattern_is_literal(r->pattern.name))
        return;
    if (!*end)
        user_refuse(r->catalogue, "no instruction of %s starts at offset %#" PRIx64, function->name,
                    wanted);
    code_decode_all(function->module.file, &function->body, &code);
    vec_each(instruction, &code) {
        uint64_t offset = instruction->address - function->body.address;
        snprintf(name, sizeof(name), "%" PRIx64, offset);
        if (*end ? pattern_matches(r->pattern.name, name) : offset == wanted)
            add_instruction(r, function, name, instruction->address);
    }
    vec_free(&code);
}

/* In the program, it may also be the address that was linked for, as objdump shows it. */
static void match_address(const struct request *r, const struct user_module *module)
{
    char *end;
    uint64_t address = strtoull(r->pattern.name, &end, 16);
    if (address >= module->bias || !module->is_program)
        address -= module->bias;
    if (!*end && elf_file_bytes(module->file, address).size &&
        user_starts_instruction(r->catalogue, module->file, address))
        add_instruction(r, &(struct user_function){*module, "-", .linked = "-"}, r->pattern.name,
                        address);
}

/* libc stands in for the libraries whose functions have moved into it. */
static bool wants_module(struct probe_pattern pattern, const struct user_module *module)
{
    return user_module_matches(module, pattern.module) ||
           (user_moved_functions(pattern.module) && user_module_matches(module, "libc"));
}

static const char *functions_wanted(struct probe_pattern pattern, const struct user_module *module)
{
    return !user_module_matches(module, pattern.module) && pattern_matches(pattern.function, "")
               ? user_moved_functions(pattern.module)
               : pattern.function;
}

static void match_module(struct catalogue *catalogue, struct probe_pattern pattern,
                         const struct user_module *module, probe_list *found)
{
    struct request r = {catalogue, pattern, found};
    function_list functions = {0};
    if (!wants_module(pattern, module))
        return;
    const char *wanted = functions_wanted(pattern, module);
    if (strcmp(wanted, "-") == 0)
        match_address(&r, module);
    else
        user_functions_match(catalogue, module, wanted, &functions);
    for (size_t i = 0; i < functions.count && found->count <= MAX_PROBES; i++) {
        match_edge(&r, &functions.items[i], "entry");
        match_edge(&r, &functions.items[i], "return");
        match_offsets(&r, &functions.items[i]);
    }
}

static int find_modules(struct catalogue *catalogue, struct probe_pattern pattern,
                        module_list *modules, struct error *error)
{
    return user_modules_of(catalogue, pid_of(pattern.provider),
                           strcmp(pattern.module, "a.out") != 0, modules, error);
}

static int match(struct catalogue *catalogue, struct probe_pattern pattern, probe_list *found,
                 struct error *error)
{
    module_list modules = {0};
    user_state(catalogue)->refusal.set = false;
    if (!pid_of(pattern.provider))
        return 0;
    if (find_modules(catalogue, pattern, &modules, error) < 0)
        return -1;
    vec_each(module, &modules)
        match_module(catalogue, pattern, module, found);
    if (found->count <= MAX_PROBES)
        return 0;
    error_set(error, "%s:%s:%s:%s matches more than %d probes", pattern.provider, pattern.module,
              pattern.function, pattern.name, MAX_PROBES);
    return error_hint(error, "name a module, or end it with :entry or :return");
}

static int await(struct catalogue *catalogue, struct probe_pattern pattern, bool is_patient,
                 probe_list *found, struct error *error)
{
    module_list modules = {0};
    (void)is_patient;
    if (find_modules(catalogue, pattern, &modules, error) < 0)
        return -1;
    struct user_wish wish = {
        pattern,
        pid_of(pattern.provider),
        match_module,
        .wants_entries = strcmp(pattern.name, "return") != 0,
        .wants_returns = pattern_matches(pattern.name, "return"),
        .is_narrow = pattern_is_literal(pattern.function) && pattern_is_literal(pattern.name),
    };
    if (strcmp(pattern.function, "-") != 0)
        user_add_wish(catalogue, wish, &modules, found);
    return 0;
}

static bool has_function(struct catalogue *catalogue, const module_list *modules, const char *name)
{
    function_list functions = {0};
    vec_each(module, modules)
        user_functions_match(catalogue, module, name, &functions);
    return functions.count;
}

/* Says which part of the description is at fault, with DTrace's tag for that. */
static void blame_part(struct catalogue *catalogue, struct probe_pattern pattern,
                       const module_list *named, struct error *error)
{
    bool is_offset = !pattern.name[strspn(pattern.name, "0123456789abcdefABCDEF")];
    if (strcmp(pattern.function, "-") == 0) {
        error->tag = is_offset ? "D_PROC_LIB" : "D_PROC_NAME";
        error_hint(error, "after -, the name is the address of an instruction in the process, "
                          "in hexadecimal");
    } else if (!is_offset && pattern_is_literal(pattern.name) &&
               !is_among(pattern.name, "entry return")) {
        error->tag = "D_PROC_NAME";
        error_hint(error, "the name is entry, return, or an offset in hexadecimal");
    } else if (!has_function(catalogue, named, pattern.function)) {
        error->tag = "D_PROC_FUNC";
    } else if (is_offset) {
        error->tag = "D_PROC_OFF";
    }
}

static void explain(struct catalogue *catalogue, struct probe_pattern pattern, struct error *error)
{
    module_list modules = {0}, named = {0};
    struct error failure = {0};
    if (!pid_of(pattern.provider)) {
        error->tag = "D_PROC_BADPID";
        error_hint(error, "%s is not a process id", digits_at_end(pattern.provider));
        return;
    }
    user_explain_refusal(catalogue, error);
    if (find_modules(catalogue, pattern, &modules, &failure) < 0) {
        error_hint(error, "%s", failure.message);
        return;
    }
    vec_each(module, &modules)
        if (wants_module(pattern, module))
            vec_push(catalogue->arena, &named, *module);
    if (!named.count)
        error_hint(error, "the process has not loaded %s; if it will, add -Z", pattern.module);
    else
        blame_part(catalogue, pattern, &named, error);
    user_explain_function(&named, pattern.function, error);
}

const struct provider pid_provider = {
    .name = "pidPID",
    .is_of_machine = true,
    .claims = claims,
    .match = match,
    .await = await,
    .explain = explain,
};
