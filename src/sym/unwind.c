#include "sym/unwind.h"

#include "base/search.h"

struct walk {
    const struct stack_copy *copy;
    struct unwind_position at;
    struct strbuf *frames;
};

/* The aligned word there, as the kernel reads it; 0 if the copy does not have it. */
static uint64_t word_at(const struct stack_copy *copy, uint64_t address)
{
    uint64_t word = 0;
    uint64_t offset = (address & -sizeof(word)) - copy->start;
    if (offset < copy->bytes.length && copy->bytes.length - offset >= sizeof(word))
        memcpy(&word, copy->bytes.data + offset, sizeof(word));
    return word;
}

static uint64_t value_of(const struct walk *w, enum unwind_register reg)
{
    bool is_saved = reg < UNWIND_FOLLOWED && w->at.saved_at[reg];
    return is_saved ? word_at(w->copy, w->at.saved_at[reg]) : w->at.registers[reg];
}

/* Once the saved registers are those of the caller. */
static uint64_t take_return_address(struct walk *w, uint64_t cfa)
{
    uint64_t slot = cfa - PUSHED_BY_CALL;
    uint64_t address = UNWINDS_BY_LINK ? value_of(w, UNWIND_LINK) : word_at(w->copy, slot);
    if (UNWINDS_BY_LINK)
        w->at.saved_at[UNWIND_LINK] = w->at.registers[UNWIND_LINK] = 0;
    vec_each(displaced, &w->copy->returns)
        if (displaced->slot == slot && address % 4096 == 0)
            return displaced->address;
    return address;
}

static const struct code_range *range_at(const struct stack_copy *copy, uint64_t address)
{
    vec_each(range, &copy->code)
        if (address >= range->start && address < range->end)
            return range;
    return NULL;
}

static struct unwind_row row_at(const unwind_table *table, uint64_t offset)
{
    size_t end = count_passing(i, table->count, table->items[i].start <= offset);
    return table->items[end ? end - 1 : 0];
}

static void add_frame(struct walk *w, uint64_t place, uint64_t address)
{
    uint64_t words[] = {place, address};
    strbuf_add(w->frames, words, 8UL * stack_frame_words(w->at.flags));
}

enum outcome {
    GOES_ON,
    WHOLE,
    INCOMPLETE
};

/* A function that saves the frame pointer beside the link register points its own at them. */
static struct unwind_row without_stack_pointer(struct unwind_row row)
{
    if (row.rule != RULE_PLAIN || row.saved[UNWIND_BP] + 1 != row.saved[UNWIND_LINK])
        return UNWIND_GUESS;
    row.base = UNWIND_BP;
    row.offset = -8 * row.saved[UNWIND_BP];
    return row;
}

static enum outcome follow(struct walk *w, struct unwind_row row)
{
    struct unwind_position *at = &w->at;
    if (UNWINDS_BY_LINK && at->guessed && row.rule != RULE_OUTERMOST)
        row = without_stack_pointer(row);
    if (row.rule <= RULE_OUTERMOST)
        return row.rule == RULE_OUTERMOST ? WHOLE : INCOMPLETE;
    uint64_t base = value_of(w, row.base);
    if (!base)
        return row.rule == RULE_GUESS && at->guessed ? WHOLE : INCOMPLETE;

    bool stored = row.rule >= RULE_REALIGNED;
    uint64_t cfa = stored ? word_at(w->copy, base + row.offset) : base + row.offset;
    if (row.rule != RULE_SIGNAL && cfa < at->registers[UNWIND_SP])
        return INCOMPLETE;
    at->after_call = row.rule != RULE_SIGNAL;
    at->guessed = row.rule == RULE_GUESS;
    at->registers[UNWIND_SP] = cfa;
    for (int i = 0; i < UNWIND_FOLLOWED; i++) {
        if (row.saved[i] == SAVED_LOST)
            at->saved_at[i] = at->registers[i] = 0;
        else if (row.saved[i] != SAVED_NOT)
            at->saved_at[i] = (row.rule >= RULE_LARGE ? base : cfa) + 8L * row.saved[i];
    }
    at->pc = row.rule == RULE_SIGNAL  ? word_at(w->copy, base + row.offset + 8)
             : row.rule == RULE_VFORK ? at->registers[UNWIND_DI]
                                      : take_return_address(w, cfa);
    at->pc &= place_in(1, 0) - 1; /* arm64 may sign it in the top bits */
    return GOES_ON;
}

static enum outcome step(struct walk *w)
{
    struct unwind_position *at = &w->at;
    const struct code_range *range = range_at(w->copy, at->pc - at->after_call);
    if (!range || !at->room)
        return INCOMPLETE;
    at->room--;
    if (!range->place) {
        add_frame(w, at->pc, at->pc);
        return follow(w, UNWIND_GUESS);
    }
    uint64_t place = range->place + (at->pc - range->start);
    add_frame(w, place | (at->after_call ? PLACE_AFTER_CALL : 0), at->pc);
    const unwind_table *table = w->copy->table_of(w->copy->owner, place_file(place));
    return follow(w, table ? row_at(table, place_offset(place) - at->after_call) : UNWIND_GUESS);
}

void unwind_copy(const struct stack_copy *copy, struct unwind_position position,
                 struct strbuf *frames)
{
    struct walk w = {copy, position, frames};
    enum outcome outcome = GOES_ON;
    while (outcome == GOES_ON)
        outcome = step(&w);
    if (outcome == INCOMPLETE && (w.at.room || w.at.flags & STACK_MARKS_LIMIT))
        add_frame(&w, PLACE_INCOMPLETE, 0);
}
