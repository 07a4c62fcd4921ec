/* The probe points that are built in, and the probes of the catalogue that they stand for. */
#include <fnmatch.h>

#include "base/clock.h"
#include "lang/stap/families.h"
#include "probe/recorded.h"
#include "probe/source_point.h"

struct family {
    /*
     * Components, with # after one that takes a number and $ after one that takes a string. A * is
     * any name. Of those in `extras`, any may follow, in that order.
     */
    const char *shape, *extras;
    int (*match)(struct request *request);
    /* For the kinds that the catalogue is asked for by name. */
    struct probe_pattern (*pattern)(const struct request *request);
    int64_t detail; /* a probe's id, or a timer's unit in nanoseconds */
};

enum {
    UNIT_HERTZ = -1,
    UNIT_JIFFIES = -2,
    SHORTEST_INTERVAL_NS = 100000,
    SPREAD_STEPS = 4, /* how many lengths a randomized interval has on each side of its mean */
};

struct component *stap_component_named(const struct request *r, const char *name)
{
    vec_each(component, &r->point.components)
        if (strcmp(component->name, name) == 0)
            return component;
    return NULL;
}

struct site *stap_add_site(struct request *r, const struct probe *probe)
{
    const char *text = stap_point_text(r->script->arena, &r->point);
    vec_push(r->script->arena, r->matches, (struct match){.site = {probe, {text, text, "", ""}}});
    return &vec_last(r->matches).site;
}

static int match_moment(struct request *r)
{
    const struct component *first = r->point.components.items;
    uint32_t id = r->family->detail;
    struct site *site = stap_add_site(r, id ? catalogue_probe(r->script->catalogue, id) : NULL);
    site->sequence = first->argument ? first->argument->number : 0;
    site->is_error = strcmp(first->name, "error") == 0;
    return 0;
}

static int match_id(struct request *r)
{
    int64_t id = r->point.components.items[0].argument->number;
    if (r->script->prologue && catalogue_probe(r->script->catalogue, id))
        stap_add_site(r, catalogue_probe(r->script->catalogue, id));
    return 0;
}

/* A randomized timer is a faster one, whose handler lets a random number of firings pass. */
static int add_random_timer(struct request *r, int64_t count, int64_t interval, int64_t spread)
{
    if (spread < 0 || spread >= count)
        return script_fail(r->script, r->point.span,
                           "a timer's randomize must be from 0 to %ld, less than its interval",
                           count - 1);
    int64_t steps = count / (spread > SPREAD_STEPS ? spread / SPREAD_STEPS : 1);
    if (steps > interval / SHORTEST_INTERVAL_NS)
        steps = interval / SHORTEST_INTERVAL_NS;
    struct site *site =
        stap_add_site(r, catalogue_timer(r->script->catalogue, HOOK_TICK, interval / steps));
    site->steps.mean = steps;
    site->steps.spread = (int64_t)((__int128)spread * steps / count);
    return 0;
}

static int add_timer(struct request *r, enum probe_hook hook, int64_t count, int64_t unit)
{
    int64_t interval = 0;
    if (unit == UNIT_HERTZ && count > 0)
        interval = NS_PER_SECOND / count;
    else if (count > 0 &&
             __builtin_mul_overflow(
                 count,
                 unit == UNIT_JIFFIES ? catalogue_number(r->script->catalogue, "jiffy", jiffy_ns())
                                      : unit,
                 &interval))
        interval = INT64_MAX;
    if (interval < SHORTEST_INTERVAL_NS)
        return script_fail(r->script, r->point.span, "a timer's interval must be at least %d us",
                           SHORTEST_INTERVAL_NS / 1000);
    const struct component *randomize = stap_component_named(r, "randomize");
    if (randomize && randomize->argument->number)
        return add_random_timer(r, count, interval, randomize->argument->number);
    stap_add_site(r, catalogue_timer(r->script->catalogue, hook, interval));
    return 0;
}

static int match_timer(struct request *r)
{
    return add_timer(r, HOOK_TICK, r->point.components.items[1].argument->number,
                     r->family->detail);
}

static int match_profile(struct request *r)
{
    const struct component *rate = stap_component_named(r, "hz");
    return rate ? add_timer(r, HOOK_PROFILE, rate->argument->number, UNIT_HERTZ)
                : add_timer(r, HOOK_PROFILE, 1, UNIT_JIFFIES);
}

static const char *edge(const struct request *r)
{
    return strcmp(vec_last(&r->point.components).name, "return") == 0 ||
                   stap_component_named(r, "maxactive")
               ? "return"
               : "entry";
}

static struct probe_pattern syscall_pattern(const struct request *r)
{
    return (struct probe_pattern){"syscall", NULL, r->point.components.items[1].name,
                                  r->point.components.count > 2 ? "return" : "entry"};
}

static struct probe_pattern tracepoint_pattern(const struct request *r)
{
    const char *name = stap_component_named(r, "trace")->argument->text, *colon = strchr(name, ':');
    return (struct probe_pattern){"rawtp",
                                  colon ? arena_strndup(r->script->arena, name, colon - name) : "",
                                  NULL, colon ? colon + 1 : name};
}

/* BTF does not say which file a function is in: "f@file.c" is just f, and "*@file.c" nothing. */
static struct probe_pattern function_pattern(const struct request *r)
{
    const struct component *module = stap_component_named(r, "module");
    const char *name = stap_component_named(r, "function")->argument->text;
    size_t length = strcspn(name, "@");
    if (strcspn(name, "*?[") >= length)
        name = arena_strndup(r->script->arena, name, length);
    char *where = arena_strdup(r->script->arena, module ? module->argument->text : "vmlinux");
    for (char *dash; (dash = strchr(where, '-'));)
        *dash = '_';
    bool anywhere = !module && stap_component_named(r, "kprobe");
    return (struct probe_pattern){"fbt", anywhere ? NULL : where, *name ? name : "@", edge(r)};
}

/* Writes what matched where the pattern stood. */
static void name_probe(struct request *r, const struct probe *probe)
{
    struct arena *arena = r->script->arena;
    struct component *module = stap_component_named(r, "module"),
                     *trace = stap_component_named(r, "trace");
    struct component *function = stap_component_named(r, "function");
    if (module)
        module->argument = stap_string(arena, r->point.span, probe->module);
    if (r->family->pattern == syscall_pattern)
        r->point.components.items[1].name = probe->function;
    else if (function)
        function->argument = stap_string(arena, r->point.span, probe->function);
    else if (trace)
        trace->argument = stap_string(
            arena, r->point.span,
            arena_printf(arena, "%s%s%s", probe->module, *probe->module ? ":" : "", probe->name));
}

static int match_catalogue(struct request *r)
{
    probe_list found = {0};
    if (catalogue_match(r->script->catalogue, r->family->pattern(r), &found, r->script->error))
        return -1;
    bool wants_module = stap_component_named(r, "module");
    vec_each(each, &found) {
        const struct probe *probe = *each;
        bool in_kernel = strcmp(probe->module, "vmlinux") == 0 || probe->hook == HOOK_TRACEPOINT;
        if (wants_module && in_kernel)
            continue;
        name_probe(r, probe);
        struct site *site = stap_add_site(r, probe);
        site->wants_more_returns =
            probe->hook == HOOK_KRETPROBE && stap_component_named(r, "maxactive");
        site->names[SITE_FUNCTION] = probe->function;
        site->names[SITE_MODULE] = in_kernel ? "kernel" : probe->module;
    }
    return 0;
}

#define FUNCTION_EXTRAS "exported.call.return.maxactive#"
#define TIMER(unit, ns)                                        \
    {                                                          \
        "timer." unit "#", "randomize#", match_timer, NULL, ns \
    }

// clang-format off
#define IN_PROCESS(process)                                                                       \
    {process ".function$", "exported.call.inline.return.maxactive#", stap_match_process, NULL, 0}, \
    {process ".statement$", "", stap_match_process, NULL, 0},                                     \
    {process ".statement#", "", stap_match_process, NULL, 0},                                     \
    {process ".mark$", "", stap_match_process, NULL, 0},                                          \
    {process ".provider$.mark$", "", stap_match_process, NULL, 0}
#define WATCHPOINT(data)                                  \
    {data ".write", "", stap_match_watchpoint, NULL, 0}, \
    {data ".rw", "", stap_match_watchpoint, NULL, 0}
#define FILE_OF(procfs)                                         \
    {procfs ".read", "maxsize#", stap_match_procfs, NULL, 0},        \
    {procfs ".umask#.read", "maxsize#", stap_match_procfs, NULL, 0}, \
    {procfs ".write", "", stap_match_procfs, NULL, 0},               \
    {procfs ".umask#.write", "", stap_match_procfs, NULL, 0}
#define LIFETIME_OF(process)                                    \
    {process ".begin", "", stap_match_lifetime, NULL, 0},        \
    {process ".end", "", stap_match_lifetime, NULL, 0},          \
    {process ".thread.begin", "", stap_match_lifetime, NULL, 0}, \
    {process ".thread.end", "", stap_match_lifetime, NULL, 0}
// clang-format on

static const struct family FAMILIES[] = {
    {"begin", "", match_moment, NULL, PROBE_BEGIN},
    {"begin#", "", match_moment, NULL, PROBE_BEGIN},
    {"end", "", match_moment, NULL, PROBE_END},
    {"end#", "", match_moment, NULL, PROBE_END},
    {"error", "", match_moment, NULL, PROBE_END},
    {"error#", "", match_moment, NULL, PROBE_END},
    {"never", "", match_moment, NULL, 0},
    {"catalogue#", "", match_id, NULL, 0},
    TIMER("s", NS_PER_SECOND),
    TIMER("sec", NS_PER_SECOND),
    TIMER("ms", NS_PER_MS),
    TIMER("msec", NS_PER_MS),
    TIMER("us", 1000),
    TIMER("usec", 1000),
    TIMER("ns", 1),
    TIMER("nsec", 1),
    TIMER("jiffies", UNIT_JIFFIES),
    {"timer.hz#", "", match_timer, NULL, UNIT_HERTZ},
    {"timer.profile", "tick", match_profile, NULL, 0},
    {"timer.profile.freq.hz#", "", match_profile, NULL, 0},
    {"perf.type#.config#", "sample#.hz#", stap_match_numbered_counter, NULL, 0},
    {"perf.hw.*", "sample#.hz#", stap_match_named_counter, NULL, 0},
    {"perf.sw.*", "sample#.hz#", stap_match_named_counter, NULL, 0},
    WATCHPOINT("kernel.data#"),
    WATCHPOINT("kernel.data#.length#"),
    WATCHPOINT("kernel.data$"),
    {"syscall.*", "return", match_catalogue, syscall_pattern, 0},
    {"kernel.trace$", "", match_catalogue, tracepoint_pattern, 0},
    {"kernel.function$", FUNCTION_EXTRAS, match_catalogue, function_pattern, 0},
    {"module$.function$", FUNCTION_EXTRAS, match_catalogue, function_pattern, 0},
    {"kprobe.function$", FUNCTION_EXTRAS, match_catalogue, function_pattern, 0},
    {"kprobe.module$.function$", FUNCTION_EXTRAS, match_catalogue, function_pattern, 0},
    FILE_OF("procfs"),
    FILE_OF("procfs$"),
    LIFETIME_OF("process$"),
    LIFETIME_OF("process#"),
    IN_PROCESS("process"),
    IN_PROCESS("process$"),
    IN_PROCESS("process#"),
    IN_PROCESS("process.library$"),
    IN_PROCESS("process$.library$"),
    IN_PROCESS("process#.library$"),
};

/* Moves past the next word of a shape. If the next component of `point` fits, `r` takes it. */
static bool take_word(struct request *r, const struct point *point, const char **shape)
{
    const char *word = *shape;
    size_t length = strcspn(word, ".#$"), index = r->point.components.count;
    *shape += strcspn(word, ".");
    *shape += **shape == '.';
    if (index == point->components.count)
        return false;
    struct component component = point->components.items[index];
    int wanted = word[length] == '#' ? NODE_NUMBER : word[length] == '$' ? NODE_STRING : -1;
    if ((component.argument ? (int)component.argument->kind : -1) != wanted)
        return false;
    if (*word != '*') {
        const char *name = arena_strndup(r->script->arena, word, length);
        if (fnmatch(component.name, name, 0) != 0)
            return false;
        component.name = name;
    }
    vec_push(r->script->arena, &r->point.components, component);
    return true;
}

static bool fits(struct request *r, const struct point *point)
{
    r->point = (struct point){.span = point->span};
    for (const char *shape = r->family->shape; *shape;)
        if (!take_word(r, point, &shape))
            return false;
    for (const char *extras = r->family->extras; *extras;)
        take_word(r, point, &extras);
    return r->point.components.count == point->components.count;
}

int stap_match_families(struct script *s, const struct point *point, match_list *matches)
{
    for (size_t i = 0; i < COUNT_OF(FAMILIES); i++) {
        struct request r = {.script = s, .family = &FAMILIES[i], .matches = matches};
        if (fits(&r, point) && r.family->match(&r))
            return -1;
    }
    return 0;
}

static bool is_on_counters(const struct family *family)
{
    return family->match == stap_match_numbered_counter ||
           family->match == stap_match_named_counter || family->match == stap_match_watchpoint;
}

void stap_explain(struct script *s, const struct point *point)
{
    const struct request whole = {.point = *point};
    stap_explain_absent(s, point);
    if (!stap_component_named(&whole, "process") &&
        (stap_component_named(&whole, "statement") || stap_component_named(&whole, "inline")))
        error_hint(s->error, "the kernel's BTF has no lines and no inlined calls; "
                             "probe a whole function, or a tracepoint");
    for (size_t i = 0; i < COUNT_OF(FAMILIES); i++) {
        struct request r = {.script = s, .family = &FAMILIES[i]};
        if (r.family->match == stap_match_process && fits(&r, point))
            stap_explain_process(&r);
        if (is_on_counters(r.family) && fits(&r, point))
            r.family->match(&r);
        if (!r.family->pattern || !fits(&r, point))
            continue;
        struct probe_pattern pattern = r.family->pattern(&r);
        if (pattern.function && strchr(pattern.function, '@'))
            error_hint(s->error, "the kernel's BTF does not say which file a function is in; "
                                 "match functions by their names");
        catalogue_explain(s->catalogue, pattern, s->error);
    }
    error_hint(s->error, "stap -l 'PATTERN' lists probe points; a ? after one makes it optional");
}

bool stap_is_return(const struct site *site)
{
    return site->probe && strcmp(site->probe->name, "return") == 0;
}

struct site stap_entry_site(struct script *s, const struct site *site)
{
    const struct probe *exit = site->probe;
    struct site entry = *site;
    if (exit->sites && exit->sites->point) {
        entry.probe = exit->sites->point->entry;
        return entry;
    }
    probe_list found = {0};
    catalogue_match(s->catalogue,
                    (struct probe_pattern){exit->provider, exit->module, exit->function, "entry"},
                    &found, s->error);
    if (found.count)
        entry.probe = found.items[0];
    else
        script_fail(s, (struct span){0}, "cannot probe the entry of %s", exit->function);
    return entry;
}
