#include "agg/histogram.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/search.h"

/* An array has a word for each bucket. A list has two for each entry: the bucket, its weight. */
struct agg_histogram {
    bool is_array;
    uint32_t entries;
    uint64_t words[];
};

/* A list becomes an array before it has one entry for this many buckets, to keep insertion cheap.
 */
enum {
    SPARSENESS = 8
};

static struct agg_histogram *resize(struct agg_histogram *histogram, size_t words)
{
    return xrealloc(histogram, 1, sizeof(*histogram) + words * sizeof(*histogram->words));
}

/* The first entry of a list whose bucket is not below `bucket`. */
static size_t position(const struct agg_histogram *list, uint32_t bucket)
{
    return count_passing(i, list->entries, list->words[2 * i] < bucket);
}

static uint64_t *find_weight(const struct agg_histogram *histogram, uint32_t bucket)
{
    if (!histogram)
        return NULL;
    uint64_t *words = (uint64_t *)histogram->words;
    if (histogram->is_array)
        return &words[bucket];
    size_t at = position(histogram, bucket);
    return at < histogram->entries && words[2 * at] == bucket ? &words[2 * at + 1] : NULL;
}

static struct agg_histogram *as_array(struct agg_histogram *list, uint32_t bucket_count)
{
    struct agg_histogram *array = resize(NULL, bucket_count);
    array->is_array = true;
    histogram_expand(list, bucket_count, (int64_t *)array->words);
    free(list);
    return array;
}

static struct agg_histogram *with_entry(struct agg_histogram *list, uint32_t bucket, int64_t weight)
{
    size_t entries = list ? list->entries : 0;
    size_t at = list ? position(list, bucket) : 0;
    list = resize(list, 2 * (entries + 1));
    list->is_array = false;
    list->entries = entries + 1;
    uint64_t *entry = &list->words[2 * at];
    memmove(entry + 2, entry, 2 * (entries - at) * sizeof(*entry));
    entry[0] = bucket;
    entry[1] = weight;
    return list;
}

struct agg_histogram *histogram_add(struct agg_histogram *histogram, uint32_t bucket_count,
                                    uint32_t bucket, int64_t weight)
{
    uint64_t *total = find_weight(histogram, bucket);
    if (total) {
        *total += weight;
        return histogram;
    }
    histogram = with_entry(histogram, bucket, weight);
    if (histogram->entries > bucket_count / SPARSENESS)
        return as_array(histogram, bucket_count);
    return histogram;
}

int64_t histogram_weight(const struct agg_histogram *histogram, uint32_t bucket)
{
    const uint64_t *weight = find_weight(histogram, bucket);
    return weight ? (int64_t)*weight : 0;
}

int64_t histogram_total(const struct agg_histogram *histogram, uint32_t bucket_count)
{
    uint64_t total = 0;
    if (histogram && histogram->is_array)
        for (size_t i = 0; i < bucket_count; i++)
            total += histogram->words[i];
    else
        for (size_t i = 0; histogram && i < histogram->entries; i++)
            total += histogram->words[2 * i + 1];
    return (int64_t)total;
}

void histogram_expand(const struct agg_histogram *histogram, uint32_t bucket_count,
                      int64_t *weights)
{
    if (histogram && histogram->is_array) {
        memcpy(weights, histogram->words, bucket_count * sizeof(*weights));
        return;
    }
    for (uint32_t i = 0; i < bucket_count; i++)
        weights[i] = 0;
    for (size_t i = 0; histogram && i < histogram->entries; i++)
        weights[histogram->words[2 * i]] = (int64_t)histogram->words[2 * i + 1];
}
