/* @define NAME(PARAMETERS) %( BODY %), and its use as @NAME(ARGUMENTS). */
#include "lang/stap/preprocess.h"

enum {
    MAX_DEPTH = 100,
    MAX_STEPS = 1 << 22, /* a few macros can multiply into more tokens than memory holds */
};

/* Tokens [at, end). The one at `end` exists, for messages to point at. */
struct run {
    const struct token *at, *end;
};

struct macro {
    words parameters;
    struct run body;
    const struct dict *neighbours; /* the macros of its file */
};

/* What @names mean within some tokens. */
struct scope {
    const struct dict *macros;
    const struct macro *within;
    const struct run *arguments;
    const struct scope *caller; /* where the arguments were written */
};

struct expander {
    struct arena *arena;
    struct dict *macros;
    struct macro_library *library;
    token_list out;
    unsigned depth, steps;
    struct error *error;
};

static int expand(struct expander *e, struct run run, const struct scope *scope);

static bool accept(struct run *run, const char *text)
{
    bool found = run->at < run->end && token_is(run->at, text);
    run->at += found;
    return found;
}

static int take_name(struct expander *e, struct run *run, const char **name)
{
    if (run->at == run->end || run->at->kind != TOKEN_NAME || run->at->text[0] == '@')
        return stap_expected(run->at, "a name", e->error);
    *name = arena_printf(e->arena, "@%s", run->at++->text);
    return 0;
}

static int take_parameters(struct expander *e, struct run *run, struct macro *macro)
{
    if (!accept(run, "(") || accept(run, ")"))
        return 0;
    do {
        const char *name = NULL;
        if (take_name(e, run, &name))
            return -1;
        vec_push(e->arena, &macro->parameters, name);
    } while (accept(run, ","));
    return accept(run, ")") ? 0 : stap_expected(run->at, "',' or ')'", e->error);
}

static int define(struct expander *e, struct run *run)
{
    struct macro *macro = arena_new(e->arena, struct macro);
    struct span span = run->at->span;
    const char *name = "";
    if (take_name(e, run, &name) || take_parameters(e, run, macro))
        return -1;
    if (strcmp(name, "@define") == 0 || dict_get(e->macros, name))
        return error_at(e->error, span, STAP_PARSE_ERROR, "%s is already defined", name);
    if (!accept(run, "%("))
        return stap_expected(run->at, "'%('", e->error);
    macro->body.at = run->at;
    for (int open = 1; open; run->at++) {
        if (run->at == run->end)
            return stap_expected(run->at, "'%)'", e->error);
        open += token_is(run->at, "%(") - token_is(run->at, "%)");
    }
    macro->body.end = run->at - 1;
    macro->neighbours = e->macros;
    dict_set(e->arena, e->macros, name, macro);
    return 0;
}

/* Up to the next comma or closing bracket that is not inside brackets of its own. */
static struct run take_argument(struct run *run)
{
    const struct token *start = run->at;
    for (int open = 0; run->at < run->end; run->at++) {
        const struct token *token = run->at;
        if (!open && (token_is(token, ",") || token_is(token, ")")))
            break;
        open += token_is(token, "(") + token_is(token, "[") + token_is(token, "{");
        open -= token_is(token, ")") + token_is(token, "]") + token_is(token, "}");
    }
    return (struct run){start, run->at};
}

static int invoke(struct expander *e, struct run *run, const struct macro *macro,
                  const struct scope *caller)
{
    const struct token *name = run->at - 1;
    size_t count = macro->parameters.count;
    struct run *arguments = arena_array(e->arena, struct run, count);
    bool fits = true;
    for (size_t i = 0; fits && i < count; i++) {
        fits = accept(run, i ? "," : "(");
        arguments[i] = take_argument(run);
    }
    if (count && !(fits && accept(run, ")")))
        return error_at(e->error, name->span, STAP_PARSE_ERROR,
                        "%s takes %zu argument%s in parentheses", name->text, count,
                        count == 1 ? "" : "s");
    if (!count && run->end - run->at >= 2 && token_is(run->at, "(") && token_is(run->at + 1, ")"))
        run->at += 2;
    return expand(e, macro->body, &(struct scope){macro->neighbours, macro, arguments, caller});
}

static int expand_token(struct expander *e, struct run *run, const struct scope *scope)
{
    const struct token *token = run->at++;
    if (token->kind == TOKEN_NAME && token->text[0] == '@') {
        if (token_is(token, "@define"))
            return define(e, run);
        for (size_t i = 0; scope->within && i < scope->within->parameters.count; i++)
            if (token_is(token, scope->within->parameters.items[i]))
                return expand(e, scope->arguments[i], scope->caller);
        const struct macro *macro = dict_get(scope->macros, token->text);
        if (macro && macro != scope->within)
            return invoke(e, run, macro, scope);
        if ((macro = e->library->find(e->library, token->text)))
            return invoke(e, run, macro, scope);
    }
    vec_push(e->arena, &e->out, *token);
    return e->error->set ? -1 : 0;
}

static int expand(struct expander *e, struct run run, const struct scope *scope)
{
    if (++e->depth > MAX_DEPTH)
        return error_at(e->error, run.at->span, STAP_PARSE_ERROR, "macros nest more than %d deep",
                        MAX_DEPTH);
    while (run.at < run.end) {
        if (e->depth > 1 && ++e->steps > MAX_STEPS)
            return error_at(e->error, run.at->span, STAP_PARSE_ERROR,
                            "macros expand to more than %d tokens", MAX_STEPS);
        if (expand_token(e, &run, scope))
            return -1;
    }
    e->depth--;
    return 0;
}

int stap_expand_macros(struct arena *arena, token_list *tokens, struct dict *macros,
                       struct macro_library *library, struct error *error)
{
    struct expander e = {.arena = arena, .macros = macros, .library = library, .error = error};
    const struct token *end = &vec_last(tokens);
    if (expand(&e, (struct run){tokens->items, end}, &(struct scope){.macros = macros}))
        return -1;
    vec_push(arena, &e.out, *end);
    *tokens = e.out;
    return 0;
}
