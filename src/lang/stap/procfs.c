/* procfs probes, their $value, and the built-in functions behind that. */
#include "lang/stap/bind.h"
#include "lang/stap/builtins.h"
#include "lang/stap/families.h"
#include "lang/stap/lower.h"

int stap_match_procfs(struct request *r)
{
    struct script *s = r->script;
    const struct node *given = r->point.components.items[0].argument;
    const struct component *mask = stap_component_named(r, "umask");
    const char *name = given ? given->text : "command";
    if (!*name || *name == '.' || strchr(name, '/'))
        return script_fail(s, r->point.span,
                           "a file's name cannot be empty, start with a dot or have a slash");
    bool is_keys = strcmp(name, "__keys") == 0, is_input = is_keys || strcmp(name, "__stdin") == 0;
    enum file_kind kind = stap_component_named(r, "read") ? FILE_READ : FILE_WRITTEN;
    s->files.module = s->options->module;
    s->files.most_written = s->options->limits.string_size - 1;
    struct script_file *file =
        script_file(s->arena, &s->files, is_input ? FILE_INPUT : kind, is_input ? "" : name);
    file->wants_keys |= is_keys;
    if (mask)
        file->mode = (kind == FILE_READ ? 0444 : 0222) & ~mask->argument->number;
    stap_add_site(r, catalogue_triggered(s->catalogue, &file->trigger));
    return 0;
}

static bool is_value(const struct node *node)
{
    return node && node->kind == NODE_CONTEXT && strcmp(node->text, "$value") == 0;
}

const struct node *stap_file_access(struct binder *b, const struct node *node)
{
    bool changes = node->kind == NODE_ASSIGN && is_value(child_of(node, 0)) &&
                   (node->op == IR_MOVE || node->op == IR_JOIN);
    if (!(changes || is_value(node)) || !b->site || !b->site->probe || !b->site->probe->trigger)
        return node;
    struct node *call = stap_node(b->script->arena, NODE_CALL, node->span);
    call->text = !changes ? "__file_value" : node->op == IR_MOVE ? "__file_set" : "__file_append";
    if (changes)
        stap_add_child(b->script->arena, call, child_of(node, 1));
    return call;
}

enum access {
    GET,
    SET,
    APPEND,
    LINE
};

struct file_action {
    struct stap_action base;
    enum access access;
};

static int run_access(const struct ir_action *action, struct host *host, const struct datum *args,
                      struct datum *result)
{
    const struct file_action *own = (const struct file_action *)action;
    struct script_file *file = own->base.lowering->script->files.firing;
    (void)host;
    if (result) {
        bool has_text = file && (own->access == GET || *strbuf_text(&file->value) == '\n');
        const char *text =
            has_text ? strbuf_text(own->access == GET ? &file->value : &file->line) : "";
        *result = (struct datum){.bytes = text, .length = strlen(text)};
    } else if (file) {
        file->value.length = own->access == SET ? 0 : file->value.length;
        strbuf_add(&file->value, args[0].bytes, args[0].length);
    }
    return 0;
}

static struct ir_value lower_access(struct emitter *e, const struct node *call,
                                    const struct ir_value *args)
{
    struct file_action *own = (struct file_action *)stap_action_new(
        e->lowering, sizeof(*own), (struct ir_action){.run = run_access, .name = "$value"});
    own->access = call->builtin->detail;
    return stap_on_host(e, call, &own->base.action, args, call->children.count);
}

const struct builtin stap_file_builtins[] = {
    {"__file_value", 's', "", lower_access, GET, 0},
    {"__file_set", 'v', "s", lower_access, SET, 0},
    {"__file_append", 'v', "s", lower_access, APPEND, 0},
    {"__input_line", 's', "", lower_access, LINE, 0}, /* "" until it is whole */
    {0},
};
