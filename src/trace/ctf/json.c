/* The metadata of CTF 2: JSON fragments, each after a record separator (CTF2-SPEC-2.0). */
#include <jansson.h>

#include "trace/ctf/model.h"

#define RECORD_SEPARATOR "\036"

struct reader {
    struct ctf_metadata *metadata;
    struct arena *arena;
    struct dict aliases;
    struct error *error;
};

static struct ctf_type *read_type(struct reader *r, const json_t *json);

static const char *text_in(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

static const char *kept_text(struct reader *r, const json_t *object, const char *key)
{
    return arena_strdup(r->arena, text_in(object, key));
}

/* A number that Jansson would refuse as too large has been put in quotes. */
static int64_t number_of(const json_t *json)
{
    return json_is_string(json) ? (int64_t)strtoull(json_string_value(json), NULL, 10)
                                : json_integer_value(json);
}

static int64_t number_in(const json_t *object, const char *key)
{
    return number_of(json_object_get(object, key));
}

static uint32_t alignment_in(struct reader *r, const json_t *json, const char *key)
{
    uint64_t bits = number_in(json, key);
    if (bits & (bits - 1) || bits > 1 << 20)
        error_set(r->error, "an alignment is not a small power of two");
    return bits ? bits : 1;
}

static struct ctf_path read_path(struct reader *r, const json_t *location)
{
    static const char *const SCOPES[SCOPE_COUNT] = {
        "packet-header",
        "packet-context",
        "event-record-header",
        "event-record-common-context",
        "event-record-specific-context",
        "event-record-payload",
    };
    struct ctf_path path = {.scope = 0};
    while (path.scope < SCOPE_COUNT && strcmp(text_in(location, "origin"), SCOPES[path.scope]) != 0)
        path.scope++;
    size_t i;
    const json_t *name;
    json_array_foreach(json_object_get(location, "path"), i, name)
        vec_push(r->arena, &path.names,
                 json_is_string(name) ? arena_strdup(r->arena, json_string_value(name)) : NULL);
    return path;
}

static void read_ranges(struct reader *r, const json_t *ranges, const char *name,
                        struct ctf_member *into)
{
    size_t i;
    const json_t *range;
    json_array_foreach(ranges, i, range)
        vec_push(r->arena, &into->ranges,
                 (struct label){name, number_of(json_array_get(range, 0)),
                                number_of(json_array_get(range, 1))});
}

static enum ctf_slot slot_for(const json_t *roles)
{
    static const char *const ROLES[] = {
        [SLOT_MAGIC] = "packet-magic-number",
        [SLOT_STREAM_CLASS] = "data-stream-class-id",
        [SLOT_STREAM] = "data-stream-id",
        [SLOT_PACKET_BITS] = "packet-total-length",
        [SLOT_CONTENT_BITS] = "packet-content-length",
        [SLOT_CLOCK] = "default-clock-timestamp",
        [SLOT_PACKET_END] = "packet-end-default-clock-timestamp",
        [SLOT_DISCARDED] = "discarded-event-record-counter-snapshot",
        [SLOT_SEQUENCE] = "packet-sequence-number",
        [SLOT_EVENT_CLASS] = "event-record-class-id",
    };
    const char *role = json_string_value(json_array_get(roles, 0));
    for (size_t slot = SLOT_MAGIC; role && slot < COUNT_OF(ROLES); slot++)
        if (strcmp(role, ROLES[slot]) == 0)
            return slot;
    return SLOT_NONE;
}

static struct ctf_type *read_number(struct reader *r, const json_t *json, const char *kind)
{
    bool fixed = strncmp(kind, "fixed", 5) == 0;
    struct ctf_type *type = ctf_type_new(r->arena, !fixed                     ? CTF_VARIABLE_INTEGER
                                                   : strstr(kind, "floating") ? CTF_REAL
                                                                              : CTF_INTEGER);
    int64_t bits = fixed ? number_in(json, "length") : 64;
    bool big_endian = strcmp(text_in(json, "byte-order"), "big-endian") == 0;
    if (type->form == CTF_REAL ? bits != 32 && bits != 64 : bits < 1 || bits > 64)
        error_set(r->error, "sonde cannot read a number of %lld bits", (long long)bits);
    if (strcmp(text_in(json, "bit-order"), big_endian ? "first-to-last" : "last-to-first") == 0)
        error_set(r->error, "sonde cannot read a number whose bits are in reverse order");
    type->shown.bits = bits;
    type->shown.is_signed = strstr(kind, "-signed");
    type->shown.is_hex = number_in(json, "preferred-display-base") == 16 || strstr(kind, "-bit-");
    type->order = big_endian ? ORDER_BIG : ORDER_LITTLE;
    type->alignment = fixed ? alignment_in(r, json, "alignment") : 8;
    type->slot = slot_for(json_object_get(json, "roles"));

    struct ctf_member labels = {0};
    const char *name;
    const json_t *ranges;
    json_object_foreach(json_object_get(json, "mappings"), name, ranges)
        read_ranges(r, ranges, arena_strdup(r->arena, name), &labels);
    type->shown.labels = labels.ranges.items;
    type->shown.label_count = labels.ranges.count;
    return type;
}

/* Arrays, and strings and blobs of a given length. */
static struct ctf_type *read_array(struct reader *r, const json_t *json, const char *kind)
{
    struct ctf_type *type = ctf_type_new(r->arena, CTF_ARRAY);
    type->length = number_in(json, "length");
    type->path = read_path(r, json_object_get(json, "length-field-location"));
    type->alignment = alignment_in(r, json, "minimum-alignment");
    if (strstr(kind, "array")) {
        type->element = read_type(r, json_object_get(json, "element-field-class"));
        return type;
    }
    type->element = ctf_type_new(r->arena, CTF_INTEGER);
    type->element->shown.bits = type->element->alignment = 8;
    type->element->is_character = strstr(kind, "string");
    return type;
}

static void add_member(struct reader *r, struct ctf_type *type, const json_t *json)
{
    struct ctf_member member = {.name = kept_text(r, json, "name"),
                                read_type(r, json_object_get(json, "field-class"))};
    read_ranges(r, json_object_get(json, "selector-field-ranges"), "", &member);
    if (type->form == CTF_OPTIONAL && !member.ranges.count)
        vec_push(r->arena, &member.ranges, (struct label){"", 1, -1});
    vec_push(r->arena, &type->members, member);
}

static struct ctf_type *read_compound(struct reader *r, const json_t *json, enum ctf_form form)
{
    struct ctf_type *type = ctf_type_new(r->arena, form);
    type->alignment = alignment_in(r, json, "minimum-alignment");
    type->path = read_path(r, json_object_get(json, "selector-field-location"));
    size_t i;
    const json_t *member;
    json_array_foreach(json_object_get(json, form == CTF_STRUCT ? "member-classes" : "options"), i,
                       member) add_member(r, type, member);
    if (form == CTF_OPTIONAL)
        add_member(r, type, json);
    return type;
}

static struct ctf_type *read_type(struct reader *r, const json_t *json)
{
    const char *kind = json_is_string(json) ? json_string_value(json) : text_in(json, "type");
    const char *encoding = text_in(json, "encoding");
    if (*encoding && strcmp(encoding, "utf-8") != 0)
        error_set(r->error, "sonde cannot read strings in %s", encoding);
    if (json_is_string(json) && dict_get(&r->aliases, kind))
        return dict_get(&r->aliases, kind);
    if (strncmp(kind, "fixed-length-", 13) == 0 || strncmp(kind, "variable-length-", 16) == 0)
        return read_number(r, json, kind);
    if (strncmp(kind, "static-length-", 14) == 0 || strncmp(kind, "dynamic-length-", 15) == 0)
        return read_array(r, json, kind);
    if (strcmp(kind, "structure") == 0 || strcmp(kind, "variant") == 0 ||
        strcmp(kind, "optional") == 0)
        return read_compound(r, json,
                             *kind == 's'   ? CTF_STRUCT
                             : *kind == 'v' ? CTF_VARIANT
                                            : CTF_OPTIONAL);
    if (strcmp(kind, "null-terminated-string") != 0)
        error_set(r->error, "sonde does not know the field class \"%s\"", kind);
    return ctf_type_new(r->arena, CTF_STRING);
}

static struct ctf_type *type_in(struct reader *r, const json_t *object, const char *key)
{
    return json_object_get(object, key) ? read_type(r, json_object_get(object, key)) : NULL;
}

static void read_fragment(struct reader *r, const json_t *json)
{
    struct ctf_metadata *metadata = r->metadata;
    const char *kind = text_in(json, "type");
    const json_t *value;
    const char *name;
    if (strcmp(kind, "preamble") == 0) {
        json_object_foreach(json_object_get(json, "extensions"), name, value)
            error_set(r->error, "sonde does not know the extensions of %s", name);
    } else if (strcmp(kind, "field-class-alias") == 0) {
        dict_set(r->arena, &r->aliases, text_in(json, "name"), type_in(r, json, "field-class"));
    } else if (strcmp(kind, "trace-class") == 0) {
        metadata->packet_header = type_in(r, json, "packet-header-field-class");
        json_object_foreach(json_object_get(json, "environment"), name,
                            value) if (json_is_string(value))
            dict_set(r->arena, &metadata->environment, name,
                     arena_strdup(r->arena, json_string_value(value)));
    } else if (strcmp(kind, "clock-class") == 0) {
        const json_t *offset = json_object_get(json, "offset-from-origin");
        vec_push(r->arena, &metadata->clocks,
                 (struct ctf_clock){kept_text(r, json, "id"), number_in(json, "frequency"),
                                    number_in(offset, "seconds"), number_in(offset, "cycles")});
    } else if (strcmp(kind, "data-stream-class") == 0) {
        vec_push(r->arena, &metadata->streams,
                 (struct ctf_stream_class){
                     number_in(json, "id"), type_in(r, json, "packet-context-field-class"),
                     type_in(r, json, "event-record-header-field-class"),
                     type_in(r, json, "event-record-common-context-field-class"),
                     .clock_name = kept_text(r, json, "default-clock-class-id")});
    } else if (strcmp(kind, "event-record-class") == 0) {
        vec_push(r->arena, &metadata->events,
                 (struct ctf_event_class){
                     number_in(json, "id"), number_in(json, "data-stream-class-id"),
                     kept_text(r, json, "name"), type_in(r, json, "specific-context-field-class"),
                     .payload = type_in(r, json, "payload-field-class")});
    }
}

/* CTF's integers go up to 2^64 - 1, and Jansson's to 2^63 - 1. */
static void quote_large_numbers(struct strbuf *out, const char *text, size_t length)
{
    enum {
        SAFE_DIGITS = 18
    };
    bool in_string = false;
    for (size_t i = 0, step; i < length; i += step) {
        size_t digits = in_string ? 0 : strspn(text + i, "-0123456789");
        step = digits ? digits : text[i] == '\\' && i + 1 < length ? 2 : 1;
        in_string ^= text[i] == '"';
        strbuf_repeat(out, '"', digits > SAFE_DIGITS);
        strbuf_add(out, text + i, step);
        strbuf_repeat(out, '"', digits > SAFE_DIGITS);
    }
}

int ctf_parse_json(struct ctf_metadata *metadata, const struct source *source, struct error *error)
{
    struct reader r = {metadata, metadata->arena, .error = error};
    struct strbuf fragment = {0};
    metadata->version = 2;
    for (const char *text = source->text;
         *(text += strspn(text, RECORD_SEPARATOR " \t\r\n")) && !error->set;) {
        size_t length = strcspn(text, RECORD_SEPARATOR);
        fragment.length = 0;
        quote_large_numbers(&fragment, text, length);
        json_error_t failure;
        json_t *json = json_loadb(fragment.data, fragment.length, 0, &failure);
        if (json)
            read_fragment(&r, json);
        else
            error_set(error, "the JSON that starts at offset %td is damaged: %s",
                      text - source->text, failure.text);
        json_decref(json);
        text += length;
    }
    strbuf_free(&fragment);
    return error->set ? -1 : 0;
}
