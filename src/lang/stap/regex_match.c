/* Following a regular expression's steps: all at once for the automaton, one by one for groups. */
#include "lang/stap/regex.h"

enum {
    MAX_MOVES = 1 << 16
};

/* A state is a flag for each step that the text so far may have led to. */
struct builder {
    struct arena *arena;
    struct stap_regex *regex;
    VEC(const bool *) states;
    struct dict numbers;
};

/* Returns whether that reaches the end of the pattern. */
static bool enter(const struct stap_regex *regex, bool *state, uint32_t index, bool at_start,
                  bool at_end)
{
    const struct regex_step *step = &regex->steps.items[index];
    if (state[index])
        return false;
    state[index] = true;
    if (step->op == REGEX_ACCEPT || step->op == REGEX_BYTE ||
        (step->op == REGEX_START && !at_start) || (step->op == REGEX_END && !at_end))
        return step->op == REGEX_ACCEPT;
    /* Nothing starts after an end, not even in an empty text. */
    return enter(regex, state, step->next, at_start && step->op != REGEX_END, at_end) ||
           (step->op == REGEX_SPLIT && enter(regex, state, step->other, at_start, at_end));
}

static uint32_t number_of(struct builder *b, const bool *state)
{
    size_t size = b->regex->steps.count;
    void **place = dict_place(b->arena, &b->numbers, state, size);
    if (!*place) {
        uint32_t number = REGEX_FIRST_STATE + b->states.count;
        *place = arena_copy(b->arena, &number, sizeof(number));
        vec_push(b->arena, &b->states, arena_copy(b->arena, state, size));
    }
    return *(uint32_t *)*place;
}

/* A match may begin anywhere, so each byte also leads to the first step. */
static uint32_t move(struct builder *b, const bool *from, unsigned byte, bool *to)
{
    const struct stap_regex *regex = b->regex;
    memset(to, 0, regex->steps.count);
    for (uint32_t i = 0; i < regex->steps.count; i++) {
        const struct regex_step *step = &regex->steps.items[i];
        bool takes = byte ? step->op == REGEX_BYTE && step->bytes[byte] : step->op == REGEX_END;
        if (from[i] &&
            (step->op == REGEX_ACCEPT || (takes && enter(regex, to, step->next, false, !byte))))
            return REGEX_MATCHED;
    }
    if (!byte)
        return REGEX_FAILED;
    return enter(regex, to, regex->first_step, false, false) ? REGEX_MATCHED : number_of(b, to);
}

static bool are_alike(const struct stap_regex *regex, unsigned x, unsigned y)
{
    vec_each(step, &regex->steps)
        if (step->op == REGEX_BYTE && step->bytes[x] != step->bytes[y])
            return false;
    return true;
}

/* Sets `samples` to a byte of each class. */
static void classify(struct stap_regex *regex, uint8_t *samples)
{
    regex->class_count = 1;
    samples[0] = 0;
    for (unsigned byte = 1; byte < 256; byte++) {
        uint32_t column = 1;
        while (column < regex->class_count && !are_alike(regex, samples[column], byte))
            column++;
        regex->class_count += column == regex->class_count;
        regex->classes[byte] = column;
        samples[column] = byte;
    }
}

int stap_regex_determinise(struct arena *arena, struct stap_regex *regex)
{
    struct builder b = {.arena = arena, .regex = regex};
    uint8_t samples[256];
    bool *scratch = arena_array(arena, bool, regex->steps.count);
    classify(regex, samples);
    enter(regex, scratch, regex->first_step, true, false);
    number_of(&b, scratch);
    for (uint32_t i = 0; i < REGEX_FIRST_STATE * regex->class_count; i++)
        vec_push(arena, &regex->moves, i / regex->class_count);
    for (size_t i = 0; i < b.states.count && regex->moves.count <= MAX_MOVES; i++)
        for (uint32_t column = 0; column < regex->class_count; column++)
            vec_push(arena, &regex->moves, move(&b, b.states.items[i], samples[column], scratch));
    return regex->moves.count <= MAX_MOVES ? 0 : -1;
}

/* One way through the steps, and the bounds that it has given the wanted group. */
struct attempt {
    uint32_t step, offset;
    uint32_t bounds[2];
};

struct search {
    const struct stap_regex *regex;
    struct datum text;
    uint32_t group;
    bool *tried; /* for each offset and step: a second way there can do no better */
    VEC(struct attempt) waiting;
    bool found;
    struct attempt best;
};

static void pursue(struct search *s, struct attempt a)
{
    for (;;) {
        const struct regex_step *step = &s->regex->steps.items[a.step];
        bool *tried = &s->tried[a.offset * s->regex->steps.count + a.step];
        if (*tried || (step->op == REGEX_START && a.offset) ||
            (step->op == REGEX_END && a.offset < s->text.length) ||
            (step->op == REGEX_BYTE && !step->bytes[(unsigned char)s->text.bytes[a.offset++]]))
            return;
        *tried = true;
        if (step->op == REGEX_ACCEPT)
            break;
        if (step->op == REGEX_SAVE && step->other / 2 == s->group)
            a.bounds[step->other % 2] = a.offset;
        a.step = step->other;
        if (step->op == REGEX_SPLIT)
            vec_push(NULL, &s->waiting, a);
        a.step = step->next;
    }
    if (!s->found || a.offset > s->best.offset)
        s->best = a;
    s->found = true;
}

struct datum stap_regex_group(const struct stap_regex *regex, struct datum text, uint32_t group)
{
    struct search s = {.regex = regex, .text = text, .group = group};
    s.tried = xcalloc(text.length + 1, regex->steps.count);
    for (uint32_t start = 0; !s.found && start <= text.length; start++) {
        pursue(&s, (struct attempt){.step = regex->first_step, .offset = start});
        while (s.waiting.count)
            pursue(&s, s.waiting.items[--s.waiting.count]);
    }
    free(s.tried);
    vec_free(&s.waiting);
    return (struct datum){.bytes = text.bytes + s.best.bounds[0],
                          .length = s.best.bounds[1] - s.best.bounds[0]};
}
