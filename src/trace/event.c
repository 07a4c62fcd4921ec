#include "trace/event.h"

const struct field_type absent_type = {FIELD_ABSENT};
const struct field_type signed_type = {FIELD_INTEGER, 64, .is_signed = true};
const struct field_type unsigned_type = {FIELD_INTEGER, .bits = 64};
const struct field_type address_type = {FIELD_INTEGER, 64, .is_hex = true};
const struct field_type text_type = {.kind = FIELD_TEXT};
const struct field_type addresses_type = {FIELD_ARRAY, .packed = true, .element = &address_type};

struct value event_raw_field(const struct event *event, const struct member *member)
{
    const struct field_type *type = member->type;
    uint64_t offset = member->offset;
    uint64_t size = member->size;
    if (offset + size > event->raw_size)
        return NO_VALUE;
    if (type->kind == FIELD_INTEGER)
        return (struct value){type, {integer_at(event->raw + offset, size, type->is_signed)}, 0};
    if (member->placement == RAW_REST) {
        size = event->raw_size - offset;
    } else if (member->placement == RAW_COUNTED) {
        uint64_t count = offset < 8 ? 0 : integer_at(event->raw + offset - 8, 4, false);
        size = count * (type->element->bits / 8);
        size = size < event->raw_size - offset ? size : event->raw_size - offset;
    } else if (member->placement != RAW_FIXED) {
        uint32_t place = integer_at(event->raw + offset, 4, false);
        offset = (member->placement == RAW_RELATIVE ? offset + 4 : 0) + (place & 0xffff);
        size = place >> 16;
        if (offset + size > event->raw_size)
            return NO_VALUE;
    }
    const char *bytes = event->raw + offset;
    return (struct value){type,
                          {.bytes = bytes},
                          type->kind == FIELD_TEXT ? strnlen(bytes, size)
                                                   : size / (type->element->bits / 8)};
}

int member_index(const struct member *members, uint32_t count, const char *name)
{
    for (uint32_t i = 0; i < count; i++)
        if (strcmp(members[i].name, name) == 0)
            return (int)i;
    return -1;
}

bool label_covers(const struct field_type *type, const struct label *label, int64_t number)
{
    if (type->is_signed)
        return label->low <= number && number <= label->high;
    return (uint64_t)label->low <= (uint64_t)number && (uint64_t)number <= (uint64_t)label->high;
}

int field_by_names(const struct event_class *class, const char *names)
{
    for (size_t length; names && *names; names += length + (names[length] == '|')) {
        length = strcspn(names, "|");
        for (uint32_t i = 0; i < class->field_count; i++)
            if (strncmp(class->fields[i].name, names, length) == 0 &&
                !class->fields[i].name[length])
                return (int)i;
    }
    return NO_FIELD;
}

bool loss_is_of_events(const char *name, size_t length)
{
    return memmem(name, length, "_firings", strlen("_firings")) ||
           memmem(name, length, "updates", strlen("updates"));
}

uint64_t event_skipped_count(const struct event *event)
{
    struct value name = event_field_or_none(event, field_by_names(event->class, "name"));
    struct value count = event_field_or_none(event, field_by_names(event->class, "count"));
    return name.type->kind == FIELD_TEXT && count.type->kind == FIELD_INTEGER &&
                   loss_is_of_events(name.bytes, name.count)
               ? count.number
               : 0;
}
