/* From a pattern to a tree, and from that to steps. */
#include "lang/stap/regex.h"

#include <ctype.h>
#include <wctype.h>

enum {
    MAX_STEPS = 5000,
    UNBOUNDED = -1,
};

struct term {
    enum {
        EMPTY,
        STEP,
        SEQUENCE,
        EITHER,
        REPEAT,
        GROUP
    } kind;
    const struct term *left, *right;
    struct regex_step step;
    long fewest, most; /* a group's number is in `fewest` */
};

struct reader {
    struct arena *arena;
    struct stap_regex *regex;
    const char *at;
    const char *problem;
    unsigned work;
};

static struct term *term(struct reader *r, struct term model)
{
    return arena_copy(r->arena, &model, sizeof(model));
}

static bool accept(struct reader *r, char c)
{
    bool found = *r->at == c;
    r->at += found;
    return found;
}

static void fail(struct reader *r, const char *problem)
{
    r->problem = r->problem ? r->problem : problem;
    r->at = "";
}

static unsigned char literal(struct reader *r)
{
    static const char LETTERS[] = "afnrtv", MEANINGS[] = "\a\f\n\r\t\v";
    bool quoted = accept(r, '\\');
    if (!*r->at) {
        fail(r, "it ends too soon");
        return 0;
    }
    const char *letter = quoted ? strchr(LETTERS, *r->at) : NULL;
    r->at++;
    return letter ? MEANINGS[letter - LETTERS] : r->at[-1];
}

static bool named_class(struct reader *r, bool *bytes)
{
    const char *end = strncmp(r->at, "[:", 2) == 0 ? strstr(r->at + 2, ":]") : NULL;
    if (!end)
        return false;
    wctype_t kind = wctype(arena_strndup(r->arena, r->at + 2, end - r->at - 2));
    r->at = end + 2;
    if (!kind)
        fail(r, "it names an unknown class of characters");
    for (int c = 0; kind && c < 128; c++)
        bytes[c] = bytes[c] || iswctype(c, kind);
    return true;
}

static void bracket(struct reader *r, bool *bytes)
{
    bool negated = accept(r, '^');
    do {
        if (named_class(r, bytes))
            continue;
        unsigned low = literal(r), high = low;
        if (r->at[0] == '-' && r->at[1] != ']' && accept(r, '-'))
            high = literal(r);
        if (high < low)
            fail(r, "a range runs backward");
        while (low <= high)
            bytes[low++] = true;
    } while (!r->problem && !accept(r, ']'));
    for (int c = 0; c < 256; c++)
        bytes[c] ^= negated;
}

static const struct term *alternatives(struct reader *r);

static const struct term *group(struct reader *r)
{
    struct term model = {.kind = GROUP, .fewest = r->regex->group_count++};
    if (model.fewest >= REGEX_MAX_GROUPS)
        fail(r, "it has too many groups");
    model.left = alternatives(r);
    return term(r, model);
}

static const struct term *atom(struct reader *r)
{
    if (accept(r, '(')) {
        const struct term *inner = group(r);
        if (!accept(r, ')'))
            fail(r, "a ( is not closed");
        return inner;
    }
    if (accept(r, '^') || accept(r, '$'))
        return term(r, (struct term){STEP, .step.op = r->at[-1] == '^' ? REGEX_START : REGEX_END});
    bool *bytes = arena_array(r->arena, bool, 256);
    if (accept(r, '['))
        bracket(r, bytes);
    else if (accept(r, '.'))
        memset(bytes, true, 256);
    else if (strchr("*+?", *r->at))
        fail(r, "a *, + or ? has nothing to repeat");
    else
        bytes[literal(r)] = true;
    bytes[0] = false;
    return term(r, (struct term){STEP, .step = {.op = REGEX_BYTE, .bytes = bytes}});
}

static bool repetition(struct reader *r, struct term *repeat)
{
    if (accept(r, '*') || accept(r, '+') || accept(r, '?')) {
        repeat->fewest = r->at[-1] == '+';
        repeat->most = r->at[-1] == '?' ? 1 : UNBOUNDED;
        return true;
    }
    if (r->at[0] != '{' || !isdigit((unsigned char)r->at[1]))
        return false;
    repeat->fewest = repeat->most = strtol(r->at + 1, (char **)&r->at, 10);
    if (accept(r, ','))
        repeat->most =
            isdigit((unsigned char)*r->at) ? strtol(r->at, (char **)&r->at, 10) : UNBOUNDED;
    if (!accept(r, '}') || (repeat->most != UNBOUNDED && repeat->most < repeat->fewest))
        fail(r, "a {fewest,most} is wrong");
    return true;
}

/* A ) that closes no group stands for itself. */
static const struct term *alternatives(struct reader *r)
{
    const struct term *all = term(r, (struct term){.kind = EMPTY});
    unsigned open = r->work++;
    while (*r->at && *r->at != '|' && (*r->at != ')' || !open)) {
        struct term repeat = {.kind = REPEAT, .left = atom(r)};
        while (repetition(r, &repeat))
            repeat.left = term(r, repeat);
        all = term(r, (struct term){.kind = SEQUENCE, .left = all, .right = repeat.left});
    }
    r->work = open;
    if (!accept(r, '|'))
        return all;
    return term(r, (struct term){.kind = EITHER, .left = all, .right = alternatives(r)});
}

static uint32_t add_step(struct reader *r, struct regex_step step)
{
    vec_push(r->arena, &r->regex->steps, step);
    return r->regex->steps.count - 1;
}

static uint32_t steps_of(struct reader *r, const struct term *t, uint32_t next);

static uint32_t repeated_steps(struct reader *r, const struct term *t, uint32_t next)
{
    uint32_t first = next;
    if (t->most == UNBOUNDED) {
        first = add_step(r, (struct regex_step){.op = REGEX_SPLIT, .other = next});
        uint32_t body = steps_of(r, t->left, first);
        r->regex->steps.items[first].next = body;
    }
    for (long i = t->fewest; i < t->most && !r->problem; i++)
        first =
            add_step(r, (struct regex_step){REGEX_SPLIT, steps_of(r, t->left, first), next, NULL});
    for (long i = 0; i < t->fewest && !r->problem; i++)
        first = steps_of(r, t->left, first);
    return first;
}

/* Returns the first of the steps that match `t` and then go on at `next`. */
static uint32_t steps_of(struct reader *r, const struct term *t, uint32_t next)
{
    if (++r->work > 4 * MAX_STEPS || r->regex->steps.count > MAX_STEPS)
        fail(r, "it is too large");
    switch (r->problem ? EMPTY : t->kind) {
    case STEP:
        return add_step(r, (struct regex_step){t->step.op, next, 0, t->step.bytes});
    case SEQUENCE:
        return steps_of(r, t->left, steps_of(r, t->right, next));
    case EITHER:
        return add_step(r, (struct regex_step){REGEX_SPLIT, steps_of(r, t->left, next),
                                               steps_of(r, t->right, next), NULL});
    case REPEAT:
        return repeated_steps(r, t, next);
    case GROUP:
        next = add_step(r, (struct regex_step){REGEX_SAVE, next, 2 * t->fewest + 1, NULL});
        return add_step(
            r, (struct regex_step){REGEX_SAVE, steps_of(r, t->left, next), 2 * t->fewest, NULL});
    default:
        return next;
    }
}

const struct stap_regex *stap_regex_compile(struct arena *arena, const struct node *pattern,
                                            struct error *error)
{
    struct stap_regex *regex = arena_new(arena, struct stap_regex);
    struct reader r = {.arena = arena, .regex = regex, .at = pattern->text};
    if (pattern->number > MAX_STEPS)
        fail(&r, "it is too large");
    const struct term *whole = group(&r);
    regex->first_step = steps_of(&r, whole, add_step(&r, (struct regex_step){.op = REGEX_ACCEPT}));
    if (!r.problem && stap_regex_determinise(arena, regex))
        fail(&r, "its automaton would be too large");
    if (!r.problem)
        return regex;
    error_at(error, pattern->span, STAP_SEMANTIC_ERROR, "bad regular expression: %s", r.problem);
    return NULL;
}
