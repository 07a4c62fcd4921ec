/* The text that describes what trace/ctf/writer.c writes. The two must agree. */
#pragma once

#include "base/strbuf.h"
#include "trace/ctf/writer.h"

#define PACKET_MAGIC 0xc1fc1fc1

/* Raised when a reader of earlier traces would misread one. */
enum {
    FORMAT_OF_EVENTS = 1,
    FORMAT_OF_SCRIPTS = 2,
    NEWEST_FORMAT = FORMAT_OF_SCRIPTS
};

struct __attribute__((packed)) written_packet {
    uint32_t magic, stream_id;
    uint64_t stream_instance_id;
    uint64_t timestamp_begin, timestamp_end, content_size, packet_size, packet_seq_num,
        events_discarded;
    uint32_t cpu_id;
};

struct __attribute__((packed)) written_header {
    uint32_t id;
    uint64_t timestamp;
    int32_t pid, tid;
};

/* A sequence's items follow their count. */
typedef uint16_t written_count;

void metadata_add_start(struct strbuf *out, struct written_scope scope);
void metadata_add_class(struct strbuf *out, const struct written_class *class);
