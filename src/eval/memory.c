/* The steps that work on strings and bytes, and those that look at the world. */
#include "eval/machine.h"

enum {
    SMALLEST_PAGE = 4096
};

static uint64_t lesser(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static void end_string(int64_t *frame, const struct operand *dst, uint32_t length)
{
    operand_room(frame, dst)[length] = '\0';
    frame[dst->word] = length;
}

/* Puts `tail` after the first `length` bytes of string `dst`. */
static void put_tail(struct eval *eval, int64_t *frame, const struct operand *dst, uint32_t length,
                     struct datum tail)
{
    tail = eval_fit(eval, tail, dst->size - length);
    if (tail.bytes)
        memmove(operand_room(frame, dst) + length, tail.bytes, tail.length);
    end_string(frame, dst, length + tail.length);
}

void eval_put_bytes(struct eval *eval, int64_t *frame, const struct operand *dst,
                    struct datum value)
{
    if (dst->kind == IR_STRING) {
        put_tail(eval, frame, dst, 0, value);
        return;
    }
    char *room = operand_room(frame, dst);
    uint32_t length = lesser(value.length, dst->size);
    if (length)
        memmove(room, value.bytes, length);
    memset(room + length, 0, dst->size - length);
}

bool eval_pick(struct eval *eval, int64_t *frame, const struct step *step)
{
    const struct ir_table *table = step->insn->table;
    uint64_t index = operand_number(frame, &step->a);
    eval_put(eval, frame, &step->dst,
             index < table->count ? table->items[index] : (struct datum){0});
    return false;
}

bool eval_join(struct eval *eval, int64_t *frame, const struct step *step)
{
    struct datum first = operand_datum(frame, &step->a);
    struct datum second = operand_datum(frame, &step->b);
    if (step->a.word != step->dst.word)
        put_tail(eval, frame, &step->dst, 0, first);
    if (first.length < step->dst.size)
        put_tail(eval, frame, &step->dst, first.length, second);
    return false;
}

bool eval_slice(struct eval *eval, int64_t *frame, const struct step *step)
{
    struct datum slice = operand_datum(frame, &step->a);
    uint32_t offset = lesser(operand_number(frame, &step->b), slice.length);
    slice.bytes += offset;
    slice.length = lesser(operand_number(frame, &step->args[0]), slice.length - offset);
    if (step->a.kind == IR_BYTES)
        slice.length = strnlen(slice.bytes, slice.length);
    put_tail(eval, frame, &step->dst, 0, slice);
    return false;
}

static bool is_inside(uint64_t offset, uint64_t count, uint64_t size)
{
    return offset <= size && count <= size - offset;
}

/* What LOAD and COPY may read of operand `a`: a string's NUL too. */
static struct datum readable(int64_t *frame, const struct step *step)
{
    struct datum from = operand_datum(frame, &step->a);
    from.length += step->a.kind == IR_STRING;
    return from;
}

/* This and eval_store take the machine to be little-endian, as all that sonde runs on are. */
static int64_t integer_at(const void *bytes, struct ir_type type)
{
    int64_t number = 0;
    memcpy(&number, bytes, type.size);
    return ir_extended(number, type.size, type.is_signed);
}

bool eval_load(struct eval *eval, int64_t *frame, const struct step *step)
{
    (void)eval;
    struct datum from = readable(frame, step);
    if (step->a.kind == IR_VOID && agg_first(step->table))
        from = agg_value(step->table, agg_first(step->table));
    struct ir_type type = step->insn->type;
    uint64_t offset = operand_number(frame, &step->b);
    bool inside = from.bytes && is_inside(offset, type.size, from.length);
    frame[step->dst.word] = inside ? integer_at(from.bytes + offset, type) : 0;
    return false;
}

bool eval_store(struct eval *eval, int64_t *frame, const struct step *step)
{
    (void)eval;
    bool in_local = step->dst.kind != IR_VOID;
    int64_t number = operand_number(frame, &step->a);
    uint64_t offset = operand_number(frame, &step->b);
    uint32_t size = step->insn->type.size;
    if (!is_inside(offset, size, in_local ? step->dst.size : step->insn->var->type.size))
        return false;
    char *to =
        in_local ? operand_room(frame, &step->dst) : agg_bytes(agg_insert(step->table, NULL));
    memcpy(to + offset, &number, size);
    return false;
}

/* The part of `dst` that COPY and READ_INTO fill, or NULL if there is nothing to do. */
static char *part_to_fill(int64_t *frame, const struct step *step, uint64_t *count)
{
    uint64_t offset = operand_number(frame, &step->args[0]);
    *count = operand_number(frame, &step->args[1]);
    if (!*count || !is_inside(offset, *count, step->dst.size))
        return NULL;
    return operand_room(frame, &step->dst) + offset;
}

bool eval_copy(struct eval *eval, int64_t *frame, const struct step *step)
{
    (void)eval;
    uint64_t count;
    char *to = part_to_fill(frame, step, &count);
    struct datum from = readable(frame, step);
    uint64_t offset = operand_number(frame, &step->b);
    if (to && from.bytes && is_inside(offset, count, from.length))
        memmove(to, from.bytes + offset, count);
    return false;
}

static bool cannot_read(struct eval *eval, const struct step *step, uint64_t address, void *to,
                        size_t count)
{
    struct host_world *world = eval->host->world;
    return world->read(world, step->insn->space, address, to, count) < 0;
}

bool eval_read_into(struct eval *eval, int64_t *frame, const struct step *step)
{
    uint64_t count;
    char *to = part_to_fill(frame, step, &count);
    return to && cannot_read(eval, step, operand_number(frame, &step->a), to, count);
}

/* Page by page, as what follows the NUL may not be there. */
static bool cannot_read_string(struct eval *eval, int64_t *frame, const struct step *step)
{
    uint64_t address = operand_number(frame, &step->a);
    uint32_t most = step->dst.size;
    if (step->b.kind != IR_VOID)
        most = lesser(most, operand_number(frame, &step->b));
    struct datum string = {.bytes = operand_room(frame, &step->dst)};
    for (bool ended = false; !ended && string.length < most;) {
        char *to = operand_room(frame, &step->dst) + string.length;
        size_t count = lesser(most - string.length, SMALLEST_PAGE - address % SMALLEST_PAGE);
        if (cannot_read(eval, step, address, to, count)) {
            end_string(frame, &step->dst, 0);
            return true;
        }
        size_t length = strnlen(to, count);
        string.length += length;
        address += count;
        ended = length < count;
    }
    end_string(frame, &step->dst, eval_fit(eval, string, step->dst.size).length);
    return false;
}

bool eval_read(struct eval *eval, int64_t *frame, const struct step *step)
{
    if (step->dst.kind == IR_STRING)
        return cannot_read_string(eval, frame, step);
    uint64_t address = operand_number(frame, &step->a);
    if (step->dst.kind == IR_BYTES)
        return cannot_read(eval, step, address, operand_room(frame, &step->dst), step->dst.size);
    int64_t number = 0;
    bool failed = cannot_read(eval, step, address, &number, step->insn->type.size);
    frame[step->dst.word] = integer_at(&number, step->insn->type);
    return failed;
}

bool eval_context(struct eval *eval, int64_t *frame, const struct step *step)
{
    struct host *host = eval->host;
    struct datum value = {.number = operand_number(frame, &step->a),
                          .length = step->dst.kind == IR_BYTES ? step->dst.size : 0};
    if (step->insn->context == IR_CTX_PROBE)
        value.number = host->event.probe;
    else if (step->insn->context == IR_CTX_CPU)
        value.number = host->event.cpu;
    else if (step->insn->context == IR_CTX_STOPPED)
        value.number = host->stopped || host->ending;
    else
        host->world->context(host->world, step->insn->context, step->insn->number, &value);
    if (step->dst.kind == IR_INT)
        frame[step->dst.word] = value.number;
    else
        eval_put_bytes(eval, frame, &step->dst,
                       (struct datum){0, value.bytes, value.bytes ? value.length : 0});
    return host->gives_up;
}

bool eval_locate(struct eval *eval, int64_t *frame, const struct step *step)
{
    struct host_world *world = eval->host->world;
    int64_t address = operand_number(frame, &step->a);
    frame[step->dst.word] = world->locate ? (int64_t)world->locate(world, address) : address;
    return eval->host->gives_up;
}
