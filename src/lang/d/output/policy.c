/*
 * bufpolicy=ring and bufpolicy=fill. The host drains the kernel's buffers as ever, and plays the
 * buffer that the script asked for: one of bufsize bytes for all CPUs, so what it keeps has no
 * gaps.
 */
#include "lang/d/output/console.h"
#include "publish/json.h"

/* In the ring, each record's text follows one of these. */
struct kept {
    uint64_t bytes; /* as bufsize counts them */
    uint64_t length;
};

static uint64_t room(const struct d_console *console)
{
    uint64_t bytes = console->options->buffer_bytes;
    return bytes ? bytes : D_DEFAULT_BUFFER_BYTES;
}

static struct kept kept_at(const struct d_buffer *buffer, size_t offset)
{
    struct kept kept;
    memcpy(&kept, buffer->ring.data + offset, sizeof(kept));
    return kept;
}

void d_ring_add(struct d_console *console, uint64_t bytes, const struct strbuf *text)
{
    struct d_buffer *buffer = &console->buffer;
    struct kept added = {bytes > text->length ? bytes : text->length, text->length};
    strbuf_add(&buffer->ring, &added, sizeof(added));
    strbuf_add(&buffer->ring, text->data, text->length);
    buffer->used += added.bytes;
    for (; buffer->used > room(console); buffer->overwritten++) {
        struct kept oldest = kept_at(buffer, buffer->oldest);
        buffer->used -= oldest.bytes;
        buffer->oldest += sizeof(oldest) + oldest.length;
    }
    if (buffer->oldest > buffer->ring.length / 2) {
        buffer->ring.length -= buffer->oldest;
        memmove(buffer->ring.data, buffer->ring.data + buffer->oldest, buffer->ring.length);
        buffer->oldest = 0;
    }
}

void d_ring_print(struct d_console *console)
{
    const struct d_buffer *buffer = &console->buffer;
    if (buffer->overwritten)
        d_warn(console, "the ring overwrote %lu earlier records", buffer->overwritten);
    for (size_t at = buffer->oldest; at < buffer->ring.length;) {
        size_t length = kept_at(buffer, at).length;
        at += sizeof(struct kept);
        strbuf_add(finished_output(console->host), buffer->ring.data + at, length);
        at += length;
    }
}

bool d_fill_admits(struct d_console *console, uint64_t bytes)
{
    struct d_buffer *buffer = &console->buffer;
    bool had_room = buffer->used <= room(console);
    buffer->used += bytes;
    if (buffer->used <= room(console))
        return true;
    if (had_room)
        d_warn(console, "the buffer of %lu bytes is full, so tracing ends", room(console));
    console->host->stopped = true;
    return false;
}
