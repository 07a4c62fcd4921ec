#include "ebpf/bookings.h"

/* The bits of one word that lie in [start, end). */
static uint64_t mask_of(uint32_t word, uint32_t start, uint32_t end)
{
    uint64_t from_start = word == start / 64 ? UINT64_MAX << (start % 64) : UINT64_MAX;
    uint64_t from_end = word == end / 64 ? UINT64_MAX << (end % 64) : 0;
    return from_start & ~from_end;
}

bool bookings_take(struct bookings *bookings, uint32_t place, uint32_t start, uint32_t end)
{
    while (bookings->taken.count <= place)
        vec_push(NULL, &bookings->taken, xcalloc(bookings->times / 64 + 1, sizeof(uint64_t)));
    uint64_t *taken = bookings->taken.items[place];
    for (uint32_t word = start / 64; word <= end / 64; word++)
        if (taken[word] & mask_of(word, start, end))
            return false;
    for (uint32_t word = start / 64; word <= end / 64; word++)
        taken[word] |= mask_of(word, start, end);
    return true;
}

uint32_t bookings_take_first(struct bookings *bookings, uint32_t first, uint32_t start,
                             uint32_t end)
{
    while (!bookings_take(bookings, first, start, end))
        first++;
    return first;
}

void bookings_free(struct bookings *bookings)
{
    vec_each(taken, &bookings->taken)
        free(*taken);
    vec_free(&bookings->taken);
}
