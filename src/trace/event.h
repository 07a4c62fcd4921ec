/* An event of a trace, in any format. It and its values last until the next one is read. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "base/cursor.h"

enum field_kind {
    FIELD_ABSENT,
    FIELD_INTEGER,
    FIELD_REAL,
    FIELD_TEXT,
    FIELD_ARRAY,
    FIELD_STRUCT,
};

/* A name for the integers from `low` to `high`. */
struct label {
    const char *name;
    int64_t low, high;
};

struct member {
    const char *name;
    const struct field_type *type;
    /* For a field that is read from an event's raw bytes when it is asked for. */
    enum {
        RAW_FIXED,
        RAW_REST,
        RAW_COUNTED, /* the rest, up to as many items as the int a word before it says */
        RAW_LOCATED,
        RAW_RELATIVE
    } placement;
    uint32_t offset, size;
};

struct field_type {
    enum field_kind kind;
    uint32_t bits;
    bool is_signed, is_hex;
    bool packed; /* an array whose items are little-endian integers, side by side in `bytes` */
    const struct label *labels;
    uint32_t label_count;
    const struct field_type *element;
    const struct member *members;
    uint32_t member_count;
};

struct value {
    const struct field_type *type;
    union {
        int64_t number;
        double real;
        const char *bytes; /* a text need not end in a NUL */
        const struct value *items;
    };
    uint64_t count; /* of bytes or items */
};

enum event_role {
    EVENT_ORDINARY,
    EVENT_LOSS,  /* a mark for events that the recorder lost, with the fields of enum loss_field */
    EVENT_ASIDE, /* something that the recorder noted, such as a thread's name */
};

enum loss_field {
    LOSS_EVENTS,
    LOSS_PACKETS,
    LOSS_SINCE,
    LOSS_FIELDS
};

struct event_class {
    uint32_t index; /* among those that the open traces have shown so far */
    enum event_role role;
    const char *facility, *name;
    const struct trace_facts *trace;
    const struct member *context, *fields;
    uint32_t context_count, field_count;
    uint64_t interval_ns; /* between the samples of a CPU's timer; 0 for any other event */
};

/* What a trace says about itself. */
struct trace_facts {
    const char *path, *format;
    const char *machine;   /* as uname(2) gives it; NULL if it is not said */
    bool follows_threads;  /* it is about some threads and their offspring, not the whole system */
    bool lists_unrecorded; /* its classes are all that its kernel had */
    bool is_own;           /* sonde wrote it, and its classes are only those that occurred */
    bool is_for_script;    /* see record/script.h */
    bool is_of_programs;   /* its events are not the kernel's */
    int32_t target;        /* the process that was recorded, or 0 */
    bool has_date;
    int64_t boot_ns,
        epoch_ns; /* when the monotonic clock and the date were 0, as events tell time */
};

enum {
    UNKNOWN_ID = -1,
    NO_FIELD = -1
};

struct event {
    const struct event_class *class;
    int64_t time_ns;
    int32_t cpu, pid, tid; /* each may be UNKNOWN_ID */
    const struct value *context;
    const struct value *fields; /* NULL if they are in `raw`; read them with event_field */
    const char *raw;
    uint32_t raw_size;
};

extern const struct field_type absent_type, signed_type, unsigned_type, address_type, text_type,
    addresses_type;

#define NO_VALUE ((struct value){.type = &absent_type})

struct value event_raw_field(const struct event *event, const struct member *member);

/* A field that the event is too short to hold is absent. */
static inline struct value event_field(const struct event *event, uint32_t index)
{
    return event->fields ? event->fields[index]
                         : event_raw_field(event, &event->class->fields[index]);
}

static inline struct value event_field_or_none(const struct event *event, int index)
{
    return index == NO_FIELD ? NO_VALUE : event_field(event, index);
}

/* Of an EVENT_LOSS. Not every format gives every field. */
static inline int64_t event_loss_field(const struct event *event, enum loss_field which,
                                       int64_t otherwise)
{
    return event->fields[which].type->kind == FIELD_INTEGER ? event->fields[which].number
                                                            : otherwise;
}

/* An item of an array, or a member of a struct. */
static inline struct value value_item(struct value value, uint64_t index)
{
    if (!value.type->packed)
        return value.items[index];
    const struct field_type *element = value.type->element;
    uint32_t size = element->bits / 8;
    return (struct value){
        element, {integer_at(value.bytes + index * size, size, element->is_signed)}, 0};
}

/* The index of a member, or -1. */
int member_index(const struct member *members, uint32_t count, const char *name);
/* The first that the class has of some fields, whose names have | between them; or NO_FIELD. */
int field_by_names(const struct event_class *class, const char *names);
bool label_covers(const struct field_type *type, const struct label *label, int64_t number);

/* Whether what goes by this name in a `sonde_loss` event, or in the ledger, stood for whole events.
 */
bool loss_is_of_events(const char *name, size_t length);
/* How many whole events a `sonde_loss` event tells of. */
uint64_t event_skipped_count(const struct event *event);
