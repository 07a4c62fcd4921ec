/*
 * Events whose fields are a probe's own arguments: those of `sonde record -e`, LTTng's events of
 * programs, and the samples of a timer.
 */
#include "base/quantity.h"
#include "probe/recorded.h"
#include "probe/user.h"
#include "replay/replayer.h"

static bool is_stack(const struct member *field)
{
    return strstr(field->name, "callstack_");
}

struct answer answer_whole_field(struct replay *r, const struct event_class *class, int field)
{
    enum field_kind kind = field == NO_FIELD ? FIELD_ABSENT : class->fields[field].type->kind;
    if (kind == FIELD_TEXT)
        return answer_same_instance(text_object(&r->memory, answer_field(field)));
    return answer_field(kind == FIELD_INTEGER ? field : NO_FIELD);
}

static const char *spelling_of(const struct field_type *type)
{
    if (type->kind == FIELD_TEXT)
        return "char *";
    if (type->bits <= 32)
        return type->is_signed ? "int" : "unsigned int";
    return type->is_signed ? "long" : "unsigned long";
}

static bool is_named_probe(const struct event_class *class)
{
    return class->role == EVENT_ORDINARY &&
           (class->trace->is_own || class->trace->is_of_programs) &&
           !is_among(class->facility, "kernel rawtp syscall profile");
}

/* "malloc_entry" is of a function; any other name is a USDT probe's. */
static struct probe model_of(struct arena *arena, const struct event_class *class)
{
    struct probe model = {.provider = class->facility,
                          .module = UNKNOWN_MODULE,
                          .name = class->name,
                          .hook = HOOK_UPROBE,
                          .symbol = class->name};
    const char *last = strrchr(class->name, '_');
    bool in_kernel = strcmp(class->facility, "fbt") == 0;
    if (last && (in_kernel || strcmp(class->facility, "pid") == 0)) {
        model.function = arena_strndup(arena, class->name, last - class->name);
        model.name = last + 1;
    }
    if (strcmp(model.name, "return") == 0 && model.function)
        model.hook = in_kernel ? HOOK_KRETPROBE : HOOK_URETPROBE;
    else if (in_kernel)
        model.hook = HOOK_FENTRY;
    if (!in_kernel)
        model.sites = recorded_sites(arena, UNKNOWN_MODULE);
    return model;
}

static bool is_return(const struct probe *probe)
{
    return probe->hook == HOOK_KRETPROBE || probe->hook == HOOK_URETPROBE;
}

void named_offer(struct replay *r)
{
    vec_each(each, &r->classes) {
        const struct event_class *class = *each;
        if (!is_named_probe(class))
            continue;
        struct probe model = model_of(r->arena, class);
        struct spelled_arg *args =
            arena_array(r->arena, struct spelled_arg, class->field_count + 1);
        for (uint32_t i = 0; i < class->field_count && !is_stack(&class->fields[i]); i++)
            args[i] = (struct spelled_arg){class->fields[i].name,
                                           spelling_of(class->fields[i].type), is_return(&model)};
        catalogue_add_recorded(r->catalogue, model, args);
    }
}

static void bind_fields(struct replay *r, struct wanted *wanted, const struct event_class *class,
                        int32_t pid)
{
    supply_list *supplies = supplies_of_class(r, class);
    for (uint32_t i = 0; i < class->field_count && !is_stack(&class->fields[i]); i++)
        supply_add(r, supplies, is_return(wanted->probe) ? IR_CTX_RESULT : IR_CTX_ARG, i,
                   answer_whole_field(r, class, (int)i));
    replay_bind(r, class, wanted, (struct binding){.supplies = supplies, .pid = pid});
}

static void bind_named(struct replay *r, struct wanted *wanted, const struct event_class *class)
{
    const struct probe *probe = wanted->probe;
    size_t length = strlen(class->facility);
    char *end;
    if (!probe->is_recorded || strcmp(probe->symbol, class->name) != 0 ||
        strncmp(probe->provider, class->facility, length) != 0)
        return;
    long pid = strtol(probe->provider + length, &end, 10);
    if (!*end)
        bind_fields(r, wanted, class, (int32_t)pid);
}

/* The answer's constant is the number of the argument: 0 in the kernel, 1 in a program. */
static bool get_pc(struct replay *r, const struct answer *answer, uint32_t instance,
                   struct datum *out)
{
    (void)instance;
    int64_t pc = event_field(r->event, answer->field).number;
    out->number = (pc >= 0) == answer->constant ? pc : 0;
    return true;
}

static bool is_near(uint64_t a, uint64_t b)
{
    return (a > b ? a - b : b - a) <= a / 1000;
}

static void bind_samples(struct replay *r, struct wanted *wanted, const struct event_class *class)
{
    const struct probe *probe = wanted->probe;
    if (strcmp(class->facility, "profile") == 0 && strcmp(class->name, probe->name) == 0)
        bind_fields(r, wanted, class, 0);
    if (probe->hook != HOOK_PROFILE || !is_near(probe->interval_ns, class->interval_ns))
        return;
    supply_list *supplies = supplies_of_class(r, class);
    for (int i = 0; i < 2; i++)
        supply_add(r, supplies, IR_CTX_ARG, i,
                   (struct answer){get_pc, field_by_names(class, "ip"), .constant = i});
    replay_bind(r, class, wanted, (struct binding){.supplies = supplies});
}

/* Every switch tells what each CPU is running from then on. A trace of one thread lacks most. */
static bool has_every_switch(struct replay *r)
{
    enum {
        SWITCHES_FOR_A_SURPRISE = 100
    };
    if (!replay_class(r, "sched_switch"))
        return false;
    const struct hindsight *hindsight = tasks_hindsight(&r->tasks);
    return hindsight->switches &&
           (r->facts->follows_threads ||
            hindsight->surprises * SWITCHES_FOR_A_SURPRISE <= hindsight->switches);
}

void named_bind(struct replay *r)
{
    vec_each(each, &r->wanted) {
        struct wanted *wanted = *each;
        bool is_sampler = wanted->probe->interval_ns && wanted->routine->handler.in_kernel;
        for (size_t i = 0; i < r->classes.count && !wanted->is_bound; i++) {
            if (is_sampler)
                bind_samples(r, wanted, r->classes.items[i]);
            else if (wanted->probe->is_recorded && is_named_probe(r->classes.items[i]))
                bind_named(r, wanted, r->classes.items[i]);
        }
        if (is_sampler && !wanted->is_bound && has_every_switch(r)) {
            replay_bind(r, NULL, wanted,
                        (struct binding){.supplies = arena_new(r->arena, supply_list)});
            vec_push(NULL, &r->samplers,
                     (struct timer){&wanted->routine->handler, wanted->probe->interval_ns, 0});
        }
    }
}
