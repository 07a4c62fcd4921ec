/*
 * Writes a kernel trace in CTF 1.8, laid out as LTTng lays it out: DIR/kernel has the metadata and
 * a stream for each CPU. The metadata is replaced whole before any packet that needs it is written,
 * and packets are only appended, so the trace can be read whenever the writer is killed.
 */
#pragma once

#include "base/error.h"
#include "trace/event.h"

struct written_field {
    const char *name;
    enum {
        WRITTEN_INTEGER,
        WRITTEN_TEXT,
        WRITTEN_SEQUENCE
    } form;
    uint8_t size; /* of an integer, or of a sequence's items */
    bool is_signed, is_hex;
};

/* The caller keeps it. The writer gives it its id when it is first used. */
struct written_class {
    const char *name;
    const struct written_field *fields;
    uint32_t field_count;
    uint32_t id;
};

/* A sequence's `bytes` are its little-endian items, and `length` counts them. */
struct written_value {
    int64_t number;
    const void *bytes;
    uint32_t length;
};

/* NULL is written as "". */
static inline struct written_value written_text(const char *text)
{
    return (struct written_value){0, text, text ? strlen(text) : 0};
}

struct written_event {
    struct written_class *class;
    uint32_t cpu;
    uint64_t time_ns; /* CLOCK_MONOTONIC */
    int32_t pid, tid;
    const struct written_value *values;
};

/* What was recorded. */
struct written_scope {
    enum {
        SCOPE_SYSTEM,
        SCOPE_THREADS,
        SCOPE_SCRIPT
    } kind;
    int32_t target; /* the command or process, or 0 */
};

struct ctf_writer;

/*
 * The folder must be new or empty. With a `ring_size`, only so many bytes of the latest packets are
 * kept, in memory, until ctf_writer_snapshot. Failures from then on go to `error` too.
 */
struct ctf_writer *ctf_writer_open(const char *folder, struct written_scope scope, size_t ring_size,
                                   struct error *error);
/* Makes the folder, and starts each CPU's stream, so that a loss before its first event has a
 * packet to come after. */
void ctf_writer_begin(struct ctf_writer *writer, uint32_t cpu_count, uint64_t time_ns);
/* Writes what is left, unless it is a ring. */
void ctf_writer_close(struct ctf_writer *writer);

void ctf_write_event(struct ctf_writer *writer, const struct written_event *event);
/* For what later events need, such as a name. A ring puts it with what it keeps, as of that time.
 */
void ctf_write_lasting(struct ctf_writer *writer, struct written_event event);
/* The events came after all that has been written for this CPU. */
void ctf_write_loss(struct ctf_writer *writer, uint32_t cpu, uint64_t count);
/* Ends each CPU's packet. With `keep`, a ring never lets go of what it has so far. */
void ctf_writer_flush(struct ctf_writer *writer, bool keep);
/* For a ring: writes it as a trace of its own in a new folder inside the writer's, and names that.
 */
const char *ctf_writer_snapshot(struct ctf_writer *writer);
uint64_t ctf_writer_count(const struct ctf_writer *writer);
