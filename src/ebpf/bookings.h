/* Numbered places, each of which can be taken for intervals of time that do not overlap. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/vec.h"

struct bookings {
    size_t times;
    VEC(uint64_t *) taken; /* for each place, a bit for each time */
};

/* Takes a place for [start, end), unless any of that is taken. */
bool bookings_take(struct bookings *bookings, uint32_t place, uint32_t start, uint32_t end);
/* Takes the lowest place from `first` on that can be had. */
uint32_t bookings_take_first(struct bookings *bookings, uint32_t first, uint32_t start,
                             uint32_t end);
void bookings_free(struct bookings *bookings);
