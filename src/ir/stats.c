#include "ir/stats.h"

#include "base/search.h"

uint32_t ir_bucket_count(const struct ir_stats *stats)
{
    switch (stats->scale) {
    case IR_SCALE_POWER:
        return IR_POWER_BUCKETS;
    case IR_SCALE_LINEAR:
        return stats->levels + 2;
    case IR_SCALE_BOUNDS:
        return stats->levels + 1;
    default:
        return 0;
    }
}

static uint32_t power_bucket(int64_t sample)
{
    if (sample == 0)
        return IR_POWER_ZERO_BUCKET;
    if (sample == INT64_MIN)
        return 0;
    uint32_t bits = 64 - __builtin_clzll(sample < 0 ? -sample : sample);
    return sample < 0 ? IR_POWER_ZERO_BUCKET - bits : IR_POWER_ZERO_BUCKET + bits;
}

static uint32_t linear_bucket(const struct ir_stats *stats, int64_t sample)
{
    if (sample < stats->base)
        return 0;
    uint64_t level = ((uint64_t)sample - (uint64_t)stats->base) / (uint64_t)stats->step;
    return 1 + (level < stats->levels ? level : stats->levels);
}

static uint32_t bounded_bucket(const struct ir_stats *stats, int64_t sample)
{
    return count_passing(i, stats->levels, stats->bounds[i] <= sample);
}

uint32_t ir_bucket_of(const struct ir_stats *stats, int64_t sample)
{
    switch (stats->scale) {
    case IR_SCALE_POWER:
        return power_bucket(sample);
    case IR_SCALE_LINEAR:
        return linear_bucket(stats, sample);
    case IR_SCALE_BOUNDS:
        return bounded_bucket(stats, sample);
    default:
        return 0;
    }
}

int64_t ir_bucket_least(const struct ir_stats *stats, uint32_t bucket)
{
    if (bucket == 0)
        return INT64_MIN;
    if (stats->scale == IR_SCALE_LINEAR)
        return (int64_t)((uint64_t)stats->base + (uint64_t)(bucket - 1) * stats->step);
    if (stats->scale == IR_SCALE_BOUNDS)
        return stats->bounds[bucket - 1];
    if (bucket <= IR_POWER_ZERO_BUCKET)
        return 1 - (INT64_C(1) << (IR_POWER_ZERO_BUCKET - bucket));
    return INT64_C(1) << (bucket - IR_POWER_ZERO_BUCKET - 1);
}

int64_t ir_bucket_most(const struct ir_stats *stats, uint32_t bucket)
{
    return bucket + 1 < ir_bucket_count(stats) ? ir_bucket_least(stats, bucket + 1) - 1 : INT64_MAX;
}
