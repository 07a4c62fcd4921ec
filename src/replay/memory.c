#include <bpf/btf.h>

#include "probe/kernel_type.h"
#include "replay/replayer.h"

enum {
    STAND_IN_TAG = 0xe,
    TAG_SHIFT = 60,
    OBJECT_SHIFT = 48,
    INSTANCE_SHIFT = 16,
    OFFSET_MASK = 0xffff,
    OBJECT_MASK = 0xfff,
};

struct object *object_new(struct memory *memory, struct object model)
{
    model.number = memory->objects.count;
    struct object *object = arena_copy(memory->arena, &model, sizeof(model));
    vec_push(memory->arena, &memory->objects, object);
    return object;
}

struct object *text_object(struct memory *memory, struct answer text)
{
    struct object *object = object_new(memory, (struct object){0});
    vec_push(memory->arena, &object->pieces, (struct piece){.answer = text});
    return object;
}

static bool get_constant(struct replay *r, const struct answer *answer, uint32_t instance,
                         struct datum *out)
{
    (void)r, (void)instance;
    out->number = answer->constant;
    return true;
}

struct answer answer_constant(int64_t constant)
{
    return (struct answer){get_constant, .constant = constant};
}

static bool get_field(struct replay *r, const struct answer *answer, uint32_t instance,
                      struct datum *out)
{
    (void)instance;
    struct value value = event_field(r->event, answer->field);
    if (value.type->kind == FIELD_TEXT)
        *out = (struct datum){0, value.bytes, value.count};
    else
        out->number = value.number;
    return value.type->kind == FIELD_TEXT || value.type->kind == FIELD_INTEGER;
}

struct answer answer_field(int field)
{
    return (struct answer){field == NO_FIELD ? NULL : get_field, .field = field};
}

static bool get_instance(struct replay *r, const struct answer *answer, uint32_t instance,
                         struct datum *out)
{
    (void)r, (void)answer;
    out->number = instance;
    return true;
}

struct answer answer_same_instance(struct object *object)
{
    return (struct answer){get_instance, .object = object};
}

static const struct btf_type *record_of(struct kernel_type type)
{
    return btf__type_by_id(type.btf, kernel_type_strip(type).id);
}

static bool is_characters(struct kernel_type type)
{
    const struct btf_type *record = record_of(type);
    if (!btf_is_ptr(record) && !btf_is_array(record))
        return false;
    record = record_of(kernel_type_inside(type));
    return btf_is_int(record) && record->size == 1;
}

/* What the pointer at this place of an object points to. */
static struct object *pointee(struct memory *memory, struct object *object, struct piece pointer)
{
    vec_each(piece, &object->pieces)
        if (piece->offset == pointer.offset && piece->answer.object)
            return piece->answer.object;
    pointer.size = sizeof(uint64_t);
    pointer.answer =
        answer_same_instance(object_new(memory, (struct object){.lasts = object->lasts}));
    vec_push(memory->arena, &object->pieces, pointer);
    return pointer.answer.object;
}

void object_add(struct memory *memory, struct object *object, struct kernel_type type,
                const char *path, struct answer answer)
{
    struct piece piece = {.answer = answer};
    if (!type.id || !answer.get)
        return;
    type = btf_is_ptr(record_of(type)) ? kernel_type_inside(type) : type;
    for (char *rest = arena_strdup(memory->arena, path), *name; (name = strsep(&rest, "."));) {
        struct kernel_member member;
        if (btf_is_ptr(record_of(type))) {
            object = pointee(memory, object, piece);
            piece = (struct piece){.answer = answer};
            type = kernel_type_inside(type);
        } else if (btf_is_array(record_of(type))) {
            piece.is_first_item = true;
            type = kernel_type_inside(type);
        }
        if (!kernel_member_find(type, name, &member) || member.bit_size)
            return;
        piece.offset += member.bit_offset / 8;
        type = member.type;
    }
    if (is_characters(type) && btf_is_ptr(record_of(type)))
        piece.answer = answer_same_instance(text_object(memory, answer));
    if (!is_characters(type) || piece.answer.object)
        piece.size = btf__resolve_size(type.btf, type.id);
    vec_push(memory->arena, &object->pieces, piece);
}

const struct piece *object_piece(const struct object *object, int64_t offset, struct ir_type type)
{
    vec_each(piece, &object->pieces) {
        bool fits = piece->size ? type.kind == IR_INT && type.size <= piece->size
                                : type.kind != IR_INT || type.size == 1;
        if (piece->offset == offset && fits)
            return piece;
    }
    return NULL;
}

bool answer_get(struct replay *r, const struct answer *answer, uint32_t instance, struct datum *out)
{
    *out = (struct datum){0};
    if (!answer->get(r, answer, instance, out))
        return false;
    if (!answer->object)
        return true;
    r->memory.objects.items[answer->object->number] = answer->object;
    out->number = (int64_t)((uint64_t)STAND_IN_TAG << TAG_SHIFT |
                            (uint64_t)answer->object->number << OBJECT_SHIFT |
                            (uint64_t)(uint32_t)out->number << INSTANCE_SHIFT);
    return true;
}

void copy_padded(struct datum text, size_t from, char *bytes, size_t length)
{
    size_t count = from > text.length            ? 0
                   : text.length - from < length ? text.length - from
                                                 : length;
    if (count)
        memcpy(bytes, text.bytes + from, count);
    memset(bytes + count, 0, length - count);
}

int memory_read(struct replay *r, const struct memory *memory, uint64_t address, void *bytes,
                size_t length)
{
    uint32_t number = address >> OBJECT_SHIFT & OBJECT_MASK, offset = address & OFFSET_MASK;
    if (address >> TAG_SHIFT != STAND_IN_TAG || number >= memory->objects.count)
        return -1;
    const struct object *object = memory->objects.items[number];
    vec_each(piece, &object->pieces) {
        struct datum value;
        uint32_t from = offset - piece->offset;
        uint32_t room = piece->size ? 1 : object->pieces.count == 1 ? OFFSET_MASK : IR_COMM_SIZE;
        if (from >= room || (piece->size && length > piece->size))
            continue;
        if (!answer_get(r, &piece->answer, address >> INSTANCE_SHIFT, &value))
            return -1;
        if (piece->size)
            memcpy(bytes, &value.number,
                   length < sizeof(value.number) ? length : sizeof(value.number));
        else
            copy_padded(value, from, bytes, length);
        return 0;
    }
    return -1;
}
