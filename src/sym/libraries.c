#include "sym/libraries.h"

#include <fnmatch.h>
#include <glob.h>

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

static const char *folders_of(struct elf_cache *cache, const struct elf_file *file)
{
    const char *own = next_dynamic(file, DT_RUNPATH, &(int){0}), *set = getenv("LD_LIBRARY_PATH");
    struct strbuf folders = {0};
    own = own ? own : next_dynamic(file, DT_RPATH, &(int){0});
    strbuf_printf(&folders, "%s:", set ? set : "");
    for (const char *origin; own && (origin = strstr(own, "$ORIGIN"));
         own = origin + strlen("$ORIGIN"))
        strbuf_printf(&folders, "%.*s%.*s", (int)(origin - own), own,
                      (int)(file->name - file->path), file->path);
    const char *all =
        arena_printf(&cache->arena, "%s%s:" SYSTEM_FOLDERS, strbuf_text(&folders), own ? own : "");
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
        const char *folders = folders_of(cache, user), *name;
        for (int index = 0; (name = next_dynamic(user, DT_NEEDED, &index));) {
            search(cache, folders, name, &needed);
            if (fnmatch(pattern, name, 0) == 0)
                search(cache, folders, name, found);
        }
    }
    if (found->count == before)
        search(cache, folders_of(cache, program), pattern, found);
}
