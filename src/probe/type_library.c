#include "probe/type_library.h"

#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <dirent.h>
#include <errno.h>

#include "base/dict.h"
#include "probe/kernel_type.h"

enum {
    SEARCHES_WORTH_AN_INDEX = 16
};

struct named_type {
    uint32_t id, name_offset;
};

/* The types of one kind. The names stay in the BTF. */
struct name_index {
    VEC(struct named_type) all;
    unsigned searches;
    uint32_t *ids; /* open-addressed by name, once there have been enough searches */
    size_t mask;
};

struct shelf {
    const char *module;
    struct btf *btf;
    int failure;    /* an errno, if there is no BTF */
    bool is_sorted; /* into: */
    struct name_index by_kind[NR_BTF_KINDS];
};

struct type_library {
    struct arena *arena;
    const char *folder;
    VEC(struct shelf *) shelves; /* the kernel's is the first */
    name_list modules;
    struct btf *made;   /* on top of the kernel's: the types that type_library_parse builds */
    struct dict parsed; /* spelling to struct kernel_type */
};

struct type_library *type_library_new(struct arena *arena)
{
    struct type_library *library = arena_new(arena, struct type_library);
    library->arena = arena;
    library->folder = "/sys/kernel/btf";
    /* Left alone, libbpf writes its own view of each failure to stderr. */
    libbpf_set_print(NULL);
    return library;
}

void type_library_free(struct type_library *library)
{
    btf__free(library->made);
    for (size_t i = library->shelves.count; i--;) {
        for (uint32_t kind = 0; kind < NR_BTF_KINDS; kind++)
            vec_free(&library->shelves.items[i]->by_kind[kind].all);
        btf__free(library->shelves.items[i]->btf);
    }
}

void type_library_use_folder(struct type_library *library, const char *folder)
{
    library->folder = folder;
}

const char *type_library_module_of(const struct type_library *library, const struct btf *btf)
{
    vec_each(shelf, &library->shelves)
        if ((*shelf)->btf == btf)
            return (*shelf)->module;
    return NULL;
}

static struct shelf *shelf_of(struct type_library *library, const char *module)
{
    vec_each(shelf, &library->shelves) {
        if (strcmp((*shelf)->module, module) == 0)
            return *shelf;
    }
    struct shelf *kernel = strcmp(module, "vmlinux") ? shelf_of(library, "vmlinux") : NULL;
    if (kernel && !kernel->btf)
        return kernel;
    struct shelf *shelf = arena_new(library->arena, struct shelf);
    shelf->module = arena_strdup(library->arena, module);
    shelf->btf =
        btf__parse_raw_split(arena_printf(library->arena, "%s/%s", library->folder, module),
                             kernel ? kernel->btf : NULL);
    shelf->failure = errno;
    vec_push(library->arena, &library->shelves, shelf);
    return shelf;
}

const struct btf *type_library_open(struct type_library *library, const char *module,
                                    struct error *error)
{
    const struct shelf *shelf = shelf_of(library, module);
    if (!shelf->btf) {
        errno = shelf->failure;
        error_errno(error, "cannot read the kernel's types (BTF) from %s/%s", library->folder,
                    shelf->module);
        error_hint(error, "boot a kernel built with CONFIG_DEBUG_INFO_BTF=y, and mount /sys");
    }
    return shelf->btf;
}

const name_list *type_library_modules(struct type_library *library)
{
    if (library->modules.count)
        return &library->modules;
    vec_push(library->arena, &library->modules, "vmlinux");
    struct dirent **files = NULL;
    int count = scandir(library->folder, &files, NULL, alphasort);
    for (int i = 0; i < count; i++) {
        const char *name = files[i]->d_name;
        if (name[0] != '.' && strcmp(name, "vmlinux") != 0)
            vec_push(library->arena, &library->modules, arena_strdup(library->arena, name));
        free(files[i]);
    }
    free(files);
    return &library->modules;
}

static const char *name_of(const struct btf *btf, uint32_t id)
{
    return btf__name_by_offset(btf, btf__type_by_id(btf, id)->name_off);
}

/* The slot that holds the name, or the free one where it belongs. */
static uint32_t *locate(const struct name_index *index, const struct btf *btf, const char *name)
{
    for (size_t i = hash_bytes(name, strlen(name));; i++) {
        uint32_t *slot = &index->ids[i & index->mask];
        if (!*slot || strcmp(name_of(btf, *slot), name) == 0)
            return slot;
    }
}

static void sort_by_kind(struct shelf *shelf)
{
    const struct btf *btf = shelf->btf;
    uint32_t end = btf__type_cnt(btf);
    for (uint32_t id = btf__base_btf(btf) ? btf__type_cnt(btf__base_btf(btf)) : 1; id < end; id++) {
        const struct btf_type *record = btf__type_by_id(btf, id);
        if (record->name_off && btf_kind(record) < NR_BTF_KINDS)
            vec_push(NULL, &shelf->by_kind[btf_kind(record)].all,
                     (struct named_type){id, record->name_off});
    }
    shelf->is_sorted = true;
}

static void build_index(struct arena *arena, const struct btf *btf, struct name_index *index)
{
    size_t size = 2;
    while (size < index->all.count * 2)
        size *= 2;
    index->ids = arena_array(arena, uint32_t, size);
    index->mask = size - 1;
    /* Backwards, so that the first type of a name is the one that stays. */
    for (size_t i = index->all.count; i--;)
        *locate(index, btf, name_of(btf, index->all.items[i].id)) = index->all.items[i].id;
}

static uint32_t search(const struct name_index *index, const struct btf *btf, const char *name)
{
    vec_each(type, &index->all) {
        const char *candidate = btf__name_by_offset(btf, type->name_offset);
        if (*candidate == *name && strcmp(candidate, name) == 0)
            return type->id;
    }
    return 0;
}

struct kernel_type type_library_find(struct type_library *library, const char *module,
                                     const char *name, uint32_t kind)
{
    struct shelf *shelf = shelf_of(library, module);
    if (!shelf->btf || kind >= NR_BTF_KINDS)
        return (struct kernel_type){0};
    struct name_index *index = &shelf->by_kind[kind];
    if (!shelf->is_sorted)
        sort_by_kind(shelf);
    if (++index->searches == SEARCHES_WORTH_AN_INDEX)
        build_index(library->arena, shelf->btf, index);
    return kernel_type_at(shelf->btf, index->ids ? *locate(index, shelf->btf, name)
                                                 : search(index, shelf->btf, name));
}

struct kernel_type type_library_search(struct type_library *library, const char *name,
                                       uint32_t kind)
{
    struct kernel_type type = type_library_find(library, "vmlinux", name, kind);
    for (size_t i = 1; !type.id && i < library->shelves.count; i++)
        type = type_library_find(library, library->shelves.items[i]->module, name, kind);
    return type;
}

static uint32_t find_named(struct type_library *library, const char *name)
{
    static const struct {
        const char *prefix;
        uint32_t kind;
        const char *gcc_name; /* what gcc calls it, where clang has the prefix */
    } kinds[] = {
        {"struct ", BTF_KIND_STRUCT, NULL}, {"union ", BTF_KIND_UNION, NULL},
        {"enum ", BTF_KIND_ENUM, NULL},     {"unsigned long", BTF_KIND_INT, "long unsigned int"},
        {"long", BTF_KIND_INT, "long int"}, {"unsigned ", BTF_KIND_INT, NULL},
        {"int", BTF_KIND_INT, NULL},        {"char", BTF_KIND_INT, NULL},
    };
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        size_t length = strlen(kinds[i].prefix);
        if (strncmp(name, kinds[i].prefix, length) != 0)
            continue;
        const char *own = kinds[i].kind == BTF_KIND_INT ? name : name + length;
        uint32_t id = type_library_find(library, "vmlinux", own, kinds[i].kind).id;
        if (!id && kinds[i].gcc_name)
            id = type_library_find(library, "vmlinux", kinds[i].gcc_name, BTF_KIND_INT).id;
        return id;
    }
    return type_library_find(library, "vmlinux", name, BTF_KIND_TYPEDEF).id;
}

static int build_type(struct type_library *library, const char *spelling, size_t length)
{
    const char *bound =
        length && spelling[length - 1] == ']' ? memrchr(spelling, '[', length) : NULL;
    if (bound)
        return btf__add_array(library->made, (int)find_named(library, "int"),
                              build_type(library, spelling, bound - spelling),
                              strtoul(bound + 1, NULL, 10));
    size_t pointers = 0;
    for (; length && strchr("* ", spelling[length - 1]); length--)
        pointers += spelling[length - 1] == '*';
    size_t qualifier = strncmp(spelling, "const ", strlen("const ")) ? 0 : strlen("const ");
    int id = (int)find_named(
        library, arena_strndup(library->arena, spelling + qualifier, length - qualifier));
    if (!pointers)
        return id ? id : (int)find_named(library, "long");
    if (qualifier)
        id = btf__add_const(library->made, id);
    while (pointers--)
        id = btf__add_ptr(library->made, id);
    return id;
}

struct kernel_type type_library_parse(struct type_library *library, const char *spelling,
                                      size_t length)
{
    struct btf *kernel = shelf_of(library, "vmlinux")->btf;
    if (kernel && !library->made)
        library->made = btf__new_empty_split(kernel);
    if (!library->made)
        return (struct kernel_type){0};
    struct kernel_type *type = dict_find(&library->parsed, spelling, length);
    if (!type) {
        int id = build_type(library, spelling, length);
        type = arena_new(library->arena, struct kernel_type);
        *type = kernel_type_at(library->made, id > 0 ? id : 0);
        *dict_place(library->arena, &library->parsed, spelling, length) = type;
    }
    return *type;
}
