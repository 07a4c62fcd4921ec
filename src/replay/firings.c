/*
 * A trace that was recorded for a script: each event is a firing, with the contexts that the script
 * used, and comes after an event for each of its reads.
 */
#include "replay/replayer.h"

struct logged_read {
    enum logged_source source;
    uint64_t address;
    size_t offset, length; /* in the logged bytes */
    bool is_text, is_fault;
};

/* The fields of a sonde_read event. */
struct read_class {
    int source, address, value, size;
};

struct firing_class {
    int name, thread, lateness;
    struct binding binding; /* it wants nothing if the script has no clause there */
    struct dict *threads;   /* by their numbers */
};

static void hear_read(struct replay *r, struct listener *listener)
{
    const struct event *event = r->event;
    const struct read_class *class = listener->detail;
    struct value value = event_field_or_none(event, class->value),
                 size = event_field_or_none(event, class->size);
    if (!r->log.count)
        r->logged_bytes.length = r->log_position = 0;
    size_t offset = r->logged_bytes.length;
    if (size.type->kind == FIELD_INTEGER && (uint64_t)size.number <= sizeof(value.number))
        strbuf_add(&r->logged_bytes, &value.number, size.number);
    else if (value.type->kind == FIELD_TEXT || value.type->packed)
        strbuf_add(&r->logged_bytes, value.bytes, value.count);
    vec_push(r->arena, &r->log,
             (struct logged_read){event_field_or_none(event, class->source).number,
                                  event_field_or_none(event, class->address).number, offset,
                                  r->logged_bytes.length - offset, value.type->kind == FIELD_TEXT,
                                  class->value == NO_FIELD});
}

bool log_has(const struct replay *r, enum logged_source source)
{
    for (size_t i = r->log_position; i < r->log.count; i++)
        if (r->log.items[i].source == source)
            return true;
    return false;
}

static bool covers(const struct logged_read *read, uint64_t address, size_t length)
{
    uint64_t from = address - read->address;
    if (read->is_fault)
        return from == 0;
    return from <= read->length && (read->is_text || length <= read->length - from);
}

/* The same script asks in the same order, and so sees memory change as it did. */
static const struct logged_read *find_read(struct replay *r, enum logged_source source,
                                           uint64_t address, size_t length)
{
    const struct logged_read *around = NULL;
    for (size_t turn = 0; turn < r->log.count; turn++) {
        size_t index = (r->log_position + turn) % r->log.count;
        const struct logged_read *read = &r->log.items[index];
        if (read->source != source || !covers(read, address, length))
            continue;
        if (read->address == address) {
            r->log_position = index + 1;
            return read;
        }
        around = read;
    }
    return around;
}

int log_read(struct replay *r, enum logged_source source, uint64_t address, void *bytes,
             size_t length)
{
    const struct logged_read *read = find_read(r, source, address, length);
    r->host->gives_up |= !read;
    if (!read || read->is_fault)
        return -1;
    copy_padded((struct datum){0, strbuf_text(&r->logged_bytes) + read->offset, read->length},
                address - read->address, bytes, length);
    return 0;
}

static struct task *task_of_firing(struct replay *r, const struct firing_class *class)
{
    const struct event *event = r->event;
    struct value number = event_field_or_none(event, class->thread),
                 name = event_field(event, class->name);
    struct task *task = number.type->kind == FIELD_INTEGER
                            ? dict_find(class->threads, &number.number, sizeof(number.number))
                            : tasks_find(&r->tasks, event->tid, event->cpu);
    if (!task)
        task = *dict_place(r->arena, class->threads, &number.number, sizeof(number.number)) =
            tasks_invent(&r->tasks, 0, 0, NULL);
    task->tid = event->tid;
    task->pid = event->pid;
    if (name.type->kind == FIELD_TEXT)
        task_set_name(task, name.bytes, name.count);
    return task;
}

static void hear_firing(struct replay *r, struct listener *listener)
{
    const struct firing_class *class = listener->detail;
    const struct wanted *wanted = class->binding.wanted;
    if (wanted) {
        r->task = wanted->routine->handler.in_kernel ? task_of_firing(r, class) : r->self;
        r->time_ns = ir_arithmetic(IR_SUB, r->time_ns,
                                   event_field_or_none(r->event, class->lateness).number);
        if (wanted->probe->hook == HOOK_SYSCALL_ENTRY)
            note_entry(r, NULL);
        if (wanted->probe->hook != HOOK_SYSCALL_RETURN || note_return(r, wanted))
            replay_fire(r, &class->binding);
    }
    r->log.count = 0;
}

static bool has_need(const struct manifest_handler *recorded, const char *name)
{
    vec_each(need, &recorded->needs)
        if (strncmp(*need, name, strlen(name)) == 0 &&
            (!(*need)[strlen(name)] || strcmp(*need + strlen(name), " with addresses") == 0))
            return true;
    return false;
}

/* For another script than the one that the trace was recorded for. */
static int check_other(struct replay *r, const struct wanted *wanted,
                       const struct manifest_handler *recorded, struct error *error)
{
    const struct routine *routine = wanted->routine;
    if (recorded->gate && recorded->gate != routine->gate)
        return replay_refuse(
            r, error, routine->handler.function->span,
            "the trace has only the events of %s that passed the tests of another script",
            probe_text(r->arena, wanted->probe));
    vec_each(need, &routine->needs.all) {
        const char *name = manifest_need(r->arena, *need);
        bool is_own = !routine->handler.in_kernel && !need_is_read(*need) &&
                      !need_is_context(*need, IR_CTX_TASK);
        if (name && !is_own && !has_need(recorded, name))
            return refuse_need(r, wanted, *need, need_text(r->arena, *need), error);
    }
    return 0;
}

static void bind_class(struct replay *r, struct wanted *wanted, const struct event_class *class)
{
    struct firing_class *firing = listener_of(r, class)->detail;
    supply_list *supplies = supplies_of_class(r, class);
    vec_each(each, &wanted->routine->needs.all) {
        const struct ir_insn *insn = (*each)->insn;
        if (insn->op == IR_CONTEXT && !supply_find(supplies, insn->context, insn->number))
            supply_add(r, supplies, insn->context, insn->number,
                       answer_field(field_by_names(
                           class, context_name(r->arena, insn->context, insn->number))));
    }
    firing->binding = (struct binding){wanted, .supplies = supplies};
    if (wanted->probe->hook == HOOK_BEGIN)
        r->begin_class = class;
    if (wanted->probe->hook == HOOK_END)
        r->end_class = class;
}

/* Returns the classes of firings, by their labels. */
static struct dict listen_to_all(struct replay *r)
{
    struct dict classes = {0}, *threads = arena_new(r->arena, struct dict);
    vec_each(each, &r->classes) {
        const struct event_class *class = *each;
        struct firing_class firing = {field_by_names(class, "execname"),
                                      field_by_names(class, "thread"),
                                      field_by_names(class, "late_ns"), .threads = threads};
        struct read_class read = {field_by_names(class, "source"), field_by_names(class, "address"),
                                  field_by_names(class, "value"), field_by_names(class, "size")};
        if (strncmp(class->name, "sonde_read_", strlen("sonde_read_")) == 0)
            *listener_of(r, class) =
                (struct listener){hear_read, .detail = arena_copy(r->arena, &read, sizeof(read))};
        if (firing.name == NO_FIELD)
            continue;
        *listener_of(r, class) =
            (struct listener){hear_firing, .detail = arena_copy(r->arena, &firing, sizeof(firing))};
        dict_set(r->arena, &classes, arena_printf(r->arena, "%s:%s", class->facility, class->name),
                 (void *)class);
    }
    return classes;
}

int firings_bind(struct replay *r, struct error *error)
{
    struct dict classes = listen_to_all(r);
    vec_each(each, &r->wanted) {
        struct wanted *wanted = *each;
        struct routine *routine = wanted->routine;
        const char *label = manifest_label(r->manifest, wanted->probe);
        const struct manifest_handler *recorded = dict_get(&r->manifest->by_label, label);
        if (!routine->handler.in_kernel && !needs_recording(&routine->needs))
            continue;
        if (!recorded && routine->handler.in_kernel)
            return refuse_probe(r, wanted, error);
        routine->is_recorded_timer = routine->handler.hook == HOOK_TICK;
        if ((!r->is_same_script || !recorded) &&
            check_other(r, wanted, recorded ? recorded : &(struct manifest_handler){0}, error) < 0)
            return -1;
        if (dict_get(&classes, label))
            bind_class(r, wanted, dict_get(&classes, label));
    }
    return 0;
}

bool firings_run_moment(struct replay *r, const struct probe *probe)
{
    const struct event_class *class = probe->hook == HOOK_BEGIN ? r->begin_class
                                      : probe->hook == HOOK_END ? r->end_class
                                                                : NULL;
    if (!class)
        return false;
    while (r->next && r->next->class != class)
        replay_step(r);
    if (!r->next)
        return false;
    replay_step(r);
    return true;
}
