#include "sym/elf.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#define DEBUG_FOLDER "/usr/lib/debug"

static int read_headers(struct elf_file *file, struct error *error)
{
    struct stat status;
    size_t count;
    if (fstat(file->fd, &status) < 0)
        return error_errno(error, "cannot read %s", file->path);
    file->device = status.st_dev;
    file->inode = status.st_ino;

    elf_version(EV_CURRENT);
    if (S_ISREG(status.st_mode))
        file->elf = elf_begin(file->fd, ELF_C_READ_MMAP, NULL);
    if (!gelf_getehdr(file->elf, &file->header) || elf_getphdrnum(file->elf, &count) < 0)
        return error_set(error, "%s is not an ELF program or library", file->path);
    file->contents.data = (const uint8_t *)elf_rawfile(file->elf, &file->contents.size);
    for (size_t i = 0; i < count; i++) {
        GElf_Phdr segment;
        if (!gelf_getphdr(file->elf, (int)i, &segment))
            return error_set(error, "%s is damaged: %s", file->path, elf_errmsg(-1));
        vec_push(&file->arena, &file->segments, segment);
    }
    return 0;
}

struct elf_file *elf_file_adopt(int fd, const char *root, const char *path, struct error *error)
{
    struct elf_file *file = xcalloc(1, sizeof(*file));
    file->fd = fd;
    file->root = arena_strdup(&file->arena, root);
    file->path = arena_strdup(&file->arena, path);
    file->name = basename(file->path);
    if (read_headers(file, error) == 0)
        return file;
    elf_file_close(file);
    return NULL;
}

struct elf_file *elf_file_open(const char *root, const char *path, struct error *error)
{
    struct strbuf whole = {0};
    strbuf_printf(&whole, "%s%s", root, path);
    /* Without O_NONBLOCK a FIFO in the file's place would hang. */
    int fd = open(strbuf_text(&whole), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        error_errno(error, "cannot open %s", path);
    strbuf_free(&whole);
    return fd < 0 ? NULL : elf_file_adopt(fd, root, path, error);
}

void elf_file_close(struct elf_file *file)
{
    if (!file)
        return;
    elf_file_close(file->debug);
    elf_end(file->elf);
    close(file->fd);
    arena_free(&file->arena);
    free(file);
}

static const GElf_Phdr *segment_at(const struct elf_file *file, uint64_t address)
{
    vec_each(segment, &file->segments)
        if (segment->p_type == PT_LOAD && address - segment->p_vaddr < segment->p_filesz)
            return segment;
    return NULL;
}

bool elf_file_offset_of(const struct elf_file *file, uint64_t address, uint64_t *offset)
{
    const GElf_Phdr *segment = segment_at(file, address);
    if (segment)
        *offset = address - segment->p_vaddr + segment->p_offset;
    return segment;
}

struct bytes elf_file_bytes(const struct elf_file *file, uint64_t address)
{
    const GElf_Phdr *segment = segment_at(file, address);
    if (!segment || segment->p_offset > file->contents.size ||
        segment->p_filesz > file->contents.size - segment->p_offset)
        return (struct bytes){0};
    uint64_t skipped = address - segment->p_vaddr;
    return (struct bytes){file->contents.data + segment->p_offset + skipped,
                          segment->p_filesz - skipped};
}

const GElf_Phdr *elf_file_segment(const struct elf_file *file, uint32_t type)
{
    vec_each(segment, &file->segments)
        if (segment->p_type == type)
            return segment;
    return NULL;
}

Elf_Scn *elf_file_section(const struct elf_file *file, const char *name, GElf_Shdr *header)
{
    size_t names;
    if (elf_getshdrstrndx(file->elf, &names) < 0)
        return NULL;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
        const char *found =
            gelf_getshdr(section, header) ? elf_strptr(file->elf, names, header->sh_name) : NULL;
        if (found && strcmp(found, name) == 0)
            return section;
    }
    return NULL;
}

static bool next_note_in_section(struct elf_note *note)
{
    GElf_Shdr header;
    GElf_Nhdr found;
    size_t owner, contents;
    if (!gelf_getshdr(note->section, &header) || header.sh_type != SHT_NOTE)
        return false;
    Elf_Data *data = elf_getdata(note->section, NULL);
    while (data && (note->next = gelf_getnote(data, note->next, &found, &owner, &contents))) {
        const uint8_t *start = data->d_buf;
        if (found.n_type == note->type && found.n_namesz > strlen(note->owner) &&
            memcmp(start + owner, note->owner, strlen(note->owner) + 1) == 0) {
            note->contents = (struct bytes){start + contents, found.n_descsz};
            return true;
        }
    }
    return false;
}

bool elf_file_next_note(const struct elf_file *file, struct elf_note *note)
{
    while (!note->section || !next_note_in_section(note)) {
        note->section = elf_nextscn(file->elf, note->section);
        note->next = 0;
        if (!note->section)
            return false;
    }
    return true;
}

struct bytes elf_file_build_id(const struct elf_file *file)
{
    struct elf_note note = {.owner = "GNU", .type = NT_GNU_BUILD_ID};
    elf_file_next_note(file, &note);
    return note.contents;
}

/* With no build id, the checksum in the debug link tells. */
static bool is_of_same_build(const struct elf_file *file, const struct elf_file *debug,
                             uint32_t crc)
{
    struct bytes wanted = elf_file_build_id(file), id = elf_file_build_id(debug);
    if (!wanted.size)
        return crc32_z(0, debug->contents.data, debug->contents.size) == crc;
    return id.size == wanted.size && memcmp(id.data, wanted.data, id.size) == 0;
}

/* Takes the file at `path`, in the file's own root or else in sonde's. */
static void try_debug_file(struct elf_file *file, const char *path, uint32_t crc)
{
    const char *roots[] = {file->root, ""};
    for (size_t i = !file->root[0]; i < COUNT_OF(roots) && !file->debug; i++) {
        struct elf_file *debug = elf_file_open(roots[i], path, &(struct error){0});
        if (!debug)
            continue;
        bool is_itself = debug->device == file->device && debug->inode == file->inode;
        if (!is_itself && is_of_same_build(file, debug, crc))
            file->debug = debug;
        else
            elf_file_close(debug);
    }
}

static void seek_by_build_id(struct elf_file *file)
{
    struct bytes id = elf_file_build_id(file);
    struct strbuf path = {0};
    if (id.size < 2)
        return;
    strbuf_puts(&path, DEBUG_FOLDER "/.build-id/");
    for (size_t i = 0; i < id.size; i++)
        strbuf_printf(&path, "%02x%s", id.data[i], i ? "" : "/");
    strbuf_puts(&path, ".debug");
    try_debug_file(file, strbuf_text(&path), 0);
    strbuf_free(&path);
}

/* The places that gdb looks in. */
static void seek_by_link(struct elf_file *file)
{
    GElf_Word crc;
    const char *name = dwelf_elf_gnu_debuglink(file->elf, &crc);
    if (!name)
        return;
    const char *folder = arena_strndup(&file->arena, file->path, file->name - file->path);
    try_debug_file(file, arena_printf(&file->arena, "%s%s", folder, name), crc);
    try_debug_file(file, arena_printf(&file->arena, "%s.debug/%s", folder, name), crc);
    try_debug_file(file, arena_printf(&file->arena, DEBUG_FOLDER "%s%s", folder, name), crc);
}

struct elf_file *elf_file_debug(struct elf_file *file)
{
    if (!file->has_sought_debug) {
        file->has_sought_debug = true;
        seek_by_build_id(file);
        seek_by_link(file);
    }
    return file->debug;
}
