#include "trace/ctf/decode.h"

enum {
    MAX_VALUES = 1 << 22
}; /* in one event */

static bool fail(struct ctf_decoder *d, const char *failure)
{
    d->failure = failure;
    return false;
}

static bool too_long(struct ctf_decoder *d)
{
    return fail(d, "a field runs past the end of its packet");
}

struct value *ctf_decoder_room(struct ctf_decoder *d, uint64_t count)
{
    if (d->room && count <= d->room_size - d->room_used) {
        d->room_used += count;
        return d->room + d->room_used - count;
    }
    if (count > MAX_VALUES || (d->overflowed += count + 1) > MAX_VALUES) {
        fail(d, "an event has over four million values");
        return NULL;
    }
    return arena_array(&d->overflow, struct value, count);
}

void ctf_decoder_forget(struct ctf_decoder *d)
{
    if (d->overflowed) {
        d->room_size += d->overflowed;
        d->room = xrealloc(d->room, d->room_size, sizeof(struct value));
        arena_free(&d->overflow);
    }
    d->room_used = d->overflowed = 0;
}

void ctf_decoder_free(struct ctf_decoder *d)
{
    free(d->room);
    arena_free(&d->overflow);
}

/* Any width at any bit, one byte's share at a time. */
static uint64_t odd_bits(const struct ctf_decoder *d, uint32_t count, bool big_endian)
{
    uint64_t value = 0;
    for (uint32_t done = 0, share; done < count; done += share) {
        uint32_t byte = (uint8_t)d->packet[(d->position + done) / 8];
        uint32_t skip = (d->position + done) % 8;
        share = count - done < 8 - skip ? count - done : 8 - skip;
        uint64_t bits = byte >> (big_endian ? 8 - skip - share : skip) & ((1U << share) - 1);
        value = big_endian ? value << share | bits : value | bits << done;
    }
    return value;
}

static void remember(struct ctf_decoder *d, const struct ctf_type *type, uint64_t number)
{
    uint32_t bits = type->shown.bits;
    if (type->slot == SLOT_CLOCK && bits < 64) {
        uint64_t period = UINT64_C(1) << bits;
        uint64_t last = d->slots[SLOT_CLOCK];
        number = last + ((number - last) & (period - 1));
    }
    d->slots[type->slot] = number;
    if (type->slot < SLOT_FIRST_FREE)
        d->slot_bits[type->slot] = bits;
}

static inline bool decode_integer(struct ctf_decoder *d, const struct ctf_type *type,
                                  struct value *value)
{
    uint32_t bits = type->shown.bits;
    if (d->position + bits > d->limit)
        return too_long(d);
    if (d->position % 8 == 0 && bits >= 8 && !(bits & (bits - 1)) && type->order == ORDER_LITTLE) {
        value->number = integer_at(d->packet + d->position / 8, bits / 8, type->shown.is_signed);
    } else {
        uint32_t spare = (64 - bits) % 64;
        uint64_t top = odd_bits(d, bits, type->order == ORDER_BIG) << spare;
        value->number = type->shown.is_signed ? (int64_t)top >> spare : (int64_t)(top >> spare);
    }
    d->position += bits;
    if (type->slot)
        remember(d, type, value->number);
    return true;
}

static bool decode_variable_integer(struct ctf_decoder *d, const struct ctf_type *type,
                                    struct value *value)
{
    uint64_t number = 0;
    uint32_t shift = 0;
    uint8_t byte;
    do {
        if (d->position + 8 > d->limit || shift > 63)
            return too_long(d);
        byte = d->packet[d->position / 8];
        number |= (uint64_t)(byte & 0x7f) << shift;
        shift += 7;
        d->position += 8;
    } while (byte & 0x80);
    if (type->shown.is_signed && byte & 0x40 && shift < 64)
        number |= UINT64_MAX << shift;
    value->number = (int64_t)number;
    if (type->slot)
        remember(d, type, number);
    return true;
}

static bool decode_real(struct ctf_decoder *d, const struct ctf_type *type, struct value *value)
{
    if (!decode_integer(d, type, value))
        return false;
    if (type->shown.bits == 32) {
        float single;
        memcpy(&single, &value->number, sizeof(single));
        value->real = single;
    }
    return true;
}

static bool decode_string(struct ctf_decoder *d, struct value *value)
{
    value->bytes = d->packet + d->position / 8;
    const char *end =
        d->position < d->limit ? memchr(value->bytes, '\0', (d->limit - d->position) / 8) : NULL;
    if (!end)
        return too_long(d);
    value->count = end - value->bytes;
    d->position += 8 * (value->count + 1);
    return true;
}

static bool decode(struct ctf_decoder *d, const struct ctf_type *type, struct value *value);

static bool decode_array(struct ctf_decoder *d, const struct ctf_type *type, struct value *value)
{
    uint64_t count = value->count = type->source ? d->slots[type->source->slot] : type->length;
    if (type->shown.packed) {
        if (d->position > d->limit || count > (d->limit - d->position) / type->element->shown.bits)
            return too_long(d);
        value->bytes = d->packet + d->position / 8;
        d->position += count * type->element->shown.bits;
        if (type->shown.kind == FIELD_TEXT)
            value->count = strnlen(value->bytes, count);
        return true;
    }
    struct value *items = ctf_decoder_room(d, count);
    value->items = items;
    for (uint64_t i = 0; items && i < count; i++)
        if (!decode(d, type->element, &items[i]))
            return false;
    return items;
}

static bool decode_choice(struct ctf_decoder *d, const struct ctf_type *type, struct value *value)
{
    int64_t tag = (int64_t)d->slots[type->source->slot];
    vec_each(option, &type->members)
        vec_each(range, &option->ranges)
            if (label_covers(&type->source->shown, range, tag))
                return decode(d, option->type, value);
    value->type = &absent_type;
    return type->form == CTF_OPTIONAL || fail(d, "a variant's tag chooses none of its options");
}

static inline void align(struct ctf_decoder *d, const struct ctf_type *type)
{
    d->position = align_up(d->position, type->alignment);
}

static bool decode(struct ctf_decoder *d, const struct ctf_type *type, struct value *value)
{
    align(d, type);
    value->type = &type->shown;
    switch (type->form) {
    case CTF_INTEGER:
        return decode_integer(d, type, value);
    case CTF_VARIABLE_INTEGER:
        return decode_variable_integer(d, type, value);
    case CTF_REAL:
        return decode_real(d, type, value);
    case CTF_STRING:
        return decode_string(d, value);
    case CTF_ARRAY:
        return decode_array(d, type, value);
    case CTF_STRUCT: {
        struct value *members = ctf_decoder_room(d, value->count = type->members.count);
        value->items = members;
        return members && ctf_decode_members(d, type, members);
    }
    default:
        return decode_choice(d, type, value);
    }
}

bool ctf_decode_members(struct ctf_decoder *d, const struct ctf_type *type, struct value *values)
{
    align(d, type);
    for (size_t i = 0; i < type->members.count; i++) {
        const struct ctf_type *member = type->members.items[i].type;
        /* Most are integers, which are worth keeping out of the call. */
        align(d, member);
        values[i].type = &member->shown;
        if (!(member->form == CTF_INTEGER ? decode_integer(d, member, &values[i])
                                          : decode(d, member, &values[i])))
            return false;
    }
    return true;
}
