/* From the bits of a packet to values. */
#pragma once

#include "trace/ctf/model.h"

struct ctf_decoder {
    const char *packet;
    uint64_t position, limit; /* in bits */
    uint64_t *slots;
    uint32_t *slot_bits; /* the width of what was last put in each of the fixed ones */
    const char *failure; /* what was wrong, after a false result */

    /* Room for the items of arrays and structs, until the next ctf_decoder_forget. */
    struct value *room;
    size_t room_size, room_used;
    struct arena overflow;
    size_t overflowed;
};

/* Decodes a struct's members into an array of them. */
bool ctf_decode_members(struct ctf_decoder *decoder, const struct ctf_type *type,
                        struct value *values);
/* Room for values. NULL if an event has more than any sane one. */
struct value *ctf_decoder_room(struct ctf_decoder *decoder, uint64_t count);
void ctf_decoder_forget(struct ctf_decoder *decoder);
void ctf_decoder_free(struct ctf_decoder *decoder);
