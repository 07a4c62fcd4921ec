#include "trace/ftrace/formats.h"

#include <ctype.h>

enum {
    MAGIC_SIZE = 10,
    MAX_ID = 65535
};

/* What follows a word in some text, as a number; 0 if the word is not there. */
static uint64_t number_after(struct cursor text, const char *word)
{
    const char *found = memmem(text.next, text.end - text.next, word, strlen(word));
    uint64_t number = 0;
    for (const char *c = found ? found + strlen(word) : text.end;
         c < text.end && isdigit((unsigned char)*c); c++)
        number = number * 10 + (*c - '0');
    return number;
}

struct tracing_header formats_read_start(struct cursor *cursor)
{
    struct tracing_header header;
    cursor_take(cursor, MAGIC_SIZE);
    header.version = cursor_string(cursor);
    header.big_endian = cursor_number(cursor, 1);
    cursor_number(cursor, 1);
    header.page_size = cursor_number(cursor, 4);
    return header;
}

void formats_read_headers(struct formats *formats, struct cursor *cursor)
{
    cursor_string(cursor);
    struct cursor page = cursor_block(cursor, 8);
    const char *commit = memmem(page.next, page.end - page.next, "commit;", strlen("commit;"));
    page.next = commit ? commit : page.next;
    formats->commit_size = number_after(page, "size:") == 4 ? 4 : 8;
    cursor_string(cursor);
    cursor_block(cursor, 8);
}

static void read_facility(struct formats *formats, struct cursor *cursor, const char *facility)
{
    for (uint64_t left = cursor_number(cursor, 4); left && !cursor->failed; left--) {
        struct cursor text = cursor_block(cursor, 8);
        uint64_t id = number_after(text, "\nID: ");
        if (id > MAX_ID)
            continue;
        while (formats->by_id.count <= id)
            vec_push(&formats->trace->arena, &formats->by_id, (struct format){0});
        formats->by_id.items[id] = (struct format){facility, text};
    }
}

void formats_read_ftrace(struct formats *formats, struct cursor *cursor)
{
    read_facility(formats, cursor, "ftrace");
}

void formats_read_events(struct formats *formats, struct cursor *cursor)
{
    for (uint64_t left = cursor_number(cursor, 4); left && !cursor->failed; left--)
        read_facility(formats, cursor, cursor_string(cursor));
}

/* The size of an array's items, where the format gives only their C type. */
static uint32_t size_by_name(const char *declaration)
{
    static const struct {
        const char *word;
        uint32_t size;
    } SIZES[] = {{"long", 8}, {"64", 8},   {"*", 8},   {"short", 2},
                 {"16", 2},   {"int8", 1}, {"int", 4}, {"32", 4}};
    for (size_t i = 0; i < COUNT_OF(SIZES); i++)
        if (strstr(declaration, SIZES[i].word))
            return SIZES[i].size;
    return 1;
}

static bool is_word_size(uint64_t size)
{
    return size == 1 || size == 2 || size == 4 || size == 8;
}

/* `type` is the declaration without its name; `length` is what is in its brackets, or NULL. */
static const struct field_type *type_for(struct arena *arena, const char *type, const char *length,
                                         const struct member *member, bool is_signed)
{
    bool is_array = length || member->placement != RAW_FIXED || !is_word_size(member->size);
    bool is_pointer = strchr(type, '*');
    if (is_array && strstr(type, "char") && !strstr(type, "unsigned") && !is_pointer)
        return &text_type;
    uint64_t count = length ? strtoull(length, NULL, 10) : 0;
    uint64_t size = !is_array ? member->size : count ? member->size / count : size_by_name(type);
    struct field_type *integer = arena_new(arena, struct field_type);
    bool is_address = is_pointer || strcmp(member->name, "ip") == 0 ||
                      strstr(member->name, "_ip") || strncmp(member->name, "addr", 4) == 0;
    *integer = (struct field_type){FIELD_INTEGER, is_word_size(size) ? 8 * size : 8, is_signed,
                                   .is_hex = is_address && !is_signed && size == 8};
    if (!is_array)
        return integer;
    struct field_type *array = arena_new(arena, struct field_type);
    *array = (struct field_type){FIELD_ARRAY, .packed = true, .element = integer};
    return array;
}

/* From a line like "field:char comm[16];  offset:8;  size:16;  signed:0;", which it changes. */
static struct member parse_field(struct arena *arena, char *declaration)
{
    struct cursor line = {declaration, declaration + strlen(declaration), false};
    struct member member = {.offset = number_after(line, "offset:"),
                            .size = number_after(line, "size:")};
    bool is_signed = number_after(line, "signed:");
    char *end = declaration + strcspn(declaration, ";");
    *end = '\0';
    char *length = end > declaration && end[-1] == ']' ? strrchr(declaration, '[') : NULL;
    if (length)
        *(end = length++) = '\0';
    while (end > declaration && (isalnum((unsigned char)end[-1]) || end[-1] == '_'))
        end--;
    member.name = arena_strdup(arena, end);
    *end = '\0';
    if (member.size == 4 && strstr(declaration, "__data_loc "))
        member.placement = RAW_LOCATED;
    else if (member.size == 4 && strstr(declaration, "__rel_loc "))
        member.placement = RAW_RELATIVE;
    else if (member.size == 0)
        member.placement = RAW_REST;
    member.type = type_for(arena, declaration, length, &member, is_signed);
    return member;
}

bool formats_describe(const struct formats *formats, uint64_t id, struct event_class *class)
{
    if (id >= formats->by_id.count || !formats->by_id.items[id].facility)
        return false;
    struct arena *arena = &formats->trace->arena;
    const struct format *format = &formats->by_id.items[id];
    char *text = arena_strndup(arena, format->text.next, format->text.end - format->text.next);
    VEC(struct member) fields = {0};
    class->facility = format->facility;
    class->name = "unnamed";
    for (char *line; (line = strsep(&text, "\n"));) {
        line += strspn(line, " \t");
        if (strncmp(line, "name: ", strlen("name: ")) == 0)
            class->name = line + strlen("name: ");
        if (strncmp(line, "field:", strlen("field:")) != 0)
            continue;
        struct member member = parse_field(arena, line + strlen("field:"));
        /* It is declared with 8 frames, and written with as many as its first field says. */
        if (strcmp(class->name, "kernel_stack") == 0 && member.type->kind == FIELD_ARRAY)
            member = (struct member){member.name, member.type, RAW_COUNTED, member.offset, 0};
        if (strncmp(member.name, "common_", strlen("common_")) != 0)
            vec_push(arena, &fields, member);
    }
    class->fields = fields.items;
    class->field_count = fields.count;
    return true;
}
