#include "live/sync.h"

#include "agg/totals.h"
#include "live/cells.h"
#include "opt/reach.h"

/* An element as the host was given it, in the kernel's format. */
struct element {
    char *key, *value;
    bool kept;
};

struct copy {
    VEC(struct element *) elements;
    struct dict by_key;
};

/* One variable, in the course of a pull or push. */
struct transfer {
    struct sync *sync;
    const struct mailbox *box;
    const struct ir_var *var;
    const struct storage *storage;
    struct agg_table *table;
    struct copy *copy;
    struct datum *keys;
    bool takes; /* the handler will empty the variable, so the kernel's is emptied at once */
};

static struct transfer transfer_of(struct sync *sync, size_t index, const uint8_t *touches)
{
    const struct mailbox *box = &sync->plan->mailboxes.items[index];
    return (struct transfer){sync,
                             box,
                             box->var,
                             &sync->arrays->loaded->image.layout.storage[box->var->id],
                             agg_table_of(sync->host->store, box->var),
                             &sync->copies[index],
                             arena_array(&sync->arena, struct datum, box->var->key_count),
                             box->can_take && touches[box->var->id] & TOUCH_EMPTY};
}

static void *scalar(const struct transfer *t, const struct ir_var *var)
{
    return loader_scalar(t->sync->arrays->loaded, var);
}

static void run_service(struct sync *sync, const struct ir_function *service)
{
    if (!sync->host->error.set)
        loader_run_service(sync->arrays->loaded, service, &sync->host->error);
}

static struct element element_of(const struct transfer *t, const struct agg_row *row)
{
    struct element element = {arena_alloc(&t->sync->arena, t->storage->key_size),
                              arena_alloc(&t->sync->arena, t->storage->size), false};
    char *key = element.key;
    agg_keys(t->table, row, t->keys);
    for (uint32_t i = 0; i < t->var->key_count; key += stored_size(t->var->keys[i++]))
        store_datum(t->var->keys[i], t->keys[i], key);
    row_to_stored(t->table, t->var, row, element.value);
    return element;
}

static const struct datum *keys_at(const struct transfer *t, char *key)
{
    for (uint32_t i = 0; i < t->var->key_count; key += stored_size(t->var->keys[i++]))
        t->keys[i] = stored_datum(t->var->keys[i], key);
    return t->keys;
}

static void add_row(const struct transfer *t, char *key, char *value)
{
    struct agg_row *row = agg_insert(t->table, keys_at(t, key));
    if (row)
        row_from_stored(t->table, t->var, row, value);
}

static int by_serial(const void *a, const void *b, void *key_size)
{
    uint64_t first = *(const uint64_t *)((const char *)a + *(const uint32_t *)key_size);
    uint64_t second = *(const uint64_t *)((const char *)b + *(const uint32_t *)key_size);
    return (first > second) - (first < second);
}

static void post_change(const struct transfer *t, const char *key, enum change change)
{
    for (uint32_t i = 0; i < t->var->key_count; key += stored_size(t->var->keys[i++]))
        memcpy(scalar(t, t->box->keys[i]), key, stored_size(t->var->keys[i]));
    *(uint64_t *)scalar(t, t->box->change) = change;
}

/* The dump holds no lock, so the element may have changed or gone since. */
static void take_row(const struct transfer *t, char *key)
{
    post_change(t, key, CHANGE_TAKE);
    run_service(t->sync, t->box->take);
    if (*(uint64_t *)scalar(t, t->box->change) == CHANGE_TAKE)
        add_row(t, key, scalar(t, t->box->old));
}

static void pull_array(const struct transfer *t)
{
    uint32_t key_size = t->storage->key_size;
    size_t size = key_size + SERIAL_SIZE + t->storage->size;
    size_t length = 0;
    char *dump = arrays_dump(t->sync->arrays, t->var, &length, &t->sync->host->error);
    if (dump)
        qsort_r(dump, length / size, size, by_serial, &key_size);
    for (size_t at = 0; at < length; at += size) {
        /* An element that moved while the map was being read may come twice. */
        if (agg_find(t->table, keys_at(t, dump + at)))
            continue;
        if (t->takes)
            take_row(t, dump + at);
        else
            add_row(t, dump + at, dump + at + key_size + SERIAL_SIZE);
    }
}

static void pull_scalar(const struct transfer *t)
{
    char *value = scalar(t, t->box->old);
    if (t->var->type.kind != IR_STATS || *(const uint64_t *)value)
        add_row(t, NULL, value);
}

static void remember(const struct transfer *t)
{
    struct arena *arena = &t->sync->arena;
    for (struct agg_row *row = agg_first(t->table); row; row = agg_next(t->table, row)) {
        struct element *element = arena_new(arena, struct element);
        *element = element_of(t, row);
        vec_push(arena, &t->copy->elements, element);
        *dict_place(arena, &t->copy->by_key, element->key, t->storage->key_size) = element;
    }
}

static void copy_scalars(struct sync *sync, const uint8_t *touches)
{
    for (size_t i = 0; i < sync->plan->mailboxes.count; i++) {
        struct transfer t = transfer_of(sync, i, touches);
        if (!t.var->key_count)
            post_change(&t, "", t.takes ? CHANGE_TAKE : CHANGE_NONE);
    }
    run_service(sync, sync->plan->pull_scalars);
}

void sync_pull(struct sync *sync, const uint8_t *touches)
{
    const struct plan *plan = sync->plan;
    bool have_scalars = false;
    sync->copies = arena_array(&sync->arena, struct copy, plan->mailboxes.count);
    for (size_t i = 0; i < plan->mailboxes.count; i++) {
        struct transfer t = transfer_of(sync, i, touches);
        if (touches[t.var->id] && plan_use_of(plan, t.var) & USE_WRITE) {
            if (!t.var->key_count && !have_scalars)
                copy_scalars(sync, touches);
            have_scalars |= !t.var->key_count;
            agg_forget_all(t.table);
            (t.var->key_count ? pull_array : pull_scalar)(&t);
        }
        if (touches[t.var->id] & TOUCH_WRITE && !t.takes)
            remember(&t);
    }
}

static void put_value(const struct transfer *t, const struct ir_var *slot,
                      const struct element *element)
{
    if (element)
        memcpy(scalar(t, slot), element->value, t->storage->size);
    else
        memset(scalar(t, slot), 0, t->storage->size);
}

/* Either may be NULL, where the element is absent. A scalar's change waits for the others. */
static void post(const struct transfer *t, const struct element *old, const struct element *new)
{
    post_change(t, new ? new->key : old->key, new ? CHANGE_SET : CHANGE_DELETE);
    put_value(t, t->box->old, old);
    put_value(t, t->box->new, new);
    if (t->var->key_count)
        run_service(t->sync, t->box->push);
}

/* Deletions go first, to make room. Returns whether there were any changes. */
static bool post_changes(const struct transfer *t)
{
    VEC(struct element) changed = {0};
    for (struct agg_row *row = agg_first(t->table); row; row = agg_next(t->table, row)) {
        struct element new = element_of(t, row);
        struct element *old = dict_find(&t->copy->by_key, new.key, t->storage->key_size);
        if (old)
            old->kept = true;
        if (!old || memcmp(old->value, new.value, t->storage->size) != 0)
            vec_push(&t->sync->arena, &changed, new);
    }
    bool any = changed.count;
    vec_each(old, &t->copy->elements) {
        if (!(*old)->kept)
            post(t, *old, NULL);
        any |= !(*old)->kept;
    }
    vec_each(new, &changed)
        post(t, dict_find(&t->copy->by_key, new->key, t->storage->key_size), new);
    return any;
}

void sync_push(struct sync *sync, const uint8_t *touches)
{
    bool have_scalars = false;
    for (size_t i = 0; i < sync->plan->mailboxes.count; i++) {
        struct transfer t = transfer_of(sync, i, touches);
        *(uint64_t *)scalar(&t, t.box->change) = CHANGE_NONE;
        if (touches[t.var->id] & TOUCH_WRITE && post_changes(&t))
            have_scalars |= !t.var->key_count;
    }
    if (have_scalars)
        run_service(sync, sync->plan->push_scalars);
    arena_free(&sync->arena);
}
