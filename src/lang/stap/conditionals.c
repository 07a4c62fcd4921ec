/* %( CONDITION %? TOKENS %: TOKENS %). A branch that is not taken is not looked into. */
#include <fnmatch.h>
#include <sys/utsname.h>
#include <zlib.h>

#include "ir/ops.h"
#include "lang/stap/ast.h"
#include "lang/stap/preprocess.h"
#include "probe/recorded.h"

struct chooser {
    struct arena *arena;
    const struct stap_options *options;
    struct catalogue *catalogue;
    const struct token *at;
    struct token *out; /* never ahead of `at` */
    unsigned depth;
    struct error *error;
};

struct operand {
    enum {
        NUMBER,
        TEXT,
        VERSION, /* ordered by its numbers, and equal to a pattern that matches it */
        WORD,    /* the same, but has no order */
        SETTING, /* of the kernel's build: a number or a word, as the other side is */
        SWITCH,  /* 0 or 1 */
    } kind;
    const char *text;
    int64_t number;
};

static bool accept(struct chooser *c, const char *text)
{
    bool found = token_is(c->at, text);
    c->at += found;
    return found;
}

/* "" if it is not set, or if the kernel does not say. */
static const char *kernel_setting(struct arena *arena, const char *release, const char *name)
{
    gzFile file = gzopen("/proc/config.gz", "re");
    if (!file)
        file = gzopen(arena_printf(arena, "/boot/config-%s", release), "re");
    const char *value = "";
    char line[512];
    size_t length = strlen(name);
    while (file && !*value && gzgets(file, line, sizeof(line)))
        if (strncmp(line, name, length) == 0 && line[length] == '=')
            value = arena_strndup(arena, line + length + 1, strcspn(line + length + 1, "\n"));
    if (file)
        gzclose(file);
    return value;
}

static bool name_operand(struct chooser *c, const char *name, struct operand *operand)
{
    struct utsname *system = arena_new(c->arena, struct utsname);
    uname(system);
    const char *release = catalogue_fact(c->catalogue, "release", system->release);
    const char *machine = catalogue_fact(c->catalogue, "machine", system->machine);
    if (strncmp(name, "CONFIG_", strlen("CONFIG_")) == 0) {
        const char *value =
            catalogue_fact(c->catalogue, name, kernel_setting(c->arena, release, name));
        *operand = (struct operand){SETTING, value, strtoll(value, NULL, 0)};
        return true;
    }
    const struct {
        const char *name;
        struct operand value;
    } facts[] = {
        {"kernel_v", {VERSION, arena_strndup(c->arena, release, strcspn(release, "-+")), 0}},
        {"kernel_vr", {VERSION, release, 0}},
        {"systemtap_v", {VERSION, c->options->version, 0}},
        {"arch", {WORD, strcmp(machine, "aarch64") == 0 ? "arm64" : machine, 0}},
        {"runtime", {WORD, "kernel", 0}},
        {"systemtap_privilege", {WORD, "stapdev", 0}},
        {"guru_mode", {SWITCH, "", c->options->guru}},
    };
    for (size_t i = 0; i < COUNT_OF(facts); i++)
        if (strcmp(facts[i].name, name) == 0) {
            *operand = facts[i].value;
            return true;
        }
    return false;
}

static int take_operand(struct chooser *c, struct operand *operand)
{
    bool negative = accept(c, "-");
    const struct token *token = c->at;
    if (token->kind == TOKEN_NUMBER)
        *operand = (struct operand){
            NUMBER, "", negative ? ir_arithmetic(IR_SUB, 0, token->number) : token->number};
    else if (token->kind == TOKEN_STRING && !negative)
        *operand = (struct operand){TEXT, token->text, 0};
    else if (token->kind != TOKEN_NAME || negative || !name_operand(c, token->text, operand))
        return stap_expected(token,
                             "a number, a string, arch, kernel_v, kernel_vr, systemtap_v, "
                             "systemtap_privilege, runtime, guru_mode or CONFIG_NAME",
                             c->error);
    c->at++;
    return 0;
}

/* Returns -1 if the two cannot be compared so. */
static int compare(struct operand left, enum ir_cond cond, struct operand right)
{
    bool is_equality = cond == IR_EQ || cond == IR_NE;
    if (right.kind == NUMBER) {
        bool fits = left.kind == NUMBER || left.kind == SETTING ||
                    (left.kind == SWITCH && is_equality && (uint64_t)right.number <= 1);
        return fits ? ir_holds(cond, left.number, right.number) : -1;
    }
    if (left.kind == right.kind && (left.kind == TEXT || left.kind == SETTING))
        return ir_holds_for_strings(cond, strcmp(left.text, right.text));
    if (right.kind != TEXT || left.kind == NUMBER || left.kind == SWITCH)
        return -1;
    if (is_equality)
        return ir_holds_for_strings(cond, fnmatch(right.text, left.text, 0));
    return left.kind == VERSION ? ir_holds_for_strings(cond, strverscmp(left.text, right.text))
                                : -1;
}

/* These two return 0 or 1, or -1 on an error. */
static int comparison(struct chooser *c)
{
    struct operand left = {0}, right = {0};
    if (take_operand(c, &left))
        return -1;
    const struct token *sign = c->at;
    const struct binary_operator *op = stap_binary_operator(sign);
    if (!op || op->kind != NODE_COMPARE)
        return stap_expected(sign, "a comparison", c->error);
    c->at++;
    if (take_operand(c, &right))
        return -1;
    int holds = compare(left, op->op, right);
    if (holds < 0)
        error_at(c->error, sign->span, STAP_PARSE_ERROR, "'%s' cannot compare these two",
                 sign->text);
    return holds;
}

static int condition(struct chooser *c)
{
    bool any = false;
    do {
        bool all = true;
        do {
            int holds = comparison(c);
            if (holds < 0)
                return -1;
            all = all && holds;
        } while (accept(c, "&&"));
        any = any || all;
    } while (accept(c, "||"));
    return accept(c, "%?") ? any : stap_expected(c->at, "'%?'", c->error);
}

static bool ends_branch(const struct token *token)
{
    return token->kind == TOKEN_END || token_is(token, "%?") || token_is(token, "%:") ||
           token_is(token, "%)");
}

static int skip_branch(struct chooser *c)
{
    for (int open = 0; c->at->kind != TOKEN_END && (open || !ends_branch(c->at)); c->at++)
        open += token_is(c->at, "%(") - token_is(c->at, "%)");
    return 0;
}

static int conditional(struct chooser *c);

static int keep_branch(struct chooser *c)
{
    while (!ends_branch(c->at))
        if (!accept(c, "%("))
            *c->out++ = *c->at++;
        else if (conditional(c))
            return -1;
    return 0;
}

static int conditional(struct chooser *c)
{
    if (++c->depth > STAP_MAX_NESTING)
        return error_at(c->error, c->at->span, STAP_PARSE_ERROR,
                        "conditionals nest more than %d deep", STAP_MAX_NESTING);
    int holds = condition(c);
    if (holds < 0 || (holds ? keep_branch(c) : skip_branch(c)))
        return -1;
    if (accept(c, "%:") && (holds ? skip_branch(c) : keep_branch(c)))
        return -1;
    c->depth--;
    return accept(c, "%)") ? 0 : stap_expected(c->at, "'%)'", c->error);
}

int stap_choose_branches(struct arena *arena, token_list *tokens,
                         const struct stap_options *options, struct catalogue *catalogue,
                         struct error *error)
{
    struct chooser c = {arena, options, catalogue, tokens->items, tokens->items, 0, error};
    if (keep_branch(&c))
        return -1;
    if (c.at->kind != TOKEN_END)
        return stap_expected(c.at, "'%(' before this", error);
    *c.out++ = *c.at;
    tokens->count = c.out - tokens->items;
    return 0;
}
