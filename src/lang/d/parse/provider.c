/*
 * The providers that a program declares for its USDT probes:
 *
 *   provider NAME { probe NAME(PARAMETER, ...) [: (PARAMETER, ...)]; ... };
 *
 * The types are the program's, which D may not know, so they are kept as text.
 */
#include "base/quantity.h"
#include "lang/d/parse/parser.h"

#define PREFIX_WORDS "const volatile struct union enum"

struct parameter {
    const char *type, *name;
    struct span span;
};

typedef VEC(struct parameter) parameters;

/* A word that is no keyword is the name, once there has been a type. An array is a pointer. */
static struct parameter parse_parameter(struct d_parser *p)
{
    struct parameter parameter = {.type = "", .span = p->token.span};
    bool has_type = false;
    for (; !parameter.name && (p->token.kind == T_WORD || d_at(p, "*")); d_advance(p)) {
        const char *word = p->token.text;
        bool is_joined = !*parameter.type || ends_with(parameter.type, "*");
        if (has_type && d_at_name(p))
            parameter.name = word;
        else
            parameter.type =
                arena_printf(p->c->arena, "%s%s%s", parameter.type, is_joined ? "" : " ", word);
        has_type |= !is_among(word, PREFIX_WORDS);
    }
    if (!has_type)
        d_unexpected(p, "a type");
    if (d_accept(p, "[")) {
        while (d_before(p, "]"))
            d_advance(p);
        parameter.type = arena_printf(p->c->arena, "%s *", parameter.type);
    }
    return parameter;
}

static parameters parse_parameters(struct d_parser *p)
{
    parameters list = {0};
    d_expect(p, "(");
    while (d_before(p, ")")) {
        if (list.count)
            d_expect(p, ",");
        struct parameter parameter = parse_parameter(p);
        if (list.count == MARK_MAX_ARGUMENTS)
            d_fail(p->c, parameter.span, "D_PROV_PRARGLEN", "a probe takes at most %d arguments",
                   MARK_MAX_ARGUMENTS);
        else if (strcmp(parameter.type, "void") != 0)
            vec_push(p->c->arena, &list, parameter);
    }
    return list;
}

/* A parameter of the second list names one of the first, or else has its place. */
static size_t source_of(struct d_parser *p, const parameters *passed, struct parameter seen,
                        size_t place)
{
    for (size_t i = 0; seen.name && i < passed->count; i++)
        if (passed->items[i].name && strcmp(passed->items[i].name, seen.name) == 0)
            return i;
    if (seen.name || place >= passed->count)
        d_fail(p->c, seen.span, "D_PROV_PRXLATOR", "the program passes no such argument");
    return place;
}

static struct mark_declaration parse_probe(struct d_parser *p, const char *provider)
{
    d_expect(p, "probe");
    struct mark_declaration probe = {.provider = provider, .name = p->token.text};
    if (p->token.kind == T_WORD)
        d_advance(p);
    else
        d_unexpected(p, "the probe's name");
    parameters passed = parse_parameters(p);
    bool is_mapped = d_accept(p, ":");
    parameters seen = is_mapped ? parse_parameters(p) : passed;
    d_expect(p, ";");
    vec_each(parameter, &passed)
        probe.passed_types[probe.passed_count++] = parameter->type;
    vec_each(parameter, &seen) {
        size_t place = probe.arg_count++;
        probe.args[place].type = parameter->type;
        probe.args[place].source = is_mapped ? source_of(p, &passed, *parameter, place) : place;
    }
    return probe;
}

static void parse_provider(struct d_parser *p, struct dict *seen, mark_declarations *probes)
{
    struct arena *arena = p->c->arena;
    const char *provider = d_expect_name(p);
    d_expect(p, "{");
    while (d_before(p, "}")) {
        struct span start = p->token.span;
        struct mark_declaration probe = parse_probe(p, provider);
        const char *key = arena_printf(arena, "%s:%s", provider, probe.name);
        if (dict_get(seen, key))
            d_fail(p->c, span_join(start, p->last), "D_PROV_PRDUP", "%s is declared twice", key);
        dict_set(arena, seen, key, p);
        vec_push(arena, probes, probe);
    }
}

/* The types and translators around the providers are for the scripts that trace them. */
int d_read_providers(struct d_compiler *c, mark_declarations *probes)
{
    struct dict seen = {0};
    vec_each(script, &c->request->scripts) {
        struct d_parser p = d_parser_of(c, script);
        while (p.token.kind != T_END) {
            if (d_accept(&p, "provider"))
                parse_provider(&p, &seen, probes);
            else if (p.token.kind == T_BAD)
                d_unexpected(&p, "a provider");
            else
                d_advance(&p);
        }
    }
    if (!probes->count)
        d_fail(c, (struct span){0}, NULL, "the script declares no provider with probes");
    return d_failed(c) ? -1 : 0;
}
