/* What a variable of type IR_STATS keeps about its samples. */
#pragma once

#include <stdint.h>

/* The parts of a summary, as flags. The count is always kept. */
enum ir_part {
    IR_PART_COUNT = 1 << 0,
    IR_PART_SUM = 1 << 1,
    IR_PART_MIN = 1 << 2,
    IR_PART_MAX = 1 << 3,
    IR_PART_SQUARES = 1 << 4, /* their sum, in 128 bits; EXTRACT gives word 0 or 1 of it */
    /* These are worked out from the above. They can be extracted and sorted by. */
    IR_PART_MEAN = 1 << 5,     /* sum / count, toward zero */
    IR_PART_VARIANCE = 1 << 6, /* of a sample: divided by count - 1; only on the host */
    IR_PART_BUCKET = 1 << 7,   /* one bucket of the histogram */
};

enum ir_scale {
    IR_SCALE_NONE,
    /*
     * 127 buckets. 63 holds 0; 64 + n holds [2^n, 2^(n+1)); 62 - n holds the same below zero.
     * INT64_MIN falls in bucket 0.
     */
    IR_SCALE_POWER,
    /* Bucket 0 holds all below `base`; then `levels` buckets of `step`; then one for the rest. */
    IR_SCALE_LINEAR,
    /* Bucket 0 holds all below bounds[0]; bucket n holds [bounds[n - 1], bounds[n]); and so on. */
    IR_SCALE_BOUNDS,
};

struct ir_stats {
    unsigned parts; /* enum ir_part, of those that are kept */
    enum ir_scale scale;
    int64_t base, step;
    uint32_t levels;       /* LINEAR: of steps. BOUNDS: of bounds */
    const int64_t *bounds; /* ascending */
};

enum {
    IR_POWER_BUCKETS = 127,
    IR_POWER_ZERO_BUCKET = 63
};

/* 0 if there is no histogram. */
uint32_t ir_bucket_count(const struct ir_stats *stats);
uint32_t ir_bucket_of(const struct ir_stats *stats, int64_t sample);
/* The least and the greatest sample that fall in a bucket. */
int64_t ir_bucket_least(const struct ir_stats *stats, uint32_t bucket);
int64_t ir_bucket_most(const struct ir_stats *stats, uint32_t bucket);
