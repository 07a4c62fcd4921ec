/* Writes the firings of a script: an event for each read, and then one for the probe. */
#include "base/clock.h"
#include "probe/user.h"
#include "record/script.h"
#include "sym/stack.h"
#include "sym/symbolizer.h"

struct read_action {
    struct ir_action action;
    struct script_recorder *s;
    enum logged_source source;
    enum read_form form;
    uint32_t size; /* of a number */
};

struct firing_action {
    struct ir_action action;
    struct script_recorder *s;
    struct firing_layout layout;
    field_list fields;
    struct written_value *values;
};

#define WHERE                                         \
    {"source", WRITTEN_INTEGER, .size = 1},           \
    {                                                 \
        "address", WRITTEN_INTEGER, 8, .is_hex = true \
    }

static const struct written_field NUMBER[] = {
    WHERE, {"value", WRITTEN_INTEGER, 8, .is_signed = true}, {"size", WRITTEN_INTEGER, .size = 1}};
static const struct written_field TEXT[] = {WHERE, TEXT_FIELD("value")};
static const struct written_field BYTES[] = {WHERE, {"value", WRITTEN_SEQUENCE, 1, .is_hex = true}};
static const struct written_class READ_CLASSES[READ_FORMS] = {
    [READ_NUMBER] = {"sonde_read_number", NUMBER, COUNT_OF(NUMBER), 0},
    [READ_TEXT] = {"sonde_read_text", TEXT, COUNT_OF(TEXT), 0},
    [READ_BYTES] = {"sonde_read_bytes", BYTES, COUNT_OF(BYTES), 0},
    [READ_FAULT] = {"sonde_read_fault", NUMBER, 2, 0},
};

static void hold_reads_of(struct script_recorder *s, const struct host *host, int64_t time_ns)
{
    if (s->reads_ns != time_ns || s->reads_cpu != host->event.cpu)
        s->reads.count = s->bytes.length = 0;
    s->reads_ns = time_ns;
    s->reads_cpu = host->event.cpu;
}

/* A long read comes in pieces. */
static bool continues_last(const struct read_action *self, uint64_t address, size_t length)
{
    if (self->form != READ_BYTES || !self->s->reads.count)
        return false;
    const struct held_read *last = &vec_last(&self->s->reads);
    return last->action == self && last->length + length <= UINT16_MAX &&
           last->address + last->length == address;
}

static int hold_read(const struct ir_action *action, struct host *host, const struct datum *args,
                     struct datum *result)
{
    const struct read_action *self = (const struct read_action *)action;
    struct script_recorder *s = self->s;
    struct datum value = self->form == READ_FAULT ? (struct datum){0} : args[READ_VALUE];
    (void)result;
    hold_reads_of(s, host, args[ARG_TIME].number);
    value.length = self->form == READ_BYTES ? args[READ_LENGTH].number : value.length;
    if (continues_last(self, args[READ_ADDRESS].number, value.length))
        vec_last(&s->reads).length += value.length;
    else
        vec_push(NULL, &s->reads,
                 (struct held_read){self, args[READ_ADDRESS].number, value.number, s->bytes.length,
                                    value.length});
    strbuf_add(&s->bytes, value.bytes, value.length);
    return 0;
}

const struct ir_action *read_action(struct script_recorder *s, enum logged_source source,
                                    enum read_form form, uint32_t size)
{
    struct read_action *self = arena_new(s->r->arena, struct read_action);
    *self = (struct read_action){{hold_read, .name = "read"}, s, source, form, size};
    s->read_classes[form] = READ_CLASSES[form];
    return &self->action;
}

/* Any number may be given to func() or symname(). */
static void name_if_symbol(struct script_recorder *s, struct host *host,
                           const struct written_event *event, int64_t number)
{
    const int64_t smallest_errno = -4096;
    if (place_file(number) == PLACE_KERNEL && number < smallest_errno &&
        symbolizer_name(host->symbolizer, number).module)
        stacks_name_place(s->r, host, event, number);
}

static void write_reads(struct script_recorder *s, struct host *host, struct written_event event)
{
    vec_each(read, &s->reads) {
        if (read->action->source == LOGGED_PLACE)
            stacks_name_place(s->r, host, &event, read->number);
        name_if_symbol(s, host, &event, read->number);
    }
    vec_each(read, &s->reads) {
        const struct read_action *action = read->action;
        event.class = &s->read_classes[action->form];
        event.values = (struct written_value[]){
            {.number = action->source},
            {.number = read->address},
            {read->number, strbuf_text(&s->bytes) + read->offset, read->length},
            {.number = action->size}};
        ctf_write_event(s->r->writer, &event);
    }
    s->reads.count = s->bytes.length = 0;
}

/* Returns the next value. The room is the action's own, as the bytes of a record are not. */
static struct written_value *add_stack(struct firing_action *self, struct host *host,
                                       const struct written_event *event, struct datum stack,
                                       uint32_t stride, struct written_value *values)
{
    const struct stack_header *header = (const struct stack_header *)stack.bytes;
    const uint64_t *words = (const uint64_t *)(header + 1);
    uint32_t count = header->size / 8 / stride;
    for (uint32_t part = 0; part < stride; part++, values++) {
        uint64_t *room = (uint64_t *)values->bytes;
        for (uint32_t i = 0; i < count; i++)
            room[i] = words[i * stride + part];
        values->length = count;
    }
    for (uint32_t i = 0; i < count; i++)
        stacks_name_place(self->s->r, host, event, words[i * stride]);
    return values;
}

static struct written_class *class_of(struct firing_action *self, const struct probe *probe)
{
    struct script_recorder *s = self->s;
    struct written_class **class = &s->classes[probe->id];
    if (!*class) {
        *class = arena_new(s->r->arena, struct written_class);
        **class = (struct written_class){manifest_label(&s->manifest, probe), self->fields.items,
                                         self->fields.count, 0};
        s->has_news |= probe->sites && probe->sites->may_grow;
    }
    return *class;
}

/* A prologue may fire a probe for something that came before the last event. */
static int write_firing(const struct ir_action *action, struct host *host, const struct datum *args,
                        struct datum *result)
{
    struct firing_action *self = (struct firing_action *)action;
    struct script_recorder *s = self->s;
    const struct firing_layout *layout = &self->layout;
    const struct probe *probe = catalogue_probe(s->r->catalogue, args[ARG_FIRST_OWN].number);
    struct written_event event = {class_of(self, probe),         host->event.cpu,
                                  args[ARG_TIME].number,         (int32_t)args[ARG_PID].number,
                                  (int32_t)args[ARG_TID].number, self->values};
    const struct datum *arg = &args[ARG_FIRST_OWN + 1];
    struct written_value *value = self->values;
    (void)result;
    if (layout->is_derived && event.time_ns <= s->latest_ns)
        event.time_ns = s->latest_ns + 1;
    s->latest_ns = event.time_ns > s->latest_ns ? event.time_ns : s->latest_ns;
    for (size_t i = 0; i < 1U + layout->has_thread + layout->contexts.count; i++, arg++) {
        *value++ = (struct written_value){arg->number, arg->bytes, arg->length};
        name_if_symbol(s, host, &event, i > layout->has_thread ? arg->number : 0);
    }
    if (layout->kernel_frames)
        value = add_stack(self, host, &event, *arg++, 1, value);
    if (layout->user_frames)
        value = add_stack(self, host, &event, *arg, stack_frame_words(layout->user_flags), value);
    if (layout->is_derived)
        value->number = (int64_t)event.time_ns - args[ARG_TIME].number;
    hold_reads_of(s, host, args[ARG_TIME].number);
    write_reads(s, host, event);
    ctf_write_event(s->r->writer, &event);
    if (probe->hook == HOOK_BEGIN)
        ctf_writer_flush(s->r->writer, true);
    return recorder_status(s->r, host);
}

static void add_field(struct firing_action *self, const char *name, int form, bool is_hex)
{
    vec_push(self->s->r->arena, &self->fields,
             (struct written_field){name, form, 8, !is_hex, is_hex});
}

const struct ir_action *firing_action(struct script_recorder *s, struct firing_layout layout)
{
    struct arena *arena = s->r->arena;
    struct firing_action *self = arena_new(arena, struct firing_action);
    *self = (struct firing_action){{write_firing, .name = "firing"}, s, .layout = layout};
    add_field(self, "execname", WRITTEN_TEXT, false);
    if (layout.has_thread)
        add_field(self, "thread", WRITTEN_INTEGER, true);
    vec_each(each, &layout.contexts)
        add_field(self, context_name(arena, each->context, each->number), WRITTEN_INTEGER,
                  each->context == IR_CTX_TASK || each->context == IR_CTX_REGISTER);
    if (layout.kernel_frames)
        add_field(self, "callstack_kernel", WRITTEN_SEQUENCE, true);
    if (layout.user_frames)
        add_field(self, "callstack_user", WRITTEN_SEQUENCE, true);
    if (layout.user_flags & STACK_WITH_ADDRESSES)
        add_field(self, "user_addresses", WRITTEN_SEQUENCE, true);
    if (layout.is_derived)
        add_field(self, "late_ns", WRITTEN_INTEGER, false);
    self->values = arena_array(arena, struct written_value, self->fields.count);
    for (size_t i = 0; i < self->fields.count; i++)
        if (self->fields.items[i].form == WRITTEN_SEQUENCE)
            self->values[i].bytes =
                arena_array(arena, uint64_t, STACK_MAX_FRAMES + STACK_HANDLER_FRAMES);
    return &self->action;
}

static struct written_event write_mark(struct script_recorder *s, struct written_class *class,
                                       const char *name)
{
    struct written_event event = {class,      0,          clock_ns(CLOCK_MONOTONIC),
                                  UNKNOWN_ID, UNKNOWN_ID, NULL};
    class->name = name;
    ctf_write_event(s->r->writer, &event);
    return event;
}

void script_begin(struct script_recorder *s, struct host *host)
{
    s->has_news = true;
    script_save(s, NULL);
    struct written_event start = write_mark(s, &s->start, "sonde_start");
    vec_each(note, catalogue_notes(s->r->catalogue))
        name_if_symbol(s, host, &start, (int64_t)note->number);
}

void script_save(struct script_recorder *s, const char *snapshot)
{
    if (!s->r->error->set && (snapshot || (s->has_news && !s->r->options->ring_size)))
        manifest_write(&s->manifest, snapshot ? snapshot : s->r->options->folder, s->r->error);
    s->has_news = false;
}

void script_end(struct script_recorder *s)
{
    s->has_news = true;
    if (s->start.name) {
        write_mark(s, &s->end, "sonde_end");
        script_save(s, NULL);
    }
    vec_free(&s->reads);
    strbuf_free(&s->bytes);
}
