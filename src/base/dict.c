#include "base/dict.h"

#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

/* With the hash at hand, neither probing past an entry nor growing has to touch its key. */
struct dict_entry {
    const char *key; /* NULL in a free entry */
    uint32_t length, hash;
    void *value;
};

uint64_t hash_bytes(const void *bytes, size_t length)
{
    return XXH3_64bits(bytes, length);
}

static struct dict_entry entry_for(const void *key, size_t length)
{
    return (struct dict_entry){key, length, hash_bytes(key, length), NULL};
}

/* The entry that holds the key, or the free one where it belongs. */
static struct dict_entry *locate(const struct dict *dict, struct dict_entry wanted)
{
    for (size_t i = wanted.hash;; i++) {
        struct dict_entry *entry = &dict->entries[i & (dict->capacity - 1)];
        if (!entry->key || (entry->hash == wanted.hash && entry->length == wanted.length &&
                            memcmp(entry->key, wanted.key, wanted.length) == 0))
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
            *locate(dict, old.entries[i]) = old.entries[i];
    arena_abandon(old.entries, old.capacity * sizeof(struct dict_entry));
}

void *dict_find(const struct dict *dict, const void *key, size_t length)
{
    return dict->capacity ? locate(dict, entry_for(key, length))->value : NULL;
}

static struct dict_entry *enter(struct arena *arena, struct dict *dict, const void *key,
                                size_t length)
{
    if (dict->count >= dict->capacity / 4 * 3)
        grow(arena, dict);
    struct dict_entry wanted = entry_for(key, length), *entry = locate(dict, wanted);
    if (!entry->key) {
        *entry = wanted;
        entry->key = arena_strndup(arena, key, length);
        dict->count++;
    }
    return entry;
}

void **dict_place(struct arena *arena, struct dict *dict, const void *key, size_t length)
{
    return &enter(arena, dict, key, length)->value;
}

const char *dict_intern(struct arena *arena, struct dict *dict, const char *text, size_t length)
{
    struct dict_entry *entry = enter(arena, dict, text, length);
    return entry->value = (void *)entry->key;
}

void *dict_get(const struct dict *dict, const char *name)
{
    return dict_find(dict, name, strlen(name));
}

void dict_set(struct arena *arena, struct dict *dict, const char *name, void *value)
{
    *dict_place(arena, dict, name, strlen(name)) = value;
}
