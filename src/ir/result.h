/*
 * The variables in which a script gathers its answer, described so that they can be shown by
 * someone who does not know its language: D's aggregations, SystemTap's statistics and arrays.
 */
#pragma once

#include "base/vec.h"
#include "ir/type.h"

struct ir_var;
struct symbolizer;

/* What the value of a row is. */
enum ir_measure {
    IR_MEASURE_COUNT,
    IR_MEASURE_SUM,
    IR_MEASURE_MEAN,
    IR_MEASURE_MIN,
    IR_MEASURE_MAX,
    IR_MEASURE_DEVIATION,
    IR_MEASURE_HISTOGRAM, /* the weight of all its buckets */
    IR_MEASURE_SAMPLES,   /* their count; the script may extract any part that is kept */
    IR_MEASURE_NUMBER,    /* the variable is not of statistics */
};

struct ir_result_key {
    const char *name; /* of the variable, member or function that first gave it; may be NULL */
    bool is_place;    /* an integer that stands for a place in code */
};

typedef VEC(uint64_t) ir_words;

struct ir_result {
    const char *name; /* as the script spells it */
    struct ir_var *var;
    enum ir_measure measure;
    struct ir_result_key *keys;
    const int64_t *divisor; /* of the values that are shown, as it is now; NULL for 1 */
    bool prints_itself;     /* at the end, unless the script has printed it */
    bool is_weighted;       /* a sample may count more than once in its bucket */
    /*
     * For a language whose stacks are strings, else NULL. Returns whether the key is one; if so,
     * it has added a place and an address for each frame to `words`, on the heap.
     */
    bool (*parse_stack)(struct symbolizer *symbolizer, struct datum key, ir_words *words);
};

typedef VEC(const struct ir_result *) ir_result_list;
