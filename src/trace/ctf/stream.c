#include "trace/ctf/stream.h"

#include "base/clock.h"
#include "trace/ctf/decode.h"
#include "trace/ctf/written_metadata.h"

/* What a stream's last packet said. */
struct history {
    uint64_t discarded, sequence;
    int64_t end_ns;
    bool begun;
};

struct file_stream {
    struct stream stream;
    struct ctf_trace *ctf;
    struct input *input;
    size_t released;
    struct ctf_decoder decoder;
    const struct ctf_stream_class *class;
    size_t next_packet;   /* an offset */
    bool cut;             /* the file ends inside this packet */
    bool losses_due;      /* the packet is open, but its losses have not been looked at */
    uint64_t lost_at_end; /* of this packet */
    struct loss_mark loss;
};

/* What each stream has read ahead is later than the damage. */
static void halt(struct ctf_trace *ctf)
{
    ctf->halted = true;
    vec_each(stream, &ctf->streams)
        (*stream)->event.class = NULL;
}

static bool damaged(struct file_stream *s, uint64_t position, const char *what)
{
    size_t offset = s->decoder.packet - s->input->bytes + position / 8;
    input_damaged(s->input, offset, &s->ctf->trace->damage, "%s",
                  s->cut ? "the file ends inside a packet" : what);
    /* Damage before a stream's first event has no place in time at which the others could stop. */
    if (s->ctf->trace->heap.count && s->ctf->trace->heap.items[0].sequence == s)
        halt(s->ctf);
    return false;
}

static int64_t time_ns(const struct ctf_clock *clock, uint64_t cycles)
{
    __int128 ns = (__int128)cycles + clock->offset_cycles;
    if (clock->frequency != NS_PER_SECOND)
        ns = ns * NS_PER_SECOND / clock->frequency;
    return (int64_t)(ns + (__int128)clock->offset_seconds * NS_PER_SECOND);
}

static const struct value *decode_scope(struct ctf_decoder *d, const struct ctf_type *type)
{
    struct value *values = ctf_decoder_room(d, type->members.count);
    return values && ctf_decode_members(d, type, values) ? values : NULL;
}

static bool has(const struct file_stream *s, enum ctf_slot slot)
{
    return s->decoder.slot_bits[slot];
}

static bool open_packet(struct file_stream *s)
{
    struct ctf_decoder *d = &s->decoder;
    const struct ctf_metadata *metadata = &s->ctf->metadata;
    uint64_t left = 8 * (uint64_t)(s->input->size - s->next_packet);
    input_release(s->input, &s->released, s->next_packet);
    d->packet = s->input->bytes + s->next_packet;
    d->position = 0;
    d->limit = left;
    s->cut = true;
    if (!decode_scope(d, metadata->packet_header))
        return damaged(s, 0, d->failure);
    s->cut = false;
    if (has(s, SLOT_MAGIC) && d->slots[SLOT_MAGIC] != PACKET_MAGIC)
        return damaged(s, 0, "no packet starts here");
    s->class = ctf_stream_class_of(metadata, d->slots[SLOT_STREAM_CLASS]);
    if (!s->class)
        return damaged(s, 0, "a packet is of a stream that the metadata lacks");
    if (!decode_scope(d, s->class->packet_context))
        return damaged(s, 0, "the file ends inside a packet");

    uint64_t size = has(s, SLOT_PACKET_BITS)    ? d->slots[SLOT_PACKET_BITS]
                    : has(s, SLOT_CONTENT_BITS) ? d->slots[SLOT_CONTENT_BITS]
                                                : left;
    uint64_t content = has(s, SLOT_CONTENT_BITS) ? d->slots[SLOT_CONTENT_BITS] : size;
    if (size < 8 || content > size || content < d->position)
        return damaged(s, 0, "a packet's sizes make no sense");
    s->cut = size > left;
    d->limit = content < left ? content : left;
    s->next_packet += (s->cut ? left : size) / 8;
    s->stream.event.cpu = has(s, SLOT_CPU) ? (int32_t)d->slots[SLOT_CPU] : UNKNOWN_ID;
    return s->losses_due = true;
}

/* How far a counter that may have wrapped has moved. */
static uint64_t growth(const struct file_stream *s, enum ctf_slot slot, uint64_t last)
{
    return has(s, slot)
               ? (s->decoder.slots[slot] - last) & UINT64_MAX >> (64 - s->decoder.slot_bits[slot])
               : 0;
}

/* This waits until the packet's turn has come, as the stream's last may be in another file. */
static void mark_losses(struct file_stream *s)
{
    struct trace *trace = s->ctf->trace;
    const uint64_t *slots = s->decoder.slots;
    uint64_t key[] = {s->class->id, has(s, SLOT_STREAM) ? slots[SLOT_STREAM] : (uintptr_t)s};
    struct history **known =
        (struct history **)dict_place(&trace->arena, &s->ctf->histories, key, sizeof(key));
    struct history *last = *known = *known ? *known : arena_new(&trace->arena, struct history);
    uint64_t events = growth(s, SLOT_DISCARDED, last->discarded);
    uint64_t packets = last->begun && slots[SLOT_SEQUENCE] > last->sequence
                           ? growth(s, SLOT_SEQUENCE, last->sequence + 1)
                           : 0;
    /* The first packet of a snapshot also counts all that was lost before it. */
    bool is_news = last->begun || !slots[SLOT_SEQUENCE];
    s->lost_at_end = s->ctf->loses_at_end && is_news && !s->cut ? events : 0;
    events -= s->lost_at_end;
    if (events || packets)
        trace_mark_loss(trace, s->ctf->facts, &s->loss, &s->stream.event, events, packets,
                        last->end_ns);
    *last = (struct history){
        slots[SLOT_DISCARDED], slots[SLOT_SEQUENCE],
        has(s, SLOT_PACKET_END) ? time_ns(&s->class->clock, slots[SLOT_PACKET_END]) : 0, true};
    s->losses_due = false;
}

static void mark_loss_at_end(struct file_stream *s)
{
    struct event *event = &s->stream.event;
    uint64_t *slots = s->decoder.slots;
    trace_mark_loss(s->ctf->trace, s->ctf->facts, &s->loss, event, s->lost_at_end, 0,
                    event->time_ns);
    if (slots[SLOT_PACKET_END] > slots[SLOT_CLOCK])
        slots[SLOT_CLOCK] = slots[SLOT_PACKET_END];
    s->lost_at_end = 0;
}

static int id_index(const struct event_class *class, const char *name, const char *other_name)
{
    int index = member_index(class->context, class->context_count, name);
    index = index < 0 ? member_index(class->context, class->context_count, other_name) : index;
    return index >= 0 && class->context[index].type->kind == FIELD_INTEGER ? index : -1;
}

/* A user-space event is named "provider:name". The kernel's have their domain for a facility. */
static void introduce(struct ctf_trace *ctf, const struct ctf_stream_class *owner,
                      struct ctf_event_class *event)
{
    struct arena *arena = &ctf->trace->arena;
    const struct field_type *common = &owner->event_context->shown;
    const struct field_type *own = &event->context->shown;
    struct member *context =
        arena_array(arena, struct member, common->member_count + own->member_count);
    for (uint32_t i = 0; i < common->member_count + own->member_count; i++)
        context[i] =
            i < common->member_count ? common->members[i] : own->members[i - common->member_count];
    const char *colon = strchr(event->name, ':');
    const char *domain = dict_get(&ctf->metadata.environment, "domain");
    event->class = trace_add_class(
        ctf->trace, (struct event_class){
                        .facility = colon ? arena_strndup(arena, event->name, colon - event->name)
                                    : domain ? domain
                                             : "ctf",
                        colon ? colon + 1 : event->name,
                        ctf->facts,
                        context,
                        event->payload->shown.members,
                        common->member_count + own->member_count,
                        event->payload->shown.member_count});
    event->pid_index = id_index(event->class, "pid", "vpid");
    event->tid_index = id_index(event->class, "tid", "vtid");
}

static bool read_event(struct file_stream *s)
{
    struct ctf_decoder *d = &s->decoder;
    struct event *event = &s->stream.event;
    uint64_t start = d->position;
    if (!decode_scope(d, s->class->event_header))
        return damaged(s, start, d->failure);
    struct ctf_event_class *type = ctf_event_class_of(s->class, d->slots[SLOT_EVENT_CLASS]);
    if (!type && !has(s, SLOT_EVENT_CLASS) && s->ctf->metadata.events.count == 1)
        type = &s->ctf->metadata.events.items[0];
    if (!type)
        return damaged(s, start, "an event is of a type that the metadata lacks");
    if (!type->class)
        introduce(s->ctf, s->class, type);

    const struct ctf_type *common = s->class->event_context;
    struct value *values =
        ctf_decoder_room(d, type->class->context_count + type->class->field_count);
    if (!values || !ctf_decode_members(d, common, values) ||
        (type->context->members.count &&
         !ctf_decode_members(d, type->context, values + common->members.count)) ||
        !ctf_decode_members(d, type->payload, values + type->class->context_count))
        return damaged(s, start, d->failure);
    if (d->position == start)
        return damaged(s, start, "an event takes no room, so there is no end to them");
    event->class = type->class;
    event->context = values;
    event->fields = values + type->class->context_count;
    event->pid = type->pid_index < 0 ? UNKNOWN_ID : (int32_t)values[type->pid_index].number;
    event->tid = type->tid_index < 0 ? UNKNOWN_ID : (int32_t)values[type->tid_index].number;
    return true;
}

static bool advance(struct stream *stream)
{
    struct file_stream *s = (struct file_stream *)stream;
    stream->event.class = NULL;
    ctf_decoder_forget(&s->decoder);
    if (s->ctf->halted)
        return false;
    if (s->losses_due) {
        mark_losses(s);
    } else if (s->decoder.position < s->decoder.limit) {
        if (!read_event(s))
            return false;
    } else if (s->lost_at_end) {
        mark_loss_at_end(s);
    } else if (s->cut) {
        return damaged(s, s->decoder.limit, "");
    } else if (s->next_packet == s->input->size || !open_packet(s)) {
        return false;
    }
    stream->event.time_ns = time_ns(&s->class->clock, s->decoder.slots[SLOT_CLOCK]);
    return true;
}

static void declare(struct stream *stream)
{
    struct ctf_trace *ctf = ((struct file_stream *)stream)->ctf;
    vec_each(event, &ctf->metadata.events) {
        const struct ctf_stream_class *owner =
            ctf_stream_class_of(&ctf->metadata, event->stream_id);
        if (!event->class && owner)
            introduce(ctf, owner, event);
    }
}

static void close_stream(struct stream *stream)
{
    ctf_decoder_free(&((struct file_stream *)stream)->decoder);
}

int ctf_read_facts(struct ctf_trace *ctf, struct error *error)
{
    const struct dict *environment = &ctf->metadata.environment;
    const char *scope = dict_get(environment, "sonde_scope");
    const char *target = dict_get(environment, "sonde_target");
    const char *domain = dict_get(environment, "domain");
    const char *format = dict_get(environment, "sonde_format");
    const char *tracer = dict_get(environment, "tracer_name");
    struct trace_facts *facts = ctf->facts;
    if (format && strtol(format, NULL, 10) > NEWEST_FORMAT) {
        error_set(error, "%s is of format %s, and this sonde reads up to %d", facts->path, format,
                  NEWEST_FORMAT);
        return error_hint(error, "read it with a sonde as new as the one that recorded it");
    }
    ctf->loses_at_end = !scope && tracer && strncmp(tracer, "lttng", strlen("lttng")) == 0;
    facts->is_own = scope;
    facts->follows_threads = scope && strcmp(scope, "threads") == 0;
    facts->is_for_script = scope && strcmp(scope, "script") == 0;
    facts->is_of_programs = domain && strcmp(domain, "kernel") != 0;
    facts->machine = dict_get(environment, "machine");
    facts->target = target ? (int32_t)strtol(target, NULL, 10) : 0;
    facts->boot_ns =
        ctf->metadata.streams.count ? time_ns(&ctf->metadata.streams.items[0].clock, 0) : 0;
    facts->has_date = facts->boot_ns;
    return 0;
}

void ctf_add_stream(struct ctf_trace *ctf, struct input *input)
{
    struct arena *arena = &ctf->trace->arena;
    struct file_stream *s = arena_new(arena, struct file_stream);
    *s = (struct file_stream){{advance, close_stream, {0}, declare}, ctf, .input = input};
    s->decoder.slots = arena_array(arena, uint64_t, ctf->metadata.slot_count);
    s->decoder.slot_bits = arena_array(arena, uint32_t, SLOT_FIRST_FREE);
    vec_push(arena, &ctf->streams, &s->stream);
    trace_add_stream(ctf->trace, &s->stream);
}
