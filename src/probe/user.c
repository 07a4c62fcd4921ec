#include "probe/user.h"

#include <ctype.h>
#include <dirent.h>
#include <glob.h>
#include <limits.h>
#include <sys/resource.h>
#include <unistd.h>

#include "probe/pattern.h"
#include "probe/user_state.h"
#include "sym/mark.h"
#include "sym/process.h"

enum {
    MAX_READINGS = 4
};

struct user_state *user_state(struct catalogue *catalogue)
{
    if (!catalogue->user)
        catalogue->user = arena_new(catalogue->arena, struct user_state);
    return catalogue->user;
}

void user_state_free(struct user_state *state)
{
    if (!state)
        return;
    vec_each(source, &state->sources)
        source_close(source->info);
    elf_cache_free(&state->files);
}

static int check_machine(const struct elf_file *file, struct error *error)
{
    if (file->header.e_machine == ELF_OWN_MACHINE && file->header.e_ident[EI_CLASS] == ELFCLASS64)
        return 0;
    return error_set(error, "%s is not 64-bit code for this machine, and cannot be probed",
                     file->path);
}

struct elf_file *user_open(struct catalogue *catalogue, const char *path, struct error *error)
{
    struct elf_file *file = elf_cache_open(&user_state(catalogue)->files, path, error);
    return file && check_machine(file, error) == 0 ? file : NULL;
}

static void keep_probeable(struct catalogue *catalogue, const file_list *files, file_list *found)
{
    vec_each(file, files)
        if (check_machine(*file, &(struct error){0}) == 0)
            vec_push(catalogue->arena, found, *file);
}

void user_find_programs(struct catalogue *catalogue, const char *pattern, file_list *found)
{
    file_list files = {0};
    programs_find(&user_state(catalogue)->files, pattern, &files);
    keep_probeable(catalogue, &files, found);
}

void user_find_libraries(struct catalogue *catalogue, struct elf_file *program, const char *pattern,
                         file_list *found)
{
    file_list files = {0};
    libraries_find(&user_state(catalogue)->files, program, pattern, &files);
    keep_probeable(catalogue, &files, found);
}

const char *user_moved_functions(const char *library)
{
    static const struct {
        const char *library, *functions;
    } moved[] = {{"libpthread", "pthread_*"}, {"libdl", "dl[ocsvmeia]*"}, {"librt", "timer_*"}};
    for (size_t i = 0; i < COUNT_OF(moved); i++)
        if (strncmp(library, moved[i].library, strlen(moved[i].library)) == 0)
            return moved[i].functions;
    return NULL;
}

bool user_successor(struct catalogue *catalogue, struct user_module *module)
{
    file_list libc = {0};
    if (user_moved_functions(module->file->name))
        user_find_libraries(catalogue, module->file, "libc.so.6", &libc);
    if (libc.count)
        *module = (struct user_module){libc.items[0], .pid = module->pid};
    return libc.count;
}

static bool has_module(const module_list *modules, const struct elf_file *file, pid_t pid)
{
    vec_each(module, modules)
        if (module->file == file && module->pid == pid)
            return true;
    return false;
}

/* The mappings of one program, with the addresses at which it and its dynamic linker start. */
struct image {
    mapping_list mappings;
    uint64_t entry, linker_base;
};

/* An exec between the readings changes the entry, or leaves no mappings in the file that is open.
 */
static int read_image(struct arena *arena, pid_t pid, struct image *image, struct error *error)
{
    for (int attempt = 1;; attempt++) {
        struct error failure = {0};
        uint64_t entry = process_auxiliary(pid, AT_ENTRY);
        *image = (struct image){.linker_base = process_auxiliary(pid, AT_BASE)};
        int status = mappings_read(arena, pid, &image->mappings, &failure);
        image->entry = process_auxiliary(pid, AT_ENTRY);
        bool is_steady = entry == image->entry && (status == 0 || !entry);
        if (is_steady || attempt == MAX_READINGS) {
            if (status < 0 && !error->set)
                *error = failure;
            return status;
        }
    }
}

static int add_mapped(struct catalogue *catalogue, pid_t pid, module_list *modules,
                      struct error *error)
{
    struct arena scratch = {0};
    struct image image;
    int status = read_image(&scratch, pid, &image, error);
    vec_each(mapping, &image.mappings) {
        struct user_module module = {.pid = pid, .is_mapped = true};
        if (mapping->executable)
            module.file = elf_cache_mapped(&user_state(catalogue)->files, pid, mapping);
        if (!module.file || !mapping_bias(mapping, module.file, &module.bias) ||
            has_module(modules, module.file, pid))
            continue;
        module.is_program = module.bias + module.file->header.e_entry == image.entry;
        module.is_linker = image.linker_base && module.bias == image.linker_base;
        if (check_machine(module.file, error) < 0)
            status = -1;
        else
            vec_push(catalogue->arena, modules, module);
    }
    arena_free(&scratch);
    return status;
}

const struct user_module *user_linker_among(const module_list *modules)
{
    vec_each(module, modules)
        if (module->is_linker)
            return module;
    return NULL;
}

static int load_libraries(struct catalogue *catalogue, pid_t pid, struct error *error)
{
    void **done = dict_place(catalogue->arena, &user_state(catalogue)->loaded, &pid, sizeof(pid));
    module_list modules = {0};
    if (*done || !process_is_held(pid))
        return 0;
    *done = catalogue;
    if (add_mapped(catalogue, pid, &modules, error) < 0)
        return -1;
    const struct user_module *linker = user_linker_among(&modules);
    return linker ? process_load_libraries(pid, linker->file, linker->bias, error) : 0;
}

pid_t user_parse_pid(const char *text)
{
    char *end;
    long pid = strtol(text, &end, 10);
    return isdigit((unsigned char)text[0]) && text[0] != '0' && !*end && pid <= INT_MAX ? pid : 0;
}

/* Otherwise /proc/PID would be some other process. */
static int check_proc(struct error *error)
{
    char self[16] = "";
    if (readlink("/proc/self", self, sizeof(self) - 1) > 0 && user_parse_pid(self) == getpid())
        return 0;
    error_set(error, "/proc does not show the processes of sonde's pid namespace");
    return error_hint(error, "mount it anew, as 'unshare --mount-proc' does");
}

int user_modules_of(struct catalogue *catalogue, pid_t pid, bool with_libraries,
                    module_list *modules, struct error *error)
{
    if (check_proc(error) < 0 || (with_libraries && load_libraries(catalogue, pid, error) < 0))
        return -1;
    return add_mapped(catalogue, pid, modules, error);
}

static void look_at_all(struct catalogue *catalogue, module_list *modules)
{
    /* Each file stays open, and a desktop has thousands mapped. */
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
    DIR *processes = opendir("/proc");
    module_list own = {0};
    for (struct dirent *entry; processes && (entry = readdir(processes));) {
        pid_t pid = user_parse_pid(entry->d_name);
        own.count = 0;
        if (pid)
            user_modules_of(catalogue, pid, true, &own, &(struct error){0});
        vec_each(module, &own)
            vec_push(catalogue->arena, modules, *module);
    }
    if (processes)
        closedir(processes);
}

static void find_running(struct catalogue *catalogue, module_list *all)
{
    module_list *modules = &user_state(catalogue)->everywhere;
    modules->count = 0;
    look_at_all(catalogue, modules);
    vec_each(module, modules)
        if (!has_module(all, module->file, 0))
            vec_push(catalogue->arena, all,
                     (struct user_module){module->file, .is_program = module->is_program});
}

static void add_known(struct catalogue *catalogue, const module_list *known, module_list *modules)
{
    struct user_state *state = user_state(catalogue);
    if (!state->knows_running)
        find_running(catalogue, &state->running);
    state->knows_running = true;
    vec_each(module, known)
        vec_push(catalogue->arena, modules, *module);
}

void user_modules_running(struct catalogue *catalogue, module_list *modules)
{
    add_known(catalogue, &user_state(catalogue)->running, modules);
}

void user_modules_of_all(struct catalogue *catalogue, module_list *modules)
{
    add_known(catalogue, &user_state(catalogue)->everywhere, modules);
}

/* Where distributions keep the runtimes that have probes. */
static const struct {
    const char *provider, *files;
} INSTALLED[] = {
    {"perl", "/usr/{bin/perl,local/bin/perl,lib{,64,/*}/libperl.so.*}"},
    {"python", "/usr/{,local/}{bin/python3*[0-9],lib{,64,/*}/libpython3*.so.*}"},
    {"ruby", "/usr/{,local/}{bin/ruby*,lib{,64,/*}/libruby*.so.*}"},
    {"php", "/usr/{{,local/}{,s}bin/php*,lib/apache2/modules/libphp*.so}"},
    {"postgresql", "/usr/{lib/postgresql/*/,pgsql-*/,local/pgsql/,}bin/postgres"},
    {"hotspot", "/usr/lib/jvm/*/lib/server/libjvm.so"},
    {"tcl", "/usr/lib{,64,/*}/libtcl*.so"},
};

void user_modules_installed(struct catalogue *catalogue, const char *provider, module_list *modules)
{
    for (size_t i = 0; i < COUNT_OF(INSTALLED); i++) {
        glob_t paths = {0};
        if (pattern_matches(provider, INSTALLED[i].provider))
            glob(INSTALLED[i].files, GLOB_BRACE, NULL, &paths);
        for (size_t j = 0; j < paths.gl_pathc; j++) {
            struct elf_file *file = user_open(catalogue, paths.gl_pathv[j], &(struct error){0});
            if (file && !has_module(modules, file, 0))
                vec_push(catalogue->arena, modules, (struct user_module){.file = file});
        }
        globfree(&paths);
    }
}

bool user_module_matches(const struct user_module *module, const char *pattern)
{
    char name[NAME_MAX + 1] = "";
    if (module->is_program && strcmp(pattern, "a.out") == 0)
        return true;
    strncat(name, module->file->name, NAME_MAX);
    for (char *dot = name + strlen(name); dot; dot = strrchr(name, '.')) {
        *dot = '\0';
        if (pattern_matches(pattern, name))
            return true;
    }
    return false;
}

/* D's own `string` stands for the address of one. */
static const struct declared_arg *declared_by(struct arena *arena,
                                              const struct mark_declaration *declaration)
{
    struct declared_arg *args = arena_array(arena, struct declared_arg, declaration->arg_count);
    for (unsigned i = 0; i < declaration->arg_count; i++) {
        const char *type = declaration->args[i].type;
        args[i] = (struct declared_arg){
            type, arena_printf(arena, strcmp(type, "string") ? "arg%u" : "copyinstr(arg%u)", i)};
    }
    return args;
}

static void describe(struct catalogue *catalogue, const struct probe_entry *entry,
                     struct probe_signature *signature)
{
    const struct source_point *point = entry->probe.sites->point;
    if (point && point->scope.addr)
        source_point_describe(catalogue, &entry->probe, signature);
    if (entry->probe.hook == HOOK_URETPROBE)
        signature->result.location = (struct probe_location){AT_SITE, 0};
    if (entry->probe.hook == HOOK_URETPROBE || point)
        return;
    signature->arg_count = entry->probe.sites->may_grow ? MARK_MAX_ARGUMENTS : 0;
    vec_each(site, &entry->probe.sites->list)
        if (site->value_count > signature->arg_count)
            signature->arg_count = site->value_count;
    const struct mark_declaration *declaration = entry->probe.sites->declaration;
    if (declaration) {
        signature->arg_count = declaration->arg_count;
        signature->declared = declared_by(catalogue->arena, declaration);
    }
    struct probe_arg *args = arena_array(catalogue->arena, struct probe_arg, signature->arg_count);
    for (uint32_t i = 0; i < signature->arg_count; i++)
        args[i].location = (struct probe_location){AT_SITE, i};
    signature->args = args;
}

struct probe *user_probe(struct catalogue *catalogue, struct probe model)
{
    static const struct provider describer = {.is_of_machine = true, .describe = describe};
    struct probe *probe = &catalogue_intern(catalogue, &describer, model)->probe;
    if (!probe->sites)
        probe->sites = arena_new(catalogue->arena, struct user_sites);
    probe->named |= model.named;
    return probe;
}

void user_add_site(struct catalogue *catalogue, struct probe *probe, struct user_site site)
{
    uint64_t key[] = {probe->id, (uintptr_t)site.file, site.address, site.pid};
    void **known = dict_place(catalogue->arena, &user_state(catalogue)->sites, key, sizeof(key));
    if (!*known)
        vec_push(catalogue->arena, &probe->sites->list, site);
    *known = probe;
}

void user_found(struct catalogue *catalogue, probe_list *found, const struct probe *probe)
{
    for (size_t i = found->count; probe->sites->list.count > 1 && i--;)
        if (found->items[i] == probe)
            return;
    if (probe->sites->list.count)
        vec_push(catalogue->arena, found, probe);
}

struct user_site user_entry_site(struct elf_file *file, uint64_t address, pid_t pid)
{
    return (struct user_site){.file = file,
                              .address = address,
                              .pid = pid,
                              .kind = SITE_ENTRY,
                              .values = location_of_arguments(false),
                              .value_count = C_ARGUMENT_COUNT};
}
