/*
 * The notes of USDT probes. Strings end with a NUL, and | is padding to four bytes.
 *
 *   stapsdt, type 3      site, base, semaphore (8 bytes each); provider, name, operands
 *   usdt, type 1 or 2    site, function's name (8 bytes each); provider, name; count (1); operands
 *   prov, type 1         provider | 20 bytes of attributes, count (4), and for each probe:
 *                        name; count (1), types; count (1), then type and source (1) for each |
 */
#include "sym/mark_notes.h"

#include "base/cursor.h"
#include "base/dict.h"

enum {
    NT_STAPSDT = 3,
    NT_USDT_PROBE = 1,
    NT_USDT_QUESTION = 2,
    NT_PROVIDER = 1,
    ATTRIBUTE_BYTES = 20,
};

static struct cursor start_of(const struct elf_note *note)
{
    const char *start = (const char *)note->contents.data;
    return (struct cursor){start, start + note->contents.size, false};
}

/* A note's contents start at a multiple of four. */
static void skip_padding(struct cursor *r)
{
    cursor_take(r, -(uintptr_t)r->next % 4);
}

/* The linker leaves the notes of the code that it drops. An object has no addresses yet. */
static void keep(struct arena *arena, const struct elf_file *file, struct mark mark,
                 mark_list *marks)
{
    if (file->header.e_type == ET_REL || (mark.address && elf_file_bytes(file, mark.address).size))
        vec_push(arena, marks, mark);
}

static void read_stapsdt(struct arena *arena, const struct elf_file *file, mark_list *marks)
{
    for (struct elf_note note = {.owner = "stapsdt", .type = NT_STAPSDT};
         elf_file_next_note(file, &note);) {
        struct cursor r = start_of(&note);
        uint64_t site = cursor_number(&r, 8);
        uint64_t base = cursor_number(&r, 8);
        uint64_t semaphore = cursor_number(&r, 8);
        GElf_Shdr section;
        /* prelink moves a file's sections, and leaves its notes as they were. */
        uint64_t shift =
            base && elf_file_section(file, ".stapsdt.base", &section) ? section.sh_addr - base : 0;
        struct mark mark = {.provider = cursor_string(&r), .address = site ? site + shift : 0};
        mark.name = cursor_string(&r);
        mark.arguments = cursor_string(&r);
        if (semaphore && !elf_file_offset_of(file, semaphore + shift, &mark.semaphore))
            mark.stray_semaphore = semaphore + shift;
        if (!r.failed)
            keep(arena, file, mark, marks);
    }
}

static void read_usdt(struct arena *arena, const struct elf_file *file, uint32_t type,
                      mark_list *marks)
{
    for (struct elf_note note = {.owner = "usdt", .type = type}; elf_file_next_note(file, &note);) {
        struct cursor r = start_of(&note);
        struct mark mark = {.address = cursor_number(&r, 8),
                            .is_question = type == NT_USDT_QUESTION};
        cursor_number(&r, 8);
        mark.provider = cursor_string(&r);
        mark.name = cursor_string(&r);
        cursor_number(&r, 1);
        mark.arguments = cursor_string(&r);
        if (!r.failed)
            keep(arena, file, mark, marks);
    }
}

/* A type will be read as D, and a file must not get to write more of the script than that. */
static const char *take_type(struct cursor *r)
{
    const char *type = cursor_string(r);
    return *type && !type[strspn(type, MARK_WORD_CHARACTERS " *")] ? type : "long";
}

static bool take_declaration(struct cursor *r, struct mark_declaration *probe)
{
    skip_padding(r);
    probe->name = cursor_string(r);
    probe->passed_count = cursor_number(r, 1);
    for (size_t i = 0; i < probe->passed_count && i < MARK_MAX_ARGUMENTS; i++)
        probe->passed_types[i] = take_type(r);
    probe->arg_count = cursor_number(r, 1);
    if (probe->passed_count > MARK_MAX_ARGUMENTS || probe->arg_count > MARK_MAX_ARGUMENTS)
        return false;
    for (size_t i = 0; i < probe->arg_count; i++) {
        probe->args[i].type = take_type(r);
        probe->args[i].source = cursor_number(r, 1);
        r->failed |= probe->args[i].source >= probe->passed_count;
    }
    return !r->failed;
}

static const char *key_of(struct arena *arena, const char *provider, const char *name)
{
    return arena_printf(arena, "%s:%s", provider, name);
}

static void read_declarations(struct arena *arena, const struct elf_file *file, struct dict *found)
{
    for (struct elf_note note = {.owner = MARK_PROVIDER_OWNER, .type = NT_PROVIDER};
         elf_file_next_note(file, &note);) {
        struct cursor r = start_of(&note);
        struct mark_declaration probe = {.provider = cursor_string(&r)};
        skip_padding(&r);
        cursor_take(&r, ATTRIBUTE_BYTES);
        for (uint64_t left = cursor_number(&r, 4); left && take_declaration(&r, &probe); left--)
            dict_set(arena, found, key_of(arena, probe.provider, probe.name),
                     arena_copy(arena, &probe, sizeof(probe)));
    }
}

void marks_read(struct arena *arena, const struct elf_file *file, mark_list *marks)
{
    struct dict declarations = {0};
    size_t first = marks->count;
    read_stapsdt(arena, file, marks);
    read_usdt(arena, file, NT_USDT_QUESTION, marks);
    read_usdt(arena, file, NT_USDT_PROBE, marks);
    if (marks->count > first)
        read_declarations(arena, file, &declarations);
    for (struct mark *mark = marks->items + first;
         declarations.count && mark < marks->items + marks->count; mark++)
        mark->declaration = dict_get(&declarations, key_of(arena, mark->provider, mark->name));
}

static void put_string(struct strbuf *out, const char *string)
{
    strbuf_add(out, string, strlen(string) + 1);
}

static void pad(struct strbuf *out)
{
    strbuf_repeat(out, 0, align_up(out->length, 4) - out->length);
}

static void put_declaration(struct strbuf *out, const struct mark_declaration *probe)
{
    put_string(out, probe->name);
    strbuf_putc(out, (char)probe->passed_count);
    for (size_t i = 0; i < probe->passed_count; i++)
        put_string(out, probe->passed_types[i]);
    strbuf_putc(out, (char)probe->arg_count);
    for (size_t i = 0; i < probe->arg_count; i++) {
        put_string(out, probe->args[i].type);
        strbuf_putc(out, (char)probe->args[i].source);
    }
    pad(out);
}

void mark_put_provider_note(struct strbuf *out, const struct mark_declaration *probes,
                            uint32_t count)
{
    struct strbuf contents = {0};
    put_string(&contents, probes->provider);
    pad(&contents);
    strbuf_repeat(&contents, 0, ATTRIBUTE_BYTES);
    strbuf_add(&contents, (const char *)&count, sizeof(count));
    for (uint32_t i = 0; i < count; i++)
        put_declaration(&contents, &probes[i]);
    Elf64_Nhdr header = {sizeof(MARK_PROVIDER_OWNER), contents.length, NT_PROVIDER};
    strbuf_add(out, (const char *)&header, sizeof(header));
    put_string(out, MARK_PROVIDER_OWNER);
    pad(out);
    strbuf_add(out, contents.data, contents.length);
    strbuf_free(&contents);
}
