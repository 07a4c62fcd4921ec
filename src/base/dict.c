#include "base/dict.h"

#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

struct dict_entry {
    const char *key; /* NULL in a free entry */
    size_t length;
    void *value;
};

uint64_t hash_bytes(const void *bytes, size_t length)
{
    return XXH3_64bits(bytes, length);
}

/* The entry that holds the key, or the free one where it belongs. */
static struct dict_entry *locate(const struct dict *dict, const void *key, size_t length)
{
    for (size_t i = hash_bytes(key, length);; i++) {
        struct dict_entry *entry = &dict->entries[i & (dict->capacity - 1)];
        if (!entry->key || (entry->length == length && memcmp(entry->key, key, length) == 0))
            return entry;
    }
}

static void grow(struct arena *arena, struct dict *dict)
{
    struct dict old = *dict;
    dict->capacity = old.capacity ? old.capacity * 2 : 16;
    dict->entries = arena_array(arena, struct dict_entry, dict->capacity);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.entries[i].key)
            *locate(dict, old.entries[i].key, old.entries[i].length) = old.entries[i];
}

void *dict_find(const struct dict *dict, const void *key, size_t length)
{
    return dict->capacity ? locate(dict, key, length)->value : NULL;
}

void **dict_place(struct arena *arena, struct dict *dict, const void *key, size_t length)
{
    if (dict->count * 2 >= dict->capacity)
        grow(arena, dict);
    struct dict_entry *entry = locate(dict, key, length);
    if (!entry->key) {
        *entry = (struct dict_entry){arena_strndup(arena, key, length), length, NULL};
        dict->count++;
    }
    return &entry->value;
}

const char *dict_intern(struct arena *arena, struct dict *dict, const char *text, size_t length)
{
    void **known = dict_place(arena, dict, text, length);
    if (!*known)
        *known = arena_strndup(arena, text, length);
    return *known;
}

void *dict_get(const struct dict *dict, const char *name)
{
    return dict_find(dict, name, strlen(name));
}

void dict_set(struct arena *arena, struct dict *dict, const char *name, void *value)
{
    *dict_place(arena, dict, name, strlen(name)) = value;
}
