/* Probe points: dotted components with wildcards and arguments, where a.{b,c} is a.b, a.c. */
#include "lang/stap/parser.h"

enum {
    MAX_POINTS = 10000,
    MAX_COMPONENTS = 32,
};

static bool continues_name(const struct token *token)
{
    return token_is(token, "*") || token->kind == TOKEN_NUMBER ||
           (token->kind == TOKEN_NAME && token->text[0] != '@');
}

static struct point component(struct parser *p)
{
    struct point point = {.span = p->at->span};
    struct component component = {.name = ""};
    if (!continues_name(p->at) || p->at->kind == TOKEN_NUMBER) {
        parser_expected(p, "a probe point");
        return point;
    }
    struct strbuf name = {0};
    do
        strbuf_puts(&name, p->at++->text);
    while (p->at->glued && continues_name(p->at));
    component.name = arena_strdup(p->arena, strbuf_text(&name));
    strbuf_free(&name);
    if (parser_accept(p, "(")) {
        component.argument = stap_parse_literal(p);
        parser_expect(p, ")");
    }
    point.span = span_join(point.span, p->at[-1].span);
    vec_push(p->arena, &point.components, component);
    return point;
}

static point_list alternatives(struct parser *p)
{
    point_list list = {0};
    if (!parser_accept(p, "{")) {
        vec_push(p->arena, &list, component(p));
    } else if (++p->depth > MAX_COMPONENTS) {
        parser_fail(p, p->at->span, "braces nest more than %d deep", MAX_COMPONENTS);
    } else {
        list = stap_parse_points(p);
        parser_expect(p, "}");
        p->depth--;
    }
    return list;
}

static struct point joined(struct parser *p, const struct point *head, const struct point *tail)
{
    struct point point = *tail;
    if (head->optional || head->sufficient || head->condition)
        parser_fail(p, head->span, "?, ! and conditions belong at the end of a probe point");
    if (head->components.count + tail->components.count > MAX_COMPONENTS)
        parser_fail(p, head->span, "a probe point has at most %d components", MAX_COMPONENTS);
    point.span = span_join(head->span, tail->span);
    memset(&point.components, 0, sizeof(point.components));
    vec_each(component, &head->components)
        vec_push(p->arena, &point.components, *component);
    vec_each(component, &tail->components)
        vec_push(p->arena, &point.components, *component);
    return point;
}

static point_list dotted(struct parser *p)
{
    point_list heads = alternatives(p);
    while (parser_accept(p, ".")) {
        point_list tails = alternatives(p), all = {0};
        if (heads.count * tails.count > MAX_POINTS) {
            parser_fail(p, p->at->span, "braces give more than %d probe points", MAX_POINTS);
            break;
        }
        vec_each(head, &heads)
            vec_each(tail, &tails)
                vec_push(p->arena, &all, joined(p, head, tail));
        heads = all;
    }
    return heads;
}

point_list stap_parse_points(struct parser *p)
{
    point_list all = {0};
    do {
        point_list points = dotted(p);
        bool sufficient = parser_accept(p, "!");
        bool optional = sufficient || parser_accept(p, "?");
        struct node *condition = NULL;
        if (parser_accept(p, "if")) {
            parser_expect(p, "(");
            condition = stap_parse_expression(p);
            parser_expect(p, ")");
        }
        vec_each(point, &points) {
            point->sufficient |= sufficient;
            point->optional |= optional;
            point->condition = condition ? condition : point->condition;
            vec_push(p->arena, &all, *point);
        }
    } while (parser_accept(p, ","));
    return all;
}
