#include "sym/symbolizer.h"

#include <fnmatch.h>
#include <stdio.h>

#include "base/dict.h"
#include "base/search.h"

enum {
    /* Farther than this from the symbol before it, an address is in none. */
    MAX_KERNEL_SYMBOL = 1 << 20,
    MAX_REMEMBERED = 1 << 18,
};

/* Addresses to places. */
struct memory {
    struct arena arena;
    struct dict places;
};

struct symbolizer {
    struct arena arena;
    bool unwinds;

    struct kallsyms *kallsyms;
    const kernel_symbols *kernel; /* NULL until it is needed */
    struct dict kernel_modules;   /* the name of each, to its first symbol */

    VEC(struct code_file *) files; /* by number */
    struct dict by_identity;
    struct dict taught, texts; /* names by place, and their strings */

    struct dict answers, tickets; /* each answer once, and each ticket to its own */
    VEC(uint64_t) words;          /* the stack that was last settled */
    struct memory recent, older;
};

struct symbolizer *symbolizer_new(struct kallsyms *kallsyms)
{
    struct symbolizer *s = xcalloc(1, sizeof(*s));
    s->kallsyms = kallsyms;
    return s;
}

void symbolizer_free(struct symbolizer *s)
{
    for (size_t i = s->files.count; i-- > 0;)
        if (s->files.items[i] && s->files.items[i]->number != i)
            s->files.items[i] = NULL;
    vec_each(file, &s->files)
        if (*file)
            code_file_close(*file);
    arena_free(&s->recent.arena);
    arena_free(&s->older.arena);
    arena_free(&s->arena);
    free(s);
}

static void read_kernel(struct symbolizer *s)
{
    s->kernel = kallsyms_by_address(s->kallsyms);
    const char *module = NULL;
    vec_each(symbol, s->kernel) {
        if (symbol->module == module)
            continue;
        module = symbol->module;
        if (!dict_get(&s->kernel_modules, module))
            dict_set(&s->arena, &s->kernel_modules, module, symbol);
    }
}

/* A kernel that does not list its variables still lists these, and they lie among them. */
static bool is_section_bound(const char *name)
{
    return fnmatch("__@(start|stop)_*", name, FNM_EXTMATCH) == 0;
}

static struct place_name name_in_kernel(struct symbolizer *s, uint64_t address)
{
    if (!s->kernel)
        read_kernel(s);
    size_t end = count_passing(i, s->kernel->count, s->kernel->items[i].address <= address);
    const struct kernel_symbol *symbol = end ? &s->kernel->items[end - 1] : NULL;
    if (!symbol || address - symbol->address >= MAX_KERNEL_SYMBOL)
        return (struct place_name){.address = address};
    uint64_t size = symbol < &vec_last(s->kernel) ? symbol[1].address - symbol->address : 0;
    return (struct place_name){symbol->module,
                               symbol->module,
                               symbol->name,
                               address - symbol->address,
                               size < MAX_KERNEL_SYMBOL ? size : 0,
                               address,
                               !symbol->is_code && !is_section_bound(symbol->name)};
}

static void add_name(struct symbolizer *s, uint64_t place, struct place_name name)
{
    void **known = dict_place(&s->arena, &s->taught, &place, sizeof(place));
    *known = *known ? *known : arena_copy(&s->arena, &name, sizeof(name));
}

/* The places that stand for its function and its module get names too. */
void symbolizer_teach(struct symbolizer *s, uint64_t place, struct place_name name)
{
    const char **texts[] = {&name.module, &name.path, &name.function};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        if (*texts[i])
            *texts[i] = dict_intern(&s->arena, &s->texts, *texts[i], strlen(*texts[i]));
    add_name(s, place, name);
    place = symbolizer_function_of(s, place);
    name.address -= name.offset;
    name.offset = 0;
    add_name(s, place, name);
    if (name.module && place_file(place) != PLACE_KERNEL)
        add_name(s, place_in(place_file(place), 0),
                 (struct place_name){name.module, .path = name.path});
    else if (name.module && !dict_get(&s->kernel_modules, name.module))
        dict_set(&s->arena, &s->kernel_modules, name.module,
                 arena_copy(&s->arena, &(struct kernel_symbol){.address = place},
                            sizeof(struct kernel_symbol)));
}

struct place_name symbolizer_name(struct symbolizer *s, uint64_t place)
{
    const struct place_name *taught = dict_find(&s->taught, &place, sizeof(place));
    if (taught)
        return *taught;
    if (place_file(place) == PLACE_KERNEL)
        return name_in_kernel(s, place);
    struct code_file *file = symbolizer_file(s, place_file(place));
    if (!file)
        return (struct place_name){.address = place};
    uint64_t offset = place_offset(place);
    struct place_name name = {file->name, file->path, .address = offset + file->bias};
    const struct code_symbol *symbol =
        code_file_symbol_at(file, &file->symbols, offset - (place & PLACE_AFTER_CALL ? 1 : 0));
    if (symbol) {
        name.function = symbol->name;
        name.offset = offset - symbol->offset;
        name.size = symbol->size;
    }
    return name;
}

const char *flame_name(struct place_name name, char room[FRAME_NAME_ROOM])
{
    if (name.function)
        return name.function;
    snprintf(room, FRAME_NAME_ROOM, name.module && *name.module == '[' ? "%s" : "[%s]",
             name.module ? name.module : "unknown");
    return room;
}

struct place_name symbolizer_variable(struct symbolizer *s, uint64_t place, uint64_t distance)
{
    struct code_file *file = symbolizer_file(s, place_file(place));
    uint64_t address = file ? place_offset(place) + file->bias + distance : 0;
    const struct code_symbol *symbol =
        file ? code_file_symbol_at(file, &file->variables, address) : NULL;
    return symbol ? (struct place_name){file->name,   file->path,
                                        symbol->name, address - symbol->offset,
                                        symbol->size, address,
                                        true}
                  : (struct place_name){0};
}

uint64_t symbolizer_function_of(struct symbolizer *s, uint64_t place)
{
    struct place_name name = symbolizer_name(s, place);
    bool in_file = name.module && place_file(place) != PLACE_KERNEL;
    return (in_file ? place & ~PLACE_AFTER_CALL : place) - name.offset;
}

uint64_t symbolizer_module_of(struct symbolizer *s, uint64_t place)
{
    const char *module = symbolizer_name(s, place).module;
    if (!module)
        return place;
    if (place_file(place) != PLACE_KERNEL)
        return place_in(place_file(place), 0);
    return ((const struct kernel_symbol *)dict_get(&s->kernel_modules, module))->address;
}

static void add_words(struct symbolizer *s, const char *bytes, size_t size)
{
    for (size_t at = 0; at + 8 <= size; at += 8) {
        vec_push(&s->arena, &s->words, 0);
        memcpy(&vec_last(&s->words), bytes + at, 8);
    }
}

/* Leaves the frames in `words`. One with a ticket that has no answer is incomplete. */
static void unfold(struct symbolizer *s, const char *stack, size_t size,
                   struct stack_header *header)
{
    *header = (struct stack_header){0};
    s->words.count = 0;
    if (size < sizeof(*header))
        return;
    memcpy(header, stack, sizeof(*header));
    size -= sizeof(*header);
    add_words(s, stack + sizeof(*header), header->size < size ? header->size : size);
    uint32_t stride = stack_frame_words(header->flags);
    uint64_t *last = s->words.count >= stride ? &s->words.items[s->words.count - stride] : NULL;
    if (!last || place_file(*last) != PLACE_TICKET)
        return;
    const struct bytes *answer = dict_find(&s->tickets, last, sizeof(*last));
    *last = PLACE_INCOMPLETE;
    if (answer) {
        s->words.count -= stride;
        add_words(s, (const char *)answer->data, answer->size);
    }
}

struct frames symbolizer_frames(struct symbolizer *s, const void *stack, size_t size)
{
    struct stack_header header;
    unfold(s, stack, size, &header);
    struct frames frames = {s->words.items, .stride = stack_frame_words(header.flags)};
    if (!frames.words || s->words.count < frames.stride)
        return frames;
    frames.count = s->words.count / frames.stride;
    frames.incomplete = frames.words[s->words.count - frames.stride] == PLACE_INCOMPLETE;
    frames.count -= frames.incomplete;
    return frames;
}

void symbolizer_settle(struct symbolizer *s, const void *stack, size_t size, void *out, size_t room)
{
    struct stack_header header;
    unfold(s, stack, size, &header);
    size_t most = room / 8 - 1;
    header = (struct stack_header){8 * (s->words.count < most ? s->words.count : most),
                                   header.flags & STACK_WITH_ADDRESSES};
    memset(out, 0, room);
    if (header.size) {
        memcpy(out, &header, sizeof(header));
        memcpy((char *)out + sizeof(header), s->words.items, header.size);
    }
}

void symbolizer_remember(struct symbolizer *s, uint64_t address, uint64_t place)
{
    if (s->recent.places.count == MAX_REMEMBERED) {
        arena_free(&s->older.arena);
        s->older = s->recent;
        s->recent = (struct memory){0};
    }
    void **known = dict_place(&s->recent.arena, &s->recent.places, &address, sizeof(address));
    if (!*known)
        *known = arena_new(&s->recent.arena, uint64_t);
    *(uint64_t *)*known = place;
}

uint64_t symbolizer_recall(const struct symbolizer *s, uint64_t address)
{
    const uint64_t *place = dict_find(&s->recent.places, &address, sizeof(address));
    if (!place)
        place = dict_find(&s->older.places, &address, sizeof(address));
    return place ? *place : 0;
}

void symbolizer_keep_tables(struct symbolizer *s)
{
    s->unwinds = true;
}

struct code_file *symbolizer_add_file(struct symbolizer *s, uint32_t number,
                                      struct file_identity identity, struct file_sighting sighting)
{
    void **known = dict_place(&s->arena, &s->by_identity, &identity, sizeof(identity));
    if (*known)
        code_file_seek(*known, sighting);
    else
        *known = code_file_open(number, identity, sighting);
    while (s->files.count <= number)
        vec_push(&s->arena, &s->files, NULL);
    return s->files.items[number] = *known;
}

static struct code_file *numbered(const struct symbolizer *s, uint32_t number)
{
    return number < s->files.count ? s->files.items[number] : NULL;
}

void symbolizer_seek(struct symbolizer *s, pid_t pid, struct code_range range)
{
    struct code_file *file = numbered(s, place_file(range.place));
    if (file)
        code_file_seek(file, (struct file_sighting){pid, range.start, range.end, file->path});
}

struct code_file *symbolizer_file(struct symbolizer *s, uint32_t number)
{
    struct code_file *file = numbered(s, number);
    if (file)
        code_file_read(file, s->unwinds);
    return file;
}

void symbolizer_answer(struct symbolizer *s, uint64_t ticket, const struct strbuf *frames)
{
    const char *bytes = frames->length ? frames->data : "";
    void **known = dict_place(&s->arena, &s->answers, bytes, frames->length);
    if (!*known) {
        struct bytes answer = {arena_copy(&s->arena, bytes, frames->length), frames->length};
        *known = arena_copy(&s->arena, &answer, sizeof(answer));
    }
    *dict_place(&s->arena, &s->tickets, &ticket, sizeof(ticket)) = *known;
}
