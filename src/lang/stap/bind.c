#include "lang/stap/bind.h"

#include "lang/stap/builtins.h"
#include "lang/stap/regex.h"

enum {
    MAX_DEPTH = 3000 /* of a tree, with those of the functions that it is first to call */
};

struct node *binder_fail(struct binder *b, struct span span, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    error_vat(b->script->error, span, STAP_SEMANTIC_ERROR, format, args);
    va_end(args);
    return stap_number(b->script->arena, span, 0);
}

static struct variable *new_variable(struct script *s, const char *name, struct span span)
{
    struct variable *variable = arena_new(s->arena, struct variable);
    variable->name = name;
    variable->span = span;
    return variable;
}

/* The global's variable, made when it is first asked for. */
static struct variable *global_variable(struct script *s, struct global_decl *decl)
{
    if (!decl->variable) {
        decl->variable = new_variable(s, decl->name, decl->span);
        decl->variable->global = decl;
        decl->variable->key_count = -1;
        vec_push(s->arena, &s->globals, decl->variable);
        stap_use(s, decl->unit);
    }
    return decl->variable;
}

static struct variable *local(struct script *s, struct body *body, const char *name,
                              struct span span)
{
    struct variable *variable = dict_get(&body->names, name);
    if (!variable) {
        variable = new_variable(s, name, span);
        dict_set(s->arena, &body->names, name, variable);
        vec_push(s->arena, &body->locals, variable);
    }
    return variable;
}

/* A parameter hides a global. A prologue's local does not. */
static void bind_variable(struct binder *b, struct node *node)
{
    struct global_decl *global = stap_find_global(b->script, b->unit, node->text);
    if (global && !(b->function && dict_get(&b->body->names, node->text)))
        node->variable = global_variable(b->script, global);
    else
        node->variable = local(b->script, b->body, node->text, node->span);
    if (!node->variable->global && node->children.count)
        binder_fail(b, node->span, "'%s' is used as an array, so it must be declared global",
                    node->text);
    node->view = node->variable->view;
}

static int by_priority(const void *a, const void *b)
{
    const struct function_decl *x = *(const struct function_decl *const *)a;
    const struct function_decl *y = *(const struct function_decl *const *)b;
    if (x->priority != y->priority)
        return x->priority < y->priority ? -1 : 1;
    return x->span.start < y->span.start ? -1 : 1;
}

/* The first call's arguments tell its parameters what they point at. */
static void bind_overload(struct script *s, struct function *function,
                          const struct function_decl *decl, const struct node *call)
{
    struct body *body = arena_new(s->arena, struct body);
    vec_push(s->arena, &function->overloads, body);
    for (size_t i = 0; i < decl->parameters.count; i++) {
        struct variable *parameter = local(s, body, decl->parameters.items[i].name, decl->span);
        parameter->type.type = decl->parameters.items[i].type;
        parameter->is_written = true;
        parameter->view = child_of(call, i)->view;
    }
    if (decl->result)
        function->result.type = decl->result;
    struct binder b = {.script = s, .unit = decl->unit, .body = body, .function = function};
    body->code = stap_bind(&b, decl->body);
}

static bool returns_value(const struct node *node, void *unused)
{
    (void)unused;
    return node->kind == NODE_RETURN && child_of(node, 0);
}

static struct function *function_of(struct script *s, function_decl_list decls,
                                    const struct node *call)
{
    void **place = dict_place(s->arena, &s->functions_by_decl, decls.items, sizeof(void *));
    struct function *function = *place;
    if (function && function->failure && !s->error->set)
        *s->error = *function->failure;
    if (function)
        return function;
    function = *place = arena_new(s->arena, struct function);
    vec_push(s->arena, &s->functions, function);
    qsort(decls.items, decls.count, sizeof(void *), by_priority);
    function->decl = decls.items[0];
    stap_use(s, function->decl->unit);

    bool has_result = false;
    function->is_being_bound = true;
    vec_each(decl, &decls) {
        bind_overload(s, function, *decl, call);
        has_result =
            has_result || (*decl)->result || stap_any_node((*decl)->body, returns_value, s);
    }
    function->is_being_bound = false;
    if (!has_result)
        function->result.type = TYPE_VOID;
    if (s->error->set) {
        function->failure = arena_copy(s->arena, s->error, sizeof(*s->error));
        function->overloads.count = 0;
    }
    return function;
}

static void bind_call(struct binder *b, struct node *call)
{
    struct script *s = b->script;
    int count = (int)call->children.count;
    function_decl_list decls = stap_find_functions(s, b->unit, call->text, count);
    /* A sample has no function of its own, but the one that it has interrupted. */
    if (!decls.count && b->site && b->site->probe && b->site->probe->hook == HOOK_PROFILE &&
        strcmp(call->text, "probefunc") == 0)
        decls = stap_find_functions(s, b->unit, "__sampled_function", count);
    if (decls.count) {
        call->function = function_of(s, decls, call);
        call->view = call->function->view;
        vec_push(s->arena, &b->body->callees, call->function);
        b->body->traits |= call->function->is_being_bound ? TRAIT_RECURSES : 0;
    } else if ((call->builtin = stap_find_builtin(s, call->text, count))) {
        b->body->traits |= call->builtin->traits;
    } else if (stap_find_functions(s, b->unit, call->text, -1).count ||
               stap_find_builtin(s, call->text, -1)) {
        binder_fail(b, call->span, "no function '%s' takes %d argument%s", call->text, count,
                    count == 1 ? "" : "s");
    } else {
        binder_fail(b, call->span, "there is no function '%s'", call->text);
    }
}

static void pass_view(struct c_view *to, const struct node *from)
{
    if (from && !to->pointee.id)
        *to = from->view;
}

static void need_variable(struct binder *b, const struct node *written, const char *user)
{
    if (written->kind == NODE_CONTEXT || written->kind == NODE_MEMBER)
        binder_fail(b, written->span, "sonde only observes: it cannot change '%s'", written->text);
    else if (written->kind != NODE_VARIABLE)
        binder_fail(b, written->span, "'%s' needs a variable or an element of an array", user);
}

/* What is left to do once the children are bound. */
static void finish(struct binder *b, struct node *node, const struct node *written)
{
    switch (node->kind) {
    case NODE_VARIABLE:
        bind_variable(b, node);
        break;
    case NODE_CALL:
        bind_call(b, node);
        break;
    case NODE_MATCH:
        node->regex = stap_regex_compile(b->script->arena, child_of(node, 1), b->script->error);
        break;
    case NODE_CHOICE:
        pass_view(&node->view, child_of(node, 1));
        pass_view(&node->view, child_of(node, 2));
        break;
    case NODE_RETURN:
        pass_view(&b->function->view, child_of(node, 0));
        break;
    case NODE_ASSIGN:
    case NODE_POSTFIX:
    case NODE_EXTRACT:
    case NODE_HISTOGRAM:
    case NODE_DELETE:
        need_variable(b, child_of(written, 0), node->text);
        if (node->kind == NODE_ASSIGN && node->op == IR_MOVE && !b->script->error->set)
            pass_view(&child_of(node, 0)->variable->view, child_of(node, 1));
        break;
    case NODE_BREAK:
    case NODE_CONTINUE:
        if (!b->loops)
            binder_fail(b, node->span, "'%s' is not in a loop", node->text);
        break;
    default:
        break;
    }
}

static struct node *decided(struct binder *b, const struct node *node, bool truth)
{
    struct node *number = stap_number(b->script->arena, node->span, truth);
    number->is_decided = true;
    return number;
}

/* What a node comes to if @defined has decided its first child; NULL if that settles nothing. */
static struct node *short_cut(struct binder *b, const struct node *node, const struct node *first)
{
    if (!first || !first->is_decided)
        return NULL;
    if (node->kind == NODE_IF || node->kind == NODE_CHOICE) {
        const struct node *branch = child_of(node, first->number ? 1 : 2);
        return branch ? stap_bind(b, branch) : stap_node(b->script->arena, NODE_BLOCK, node->span);
    }
    if (node->kind == (first->number ? NODE_OR : NODE_AND))
        return decided(b, node, first->number);
    return NULL;
}

static struct node *fold(struct binder *b, struct node *node)
{
    const struct node *left = child_of(node, 0), *right = child_of(node, 1);
    if (!left || !right || left->kind != NODE_NUMBER || !right->is_decided)
        return node;
    if (node->kind == NODE_COMPARE)
        return decided(b, node, ir_holds(node->op, left->number, right->number));
    if ((node->kind == NODE_AND || node->kind == NODE_OR) && left->is_decided)
        return decided(b, node, right->number);
    return node;
}

/* The loops of the library's macros have their own variables, for arrays of any types. */
static void renew_loop_variables(struct binder *b, const struct node *loop)
{
    for (size_t i = FOREACH_VALUE; i < loop->children.count; i++) {
        const struct node *name = child_of(loop, i);
        if (name && name->kind == NODE_VARIABLE &&
            strncmp(name->text, "__key", strlen("__key")) == 0)
            dict_set(b->script->arena, &b->body->names, name->text, NULL);
    }
}

static struct node *bind_plain(struct binder *b, const struct node *written)
{
    struct arena *arena = b->script->arena;
    struct node *node = arena_copy(arena, written, sizeof(*written)), *cut;
    memset(&node->children, 0, sizeof(node->children));
    bool is_loop = node->kind == NODE_FOR || node->kind == NODE_FOREACH;
    if (is_loop && b->unit->origin != UNIT_LIBRARY)
        b->body->traits |= TRAIT_LOOPS;
    if (node->kind == NODE_FOREACH)
        renew_loop_variables(b, written);
    b->loops += is_loop;
    vec_each(child, &written->children) {
        stap_add_child(arena, node, *child ? stap_bind(b, *child) : NULL);
        if (node->children.count == 1 && (cut = short_cut(b, written, child_of(node, 0))))
            return cut;
    }
    b->loops -= is_loop;
    finish(b, node, written);
    return fold(b, node);
}

struct node *stap_bind(struct binder *b, const struct node *node)
{
    struct script *s = b->script;
    if (s->error->set || s->depth == MAX_DEPTH)
        return binder_fail(b, node->span, "calls and expressions nest more than %d deep",
                           MAX_DEPTH);
    node = stap_file_access(b, node);
    bool is_bucket = node->kind == NODE_SUBSCRIPT && child_of(node, 0)->kind == NODE_HISTOGRAM;
    s->depth++;
    struct node *bound = node->kind >= NODE_SUBSCRIPT && node->kind <= NODE_ENTRY && !is_bucket
                             ? stap_bind_context(b, node)
                             : bind_plain(b, node);
    s->depth--;
    return bound;
}
