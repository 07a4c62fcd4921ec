/* What a CTF trace's metadata says, in one form for CTF 1.8 and CTF 2. */
#pragma once

#include "base/dict.h"
#include "trace/reader.h"

enum ctf_form {
    CTF_INTEGER,
    CTF_VARIABLE_INTEGER, /* LEB128 */
    CTF_REAL,
    CTF_STRING, /* up to a NUL */
    CTF_ARRAY,  /* also a text or a blob of a given length */
    CTF_STRUCT,
    CTF_VARIANT,
    CTF_OPTIONAL,
};

/*
 * An integer that something else depends on is put in a slot as it is decoded: the length of a
 * sequence, the tag of a variant, or one of these, which the format gives a meaning.
 */
enum ctf_slot {
    SLOT_NONE,
    SLOT_MAGIC,
    SLOT_STREAM_CLASS,
    SLOT_STREAM,
    SLOT_PACKET_BITS,
    SLOT_CONTENT_BITS,
    SLOT_CLOCK, /* a narrow field gives only its low bits */
    SLOT_PACKET_END,
    SLOT_DISCARDED,
    SLOT_SEQUENCE,
    SLOT_EVENT_CLASS,
    SLOT_CPU,
    SLOT_FIRST_FREE,
};

enum ctf_scope {
    SCOPE_PACKET_HEADER,
    SCOPE_PACKET_CONTEXT,
    SCOPE_EVENT_HEADER,
    SCOPE_STREAM_CONTEXT,
    SCOPE_EVENT_CONTEXT,
    SCOPE_PAYLOAD,
    SCOPE_COUNT,
    SCOPE_RELATIVE = SCOPE_COUNT,
};

/* The way to a length or a tag. In CTF 2, a NULL name leads to the struct around. */
struct ctf_path {
    enum ctf_scope scope;
    VEC(const char *) names;
};

struct ctf_member {
    const char *name; /* as the metadata spells it */
    struct ctf_type *type;
    VEC(struct label) ranges; /* in a variant: the tags that choose it */
};

struct ctf_type {
    struct field_type shown;
    enum ctf_form form;
    uint32_t alignment; /* in bits */
    enum {
        ORDER_NATIVE,
        ORDER_LITTLE,
        ORDER_BIG
    } order;
    bool is_character;
    const char *clock;
    uint32_t slot;

    VEC(struct ctf_member) members; /* an optional has one */
    struct ctf_type *element;
    uint64_t length;
    struct ctf_path path;          /* no names for an array of a fixed length */
    const struct ctf_type *source; /* the integer at that path */
};

struct ctf_clock {
    const char *name;
    uint64_t frequency;
    int64_t offset_seconds, offset_cycles;
};

struct ctf_event_class {
    uint64_t id, stream_id;
    const char *name;
    struct ctf_type *context, *payload;
    const struct event_class *class; /* once it has been met */
    int pid_index, tid_index;        /* in that class's context, or -1 */
};

struct ctf_stream_class {
    uint64_t id;
    struct ctf_type *packet_context, *event_header, *event_context;
    const char *clock_name;
    struct ctf_clock clock;
    VEC(struct ctf_event_class *) events; /* by id, for the small ones */
    struct dict large_ids;
};

struct ctf_metadata {
    struct arena *arena;
    int version; /* 1 or 2 */
    bool big_endian;
    struct ctf_type *packet_header;
    struct dict environment; /* of strings */
    VEC(struct ctf_clock) clocks;
    VEC(struct ctf_stream_class) streams;
    VEC(struct ctf_event_class) events;
    uint32_t slot_count;
};

enum {
    CTF_MAX_DEPTH = 64
};

/* `source` is the metadata's text. */
int ctf_parse_tsdl(struct ctf_metadata *metadata, const struct source *source, struct error *error);
int ctf_parse_json(struct ctf_metadata *metadata, const struct source *source, struct error *error);
/* Gives each use of a type its own copy, and links lengths, tags, clocks and classes. */
int ctf_resolve(struct ctf_metadata *metadata, struct error *error);

struct ctf_type *ctf_type_new(struct arena *arena, enum ctf_form form);
struct ctf_stream_class *ctf_stream_class_of(const struct ctf_metadata *metadata, uint64_t id);
struct ctf_event_class *ctf_event_class_of(const struct ctf_stream_class *stream, uint64_t id);
