#include "sym/code_file.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/search.h"

static struct file_identity identity_of(const struct stat *status)
{
    return (struct file_identity){(uint32_t)status->st_ino, status->st_mtim.tv_nsec,
                                  status->st_mtim.tv_sec, status->st_size};
}

enum {
    ROUTE_COUNT = 3,
    /* A file in a container can be reached only while one of its processes lives. */
    MAX_MISSES = 64,
};

/* The first reaches a file that has been deleted, and the last one whose process is gone. */
static const char *route_to(struct arena *arena, struct file_sighting sighting, int route)
{
    if (route == 0)
        return arena_printf(arena, "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, sighting.pid,
                            sighting.start, sighting.end);
    return route == 1 ? arena_printf(arena, "/proc/%d/root%s", sighting.pid, sighting.path)
                      : sighting.path;
}

bool file_identity_at(struct file_sighting sighting, struct file_identity *identity)
{
    struct arena arena = {0};
    struct stat status = {0};
    bool found = strcmp(sighting.path, VDSO_NAME) == 0;
    for (int route = 0; route < ROUTE_COUNT && !found && sighting.path[0] == '/'; route++)
        found = stat(route_to(&arena, sighting, route), &status) == 0;
    *identity = identity_of(&status);
    arena_free(&arena);
    return found;
}

static bool is_vdso(const struct code_file *file)
{
    return !file->identity.size;
}

static bool is_the_file(const struct code_file *file, int fd)
{
    struct stat status;
    if (fstat(fd, &status) < 0 || !S_ISREG(status.st_mode))
        return false;
    struct file_identity found = identity_of(&status);
    return memcmp(&found, &file->identity, sizeof(found)) == 0;
}

/* The path is a traced process's choice, so whatever is there is not opened until it is known. */
static void try_path(struct code_file *file, const char *path)
{
    int handle = open(path, O_PATH | O_CLOEXEC);
    if (handle < 0)
        return;
    char again[64];
    snprintf(again, sizeof(again), "/proc/self/fd/%d", handle);
    if (is_the_file(file, handle))
        file->fd = open(again, O_RDONLY | O_CLOEXEC);
    close(handle);
}

/* Every 64-bit process has the same, and its section headers come last. */
static int copy_of_vdso(void)
{
    const Elf64_Ehdr *header = (void *)getauxval(AT_SYSINFO_EHDR); // NOLINT(*-int-to-ptr)
    int fd = header ? memfd_create("vdso", MFD_CLOEXEC) : -1;
    if (fd < 0 || write(fd, header, header->e_shoff + header->e_shnum * sizeof(Elf64_Shdr)) > 0)
        return fd;
    close(fd);
    return -1;
}

void code_file_seek(struct code_file *file, struct file_sighting sighting)
{
    struct arena arena = {0};
    for (int route = 0; route < ROUTE_COUNT && file->fd < 0 && !file->is_read; route++)
        try_path(file, route_to(&arena, sighting, route));
    file->misses += file->fd < 0 && !file->is_read;
    arena_free(&arena);
}

struct code_file *code_file_open(uint32_t number, struct file_identity identity,
                                 struct file_sighting sighting)
{
    struct code_file *file = xcalloc(1, sizeof(*file));
    *file = (struct code_file){number, identity, .fd = -1};
    file->path = arena_strdup(&file->arena, sighting.path);
    file->name = basename(file->path);
    file->root = arena_printf(&file->arena, "/proc/%d/root", sighting.pid);
    if (is_vdso(file))
        file->fd = copy_of_vdso();
    else
        code_file_seek(file, sighting);
    return file;
}

void code_file_close(struct code_file *file)
{
    if (file->fd >= 0)
        close(file->fd);
    vec_free(&file->symbols);
    vec_free(&file->variables);
    vec_free(&file->table);
    arena_free(&file->arena);
    free(file);
}

static void copy_symbol(struct code_file *file, code_symbols *list, const struct elf_symbol *symbol,
                        uint64_t offset)
{
    struct code_symbol *last = list->count ? &vec_last(list) : NULL;
    if (last && offset == last->offset && !last->size)
        last->size = symbol->size;
    else if (!last || offset > last->offset)
        vec_push(NULL, list,
                 (struct code_symbol){offset, symbol->size,
                                      arena_strdup(&file->arena, symbol->name), false});
}

static void copy_symbols(struct code_file *file, struct elf_file *elf)
{
    vec_each(segment, &elf->segments)
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_X)
            file->bias = segment->p_vaddr - segment->p_offset;
    vec_each(symbol, elf_file_symbols(elf)) {
        uint64_t offset;
        if (elf_file_offset_of(elf, symbol->address, &offset))
            copy_symbol(file, &file->symbols, symbol, offset);
        if (symbol->type == STT_OBJECT)
            copy_symbol(file, &file->variables, symbol, symbol->address);
    }
}

static void copy_build_id(struct code_file *file, const struct elf_file *elf)
{
    struct bytes id = elf_file_build_id(elf);
    struct strbuf text = {0};
    for (size_t i = 0; i < id.size; i++)
        strbuf_printf(&text, "%02x", ((const uint8_t *)id.data)[i]);
    file->build_id = text.length ? arena_strdup(&file->arena, strbuf_text(&text)) : NULL;
    strbuf_free(&text);
}

void code_file_read(struct code_file *file, bool with_table)
{
    if (file->is_read || (file->fd < 0 && file->misses < MAX_MISSES))
        return;
    file->is_read = true;
    struct elf_file *elf = NULL;
    if (file->fd >= 0 && (is_vdso(file) || is_the_file(file, file->fd)))
        elf = elf_file_adopt(file->fd, file->root, file->path, &(struct error){0});
    else if (file->fd >= 0)
        close(file->fd);
    file->fd = -1;
    if (elf) {
        copy_symbols(file, elf);
        copy_build_id(file, elf);
    }
    if (with_table)
        unwind_table_build(&file->table, elf);
    elf_file_close(elf);
}

const struct code_symbol *code_file_symbol_at(struct code_file *file, code_symbols *among,
                                              uint64_t offset)
{
    size_t end = count_passing(i, among->count, among->items[i].offset <= offset);
    if (!end)
        return NULL;
    struct code_symbol *symbol = &among->items[end - 1];
    if (offset != symbol->offset && offset - symbol->offset >= symbol->size)
        return NULL;
    if (!symbol->is_demangled)
        symbol->name = elf_demangle(&file->arena, symbol->name, false);
    symbol->is_demangled = true;
    return symbol;
}
