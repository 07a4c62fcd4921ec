#include "ebpf/layout.h"

#include "ebpf/unwinder.h"

enum {
    KIB = 1024,
    MIB = 1024 * KIB,
    RING_FOR_RECORDS = 4 * MIB,
    RING_FOR_DELTAS = 2 * MIB, /* they only overflow into it */
    LOG_SIZE = 256 * KIB,
    SMALLER_BY = 32, /* than the first frame of a CPU, the others */
    SMALLEST = 4 * KIB,
    /* With many CPUs, rings and tables shrink to keep to this. */
    BUDGET = 192 * MIB,
    /* The verifier allows no offset of 2^29. */
    MAX_MEMORY = 448 * MIB,
    MAX_THREAD_SIZE = 60 * KIB,
    STRAY_THREADS_SIZE = MIB,
    /* A new kernel gives a handler no task storage beyond its largest slab, so all stray. */
    LARGE_THREAD_SIZE = 7 * KIB,
    LARGE_STRAY_THREADS_SIZE = 64 * MIB,
    MAX_KEY_SIZE = 128 * KIB,
};

static uint64_t take(uint64_t *end, uint64_t size, uint64_t alignment)
{
    uint64_t start = align_up(*end, alignment);
    *end = start + size;
    return start;
}

static uint32_t at_least(uint64_t value, uint64_t least)
{
    return value > least ? value : least;
}

static uint32_t power_of_two_from(uint64_t size)
{
    uint32_t power = SMALLEST;
    while (power < size && power < MAX_MEMORY)
        power *= 2;
    return power;
}

uint32_t stored_size(struct ir_type type)
{
    return type.kind == IR_INT ? 8 : align_up(type.size, 8);
}

struct ends {
    uint64_t memory, thread;
    uint32_t key, value, scalar; /* the largest */
};

static void add_array(struct layout *layout, const struct ir_program *program, struct ir_var *var,
                      struct ends *ends)
{
    layout->storage[var->id].serial = take(&ends->memory, 8, 8);
    layout->storage[var->id].map = MAP_FIRST_ARRAY + layout->arrays.count;
    vec_push(program->arena, &layout->arrays, var);
}

static void place_variable(struct layout *layout, const struct ir_program *program,
                           struct ir_var *var, struct ends *ends)
{
    struct storage *storage = &layout->storage[var->id];
    bool of_thread = var->scope == IR_THREAD;
    storage->size =
        var->type.kind == IR_STATS ? ir_cell_of(&var->stats).whole_size : stored_size(var->type);
    if (!var->key_count) {
        ends->scalar = at_least(ends->scalar, storage->size);
        storage->offset = take(of_thread ? &ends->thread : &ends->memory, storage->size, 8);
        return;
    }
    storage->has_inline_elements = of_thread && var->key_count == 1 && var->zero_deletes &&
                                   var->keys[0].kind == IR_INT && var->type.kind == IR_INT;
    if (storage->has_inline_elements)
        storage->offset = take(&ends->thread, (uint64_t)INLINE_ELEMENTS * storage->size, 8);
    storage->key_size = of_thread ? THREAD_KEY_SIZE : 0;
    for (uint32_t i = 0; i < var->key_count; i++)
        storage->key_size += stored_size(var->keys[i]);
    ends->key = at_least(ends->key, storage->key_size);
    ends->value = at_least(ends->value, SERIAL_SIZE + storage->size);
    storage->limit = var->limit ? var->limit : program->default_limit;
    add_array(layout, program, var, ends);
}

static int place_variables(struct layout *layout, const struct plan *plan, struct ends *ends,
                           struct error *error)
{
    const struct ir_program *program = plan->program;
    layout->storage = arena_array(program->arena, struct storage, program->vars.count);
    vec_each(item, &program->vars) {
        struct ir_var *var = *item;
        if (var->home == IR_HOME_SHARED || (var->scope == IR_THREAD && plan_use_of(plan, var)))
            place_variable(layout, program, var, ends);
        if (ends->thread > MAX_THREAD_SIZE)
            return error_at(error, var->span, NULL,
                            "with %s, a thread's variables take more than the %d KiB that the "
                            "kernel allows",
                            var->name, MAX_THREAD_SIZE / KIB);
    }
    layout->thread_size = ends->thread;
    if (layout->thread_size) {
        uint32_t room =
            ends->thread > LARGE_THREAD_SIZE ? LARGE_STRAY_THREADS_SIZE : STRAY_THREADS_SIZE;
        layout->storage[plan->stray_threads->id] =
            (struct storage){layout->thread_size, .key_size = THREAD_KEY_SIZE,
                             .limit = room / (layout->thread_size + 256)};
        ends->value = at_least(ends->value, SERIAL_SIZE + layout->thread_size);
        add_array(layout, program, plan->stray_threads, ends);
    }
    return 0;
}

/* Gives each frame its ring and tables, from `end` on. With no memory, it only measures. */
static uint64_t place_buffers(const struct layout *layout, uint64_t end, char *memory)
{
    uint32_t entry_size = 8 + layout->sites.max_entry_size;
    for (uint32_t i = 0; i < layout_frame_count(layout); i++) {
        uint32_t share = i % FRAMES_PER_CPU ? SMALLER_BY : 1;
        struct frame frame = {.offset = layout->frames + i * layout->frame_size};
        if (layout->ring_size) {
            frame.ring_size =
                power_of_two_from(at_least(layout->ring_size / share, 2UL * entry_size));
            frame.ring = take(&end, frame.ring_size + entry_size, CACHE_LINE);
        }
        for (int half = 0; half < 2 && layout->log_size; half++) {
            /* An entry takes at least three words, so the index is at most two thirds full. */
            uint32_t log_size = at_least(layout->log_size / share, SMALLEST);
            struct delta_table *table = &frame.tables[half];
            table->index = take(&end, log_size / 2, CACHE_LINE);
            table->index_mask = log_size / 2 / 8 - 1;
            table->start = table->next = take(&end, log_size, CACHE_LINE);
            table->alarm = table->start + log_size / 2;
            table->limit = table->start + log_size;
        }
        if (memory)
            *layout_frame(layout, memory, i) = frame;
    }
    return end;
}

static uint64_t frames_end(const struct layout *layout)
{
    return layout->frames + (uint64_t)layout_frame_count(layout) * layout->frame_size;
}

static uint64_t size_buffers(struct layout *layout, size_t ring_size)
{
    const struct sites *sites = &layout->sites;
    if (sites->has_records || sites->has_tables)
        layout->ring_size = ring_size            ? power_of_two_from(ring_size)
                            : sites->has_records ? RING_FOR_RECORDS
                                                 : RING_FOR_DELTAS;
    layout->log_size = sites->has_tables ? LOG_SIZE : 0;
    uint64_t end = place_buffers(layout, frames_end(layout), NULL);
    while (end > BUDGET && !ring_size && layout->ring_size > SMALLEST) {
        layout->ring_size /= 2;
        layout->log_size /=
            layout->log_size > layout->ring_size / 4 && layout->log_size > SMALLEST ? 2 : 1;
        end = place_buffers(layout, frames_end(layout), NULL);
    }
    return end;
}

int layout_place(struct layout *layout, const struct plan *plan, uint32_t buffers_size,
                 size_t ring_size, struct error *error)
{
    const struct ir_program *program = plan->program;
    struct ends ends = {.memory = sizeof(struct control), .key = layout->sites.max_key_size};
    layout->losses = take(&ends.memory, 8 * program->losses.count, CACHE_LINE);
    layout->drops = take(&ends.memory, 8 * program->vars.count, 8);
    layout->locks = take(&ends.memory, (uint64_t)CACHE_LINE * plan->lock_count, CACHE_LINE);
    layout->meters = take(&ends.memory, (uint64_t)CACHE_LINE * layout->cpu_count, CACHE_LINE);
    if (place_variables(layout, plan, &ends, error) < 0)
        return -1;
    if (ends.key > MAX_KEY_SIZE)
        return error_set(error, "a key may take %u bytes, and the kernel's handlers allow %d KiB",
                         ends.key, MAX_KEY_SIZE / KIB);

    uint64_t frame_end = sizeof(struct frame);
    if (layout->unwinds || layout->locates)
        layout->unwinder = take(&frame_end, sizeof(struct unwinder), 8);
    layout->key = take(&frame_end, ends.key, 8);
    layout->value = take(&frame_end, ends.value, 8);
    layout->buffers = take(&frame_end, buffers_size, 8);
    layout->dense = take(&frame_end, layout->sites.dense_size, 8);
    layout->frame_size = align_up(frame_end, CACHE_LINE);
    layout->frames = align_up(ends.memory, CACHE_LINE);
    layout->reach =
        align_up(at_least(2 * frame_end + ends.scalar, 2UL * layout->sites.max_entry_size), 8) +
        KIB;

    uint64_t end = size_buffers(layout, ring_size);
    if (end + 2UL * layout->reach > MAX_MEMORY) {
        error_set(error,
                  "the script's buffers and variables would take %llu MiB on %u CPUs, and "
                  "the limit is %d MiB",
                  (unsigned long long)end / MIB, layout->cpu_count, MAX_MEMORY / MIB);
        return ring_size ? error_hint(error, "ask for a smaller buffer") : -1;
    }
    layout->zeros = take(&end, layout->reach, CACHE_LINE);
    layout->constants = end;
    return 0;
}

uint32_t layout_constant(struct arena *arena, struct layout *layout, const void *bytes, size_t size)
{
    uint32_t **known = (uint32_t **)dict_place(arena, &layout->known_constants, bytes, size);
    if (!*known) {
        *known = arena_new(arena, uint32_t);
        **known = layout->constants + layout->constant_bytes.length;
        strbuf_add(&layout->constant_bytes, bytes, size);
        strbuf_repeat(&layout->constant_bytes, 0, align_up(size, 8) - size);
    }
    return **known;
}

uint32_t layout_reserve(struct layout *layout, uint32_t size)
{
    uint32_t end = layout->constants + layout->constant_bytes.length;
    uint32_t start = align_up(end, CACHE_LINE);
    strbuf_repeat(&layout->constant_bytes, 0, start - end + size);
    return start;
}

void layout_reach_at_least(struct layout *layout, uint32_t size)
{
    layout->reach = at_least(layout->reach, align_up(size, 8));
}

uint32_t layout_size(const struct layout *layout)
{
    uint32_t end = layout->constants + layout->constant_bytes.length;
    return (layout->late_end ? layout->late_end : end) + layout->reach;
}

void layout_initialise(const struct layout *layout, char *memory)
{
    ((struct control *)memory)->epoch = FIRST_EPOCH;
    place_buffers(layout, frames_end(layout), memory);
    if (layout->constant_bytes.length)
        memcpy(memory + layout->constants, layout->constant_bytes.data,
               layout->constant_bytes.length);
}
