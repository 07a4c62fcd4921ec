/*
 * Statistics as the kernel keeps them: words that are all zero before the first sample.
 *
 *     count | sum | min | max | squares, low and high | buckets...
 *
 * Only the count and the parts that the variable keeps are there. The extremes are stored XORed
 * with a bias, so that both only grow, unsigned, from 0.
 */
#pragma once

#include "ir/stats.h"

#define CELL_MAX_BIAS INT64_MIN
#define CELL_MIN_BIAS INT64_MAX

/* Offsets in bytes; 0 for a part that is left out. */
struct ir_cell {
    uint32_t sum, min, max, squares;
    uint32_t size;       /* up to the buckets */
    uint32_t whole_size; /* with them */
};

struct ir_cell ir_cell_of(const struct ir_stats *stats);
