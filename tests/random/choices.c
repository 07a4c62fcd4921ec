/* Random constants and types, with a taste for edges. */
#include "generator.h"

static const int64_t EDGES[] = {
    0,          1,         -1,
    2,          7,         8,
    31,         32,        63,
    64,         127,       128,
    -128,       255,       256,
    32767,      65535,     1000,
    -1000,      INT32_MAX, INT32_MIN,
    UINT32_MAX, 1LL << 31, 1LL << 32,
    INT64_MAX,  INT64_MIN, INT64_MIN + 1,
};

/* Few letters, so that searches succeed and paths have something to clean. */
static const char ALPHABET[] = "aaabbZ019//..- \x80\xff";

static uint64_t mix(uint64_t bits)
{
    bits = (bits ^ bits >> 32) * 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 29) * 0x9e3779b97f4a7c15;
    return bits ^ bits >> 32;
}

uint64_t any_bits(struct generator *g)
{
    return mix(++g->state);
}

uint32_t below(struct generator *g, uint32_t bound)
{
    return any_bits(g) % bound;
}

bool one_in(struct generator *g, uint32_t odds)
{
    return below(g, odds) == 0;
}

int64_t any_constant(struct generator *g)
{
    if (one_in(g, 2))
        return (int64_t)below(g, 24) - 4;
    return one_in(g, 4) ? (int64_t)any_bits(g) >> below(g, 64) : ANY_OF(g, EDGES);
}

static char any_letter(struct generator *g)
{
    return ALPHABET[below(g, sizeof(ALPHABET) - 1)];
}

static const char *text_of_at_most(struct generator *g, uint32_t most)
{
    static const uint32_t LENGTHS[] = {0, 1,  1,  2,  2,  3,  5,  7,  8,
                                       9, 15, 16, 17, 24, 31, 40, 70, 255};
    uint32_t length = ANY_OF(g, LENGTHS) % (most + 1);
    char *text = arena_alloc(g->b.program->arena, length + 1);
    /* A common start makes comparisons look beyond the first word. */
    uint32_t common = one_in(g, 3) ? length - (length > 0) : 0;
    memset(text, 'a', common);
    for (uint32_t i = common; i < length; i++)
        text[i] = any_letter(g);
    return text;
}

const char *any_text(struct generator *g)
{
    return text_of_at_most(g, g->b.program->string_size + 1);
}

struct ir_type any_type(struct generator *g, enum ir_kind kind)
{
    static const uint32_t SIZES[] = {1, 2, 7, 8, 9, 13, 16, 17, 24, 33, 64, 100};
    uint32_t size = ANY_OF(g, SIZES);
    uint32_t longest = g->b.program->string_size;
    if (kind == IR_BYTES)
        return IR_BYTES_OF(size);
    if (kind == IR_STRING)
        return IR_STRING_OF(size > longest || one_in(g, 3) ? longest : size);
    size = 1 << below(g, 4);
    return IR_INT_OF(size, one_in(g, 2));
}

enum ir_kind any_kind(struct generator *g)
{
    static const enum ir_kind KINDS[] = {IR_INT, IR_INT, IR_INT, IR_STRING, IR_STRING, IR_BYTES};
    return ANY_OF(g, KINDS);
}

const struct ir_table *any_table(struct generator *g, enum ir_kind kind)
{
    struct arena *arena = g->b.program->arena;
    struct ir_table *table = arena_new(arena, struct ir_table);
    table->type = kind == IR_INT ? IR_I64 : any_type(g, kind);
    table->count = 1 + below(g, 6);
    struct datum *items = arena_array(arena, struct datum, table->count);
    for (uint32_t i = 0; i < table->count; i++) {
        if (kind == IR_INT) {
            items[i].number = any_constant(g);
        } else if (!one_in(g, 8)) {
            items[i].bytes = text_of_at_most(g, table->type.size - 1);
            items[i].length = strlen(items[i].bytes);
        }
    }
    table->items = items;
    return table;
}

int64_t firing_arg(uint32_t firing, uint32_t index)
{
    if (index == 0)
        return firing;
    uint64_t bits = mix(firing * FIRING_ARGS + index);
    return index == 1 ? EDGES[bits % COUNT_OF(EDGES)] : (int64_t)bits >> 13 * firing;
}

/* Strings of all lengths. One crosses the middle, and the last runs off the end. */
void fill_sample_memory(char *memory)
{
    struct generator g = {0};
    for (size_t i = 0; i < SAMPLE_MEMORY_SIZE; i++)
        memory[i] = one_in(&g, 24) ? '\0' : any_letter(&g);
    memset(memory + SAMPLE_MEMORY_SIZE / 2 - 8, 'm', 16);
    memset(memory + SAMPLE_MEMORY_SIZE - 8, 'e', 8);
    memory[SAMPLE_MEMORY_SIZE - 5] = '\0';
}
