/*
 * A hash table from byte strings to pointers, for names and other things that are never removed.
 * A zeroed `struct dict` is an empty one. It copies its keys, and dies with the arena it grows in.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/arena.h"

struct dict {
    struct dict_entry *entries;
    size_t count, capacity;
};

uint64_t hash_bytes(const void *bytes, size_t length);

/* The value under a key, or NULL. */
void *dict_find(const struct dict *dict, const void *key, size_t length);
/* Where the value under a key is kept: NULL for a new key. Valid until the next insertion. */
void **dict_place(struct arena *arena, struct dict *dict, const void *key, size_t length);

/* The one copy of this text, with a zero added, that the table keeps. */
const char *dict_intern(struct arena *arena, struct dict *dict, const char *text, size_t length);

/* For keys that are C strings. */
void *dict_get(const struct dict *dict, const char *name);
void dict_set(struct arena *arena, struct dict *dict, const char *name, void *value);
