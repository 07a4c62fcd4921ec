#include "ebpf/slots.h"

#include "ebpf/bookings.h"
#include "opt/liveness.h"

/* How many locals may be in registers and spills at once. All functions share 512 bytes of stack.
 */
enum {
    MAX_NUMBERS = 24,
    MAX_NUMBERS_WITH_LOOPS = 8,
    SHORT_LIFE = 16, /* instructions */
};

struct life {
    uint32_t start, end; /* positions; `end` is 0 if the local is not used */
    bool resumed;        /* it lasts from one call of the callback to the next */
};

/* Buffers of one size, which share places. */
struct pool {
    uint32_t size;
    struct bookings bookings;
    VEC(uint32_t) offsets;
};

/* The room for a value. A string's has two more words, for finding a cut and for padding. */
static uint32_t slot_size(struct ir_type type)
{
    if (type.kind == IR_INT)
        return 8;
    return align_up(type.size, 8) + (type.kind == IR_STRING ? 16 : 0);
}

static void mark_reachable(struct slots *slots, const struct ir_function *function, uint32_t from)
{
    VEC(uint32_t) pending = {0};
    vec_push(NULL, &pending, from);
    while (pending.count) {
        for (uint32_t i = pending.items[--pending.count]; !slots->looping[i]; i++) {
            const struct ir_insn *insn = &function->insns.items[i];
            slots->looping[i] = true;
            if (ir_jumps(insn))
                vec_push(NULL, &pending, slots->label_at[insn->target]);
            if (ir_op_is(insn->op, IR_ENDS))
                break;
        }
    }
    vec_free(&pending);
}

static void find_loops(struct slots *slots, const struct ir_function *function)
{
    const struct ir_insn *insns = function->insns.items;
    for (uint32_t i = 0; i < function->insns.count; i++) {
        if (ir_jumps(&insns[i]) && slots->label_at[insns[i].target] < i) {
            slots->resume[insns[i].target] = 1;
            mark_reachable(slots, function, slots->label_at[insns[i].target]);
        }
    }
    for (uint32_t i = 0; i < function->insns.count; i++) {
        bool fallen_into =
            i == 0 || (!slots->looping[i - 1] && !ir_op_is(insns[i - 1].op, IR_ENDS));
        if (slots->looping[i]
                ? fallen_into
                : ir_jumps(&insns[i]) && slots->looping[slots->label_at[insns[i].target]])
            slots->resume[insns[i].target] = 1;
    }
    for (ir_label label = 1; label <= function->last_label; label++)
        if (slots->resume[label])
            slots->resume[label] = ++slots->resume_count;
}

static void extend(struct life *life, uint32_t position)
{
    if (!life->end || position < life->start)
        life->start = position;
    if (position >= life->end)
        life->end = position + 1;
}

static struct life *find_lives(const struct slots *slots, const struct ir_function *function,
                               const struct liveness *liveness)
{
    struct life *lives = xcalloc(function->locals.count, sizeof(*lives));
    for (uint32_t i = 0; i < function->insns.count; i++) {
        const struct ir_insn *insn = &function->insns.items[i];
        const struct ir_value *operand;
        ir_each_use(operand, insn)
            if (operand->form == IR_LOCAL)
                extend(&lives[operand->local], i);
        if (insn->dst.form == IR_LOCAL)
            extend(&lives[insn->dst.local], i);
        if (!slots->resume[insn->target])
            continue;
        set_each(local, liveness_at(liveness, insn->target), liveness->words) {
            extend(&lives[local], i);
            lives[local].resumed = true;
        }
    }
    return lives;
}

typedef VEC(struct pool) pool_list;

static uint32_t take_buffer(struct slots *slots, pool_list *pools, size_t times, uint32_t size,
                            struct life life)
{
    struct pool *pool = NULL;
    vec_each(candidate, pools)
        pool = candidate->size == size ? candidate : pool;
    if (!pool) {
        vec_push(NULL, pools, (struct pool){size, .bookings = {.times = times}});
        pool = &vec_last(pools);
    }
    uint32_t place = bookings_take_first(&pool->bookings, 0, life.start, life.end);
    if (place == pool->offsets.count) {
        vec_push(NULL, &pool->offsets, slots->size);
        slots->size += size;
    }
    return pool->offsets.items[place];
}

/* In two rounds: the numbers that are soon used up have the first choice of registers. */
static void place_locals(struct slots *slots, const struct ir_function *function,
                         const struct life *lives, uint32_t max_numbers)
{
    size_t times = function->insns.count, count = function->locals.count;
    struct bookings numbers = {.times = times};
    pool_list pools = {0};
    for (size_t turn = 0; turn < 2 * count; turn++) {
        size_t i = turn < count ? turn : turn - count;
        if ((lives[i].end - lives[i].start <= SHORT_LIFE) != (turn < count))
            continue;
        struct ir_type type = function->locals.items[i];
        bool in_register = !lives[i].end;
        for (uint32_t place = 0;
             type.kind == IR_INT && !lives[i].resumed && !in_register && place < max_numbers;
             place++)
            in_register = bookings_take(&numbers, place, lives[i].start, lives[i].end);
        slots->offset[i] =
            in_register ? -1
                        : (int32_t)take_buffer(slots, &pools, times, slot_size(type), lives[i]);
    }
    vec_each(pool, &pools) {
        bookings_free(&pool->bookings);
        vec_free(&pool->offsets);
    }
    vec_free(&pools);
    bookings_free(&numbers);
}

void slots_assign(struct arena *arena, struct slots *slots, const struct ir_function *function,
                  bool opaque)
{
    struct liveness liveness;
    liveness_compute(&liveness, function);
    size_t label_bytes = (function->last_label + 1) * sizeof(uint32_t);
    *slots = (struct slots){
        .offset = arena_array(arena, int32_t, function->locals.count),
        .looping = arena_array(arena, bool, function->insns.count),
        .resume = arena_alloc(arena, label_bytes),
        .label_at = arena_copy(arena, liveness.position, label_bytes),
    };
    find_loops(slots, function);
    struct life *lives = find_lives(slots, function, &liveness);
    uint32_t max_numbers = slots->resume_count ? MAX_NUMBERS_WITH_LOOPS : MAX_NUMBERS;
    place_locals(slots, function, lives, opaque ? 0 : max_numbers);
    free(lives);
    liveness_free(&liveness);
}
