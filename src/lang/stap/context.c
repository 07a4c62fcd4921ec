/*
 * $variables, and the operators around them. In a return probe an argument, and whatever is reached
 * from it, has the value that it had on entry: it is saved there, unless the kernel keeps it.
 */
#include "lang/stap/bind.h"
#include "probe/user.h"

static const struct probe_signature NO_ARGUMENTS;

static const struct probe_signature *signature_of(struct script *s, const struct site *site)
{
    return site && site->probe ? catalogue_signature(s->catalogue, site->probe) : &NO_ARGUMENTS;
}

const struct probe_signature *stap_arguments_of(struct script *s, const struct site *site)
{
    if (!site || !stap_is_return(site))
        return signature_of(s, site);
    struct site entry = stap_entry_site(s, site);
    return signature_of(s, &entry);
}

/* $argN serves where the kernel does not name its arguments. */
static const struct probe_arg *find_argument(const struct probe_signature *signature,
                                             const char *name)
{
    for (uint32_t i = 0; i < signature->arg_count; i++)
        if (signature->args[i].name && strcmp(signature->args[i].name, name + 1) == 0)
            return &signature->args[i];
    if (strncmp(name, "$arg", strlen("$arg")) != 0)
        return NULL;
    char *end;
    size_t index = strtoul(name + strlen("$arg"), &end, 10) - 1;
    return !*end && index < signature->arg_count ? &signature->args[index] : NULL;
}

static bool is_about_return(const char *name)
{
    return strcmp(name, "$return") == 0 || strcmp(name, "$$return") == 0;
}

static bool is_at_hand(struct script *s, const struct site *site, const char *name)
{
    const struct probe_arg *argument = find_argument(signature_of(s, site), name);
    return argument && argument->location.place != AT_NOWHERE;
}

static void describe(const struct probe_arg *argument, size_t index, struct strbuf *out)
{
    strbuf_printf(out, "%s %zu %p %u %d;", argument->name ? argument->name : "", index,
                  (const void *)argument->type.btf, argument->type.id, !argument->location.place);
}

/* What $$name or $$provider is at a USDT probe; otherwise NULL. */
static const char *mark_name(const struct site *site, const char *name)
{
    const struct mark *mark = stap_is_in_process(site) ? site->probe->sites->mark : NULL;
    return !mark                             ? NULL
           : strcmp(name, "$$name") == 0     ? mark->name
           : strcmp(name, "$$provider") == 0 ? mark->provider
                                             : NULL;
}

void stap_describe_context(struct script *s, const struct site *site, const char *name,
                           struct strbuf *out)
{
    if (is_about_return(name)) {
        describe(&signature_of(s, site)->result, 0, out);
        return;
    }
    const struct probe_signature *signature = stap_arguments_of(s, site);
    const struct probe_arg *named = find_argument(signature, name);
    for (uint32_t i = 0; i < signature->arg_count; i++)
        if (name[1] == '$' || named == &signature->args[i])
            describe(&signature->args[i], i, out);
    /* A global, or a mark's name. */
    if (stap_is_in_process(site) && !named && (name[1] != '$' || mark_name(site, name)))
        strbuf_printf(out, "%u ", site->probe->id);
    strbuf_printf(out, "%d%s;", is_at_hand(s, site, name),
                  strcmp(name, "$$name") == 0 ? site->probe->name : "");
}

static enum ir_space space_of(const struct site *site)
{
    return stap_is_in_process(site) || strcmp(site->probe->provider, "syscall") == 0 ? IR_USER
                                                                                     : IR_KERNEL;
}

static struct node *argument_value(struct binder *b, const struct node *at,
                                   const struct probe_arg *argument)
{
    const struct probe_signature *signature = signature_of(b->script, b->site);
    bool is_result = argument == &signature->result;
    struct node *word =
        stap_node(b->script->arena, is_result ? NODE_RESULT : NODE_ARGUMENT, at->span);
    word->number = is_result ? 0 : argument - signature->args;
    if (argument->location.place == AT_SITE)
        word->number = argument->location.index;
    word->text = at->text;
    /* Only a replay gets this far on a machine without BTF, and is told so. */
    if (!argument->type.btf && strcmp(b->site->probe->provider, "syscall") == 0)
        catalogue_btf(b->script->catalogue, b->script->error);
    return stap_c_word(b, word, argument->type, space_of(b->site));
}

static bool has_result(struct binder *b)
{
    const struct probe_arg *result = &signature_of(b->script, b->site)->result;
    return b->site && stap_is_return(b->site) && result->location.place != AT_NOWHERE;
}

/* "name=0x1 other=0x2", or with a `depth`, each as $name$ or $name$$ shows it. */
static struct node *summary(struct binder *b, const struct node *node, int64_t depth)
{
    struct arena *arena = b->script->arena;
    const struct probe_signature *signature = signature_of(b->script, b->site);
    bool of_result = strcmp(node->text, "$$return") == 0;
    size_t count = of_result ? has_result(b) : signature->arg_count;
    const char *format = "";
    node_list values = {0};
    size_t first = strcmp(node->text, "$$locals") == 0 ? count - signature->local_count : 0;
    count -= strcmp(node->text, "$$parms") == 0 ? signature->local_count : 0;
    for (size_t i = first; i < count; i++) {
        bool is_lost =
            !of_result && stap_is_in_process(b->site) && !signature->args[i].location.place;
        const struct probe_arg *argument = of_result ? &signature->result : &signature->args[i];
        const char *name = of_result ? "return" : argument->name;
        struct node *value = argument_value(b, node, argument);
        format = arena_printf(arena, "%s%s%s=%s", format, i > first ? " " : "",
                              name ? name : arena_printf(arena, "arg%zu", i + 1),
                              is_lost ? "?"
                              : depth ? "%s"
                                      : "%#x");
        if (!is_lost)
            vec_push(arena, &values, depth ? stap_c_text(b, value, depth > 1) : value);
    }
    return stap_sprintf(b, node->span, format, values);
}

static bool is_summary(const struct node *node)
{
    static const char *const NAMES[] = {"$$parms", "$$vars", "$$locals", "$$return"};
    for (size_t i = 0; node->kind == NODE_CONTEXT && i < COUNT_OF(NAMES); i++)
        if (strcmp(node->text, NAMES[i]) == 0)
            return true;
    return false;
}

static struct node *symbol(struct binder *b, struct span span, const char *name,
                           struct error *error)
{
    struct arena *arena = b->script->arena;
    struct kernel_type type = {0};
    uint64_t address;
    if (catalogue_symbol(b->script->catalogue, arena_strndup(arena, name, strcspn(name, "@")),
                         &address, &type, error))
        return NULL;
    return stap_c_object(b, stap_number(arena, span, (int64_t)address), type, IR_KERNEL);
}

/* BTF has the types of only a few of the kernel's variables. */
static struct node *named_variable(struct binder *b, const struct node *node, bool needs_type)
{
    const char *name = child_of(node, 0)->text;
    struct error missing = {0};
    bool in_process = b->site && stap_is_in_process(b->site);
    struct node *global = in_process ? stap_process_global(b, node->span, name) : NULL;
    if (!global && in_process && !child_of(node, 1))
        return binder_fail(b, node->span, "the DWARF of %s has no variable %s",
                           b->site->names[SITE_MODULE], name);
    global = global ? global : symbol(b, node->span, name, &missing);
    if (!global)
        return binder_fail(b, node->span, "%s", missing.message);
    if (needs_type && !global->view.type.id) {
        binder_fail(b, node->span, "the kernel does not say what type '%s' has", name);
        error_hint(b->script->error,
                   "give its address, &@var(\"%s\"), to @cast, kernel_int or kernel_long", name);
    }
    return global;
}

static struct node *unknown(struct binder *b, const struct node *node)
{
    const struct probe_signature *signature = signature_of(b->script, b->site);
    struct node *nothing =
        binder_fail(b, node->span, "there is no %s at %s", node->text, b->site->names[SITE_POINT]);
    struct strbuf names = {0};
    for (uint32_t i = 0; i < signature->arg_count; i++)
        if (signature->args[i].name)
            strbuf_printf(&names, " $%s", signature->args[i].name);
        else
            strbuf_printf(&names, " $arg%u", i + 1);
    if (names.length)
        error_hint(b->script->error, "its arguments are%s", strbuf_text(&names));
    strbuf_free(&names);
    return nothing;
}

static struct node *context_variable(struct binder *b, const struct node *node)
{
    if (!b->site)
        return binder_fail(b, node->span, "a function has no %s: pass it in from the handler",
                           node->text);
    struct node *given = stap_node(b->script->arena, NODE_VARIABLE, node->span);
    given->text = arena_printf(b->script->arena, STAP_CONTEXT_PREFIX "%s", node->text + 1);
    if (dict_get(&b->body->names, given->text))
        return stap_bind(b, given);
    const struct probe *probe = b->site->probe;
    const struct probe_signature *signature = signature_of(b->script, b->site);
    const struct probe_arg *argument = find_argument(signature, node->text);
    if (argument && stap_is_in_process(b->site) && !argument->location.place)
        return binder_fail(
            b, node->span,
            "%s cannot be read at %s: the compiler has not kept it where a probe can reach",
            node->text, b->site->names[SITE_POINT]);
    if (mark_name(b->site, node->text))
        return stap_string(b->script->arena, node->span, mark_name(b->site, node->text));
    if (argument)
        return argument_value(b, node, argument);
    if (is_summary(node))
        return summary(b, node, 0);
    if (strcmp(node->text, "$return") == 0 && has_result(b))
        return argument_value(b, node, &signature->result);
    if (strcmp(node->text, "$$name") == 0 && probe && probe->hook == HOOK_TRACEPOINT)
        return stap_string(b->script->arena, node->span, probe->name);
    struct node *global = NULL;
    if (probe && strcmp(probe->provider, "fbt") == 0)
        global = symbol(b, node->span, node->text + 1, &(struct error){0});
    if (stap_is_in_process(b->site))
        global = stap_process_global(b, node->span, node->text + 1);
    return global && global->view.type.id ? global : unknown(b, node);
}

struct node *stap_save_at_entry(struct binder *b, struct span span, struct node *value)
{
    struct node *saved = stap_node(b->script->arena, NODE_ENTRY, span);
    saved->number = (int64_t)b->handler->at_entry.code->children.count;
    saved->view = value->view;
    stap_add_child(b->script->arena, b->handler->at_entry.code, value);
    return saved;
}

static struct node *at_entry(struct binder *b, struct span span, const struct node *expression)
{
    if (!b->site || !stap_is_return(b->site))
        return binder_fail(b, span, "@entry belongs in the handler of a .return probe");
    if (expression->kind == NODE_CONTEXT && is_at_hand(b->script, b->site, expression->text))
        return context_variable(b, expression);
    struct site site = stap_entry_site(b->script, b->site);
    struct binder early = *b;
    early.site = &site;
    early.body = &b->handler->at_entry;
    return stap_save_at_entry(b, span, stap_bind(&early, expression));
}

static bool starts_at_argument(const struct node *node)
{
    while (node->kind == NODE_MEMBER || node->kind == NODE_SUBSCRIPT || node->kind == NODE_PRETTY ||
           node->kind == NODE_ADDRESS)
        node = child_of(node, 0);
    return node->kind == NODE_CONTEXT && !is_about_return(node->text);
}

/* Binds the node for a trial, and takes back what that saved on entry. */
static bool can_bind(const struct binder *b, const struct node *node)
{
    struct script *s = b->script;
    struct error *error = s->error, trial = {0};
    node_list *saved = b->handler ? &b->handler->at_entry.code->children : &(node_list){0};
    size_t saved_count = saved->count;
    s->error = &trial;
    struct binder on_trial = *b;
    on_trial.is_trial = true;
    stap_bind(&on_trial, node);
    s->error = error;
    saved->count = saved_count;
    return !trial.set;
}

static struct node *defined(struct binder *b, const struct node *node)
{
    struct node *answer = stap_number(b->script->arena, node->span, can_bind(b, child_of(node, 0)));
    answer->is_decided = true;
    return answer;
}

struct node *stap_bind_context(struct binder *b, const struct node *node)
{
    const struct node *first = child_of(node, 0);
    if (b->script->options->skips_bad_variables && !b->is_trial && !can_bind(b, node))
        return node->kind == NODE_PRETTY ? stap_string(b->script->arena, node->span, "?")
                                         : stap_number(b->script->arena, node->span, 0);
    if (b->site && stap_is_return(b->site) && starts_at_argument(node))
        return at_entry(b, node->span, node);
    switch (node->kind) {
    case NODE_CONTEXT:
        return context_variable(b, node);
    case NODE_SYMBOL:
        return named_variable(b, node, true);
    case NODE_CAST:
        return stap_c_cast(b, stap_bind(b, first), child_of(node, 1), child_of(node, 2));
    case NODE_MEMBER:
        return stap_c_member(b, stap_bind(b, first), node);
    case NODE_SUBSCRIPT:
        return stap_c_element(b, stap_bind(b, first), stap_bind(b, child_of(node, 1)));
    case NODE_ADDRESS:
        return stap_c_address(b, first->kind == NODE_SYMBOL ? named_variable(b, first, false)
                                                            : stap_bind(b, first));
    case NODE_PRETTY:
        return b->site && is_summary(first) ? summary(b, first, node->number)
                                            : stap_c_text(b, stap_bind(b, first), node->number > 1);
    case NODE_DEFINED:
        return defined(b, node);
    default:
        return at_entry(b, node->span, first);
    }
}
