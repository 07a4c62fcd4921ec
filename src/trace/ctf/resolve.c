/* From the types that metadata declares to those that the decoder can follow. */
#include "trace/ctf/model.h"

#include "base/clock.h"

enum {
    MAX_TYPES = 1 << 21,
    MAX_SMALL_ID = 1 << 16
};

struct resolver {
    struct ctf_metadata *metadata;
    struct error *error;
    size_t type_count;
    struct ctf_stream_class *stream;
    struct ctf_type *scopes[SCOPE_COUNT];
    enum ctf_scope scope;
    /* The structs around the type at hand, and how many members of each come before it. */
    struct {
        struct ctf_type *type;
        size_t before;
    } around[CTF_MAX_DEPTH + 1];
    int depth;
};

/* CTF 1.8 gives meanings by name. */
static const struct {
    enum ctf_scope scope;
    enum ctf_slot slot;
    const char *name;
} MEANINGS[] = {
    {SCOPE_PACKET_HEADER, SLOT_MAGIC, "magic"},
    {SCOPE_PACKET_HEADER, SLOT_STREAM_CLASS, "stream_id"},
    {SCOPE_PACKET_HEADER, SLOT_STREAM, "stream_instance_id"},
    {SCOPE_PACKET_CONTEXT, SLOT_PACKET_BITS, "packet_size"},
    {SCOPE_PACKET_CONTEXT, SLOT_CONTENT_BITS, "content_size"},
    {SCOPE_PACKET_CONTEXT, SLOT_CLOCK, "timestamp_begin"},
    {SCOPE_PACKET_CONTEXT, SLOT_PACKET_END, "timestamp_end"},
    {SCOPE_PACKET_CONTEXT, SLOT_DISCARDED, "events_discarded"},
    {SCOPE_PACKET_CONTEXT, SLOT_SEQUENCE, "packet_seq_num"},
    {SCOPE_PACKET_CONTEXT, SLOT_CPU, "cpu_id"},
    {SCOPE_EVENT_HEADER, SLOT_EVENT_CLASS, "id"},
    {SCOPE_EVENT_HEADER, SLOT_CLOCK, "timestamp"},
};

struct ctf_type *ctf_type_new(struct arena *arena, enum ctf_form form)
{
    static const enum field_kind KINDS[] = {
        [CTF_INTEGER] = FIELD_INTEGER, [CTF_VARIABLE_INTEGER] = FIELD_INTEGER,
        [CTF_REAL] = FIELD_REAL,       [CTF_STRING] = FIELD_TEXT,
        [CTF_ARRAY] = FIELD_ARRAY,     [CTF_STRUCT] = FIELD_STRUCT,
        [CTF_OPTIONAL] = FIELD_ABSENT,
    };
    struct ctf_type *type = arena_new(arena, struct ctf_type);
    type->form = form;
    type->shown.kind = KINDS[form];
    type->alignment = form == CTF_STRING || form == CTF_VARIABLE_INTEGER ? 8 : 1;
    return type;
}

/* CTF 1.8 puts an underscore before a name that might be a keyword. */
static const char *plain(const struct resolver *r, const char *name)
{
    return name + (r->metadata->version == 1 && name[0] == '_');
}

static void count_fields(struct resolver *r, const struct ctf_type *type, int depth)
{
    if (!type || r->error->set)
        return;
    if (depth > CTF_MAX_DEPTH || ++r->type_count > MAX_TYPES)
        error_set(r->error, "its types are nested over %d deep, or have over %d fields",
                  CTF_MAX_DEPTH, MAX_TYPES);
    count_fields(r, type->element, depth + 1);
    vec_each(member, &type->members)
        count_fields(r, member->type, depth + 1);
}

static struct ctf_type *copy_type(struct arena *arena, const struct ctf_type *type)
{
    struct ctf_type *copy = arena_copy(arena, type, sizeof(*type));
    if (type->element)
        copy->element = copy_type(arena, type->element);
    copy->members.items =
        arena_copy(arena, type->members.items, type->members.count * sizeof(struct ctf_member));
    vec_each(member, &copy->members)
        member->type = copy_type(arena, member->type);
    return copy;
}

static struct ctf_type *member_named(const struct resolver *r, const struct ctf_type *type,
                                     size_t count, const char *name)
{
    for (int exact = 1; exact >= 0; exact--)
        for (size_t i = 0; i < count; i++)
            if (exact ? strcmp(type->members.items[i].name, name) == 0
                      : strcmp(plain(r, type->members.items[i].name), plain(r, name)) == 0)
                return type->members.items[i].type;
    return NULL;
}

/* A path through a variant leads to a field in each option; they share a slot. */
static void follow(struct resolver *r, struct ctf_type *user, struct ctf_type *type, size_t step)
{
    if (!type)
        return;
    if (type->shown.kind == FIELD_INTEGER && step == user->path.names.count) {
        if (!type->slot)
            type->slot = user->source ? user->source->slot : r->metadata->slot_count++;
        user->source = type;
    } else if (type->form == CTF_STRUCT && step < user->path.names.count &&
               user->path.names.items[step]) {
        follow(r, user, member_named(r, type, type->members.count, user->path.names.items[step]),
               step + 1);
    } else if (type->form != CTF_STRUCT) {
        follow(r, user, type->element, step);
        vec_each(option, &type->members)
            follow(r, user, option->type, step);
    }
}

static void find_source(struct resolver *r, struct ctf_type *type)
{
    const struct ctf_path *path = &type->path;
    size_t step = 0;
    while (step < path->names.count && !path->names.items[step])
        step++;
    if (path->scope != SCOPE_RELATIVE)
        follow(r, type, r->scopes[path->scope], 0);
    for (int level = r->depth - 1 - (int)step;
         path->scope == SCOPE_RELATIVE && step < path->names.count && level >= 0 && !type->source;
         level--)
        follow(r, type,
               member_named(r, r->around[level].type, r->around[level].before,
                            path->names.items[step]),
               step + 1);
    for (int scope = (int)r->scope - 1;
         path->scope == SCOPE_RELATIVE && scope >= 0 && !type->source; scope--)
        follow(r, type, r->scopes[scope], 0);
    if (!type->source)
        error_set(r->error, "no integer %s comes before the field that depends on it",
                  path->names.count && vec_last(&path->names) ? vec_last(&path->names) : "");
}

/* In CTF 1.8 an option is chosen by the label of its name. */
static void match_options(struct resolver *r, struct ctf_type *variant)
{
    const struct field_type *tag = &variant->source->shown;
    vec_each(option, &variant->members) {
        option->ranges.count = option->ranges.capacity = 0;
        for (int exact = 1; exact >= 0 && !option->ranges.count; exact--)
            for (const struct label *label = tag->labels; label < tag->labels + tag->label_count;
                 label++)
                if (strcmp(label->name, exact ? option->name : plain(r, option->name)) == 0)
                    vec_push(r->metadata->arena, &option->ranges, *label);
    }
}

static void give_meaning(struct resolver *r, struct ctf_type *type, const char *name)
{
    for (size_t i = 0; i < COUNT_OF(MEANINGS); i++) {
        bool by_name = r->metadata->version == 1 || MEANINGS[i].slot == SLOT_CPU;
        if (by_name && MEANINGS[i].scope == r->scope && strcmp(MEANINGS[i].name, name) == 0)
            type->slot = MEANINGS[i].slot;
    }
    if (type->clock && r->scope == SCOPE_EVENT_HEADER)
        type->slot = SLOT_CLOCK;
    if (type->clock && type->slot == SLOT_CLOCK)
        r->stream->clock_name = type->clock;
}

static void resolve_type(struct resolver *r, struct ctf_type *type, const char *name);

static void resolve_array(struct resolver *r, struct ctf_type *type)
{
    struct ctf_type *element = type->element;
    resolve_type(r, element, "");
    uint32_t bits = element->shown.bits;
    type->alignment = element->alignment > type->alignment ? element->alignment : type->alignment;
    type->shown.element = &element->shown;
    type->shown.packed =
        element->form == CTF_INTEGER && element->alignment >= 8 && element->alignment <= bits &&
        (bits == 8 || ((bits == 16 || bits == 32 || bits == 64) && element->order == ORDER_LITTLE));
    if (type->shown.packed && bits == 8 && element->is_character)
        type->shown.kind = FIELD_TEXT;
}

static void resolve_struct(struct resolver *r, struct ctf_type *type)
{
    struct member *shown = arena_array(r->metadata->arena, struct member, type->members.count);
    int level = r->depth++;
    r->around[level].type = type;
    for (size_t i = 0; i < type->members.count; i++) {
        struct ctf_member *member = &type->members.items[i];
        r->around[level].before = i + 1;
        shown[i] = (struct member){.name = plain(r, member->name), &member->type->shown};
        resolve_type(r, member->type, shown[i].name);
        if (member->type->alignment > type->alignment)
            type->alignment = member->type->alignment;
    }
    r->depth--;
    type->shown.members = shown;
    type->shown.member_count = type->members.count;
}

static void resolve_type(struct resolver *r, struct ctf_type *type, const char *name)
{
    bool chooses = type->form == CTF_VARIANT || type->form == CTF_OPTIONAL;
    if (type->order == ORDER_NATIVE)
        type->order = r->metadata->big_endian ? ORDER_BIG : ORDER_LITTLE;
    if (chooses || type->path.names.count)
        find_source(r, type);
    if (r->error->set)
        return;
    if (chooses && r->metadata->version == 1)
        match_options(r, type);
    if (type->shown.kind == FIELD_INTEGER)
        give_meaning(r, type, name);
    else if (type->form == CTF_ARRAY)
        resolve_array(r, type);
    else if (type->form == CTF_STRUCT)
        resolve_struct(r, type);
    for (size_t i = 0; chooses && i < type->members.count; i++)
        resolve_type(r, type->members.items[i].type, "");
}

static void resolve_scope(struct resolver *r, enum ctf_scope scope, struct ctf_type **type)
{
    struct arena *arena = r->metadata->arena;
    if (*type && (*type)->form != CTF_STRUCT)
        error_set(r->error, "a header, context or payload is not a struct");
    r->scope = scope;
    r->scopes[scope] = *type = *type ? copy_type(arena, *type) : ctf_type_new(arena, CTF_STRUCT);
    resolve_type(r, *type, "");
}

static void add_event(struct resolver *r, struct ctf_event_class *event)
{
    struct arena *arena = r->metadata->arena;
    resolve_scope(r, SCOPE_EVENT_CONTEXT, &event->context);
    resolve_scope(r, SCOPE_PAYLOAD, &event->payload);
    if (event->id >= MAX_SMALL_ID) {
        *dict_place(arena, &r->stream->large_ids, &event->id, sizeof(event->id)) = event;
        return;
    }
    while (r->stream->events.count <= event->id)
        vec_push(arena, &r->stream->events, NULL);
    r->stream->events.items[event->id] = event;
}

static bool is_of_stream(const struct ctf_metadata *metadata, const struct ctf_event_class *event,
                         const struct ctf_stream_class *stream)
{
    return event->stream_id == stream->id || metadata->streams.count == 1;
}

/* Each use of a type gets a copy, and a few lines can use one billions of times. */
static int check_size(struct resolver *r)
{
    const struct ctf_metadata *metadata = r->metadata;
    count_fields(r, metadata->packet_header, 1);
    vec_each(stream, &metadata->streams) {
        count_fields(r, stream->packet_context, 1);
        count_fields(r, stream->event_header, 1);
        count_fields(r, stream->event_context, 1);
        vec_each(event, &metadata->events) {
            if (is_of_stream(metadata, event, stream)) {
                count_fields(r, event->context, 1);
                count_fields(r, event->payload, 1);
            }
        }
    }
    return r->error->set ? -1 : 0;
}

static void resolve_stream(struct resolver *r, struct ctf_stream_class *stream)
{
    struct ctf_metadata *metadata = r->metadata;
    r->stream = stream;
    resolve_scope(r, SCOPE_PACKET_CONTEXT, &stream->packet_context);
    resolve_scope(r, SCOPE_EVENT_HEADER, &stream->event_header);
    resolve_scope(r, SCOPE_STREAM_CONTEXT, &stream->event_context);
    vec_each(event, &metadata->events)
        if (is_of_stream(metadata, event, stream))
            add_event(r, event);
    vec_each(clock, &metadata->clocks)
        if (stream->clock_name ? strcmp(clock->name, stream->clock_name) == 0
                               : metadata->clocks.count == 1)
            stream->clock = *clock;
    if (!stream->clock.frequency)
        stream->clock.frequency = NS_PER_SECOND;
}

int ctf_resolve(struct ctf_metadata *metadata, struct error *error)
{
    struct resolver r = {metadata, error, .type_count = 0};
    metadata->slot_count = SLOT_FIRST_FREE;
    if (!metadata->streams.count)
        vec_push(metadata->arena, &metadata->streams, (struct ctf_stream_class){0});
    if (check_size(&r) < 0)
        return -1;
    r.stream = &metadata->streams.items[0];
    resolve_scope(&r, SCOPE_PACKET_HEADER, &metadata->packet_header);
    vec_each(stream, &metadata->streams)
        resolve_stream(&r, stream);
    return error->set ? -1 : 0;
}

struct ctf_stream_class *ctf_stream_class_of(const struct ctf_metadata *metadata, uint64_t id)
{
    vec_each(stream, &metadata->streams)
        if (stream->id == id || metadata->streams.count == 1)
            return stream;
    return NULL;
}

struct ctf_event_class *ctf_event_class_of(const struct ctf_stream_class *stream, uint64_t id)
{
    return id < stream->events.count ? stream->events.items[id]
                                     : dict_find(&stream->large_ids, &id, sizeof(id));
}
