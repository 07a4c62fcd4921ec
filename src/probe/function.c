/*
 * Kernel functions. kallsyms says which there are, ftrace which of them can be probed, and BTF what
 * they take. Each symbol is a probe of its own, so a function and its clones share a name.
 *
 * fentry and fexit come first: they cost less, and fexit cannot run out of room as a kretprobe can.
 * But each takes a program of its own, so a big wildcard takes a batch of kprobes if there is one.
 *
 * rawfbt has the same functions under their symbols' whole names, as kprobes without types.
 */
#include <bpf/btf.h>
#include <stdio.h>

#include "probe/hook.h"
#include "probe/kernel_type.h"
#include "probe/pattern.h"
#include "probe/prototype.h"
#include "probe/provider.h"
#include "probe/recorded.h"
#include "probe/tracefs.h"

enum {
    BIG_WILDCARD = 32, /* functions */
    MAX_NAME_BYTES = 512,
    MAX_PADDING_BYTES = 8,
};

struct function_state {
    bool has_fentry, has_batch;
    bool asked_ftrace;
    struct dict traceable; /* by address; empty if ftrace would not say */
};

/* The functions of one name in one module. */
struct function {
    const struct kernel_symbol *symbol;
    VEC(uint64_t) addresses;
    bool shares_name;
};

typedef VEC(struct function *) function_list;

/*
 * What a handler itself runs through, the locks under that, and what runs while the CPU is idle or
 * between contexts. A probe there recurses or can stall the machine, so it must be named in full.
 */
static const char *const dangerous[] = {
    "*bpf_*",         "htab_*",          "*ftrace*",          "*kprobe*",
    "*fprobe*",       "*rethook*",       "trace_*",           "__traceiter_*",
    "__probestub_*",  "perf_trace_*",    "perf_swevent_*",    "rcu_*",
    "__rcu_*",        "*raw_spin_*",     "_raw_read_*",       "_raw_write_*",
    "*queued_spin_*", "queued_*_lock_*", "*pv_queued_*",      "*res_spin_*",
    "lock_acquire*",  "lock_release*",   "lockdep_*",         "migrate_disable",
    "migrate_enable", "preempt_count_*", "preempt_schedule*", "*irq_work*",
    "*_nofault*",     "arch_cpu_idle*",  "default_idle*",     "ct_*",
    "*nmi_*",         "text_poke*",      "__switch_to*",
};

static const struct {
    const char *names[2], *history, *maps;
} departed[] = {
    {{"lock_kernel", "unlock_kernel"},
     "the big kernel lock left Linux in 2.6.39",
     "--map lock_kernel=rtnl_lock --map unlock_kernel=rtnl_unlock"},
};

static bool is_dangerous(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(dangerous); i++)
        if (pattern_matches(dangerous[i], name))
            return true;
    return false;
}

/* kallsyms lists BPF programs and trampolines as if they were in modules. */
static bool is_function(const struct kernel_symbol *symbol)
{
    return symbol->is_code && strcmp(symbol->module, "bpf") != 0 &&
           !pattern_matches("__builtin__*", symbol->module);
}

/* f.isra.0 and f.constprop.0 are called in place of f. f.cold and f.part.0 are only pieces of it.
 */
static bool is_piece(const char *name)
{
    return strstr(name, ".cold") || strstr(name, ".part.");
}

static bool name_matches(const char *pattern, const char *name)
{
    const char *suffix = strchr(name, '.');
    if (!suffix || strchr(pattern, '.'))
        return pattern_matches(pattern, name);
    char plain[MAX_NAME_BYTES];
    snprintf(plain, sizeof(plain), "%.*s", (int)(suffix - name), name);
    return !is_piece(name) && pattern_matches(pattern, plain);
}

static void mark_traceable(struct catalogue *catalogue, uint64_t address)
{
    struct function_state *state = catalogue->functions;
    *dict_place(catalogue->arena, &state->traceable, &address, sizeof(address)) = state;
}

/* Each line is "ADDRESS NAME". ftrace's call may come after an instruction or two of padding. */
static void mark_by_address(struct catalogue *catalogue, const char *line)
{
    for (; *line; line += *line == '\n') {
        uint64_t call = strtoull(line, NULL, 16);
        for (uint64_t padding = 0; padding <= MAX_PADDING_BYTES; padding += sizeof(uint32_t))
            mark_traceable(catalogue, call - padding);
        line = strchrnul(line, '\n');
    }
}

/* Each line starts with one of the names of a function. Namesakes cannot be told apart. */
static void mark_by_name(struct catalogue *catalogue, const char *line)
{
    struct arena scratch = {0};
    struct dict names = {0};
    for (; *line; line += *line == '\n') {
        *dict_place(&scratch, &names, line, strcspn(line, " \n")) = &names;
        line = strchrnul(line, '\n');
    }
    vec_each(symbol, &catalogue->symbols.all) {
        if (symbol->is_code && dict_get(&names, symbol->name))
            mark_traceable(catalogue, symbol->address);
    }
    arena_free(&scratch);
}

static void read_traceable(struct catalogue *catalogue)
{
    struct strbuf text = {0};
    bool sees_addresses = vec_last(&catalogue->symbols.all).address;
    if (sees_addresses && tracefs_read("available_filter_functions_addrs", &text) == 0)
        mark_by_address(catalogue, strbuf_text(&text)); /* since Linux 6.5 */
    else if (tracefs_read("available_filter_functions", &text) == 0)
        mark_by_name(catalogue, strbuf_text(&text));
    strbuf_free(&text);
}

static bool suits_wildcard(struct catalogue *catalogue, const struct kernel_symbol *symbol)
{
    struct function_state *state = catalogue->functions;
    if (!state->asked_ftrace)
        read_traceable(catalogue);
    state->asked_ftrace = true;
    if (state->traceable.count && !dict_find(&state->traceable, &symbol->address, sizeof(uint64_t)))
        return false;
    return !is_dangerous(symbol->name);
}

/* In every module, so that it is known which names are ambiguous. */
static function_list find_functions(struct catalogue *catalogue, const char *pattern)
{
    struct arena *arena = catalogue->arena;
    function_list functions = {0};
    struct dict by_name = {0};
    bool named = pattern_is_literal(pattern);
    vec_each(symbol, &catalogue->symbols.all) {
        if (!name_matches(pattern, symbol->name) || !is_function(symbol) ||
            (!named && !suits_wildcard(catalogue, symbol)))
            continue;
        struct function *last = dict_get(&by_name, symbol->name);
        struct function *function = last;
        if (last)
            last->shares_name = true;
        if (!last || last->symbol->module != symbol->module) {
            function = arena_new(arena, struct function);
            *function = (struct function){.symbol = symbol, .shares_name = last};
            dict_set(arena, &by_name, symbol->name, function);
            vec_push(arena, &functions, function);
        }
        vec_push(arena, &function->addresses, symbol->address);
    }
    return functions;
}

/* A pattern that could mean either provider means fbt, or each call would fire twice. */
static bool claims_raw(const char *provider)
{
    return pattern_matches(provider, raw_function_provider.name) &&
           !pattern_matches(provider, function_provider.name);
}

static struct probe model_of(struct catalogue *catalogue, const struct function *function,
                             bool is_raw)
{
    const struct kernel_symbol *symbol = function->symbol;
    struct probe model = {
        .module = symbol->module,
        .function = arena_strndup(catalogue->arena, symbol->name, strcspn(symbol->name, ".")),
        .symbol = symbol->name,
        .addresses = function->addresses.items,
        .address_count = function->addresses.count,
    };
    if (is_raw)
        model.function = symbol->name;
    /* A clone may have lost arguments, and BTF does not say which of two namesakes it means. */
    if (!is_raw && !strchr(symbol->name, '.') && model.address_count == 1)
        model.target =
            type_library_find(catalogue->types, symbol->module, symbol->name, BTF_KIND_FUNC);
    return model;
}

static void add_function(struct catalogue *catalogue, const struct function *function,
                         struct probe_pattern pattern, bool by_fentry, probe_list *found)
{
    static const struct {
        const char *name;
        enum probe_hook trampoline, kprobe;
    } directions[] = {{"entry", HOOK_FENTRY, HOOK_KPROBE}, {"return", HOOK_FEXIT, HOOK_KRETPROBE}};

    bool is_raw = claims_raw(pattern.provider);
    struct probe model = model_of(catalogue, function, is_raw);
    bool named = pattern_is_literal(pattern.function);
    /* For fentry the kernel finds a function by its name alone. */
    by_fentry = by_fentry && model.target.id && !function->shares_name &&
                prototype_suits_fentry(model.target);
    for (size_t i = 0; i < COUNT_OF(directions); i++) {
        if (!pattern_matches(pattern.name, directions[i].name))
            continue;
        model.name = directions[i].name;
        model.hook = directions[i].trampoline;
        if (!by_fentry || (named && !hook_try(catalogue, &model, false)))
            model.hook = directions[i].kprobe;
        struct probe_entry *entry = catalogue_intern(
            catalogue, is_raw ? &raw_function_provider : &function_provider, model);
        entry->probe.named |= named;
        vec_push(catalogue->arena, found, &entry->probe);
    }
}

static bool could_match(struct probe_pattern pattern)
{
    return pattern_matches(pattern.name, "entry") || pattern_matches(pattern.name, "return");
}

bool catalogue_has_functions(struct catalogue *catalogue)
{
    if (catalogue_is_recorded(catalogue))
        return true;
    if (!catalogue->functions) {
        catalogue->functions = arena_new(catalogue->arena, struct function_state);
        catalogue->functions->has_fentry = hook_has_fentry(catalogue);
        catalogue->functions->has_batch = hook_has_batch(catalogue);
    }
    return catalogue->functions->has_fentry || hook_has_kprobes();
}

static int match(struct catalogue *catalogue, struct probe_pattern pattern, probe_list *found,
                 struct error *error)
{
    /* Where functions cannot be probed, only a pattern that names the provider gets to hear so. */
    if (!could_match(pattern) ||
        (!catalogue_has_functions(catalogue) && !pattern_is_literal(pattern.provider)))
        return 0;
    const struct function_state *state = catalogue->functions;
    if (!catalogue_btf(catalogue, error) || kallsyms_read(&catalogue->symbols, error) < 0)
        return -1;

    function_list functions = find_functions(catalogue, pattern.function);
    size_t count = 0;
    vec_each(function, &functions) {
        if (pattern_matches(pattern.module, (*function)->symbol->module))
            functions.items[count++] = *function;
    }
    bool by_fentry = state->has_fentry && !(state->has_batch && count > BIG_WILDCARD);
    for (size_t i = 0; i < count; i++)
        add_function(catalogue, functions.items[i], pattern, by_fentry, found);
    return 0;
}

/* Others return pointers, truth values or nothing, and their callers expect no error number. */
static bool can_return_errors(struct kernel_type function)
{
    uint32_t prototype = btf__type_by_id(function.btf, function.id)->type;
    struct kernel_type result = kernel_type_strip(
        kernel_type_at(function.btf, btf__type_by_id(function.btf, prototype)->type));
    const struct btf_type *type = btf__type_by_id(result.btf, result.id);
    return btf_is_int(type) && btf_int_encoding(type) == BTF_INT_SIGNED;
}

bool catalogue_let_override(struct catalogue *catalogue, const struct probe *probe)
{
    struct probe model = *probe;
    if ((probe->hook != HOOK_FENTRY && probe->hook != HOOK_KPROBE) || probe->address_count != 1 ||
        catalogue_is_recorded(catalogue))
        return false;
    model.hook = HOOK_FENTRY;
    model.overrides = true;
    model.target = type_library_find(catalogue->types, probe->module, probe->symbol, BTF_KIND_FUNC);
    if (!model.target.id || !can_return_errors(model.target) || !hook_try(catalogue, &model, false))
        return false;
    struct probe_entry *entry = catalogue->entries.items[probe->id - 1];
    entry->probe = model;
    entry->signature = NULL;
    return true;
}

static void describe(struct catalogue *catalogue, const struct probe_entry *entry,
                     struct probe_signature *signature)
{
    *signature = prototype_signature(catalogue->arena, &entry->probe);
}

/* The pattern did match this symbol, but for its module or its suffix. */
static void explain_symbol(const struct kernel_symbol *symbol, struct probe_pattern pattern,
                           struct error *error)
{
    if (is_piece(symbol->name))
        error_hint(error, "the compiler inlined %s, and left only its piece %s to probe",
                   pattern.function, symbol->name);
    else if (!pattern_matches(pattern.module, symbol->module))
        error_hint(error, "%s is in the module %s", symbol->name, symbol->module);
    else
        error_hint(error,
                   "wildcards leave out functions that are unsafe or impossible to probe, "
                   "such as %s",
                   symbol->name);
}

static void explain_absence(struct catalogue *catalogue, const char *name, struct error *error)
{
    for (size_t i = 0; i < COUNT_OF(departed); i++)
        if (strcmp(departed[i].names[0], name) == 0 || strcmp(departed[i].names[1], name) == 0)
            error_hint(error,
                       "%s is not in this kernel: %s. To probe another function in its "
                       "place, add %s",
                       name, departed[i].history, departed[i].maps);

    struct near_names near = {.wanted = name};
    vec_each(symbol, &catalogue->symbols.all) {
        if (is_function(symbol))
            near_names_offer(&near, symbol->name);
    }
    struct error guess = {0};
    near_names_hint(&near, &guess);
    error_hint(error,
               "%s is not in this kernel, or is inlined wherever it is used; %s%s "
               "--map %s=%s probes another function in its place",
               name, guess.hint, guess.hint[0] ? " Adding" : "adding", name,
               near.best[0].name ? near.best[0].name : "FUNCTION");
}

static void explain(struct catalogue *catalogue, struct probe_pattern pattern, struct error *error)
{
    if (!could_match(pattern) && pattern_is_literal(pattern.provider))
        error_hint(error, "a function has the probes entry and return: fbt::vfs_read:entry");
    if (!could_match(pattern) || !catalogue->symbols.all.count)
        return;
    bool module_seen = false;
    vec_each(symbol, &catalogue->symbols.all)
        module_seen = module_seen || pattern_matches(pattern.module, symbol->module);
    if (!module_seen)
        error_hint(error, "no module %s is loaded", pattern.module);

    const char *pieces = arena_printf(catalogue->arena, "%s.part.*", pattern.function);
    vec_each(symbol, &catalogue->symbols.all) {
        if (is_function(symbol) &&
            (name_matches(pattern.function, symbol->name) || pattern_matches(pieces, symbol->name)))
            explain_symbol(symbol, pattern, error);
    }
    if (pattern_is_literal(pattern.function))
        explain_absence(catalogue, pattern.function, error);
}

const struct provider function_provider = {
    .name = "fbt",
    .is_of_machine = true,
    .match = match,
    .describe = describe,
    .explain = explain,
};

const struct provider raw_function_provider = {
    .name = "rawfbt",
    .claims = claims_raw,
    .match = match,
    .describe = describe,
    .explain = explain,
};
