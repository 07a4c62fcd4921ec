#include <assert.h>

#include "agg/table.h"

/* With the hash at hand, neither probing past a row nor growing the index has to touch it. */
struct __attribute__((packed, aligned(4))) agg_slot {
    struct agg_row *row; /* NULL in a free slot */
    uint32_t hash;
};

enum {
    FEWEST_SLOTS = 16
};

struct agg_store {
    VEC(struct agg_table *) tables; /* by the variable's id; each is made when it is first used */
    struct agg_likeness likeness;
};

struct agg_table *agg_table_new(const struct ir_var *var, const struct agg_likeness *likeness)
{
    struct agg_table *table = xcalloc(1, sizeof(*table) + var->key_count * sizeof(struct datum));
    table->var = var;
    table->likeness = likeness;
    agg_lay_out_value(table);
    return table;
}

void agg_table_free(struct agg_table *table)
{
    agg_end_totals(table);
    agg_remove_all(table);
    free(table);
}

struct agg_store *agg_store_new(const struct ir_program *program)
{
    struct agg_store *store = xcalloc(1, sizeof(*store));
    vec_each(var, &program->vars)
        vec_push(NULL, &store->tables, NULL);
    return store;
}

void agg_store_free(struct agg_store *store)
{
    if (!store)
        return;
    vec_each(table, &store->tables)
        if (*table)
            agg_table_free(*table);
    vec_free(&store->tables);
    free(store);
}

struct agg_table *agg_table_of(struct agg_store *store, const struct ir_var *var)
{
    while (store->tables.count <= var->id)
        vec_push(NULL, &store->tables, NULL);
    struct agg_table **table = &store->tables.items[var->id];
    if (!*table)
        *table = agg_table_new(var, &store->likeness);
    return *table;
}

const struct ir_var *agg_var(const struct agg_table *table)
{
    return table->var;
}

size_t agg_count(const struct agg_table *table)
{
    return table->count;
}

static char *keys_of(const struct agg_table *table, const struct agg_row *row)
{
    return (char *)&row->words[table->value_words];
}

static size_t key_size(struct ir_type type, const struct datum *key)
{
    if (type.kind == IR_INT)
        return sizeof(key->number);
    return type.kind == IR_BYTES ? type.size : sizeof(key->length) + key->length + 1;
}

/* `to` is zeroed. */
static void write_key(char *to, struct ir_type type, const struct datum *key)
{
    if (type.kind == IR_INT) {
        memcpy(to, &key->number, sizeof(key->number));
    } else if (type.kind == IR_BYTES) {
        memcpy(to, key->bytes, type.size);
    } else if (key->length) {
        memcpy(to, &key->length, sizeof(key->length));
        memcpy(to + sizeof(key->length), key->bytes, key->length);
    }
}

static inline struct datum read_key(const char **at, struct ir_type type)
{
    struct datum key = {0};
    if (type.kind == IR_INT) {
        memcpy(&key.number, *at, sizeof(key.number));
    } else if (type.kind == IR_BYTES) {
        key = (struct datum){.bytes = *at, .length = type.size};
    } else {
        memcpy(&key.length, *at, sizeof(key.length));
        key.bytes = *at + sizeof(key.length);
    }
    *at += key_size(type, &key);
    return key;
}

struct datum agg_key(const struct agg_table *table, const struct agg_row *row, uint32_t index)
{
    const char *at = keys_of(table, row);
    for (uint32_t i = 0; i < index; i++)
        read_key(&at, table->var->keys[i]);
    return read_key(&at, table->var->keys[index]);
}

void agg_keys(const struct agg_table *table, const struct agg_row *row, struct datum *keys)
{
    const char *at = keys_of(table, row);
    for (uint32_t i = 0; i < table->var->key_count; i++)
        keys[i] = read_key(&at, table->var->keys[i]);
}

static uint32_t hash_keys(const struct ir_var *var, const struct datum *keys)
{
    const uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    uint64_t hash = 0;
    for (uint32_t i = 0; i < var->key_count; i++) {
        struct ir_type type = var->keys[i];
        if (type.kind == IR_INT)
            hash ^= keys[i].number;
        else
            hash ^= hash_bytes(keys[i].bytes, type.kind == IR_BYTES ? type.size : keys[i].length);
        hash *= golden_ratio;
        hash ^= hash >> 32;
    }
    return (hash * golden_ratio) >> 32;
}

static bool has_keys(const struct agg_table *table, const struct agg_row *row,
                     const struct datum *keys)
{
    const char *at = keys_of(table, row);
    for (uint32_t i = 0; i < table->var->key_count; i++) {
        struct ir_type type = table->var->keys[i];
        struct datum key = read_key(&at, type);
        if (type.kind == IR_INT ? key.number != keys[i].number
                                : type.kind == IR_STRING && key.length != keys[i].length)
            return false;
        if (key.length && memcmp(key.bytes, keys[i].bytes, key.length) != 0)
            return false;
    }
    return true;
}

static void index_put(struct agg_table *table, struct agg_slot slot)
{
    size_t mask = table->slot_count - 1;
    size_t i = slot.hash & mask;
    while (table->slots[i].row)
        i = (i + 1) & mask;
    table->slots[i] = slot;
}

static void index_resize(struct agg_table *table, size_t slot_count)
{
    struct agg_slot *old = table->slots;
    size_t old_count = table->slot_count;
    table->slots = xcalloc(slot_count, sizeof(*table->slots));
    table->slot_count = slot_count;
    for (size_t i = 0; i < old_count; i++)
        if (old[i].row)
            index_put(table, old[i]);
    free(old);
}

static void index_add(struct agg_table *table, struct agg_slot slot)
{
    if (table->count >= table->slot_count / 4 * 3)
        index_resize(table, table->slot_count ? table->slot_count * 2 : FEWEST_SLOTS);
    index_put(table, slot);
}

static struct agg_row *index_find(const struct agg_table *table, const struct datum *keys,
                                  uint32_t hash)
{
    if (!table->count)
        return NULL;
    size_t mask = table->slot_count - 1;
    for (size_t i = hash & mask; table->slots[i].row; i = (i + 1) & mask)
        if (table->slots[i].hash == hash && has_keys(table, table->slots[i].row, keys))
            return table->slots[i].row;
    return NULL;
}

/* Later slots of the same run move back into the hole, so that no tombstones pile up. */
static void index_remove(struct agg_table *table, const struct agg_row *row)
{
    size_t mask = table->slot_count - 1;
    agg_keys(table, row, table->keys);
    size_t hole = hash_keys(table->var, table->keys) & mask;
    while (table->slots[hole].row != row)
        hole = (hole + 1) & mask;
    for (size_t i = (hole + 1) & mask; table->slots[i].row; i = (i + 1) & mask) {
        if (((i - table->slots[i].hash) & mask) >= ((i - hole) & mask)) {
            table->slots[hole] = table->slots[i];
            hole = i;
        }
    }
    table->slots[hole].row = NULL;
    if (table->slot_count > FEWEST_SLOTS && table->count < table->slot_count / 8)
        index_resize(table, table->slot_count / 2);
}

void agg_store_liken(struct agg_store *store, struct agg_likeness likeness)
{
    store->likeness = likeness;
}

/* The keys, each as the one that stands for all those that are alike. */
static const struct datum *liken(struct agg_table *table, const struct datum *keys)
{
    const struct ir_var *var = table->var;
    for (uint32_t i = 0; i < var->key_count && table->likeness->of; i++) {
        if (var->keys[i].meaning == IR_ITSELF || var->keys[i].kind != IR_INT)
            continue;
        keys = memmove(table->keys, keys, var->key_count * sizeof(*keys));
        table->keys[i].number =
            table->likeness->of(table->likeness->owner, var->keys[i].meaning, keys[i].number);
    }
    return keys;
}

struct agg_row *agg_find(struct agg_table *table, const struct datum *keys)
{
    if (!table->var->key_count)
        return table->oldest;
    keys = liken(table, keys);
    return index_find(table, keys, hash_keys(table->var, keys));
}

/* A thread's events come in runs, and each looks at its variables again and again. */
struct agg_row *agg_find_number(struct agg_table *table, int64_t key)
{
    if (!table->recent || memcmp(keys_of(table, table->recent), &key, sizeof(key)) != 0) {
        struct datum whole = {key, "", 0};
        assert(table->var->key_count == 1);
        table->recent = index_find(table, &whole, hash_keys(table->var, &whole));
    }
    return table->recent;
}

static struct agg_row *row_new(const struct agg_table *table, const struct datum *keys)
{
    const struct ir_var *var = table->var;
    size_t size = sizeof(struct agg_row) + table->value_words * sizeof(union agg_word);
    for (uint32_t i = 0; i < var->key_count; i++)
        size += key_size(var->keys[i], &keys[i]);
    struct agg_row *row = xcalloc(1, size);
    char *at = keys_of(table, row);
    for (uint32_t i = 0; i < var->key_count; i++) {
        write_key(at, var->keys[i], &keys[i]);
        at += key_size(var->keys[i], &keys[i]);
    }
    return row;
}

struct agg_row *agg_insert(struct agg_table *table, const struct datum *keys)
{
    const struct ir_var *var = table->var;
    keys = liken(table, keys);
    uint32_t hash = hash_keys(var, keys);
    struct agg_row *row = var->key_count ? index_find(table, keys, hash) : table->oldest;
    if (row)
        return row;
    bool full = var->limit && table->count >= var->limit;
    if (full && !var->wraps)
        return NULL;
    row = row_new(table, keys); /* first, as the keys may point into the oldest row */
    if (full && table->oldest)
        agg_remove(table, table->oldest);
    if (var->key_count)
        index_add(table, (struct agg_slot){row, hash});
    row->older = table->newest;
    *(row->older ? &row->older->newer : &table->oldest) = row;
    table->newest = row;
    table->count++;
    return row;
}

static void discard(struct agg_table *table, struct agg_row *row)
{
    table->recent = NULL;
    agg_retire(table, row);
    agg_free_value(table, row);
    if (!table->holds) {
        free(row);
        return;
    }
    row->older = row;
    row->newer = table->removed;
    table->removed = row;
}

bool agg_is_removed(const struct agg_row *row)
{
    return row->older == row;
}

void agg_remove(struct agg_table *table, struct agg_row *row)
{
    *(row->older ? &row->older->newer : &table->oldest) = row->newer;
    *(row->newer ? &row->newer->older : &table->newest) = row->older;
    table->count--;
    if (table->var->key_count)
        index_remove(table, row);
    discard(table, row);
}

void agg_remove_all(struct agg_table *table)
{
    while (table->oldest) {
        struct agg_row *row = table->oldest;
        table->oldest = row->newer;
        discard(table, row);
    }
    free(table->slots);
    table->slots = NULL;
    table->newest = NULL;
    table->count = table->slot_count = 0;
}

void agg_hold(struct agg_table *table)
{
    table->holds++;
}

void agg_release(struct agg_table *table)
{
    if (--table->holds)
        return;
    while (table->removed) {
        struct agg_row *row = table->removed;
        table->removed = row->newer;
        free(row);
    }
}

struct agg_row *agg_first(const struct agg_table *table)
{
    return table->oldest;
}

struct agg_row *agg_next(const struct agg_table *table, const struct agg_row *row)
{
    (void)table;
    return row->newer;
}
