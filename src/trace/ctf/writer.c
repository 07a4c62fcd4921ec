#include "trace/ctf/writer.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/vec.h"
#include "trace/ctf/written_metadata.h"

enum {
    PACKET_SIZE = 256 * 1024,
    MIN_PACKET_SIZE = 4096,
    PACKETS_IN_RING = 64
};

struct cpu_stream {
    struct strbuf packet; /* empty until it has an event or a loss */
    uint64_t begin_ns, end_ns, sequence, discarded;
    bool owes_packet; /* to count a loss in */
};

struct held_packet {
    struct held_packet *next;
    struct strbuf bytes;
};

/* A folder that packets are written to. */
struct destination {
    const char *path;
    VEC(int) fds; /* for each CPU; 0 until it is needed */
    size_t metadata_length;
};

struct ctf_writer {
    struct arena arena;
    struct error *error;
    const char *folder;
    struct destination destination;
    struct strbuf metadata;
    uint32_t class_count, snapshot_count;
    uint64_t event_count, latest_ns;
    VEC(struct cpu_stream) streams;
    size_t packet_size;

    /* For a ring. Those from `evictable` on may go; `held_size` counts only them. */
    size_t ring_size, held_size;
    struct held_packet *held, **evictable, **held_end;
    struct held_packet *last_kept; /* the one before those, or NULL */
};

static void write_metadata(struct ctf_writer *w, struct destination *to)
{
    if (file_replace(to->path, "metadata", w->metadata.data, w->metadata.length) < 0)
        error_errno(w->error, "cannot write %s/metadata", to->path);
    to->metadata_length = w->metadata.length;
}

static struct destination open_destination(struct ctf_writer *w, const char *folder)
{
    struct destination to = {.path = arena_printf(&w->arena, "%s/kernel", folder)};
    if ((mkdir(folder, 0700) < 0 && errno != EEXIST) || mkdir(to.path, 0700) < 0)
        error_errno(w->error, "cannot create %s", to.path);
    else
        write_metadata(w, &to);
    return to;
}

static void close_destination(struct ctf_writer *w, struct destination *to)
{
    vec_each(fd, &to->fds)
        if (*fd > 0 && close(*fd) < 0)
            error_errno(w->error, "cannot write the trace in %s", to->path);
}

static int create(struct ctf_writer *w, const char *path)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    return fd < 0 ? error_errno(w->error, "cannot create %s", path) : fd;
}

/* A packet that does not fit on the disk is taken back, so that those before it can be read. */
static void write_packet(struct ctf_writer *w, struct destination *to, const struct strbuf *packet)
{
    uint32_t cpu = ((const struct written_packet *)packet->data)->cpu_id;
    if (to->metadata_length != w->metadata.length && !w->error->set)
        write_metadata(w, to);
    while (to->fds.count <= cpu)
        vec_push(&w->arena, &to->fds, 0);
    int *fd = &to->fds.items[cpu];
    if (!*fd && !w->error->set)
        *fd = create(w, arena_printf(&w->arena, "%s/channel0_%u", to->path, cpu));
    if (w->error->set)
        return;
    off_t size = lseek(*fd, 0, SEEK_CUR);
    if (file_write_fd(*fd, packet->data, packet->length) < 0) {
        error_errno(w->error, "cannot write the trace in %s", to->path);
        if (ftruncate(*fd, size) < 0)
            error_hint(w->error, "its last packet is not whole");
    }
}

static void drop_held(struct held_packet **link)
{
    struct held_packet *packet = *link;
    *link = packet->next;
    strbuf_free(&packet->bytes);
    free(packet);
}

static void hold_packet(struct ctf_writer *w, const struct strbuf *packet)
{
    struct held_packet *held = *w->held_end = xcalloc(1, sizeof(*held));
    held->bytes.data = memcpy(xrealloc(NULL, packet->length, 1), packet->data, packet->length);
    held->bytes.length = held->bytes.capacity = packet->length;
    w->held_end = &held->next;
    w->held_size += packet->length;
    while (w->held_size > w->ring_size && *w->evictable != held) {
        w->held_size -= (*w->evictable)->bytes.length;
        drop_held(w->evictable);
    }
}

static struct cpu_stream *stream_of(struct ctf_writer *w, uint32_t cpu)
{
    while (w->streams.count <= cpu)
        vec_push(&w->arena, &w->streams, (struct cpu_stream){0});
    return &w->streams.items[cpu];
}

static struct cpu_stream *open_packet(struct ctf_writer *w, uint32_t cpu, uint64_t time_ns)
{
    struct cpu_stream *stream = stream_of(w, cpu);
    /* A handler may be interrupted by another between reading the clock and writing its record. */
    stream->end_ns = time_ns > stream->end_ns ? time_ns : stream->end_ns;
    if (!stream->packet.length) {
        strbuf_repeat(&stream->packet, 0, sizeof(struct written_packet));
        stream->begin_ns = stream->end_ns;
        stream->owes_packet = false;
    }
    return stream;
}

static void end_packet(struct ctf_writer *w, uint32_t cpu)
{
    struct cpu_stream *s = &w->streams.items[cpu];
    uint64_t bits = 8 * s->packet.length;
    if (!bits)
        return;
    *(struct written_packet *)s->packet.data = (struct written_packet){
        PACKET_MAGIC, 0, cpu, s->begin_ns, s->end_ns, bits, bits, s->sequence++, s->discarded, cpu};
    if (w->ring_size)
        hold_packet(w, &s->packet);
    else
        write_packet(w, &w->destination, &s->packet);
    s->packet.length = 0;
}

static void add_value(struct strbuf *out, const struct written_field *field,
                      const struct written_value *value)
{
    if (field->form == WRITTEN_INTEGER) {
        memcpy(strbuf_room(out, sizeof(value->number)), &value->number, sizeof(value->number));
        out->length += field->size;
    } else if (field->form == WRITTEN_TEXT) {
        strbuf_add(out, value->bytes, value->length);
        strbuf_putc(out, '\0');
    } else {
        strbuf_add(out, &(written_count){value->length}, sizeof(written_count));
        strbuf_add(out, value->bytes, (size_t)value->length * field->size);
    }
}

static void add_event(struct ctf_writer *w, struct strbuf *packet,
                      const struct written_event *event, uint64_t time_ns)
{
    struct written_class *class = event->class;
    if (!class->id) {
        class->id = ++w->class_count;
        metadata_add_class(&w->metadata, class);
    }
    struct written_header header = {class->id, time_ns, event->pid, event->tid};
    strbuf_add(packet, &header, sizeof(header));
    for (uint32_t i = 0; i < class->field_count; i++)
        add_value(packet, &class->fields[i], &event->values[i]);
    w->event_count++;
}

void ctf_write_event(struct ctf_writer *w, const struct written_event *event)
{
    struct cpu_stream *stream = open_packet(w, event->cpu, event->time_ns);
    add_event(w, &stream->packet, event, stream->end_ns);
    w->latest_ns = stream->end_ns > w->latest_ns ? stream->end_ns : w->latest_ns;
    if (stream->packet.length >= w->packet_size)
        end_packet(w, event->cpu);
}

void ctf_write_lasting(struct ctf_writer *w, struct written_event event)
{
    if (!w->last_kept) {
        ctf_write_event(w, &event);
        return;
    }
    struct strbuf *bytes = &w->last_kept->bytes;
    event.pid = event.tid = UNKNOWN_ID;
    add_event(w, bytes, &event, ((struct written_packet *)bytes->data)->timestamp_end);
    struct written_packet *packet = (struct written_packet *)bytes->data;
    packet->content_size = packet->packet_size = 8 * bytes->length;
}

/* The packet that counts a loss starts after it, which tells a reader just where it was. */
void ctf_write_loss(struct ctf_writer *w, uint32_t cpu, uint64_t count)
{
    struct cpu_stream *stream = stream_of(w, cpu);
    end_packet(w, cpu);
    stream->discarded += count;
    stream->owes_packet = true;
}

void ctf_writer_flush(struct ctf_writer *w, bool keep)
{
    for (uint32_t cpu = 0; cpu < w->streams.count; cpu++) {
        if (w->streams.items[cpu].owes_packet)
            open_packet(w, cpu, w->latest_ns);
        end_packet(w, cpu);
    }
    for (; keep && *w->evictable; w->evictable = &w->last_kept->next) {
        w->last_kept = *w->evictable;
        w->held_size = 0;
    }
}

/* Some viewers look only at the time that all streams cover, so all must reach the last event. */
static void flush_to_end(struct ctf_writer *w)
{
    vec_each(stream, &w->streams)
        stream->owes_packet = true;
    ctf_writer_flush(w, false);
}

static void write_ring(struct ctf_writer *w, const char *folder)
{
    struct destination to = open_destination(w, folder);
    flush_to_end(w);
    for (const struct held_packet *packet = w->held; packet; packet = packet->next)
        write_packet(w, &to, &packet->bytes);
    close_destination(w, &to);
}

const char *ctf_writer_snapshot(struct ctf_writer *w)
{
    const char *folder = arena_printf(&w->arena, "%s/snapshot-%u", w->folder, ++w->snapshot_count);
    write_ring(w, folder);
    return folder;
}

static int is_entry(const struct dirent *entry)
{
    return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

static int check_folder(const char *folder, struct error *error)
{
    DIR *listing = opendir(folder);
    if (!listing)
        return errno == ENOENT ? 0 : error_errno(error, "cannot write in %s", folder);
    const struct dirent *entry;
    while ((entry = readdir(listing)) && !is_entry(entry))
        continue;
    bool is_empty = !entry;
    closedir(listing);
    if (is_empty)
        return 0;
    error_set(error, "%s is not empty, and sonde overwrites nothing", folder);
    return error_hint(error, "name another folder with -o");
}

struct ctf_writer *ctf_writer_open(const char *folder, struct written_scope scope, size_t ring_size,
                                   struct error *error)
{
    if (check_folder(folder, error) < 0)
        return NULL;
    struct ctf_writer *w = xcalloc(1, sizeof(*w));
    size_t share = ring_size / PACKETS_IN_RING;
    *w = (struct ctf_writer){.error = error,
                             folder,
                             .ring_size = ring_size,
                             .evictable = &w->held,
                             .held_end = &w->held};
    w->packet_size = !ring_size || share > PACKET_SIZE ? PACKET_SIZE
                     : share > MIN_PACKET_SIZE         ? share
                                                       : MIN_PACKET_SIZE;
    metadata_add_start(&w->metadata, scope);
    return w;
}

void ctf_writer_begin(struct ctf_writer *w, uint32_t cpu_count, uint64_t time_ns)
{
    if (mkdir(w->folder, 0700) < 0 && errno != EEXIST)
        error_errno(w->error, "cannot create %s", w->folder);
    if (!w->ring_size)
        w->destination = open_destination(w, w->folder);
    for (uint32_t cpu = 0; cpu < cpu_count; cpu++)
        open_packet(w, cpu, time_ns);
}

void ctf_writer_close(struct ctf_writer *w)
{
    flush_to_end(w);
    close_destination(w, &w->destination);
    while (w->held)
        drop_held(&w->held);
    vec_each(stream, &w->streams)
        strbuf_free(&stream->packet);
    strbuf_free(&w->metadata);
    arena_free(&w->arena);
    free(w);
}

uint64_t ctf_writer_count(const struct ctf_writer *w)
{
    return w->event_count;
}
