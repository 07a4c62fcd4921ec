/*
 * System calls. A thread remembers the call that it has entered, since the probe of a return has
 * its arguments too, and a script may keep the address of a path until then.
 */
#include <stdio.h>

#include "replay/replayer.h"

enum {
    ARGUMENT_BITS = 3 /* of a path's instance; the rest are its call's serial number */
};

/* The probes of one call. Each is NULL if the script has no clause on it. */
struct call {
    struct wanted *entry, *exit;
};

struct call_listener {
    const struct event_class *class;
    struct call_kind kind;
    supply_list *supplies;
    bool keeps_arguments;
    int number_field;
    const struct dict *calls;      /* by name */
    const struct call **by_number; /* as they are met; just one if the class is of one call */
};

static bool get_path(struct replay *r, const struct answer *answer, uint32_t instance,
                     struct datum *out)
{
    (void)answer;
    const struct task_call *call = &r->task->call;
    uint32_t index = instance % (1 << ARGUMENT_BITS);
    if (instance - index != call->serial << ARGUMENT_BITS || index >= SYSCALL_MAX_PARAMETERS)
        return false;
    *out = (struct datum){0, call->paths[index].data, call->paths[index].length};
    return true;
}

static struct object *path_object(struct replay *r)
{
    if (!r->memory.path) {
        r->memory.path = text_object(&r->memory, (struct answer){.get = get_path});
        r->memory.path->lasts = r->memory.path->has_identity = true;
    }
    return r->memory.path;
}

static bool get_path_address(struct replay *r, const struct answer *answer, uint32_t instance,
                             struct datum *out)
{
    (void)instance;
    out->number = r->task->call.serial << ARGUMENT_BITS | answer->constant;
    return true;
}

static bool get_item(struct replay *r, const struct answer *answer, uint32_t instance,
                     struct datum *out)
{
    (void)instance;
    struct value items = event_field(r->event, answer->field);
    if (items.type->kind != FIELD_ARRAY || (uint64_t)answer->constant >= items.count)
        return false;
    out->number = value_item(items, answer->constant).number;
    return true;
}

static bool get_kept(struct replay *r, const struct answer *answer, uint32_t instance,
                     struct datum *out)
{
    (void)instance;
    const struct task_call *call = &r->task->call;
    out->number = call->args[answer->constant];
    return call->probe && call->probe->id == r->host->event.probe;
}

static struct answer entry_argument(struct replay *r, const struct event_class *class,
                                    const char *name, int index)
{
    struct syscall_parameter parameters[SYSCALL_MAX_PARAMETERS];
    int fields[SYSCALL_MAX_PARAMETERS];
    if (!name) {
        int items = field_by_names(class, "args");
        return (struct answer){items == NO_FIELD ? NULL : get_item, items, .constant = index};
    }
    const struct syscall_row *row = syscall_row_named(name);
    if (row && (size_t)index >= syscall_parameters(row, parameters))
        return answer_constant(0);
    call_argument_fields(class, name, fields);
    if (fields[index] != NO_FIELD && class->fields[fields[index]].type->kind == FIELD_TEXT)
        return (struct answer){get_path_address, fields[index], index, path_object(r)};
    return answer_field(fields[index]);
}

static bool same_name(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

static const struct event_class *entry_class(const struct replay *r, struct call_kind exit)
{
    vec_each(class, &r->classes) {
        struct call_kind kind = call_kind_of(*class);
        if (kind.edge == CALL_ENTRY && kind.is_compat == exit.is_compat &&
            same_name(kind.name, exit.name))
            return *class;
    }
    return NULL;
}

static bool reads_arguments(const struct wanted *wanted)
{
    vec_each(need, &wanted->routine->needs.all)
        if (need_is_context(*need, IR_CTX_ARG))
            return true;
    return false;
}

static supply_list *supplies_of_call(struct replay *r, const struct event_class *class,
                                     bool with_arguments)
{
    supply_list *supplies = supplies_of_class(r, class);
    struct call_kind kind = call_kind_of(class);
    const struct event_class *entry =
        kind.edge == CALL_ENTRY || !with_arguments ? class : entry_class(r, kind);
    for (int i = 0; with_arguments && i < SYSCALL_MAX_PARAMETERS; i++) {
        /* sonde has no class for a call that was entered only before the recording. */
        struct answer answer = entry              ? entry_argument(r, entry, kind.name, i)
                               : r->facts->is_own ? (struct answer){get_kept, .object = NULL}
                                                  : (struct answer){0};
        if (kind.edge == CALL_RETURN && answer.get)
            answer = (struct answer){get_kept, .constant = i, .object = answer.object};
        supply_add(r, supplies, IR_CTX_ARG, i, answer);
    }
    supply_add(r, supplies, IR_CTX_RESULT, 0,
               kind.edge == CALL_ENTRY ? answer_constant(0)
                                       : answer_field(field_by_names(class, "ret")));
    supply_add(r, supplies, IR_CTX_COMPAT, 0, answer_constant(kind.is_compat));
    return supplies;
}

static const struct call *call_named(const struct dict *calls, const char *name)
{
    static const struct call NONE;
    const struct call *call = dict_get(calls, name && syscall_row_named(name) ? name : "unknown");
    return call ? call : &NONE;
}

static const struct call *call_of(const struct replay *r, struct call_listener *l)
{
    uint64_t number = 0;
    if (!l->kind.name) {
        struct value value = event_field_or_none(r->event, l->number_field);
        number = value.type->kind == FIELD_INTEGER && (uint64_t)value.number < CALL_NUMBER_LIMIT
                     ? value.number
                     : CALL_NUMBER_LIMIT;
    }
    if (!l->by_number[number]) {
        const struct syscall_row *row =
            l->kind.name ? NULL : call_numbered(l->class, (int64_t)number);
        l->by_number[number] = call_named(l->calls, row ? row->name : l->kind.name);
    }
    return l->by_number[number];
}

static void keep_path(struct task_call *call, uint64_t index, struct value path)
{
    if (index >= SYSCALL_MAX_PARAMETERS || path.type->kind != FIELD_TEXT)
        return;
    call->paths[index].length = 0;
    strbuf_add(&call->paths[index], path.bytes, path.count);
}

static void keep_arguments(struct replay *r, const supply_list *supplies)
{
    struct task_call *call = &r->task->call;
    vec_each(supply, supplies) {
        struct datum value = {0};
        if (supply->context != IR_CTX_ARG)
            continue;
        supply->answer.get(r, &supply->answer, 0, &value);
        call->args[supply->number] = value.number;
        if (supply->answer.object)
            keep_path(call, supply->number, event_field(r->event, supply->answer.field));
    }
}

void note_entry(struct replay *r, const struct probe *exit)
{
    struct task_call *call = &running_task(r)->call;
    call->probe = exit;
    call->serial = ++r->call_count;
    call->gaps = r->gap_count;
}

/* Across a gap, the entry that a script has noted may be of another call. */
bool note_return(struct replay *r, const struct wanted *exit)
{
    struct task_call *call = &running_task(r)->call;
    if (call->gaps == r->gap_count || !call->serial)
        return true;
    call->gaps = r->gap_count;
    call->probe = NULL;
    if (!exit->has_entry || !exit->routine->reads_variables)
        return true;
    replay_count(r, LOST_RETURNS);
    return false;
}

static void hear_entry(struct replay *r, struct listener *listener)
{
    struct call_listener *l = listener->detail;
    const struct call *call = call_of(r, l);
    note_entry(r, call->exit ? call->exit->probe : NULL);
    if (l->keeps_arguments)
        keep_arguments(r, l->supplies);
    if (call->entry)
        replay_fire(r, &(struct binding){call->entry, .supplies = l->supplies});
}

static void hear_return(struct replay *r, struct listener *listener)
{
    struct call_listener *l = listener->detail;
    const struct call *call = call_of(r, l);
    if (!call->exit || !note_return(r, call->exit))
        return;
    replay_fire(r, &(struct binding){call->exit, .supplies = l->supplies});
    r->task->call.probe = NULL;
}

/* A path whose page was not in memory at the entry. */
static void hear_late_path(struct replay *r, struct listener *listener)
{
    (void)listener;
    if (r->event->class->field_count == 2)
        keep_path(&running_task(r)->call, event_field(r->event, 0).number,
                  event_field(r->event, 1));
}

static void listen_to(struct replay *r, struct call_listener model)
{
    struct call_listener *l = arena_copy(r->arena, &model, sizeof(model));
    bool is_entry = l->kind.edge == CALL_ENTRY;
    l->supplies = supplies_of_call(r, l->class, l->keeps_arguments);
    l->number_field = field_by_names(l->class, "id");
    l->by_number =
        arena_array(r->arena, const struct call *, l->kind.name ? 1 : CALL_NUMBER_LIMIT + 1);
    listener_of(r, l->class)->hear = is_entry ? hear_entry : hear_return;
    listener_of(r, l->class)->detail = l;
    if (l->kind.name || l->number_field == NO_FIELD) {
        const struct call *call = call_named(l->calls, l->kind.name);
        if (is_entry ? call->entry : call->exit)
            replay_bind(r, NULL, is_entry ? call->entry : call->exit,
                        (struct binding){.supplies = l->supplies});
        return;
    }
    vec_each(wanted, &r->wanted)
        if ((*wanted)->probe->hook == (is_entry ? HOOK_SYSCALL_ENTRY : HOOK_SYSCALL_RETURN))
            replay_bind(r, NULL, *wanted, (struct binding){.supplies = l->supplies});
}

/* By default sonde records all calls, and has classes only for those that were made. */
static bool has_all_calls(const struct replay *r)
{
    return r->facts->is_own && replay_class(r, "?(compat_)syscall_e*");
}

/* A wildcard takes the calls that the trace has. */
static int review(struct replay *r, enum probe_hook hook, struct error *error)
{
    const struct wanted *missing = NULL;
    size_t count = 0, bound = 0;
    vec_each(each, &r->wanted) {
        struct wanted *wanted = *each;
        if (wanted->probe->hook != hook)
            continue;
        wanted->is_bound |= has_all_calls(r);
        count++;
        bound += wanted->is_bound;
        if (!wanted->is_bound && (!missing || wanted->probe->named))
            missing = wanted;
    }
    if (missing && (missing->probe->named || !bound))
        return refuse_probe(r, missing, error);
    if (missing)
        fprintf(stderr,
                "sonde: the trace has the %s of only %zu of the %zu system calls that the script "
                "names\n",
                hook == HOOK_SYSCALL_ENTRY ? "entries" : "returns", bound, count);
    vec_each(wanted, &r->wanted)
        (*wanted)->is_bound |= (*wanted)->probe->hook == hook;
    return 0;
}

int syscalls_bind(struct replay *r, struct error *error)
{
    struct dict *calls = arena_new(r->arena, struct dict);
    struct call_listener model = {.calls = calls};
    vec_each(each, &r->wanted) {
        const struct probe *probe = (*each)->probe;
        if (probe->hook != HOOK_SYSCALL_ENTRY && probe->hook != HOOK_SYSCALL_RETURN)
            continue;
        struct call **call =
            (struct call **)dict_place(r->arena, calls, probe->function, strlen(probe->function));
        *call = *call ? *call : arena_new(r->arena, struct call);
        *(probe->hook == HOOK_SYSCALL_ENTRY ? &(*call)->entry : &(*call)->exit) = *each;
        model.keeps_arguments |= reads_arguments(*each);
    }
    if (!calls->count)
        return 0;
    /* A call may be there twice: by its number and by its name, or by default and for -e. */
    const bool is_numbered[] = {
        [CALL_ENTRY] = replay_class(r, "sys_enter"), [CALL_RETURN] = replay_class(r, "sys_exit")};
    vec_each(class, &r->classes) {
        model.class = *class;
        model.kind = call_kind_of(*class);
        bool is_again = (model.kind.name && is_numbered[model.kind.edge]) ||
                        (strcmp((*class)->facility, "syscall") == 0 && has_all_calls(r));
        if (model.kind.edge && !is_again)
            listen_to(r, model);
    }
    if (replay_class(r, "syscall_late_path"))
        listener_of(r, replay_class(r, "syscall_late_path"))->hear = hear_late_path;
    return review(r, HOOK_SYSCALL_ENTRY, error) < 0 ? -1 : review(r, HOOK_SYSCALL_RETURN, error);
}
