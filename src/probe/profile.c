/* Timers: tick-N fires on one CPU and profile-N on each. N is a rate, or an interval with a unit.
 */
#include <inttypes.h>

#include "base/quantity.h"
#include "probe/pattern.h"
#include "probe/provider.h"

enum {
    MIN_INTERVAL_NS = 200000
};

/* What a wildcard finds, as in DTrace. */
static const char *const standard_names[] = {
    "profile-97",   "profile-199",  "profile-499", "profile-997", "profile-1999",
    "profile-4001", "profile-4999", "tick-1",      "tick-10",     "tick-100",
    "tick-500",     "tick-1000",    "tick-5000",
};

/* Returns 0 unless it is a number and a unit that make an interval that the kernel can time. */
static uint64_t parse_interval(const char *text)
{
    int64_t ns;
    return read_interval(text + strspn(text, "0"), &ns) ? ns : 0; /* 010 is not octal here */
}

static const char *prefix_of(enum probe_hook hook)
{
    return hook == HOOK_TICK ? "tick-" : "profile-";
}

/* The hook is HOOK_NEVER if the name is not a timer's. */
static struct probe parse_name(const char *name)
{
    enum probe_hook hook = name[0] == 't' ? HOOK_TICK : HOOK_PROFILE;
    size_t length = strlen(prefix_of(hook));
    if (strncmp(name, prefix_of(hook), length) != 0)
        return (struct probe){.hook = HOOK_NEVER};
    return (struct probe){.name = name, .hook = hook, .interval_ns = parse_interval(name + length)};
}

static void add_timer(struct catalogue *catalogue, const char *name, probe_list *found)
{
    struct probe model = parse_name(arena_strdup(catalogue->arena, name));
    if (model.interval_ns >= MIN_INTERVAL_NS)
        vec_push(catalogue->arena, found,
                 &catalogue_intern(catalogue, &profile_provider, model)->probe);
}

static int match(struct catalogue *catalogue, struct probe_pattern pattern, probe_list *found,
                 struct error *error)
{
    (void)error;
    if (!pattern_matches(pattern.module, "") || !pattern_matches(pattern.function, ""))
        return 0;
    if (pattern_is_literal(pattern.name)) {
        add_timer(catalogue, pattern.name, found);
        return 0;
    }
    for (size_t i = 0; i < COUNT_OF(standard_names); i++)
        if (pattern_matches(pattern.name, standard_names[i]))
            add_timer(catalogue, standard_names[i], found);
    return 0;
}

const struct probe *catalogue_timer(struct catalogue *catalogue, enum probe_hook hook,
                                    uint64_t interval_ns)
{
    struct probe model = {
        .name = arena_printf(catalogue->arena, "%s%" PRIu64 "ns", prefix_of(hook), interval_ns),
        .hook = hook,
        .interval_ns = interval_ns,
    };
    return &catalogue_intern(catalogue, &profile_provider, model)->probe;
}

const struct probe *catalogue_triggered(struct catalogue *catalogue, struct probe_trigger *trigger)
{
    struct probe model = {.name = arena_printf(catalogue->arena, "trigger-%p", (void *)trigger),
                          .hook = HOOK_TICK,
                          .trigger = trigger};
    return &catalogue_intern(catalogue, &profile_provider, model)->probe;
}

static void describe(struct catalogue *catalogue, const struct probe_entry *entry,
                     struct probe_signature *signature)
{
    static const struct probe_arg args[] = {
        {.name = "kernel_pc", .location = {AT_KERNEL_PC, 0}},
        {.name = "user_pc", .location = {AT_USER_PC, 0}},
    };
    (void)catalogue, (void)entry;
    signature->args = args;
    signature->arg_count = COUNT_OF(args);
}

static void explain(struct catalogue *catalogue, struct probe_pattern pattern, struct error *error)
{
    (void)catalogue;
    if (parse_name(pattern.name).hook != HOOK_NEVER)
        error_hint(error, "a timer takes a rate of 1 to 5000 (hz), or an interval of 200us or more "
                          "in ns, us, ms, s, m, h or d");
}

const struct provider profile_provider = {
    .name = "profile",
    .owns_names = true,
    .match = match,
    .describe = describe,
    .explain = explain,
};
