/* Finds the CTF traces in and under a folder, and reads their metadata. */
#include <dirent.h>
#include <fnmatch.h>
#include <sys/stat.h>

#include "trace/ctf/stream.h"

#define METADATA_MAGIC 0x75d11d57U

enum {
    MAX_FOLDER_DEPTH = 16,
    MAX_METADATA = 256 << 20
};

/* The header of a packet of metadata. That of CTF 2 is longer, and says its size last. */
enum {
    CONTENT_BITS_AT = 24,
    PACKET_BITS_AT = 28,
    MAJOR_AT = 35,
    HEADER_SIZE = 37,
    HEADER_SIZE_2 = 44
};

static uint32_t header_word(const char *bytes, bool swapped)
{
    uint32_t word = integer_at(bytes, 4, false);
    return swapped ? __builtin_bswap32(word) : word;
}

/* LTTng writes the text in packets. */
static int unpack_metadata(const struct input *input, struct strbuf *text, struct error *error)
{
    bool swapped = input->size >= 4 && header_word(input->bytes, true) == METADATA_MAGIC;
    if (input->size < 4 || header_word(input->bytes, swapped) != METADATA_MAGIC) {
        strbuf_add(text, input->bytes, input->size);
        return 0;
    }
    for (size_t at = 0; at < input->size;) {
        const char *packet = input->bytes + at;
        bool whole =
            input->size - at >= HEADER_SIZE && header_word(packet, swapped) == METADATA_MAGIC;
        size_t header = whole && packet[MAJOR_AT] == 2 ? HEADER_SIZE_2 : HEADER_SIZE;
        size_t content = whole ? header_word(packet + CONTENT_BITS_AT, swapped) / 8 : 0;
        size_t size = whole ? header_word(packet + PACKET_BITS_AT, swapped) / 8 : 0;
        if (content < header || content > size || content > input->size - at)
            return input_damaged(input, at, error,
                                 "a packet of metadata is cut short or makes no sense");
        strbuf_add(text, packet + header, content - header);
        at += size;
    }
    return 0;
}

/* An error with no place in the text is told which file it is about. */
static int name_file(const char *path, struct error *error)
{
    struct strbuf message = {0};
    if (error->span.source) {
        span_add_location(&message, error->span);
        path = strbuf_text(&message);
    }
    struct error cause = *error;
    *error = (struct error){0};
    error_set(error, "%s: %s", path, cause.message);
    strbuf_free(&message);
    return -1;
}

static int read_metadata(struct ctf_trace *ctf, const char *path, struct error *error)
{
    struct input *input = trace_add_input(ctf->trace, path, error);
    struct strbuf text = {0};
    if (input && input->size > MAX_METADATA)
        error_set(error, "%s is larger than metadata may be (%d MiB)", path, MAX_METADATA >> 20);
    if (input && !error->set && unpack_metadata(input, &text, error) == 0) {
        struct source source = {path, strbuf_text(&text), .length = text.length};
        bool is_json = source.text[0] == '\036';
        if ((is_json ? ctf_parse_json : ctf_parse_tsdl)(&ctf->metadata, &source, error) < 0 ||
            ctf_resolve(&ctf->metadata, error) < 0)
            name_file(path, error);
    }
    strbuf_free(&text);
    return error->set ? -1 : 0;
}

/* Snapshots of one ring share their start, and any events that the ring still held. */
static int check_overlap(struct trace *trace, const char *folder, struct error *error)
{
    const char *name = strstr(folder, "snapshot-");
    while (name && fnmatch("snapshot-+([0-9])+(/)kernel*(/)", name, FNM_EXTMATCH) != 0)
        name = strstr(name + 1, "snapshot-");
    if (!name)
        return 0;
    void **other = dict_place(&trace->arena, &trace->rings, folder, name - folder);
    if (!*other) {
        *other = (void *)folder;
        return 0;
    }
    error_set(error, "%s and %s are snapshots of one ring, so events would be counted twice",
              (const char *)*other, folder);
    return error_hint(error, "name one of them");
}

static struct ctf_trace *open_if_trace(struct trace *trace, const char *folder, struct error *error)
{
    const char *path = arena_printf(&trace->arena, "%s/metadata", folder);
    struct stat file;
    if (stat(path, &file) < 0 || !S_ISREG(file.st_mode))
        return NULL;
    struct ctf_trace *ctf = arena_new(&trace->arena, struct ctf_trace);
    *ctf = (struct ctf_trace){trace, trace_new_facts(trace, folder, "CTF"),
                              .metadata = {&trace->arena}};
    if (read_metadata(ctf, path, error) < 0 || ctf_read_facts(ctf, error) < 0 ||
        (ctf->facts->is_own && check_overlap(trace, ctf->facts->path, error) < 0))
        return NULL;
    return ctf;
}

static int is_visible(const struct dirent *entry)
{
    return entry->d_name[0] != '.' && strcmp(entry->d_name, "metadata") != 0;
}

/* A link such as "latest" leads to a folder that also has a name of its own. */
static bool is_new_folder(struct trace *trace, const char *folder)
{
    struct stat file;
    if (stat(folder, &file) < 0)
        return true;
    uint64_t key[] = {file.st_dev, file.st_ino};
    void **seen = dict_place(&trace->arena, &trace->folders, key, sizeof(key));
    bool is_new = !*seen;
    *seen = trace;
    return is_new;
}

/* Returns how many traces it has found. */
static int search(struct trace *trace, const char *folder, int depth, struct error *error)
{
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, is_visible, versionsort);
    if (count < 0)
        error_errno(error, "cannot read %s", folder);
    struct ctf_trace *ctf = open_if_trace(trace, folder, error);
    int found = ctf != NULL;
    for (int i = 0; i < count; i++) {
        const char *path = arena_printf(&trace->arena, "%s/%s", folder, entries[i]->d_name);
        struct stat file;
        bool usable = !error->set && stat(path, &file) == 0;
        struct input *input =
            usable && ctf && S_ISREG(file.st_mode) ? trace_add_input(trace, path, error) : NULL;
        if (input)
            ctf_add_stream(ctf, input);
        else if (usable && !ctf && S_ISDIR(file.st_mode) && depth < MAX_FOLDER_DEPTH &&
                 is_new_folder(trace, path))
            found += search(trace, path, depth + 1, error);
        free(entries[i]);
    }
    free(entries);
    return found;
}

int ctf_open(struct trace *trace, const char *folder, struct error *error)
{
    if (is_new_folder(trace, folder) && !search(trace, folder, 0, error))
        error_set(error, "there is no CTF trace in %s: no folder there has a file named metadata",
                  folder);
    return error->set ? -1 : 0;
}
