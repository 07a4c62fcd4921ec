/*
 * Weights by bucket, in room that follows the buckets in use: a sorted list while they are few, an
 * array after that. NULL is an empty histogram; free() frees one.
 */
#pragma once

#include <stdint.h>

struct agg_histogram;

/* The histogram may move. */
struct agg_histogram *histogram_add(struct agg_histogram *histogram, uint32_t bucket_count,
                                    uint32_t bucket, int64_t weight);
int64_t histogram_weight(const struct agg_histogram *histogram, uint32_t bucket);
int64_t histogram_total(const struct agg_histogram *histogram, uint32_t bucket_count);
void histogram_expand(const struct agg_histogram *histogram, uint32_t bucket_count,
                      int64_t *weights);
