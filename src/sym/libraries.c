#include "sym/libraries.h"

#include <fnmatch.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>

#ifdef __x86_64__
#define TRIPLET "x86_64-linux-gnu"
#else
#define TRIPLET "aarch64-linux-gnu"
#endif

#define SYSTEM_FOLDERS "/usr/local/lib:/usr/lib/" TRIPLET ":/lib/" TRIPLET ":/usr/lib64:/usr/lib"

static void add_once(struct elf_cache *cache, struct elf_file *file, file_list *found)
{
    vec_each(known, found)
        if (*known == file)
            return;
    vec_push(&cache->arena, found, file);
}

/* `folders` has colons between them. Only the first with a match counts. */
static void search(struct elf_cache *cache, const char *folders, const char *pattern,
                   file_list *found)
{
    bool is_path = strchr(pattern, '/'), has_match = false;
    for (char *rest = arena_strdup(&cache->arena, is_path ? "." : folders); rest && !has_match;) {
        const char *folder = strsep(&rest, ":");
        glob_t paths = {0};
        if (folder[0])
            glob(is_path ? pattern : arena_printf(&cache->arena, "%s/%s", folder, pattern), 0, NULL,
                 &paths);
        for (size_t i = 0; i < paths.gl_pathc; i++) {
            struct elf_file *file = elf_cache_open(cache, paths.gl_pathv[i], &(struct error){0});
            if (file)
                add_once(cache, file, found);
            has_match |= file != NULL;
        }
        globfree(&paths);
    }
}

void programs_find(struct elf_cache *cache, const char *pattern, file_list *found)
{
    const char *path = getenv("PATH"), *name = strrchr(pattern, '/');
    search(cache, arena_printf(&cache->arena, "%s:.", path ? path : "/usr/bin:/bin"), pattern,
           found);
    /* Scripts name a system's library as /lib64/NAME or /usr/lib64/NAME, wherever it really is. */
    const char *folder = name ? arena_strndup(&cache->arena, pattern, name - pattern) : "";
    if (name && (fnmatch(folder, "/lib64", 0) == 0 || fnmatch(folder, "/usr/lib64", 0) == 0))
        search(cache, SYSTEM_FOLDERS, name + 1, found);
}

/* The next string of a kind (DT_*) in the file's dynamic section, from `*index` on; or NULL. */
static const char *next_dynamic(const struct elf_file *file, int64_t tag, int *index)
{
    GElf_Shdr header;
    GElf_Dyn entry;
    Elf_Data *data = elf_getdata(elf_file_section(file, ".dynamic", &header), NULL);
    while (gelf_getdyn(data, (*index)++, &entry))
        if (entry.d_tag == tag)
            return elf_strptr(file->elf, header.sh_link, entry.d_un.d_val);
    return NULL;
}

static void add_own_folders(struct strbuf *folders, const struct elf_file *file, int64_t tag)
{
    const char *own = next_dynamic(file, tag, &(int){0});
    while (own && *own) {
        size_t length = !strncmp(own, "$ORIGIN", strlen("$ORIGIN"))       ? strlen("$ORIGIN")
                        : !strncmp(own, "${ORIGIN}", strlen("${ORIGIN}")) ? strlen("${ORIGIN}")
                                                                          : 0;
        strbuf_add(folders, length ? file->path : own, length ? file->name - file->path : 1);
        own += length ? length : 1;
    }
    strbuf_putc(folders, ':');
}

/* The folders that ldconfig is told of, as distributions arrange it. */
static void add_configured_folders(struct strbuf *folders)
{
    glob_t files = {0};
    glob("/etc/ld.so.conf{.d/*.conf,}", GLOB_BRACE, NULL, &files);
    for (size_t i = 0; i < files.gl_pathc; i++) {
        FILE *file = fopen(files.gl_pathv[i], "re");
        for (char line[PATH_MAX]; file && fgets(line, sizeof(line), file);)
            if (line[0] == '/')
                strbuf_printf(folders, "%.*s:", (int)strcspn(line, "# \t\r\n"), line);
        if (file)
            fclose(file);
    }
    globfree(&files);
}

/* In the order of ld.so(8). */
static const char *folders_of(struct elf_cache *cache, const struct elf_file *program,
                              const struct elf_file *file)
{
    const char *set = getenv("LD_LIBRARY_PATH");
    struct strbuf folders = {0};
    if (!next_dynamic(file, DT_RUNPATH, &(int){0})) {
        add_own_folders(&folders, file, DT_RPATH);
        add_own_folders(&folders, program, DT_RPATH);
    }
    strbuf_printf(&folders, "%s:", set ? set : "");
    add_own_folders(&folders, file, DT_RUNPATH);
    add_configured_folders(&folders);
    const char *all = arena_printf(&cache->arena, "%s" SYSTEM_FOLDERS, strbuf_text(&folders));
    strbuf_free(&folders);
    return all;
}

void libraries_find(struct elf_cache *cache, struct elf_file *program, const char *pattern,
                    file_list *found)
{
    file_list needed = {0};
    size_t before = found->count;
    add_once(cache, program, &needed);
    for (size_t i = 0; i < needed.count; i++) {
        const struct elf_file *user = needed.items[i];
        const char *folders = folders_of(cache, program, user), *name;
        for (int index = 0; (name = next_dynamic(user, DT_NEEDED, &index));) {
            search(cache, folders, name, &needed);
            if (fnmatch(pattern, name, 0) == 0)
                search(cache, folders, name, found);
        }
    }
    if (found->count == before)
        search(cache, folders_of(cache, program, program), pattern, found);
}
