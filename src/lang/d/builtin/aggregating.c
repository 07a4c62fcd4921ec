/*
 * The aggregating functions. Checking one leaves its summary in the call's `detail`, its sample in
 * `a` and any weight in `b`, for the assignment to take.
 */
#include "lang/d/builtin/builtin.h"

/* A constant argument. Each has a tag for not being one, for its range, and for changing. */
struct setting {
    const char *name;
    int64_t least, most;
    const char *type_tag, *range_tag, *mismatch_tag;
};

#define TAGS(function, name, matched)                                \
    "D_" #function "_" #name "TYPE", "D_" #function "_" #name "VAL", \
        "D_" #function "_MATCH" #matched

static const struct setting LINEAR[] = {
    {"base", INT32_MIN, INT32_MAX, TAGS(LQUANT, BASE, BASE)},
    {"limit", INT32_MIN, INT32_MAX, TAGS(LQUANT, LIM, LIM)},
    {"step", 1, UINT16_MAX, TAGS(LQUANT, STEP, STEP)},
};

static const struct setting LOG_LINEAR[] = {
    {"factor", 2, UINT16_MAX, TAGS(LLQUANT, FACTOR, FACTOR)},
    {"low magnitude", 0, UINT16_MAX, TAGS(LLQUANT, LMAG, LMAG)},
    {"high magnitude", 0, UINT16_MAX, TAGS(LLQUANT, HMAG, HMAG)},
    {"number of steps", 1, UINT16_MAX, TAGS(LLQUANT, STEP, STEPS)},
};

/* The setting is 1 if the call leaves it out. */
static int64_t take_setting(struct d_checker *k, const struct d_expr *call,
                            struct d_summary *summary, const struct setting *settings, size_t index)
{
    const struct setting *setting = &settings[index];
    const struct d_expr *given = index + 1 < call->list.count ? call->list.items[index + 1] : NULL;
    int64_t value = given && given->kind == X_INTEGER ? given->number : 1;
    if (given && (given->kind != X_INTEGER || (setting->least == 1 && value < 1)))
        d_fail(k->c, given->span, setting->type_tag, "the %s must be a%s integer constant",
               setting->name, setting->least == 1 ? " positive" : "n");
    else if (given && (value < setting->least || value > setting->most))
        d_fail(k->c, given->span, setting->range_tag, "the %s must be from %ld to %ld",
               setting->name, setting->least, setting->most);
    summary->settings[index].name = setting->name;
    summary->settings[index].mismatch_tag = setting->mismatch_tag;
    return summary->settings[index].value = value;
}

static void check_linear(struct d_checker *k, const struct d_expr *call, struct d_summary *summary)
{
    int64_t base = take_setting(k, call, summary, LINEAR, 0);
    int64_t limit = take_setting(k, call, summary, LINEAR, 1);
    if (base >= limit)
        d_fail(k->c, call->span, "D_LQUANT_MISMATCH", "the base must be below the limit");
    int64_t step = take_setting(k, call, summary, LINEAR, 2);
    if (d_failed(k->c))
        return;
    int64_t levels = (limit - base) / step;
    if (levels == 0)
        d_fail(k->c, call->span, "D_LQUANT_STEPLARGE", "the step is larger than the range");
    if (levels > UINT16_MAX)
        d_fail(k->c, call->span, "D_LQUANT_STEPSMALL", "the step makes more than %d buckets",
               UINT16_MAX);
    summary->stats =
        (struct ir_stats){.scale = IR_SCALE_LINEAR, .base = base, .step = step, .levels = levels};
}

/* 0 if it does not fit. */
static int64_t power(int64_t factor, int64_t exponent)
{
    int64_t result = 1;
    while (exponent-- > 0)
        if (__builtin_mul_overflow(result, factor, &result))
            return 0;
    return result;
}

/* Each magnitude is cut at the multiples of its top over `steps`; negative samples mirror that. */
static struct ir_stats log_linear_scale(struct arena *arena, int64_t factor, int64_t low,
                                        int64_t high, int64_t steps)
{
    VEC(int64_t) rising = {0};
    for (int64_t magnitude = low; magnitude <= high; magnitude++) {
        int64_t top = power(factor, magnitude + 1);
        int64_t width = top > steps ? top / steps : 1;
        for (int64_t bound = top / factor; bound < top; bound = (bound / width + 1) * width)
            vec_push(arena, &rising, bound);
    }
    vec_push(arena, &rising, power(factor, high + 1));
    int64_t *bounds = arena_array(arena, int64_t, 2 * rising.count);
    for (size_t i = 0; i < rising.count; i++) {
        bounds[rising.count + i] = rising.items[i];
        bounds[rising.count - 1 - i] = 1 - rising.items[i];
    }
    return (struct ir_stats){
        .scale = IR_SCALE_BOUNDS, .levels = 2 * rising.count, .bounds = bounds};
}

static void check_log_linear(struct d_checker *k, const struct d_expr *call,
                             struct d_summary *summary)
{
    int64_t factor = take_setting(k, call, summary, LOG_LINEAR, 0);
    int64_t low = take_setting(k, call, summary, LOG_LINEAR, 1);
    int64_t high = take_setting(k, call, summary, LOG_LINEAR, 2);
    int64_t steps = take_setting(k, call, summary, LOG_LINEAR, 3);
    if (d_failed(k->c))
        return;
    if (high < low || !power(factor, high + 1))
        d_fail(k->c, call->span, "D_LLQUANT_HMAGVAL",
               "the high magnitude must be at least the low one, and its buckets fit in 64 bits");
    else if (steps < factor ? factor % steps
                            : steps % factor || power(factor, (low ? low : 1) + 1) % steps)
        d_fail(
            k->c, call->span, "D_LLQUANT_STEPVAL",
            "the steps must divide the factor, or be a multiple of it that divides each magnitude");
    else
        summary->stats = log_linear_scale(k->c->arena, factor, low, high, steps);
}

static struct d_expr *check_function(struct d_checker *k, struct d_expr *call)
{
    static const struct {
        struct ir_stats stats;
        size_t weight; /* the index of that argument, or 0 */
    } functions[] = {
        [D_SUM] = {.stats.parts = IR_PART_SUM},
        [D_AVG] = {.stats.parts = IR_PART_SUM},
        [D_MIN] = {.stats.parts = IR_PART_MIN},
        [D_MAX] = {.stats.parts = IR_PART_MAX},
        [D_STDDEV] = {.stats.parts = IR_PART_SUM | IR_PART_SQUARES},
        [D_QUANTIZE] = {.stats.scale = IR_SCALE_POWER, .weight = 1},
        [D_LQUANTIZE] = {.weight = 4},
        [D_LLQUANTIZE] = {.weight = 5},
    };
    enum d_function function = call->builtin->detail;
    struct d_summary *summary = arena_new(k->c->arena, struct d_summary);
    *summary = (struct d_summary){.function = function, .stats = functions[function].stats};
    call->detail = summary;
    call->a = call->list.count ? call->list.items[0] : NULL;
    if (call->a && !d_is_scalar(call->a->type))
        return d_reject(k, call->a->span, "D_AGG_SCALAR", "%s() needs a number, not %s",
                        call->builtin->name, d_type_of(k, call->a));
    if (function == D_LQUANTIZE)
        check_linear(k, call, summary);
    if (function == D_LLQUANTIZE)
        check_log_linear(k, call, summary);
    summary->stats.parts |= IR_PART_COUNT;
    size_t weight = functions[function].weight;
    call->b = weight && weight < call->list.count ? call->list.items[weight] : NULL;
    return call;
}

#define FUNCTION(which) .detail = D_##which, .check = check_function

const struct d_builtin d_aggregating_builtins[] = {
    {"count", D_CALLED, &d_opaque, FUNCTION(COUNT)},
    {"sum", D_CALLED, &d_opaque, {D_ANY}, FUNCTION(SUM)},
    {"avg", D_CALLED, &d_opaque, {D_ANY}, FUNCTION(AVG)},
    {"min", D_CALLED, &d_opaque, {D_ANY}, FUNCTION(MIN)},
    {"max", D_CALLED, &d_opaque, {D_ANY}, FUNCTION(MAX)},
    {"stddev", D_CALLED, &d_opaque, {D_ANY}, FUNCTION(STDDEV)},
    {"quantize", D_CALLED, &d_opaque, {D_ANY, D_NUMBER}, .optional = 1, FUNCTION(QUANTIZE)},
    {"lquantize",
     D_CALLED,
     &d_opaque,
     {D_ANY, D_ANY, D_ANY, D_ANY, D_NUMBER},
     .optional = 2,
     FUNCTION(LQUANTIZE)},
    {"llquantize",
     D_CALLED,
     &d_opaque,
     {D_ANY, D_ANY, D_ANY, D_ANY, D_ANY, D_NUMBER},
     .optional = 1,
     FUNCTION(LLQUANTIZE)},
    {0},
};
