#include "sym/maps.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/file.h"

#define DELETED " (deleted)"

enum {
    MAX_MAPS_SIZE = 256 << 20,
    PROC_PATH_SIZE = 80,
};

struct inode_key {
    uint64_t device, inode;
};

/* START-END PERMISSIONS OFFSET MAJOR:MINOR INODE PATH */
static struct mapping parse_line(struct arena *arena, char *next)
{
    struct mapping mapping = {.start = strtoull(next, &next, 16)};
    mapping.end = strtoull(next + 1, &next, 16);
    mapping.executable = next[3] == 'x';
    mapping.offset = strtoull(next + 5, &next, 16);
    unsigned major = strtoul(next, &next, 16);
    mapping.device = makedev(major, strtoul(next + 1, &next, 16));
    mapping.inode = strtoull(next, &next, 10);

    next += strspn(next, " ");
    size_t length = strlen(next);
    if (length > strlen(DELETED) && strcmp(next + length - strlen(DELETED), DELETED) == 0)
        length -= strlen(DELETED);
    mapping.path = arena_strndup(arena, next, length);
    return mapping;
}

int mappings_read(struct arena *arena, pid_t pid, mapping_list *mappings, struct error *error)
{
    char path[PROC_PATH_SIZE];
    struct strbuf text = {0};
    snprintf(path, sizeof(path), "/proc/%d/maps", pid);
    int status = file_read(path, MAX_MAPS_SIZE, &text);
    if (status < 0 && (errno == ENOENT || errno == ESRCH))
        error_set(error, "process %d has ended", pid);
    else if (status < 0)
        error_errno(error, "cannot read the mappings of process %d", pid);
    else if (!text.length)
        status = error_set(error, "process %d has ended, or is a thread of the kernel", pid);
    if (status < 0 && errno == EACCES)
        error_hint(error, "trace it as its own user or as root, or give sonde CAP_SYS_PTRACE");
    strbuf_text(&text);
    for (char *rest = text.data, *line; !status && (line = strsep(&rest, "\n")) && line[0];)
        vec_push(arena, mappings, parse_line(arena, line));
    strbuf_free(&text);
    return status;
}

bool mapping_bias(const struct mapping *mapping, const struct elf_file *file, uint64_t *bias)
{
    /* Two segments may share a page of the file, so the permission has to agree too. */
    vec_each(segment, &file->segments) {
        if (segment->p_type == PT_LOAD && !(segment->p_flags & PF_X) == !mapping->executable &&
            segment->p_offset < mapping->offset + (mapping->end - mapping->start) &&
            mapping->offset < segment->p_offset + segment->p_filesz) {
            *bias = mapping->start - mapping->offset + segment->p_offset - segment->p_vaddr;
            return true;
        }
    }
    return false;
}

static struct elf_file **place_of(struct elf_cache *cache, struct inode_key key)
{
    return (struct elf_file **)dict_place(&cache->arena, &cache->by_inode, &key, sizeof(key));
}

/* Takes the file over, and returns it or an earlier copy. */
static struct elf_file *keep(struct elf_cache *cache, struct elf_file *file)
{
    if (!file)
        return NULL;
    struct elf_file **place = place_of(cache, (struct inode_key){file->device, file->inode});
    if (*place) {
        elf_file_close(file);
        return *place;
    }
    vec_push(&cache->arena, &cache->files, file);
    return *place = file;
}

static bool is_own_root(const char *root)
{
    struct statx theirs, ours;
    return statx(AT_FDCWD, root, 0, STATX_INO | STATX_MNT_ID, &theirs) == 0 &&
           statx(AT_FDCWD, "/", 0, STATX_INO | STATX_MNT_ID, &ours) == 0 &&
           theirs.stx_mnt_id == ours.stx_mnt_id && theirs.stx_ino == ours.stx_ino;
}

/* Opening a device may have effects, so it looks first. */
static int open_if_regular(const char *path)
{
    struct stat status;
    if (stat(path, &status) < 0 || !S_ISREG(status.st_mode))
        return -1;
    return open(path, O_RDONLY | O_CLOEXEC);
}

/* map_files reaches even a deleted file, but only for root and while the process lives. */
static struct elf_file *open_mapped(pid_t pid, const struct mapping *mapping)
{
    char root[PROC_PATH_SIZE], link[PROC_PATH_SIZE];
    snprintf(root, sizeof(root), "/proc/%d/root", pid);
    snprintf(link, sizeof(link), "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, pid, mapping->start,
             mapping->end);
    if (access(root, F_OK) < 0 || is_own_root(root))
        root[0] = '\0';
    int fd = open_if_regular(link);
    if (fd >= 0)
        return elf_file_adopt(fd, root, mapping->path, &(struct error){0});

    char path[PROC_PATH_SIZE + PATH_MAX];
    snprintf(path, sizeof(path), "%s%s", root, mapping->path);
    fd = open_if_regular(path);
    struct elf_file *file =
        fd < 0 ? NULL : elf_file_adopt(fd, root, mapping->path, &(struct error){0});
    if (file && file->inode == mapping->inode)
        return file;
    elf_file_close(file); /* another has taken its name */
    return NULL;
}

struct elf_file *elf_cache_mapped(struct elf_cache *cache, pid_t pid, const struct mapping *mapping)
{
    /* On overlayfs and btrfs this key is not the one that stat gives, so a file may have both. */
    struct inode_key key = {mapping->device, mapping->inode};
    struct elf_file *file = dict_find(&cache->by_inode, &key, sizeof(key));
    if (file || !mapping->inode)
        return file;
    file = keep(cache, open_mapped(pid, mapping));
    return *place_of(cache, key) = file;
}

struct elf_file *elf_cache_open(struct elf_cache *cache, const char *path, struct error *error)
{
    char real[PATH_MAX];
    return keep(cache, elf_file_open("", realpath(path, real) ? real : path, error));
}

void elf_cache_free(struct elf_cache *cache)
{
    vec_each(file, &cache->files)
        elf_file_close(*file);
    arena_free(&cache->arena);
    *cache = (struct elf_cache){0};
}
