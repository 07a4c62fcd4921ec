#include "lang/d/scope.h"

#include "lang/d/builtin/builtin.h"
#include "lang/d/compiler.h"

const struct d_symbol *d_find_symbol(struct d_compiler *c, const struct d_scope *scope,
                                     const char *name)
{
    const struct d_symbol *symbol = dict_get(&scope->symbols, name);
    if (symbol)
        return symbol;
    const char *arrow = strchr(name, '>');
    d_library_load(c, arrow ? arrow + 1 : name);
    symbol = dict_get(&c->library.symbols, name);
    return symbol && symbol->kind == D_IS_VARIABLE && scope != &c->library ? NULL : symbol;
}

struct d_type *d_find_tag(struct d_compiler *c, const struct d_scope *scope, const char *tag)
{
    struct d_type *type = dict_get(&scope->tags, tag);
    return type ? type : dict_get(&c->library.tags, tag);
}

void d_define(struct d_compiler *c, struct d_scope *scope, const char *name, struct span span,
              struct d_symbol symbol)
{

    if (dict_get(&scope->symbols, name))
        d_fail(c, span, "D_DECL_IDRED", "%s is already declared", name);
    else if (d_find_builtin(name))
        d_fail(c, span, "D_DECL_IDRED", "%s is built into D, and cannot be declared", name);
    dict_set(c->arena, &scope->symbols, name, arena_copy(c->arena, &symbol, sizeof(symbol)));
}

struct d_variable *d_define_variable(struct d_compiler *c, struct d_scope *scope,
                                     struct d_variable model)
{
    struct d_variable *variable = arena_copy(c->arena, &model, sizeof(model));
    d_define(c, scope, model.name, model.span,
             (struct d_symbol){.kind = D_IS_VARIABLE, .variable = variable});
    vec_push(c->arena, &c->variables, variable);
    return variable;
}

const char *d_scoped_name(struct d_compiler *c, enum ir_scope scope, const char *name)
{
    if (scope == IR_GLOBAL)
        return name;
    return arena_printf(c->arena, "%s->%s", scope == IR_THREAD ? "self" : "this", name);
}
