/* The probes of a run itself: its start, its end, and a fault in one of its clauses. */
#include "probe/pattern.h"
#include "probe/provider.h"

/* In the order of their ids. */
static const struct probe models[] = {
    {.name = "BEGIN", .hook = HOOK_BEGIN},
    {.name = "END", .hook = HOOK_END},
    {.name = "ERROR", .hook = HOOK_NEVER},
};

static int match(struct catalogue *catalogue, struct probe_pattern pattern, probe_list *found,
                 struct error *error)
{
    (void)error;
    if (!pattern_matches(pattern.module, "") || !pattern_matches(pattern.function, ""))
        return 0;
    for (size_t i = 0; i < COUNT_OF(models); i++)
        if (pattern_matches(pattern.name, models[i].name))
            vec_push(catalogue->arena, found,
                     &catalogue_intern(catalogue, &dtrace_provider, models[i])->probe);
    return 0;
}

static void explain(struct catalogue *catalogue, struct probe_pattern pattern, struct error *error)
{
    (void)catalogue;
    for (size_t i = 0; i < COUNT_OF(models); i++)
        if (strcasecmp(pattern.name, models[i].name) == 0)
            error_hint(error, "did you mean dtrace:::%s?", models[i].name);
}

const struct provider dtrace_provider = {
    .name = "dtrace",
    .owns_names = true,
    .match = match,
    .explain = explain,
};
